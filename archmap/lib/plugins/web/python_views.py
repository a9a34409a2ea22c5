"""What the decorators and classes of views mean, in any Python web framework."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Function,
    Made,
    Member,
    Rules,
    Value,
    items,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model import code, findings
from archmap.lib.model.findings import Check, Endpoint
from archmap.lib.model.index import file_of
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.web.guards import check_of

rules = Rules()

VIEW_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_METHOD_CHECKS = ("require_GET", "require_POST", "require_safe", "require_http_methods")
_GUARD = lazy(r"(?i)require|auth|login|permission|admin|staff|role|passes_?test|protect|access|_only$|^check_")
_LIFTS = lazy(r"exempt|not_required|optional|allow_")
_REFUSALS = {
    ("flask_jwt_extended", "jwt_required"): 401,
    ("flask_httpauth", "login_required"): 401,
    ("flask_limiter", "limit"): 429,
    ("starlette", "requires"): 403,
    ("django", "PermissionRequiredMixin"): 403,
    ("django", "UserPassesTestMixin"): 403,
}


class Checks(NamedTuple):
    """What stands before a handler, and the statuses with which a library's part of it refuses."""

    guards: findings.Checks = ()
    error_codes: tuple[int, ...] = ()

    def plus(self, other: "Checks") -> "Checks":
        return Checks(self.guards + other.guards, self.error_codes + other.error_codes)


@rules.on_attribute
def _as_view(at: Frame, owner: Value, name: str) -> Value:
    """An override still makes a view of this class."""
    return Member(owner, name, 1) if name == "as_view" else None


def checks_of(at: Frame, marks: Iterable[Value]) -> Checks:
    """From decorators, wrappers and mixins. The project's own may be guards whatever their names."""
    found = Checks()
    for mark in marks:
        name = _maker_name(mark)
        if name == "method_decorator" and type(mark) is Made:
            found = found.plus(checks_of(at, items(mark.argument(0, "decorator"))))
        elif name in _METHOD_CHECKS:
            found = found.plus(Checks((), (405,)))
        elif name == "login_not_required":
            found = found.plus(Checks((Check("^LoginRequiredMiddleware$", "exemption"),)))
        elif type(mark) is Made and mark.keyword("optional") is True:
            continue
        elif name not in ("permission_classes", "authentication_classes"):
            is_raising = type(mark) is Made and mark.keyword("raise_exception") is True
            status = 403 if is_raising else _REFUSALS.get((package_of(mark), name))
            is_named = _GUARD.search(name) and not _LIFTS.search(name)
            check = check_of(at, mark, "guard" if is_named else "incidental", ("__call__", "dispatch"))
            guards = (check,) if is_named or check.functions else ()
            found = found.plus(Checks(guards, (status,) if status else ()))
    return found


def _maker_name(mark: Value) -> str:
    """A closure goes by the name of the function that made it."""
    mark = mark.callee if type(mark) is Made and type(mark.callee) is Function else mark
    is_closure = type(mark) is Function and mark.definition.owner is None
    return mark.node.name.partition(".")[0] if is_closure and type(mark) is Function else name_of(mark)


def decorator_checks(at: Frame, view: Value) -> Checks:
    if not isinstance(view, Function | Class):
        return Checks()
    header, marks = api.header_frame(at, view), list[Value]()
    for node in view.node.decorators:
        maker = api.evaluate(header, node.callee) if type(node) is code.Call else None
        if isinstance(maker, Function | Class) and type(node) is code.Call:
            keywords = tuple((name, api.evaluate(header, value)) for name, value in node.keywords)
            marks.append(Made(maker, api.evaluate_all(header, node.args), keywords))
        else:
            marks.append(api.evaluate(header, node))
    return checks_of(at, marks)


def defined_methods(at: Frame, view: Class) -> dict[str, Function]:
    """The methods of a class, own or inherited in the project, that are named after an HTTP method."""
    found = {name: api.inherited_member(at, view, name) for name in VIEW_METHODS}
    return {name.upper(): method for name, method in found.items() if type(method) is Function}


def checks_around(at: Frame, view: Value, wrappers: Iterable[Value]) -> Checks:
    """Those of the calls that wrap a view where it is registered, then those of its decorators."""
    return checks_of(at, wrappers).plus(decorator_checks(at, view))


def behind_router(value: Value) -> Value:
    """What is declared on `app.router` is declared on the application."""
    return value.owner if type(value) is Member and value.name == "router" else value


def listed_methods(value: Value) -> tuple[str, ...]:
    return tuple(name.upper() for name in map(known_text, items(value)) if name)


@contextmanager
def named(at: Frame, *names: str) -> Iterator[None]:
    """Gives these names to the endpoints that are noted meanwhile."""
    start = len(at.notes)
    yield
    for position, note in enumerate(at.notes[start:], start):
        if type(note.finding) is Endpoint:
            at.notes[position] = replace(note, finding=replace(note.finding, names=tuple(filter(None, names))))


def namespaces_of(name: Value, separator: str) -> tuple[str, ...]:
    return (known_text(name) + separator,) if known_text(name) else ()


def unwrapped(view: Value) -> tuple[Value, tuple[Value, ...]]:
    """A view and what is wrapped around it, as in `login_required(cache_page(60)(view))`."""
    wrappers: list[Value] = []
    while type(view) is Made and name_of(view) != "as_view" and view.args:
        inner = view.args[0]
        if not isinstance(inner, Function | Made) and not package_of(inner):
            break
        wrappers.append(view.callee)
        view = inner
    return view, tuple(wrappers)


def top_level_calls(at: Frame, made: Made, method: str, receiver: Value) -> Iterator[Made]:
    """The statements `receiver.method(...)` of the file that made an object, since its value does not record them."""
    if not made.site:
        return
    path = file_of(made.site)
    for position, node in enumerate(api.statements_of(at, path)):
        if type(node) is code.Call and type(node.callee) is code.Attr and node.callee.name == method:
            frame = api.module_frame(at, path, position)
            if api.evaluate(frame, node.callee.owner) == receiver:
                keywords = tuple((name, api.evaluate(frame, value)) for name, value in node.keywords)
                yield Made(Member(receiver, method), api.evaluate_all(frame, node.args), keywords)
