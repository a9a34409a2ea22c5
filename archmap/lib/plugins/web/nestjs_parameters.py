"""NestJS: a handler's parameters, and the fields of the classes that describe them."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Class, Frame, Function, Made, Value, items, known_text, name_of
from archmap.lib.model.index import Location, Parameter
from archmap.lib.model.schema import Field
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import marks
from archmap.lib.plugins.web.node_validators import limit_text

_LOCATIONS: dict[str, Location] = {
    "Param": "path",
    "Query": "query",
    "Body": "body",
    "Headers": "header",
    "UploadedFile": "form",
    "UploadedFiles": "form",
}
_MAPPED_TYPES = ("PartialType", "PickType", "OmitType", "IntersectionType")
_PRESENCE = ("IsOptional", "ValidateIf")
_DEPTH = 6  # of classes that derive from each other


def parameters_of(at: Frame, handler: Function) -> tuple[tuple[Parameter, ...], bool]:
    """And whether a pipe or a validator checks any of them."""
    header = api.header_frame(at, handler)
    parameters: list[Parameter] = []
    is_validated = False
    for written in handler.node.parameters:
        for source in marks(api.evaluate_all(header, written.decorators), "@nestjs/common"):
            if (location := _LOCATIONS.get(name_of(source))) is None:
                continue
            annotation = None if written.annotation is None else api.evaluate(header, written.annotation)
            name, fields = known_text(source.argument(0)), fields_of(at, annotation)
            pipes = [pipe for pipe in source.args if name_of(pipe).endswith("Pipe")]
            is_validated |= any(name_of(pipe).startswith("Parse") for pipe in pipes) or _has_validators(at, annotation)
            if name or location in ("body", "form"):
                kind = "" if annotation is None else shapes.type_text(annotation)
                limits = tuple(filter(None, map(_pipe_text, pipes)))
                parameters.append(Parameter(name or written.name or location, location, kind, limits, fields))
            else:
                parameters += (Parameter(field.name, location, field.type, field.constraints) for field in fields)
    return tuple(parameters), is_validated


def _pipe_text(pipe: Value) -> str:
    if type(pipe) is Made and name_of(pipe) == "DefaultValuePipe":
        shown = shapes.literal_text(pipe.argument(0))
        return shown and f"default {shown}"
    name = name_of(pipe)
    return name.removeprefix("Parse").removesuffix("Pipe").lower() if name.startswith("Parse") else ""


def fields_of(at: Frame, annotation: Value) -> tuple[Field, ...]:
    cls = shapes.structure(at, annotation)
    if cls is None:
        return shapes.fields_of(at, annotation)
    return tuple({declared.name: _field(at, declared, free) for declared, free in _members(at, cls, _DEPTH)}.values())


def _has_validators(at: Frame, annotation: Value) -> bool:
    cls = shapes.structure(at, annotation)
    members = _members(at, cls, _DEPTH) if cls else ()
    return any(any(marks(declared.decorators, "class-validator")) for declared, _ in members)


def _members(at: Frame, source: Value, depth: int) -> Iterator[tuple[api.Declared, bool]]:
    """Each field, and whether `PartialType` makes it optional."""
    if type(source) is Class and depth:
        for base in api.ancestry(at, source).library_bases:
            yield from _members(at, base, depth - 1)
        yield from ((found, False) for found in api.inherited_declarations(at, source) if _is_field(found))
    elif type(source) is Made and (how := name_of(source)) in _MAPPED_TYPES:
        listed = [known_text(name) for name in items(source.argument(1))]
        for part in source.args:
            for declared, is_optional in _members(at, part, depth):
                if how not in ("PickType", "OmitType") or (declared.name in listed) == (how == "PickType"):
                    yield declared, is_optional or how == "PartialType"


def _is_field(declared: api.Declared) -> bool:
    return type(declared.value) is not Function and bool(declared.annotation is not None or declared.decorators)


def _field(at: Frame, declared: api.Declared, is_optional: bool) -> Field:
    checks = list(marks(declared.decorators, "class-validator"))
    kind = "" if declared.annotation is None else shapes.type_text(declared.annotation)
    is_optional |= kind.endswith("| None") or any(name_of(check) in _PRESENCE for check in checks)
    default = shapes.literal_text(declared.value, declared.name)
    presence = [f"default {default}"] if default else [] if is_optional else ["required"]
    limits = (_check_text(at, check, declared.name) for check in checks if name_of(check) not in _PRESENCE)
    return Field(declared.name, kind.replace(" | None", ""), (*presence, *limits))


def _check_text(at: Frame, check: Made, name: str) -> str:
    enum = api.core_type(at, check.argument(0)) if name_of(check) == "IsEnum" else None
    if type(enum) is Class:
        values = (shapes.literal_text(member.value) or member.name for member in api.declarations(at, enum))
        return f"one of {', '.join(values)}"
    return limit_text(check, name)
