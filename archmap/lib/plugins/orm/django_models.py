"""Tables that Django's models define."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    Class,
    Frame,
    Library,
    Made,
    Rules,
    Value,
    class_option,
    items,
    known_text,
    name_of,
    package_of,
    root,
)
from archmap.lib.model import code, paths
from archmap.lib.model.findings import Defined
from archmap.lib.model.schema import Field
from archmap.lib.plugins.orm import active_records, orm_queries
from archmap.lib.plugins.orm.active_records import Link, Model, is_abstract

_EXTENSIONS = ("django_extensions", "model_utils", "mptt", "treebeard", "polymorphic", "wagtail")
rules = Rules(models=("django", *_EXTENSIONS), opaque=("django.db.models",))

_SETTINGS = Library("django.conf.settings", "django")


def _columns(kind: str, *names: str, rule: tuple[str, ...] = ("not null",)) -> dict[str, Field]:
    return {name: Field(name, kind, rule) for name in names}


_LOGIN = _columns("CharField", "password") | _columns("DateTimeField", "last_login", rule=())
_SUPERUSER = _columns("BooleanField", "is_superuser")
_USER = (
    _columns("CharField", "username", rule=("unique", "not null", "max length 150"))
    | _columns("CharField", "first_name", "last_name", rule=("not null", "max length 150"))
    | _columns("EmailField", "email")
    | _columns("BooleanField", "is_staff", "is_active")
    | _columns("DateTimeField", "date_joined")
)
_HISTORY = (
    _columns("AutoField", "history_id", rule=("primary key",))
    | _columns("DateTimeField", "history_date")
    | _columns("CharField", "history_type")
    | _columns("CharField", "history_change_reason", rule=())
    | _columns("ForeignKey", "history_user_id", rule=())
)
# The abstract models of Django and of common extensions, and the columns that each brings.
_ABSTRACT_BASES: dict[str, dict[str, Field]] = {
    "Model": {},
    "AbstractBaseUser": _LOGIN,
    "PermissionsMixin": _SUPERUSER,
    "AbstractUser": _LOGIN | _SUPERUSER | _USER,
    "AbstractBaseSession": _columns("CharField", "session_key", rule=("primary key",))
    | _columns("TextField", "session_data")
    | _columns("DateTimeField", "expire_date"),
    "TimeStampedModel": _columns("DateTimeField", "created", "modified"),
    "TimeFramedModel": _columns("DateTimeField", "start", "end", rule=()),
    "SoftDeletableModel": _columns("BooleanField", "is_removed"),
    "UUIDModel": _columns("UUIDField", "id", rule=("primary key",)),
    "MPTTModel": _columns("PositiveIntegerField", "lft", "rght", "tree_id", "level"),
    "MP_Node": _columns("CharField", "path") | _columns("PositiveIntegerField", "depth", "numchild"),
    "NS_Node": _columns("PositiveIntegerField", "lft", "rgt", "tree_id", "depth"),
    "PolymorphicModel": _columns("ForeignKey", "polymorphic_ctype_id", rule=()),
    "Orderable": _columns("IntegerField", "sort_order", rule=()),
}


def setting(at: Frame, name: str) -> Value:
    return api.attribute(at, _SETTINGS, name)


def model(at: Frame, cls: Class) -> Model | None:
    """None for an abstract one, as for any other class."""
    if not cls.definition.node.bases:
        return None
    return api.remembered(at, (cls, "django"), lambda: _model(api.header_frame(at, cls), cls), None)


def _is_concrete_base(base: Value) -> bool:
    return type(base) is Library and bool(orm_queries.store_of(base))


def _is_model(at: Frame, cls: Class) -> bool:
    outside = [base for base in api.ancestry(at, cls).library_bases if name_of(base) not in ("object", "Generic")]
    if any(package_of(base) in ("django", *_EXTENSIONS) and name_of(base) in _ABSTRACT_BASES for base in outside):
        return True
    if any(map(_is_concrete_base, outside)):
        return True
    # Under another library's base, its fields tell. Django's own expressions hold a field too, and are no models.
    foreign = (base.name for base in outside if type(base) is Library and base.package not in ("django", "pydantic"))
    if not any("model" in name.lower() for name in foreign):
        return False
    calls = (active_records.field_call(at, field.value) for field in api.inherited_declarations(at, cls))
    return any(type(base := root(call)) is Library and base.name.startswith("django.db.") for call in calls)


def _model(at: Frame, cls: Class) -> Model | None:
    if not _is_model(at, cls) or is_abstract(at, cls):
        return None
    lineage = api.ancestry(at, cls)
    concrete = [ancestor for ancestor in lineage.classes[1:] if model(at, ancestor)]
    inherited = {above for parent in concrete for above in api.ancestry(at, parent).classes}
    own = [ancestor for ancestor in lineage.classes if ancestor not in inherited and _is_model(at, ancestor)]
    bases = [base for ancestor in own for base in api.bases(at, ancestor)]
    parents = [base for base in dict.fromkeys(bases) if base in concrete or _is_concrete_base(base)]
    meta = next((meta for above in own if (meta := api.own_member(at, above, "Meta")) is not MISSING), None)
    label = known_text(class_option(at, meta, "app_label")) or _app(at)[0]
    above = tuple(parent for parent in parents if type(parent) is Class)
    if class_option(at, meta, "proxy") is True:
        shared = model(at, above[0]) if above else None
        table = shared.table if shared else next((orm_queries.store_of(p) for p in parents if type(p) is Library), "")
        return Model(table, {}, {}, (), above, label)
    declared = [declaration for owner in reversed(own) for declaration in api.declarations(at, owner)]
    columns, links = active_records.fields(at, cls, declared)
    replaced = {declaration.name for declaration in declared if declaration.node.value is not None}
    brought = (_ABSTRACT_BASES.get(name_of(base), {}) for base in bases if type(base) is Library)
    columns = {name: field for part in brought for name, field in part.items() if name not in replaced} | columns
    columns, links = _joined(at, parents, declared, columns, links)
    if ordered := known_text(class_option(at, meta, "order_with_respect_to")):
        columns["_order"] = Field("_order", "IntegerField", ("not null", f"orders within {ordered}"))
    if not any(name_of(declaration.value) == "CompositePrimaryKey" for declaration in declared):
        own_choice = known_text(class_option(at, _app(at)[1], "default_auto_field"))
        automatic = (own_choice or known_text(setting(at, "DEFAULT_AUTO_FIELD"))).rpartition(".")[2]
        columns = active_records.with_key(columns, automatic or "AutoField")
    given = class_option(at, meta, "db_table")
    table = known_text(given).rpartition('"."')[2].strip('"') if given else f"{label}_{name_of(cls).lower()}"
    return Model(table, columns, links, active_records.constraints(at, meta, columns), above, label)


def _joined(
    at: Frame, parents: list[Value], declared: list[api.Declared], columns: dict[str, Field], links: dict[str, Link]
) -> tuple[dict[str, Field], dict[str, Link]]:
    """A model that extends a concrete one holds a key to that one's row."""
    calls = {field.name: active_records.field_call(at, field.value) for field in declared} if parents else {}
    explicit = [name for name, call in calls.items() if call and call.keyword("parent_link") is True]
    for name in explicit[:1]:
        key = columns[name]
        columns[name] = Field(key.name, key.type, tuple(dict.fromkeys(("primary key", *key.constraints))))
    for parent in parents[len(explicit) :]:
        name = f"{name_of(parent).lower()}_ptr"
        has_key = any("primary key" in column.constraints for column in columns.values())
        columns = {name: Field(f"{name}_id", "OneToOneField", ("unique" if has_key else "primary key",))} | columns
        links = {name: Link("one-to-one", parent, f"{name}_id")} | links
    return columns, links


