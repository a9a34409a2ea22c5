"""GraphQL: the fields of Query, Mutation and Subscription, their resolvers, and the documents that ask for them."""

from collections.abc import Iterable, Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Class, Frame, Function, Made, Mapping, Rules, Value, entry, known_text, name_of
from archmap.lib.languages.graphql import ROOT_TYPES, RootField, asked_fields, root_fields
from archmap.lib.model import code
from archmap.lib.model.findings import Checks, Endpoint, Invokes, Router
from archmap.lib.model.index import Parameter
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import marks, options_of, referred
from archmap.lib.plugins.web import node_routes
from archmap.lib.plugins.web.guards import check_of

rules = Rules()

_SCHEMA = Router("graphql", "GraphQL", is_root=True)  # one for the project, as its parts are merged at run time
_DECORATING = ("@nestjs/graphql", "type-graphql")
_GUARDING = ("@nestjs/common", "type-graphql")


def _typed_fields(at: Frame, path: str) -> Iterator[RootField]:
    """Those of the type definitions in a file's strings."""
    for node in api.walk_file(at, path):
        if type(node) is code.Const and type(node.value) is str and "type " in node.value:
            yield from root_fields(node.value)


def _schema(at: Frame) -> dict[tuple[str, str], tuple[RootField, str]]:
    """Each root field that the project's strings define, with its file."""

    def read() -> dict[tuple[str, str], tuple[RootField, str]]:
        paths = sorted({path for root in ROOT_TYPES for path in api.files_holding(at, f"type {root}")})
        return {(field.root, field.name): (field, path) for path in paths for field in _typed_fields(at, path)}

    return api.remembered(at, "graphql schema", read, {})


def _declare(at: Frame, field: RootField, handler: Value, guards: Checks = ()) -> None:
    field = _schema(at).get((field.root, field.name), (field, ""))[0]
    required = {True: ("required",), False: ()}
    endpoint = Endpoint(
        _SCHEMA,
        (field.root.upper(),),
        field.name,
        f"{at.path}::{field.root}.{field.name}:0",
        handler=api.id_of(handler),
        parameters=tuple(Parameter(name, "body", kind, required[kind.endswith("!")]) for name, kind in field.arguments),
        returns=field.type,
        guards=guards,
    )
    at.note(endpoint)


def _resolver(value: Value) -> Value:
    value = entry(value, "subscribe", "resolve") or value
    return node_routes.unwrapped(value.args[0] if type(value) is Made and name_of(value) == "withFilter" else value)


def _combined(value: Value) -> list[Value]:
    """The steps of `combineResolvers(a, b)`."""
    has_steps = type(value) is Made and any(isinstance(given, Function | Made) for given in value.args[-1:])
    return [step for given in value.args for step in _combined(given)] if has_steps and type(value) is Made else [value]


def _resolvers(at: Frame, value: Value) -> None:
    """Of a map such as `{Query: {...}, Mutation: {...}}`."""
    for root in ROOT_TYPES if type(value) is Mapping else ():
        for name, given in api.entries_of(entry(value, root)).items():
            *before, last = _combined(given)
            if type(resolver := _resolver(given)) is Function:
                _declare(at, RootField(root, name), resolver)
            elif type(last) is Function:
                _declare(at, RootField(root, name), last, node_routes.checks_of(at, before))


@rules.on_module
def _module(at: Frame) -> None:
    for node in api.statements_of(at, at.path):
        if type(node) is code.Assign and type(node.target) is code.Name and type(node.value) is code.Record:
            at.line, value = node.line, api.top_level_value(at, at.path, node.target.id)
            _resolvers(at, value)
            _resolvers(at, Mapping({node.target.id.removeprefix(code.EXPORT): value}))
    at.line = 1
    if any(type(node) is code.Const and "type " in str(node.value) for node in api.walk_file(at, at.path)):
        for field in _typed_fields(at, at.path):
            _declare(at, field, None)


@rules.on_return
def _returned(at: Frame, value: Value) -> None:
    _resolvers(at, value)


@rules.on_any_call
def _given(at: Frame, call: Made) -> Value:
    for options in (given for given in call.args if type(given) is Mapping):
        for resolvers in api.items(entry(options, "resolvers")):
            _resolvers(at, resolvers)
        if type(functions := entry(options, "rootValue")) is Mapping:
            for root, name in _schema(at):
                _resolvers(at, Mapping({root: Mapping({name: functions.entries.get(name)})}))
        _note_asked(at, entry(options, "query"))
    return None


@rules.on_call("GraphQLSchema")
def _built(at: Frame, call: Made) -> Value:
    for root in ROOT_TYPES:
        fields = referred(at, options_of(entry(call.argument(0), root.lower())).get("fields"))
        for name, given in api.entries_of(fields).items():
            arguments = tuple((key, "") for key in api.entries_of(entry(given, "args")))
            _declare(at, RootField(root, name, arguments), _resolver(given))
    return None


@rules.on_class
def _decorated(at: Frame, cls: Class) -> None:
    """A resolver class of NestJS or TypeGraphQL."""
    own = api.decorators(at, cls)
    for member in api.inherited_declarations(at, cls) if any(marks(own, *_DECORATING)) else ():
        for mark in marks(member.decorators, *_DECORATING):
            if name_of(mark) in ROOT_TYPES and type(member.value) is Function:
                name = known_text(mark.argument(0)) or known_text(options_of(mark).get("name")) or member.name
                returned = referred(at, mark.argument(0)) if type(mark.argument(0)) is Function else None
                kind = "".join(map(name_of, api.items(returned)))
                kind = f"[{kind}]" if type(returned) is api.Sequence else kind
                field = RootField(name_of(mark), name, tuple(_arguments(at, member.value)), kind)
                _declare(at, field, member.value, _guards(at, (*own, *member.decorators)))


def _arguments(at: Frame, method: Function) -> Iterator[tuple[str, str]]:
    header = api.header_frame(at, method)
    for parameter in method.node.parameters:
        for mark in marks(api.evaluate_all(header, parameter.decorators), *_DECORATING):
            kind = api.evaluate(header, parameter.annotation) if parameter.annotation else None
            name = known_text(mark.argument(0)) or known_text(options_of(mark).get("name"))
            if name_of(mark) in ("Arg", "Args") and name:
                yield name, shapes.type_text(kind) if kind else ""
            elif name_of(mark) == "Args":
                yield from ((field.name, field.type) for field in shapes.fields_of(at, kind))


def _guards(at: Frame, decorators: Iterable[Value]) -> Checks:
    found = list(marks(decorators, *_GUARDING))
    listed = (guard for mark in found if name_of(mark) == "UseGuards" for guard in mark.args)
    authorized = (check_of(at, mark) for mark in found if name_of(mark) == "Authorized")
    return (*(check_of(at, guard, methods=("canActivate",)) for guard in listed), *authorized)


@rules.on_call("gql", "graphql", "graphql-tag", "parse", "request", "useQuery", "useMutation", "query", "mutation")
def _document(at: Frame, call: Made) -> Value:
    for given in call.args[:2]:
        _note_asked(at, given)
    return None


def _note_asked(at: Frame, document: Value) -> None:
    for root, name, _ in asked_fields(document) if type(document) is str else ():
        at.note(Invokes((name,), root.upper()))
