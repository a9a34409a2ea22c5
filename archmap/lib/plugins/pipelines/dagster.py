"""Dagster: assets and their checks, ops and the jobs that wire them, schedules and sensors."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Class, Frame, Function, Made, Mapping, Rules, Value, name_of, package_of, text
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Defined, Derives, Enters, Note, Runs, Used
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.pipelines.files import Files, run_by
from archmap.lib.plugins.pipelines.wiring import arguments, follows, task_term, tasks_in
from archmap.lib.plugins.services.store_uses import spelled

rules = Rules("dagster")

_DAGSTER = "Dagster"
_ONE_ASSET = ("asset", "graph_asset", "observable_source_asset")
_SEVERAL_ASSETS = ("multi_asset", "graph_multi_asset")
_CHECKS = ("asset_check", "multi_asset_check")
_OF_INTEGRATIONS = lazy(r"\w+_assets")  # `@dbt_assets`, `@dlt_assets`, `@sling_assets`
_SENSOR = lazy(r"\w*sensor")
_NO_INPUT = lazy(r"_?(?:context|config|_|self)$")
_NO_INPUT_TYPE = lazy(r"ResourceParam|Resource\b|Context\b|Pipes\w+Client")
_DEFINES = lazy(r"(?s)\A(?=.*dagster).*@(?:\w+\.)?(?:\w*asset\w*|op|job|schedule|\w*sensor)\b")
_LOADS = lazy(r"\bload_\w+_from_(?:package|defs)\w*\(|\bload_defs\(|\bload_from_defs_folder\(|[\"'](?:dagster|dg)[\"']")


def declared(files: Files) -> Iterator[Note]:
    """A package's modules are found on disk."""
    defining = [path for path in files.code_with(_DEFINES) if files.manifest.files[path].role == "business"]
    return (note for path in files.code_with(_LOADS) for note in run_by([path], sorted({*defining} - {path})))


def _mark(at: Frame, function: Value) -> Made | None:
    for value in api.decorators(at, function) if type(function) is Function else ():
        if package_of(value).startswith("dagster"):
            return value if type(value) is Made else Made(value)
    return None


@rules.on_function
def _decorated(at: Frame, function: Function) -> None:
    mark = _mark(at, function)
    kind = name_of(mark)
    if mark is None:
        return
    name = text(mark.keyword("name") or name_of(function))
    if kind in (*_ONE_ASSET, *_SEVERAL_ASSETS, *_CHECKS) or _OF_INTEGRATIONS.fullmatch(kind):
        _note_assets(at, function, mark, name)
    elif kind == "op":
        at.note(Runs(function.id, name_of(function), _DAGSTER, kind, function.id))
    elif kind == "schedule":
        at.note(Enters("schedule", name, function.id, spelled(mark.argument(0, "cron_schedule"))))
    elif kind == "job" or _SENSOR.fullmatch(kind):
        at.note(Enters("task" if kind == "job" else "consumer", name, function.id))


# Assets


def _note_assets(at: Frame, function: Function, mark: Made, name: str) -> None:
    kind, shared = name_of(mark), _inputs(at, function, mark)
    outputs = dict(_outputs(at, function, mark))
    for key, own in outputs.items():
        _define(at, key, shared if own is None else own)
    reads = dict.fromkeys((*shared, *(use for own in outputs.values() for use in own or ())))
    writes = (Used(key, "write", if_defined=True) for key in outputs)
    name = next(iter(outputs)).rpartition("/")[2] if kind in _ONE_ASSET else name
    # A factory's function makes a different asset each time.
    key = f"{function.id}:\n{name}" if function.definition.context or HOLE in name else function.id
    at.note(Runs(key, name, _DAGSTER, kind, function.id, (*reads, *writes)))


def _define(at: Frame, key: str, sources: tuple[Used, ...]) -> None:
    *prefix, name = key.split("/")[1:]
    if HOLE not in name:
        at.note(Defined(key, name, "table", _DAGSTER, schema=".".join(prefix)))
        at.note(Derives(Used(key, "write"), sources))


def _outputs(at: Frame, function: Function, mark: Made) -> Iterator[tuple[str, tuple[Used, ...] | None]]:
    """Each asset's key, and its upstream assets if they are not all of the function's."""
    if name_of(mark) in _ONE_ASSET:
        yield _own_key(at, mark, mark.keyword("name") or name_of(function)), None
    for spec in api.items(mark.keyword("specs")) if name_of(mark) in _SEVERAL_ASSETS else ():
        if type(spec) is Made:
            yield from ((key, _reads(at, spec.keyword("deps"))) for key in _keys(at, spec))
    outs, inner = mark.keyword("outs"), mark.keyword("internal_asset_deps")
    for name, out in api.entries_of(outs).items():
        own = _reads(at, api.entry(inner, name)) if type(inner) is Mapping else None
        yield _own_key(at, out if type(out) is Made else Made(None), name), own


