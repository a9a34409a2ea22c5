"""The fields of Django forms, WTForms forms and Django REST framework serializers, with their limits."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Instance,
    Made,
    Sequence,
    Value,
    entries_of,
    entry,
    items,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model.schema import Field
from archmap.lib.plugins import shapes

_PACKAGES = ("django", "rest_framework", "flask_wtf", "wtforms")
_ALWAYS_READ_ONLY = ("SerializerMethodField", "ReadOnlyField", "StringRelatedField", "HyperlinkedIdentityField")
_LIMITS = ("min_length", "max_length", "min_value", "max_value", "max_digits", "decimal_places", "regex")
_VALIDATORS = {
    "Length": ("min length", "max length"),
    "NumberRange": ("min value", "max value"),
    "MinLengthValidator": ("min length",),
    "MaxLengthValidator": ("max length",),
    "MinValueValidator": ("min value",),
    "MaxValueValidator": ("max value",),
    "Regexp": ("regex",),
    "RegexValidator": ("regex",),
    "EqualTo": ("equal to",),
}
Options = dict[str, Value]


def is_validator(at: Frame, cls: Class) -> bool:
    bases = api.ancestry(at, cls).library_bases
    return any(package_of(base) in _PACKAGES and name_of(base).endswith(("Form", "Serializer")) for base in bases)


def meta_option(at: Frame, cls: Class, name: str) -> Value:
    return api.class_option(at, api.inherited_member(at, cls, "Meta"), name)


def accepted(at: Frame, cls: Class, *, is_partial: bool = False) -> tuple[Field, ...]:
    return tuple(
        Field(name, kind, tuple(_constraints(name, options | ({"required": False} if is_partial else {}))))
        for name, kind, options in _fields(at, cls)
        if options.get("read_only") is not True and kind not in (*_ALWAYS_READ_ONLY, "HiddenField", "SubmitField")
    )


def shown(at: Frame, cls: Class) -> tuple[Field, ...]:
    return tuple(Field(name, kind) for name, kind, options in _fields(at, cls) if options.get("write_only") is not True)


def of_model(at: Frame, model: Class, listed: Value, left_out: Value) -> tuple[Field, ...]:
    """The fields that a schema derives from a model: those `listed`, or else all but those `left_out`."""
    key: Options = {"required": False}
    columns = {"id": ("AutoField", key), **_declared(at, model)}
    names = map(known_text, listed.items) if type(listed) is Sequence else columns
    found = ((name, *_of_column(at, model, name, columns.get(name))) for name in names if name not in items(left_out))
    return tuple(Field(name, kind, tuple(_constraints(name, options))) for name, kind, options in found)


def _fields(at: Frame, cls: Class) -> list[tuple[str, str, Options]]:
    def find() -> list[tuple[str, str, Options]]:
        declared, model = _declared(at, cls), meta_option(at, cls, "model")
        columns = _declared(at, model) if type(model) is Class else {}
        listed, left_out = meta_option(at, cls, "fields"), items(meta_option(at, cls, "exclude"))
        implicit = ["id"] if model and api.library_base(at, cls, "rest_framework") else []
        names = map(known_text, listed.items) if type(listed) is Sequence else [*implicit, *columns, *declared]
        return [
            (name, *(declared.get(name) or _of_column(at, cls, name, columns.get(name))))
            for name in dict.fromkeys(names)
            if name and name not in left_out
        ]

    return api.remembered(at, (cls, "validated fields"), find, [])


def _declared(at: Frame, cls: Class) -> dict[str, tuple[str, Options]]:
    found: dict[str, tuple[str, Options]] = {}
    for declared in api.inherited_declarations(at, cls):
        value = declared.value
        call = value.call if type(value) is Instance else value
        is_field = name_of(value).endswith(("Field", "Serializer", "ForeignKey"))
        if type(call) is Made and is_field:
            options = dict(call.keywords)
            if package_of(call) in ("wtforms", "flask_wtf"):
                options["validators"] = call.argument(1, "validators")
                options["required"] = any("Required" in name_of(check) for check in items(options["validators"]))
            kind = f"list[{name_of(value)}]" if options.get("many") is True else name_of(value)
            found[declared.name] = kind, options
    return found


def _of_column(at: Frame, cls: Class, name: str, column: tuple[str, Options] | None) -> tuple[str, Options]:
    """A field that is derived from the model."""
    kind, options = column or ("", {"required": False})
    is_automatic = any(options.get(key) is True for key in ("auto_now", "auto_now_add")) or kind.endswith("AutoField")
    is_fixed = name in items(meta_option(at, cls, "read_only_fields")) or options.get("editable") is False
    derived: Options = {"read_only": is_automatic or is_fixed or (name == "id" and not column)}
    if options.get("blank") is True or options.get("null") is True:
        derived["required"] = False
    extra = entry(meta_option(at, cls, "extra_kwargs"), name)
    return kind, options | derived | entries_of(extra)


def _constraints(name: str, options: Options) -> Iterator[str]:
    if default := shapes.literal_text(options.get("default"), name):
        yield f"default {default}"
    elif options.get("required") is not False and "default" not in options:
        yield "required"
    limits = [(key.replace("_", " "), options.get(key)) for key in _LIMITS]
    for check in items(options.get("validators")):
        if type(check) is Made:
            for position, label in enumerate(_VALIDATORS.get(name_of(check), ())):
                limits.append((label, check.argument(position, label.partition(" ")[0], "limit_value")))
    allowed = tuple(items(choice)[0] for choice in items(options.get("choices")) if items(choice))
    limits.append(("one of", Sequence(allowed) if allowed else None))
    yield from (f"{label} {shown}" for label, value in limits if (shown := shapes.literal_text(value)))
