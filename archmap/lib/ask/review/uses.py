"""Uses that a change left behind, other than imports: of a name that is gone, or with arguments that no longer fit."""

import builtins
import re
from collections.abc import Iterator, Mapping
from functools import cache

from archmap.lib.ask.review.arguments import fits
from archmap.lib.ask.review.names import Names, signature
from archmap.lib.graph import closure
from archmap.lib.languages.offers import Offers, Signature
from archmap.lib.model import code
from archmap.lib.model.index import function_id
from archmap.lib.model.manifest import language_of
from archmap.lib.model.symbols import CALL, UNKNOWN, Expression, Interface, Usage
from archmap.lib.symbols.resolving import OBJECTS, Resolver, Value, Values
from archmap.lib.symbols.scopes import calls_of, scopes_of
from archmap.lib.symbols.tree import Tree

_ON_THE_CLASS = {"classmethod", "staticmethod"}
_OF_EVERY_SCRIPT_OBJECT = {"constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty"}
_MADE_MEMBERS = r"\b(?:__getattr__|__getattribute__|setattr|__dict__)\b|\.{0}\s*=(?!=)"
_DECLARED_MEMBERS = r"(?m)^\s*(?:(?!return|await)\w+ )*{0}\s*[(<?:]|\b(?:prototype|Object\.assign|Proxy)\b"