def _app(at: Frame) -> tuple[str, Value]:
    """Its label and `AppConfig`: of the nearest folder that shows itself to be one, or else of that of `models`."""
    names = filter(None, map(known_text, items(setting(at, "INSTALLED_APPS"))))
    installed = tuple(f"/{name.replace('.', '/')}" for name in names)
    for folder in paths.folders_above(at.path):
        if configured := _configured(at, paths.child(folder, "apps")) or _configured(at, folder):
            return configured
        if f"/{folder}".endswith(installed) or api.python_file(at, paths.child(folder, "migrations")):
            return paths.name_of(folder), None
    holder, found, _ = f"/{at.path}".rpartition("/models/")
    return paths.name_of(holder if found else paths.folder_of(at.path)), None


def _configured(at: Frame, stem: str) -> tuple[str, Value] | None:
    """An `AppConfig` in this module, after the label that it gives."""
    path = api.python_file(at, stem) or ""
    for statement in api.statements_of(at, path) if path else ():
        if type(statement) is code.Assign and type(statement.value) is code.Class:
            cls = api.top_level_value(at, path, statement.value.name)
            bases = api.ancestry(at, cls) if type(cls) is Class else None
            if bases and any(name_of(base).endswith("Config") for base in (*bases.classes, *bases.library_bases)):
                name = known_text(class_option(at, cls, "label")) or known_text(class_option(at, cls, "name"))
                if name:
                    return name.rpartition(".")[2], cls
    return None


@rules.on_class
def _define(at: Frame, cls: Class) -> None:
    found = model(at, cls)
    if found and (found.columns or found.parents):
        active_records.define(at, cls, found, "Django", model)
        for declared in api.inherited_declarations(at, cls):
            if type(declared.value) is Made and name_of(declared.value) == "HistoricalRecords":
                _define_history(at, cls, found, declared.value, is_own=declared.owner == cls)


def _define_history(at: Frame, cls: Class, found: Model, records: Made, *, is_own: bool) -> None:
    """django-simple-history keeps every version of a row in a second table."""
    if is_own or records.keyword("inherit") is True:
        name = f"Historical{name_of(cls)}"
        table = known_text(records.keyword("table_name")) or f"{found.label}_{name.lower()}"
        excluded = items(records.keyword("excluded_fields"))
        kept = (Field(field.name, field.type) for key, field in found.columns.items() if key not in excluded)
        at.note(Defined(f"{cls.id}.history", table, "table", "Django", name, (*kept, *_HISTORY.values())))
