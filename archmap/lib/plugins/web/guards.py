"""What stands before a handler, in any framework: its name, and the arguments that tell one permission from another."""

from collections.abc import Iterable, Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Function,
    Instance,
    Keywords,
    Library,
    Made,
    Mapping,
    Member,
    Sequence,
    Value,
    class_of,
    known_text,
    name_of,
)
from archmap.lib.model.findings import Check, Standing
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets.shapes import MASK
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web.credentials import credential_of

# Options that say how a caller is recognised or refused, and not who is.
_MECHANICS = lazy(
    r"(?i)url|path|redirect|message|detail|err|exception|status|secret|key|password|header|cookie|description|realm"
    r"|model|cache|session|db|app$|log"
)
_WHO = lazy(r"(?i)role|perm|scope|group|admin|staff|superuser|active|verified|fresh|refresh|optional|required")
_HOLDS_CREDENTIALS = lazy(r"(?i)basic|bearer|key|token|secret|password|limit")
_PERMISSION = lazy(r"[^\W\d]+|[\w-]*(?:[:./*_-][\w-]*)+|\d{1,3}")  # anything else may be a password
_CALLED = ("__call__", "__init__")


def check_of(at: Frame, value: Value, standing: Standing = "guard", methods: Iterable[str] = _CALLED) -> Check:
    """Of a function, a class, an instance or a library's term. A class's check is those of `methods` that it has."""
    call = value.call if type(value) is Instance else value.made_by if type(value) is Function else value
    if type(value) is Made and isinstance(value.callee, Function | Class):
        value = value.callee  # a decorator, of which only the arguments were evaluated
    cls = class_of(value)
    members = [api.inherited_member(at, cls, name) for name in methods] if type(cls) is Class else [value]
    functions = tuple(member.id for member in members if type(member) is Function)
    name = shapes.guard_name(value) or name_of(value)
    is_open = not _HOLDS_CREDENTIALS.search(name.rpartition("::")[2])
    given = (*(("", arg) for arg in call.args if is_open), *call.keywords) if type(call) is Made else ()
    arguments = arguments_text(given, trusts_keywords=is_open and "::" in name)
    functions = functions[:1] if type(value) is Instance else functions
    return Check(name, standing, arguments, functions, credential=credential_of(at, value))


def arguments_text(given: Keywords, *, trusts_keywords: bool = True) -> str:
    """The same whatever their order, and whether they are listed or given one by one.

    Unless it `trusts_keywords`, a keyword counts only when its name says who may call.
    """
    return ", ".join(sorted({word for key, value in given for word in _words(key, value, trusts_keywords)}))


def _words(key: str, value: Value, trusts_keywords: bool) -> Iterator[str]:
    if key and not _WHO.search(key) and (not trusts_keywords or _MECHANICS.search(key)):
        return
    if type(value) is Sequence:
        yield from (word for item in value.items for word in _words(key, item, trusts_keywords))
    elif type(value) is Mapping:
        for inner, item in value.entries.items():
            yield from (
                f"{inner}: {word}".replace(f"{inner}: {inner}", inner) for word in _words(inner, item, trusts_keywords)
            )
    elif isinstance(value, bool | int):
        yield f"{key}={value}" if key else str(value)
    elif word := known_text(value):
        yield from () if " " in word else (word if _PERMISSION.fullmatch(word) else MASK,)
    elif isinstance(value, Class | Function | Library | Member) and name_of(value).isidentifier():
        yield name_of(value)
