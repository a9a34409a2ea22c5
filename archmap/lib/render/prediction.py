"""What a requirement and its recall check say in the terminal."""

from collections.abc import Iterator, Sequence

from archmap.lib.model.prediction import FileMatch, Prediction, Recall
from archmap.lib.model.problems import N_
from archmap.lib.render.language import Translator
from archmap.lib.render.terminal import Heading

_FILES, _SYMBOLS, _ROUTES, _NAMES = 10, 3, 6, 5
_QUOTED_CHARACTERS = 70
_REASONS = {
    "vector": N_("vector"),
    "keyword": N_("words"),
    "route_keyword": N_("named route"),
    "route_closure": N_("shared route"),
    "route_keyword_miss": N_("one of its routes holds a word of the requirement"),
    "closure_miss": N_("a route links it to a predicted module"),
    "vector_miss": N_("no route led to it, and its words and vector were too far"),
}


def prediction_figures(prediction: Prediction) -> dict[str, object]:
    meta = prediction.meta
    return {
        "modules": len(prediction.modules),
        "high_confidence": list(meta.confidence.values()).count("high"),
        "files": sum(len(module.files) for module in prediction.modules),
        "routes": len(meta.apis),
        "stores": len(meta.storages),
    }


def prediction_summary(prediction: Prediction, _: Translator) -> Iterator[str]:
    modules, meta = prediction.modules, prediction.meta
    if not modules:
        yield Heading(_("Nothing matches this requirement."))
        yield _("Try the words that the code would use: a screen, a route, a table or a function.")
        return
    sure = [module for module in modules if meta.confidence[module.module_id] == "high"]
    matched = _.count(len(modules), "{n} module matches", "{n} modules match")
    yield Heading(_("{matched}, {n} with high confidence", matched=matched, n=len(sure)))
    ranked = sorted(
        ((module, file) for module in modules for file in module.files), key=lambda pair: -pair[1].relevance
    )
    for module in modules:
        shown = [file for home, file in ranked[:_FILES] if home is module]
        if not shown:
            break
        reasons = ", ".join(_(_REASONS[source]) for source in meta.match_sources[module.module_id])
        yield f"  {module.module_path}  {_('high confidence') if module in sure else _('low confidence')} ({reasons})"
        yield from (f"    {_file_line(file, _)}" for file in shown)
    if hidden := len(ranked[_FILES:]):
        yield "  " + _.count(
            hidden, "{n} more file in precise_analysis.json", "{n} more files in precise_analysis.json"
        )
    if meta.apis:
        yield Heading(_("Routes"))
        yield from (f"  {api.method} {api.route}  {api.file}:{api.line}" for api in meta.apis[:_ROUTES])
        if len(meta.apis) > _ROUTES:
            yield "  " + _("and {n} more", n=len(meta.apis) - _ROUTES)
    if meta.storages:
        yield _("Stores: {names}", names=_some([store.name for store in meta.storages], _))
    if meta.upstream:
        yield _("Upstream, which they depend on: {names}", names=_some(meta.upstream, _))
    if meta.downstream:
        yield _("Downstream, which depend on them: {names}", names=_some(meta.downstream, _))


def recall_summary(recall: Recall, _: Translator) -> Iterator[str]:
    changed, text = len(recall.changed_modules), recall.requirement
    yield _(
        'Recall of "{requirement}": {hits} of {changed} changed modules predicted, precision {precision}%',
        requirement=text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…",
        hits=changed - len(recall.misses),
        changed=changed,
        precision=round(100 * recall.precision),
    )
    for miss in recall.misses[:_NAMES]:
        yield "  " + _("missed {module}: {reason}", module=miss.module_id, reason=_(_REASONS[miss.reason]))
    if len(recall.misses) > _NAMES:
        yield "  " + _("and {n} more", n=len(recall.misses) - _NAMES)


def _file_line(file: FileMatch, _: Translator) -> str:
    symbols = ", ".join(name.rpartition(".")[2] for name in (*file.classes[:1], *file.functions)[:_SYMBOLS])
    evidence = f"[{', '.join(file.words[:_SYMBOLS] or file.routes[:1])}]" if file.words or file.routes else ""
    return "  ".join(filter(None, (_.decimal(file.relevance), file.file_path, symbols, evidence)))


def _some(names: Sequence[str], _: Translator) -> str:
    shown = ", ".join(names[:_NAMES])
    return f"{shown} {_('and {n} more', n=len(names) - _NAMES)}" if len(names) > _NAMES else shown
