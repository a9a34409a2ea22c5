"""Fastify: instances, plug-ins, routes, hooks and decorations."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Member,
    Module,
    Rules,
    Unknown,
    Value,
    entry,
    id_of,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Endpoint, Intercepts, Mount, Router
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web import fastify_messages, node_routes

rules = Rules("fastify")

_SCOPE = Library("fastify.FastifyInstance", "fastify")  # what a plug-in is given; its site is the router's key
_APPLICATIONS = ("fastify", "Fastify")
_USUAL_NAMES = ("fastify", "app", "server", "instance", "api")
_MAY_BE_INSTANCE = lazy(r"(?i)\w*(?:fastify|app|server|instance|api|scope|router)\w*|f|this")
_HOOKS = ("onRequest", "preParsing", "preValidation", "preHandler")  # those that run before the handler
_CHAINED = (
    "withTypeProvider", "after", "addSchema", "setErrorHandler", "setNotFoundHandler", "setValidatorCompiler",
    "setSerializerCompiler", "decorateRequest", "decorateReply",
)  # fmt: skip
_DECORATION = "decorate:"  # starts a key of `Frame.sets`, through which a plug-in's summary tells what it added


def scope_at(key: str) -> Made:
    return Made(_SCOPE, site=key, depth=1)


def instance_of(at: Frame, value: Value) -> Made | None:
    """A parameter that no call explains stands for the scope of its function, as if that were a plug-in."""
    if type(value) is Made and package_of(value) == "fastify" and name_of(value) in (*_APPLICATIONS, name_of(_SCOPE)):
        return value if value.site else scope_at(f"{at.function}:0")
    return scope_at(f"{at.function}:0") if type(value) is Unknown and value.name in _USUAL_NAMES else None


def router_of(instance: Made) -> Router:
    return Router(node_routes.key_of(instance), "Fastify", is_root=instance.callee != _SCOPE, joins="trimmed")


@rules.on_call(*node_routes.METHODS)
def _shorthand(at: Frame, call: Made) -> Value:
    instance = instance_of(at, call.receiver)
    if instance is None or len(call.args) < 2:
        return None
    options = call.args[1] if type(call.args[1]) is Mapping else Mapping({})
    handler = entry(options, "handler") or call.args[-1]
    is_route = text(call.args[0])[:1] in "/*" and type(node_routes.unwrapped(handler)) is Function
    if type(call.receiver) is Unknown and not is_route:
        return None
    given = {"method": node_routes.METHODS[name_of(call)], "url": call.args[0], "handler": handler}
    declare(at, instance, Mapping(options.entries | given), place_of(call.site))
    return instance


@rules.on_call("route")
def _route(at: Frame, call: Made) -> Value:
    instance = instance_of(at, call.receiver)
    if instance is None or (type(call.receiver) is Unknown and entry(call.argument(0), "handler") is None):
        return None
    declare(at, instance, call.argument(0), place_of(call.site))
    return instance


def declare(at: Frame, instance: Made, options: Value, site: str) -> None:
    handler, schema = node_routes.unwrapped(entry(options, "handler")), entry(options, "schema")
    returned = api.summary(at, handler).value if type(handler) is Function else None
    returns, fields = fastify_messages.declared_answer(schema) or shapes.shape_of(at, returned)
    parameters = tuple(fastify_messages.parameters_of(schema))
    hooks = node_routes.flattened(entry(options, hook) for hook in _HOOKS)
    endpoint = Endpoint(
        router_of(instance),
        tuple(text(method).upper() for method in items(entry(options, "method") or api.UNKNOWN)),
        text(entry(options, "url", "path")),
        site,
        handler=id_of(handler),
        handler_name=name_of(handler),
        parameters=parameters,
        returns=returns,
        return_fields=fields,
        error_codes=tuple(sorted({*fastify_messages.declared_errors(schema), *(400 for _ in parameters)})),
        guards=node_routes.checks_of(at, hooks),
    )
    at.note(endpoint)


@rules.on_call("addHook")
def _hook(at: Frame, call: Made) -> Value:
    instance = instance_of(at, call.receiver)
    if instance and call.argument(0) in _HOOKS and (guards := node_routes.checks_of(at, call.args[1:])):
        at.note(Intercepts(router_of(instance), "", guards, is_ordered=False))
    return instance


@rules.on_call("register")
def _register(at: Frame, call: Made) -> Value:
    instance = instance_of(at, call.receiver)
    if instance is not None and call.args:
        options = call.argument(1)
        register(at, instance, call.args[0], options, text(entry(options, "prefix") or ""), place_of(call.site))
    return instance


def plugin_in(at: Frame, value: Value) -> tuple[Value, bool]:
    """A plug-in's function, and whether it has a scope of its own, which fastify-plugin takes away."""
    value = api.module_member(at, value, "default") if type(value) is Module else value
    if type(value) is Made and package_of(value) == "fastify-plugin":
        return plugin_in(at, value.argument(0))[0], entry(value.argument(1), "encapsulate") is True
    return value, True


