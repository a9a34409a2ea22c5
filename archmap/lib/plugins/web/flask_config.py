"""The defaults of Flask's `app.config`, for the keys that may hold a part of a route's path."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Made, Mapping, Member, Module, Rules, Value, entry, known_text
from archmap.lib.model import code
from archmap.lib.model.paths import folder_of, joined
from archmap.lib.model.regexes import lazy

rules = Rules()

_PATH_KEY = lazy(r"PREFIX|VERSION|ROOT|BASE|MOUNT|URL|PATH|API")
_FACTORIES = r"(?:^|/)(?:__init__|\w*app|application|\w*factory|main|server|wsgi|config|settings)\.py$"
_LOADERS = ("from_object", "from_pyfile", "from_mapping", "update", "setdefault")


@rules.on_element("config")
def _element(at: Frame, owner: Value, key: str) -> Value:
    return _default(at, key) if type(owner) is Member else None


@rules.on_call("get")
def _get(at: Frame, call: Made) -> Value:
    if not (type(call.receiver) is Member and call.receiver.name == "config"):
        return None
    key = known_text(call.argument(0))
    found = _default(at, key)
    return _as_path(key, call.argument(1, "default")) if found is None else found


def _default(at: Frame, key: str) -> str | None:
    """The last value that the frame's own file gives, or else one that looks like an application's."""
    if not (key.isupper() and _PATH_KEY.search(key)):
        return None
    for path in (at.path, *api.files_matching(at, _FACTORIES)):
        for source in reversed(_sources(at, path)):
            value = entry(source, key) if type(source) is Mapping else api.attribute(at, source, key)
            if (found := _as_path(key, value)) is not None:
                return found
    return None


def _as_path(key: str, value: Value) -> str | None:
    is_part = key.endswith(("PREFIX", "VERSION"))
    return value if type(value) is str and (value.startswith("/") or is_part) else None


def _sources(at: Frame, path: str) -> tuple[Value, ...]:
    """The objects, modules and mappings that a file loads into a `config`."""
    return api.remembered(at, ("Flask config", path), lambda: tuple(_read(at, path)), tuple[Value, ...]())


def _read(at: Frame, path: str) -> Iterator[Value]:
    body = api.statements_of(at, path)
    functions = [node for node in api.walk_file(at, path) if type(node) is code.Function]
    for parameters, block in (((), body), *((function.parameters, function.body) for function in functions)):
        steps = list(code.statements(block))
        if not any(map(_is_loading, steps)):
            continue
        frame = api.module_frame(at, path, len(body))
        for parameter in parameters:
            frame.locals[parameter.name] = api.evaluate(frame, parameter.default or code.Const(None))
        for step in steps:
            if _is_loading(step):
                yield _loaded(frame, step)
            elif block is not body and type(step) is code.Assign and type(step.value) is code.Imported:
                api.run_assign(frame, step)


def _is_loading(node: code.Node) -> bool:
    match node:
        case code.Call(code.Attr(code.Attr(_, "config"), method)):
            return method in _LOADERS
        case code.Assign(code.Index(code.Attr(_, "config"))):
            return True
    return False


def _loaded(at: Frame, node: code.Node) -> Value:
    match node:
        case code.Assign(code.Index(_, key), value) if value is not None:
            return api.evaluate(at, code.Record(((key, value),)))
        case code.Call(code.Attr(_, "setdefault"), (key, value)):
            return api.evaluate(at, code.Record(((key, value),)))
        case code.Call(code.Attr(_, "from_pyfile"), (code.Const(str(name)), *_)) if name.endswith(".py"):
            stem = joined(folder_of(at.path), name.removesuffix(".py"))
            return Module(path, stem) if stem and (path := api.python_file(at, stem)) else None
        case code.Call(code.Attr(_, "from_object"), (given, *_)):
            source = api.evaluate(at, given)
            if type(given) is code.Index and type(table := api.evaluate(at, given.owner)) is Mapping:
                chosen = entry(table, known_text(api.evaluate(at, given.key)), "default")
                source = chosen or next(iter(table.entries.values()), None)  # one class for each environment
            return api.object_named(at, dotted) if (dotted := known_text(source)) else source
        case code.Call(_, args, keywords):
            named = ((code.Const(name) if name else None, value) for name, value in keywords)
            return api.evaluate(at, code.Record((*((None, given) for given in args), *named)))
    return None
