"""Kedro: nodes, the data catalog, and parameters."""

import re
from collections.abc import Hashable

from archmap.lib.etl.flow import api as flow
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.syntax import last_name

config_rules = flow.ConfigRules("kedro", loads=True)

_PARAMETER_FILE = re.compile(r"(?:.*/)?conf[^/]*/(?:[^/]+/)+?parameters.*\.ya?ml")
_ONE, _ALL = "params:", "parameters"
_NAMESPACES = ("namespaces of pipelines",)  # a slot of the heap; a parameter's name is one for what replaces it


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
        else:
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
        case code.Index(owner, code.Const(str(name))) if name.startswith(_ONE) or "conf" in code.spelled(owner).lower():
            return _inputs(at, (name,)) if name.startswith((_ONE, _ALL)) else ()
        case code.Call(code.Attr(_, "load" | "get"), (code.Const(str(name)), *_)) if name.startswith((_ONE, _ALL)):
            return _inputs(at, (name.rstrip("*"),))
    return ()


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
        elif name.startswith(_ONE):
            found.append(_parameter(at, name.removeprefix(_ONE), is_replaced=bool(others)))
        else:
            found.append(flow.UNKNOWN)
            if name == HOLE:
                at.effects.lose(_parameters(at))
    return flow.union(found)


def _parameter(at: flow.Frameworks, dotted: str, *, is_replaced: bool) -> flow.Value:
    """A namespace goes before the name. Which pipelines have which is not followed, so any may."""
    namespaces = [str(name) for name in at.heap.get(None, _NAMESPACES)]
    homes = list(_parameters(at))
    for home in homes:
        children = at.containers.children(home) if isinstance(home, flow.Key) else {}
        is_any = any(HOLE in name for name in namespaces)
        homes += (key for name, key in children.items() if is_any or {*name.split(".")} <= {*namespaces})
    homes = [home for home in homes if at.containers.is_mapping(home)]
    spelled = [k for h in homes if isinstance(h, flow.Key) for n, k in at.containers.children(h).items() if n == dotted]
    if spelled or is_replaced:
        homes = [home for home in homes if dotted.partition(".")[0] in at.containers.entries(home)]
    return flow.join(tuple(spelled), at.descend(tuple(homes), dotted.split("."))) or flow.UNKNOWN
