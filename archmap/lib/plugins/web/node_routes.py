"""What Express and Koa share: paths, chains of middleware that end in a handler, and `use`."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Either,
    Frame,
    Function,
    Library,
    Made,
    Member,
    Module,
    Sequence,
    Unknown,
    Value,
    id_of,
    items,
    name_of,
    package_of,
    place_of,
    root,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.findings import (
    Answers,
    Checks,
    Endpoint,
    Exit,
    Finding,
    Handles,
    Intercepts,
    Mount,
    Router,
    Takes,
)
from archmap.lib.model.index import Parameter
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.decorated import options_of
from archmap.lib.plugins.web import node_validators
from archmap.lib.plugins.web.guards import check_of
from archmap.lib.plugins.web.http_clients import VERBS

METHODS = {verb: verb.upper() for verb in VERBS} | {"all": "ANY", "del": "DELETE"}
_ACCESS_CONTROL = lazy(
    r"(?i)auth|jwt|passport|limit|csrf|csurf|acl|permission|guard|login|logged|role|admin|protect|clerk"
)
_AUTHENTICATORS = ("express-jwt", "koa-jwt", "passport", "koa-passport", "express-basic-auth", "koa-basic-auth")
_SERVES = lazy(r"(?i)proxy|(?<!error)handler|router|graphql|apollo|server|ExpressAuth")  # a library's own routes
_GROUP = lazy(r"\((?:\?<(\w+)>)?(?!\?)[^()]*\)")
_CLASS_TEST = lazy(r"""instanceof (?:\w+\.)*(\w+)|\.name ===? ["'](\w+)["']""")
_ON_INSTANCE = lazy(r"::[^:]*\.constructor:\d+@")


def key_of(made: Made) -> str:
    """A constructor is run once for any arguments and again for each `new`; its router is the same."""
    return place_of(made.site) if _ON_INSTANCE.search(made.site) else made.site


def flattened(values: Iterable[Value]) -> Iterator[Value]:
    for value in values:
        if type(value) is Sequence:
            yield from flattened(value.items)
        elif type(value) is Made and package_of(value) == "koa-compose":
            yield from flattened(value.args)
        elif value is not None:
            yield value


def is_path(value: Value) -> bool:
    first = next(iter(items(value)), None)
    return isinstance(first, str | Either) or (type(first) is Made and first.callee == Library("RegExp"))


def paths_of(value: Value) -> list[str]:
    return [_path(one) for one in flattened([value])]


def _path(value: Value) -> str:
    if type(value) is not Made or value.callee != Library("RegExp"):
        return text(value)
    numbers = count()
    pattern = text(value.argument(0)).removeprefix("^").removesuffix("$").replace("\\/", "/").replace("\\.", ".")
    return _GROUP.sub(lambda group: f"<{group[1] or next(numbers)}>", pattern).removesuffix("/?")


def unwrapped(value: Value) -> Value:
    """The function that a library's wrapper, such as `asyncHandler(fn)`, is given."""
    while type(value) is Made and len(value.args) == 1 and isinstance(value.args[0], Function | Made):
        inner = value.args[0]
        if type(inner) is Made and not any(type(given) is Function for given in inner.args):
            break
        value = inner
    return value


def parameter_names(value: Value) -> list[str]:
    handler = unwrapped(value)
    return [parameter.name.lstrip("_") for parameter in handler.node.parameters] if type(handler) is Function else []


def passes_on(at: Frame, step: Value) -> bool:
    """Whether middleware hands the request to the next one, with a bare `next()`."""
    function = unwrapped(step)
    if type(function) is not Function:
        return _ACCESS_CONTROL.search(package_of(function)) is not None
    calls = (node for node in api.walk_function(at, function) if type(node) is code.Call)
    return any(node.callee == code.Name("next") and not node.args for node in calls)


def declare(at: Frame, call: Made, router: Router, paths: Value, chain: Iterable[Value]) -> None:
    steps = [unwrapped(step) for step in flattened(chain) if not _handles_errors(step)]
    if not steps or package_of(steps[-1]) == "cors":
        return
    *before, handler = steps
    parameters = tuple(parameter for step in before for parameter in node_validators.checked_by(step))
    unnamed = _by_position(at, handler, router)
    parameters += tuple(found.parameter for found in unnamed if type(found) is Takes)
    answer = next((found for found in unnamed if type(found) is Answers), Answers(""))
    codes = {found.status for found in unnamed if type(found) is Exit and found.status and not found.is_raised}
    if type(handler) is Function and not any(parameter.location == "body" for parameter in parameters):
        parameters += _whole_body(at, handler)
    is_authenticated = any(package_of(step) in _AUTHENTICATORS and not _is_optional(step) for step in steps)
    for path in paths_of(paths):
        endpoint = Endpoint(
            router,
            (METHODS[name_of(call)],),
            path,
            place_of(call.site),
            handler=id_of(handler),
            handler_name=name_of(handler),
            parameters=parameters,
            returns=answer.returns,
            return_fields=answer.fields,
            error_codes=tuple(sorted(codes | {401} if is_authenticated else codes)),
            guards=checks_of(at, (step for step in before if not node_validators.is_chain(step))),
        )
        at.note(endpoint)


def use(at: Frame, call: Made, parent: Router, mounted: Callable[[Frame, Value], tuple[str, Router] | None]) -> None:
    """`mounted` gives the router that an argument stands for, with any prefix that the argument itself adds."""
    first, site = call.argument(0), place_of(call.site)
    has_path = is_path(first) or (len(call.args) > 1 and _names_path(first))
    steps = list(flattened(call.args[has_path:]))
    for step in filter(_handles_errors, steps):
        _note_handled(at, unwrapped(step))
    for prefix in paths_of(first) if has_path else [""]:
        for step in steps:
            if found := mounted(at, step):
                whole = f"{prefix.rstrip('/')}/{found[0].lstrip('/')}" if found[0] else prefix
                at.note(Mount(parent, found[1], whole, site, guards=_intercepting(at, steps, step, mounted)))
            elif _is_unknown(step) and step is steps[-1] and (has_path or "route" in name_of(step).lower()):
                at.note(Mount(parent, None, prefix, site))
            elif package_of(step) and has_path and _SERVES.search(f"{package_of(step)} {name_of(step)}"):
                at.note(Mount(parent, None, prefix, site, is_supplied=True))
        if not any(mounted(at, step) for step in steps) and (guards := _intercepting(at, steps, None, mounted)):
            at.note(Intercepts(parent, prefix.removesuffix("*"), guards))


def _intercepting(at: Frame, steps: list[Value], until: Value, mounted: Callable[[Frame, Value], object]) -> Checks:
    before = (unwrapped(step) for step in (steps if until is None else steps[: steps.index(until)]))
    return checks_of(at, (step for step in before if not _handles_errors(step) and not mounted(at, step)))


def checks_of(at: Frame, steps: Iterable[Value]) -> Checks:
    """The project's own middleware, and libraries' access control; not parsers, loggers and their like."""
    return tuple(
        check_of(at, step, "listed" if type(step) is Function else "guard")
        for step in steps
        if type(step) is Function or _controls_access(step)
    )


def _controls_access(step: Value) -> bool:
    is_setup = name_of(step) in ("initialize", "session") or _is_optional(step)
    return not is_setup and _ACCESS_CONTROL.search(f"{package_of(step)} {name_of(step)}") is not None


def _handles_errors(step: Value) -> bool:
    return len(parameter_names(step)) == 4


def _note_handled(at: Frame, handler: Value) -> None:
    """The statuses that error middleware answers with right under a test of the error's class."""
    if type(handler) is not Function:
        return
    statuses: dict[str, int] = {}
    for note in api.summary(at, handler).notes:
        test = note.condition.rpartition(" and ")[2]
        if type(note.finding) is Exit and note.finding.status and not test.startswith(("not ", "!")):
            for cls, name in _CLASS_TEST.findall(test):
                for error in (cls or name, *_subclass_names(at, handler.definition.scope.lookup(cls) if cls else None)):
                    statuses.setdefault(error, note.finding.status)
    for error, status in statuses.items():
        at.note(Handles(error, handler.id, status))


def _subclass_names(at: Frame, base: Value) -> list[str]:
    """Only those of the same file, where a project's errors usually are."""
    if type(base) is not Class:
        return []
    path = base.definition.path
    defined = (api.top_level_value(at, path, name) for name in api.top_level_names(at, path))
    return [name_of(cls) for cls in defined if type(cls) is Class and base in api.ancestry(at, cls).classes]


def _is_optional(step: Value) -> bool:
    options = options_of(step)
    return options.get("credentialsRequired") is False or options.get("passthrough") is True


def _is_unknown(value: Value) -> bool:
    return isinstance(root(value), Unknown | Module) or root(value) in (Library("require"), Library("import"))


def _names_path(value: Value) -> bool:
    is_variable = isinstance(value, Unknown | Member) or (type(value) is Library and not value.package)
    return is_variable and re.search(r"(?i)path|prefix|url|base|^route$|^$", name_of(value)) is not None


def _by_position(at: Frame, handler: Value, router: Router) -> list[Finding]:
    """What a handler does with parameters that are destructured, or whose names do not tell what they are."""
    usual = ["ctx"] if router.framework == "Koa" else ["req", "res"]
    names = parameter_names(handler)[: len(usual)]
    if type(handler) is not Function or names == usual[: len(names)] or not at.may_follow():
        return []
    types = ("koa.Context",) if router.framework == "Koa" else ("express.Request", "express.Response")
    given = tuple(Made(Library(name, name.partition(".")[0])) for name in types)
    return [note.finding for note in api.run_with(at, handler, given, ()).notes]


def _whole_body(at: Frame, handler: Function) -> tuple[Parameter, ...]:
    """For a handler that passes the body on without naming a field."""
    findings = (note.finding for note in api.summary(at, handler).notes)
    if any(type(found) is Takes and found.parameter.location == "body" for found in findings):
        return ()
    requests = ("req", "request", "ctx.request")
    reads = (node for node in api.walk_function(at, handler) if type(node) is code.Attr and node.name == "body")
    return (Parameter("body", "body"),) if any(code.spelled(node.owner) in requests for node in reads) else ()