def register(at: Frame, parent: Made, given: Value, options: Value, prefix: str, site: str) -> None:
    plugin, is_scoped = plugin_in(at, given)
    if type(plugin) is not Function:
        if prefix or not package_of(plugin):
            at.note(Mount(router_of(parent), None, prefix, site, is_supplied=bool(package_of(plugin))))
        return
    context = plugin.definition.context
    scope = scope_at(f"{plugin.id}:0" + f"@{context}" * bool(context)) if is_scoped else parent
    if is_scoped:
        at.note(Mount(router_of(parent), router_of(scope), prefix, site))
    run_plugin(at, plugin, scope, options)


def run_plugin(at: Frame, plugin: Function, scope: Made, options: Value) -> None:
    """At full depth, however deep plug-ins are nested. What it declares for any scope is noted in its own file."""
    api.note_callbacks(at, (plugin,), ())
    usual = {note.finding for note in api.summary(at, plugin).notes}
    for note in api.run_with(api.header_frame(at, plugin), plugin, (scope, options or Mapping({})), ()).notes:
        if isinstance(note.finding, Endpoint | Mount | Intercepts) and note.finding not in usual:
            at.note(note.finding, via=note.via or note.function)


@rules.on_module
def _started_by_command(at: Frame) -> None:
    """fastify-cli makes the application itself, and registers the plug-in of `app.js` on it."""
    folder, _, name = at.path.rpartition("/")
    homes = api.homes_declaring(at, "fastify-cli") if name.partition(".")[0] == "app" else []
    if f"/{folder}".removesuffix("/src").strip("/") in homes:
        plugin = api.module_member(at, Module(at.path), "default")
        if type(plugin_in(at, plugin)[0]) is Function:
            site = f"{at.path}::fastify-cli:0"
            register(at, Made(Library("fastify", "fastify"), site=site), plugin, None, "", site)


@rules.on_call(*_CHAINED, "decorate")
def _configured(at: Frame, call: Made) -> Value:
    instance = instance_of(at, call.receiver)
    if instance is not None:
        api.note_callbacks(at, call.args, ())
        if name_of(call) == "decorate" and (name := known_text(call.argument(0))):
            at.sets[_DECORATION + name] = call.argument(1)
    return instance


@rules.on_any_member
def _decoration(at: Frame, owner: Value, name: str) -> Value:
    """`fastify.users` is what some plug-in gave to `decorate("users", ...)`."""
    is_named = isinstance(owner, Unknown | Member) and _MAY_BE_INSTANCE.fullmatch(owner.name)
    if not is_named and instance_of(at, owner) is None:
        return None
    places = api.remembered(at, "fastify decorations", lambda: list(_decorators(at)), list[tuple[str, str]]())
    return next(filter(None, (_decorated(at, path, name) for known, path in places if known == name)), None)


def _decorators(at: Frame) -> Iterator[tuple[str, str]]:
    for path in api.files_holding(at, "decorate"):
        for node in api.walk_file(at, path):
            match node:
                case code.Call(code.Attr(_, "decorate"), (code.Const(str(name)), _, *_)):
                    yield name, path


def _decorated(at: Frame, path: str, name: str) -> Value:
    for position, node in enumerate(api.statements_of(at, path)):
        value: Value = None
        match node:
            case code.Call(code.Attr(_, "decorate"), (code.Const(given), made, *_)) if given == name:
                value = api.evaluate(api.module_frame(at, path, position), made)
            case code.Assign(code.Name(bound), code.Function() | code.Call() as defined):
                if code.Const(name) in code.walk(defined):
                    plugin = plugin_in(at, api.top_level_value(at, path, bound))[0]
                    value = api.summary(at, plugin).sets.get(_DECORATION + name) if type(plugin) is Function else None
        if value is not None and type(value) is not Unknown:
            return value
    return None
