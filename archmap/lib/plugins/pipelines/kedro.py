"""Kedro: nodes, the data catalog, and parameters."""

import re
from collections.abc import Hashable, Iterator

from archmap.lib.etl.flow import api as flow
from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Made, Mapping, Rules, Sequence, Value, id_of, name_of, package_of, text
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Defined, Derives, Needs, Note, Runs, Used
from archmap.lib.model.paths import child
from archmap.lib.model.regexes import lazy
from archmap.lib.model.syntax import last_name
from archmap.lib.plugins.pipelines.files import Files, noted, run_by
from archmap.lib.plugins.pipelines.wiring import key_of

rules = Rules("kedro")
config_rules = flow.ConfigRules("kedro", loads=True)

_PARAMETER_FILE = lazy(r"(?:.*/)?conf[^/]*/(?:[^/]+/)+?parameters.*\.ya?ml")
_ONE, _ALL = "params:", "parameters"
_NAMESPACES = ("namespaces of pipelines",)  # a slot of the heap; a parameter's name is one for what replaces it
_SETTINGS_FILE = lazy(r"(.*?)(?:^|/)conf[^/]*/(?:[^/]+/)+?(catalog|parameters|globals).*\.ya?ml")
_TABLE = lazy(r"SQL|GBQ|Table|Hive|JDBC")  # in a dataset's type
_HOLDS_NODES = lazy(r"(?s)\A(?=.*kedro\.pipeline).*\b[nN]ode\(")
_RUNS_PIPELINES = lazy(r"\b(?:KedroSession|find_pipelines|(?:bootstrap|configure)_project)\b|[\"']kedro[\"' ]")
_IS_LOADED = lazy(r"(?:^|/)(?:settings|pipeline_registry|hooks)\.py$")
_IS_LOADER = lazy(r"(?i)conf|load|catalog")
_MAX_NESTING = 8  # of pipelines


# The catalog


def declared(files: Files) -> Iterator[Note]:
    business = files.manifest.with_role("business")
    settings = {path: found for path in business if (found := _SETTINGS_FILE.fullmatch(path))}
    pipelines = [path for path in files.code_with(_HOLDS_NODES) if path in business]
    for path in sorted(settings, key=lambda path: "/base/" not in path):
        home = child(settings[path][1], "")
        yield from (noted(Needs(path), pipeline) for pipeline in pipelines if pipeline.startswith(home))
        yield from _datasets(files, path) if settings[path][2] == "catalog" else ()
    loaded = [*pipelines, *settings, *filter(_IS_LOADED.search, business)]
    yield from run_by(files.code_with(_RUNS_PIPELINES), loaded)


def _datasets(files: Files, path: str) -> Iterator[Note]:
    entries = files.mapping(path)
    lines = files.lines(path) if entries else {}
    for key, entry in entries.items():
        name, kind = str(key).partition("@")[0], str(entry.get("type", "")) if isinstance(entry, dict) else ""
        if kind and not name.startswith("_") and "{" not in name and "Memory" not in kind:
            defined = Defined(_key(name), name, "table" if _TABLE.search(kind) else "file", "Kedro")
            yield noted(defined, path, lines.get((str(key),), 1))


def _key(dataset: str) -> str:
    return f"/kedro/{dataset.partition('@')[0]}"


# Nodes


@rules.on_call("node", "Node", "pipeline", "Pipeline")
def _noted(at: Frame, call: Made) -> Value:
    """A pipeline that renames its datasets shows its nodes again, under those names."""
    is_news = name_of(call).lower() == "node" or call.keyword("namespace", "inputs", "outputs") is not None
    for node, inputs, outputs in _nodes(call, 0) if is_news else ():
        function = node.argument(0, "func")
        function = function.argument(0) if type(function) is Made and name_of(function) == "partial" else function
        name = api.known_text(node.keyword("name")) or name_of(function).replace("<function>", "") or " ".join(outputs)
        reads = tuple(Used(_key(dataset), "read", "file", if_defined=True) for dataset in inputs)
        writes = tuple(Used(_key(dataset), "write", "file", if_defined=True) for dataset in outputs)
        own = id_of(function)
        at.note(Runs(key_of(node, name), name, "Kedro", "node", own, reads + writes, is_generic="<function>" in own))
        for written in writes:
            at.note(Derives(written, reads))
    return None


