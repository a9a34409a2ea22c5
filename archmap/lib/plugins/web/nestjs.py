"""NestJS: controllers, their routes and guards."""

from collections.abc import Iterator

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Rules,
    Value,
    class_of,
    entry,
    items,
    known_text,
    name_of,
    package_of,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Check, Endpoint, Router
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Field
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import mark, marks, options_of
from archmap.lib.plugins.web import nestjs_parameters, node_routes
from archmap.lib.plugins.web.guards import arguments_text, check_of
from archmap.lib.plugins.web.http_clients import VERBS
from archmap.lib.plugins.web.http_errors import status_code
from archmap.lib.plugins.web.signatures import return_type

rules = Rules()

COMMON = "@nestjs/common"
_PUBLIC = lazy(r"(?i)public|skip.?auth|no.?auth|anonymous")
_DEMAND = lazy(r"(?i)role|permission|scope|polic|abilit")
_SIGNS_IN = r"(?i)(?:auth|jwt|token|session)[^:]*$"
_METHODS = {verb.title(): verb.upper() for verb in (*VERBS, "search")} | {"All": "ANY", "Sse": "GET"}


def controller_router(cls: Class) -> Router:
    return Router(cls.id, "NestJS", joins="trimmed")


def module_metadata(at: Frame, module: Value) -> Made | None:
    """A class's `@Module(...)`."""
    return mark(api.decorators(at, module), COMMON, "Module") if type(module) is Class else None


def versions_of(value: Value) -> tuple[str, ...]:
    return tuple("" if name_of(version) == "VERSION_NEUTRAL" else text(version) for version in items(value))


def guard_of(at: Frame, guard: Value) -> Check:
    """Named by its own `canActivate`, or else by its class, since guards often share that of a base."""
    check = check_of(at, guard, methods=("canActivate",))
    return replace(check, name=own) if (own := f"{check.name}.canActivate") in check.functions else check


def _metadata(every: tuple[Value, ...]) -> Iterator[Check]:
    """What guards read from a route: `@Roles("admin")` is a demand, and `@Public()` lifts the need to sign in."""
    skips = [found for found in marks(every, "@nestjs/throttler") if name_of(found) == "SkipThrottle"]
    if skips and False not in (skips[-1].argument(0), *options_of(skips[-1]).values()):  # a method's is the last
        yield Check("Throttler[^:]*$", "exemption")
    for found in marks(every, COMMON):
        key = known_text(found.argument(0)) if name_of(found) == "SetMetadata" else ""
        if _PUBLIC.search(key) and found.argument(1) is not False:
            yield Check(_SIGNS_IN, "exemption")
        elif _DEMAND.search(key):
            yield Check(key, arguments=arguments_text((("", found.argument(1)),)))


@rules.on_class
def _controller(at: Frame, cls: Class) -> None:
    if not cls.node.decorators:
        return
    shared = api.decorators(at, cls)
    controller = mark(shared, COMMON, "Controller")
    if controller is None:
        return
    shared += tuple(found for base in api.ancestry(at, cls).classes[1:] for found in api.decorators(at, base))
    for declared in api.inherited_declarations(at, cls):
        route = mark(declared.decorators, COMMON, *_METHODS)
        if route is not None and type(declared.value) is Function:
            _declare(at, cls, controller, route, declared.value, (*shared, *declared.decorators))


def _declare(at: Frame, cls: Class, controller: Made, route: Made, handler: Function, every: tuple[Value, ...]) -> None:
    given = controller.argument(0)
    prefixes = node_routes.paths_of((entry(given, "path") if type(given) is Mapping else given) or "")
    version, status = mark(every, COMMON, "Version"), mark(every, COMMON, "HttpCode")
    guards = [guard for use in marks(every, COMMON) if name_of(use) == "UseGuards" for guard in use.args]
    parameters, is_validated = nestjs_parameters.parameters_of(at, handler)
    codes = {*(_refusal(at, guard) for guard in guards), *_documented(every), 400 if is_validated else 0}
    returns, fields = _returned(at, handler)
    for prefix in prefixes:
        for path in node_routes.paths_of(route.argument(0) or ""):
            endpoint = Endpoint(
                controller_router(cls),
                (_METHODS[name_of(route)],),
                f"{prefix.rstrip('/')}/{path.lstrip('/')}",
                f"{cls.id}.{name_of(handler)}",
                handler=handler.id,
                parameters=parameters,
                returns=returns,
                return_fields=fields,
                error_codes=tuple(sorted(error for error in codes if error >= 400)),
                guards=(*(guard_of(at, guard) for guard in guards), *_metadata(every)),
                versions=versions_of(version.argument(0) if version else entry(given, "version")),
                success_codes=(
                    status_code(status.argument(0)) if status else 201 if name_of(route) == "Post" else 200,
                ),
            )
            at.note(endpoint)


def _returned(at: Frame, handler: Function) -> tuple[str, tuple[Field, ...]]:
    if handler.node.returns is not None:
        annotation = return_type(at, handler)
        if (name := shapes.type_text(annotation)) != "any":
            return name, nestjs_parameters.fields_of(at, annotation)
    return shapes.shape_of(at, api.summary(at, handler).value)


def _refusal(at: Frame, guard: Value) -> int:
    """Passport's guard answers 401; any other gives 403 by returning false."""
    cls = class_of(guard)
    bases = api.ancestry(at, cls).library_bases if type(cls) is Class else (guard,)
    for package, status in (("@nestjs/passport", 401), ("@nestjs/throttler", 429)):
        if any(package_of(base) == package for base in bases):
            return status
    check = api.inherited_member(at, cls, "canActivate") if type(cls) is Class else None
    if type(check) is not Function:
        return 0
    results = (node.value for node in api.walk_function(at, check) if type(node) is code.Return)
    return 403 if any(result != code.Const(True) for result in results) else 0


def _documented(every: tuple[Value, ...]) -> Iterator[int]:
    for found in marks(every, "@nestjs/swagger"):
        if name_of(found).endswith("Response"):
            words = name_of(found).removeprefix("Api").removesuffix("Response")
            yield status_code(options_of(found).get("status")) or status_code(Library(f"status.{words}"))
