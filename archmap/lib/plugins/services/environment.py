"""Reads of environment variables. Only names are noted, never values."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    PYTHON,
    SCRIPT,
    Class,
    Frame,
    Library,
    Made,
    Mapping,
    Member,
    Rules,
    Value,
    calls_in,
    entry,
    items,
    known_text,
    name_of,
    package_of,
    text,
    texts,
)
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import ReadsEnv

rules = Rules()

_SCRIPT_OBJECTS = (
    "process.env", "globalThis.process.env", "import.meta.env", "Bun.env", "bun.env",
    "$env/dynamic/private.env", "$env/dynamic/public.env",
)  # fmt: skip
_OBJECT_METHODS = ("hasOwnProperty", "toString")
_GETTERS = ("os.getenv", "os.environ.get", "os.environ.pop", "os.environ.setdefault", "Deno.env.get", "Deno.env.has")
_READERS = {
    "starlette": ("Config",),
    "decouple": ("Config", "AutoConfig"),
    "environ": ("Env", "FileAwareEnv"),
    "environs": ("Env", "FileAwareEnv"),
}
_TYPED_READS = (
    "str", "bool", "int", "float", "decimal", "bytes", "list", "tuple", "dict", "json", "url", "path", "date",
    "datetime", "time", "timedelta", "uuid", "enum", "log_level", "get_value", "dj_db_url", "dj_email_url",
    "dj_cache_url",
)  # fmt: skip
_USUAL_NAMES = {"db": "DATABASE_URL", "cache": "CACHE_URL", "email": "EMAIL_URL", "search": "SEARCH_URL"}


def _note(at: Frame, name: Value, prefix: str = "") -> None:
    for option in texts(name):
        at.note(ReadsEnv(prefix + option))


@rules.on_library_attribute(*_SCRIPT_OBJECTS)
def _attribute(at: Frame, owner: Value, name: str) -> Value:
    if name not in _OBJECT_METHODS:
        _note(at, name)
    return None


@rules.on_element("environ", "env")
def _element(at: Frame, owner: Value, key: str) -> Value:
    if type(owner) is Library and owner.name in ("os.environ", *_SCRIPT_OBJECTS):
        _note(at, key)
    return None


@rules.on_call("getenv", "get", "has", "pop", "setdefault", "getOrThrow", "config")
def _getter(at: Frame, call: Made) -> Value:
    name = call.argument(0, "key", "option")
    if type(call.callee) is Library and call.callee.name in (*_GETTERS, "decouple.config"):
        _note(at, name)
        if package_of(call) == "decouple" and type(default := call.argument(1, "default")) is str:
            return default
    elif at.language is SCRIPT and api.library_object(at, call.receiver, "@nestjs/config", "ConfigService"):
        if text(name).isupper() or text(name) == HOLE:  # other keys are those of the project's own configuration
            _note(at, name)
    elif name_of(call) == "get" and at.language is PYTHON:
        return _from_reader(at, call)
    return None


@rules.on_call(
    *{f"{name}()": None for names in _READERS.values() for name in names},
    *_TYPED_READS,
    *(name + end for name in _USUAL_NAMES for end in ("", "_url")),
)
def _from_reader(at: Frame, call: Made) -> Value:
    """`config("NAME")` or `env.bool("NAME")`."""
    reader = call.callee if type(call.callee) is Made else call.receiver
    if type(reader) is Made and name_of(reader) in _READERS.get(package_of(reader), ()):
        name = call.argument(0, "key", "var", "name", "option") or _USUAL_NAMES.get(name_of(call).removesuffix("_url"))
        _note(at, name, known_text(reader.keyword("env_prefix", "prefix")))
        # The default comes second, except where a cast does.
        has_cast = reader is call.callee and package_of(reader) in ("environ", "starlette")
        scheme = items(reader.keyword(known_text(name)))[1:]  # `Env(NAME=(str, "default"))`
        return next((value for value in (call.argument(1 + has_cast, "default"), *scheme) if type(value) is str), call)
    return None


@rules.on_call("parse", "safeParse", "validate", "cleanEnv")
def _validated(at: Frame, call: Made) -> Value:
    """A schema that is applied to the whole environment reads each of its keys."""
    if type(given := call.argument(0)) is Library and given.name in _SCRIPT_OBJECTS:
        shapes = [shape for link in calls_in(call) for shape in link.args if type(shape) is Mapping]
        for name in shapes[-1 if type(call.callee) is Member else 0].entries if shapes else ():
            _note(at, name)
    return None


@rules.on_module
def _static_imports(at: Frame) -> None:
    """SvelteKit's `import { NAME } from "$env/static/private"`."""
    for node in api.statements_of(at, at.path) if at.language is SCRIPT else ():
        match node:
            case code.Assign(_, code.Imported(specifier, name), line) if specifier.startswith("$env/static/"):
                at.line = line
                _note(at, name if name.isidentifier() else HOLE)


@rules.on_class
def _settings(at: Frame, cls: Class) -> None:
    """Each field of pydantic's `BaseSettings` is read from a variable."""
    if not any(api.library_base(at, cls, package, "BaseSettings") for package in ("pydantic", "pydantic_settings")):
        return
    prefix, keeps_case = known_text(_option(at, cls, "env_prefix")), _option(at, cls, "case_sensitive") is True
    for field in api.inherited_declarations(at, cls):
        is_field = field.node.annotation is not None and name_of(field.annotation) != "ClassVar"
        if is_field and not field.name.startswith("_") and field.name != "model_config":
            at.line = field.node.line if field.owner == cls else cls.node.line
            for name in list(_aliases(at, field)) or [prefix + field.name]:
                _note(at, name if keeps_case else name.upper())


def _option(at: Frame, cls: Class, name: str) -> Value:
    for ancestor in api.ancestry(at, cls).classes:
        config, inner = (api.own_member(at, ancestor, holder) for holder in ("model_config", "Config"))
        for value in (
            api.class_keyword(at, ancestor, name),
            config.keyword(name) if type(config) is Made else entry(config, name),
            api.class_option(at, inner, name),
        ):
            if value is not None and value is not MISSING:
                return value
    return None


def _aliases(at: Frame, field: api.Declared) -> Iterator[str]:
    for mark in (*api.markers(at, field.annotation), field.value):
        if type(mark) is Made and name_of(mark) == "Field":
            alias = mark.keyword("validation_alias", "env") or mark.keyword("alias")
            yield from filter(None, map(known_text, alias.args if type(alias) is Made else items(alias)))