class StaleUses:
    def __init__(self, tree: Tree, names: Names, former: Mapping[str, list[Signature | None]]) -> None:
        """`former` holds, by name, the signatures of what the changed files no longer define."""
        self._tree, self._names, self._former = tree, names, former
        self._code = cache(tree.code)
        self._scopes = cache(self._read)
        self._resolver = Resolver(tree, lambda path: self._scopes(path)[0])

    def _read(self, path: str) -> tuple[Interface, Usage]:
        if path not in self._tree.imports.files:
            return Interface(), Usage()
        interface, usage = scopes_of(self._code(path), 0, self._tree.language(path))
        # The graph allows that a function's variable is the file's own of that name. An imported name seldom is.
        if not re.search(r"(?m)^\s*global ", self._tree.read(path)):
            for name in {bound for found in self._tree.facts.outline(path).imports for _, bound in found.names}:
                if len(interface.names.get(name, ())) > 1:
                    interface.names[name] = [value for value in interface.names[name] if value != (UNKNOWN,)]
        return interface, usage

    def of_lost_names(self, path: str, lost: set[str]) -> Iterator[tuple[str, int]]:
        interface, usage = self._scopes(path)
        for use in (use for uses in usage.uses.values() for use in uses if use.how != "types"):
            root = use.expression[0]
            is_own = use.start == 0 and root in lost and root not in interface.names and self._tree.is_python(path)
            if is_own and not hasattr(builtins, root) and self._names.is_lost(path, root):
                yield function_id(path, root), use.line
            for position in range(max(use.start, 1), len(use.expression)):
                name = use.expression[position]
                owner = self._only(path, use.expression[:position]) if name in lost else None
                if owner and not self._is_probed(path, name) and (subject := self._lost_member(owner, name)):
                    yield subject, use.line

    def _is_probed(self, path: str, name: str) -> bool:
        """Whether the file sets the attribute, or allows for its absence."""
        name = re.escape(name)
        probes = rf"""["']{name}["']|\.{name}\s*(?:=(?!=)|\?|&&|\|\|)|(?:if \(!?|typeof )[\w$.]+\.{name}\b(?!\()"""
        return re.search(probes, self._tree.read(path)) is not None

    def _lost_member(self, owner: Value, name: str) -> str:
        if owner.kind == "module":
            return function_id(owner.path, name) if owner.path and self._names.is_lost(owner.path, name) else ""
        if owner.kind not in OBJECTS or self._resolver.members(owner, name):
            return ""
        if hasattr(object, name) if self._tree.is_python(owner.path) else name in _OF_EVERY_SCRIPT_OBJECT:
            return ""
        lineage = self._resolver.lookup_order(owner)
        if any(self._may_hide(cls, name) for cls in lineage) or self._may_be_overridden(owner, name):
            return ""
        had = (cls for cls in lineage if cls.path and f"{cls.name}.{name}" in self._old_offers(cls.path))
        return next((function_id(cls.path, f"{cls.name}.{name}") for cls in had), "")

    def _may_hide(self, cls: Value, name: str) -> bool:
        """Whether a class may have a member that its body does not show."""
        if cls.kind != "class":
            return not self._is_plain_base(cls)
        is_python, text = self._tree.is_python(cls.path), self._tree.read(cls.path)
        unseen = (_MADE_MEMBERS if is_python else _DECLARED_MEMBERS).format(re.escape(name))
        is_unread = self._tree.facts.outline(cls.path).fault
        return bool(is_unread or self._is_rewritten(cls) or re.search(unseen, text))

    def _is_rewritten(self, cls: Value) -> bool:
        """By a decorator or a metaclass. TypeScript's decorators leave a class's type as it is."""
        marks = self._resolver.scope(cls).decorators if self._tree.is_python(cls.path) else []
        return any("dataclass" not in "".join(mark.expression) for mark in marks)

    def _is_plain_base(self, base: Value) -> bool:
        return base.name.rpartition(".")[2] in ("object", "ABC", "Generic")

    def with_unfit_arguments(self, path: str) -> Iterator[tuple[str, int, code.Call, Signature]]:
        """Plain JavaScript takes any arguments."""
        is_python = self._tree.is_python(path)
        if not is_python and language_of(path) != "TypeScript":
            return
        for call, callees in calls_of(self._code(path), self._tree.language(path)):
            function = self._called(path, callees[0]) if len(callees) == 1 else None
            if function is None or not (is_python or language_of(function.path) == "TypeScript"):
                continue
            now = signature(self._names.new(function.path), function.name)
            if now is None or fits(call, now, is_python=is_python) or self._tree.facts.outline(function.path).fault:
                continue
            was = signature(self._old_offers(function.path), function.name)
            earlier = [was] if was is not None else self._former.get(function.name, [])
            owner = self._only(path, callees[0][:-1]) if len(callees[0]) > 1 else None
            if owner and self._may_be_overridden(owner, callees[0][-1]):
                continue
            if any(old is not None and fits(call, old, is_python=is_python) for old in earlier):
                yield function.node, call.line, call, now

    def _called(self, path: str, callee: Expression) -> Value | None:
        """The one function that a call names."""
        resolver = self._resolver
        value = self._only(path, callee, through_variables=False) if callee and callee[-1] != CALL else None
        if value is None or value.kind not in ("function", "class"):
            return None
        if value.kind == "class":
            return self._constructor(value)
        scope = resolver.scope(value)
        if not scope.owner:
            return value
        owner = self._only(path, callee[:-1]) if len(callee) > 1 else None
        if owner is None or owner.kind not in OBJECTS or not self._is_first_in_line(owner, value.path, scope.owner):
            return None
        if owner.kind == "class" and _ON_THE_CLASS.isdisjoint(mark.expression[-1] for mark in scope.decorators):
            return None
        return value

    def _constructor(self, cls: Value) -> Value | None:
        name = self._tree.language(cls.path).constructor
        for ancestor in self._resolver.lineage(cls):
            if ancestor.kind != "class" or f"{ancestor.name}.__new__" in self._names.new(ancestor.path):
                return None
            if self._is_rewritten(ancestor) or self._tree.role(ancestor.path) != "business":
                return None
            if f"{ancestor.name}.{name}" in self._names.new(ancestor.path):
                return Value("function", ancestor.path, f"{ancestor.name}.{name}")
            if name == "__init__" and self._resolver.scope(ancestor).decorators:  # a dataclass that was not read
                return None
        return None

    def _is_first_in_line(self, owner: Value, path: str, cls: str) -> bool:
        """Whether no class of a library comes before the one that defines the method."""
        for ancestor in self._resolver.lineage(owner._replace(kind="class")):
            if (ancestor.path, ancestor.name) == (path, cls):
                return True
            if ancestor.kind != "class" and not self._is_plain_base(ancestor):
                break
        return False

    def _only(self, path: str, expression: Expression, *, through_variables: bool = True) -> Value | None:
        values = self._resolver.values(path, [expression])
        values = self._resolver.held(values) if through_variables else values
        return values[0] if len(values) == 1 else None

    def _old_offers(self, path: str) -> Offers:
        return self._names.old(self._names.origin(path))

    def _may_be_overridden(self, owner: Value, name: str) -> bool:
        """Whether the object may be of another class, with another such method. TypeScript goes by the declared one."""
        if owner.kind not in ("declared", "receiver", "super") or language_of(owner.path) == "TypeScript":
            return False
        resolver, cls = self._resolver, owner._replace(kind="class")
        if resolver.has_base(cls, ("Protocol",)):
            return True
        if owner.kind == "super":  # a subclass's other bases may come next
            return any(line[line.index(cls) :] != resolver.lineage(cls) for line in self._lineages_with(cls))
        own = resolver.members(cls, name)
        for lineage in self._lineages_with(cls):
            is_open = not own and any(self._may_hide(base, name) for base in lineage)
            if is_open or resolver.members(lineage[0], name) not in (own, ()):
                return True
        return False

    def _lineages_with(self, cls: Value) -> Iterator[Values]:
        """Of the class and of its subclasses."""
        for path in closure(self._tree.importers, [cls.path]):
            has_classes = any(symbol.kind == "class" for symbol in self._tree.facts.symbols(path))
            for scope in self._scopes(path)[0].scopes.values() if has_classes else ():
                lineage = self._resolver.lineage(Value("class", path, scope.name)) if scope.kind == "class" else ()
                if cls in lineage:
                    yield lineage