def _inputs(at: Frame, function: Function, mark: Made) -> tuple[Used, ...]:
    checked = mark.keyword("asset") if name_of(mark) in _CHECKS else None
    uses = [*_reads(at, mark.keyword("deps", "non_argument_deps", "additional_deps")), *_reads(at, checked)]
    ins = api.entries_of(mark.keyword("ins"))
    for name, source in ins.items():
        call = source if type(source) is Made else Made(None)
        uses += _reads(at, api.Sequence((call.argument(0, "key") or _own_key(at, call, name),)))
    for parameter in function.node.parameters if checked is None else ():
        if parameter.name not in ins and parameter.kind in ("plain", "keyword") and _is_input(at, function, parameter):
            uses.append(Used(f"/{parameter.name}", "read", if_defined=True))
    return tuple(uses)


def _is_input(at: Frame, function: Function, parameter: code.Parameter) -> bool:
    if _NO_INPUT.match(parameter.name) or _NO_INPUT_TYPE.search(code.spelled(parameter.annotation)):
        return False
    declared = parameter.annotation and api.evaluate(api.header_frame(at, function), parameter.annotation)
    return not (type(declared) is Class and api.library_base(at, declared, "dagster"))


def _reads(at: Frame, given: Value) -> tuple[Used, ...]:
    keys = (key for item in api.items(given) for key in _keys(at, item))
    return tuple(Used(key, "read", technology=_DAGSTER) for key in keys if HOLE not in key.rpartition("/")[2])


def _keys(at: Frame, value: Value) -> list[str]:
    """Of an asset that is given by its function, its key, its spec or its name. Each part follows a slash."""
    if type(value) is Function:
        mark = _mark(at, value)
        return api.remembered(
            at, (value, "keys"), lambda: [k for k, _ in _outputs(at, value, mark)] if mark else [], []
        )
    if type(value) is api.Member and value.name in ("key", "keys"):
        return _keys(at, value.owner)
    if type(value) is Made:
        if name_of(value).startswith("get_asset_key"):  # of a dbt model, by the name that follows the definitions
            return _keys(at, value.argument(1, "model_name", "source_name"))
        is_key = name_of(value) in ("AssetKey", "AssetSpec", "AssetDep", "SourceAsset", "from_user_string")
        return _keys(at, value.argument(0, "key", "asset", "path")) if is_key else []
    return ["".join(f"/{text(part).strip('/')}" for part in api.items(value))] if value is not None else []


def _own_key(at: Frame, call: Made, name: Value) -> str:
    prefix = "".join(f"/{text(part)}" for part in api.items(call.keyword("key_prefix")))
    return next(iter(_keys(at, call.keyword("key"))), f"{prefix}/{text(name)}")


@rules.on_call("AssetSpec", "SourceAsset")
def _external(at: Frame, call: Made) -> Value:
    for key in _keys(at, call) if package_of(call) == "dagster" else ():
        _define(at, key, _reads(at, call.keyword("deps")))
    return None


# Ops and jobs


@rules.on_decorated_call
def _called(at: Frame, call: Made) -> Value:
    return _invoked(at, call.callee, arguments(call))


@rules.on_call("alias()", "tag()", "configured()", "with_hooks()", "with_retry_policy()")
def _varied(at: Frame, call: Made) -> Value:
    return _invoked(at, api.root(call), arguments(call))


@rules.on_call("map")
def _mapped(at: Frame, call: Made) -> Value:
    """A dynamic output is given to an op, or to a function that calls some."""
    if package_of(call) == "dagster" and tasks_in(call.receiver):
        return api.invoke(at, call.argument(0), (call.receiver,))
    return None


def _invoked(at: Frame, function: Value, given: list[Value]) -> Value:
    if type(function) is not Function or name_of(_mark(at, function)) != "op":
        return None
    follows(at, [function.id], tasks_in(*given))
    return task_term("dagster", function.id)


@rules.on_call("ScheduleDefinition", "build_schedule_from_partitioned_job")
def _schedule(at: Frame, call: Made) -> Value:
    job = call.argument(0, "job", "target") if name_of(call) != "ScheduleDefinition" else call.keyword("job", "target")
    job_name = api.known_text(job.argument(0, "name")) if type(job) is Made else name_of(job)
    name = api.known_text(call.keyword("name", "job_name")) or job_name or at.path
    timing = call.keyword("cron_schedule")
    at.note(Enters("schedule", name, api.id_of(job) or at.function, spelled(timing) if timing else ""))
    return None