@rules.on_operator("+", "|")
def _joined(at: Frame, sign: str, left: Value, right: Value) -> Value:
    is_pipeline = type(left) is Made and package_of(left) == "kedro" and name_of(left).lower() == "pipeline"
    return Sequence((left, right)) if is_pipeline else None


def _nodes(value: Value, depth: int) -> Iterator[tuple[Made, list[str], list[str]]]:
    if type(value) is Sequence:
        yield from (node for item in value.items for node in _nodes(item, depth))
    elif type(value) is Made and package_of(value) == "kedro" and depth < _MAX_NESTING:
        if name_of(value).lower() == "node":
            yield value, _names(value.argument(1, "inputs")), _names(value.argument(2, "outputs"))
        elif name_of(value).lower() == "pipeline":
            for node, inputs, outputs in _nodes(value.argument(0, "pipe", "nodes"), depth + 1):
                yield node, [_renamed(name, value) for name in inputs], [_renamed(name, value) for name in outputs]


def _names(given: Value) -> list[str]:
    names = map(text, given.entries.values() if type(given) is Mapping else api.items(given))
    return [name for name in names if name not in (_ALL, HOLE) and not name.startswith(_ONE)]


def _renamed(dataset: str, pipeline: Made) -> str:
    for given in (pipeline.keyword("inputs"), pipeline.keyword("outputs")):
        if type(given) is Mapping and dataset in given.entries:
            return text(given.entries[dataset])
        if type(given) is not Mapping and dataset in api.items(given):
            return dataset
    namespace = pipeline.keyword("namespace")
    is_kept = namespace is None or pipeline.keyword("prefix_datasets_with_namespace") is False
    return dataset if is_kept else f"{text(namespace)}.{dataset}"


# Parameters


