"""Answers a question from the tree as it is now. That writes no artifact, so it needs no task of its own."""

from collections.abc import Iterable

from msgspec import to_builtins

from archmap.lib.ask.questions.about import About
from archmap.lib.ask.questions.lists import FROM_INDEX
from archmap.lib.ask.questions.names import Names
from archmap.lib.model.answers import Item, Listing, Match, Question
from archmap.lib.model.changes import Impact
from archmap.lib.model.problems import N_, InputError, Message, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.model.review import ReviewFinding
from archmap.lib.render import unread
from archmap.lib.render.answers import MATCHES_IN_FULL, Answers
from archmap.tasks.run import Run
from archmap.tasks.symbols import Symbols
from archmap.tasks.trees import State
from archmap.tasks.values import FLOWS, INDEX, LISTED, MANIFEST

_ABOUT_ROUTES = lazy(r"(?:routes|unguarded)$|(?:[A-Z]+ )?/")


def answer(run: Run, question: Question) -> None:
    shown = Answers(run.translate, is_brief=question.is_brief)
    if question.mode == "list":
        _list(run, question, shown)
    else:
        with Symbols(run, State(run)) as symbols:
            (_about if question.mode == "about" else _why)(run, question, shown, symbols)
    run.figures["not_read"] = to_builtins(run.load(INDEX).not_read)
    run.warn(_blind_spots(run, question))


def _about(run: Run, question: Question, shown: Answers, symbols: Symbols) -> None:
    (name,), names = question.subjects, _names(run, symbols)
    matches = names.matches(name)
    if matches:
        about = _asking(run, symbols, matches)
        is_outline = question.is_brief and len(matches) > MATCHES_IN_FULL
        matches = [*map(about.with_users if is_outline else about.in_full, matches)]
        run.summary += shown.about(matches)
    else:
        run.figures["nearest"] = nearest = names.nearest(name)
        run.summary += shown.no_match(name, nearest)
    run.figures["matches"] = to_builtins(matches)


def _why(run: Run, question: Question, shown: Answers, symbols: Symbols) -> None:
    from archmap.lib.ask.questions.why import way_between

    names = _names(run, symbols)
    users, used = (_required(names, name) for name in question.subjects)
    steps = way_between(_asking(run, symbols, used), users, used)
    run.figures |= {"chain": [step.id for step in steps], "steps": to_builtins(steps)}
    run.summary += shown.why(question.subjects[0], question.subjects[1], steps)


def _list(run: Run, question: Question, shown: Answers) -> None:
    (kind,) = question.subjects
    if kind in FROM_INDEX:
        found = Listing(tuple(FROM_INDEX[kind](run.load(INDEX))))
    elif kind == "violations":
        found = _violations(run)
    else:
        from archmap.lib.ask.questions.unused import Unused

        with Symbols(run, State(run)) as symbols:
            found = Unused(symbols.open(()).calls, run.load(LISTED).watched).listing()
    run.figures |= to_builtins(found)
    run.summary += shown.listing(kind, found)


def _violations(run: Run) -> Listing:
    from archmap.lib.ask.policies import check, idle_policies
    from archmap.lib.symbols.design import design_of

    design, policies = design_of(State(run).tree), run.settings.policies
    run.warn(idle_policies(design, policies))
    if not policies:
        run.notices.append(run.translate("archmap.yaml sets no `policies`, so there is nothing to violate."))
    found = check(design, policies)
    run.impact = Impact(review=tuple(ReviewFinding("policy-violated", v.policy) for v in found))  # for --fail-on
    return Listing(tuple(Item(v.policy, v.file, v.line, v.detail) for v in found))


def _names(run: Run, symbols: Symbols) -> Names:
    return Names(symbols.tree, symbols.shards, run.load(LISTED).watched, run.root.as_posix())


def _required(names: Names, name: str) -> list[Match]:
    """A folder stands for its files."""
    if found := names.matches(name) or [Match("file", path, path, 1) for path in names.below(name)]:
        return found
    nearest = names.nearest(name)
    hint = Message(N_(" The nearest names are: {names}."), names=", ".join(nearest)) if nearest else ""
    raise InputError(N_("Nothing is called '{name}'.{hint}"), name=name, hint=hint)


def _asking(run: Run, symbols: Symbols, matches: Iterable[Match]) -> About:
    kept = symbols.open({match.file for match in matches if match.file})
    return About(kept, run.load(FLOWS), symbols.links, run.load(LISTED).watched, symbols.packages, run.settings)


def _blind_spots(run: Run, question: Question) -> list[Problem]:
    """Said with every answer, not only when the file is parsed."""
    index, slugs = run.load(INDEX), {"not-evaluated", "evaluation-limit"}
    if any(map(_ABOUT_ROUTES.match, question.subjects)):
        slugs |= {"unresolved-mount", "unresolved-prefix", "unresolved-route"}
    return [
        *unread.warning(index.not_read, run.translate),
        *run.facts.faults(run.load(MANIFEST).with_role("business")),
        *(problem for problem in index.unresolved if problem.slug in slugs),
    ]
