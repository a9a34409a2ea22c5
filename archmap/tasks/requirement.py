"""Tasks from a requirement to its prediction, and from a prediction to its recall."""

from typing import TYPE_CHECKING

from archmap.lib.model.prediction import FileTerms, Meta, Prediction
from archmap.lib.model.problems import N_, InputError, Problem
from archmap.lib.store.cache import Cached
from archmap.lib.store.formats import MODULE_HASHES, PRECISE_ANALYSIS, PRECISE_META, VECTOR_CACHE
from archmap.tasks.declare import Declaration
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, IMPORTS, INDEX, MANIFEST
from archmap.tasks.vectors import MODULE_TEXTS, similarity

if TYPE_CHECKING:
    from archmap.lib.ask.requirement.ranking import Evidence

TERMS = Cached("terms", dict[str, FileTerms])


def terms(run: Run) -> None:
    """Count the words of the files whose content changed."""
    from archmap.lib.ask.requirement.term_index import refreshed

    run.save(TERMS, refreshed(run.load(MANIFEST), run.previous(TERMS) or {}, run.facts, run.scan.read))


def prediction(run: Run) -> None:
    """Write precise_analysis.json and precise_meta.json: what the requirement will touch."""
    from datetime import UTC, datetime

    from archmap.lib.ask.requirement.matching import match
    from archmap.lib.ask.requirement.prediction import predict
    from archmap.lib.ask.requirement.recall import baseline_fingerprint
    from archmap.lib.ask.requirement.testing import NearestTests
    from archmap.lib.ask.requirement.ticket import MOST_CHARACTERS
    from archmap.lib.model.secrets import masked
    from archmap.lib.render.prediction import prediction_figures, prediction_summary
    from archmap.lib.store.prediction import read_module_hashes, write_prediction

    if run.mode != "requirement":
        raise InputError(N_('A prediction needs a requirement. Give it as requirement="TEXT".'))
    text, index = masked(run.request.text), run.load(INDEX)
    if len(text) > MOST_CHARACTERS:
        run.notices.append(
            run.translate("Only the first {n} characters of the requirement are read.", n=MOST_CHARACTERS)
        )
        text = text[:MOST_CHARACTERS]
    evidence = evidence_for(run, text)
    matches = match(evidence, index, similarity(run, text, evidence.query.keywords))
    tests = NearestTests(evidence.words.tests, evidence.search, run.load(IMPORTS), run.scan.read)
    # To the microsecond, since the time also tells one prediction from the next.
    known = Meta(text, baseline_fingerprint(read_module_hashes(run.folder)), datetime.now(UTC).isoformat())
    predicted = predict(evidence, matches, index, run.facts, tests, known)
    write_prediction(run.folder, predicted)
    run.summary += prediction_summary(predicted, run.translate)
    run.figures |= prediction_figures(predicted)


def recall(run: Run) -> None:
    """Score the last prediction against the modules that have changed since."""
    if not _pending(run):
        return
    from archmap.lib.store.prediction import read_prediction, remove_prediction

    found = read_prediction(run.folder)
    if isinstance(found, Problem):
        run.warn([found])
    if not isinstance(found, Prediction) or _settled(run, found):
        remove_prediction(run.folder)


def _settled(run: Run, predicted: Prediction) -> bool:
    """Whether the prediction is stale or now scored, rather than still waiting for a change."""
    from archmap.lib.ask.requirement.recall import baseline_fingerprint, changed_modules, score
    from archmap.lib.render.prediction import recall_summary
    from archmap.lib.store.history import now
    from archmap.lib.store.prediction import read_module_hashes, record_recall
    from archmap.lib.symbols.assemble.modules import fingerprints

    baseline, index = read_module_hashes(run.folder), run.load(INDEX)
    if baseline_fingerprint(baseline) != predicted.meta.baseline_fingerprint:
        run.notices.append(run.translate("The last prediction was made on another baseline, and is dropped unscored."))
        return True
    if changed := changed_modules(baseline, fingerprints(index.modules, run.load(MANIFEST))):
        scored = score(predicted, changed, index, now())
        run.warn(record_recall(run.folder, scored))
        run.notices += recall_summary(scored, run.translate)
        run.figures["recall"] = {"hit_rate": scored.hit_rate, "precision": scored.precision}
    return bool(changed)


def _pending(run: Run) -> list[str | None]:
    """The digests that recall depends on, or none when there is no prediction."""
    digests = [run.folder.digest(name) for name in (PRECISE_ANALYSIS, PRECISE_META)]
    return [*digests, run.folder.digest(MODULE_HASHES)] if any(digests) else []


def evidence_for(run: Run, text: str) -> "Evidence":
    from archmap.lib.ask.requirement.catalogues import Catalogues
    from archmap.lib.ask.requirement.query import understand
    from archmap.lib.ask.requirement.ranking import Evidence
    from archmap.lib.ask.requirement.search import Search
    from archmap.lib.ask.requirement.ticket import read_ticket

    search, ticket = Search(run.load(TERMS)), read_ticket(text)
    paths = [*search.files, *run.load(MANIFEST).inputs]
    query = understand(ticket, search, lambda language: Catalogues(language, paths, run.scan.read))
    return Evidence(ticket, query, search, run.load(INDEX), run.load(IMPORTS))


TASKS = (
    Declaration("terms", terms, reads=[MANIFEST, FACTS], writes=[TERMS]),
    # It reads module_hashes.json undeclared: it needs the old one, and so runs before that task.
    Declaration("recall", recall, reads=[MANIFEST, INDEX], key=_pending, is_record=True),
    Declaration(
        "prediction",
        prediction,
        reads=[MANIFEST, FACTS, IMPORTS, INDEX, TERMS, MODULE_TEXTS, MODULE_HASHES, VECTOR_CACHE],
        always=True,
        is_record=True,
    ),
)