@config_rules.on_call("node", "Node")
def _node_parameters(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value:
    keywords = dict(arguments.keywords)
    function, inputs = arguments.at(0) or keywords.pop("func", ()), arguments.at(1) or keywords.pop("inputs", ())
    at.effects.escape(flow.union((*arguments.positional[2:], *keywords.values(), arguments.unplaced)))
    for atom in inputs or flow.UNKNOWN:
        given = flow.Arguments()
        if isinstance(atom, flow.Container):
            for name, value in at.containers.entries(atom).items():
                if name == HOLE:
                    given.unplaced = _inputs(at, value)
                elif atom.is_list:
                    given.positional.append(_inputs(at, value))
                else:
                    given.keywords[name] = _inputs(at, value)
        elif atom == HOLE:
            given.unplaced = _inputs(at, (atom,))
        elif atom is not flow.NONE:
            given.positional.append(_inputs(at, (atom,)))
        at.effects.escape(at.calls.call(function, given, site))
    return flow.UNKNOWN


@config_rules.on_call("pipeline", "Pipeline")
def _renamed_parameters(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> None:
    _parameters(at)
    if namespaces := arguments.keywords.get("namespace"):
        at.heap.put(None, _NAMESPACES, tuple(part for name in flow.texts(namespaces) for part in name.split(".")))
    for keyword in ("parameters", "inputs"):
        for atom in arguments.keywords.get(keyword, ()):
            if isinstance(atom, flow.Container) and not atom.is_list:
                for name, others in at.containers.entries(atom).items():
                    prefix = _ONE if keyword == "parameters" else ""
                    names = (prefix + other.removeprefix(prefix) for other in flow.texts(others))
                    at.heap.put(_NAMESPACES, prefix + name.removeprefix(prefix), tuple(names))


@config_rules.on_read
def _outside_nodes(at: flow.Frameworks, node: code.Node) -> flow.Value:
    """`context.params`, `loader["parameters"]` and `catalog.load("params:size")`, as hooks and scripts use them."""
    match node:
        case code.Attr(owner, "params") if re.search(r"(?i)context|ctx", last_name(owner)):
            return _parameters(at)
        case code.Index(owner, code.Const(str(name))) if name.startswith(_ONE) or _IS_LOADER.search(
            code.spelled(owner)
        ):
            return _inputs(at, (name,)) if name.startswith((_ONE, _ALL)) else ()
        case code.Call(code.Attr(_, "load" | "get"), (code.Const(str(name)), *_)) if name.startswith((_ONE, _ALL)):
            return _inputs(at, (name.rstrip("*"),))
        case code.Call(_, args, keywords) if last_name(node).lower() not in ("node", "pipeline"):
            # A plug-in may have its own kind of node.
            given = (*args, *(value for _, value in keywords))
            parts = (item for part in given for item in _listed(part) if isinstance(item, code.Const))
            if names := tuple(str(part.value) for part in parts if str(part.value).startswith(_ONE)):
                at.effects.lose(_inputs(at, names))
    return ()


def _listed(node: code.Node) -> tuple[code.Node, ...]:
    if isinstance(node, code.Record):
        return tuple(value for _, value in node.entries)
    return node.items if isinstance(node, code.Items) else (node,)


def _parameters(at: flow.Frameworks) -> flow.Value:
    """The files of every environment, since any may be chosen."""
    return tuple(at.place(path) for path in at.files.paths if _PARAMETER_FILE.fullmatch(path))


def _inputs(at: flow.Frameworks, names: flow.Value) -> flow.Value:
    """What datasets of these names hold. Any that is no parameter holds data."""
    found: list[flow.Value] = []
    pending = flow.texts(names)
    for name in pending:  # it grows, as a pipeline may be reused under other names
        others = flow.join(
            at.heap.get(_NAMESPACES, name), at.heap.get(_NAMESPACES, _ONE + HOLE) if _ONE in name else ()
        )
        pending += (str(other) for other in others if other not in pending)
        if name == _ALL:
            found.append(_parameters(at))
        elif name.startswith(_ONE) and HOLE in name:
            at.effects.lose(_matching(at, name.removeprefix(_ONE)))
        elif name.startswith(_ONE):
            found.append(_parameter(at, name.removeprefix(_ONE), is_replaced=bool(others)))
        else:
            found.append(flow.UNKNOWN)
            if name == HOLE:
                at.effects.lose(_parameters(at))
    return flow.union(found)


def _matching(at: flow.Frameworks, computed: str) -> flow.Value:
    pattern = re.compile(r"(?:.*\.)?" + ".*".join(map(re.escape, computed.split(HOLE))))
    documents = ((root.file, at.files.document(root.file)) for root in _parameters(at) if isinstance(root, flow.Key))
    paths = ((file, path) for file, document in documents for path in (*document.children, *document.values))
    return tuple(flow.Key(file, path) for file, path in paths if pattern.fullmatch(".".join(path)))


def _parameter(at: flow.Frameworks, dotted: str, *, is_replaced: bool) -> flow.Value:
    """A namespace goes before the name, as a section or with a dot. Any node may be under any namespace."""
    namespaces, found = {str(name) for name in at.heap.get(None, _NAMESPACES)}, list[flow.Atom]()
    for root in (root for root in _parameters(at) if isinstance(root, flow.Key)):
        document = at.files.document(root.file)
        for path in (*document.children, *document.values):
            name = ".".join(path)
            if name == dotted or (path in document.values and dotted.startswith(f"{name}.")):
                found.append(flow.Key(root.file, path))
            elif name.endswith(f".{dotted}") and namespaces:
                is_sure = {*name.removesuffix(f".{dotted}").split(".")} <= namespaces
                found += [flow.Key(root.file, path, is_sure)] * (is_sure or HOLE in "".join(namespaces))
    return tuple(found) or (flow.UNKNOWN if is_replaced else at.descend(_parameters(at), dotted.split(".")))
