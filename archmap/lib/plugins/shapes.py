"""Describes types and structured values, for any framework's parameters, responses and columns."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    SCRIPT,
    UNKNOWN,
    Class,
    Either,
    Element,
    Frame,
    Function,
    Instance,
    Library,
    Made,
    Mapping,
    Sequence,
    Value,
    items,
    name_of,
    text,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.schema import Field
from archmap.lib.model.secrets import MASK, masked_value

_LIMITS = (
    "gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length", "pattern", "regex", "max_digits", "min_value",
    "max_value",
)  # fmt: skip
_MARKERS = ("Field", "field", "Query", "Path", "Body", "Header", "Cookie", "Form", "File", "Parameter")
_NOT_FIELDS = ("model_config", "Config", "Meta")
_MOST_FIELDS = 80
_MOST_CHOICES = 12


def type_text(annotation: Value, levels: int = 5) -> str:
    """A type as one would write it, less `Annotated` and `Promise`."""
    if type(annotation) is Element and levels:
        name, arguments = name_of(annotation), [type_text(inner, levels - 1) for inner in items(annotation.key)]
        if name in ("Annotated", "Promise", "Mapped", "Observable"):
            return arguments[0] if arguments else ""
        if name in ("Union", "Optional"):
            return " | ".join([*arguments, "None"] if name == "Optional" else arguments)
        return f"{arguments[0]}[]" if name == "Array" and arguments else f"{name}[{', '.join(arguments)}]"
    if type(annotation) is Mapping:
        return "{" + ", ".join(annotation.entries) + "}"
    if isinstance(annotation, str | int | None):
        return str(annotation).replace(HOLE, "…")
    return name_of(annotation) or "…"


def literal_text(value: Value, name: str = "") -> str:
    """A constant as text, or "" for anything else. `name` is what holds it, in case it is a secret."""
    if isinstance(value, str | Either):
        shown = masked_value(name, text(value))
        return "" if HOLE in text(value) else MASK if shown == MASK else repr(shown[:60])
    if type(value) is Sequence and len(value.items) <= 12 and all(map(literal_text, value.items)):
        return f"[{', '.join(literal_text(item, name) for item in value.items)}]"
    return str(value) if isinstance(value, int | float) else ""


def constraints(at: Frame, name: str, annotation: Value, default: Value, *, has_default: bool) -> tuple[str, ...]:
    """Of a Python parameter or field, from its default and from markers such as `Field(ge=1)` and `Query(...)`."""
    marks = [mark for mark in (*api.markers(at, annotation), _bare_type(annotation), default) if type(mark) is Made]
    limits = [
        f"{key.replace('_', ' ')} {literal_text(value)}"
        for mark in marks
        for key, value in mark.keywords
        if key in _LIMITS and literal_text(value)
    ]
    if type(default) is Made and name_of(default) in _MARKERS:
        has_default = bool(default.args) or any(key.startswith("default") for key, _ in default.keywords)
        default = default.argument(0, "default")
        has_default = has_default and default is not UNKNOWN  # `...` means required
    presence = [f"default {shown}"] if (shown := literal_text(default, name)) else [] if has_default else ["required"]
    return (*presence, *limits)


def _bare_type(annotation: Value) -> Value:
    """`constr(max_length=5) | None` holds its limits in the type itself."""
    return items(annotation.key)[0] if type(annotation) is Element and items(annotation.key) else annotation


def structure(at: Frame, annotation: Value) -> Class | None:
    """The project's class that a type is, or is a list of."""
    core = api.item_type(at, annotation) or api.core_type(at, annotation)
    core = core.owner if type(core) is Element else core
    return core if type(core) is Class else None


def is_enum(at: Frame, cls: Class) -> bool:
    return api.library_base(at, cls, "enum") is not None


def fields_of(at: Frame, annotation: Value) -> tuple[Field, ...]:
    """Of a Pydantic model, dataclass, TypedDict, or TS class, interface or object type."""
    if type(record := api.core_type(at, annotation)) is Mapping:
        return tuple(Field(name, type_text(value)) for name, value in record.entries.items())
    cls = structure(at, annotation)
    fields = [
        Field(
            declared.name,
            type_text(declared.annotation),
            constraints(at, declared.name, declared.annotation, declared.value, has_default=_may_be_omitted(declared))
            + choices(at, declared.annotation),
        )
        for declared in (api.inherited_declarations(at, cls) if cls else ())
        if is_field(declared)
    ]
    return tuple(fields[:_MOST_FIELDS])


def is_field(declared: api.Declared) -> bool:
    is_hidden = declared.name.startswith("_") or declared.name in _NOT_FIELDS
    return declared.annotation is not None and name_of(declared.annotation) != "ClassVar" and not is_hidden


def _may_be_omitted(declared: api.Declared) -> bool:
    is_script = declared.owner.definition.language is SCRIPT
    return declared.node.value is not None or (is_script and type_text(declared.annotation).endswith("| None"))


def choices(at: Frame, annotation: Value) -> tuple[str, ...]:
    cls = structure(at, annotation)
    if cls is None or not is_enum(at, cls):
        return ()
    members = [literal_text(d.value) or d.name for d in api.declarations(at, cls) if type(d.value) is not Function]
    return (choices_text(members),)


def choices_text(shown: list[str]) -> str:
    return f"one of {', '.join(shown[:_MOST_CHOICES])}{', …' if len(shown) > _MOST_CHOICES else ''}"


def shape_of(at: Frame, value: Value) -> tuple[str, tuple[Field, ...]]:
    """The type and fields of a value that is sent as a response; an empty type when nothing is known of it."""
    if type(value) is Mapping:
        fields = tuple(Field(name, _kind_of(inner)) for name, inner in value.entries.items() if HOLE not in name)
        return "{" + ", ".join(field.name for field in fields[:12]) + "}", fields[:_MOST_FIELDS]
    if type(value) is Instance:
        return name_of(value), fields_of(at, value.cls)
    if type(value) is Sequence:
        name, fields = shape_of(at, value.items[0]) if value.items else ("", ())
        return f"list[{name}]" if name else "list", fields
    return "text" if isinstance(value, str | Either) else "", ()


def _kind_of(value: Value) -> str:
    kinds: dict[type, str] = {str: "text", Either: "text", int: "number", float: "number", bool: "boolean"}
    return (
        name_of(value)
        if type(value) is Instance
        else (kinds | {Sequence: "list", Mapping: "object"}).get(type(value), "")
    )


def guard_name(value: Value) -> str:
    """What `Api.guards` calls a dependency, middleware or permission."""
    if type(value) is Function or type(value) is Class:
        return value.id
    return value.cls.id if type(value) is Instance else name_of(value) if isinstance(value, Library | Made) else ""
