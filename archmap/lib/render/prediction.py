"""What a requirement and its recall check say in the terminal."""

from collections.abc import Iterator, Sequence

from archmap.lib.model.prediction import FileMatch, Meta, Prediction, Recall
from archmap.lib.model.problems import N_
from archmap.lib.render.language import Translator
from archmap.lib.render.terminal import Heading

_SYMBOLS, _NAMES = 3, 5
_SYMBOLS_WIDTH = 50
_WORTH_FOLLOWING = 0.1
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
_CLUES = {
    "path": N_("named by its path"),
    "frame": N_("in the stack trace"),
    "route": N_("serves the route"),
    "symbol": N_("defines a quoted name"),
    "name": N_("named in the title"),
    "table": N_("defines the table"),
    "quote": N_("holds quoted text"),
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
    is_sure = "high" in meta.confidence.values()
    yield Heading(_("Files, each with its chance of changing") if is_sure else _("No strong match. The nearest files"))
    for module in modules:
        folder = module.module_path.removeprefix("./")
        if shown := [file for file in module.files if folder + file.file_path in meta.focus.files]:
            reasons = ", ".join(_(_REASONS[source]) for source in meta.match_sources[module.module_id])
            confidence = _("high confidence") if meta.confidence[module.module_id] == "high" else _("low confidence")
            yield f"  {module.module_path}  {confidence} ({reasons})"
            yield from (f"    {_file_line(file, _)}" for file in shown)
    if hidden := sum(len(module.files) for module in modules) - len(meta.focus.files):
        yield "  " + _.count(
            hidden, "{n} more file in precise_analysis.json", "{n} more files in precise_analysis.json"
        )
    if is_sure or meta.focus.migrations or max(module.files[0].relevance for module in modules) >= _WORTH_FOLLOWING:
        yield from _around_the_files(meta, _)


def _around_the_files(meta: Meta, _: Translator) -> Iterator[str]:
    focus, apis = meta.focus, {f"{api.method} {api.route}": api for api in reversed(meta.apis)}
    if focus.routes:
        yield Heading(_("Routes"))
        yield from (f"  {key}  {apis[key].file}:{apis[key].line}" for key in focus.routes)
    if focus.stores:
        yield _("Stores: {names}", names=_some(focus.stores, _))
    for migration in focus.migrations:
        table = ", ".join(f"{migration.table}.{field}" for field in migration.fields) or migration.table
        if migration.folder:
            yield _(
                "A migration is due in {folder} if the definition of {table} changes.",
                folder=migration.folder,
                table=table,
            )
        else:
            yield _("A migration is due if the definition of {table} changes.", table=table)
    if focus.tests:
        yield Heading(_("Nearest tests"))
        yield from (f"  {test}" for test in focus.tests)
    else:
        yield _("No test was found near these files. After the edit, diff selects those that reach it.")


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
    names = (file.functions or file.classes)[:_SYMBOLS]
    lists = (", ".join(names[:count]) for count in range(len(names), 1, -1))
    symbols = next((listed for listed in lists if len(listed) <= _SYMBOLS_WIDTH), "".join(names[:1]))
    evidence = [*(_(_CLUES[clue]) for clue in file.named_by), *file.words][:_SYMBOLS] or file.routes[:1]
    place = f"{file.file_path}:{file.line}" if file.line else file.file_path
    parts = (_.decimal(file.relevance), place, symbols, f"[{', '.join(evidence)}]" if evidence else "")
    return "  ".join(filter(None, parts))


def _some(names: Sequence[str], _: Translator) -> str:
    shown = ", ".join(names[:_NAMES])
    return f"{shown} {_('and {n} more', n=len(names) - _NAMES)}" if len(names) > _NAMES else shown
