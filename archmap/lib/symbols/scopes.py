"""What one file defines, and what each definition uses, from its code alone.

A local variable is replaced by what it was given, so `loan = Loan(); loan.close()` is a use of `Loan().close()`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from archmap.lib.languages.registry import Language
from archmap.lib.model import code
from archmap.lib.model.code import EVERY_NAME, EXPORT, SELF, Node
from archmap.lib.model.regexes import lazy
from archmap.lib.model.symbols import (
    CALL,
    COMPUTED,
    DEFINED,
    IMPORTED,
    INSTANCE,
    ITEM,
    MAIN,
    OPERATIONS,
    PLAIN,
    RECEIVER,
    SUPER,
    UNKNOWN,
    VALUE,
    Decorator,
    Expression,
    How,
    Interface,
    Scope,
    Usage,
    Use,
)
from archmap.lib.model.syntax import last_name
from archmap.lib.symbols.limits import LONGEST_EXPRESSION, MOST_VALUES
from archmap.lib.symbols.syntax import (
    KEEP_NOTHING,
    annotated_types,
    computed_name,
    is_main_guard,
    keeps_argument,
    operands,
)

Meaning = tuple[Expression, int]  # and the index of its first step that is written here, not in a variable
_ANYTHING: list[Meaning] = [((UNKNOWN,), 1)]
_PLAIN: list[Meaning] = [((PLAIN,), 1)]
_PLAIN_DECORATORS = {"property", "classmethod", "staticmethod", "abstractmethod", "overload", "override"}
_CONSTRUCTORS = (".__init__", ".constructor")
_ENTERING = {"with": "__enter__", "async with": "__aenter__"}
_WORD = lazy(r"[^\W\d]\w*(?:\.\w+)*")
# These call the function that they are given there and then.
_HIGHER_ORDER = frozenset(
    {"map", "filter", "sorted", "sort", "min", "max", "reduce", "forEach", "flatMap", "find", "some", "every", "from"}
)


@dataclass
class _Context:
    """Where the reader stands."""

    scope: Scope  # to which the uses found here are attributed
    prefix: str | None = ""  # of the names that are bound here; None in a function
    locals: dict[str, list[Expression]] = field(default_factory=dict)
    owner: str = ""  # the class or object whose members are assigned through the receiver


def scopes_of(body: Sequence[Node], line_count: int, language: Language) -> tuple[Interface, Usage]:
    reader = _Reader(language)
    reader.read(body, line_count)
    return Interface(reader.scopes, reader.names, tuple(reader.stars)), reader.usage


def calls_of(body: Sequence[Node], language: Language) -> list[tuple[code.Call, list[Expression]]]:
    """Each call as it is written, with what it may call."""
    reader = _Reader(language)
    reader.read(body, 0)
    return [(call, [expression[:-1] for expression, _ in callee]) for call, callee in reader.calls]


class _Reader:
    def __init__(self, language: Language) -> None:
        self._language = language
        self.scopes = {"": Scope("", "module")}
        self.names: dict[str, list[Expression]] = {}
        self.stars: list[str] = []
        self.usage = Usage()
        self.calls: list[tuple[code.Call, list[Meaning]]] = []
        self._seen: set[tuple[str, Use]] = set()
        self._bodies: list[tuple[code.Function, Scope, _Context, Expression | None]] = []
        self._around: dict[str, _Context] = {}  # by class: the context whose variables its methods see
        self._variables: Counter[str] = Counter()
        self._line = 1
        self._starts: list[int] = []  # of the top-level statements

    def read(self, body: Sequence[Node], line_count: int) -> None:
        self._block(body, _Context(self.scopes[""]))
        ends = dict(zip(starts := sorted({*self._starts}), [*starts[1:], line_count + 1], strict=False))
        for scope in self.scopes.values():
            if scope.kind == "variable" and not scope.last_line:
                scope.last_line = ends.get(scope.line, scope.line + 1) - 1
        for pending in self._bodies:  # read last, so that a closure sees all the variables around it
            self._function_body(*pending)

    def _block(self, body: Iterable[Node], at: _Context) -> None:
        for node in body:
            self._line = getattr(node, "line", self._line)
            if at.prefix == "":
                self._starts.append(self._line)
            match node:
                case code.If(_, text, inner, otherwise) if at.prefix == "" and is_main_guard(text):
                    self._block(inner, _Context(self._variable(MAIN), None))
                    self._block(otherwise, at)
                case code.If(test, _, inner, otherwise):
                    self._use(test, at)
                    self._inner_block(inner, at)
                    self._inner_block(otherwise, at)
                case code.Loop(target, source, _, inner):
                    self._use(source, at, "passes")
                    self._inner_block(inner, at, target)
                case code.Try(inner, handlers):
                    self._inner_block(inner, at)
                    for handler in handlers:
                        self._use(handler.caught, at)
                        self._inner_block(handler.body, at, code.Name(handler.name))
                case _:
                    self._use(node, at)

    def _inner_block(self, body: Iterable[Node], at: _Context, target: Node | None = None) -> None:
        before = set(at.locals) if self._language.has_block_scope else set()
        if target is not None and at.prefix is None:
            self._bind(target, [(UNKNOWN,)], at)
        self._block(body, at)
        for name in at.locals.keys() - before if self._language.has_block_scope else ():
            if name in self.names:  # a block's variable no longer hides the file's
                at.locals[name] = [*at.locals[name], (name,)]

    def _use(self, node: Node | None, at: _Context, how: How = "references") -> list[Expression]:
        meanings = self._meanings(node, at, how) if node is not None else _ANYTHING
        self._record(meanings, at, how)
        return [expression for expression, _ in meanings]

    def _record(self, meanings: list[Meaning], at: _Context, how: How, receiver: Expression = ()) -> None:
        name = at.scope.name
        for expression, start in meanings:
            is_object = how == "passes" and receiver and expression[-1] in (CALL, INSTANCE, RECEIVER)
            is_spent = expression[0] in (UNKNOWN, PLAIN) or (expression[-1] in OPERATIONS and not is_object)
            use = Use(expression, start, how, self._line, receiver if how == "passes" else ())
            key = name, use if how == "passes" else replace(use, line=0)
            if not (is_spent and start >= len(expression)) and key not in self._seen:
                self._seen.add(key)
                self.usage.uses.setdefault(name, []).append(use)

    def _meanings(self, node: Node, at: _Context, how: How = "references") -> list[Meaning]:
        """Records the uses inside an expression, and leaves the expression's own to the caller."""
        if type(node) is code.Name:
            return [(e, len(e)) for e in at.locals[node.id]] if node.id in at.locals else [((node.id,), 0)]
        if type(node) is code.Const:
            if type(node.value) is str and len(node.value) < 80 and _WORD.fullmatch(node.value):
                for word in node.value.split("."):
                    self.usage.words.setdefault(at.scope.name, {}).setdefault(word, self._line)
            return _PLAIN if node.value is not None else _ANYTHING
        if type(node) is code.Attr:
            return self._step(self._meanings(node.owner, at), node.name, at)
        if type(node) is code.Call:
            return self._call(node, at)
        match node:
            case code.Index(owner, key):
                self._use(key, at, "types" if how == "types" else "references")
                step = self._attribute_name(key, at) if self._language.records_are_objects else ITEM
                return self._step(self._meanings(owner, at), step, at)
            case code.Choice(test, then, otherwise):
                self._use(test, at)
                return self._either(at, then, otherwise)
            case code.Binary("or" | "and", left, right):
                return self._either(at, left, right)
            case code.Imported(specifier, name):
                return [((f"{IMPORTED}{specifier}\n{name}",), 0)]
            case code.Function():
                return self._function(node, at)
            case code.Class():
                return self._class(node, at)
            case code.Assign():
                self._assign(node, at)
            case code.Return(value):
                returned = self._use(value, at)
                if value is not None and not node.yields:
                    at.scope.values = _united(at.scope.values, returned)
            case code.Comprehension(element, target, source, tests, key):
                self._use(source, at, "passes")
                inner = _Context(at.scope, None, dict(at.locals), at.owner)
                self._bind(target, [(UNKNOWN,)], inner)
                for part in (element, key, *tests):
                    self._use(part, inner)
            case code.If() | code.Loop() | code.Try():
                self._block([node], at)
            case _:
                for part in operands(node):  # what a collection holds goes where it goes
                    self._use(part, at, "passes" if how == "calls" else how)
        is_table = type(node) is code.Record and not self._language.records_are_objects
        return _PLAIN if is_table or isinstance(node, code.Template | code.Items) else _ANYTHING

    def _attribute_name(self, key: Node, at: _Context) -> str:
        return computed_name(key, is_built_here=type(key) is code.Name and (PLAIN,) in at.locals.get(key.id, ()))

    def _either(self, at: _Context, *nodes: Node) -> list[Meaning]:
        meanings = [meaning for node in nodes for meaning in self._meanings(node, at)]
        self._record(meanings[MOST_VALUES:], at, "passes")
        return meanings[:MOST_VALUES] + _ANYTHING * (len(meanings) > MOST_VALUES)

    def _step(self, meanings: list[Meaning], step: str, at: _Context) -> list[Meaning]:
        if any(len(expression) >= LONGEST_EXPRESSION for expression, _ in meanings):
            self._record(meanings, at, "references")
            meanings = _ANYTHING
        return [((*e, step), start) if e[0] != PLAIN else ((UNKNOWN,), 1) for e, start in meanings]

    def _call(self, node: code.Call, at: _Context) -> list[Meaning]:
        name, args = last_name(node.callee), node.args
        self._line = node.line
        if type(node.callee) is code.Name and name == "super" and "super" in at.locals:
            callee = self._meanings(node.callee, at)
            if self._language.super_is_constructor:
                callee = self._step(self._step(callee, self._language.constructor, at), CALL, at)
        elif name == "getattr" and len(args) > 1:
            callee, args = self._step(self._meanings(args[0], at), self._attribute_name(args[1], at), at), args[1:]
        elif name in ("dir", "getmembers", "getOwnPropertyNames") and args:
            callee = self._step(self._meanings(args[0], at), COMPUTED, at)
        elif type(node.callee) is code.Name and (name == "globals" or (name in ("eval", "exec") and len(args) == 1)):
            callee = [((DEFINED + EVERY_NAME,), 0)]
        else:
            callee = self._step(self._meanings(node.callee, at), CALL, at)
            self.calls.append((node, callee))
        self._line = node.line
        self._record(callee, at, "references")
        # What a constructor gives to its own object stays there.
        is_kept = callee[0][0][1:2] in ((RECEIVER,), (SUPER,)) and at.scope.name.endswith(_CONSTRUCTORS)
        how: How = "calls" if name in _HIGHER_ORDER else "references" if is_kept or name in KEEP_NOTHING else "passes"
        for given in (*args, *(value for _, value in node.keywords)):
            self._record(self._meanings(given, at, how), at, how, callee[0][0])
        for keyword, _ in node.keywords:
            self.usage.words.setdefault(at.scope.name, {}).setdefault(f"{keyword}=", node.line)
        return [(expression, len(expression)) for expression, _ in callee]

    def _assign(self, node: code.Assign, at: _Context) -> None:
        targets, value, self._line = [node.target], node.value, node.line
        while type(value) is code.Assign:
            targets, value = [*targets, value.target], value.value
        if node.target == code.Name(EVERY_NAME) and type(value) is code.Imported:
            self.stars.append(value.specifier)
            return
        names = [last_name(target) for target in targets if type(target) is code.Name and at.prefix is None]
        outer = [name for name in names if name.startswith(EXPORT) or (name in self.names and name not in at.locals)]
        for name in outer:  # `global`, for all that can be told
            self.names[name] = (
                list(dict.fromkeys((*self.names.get(name, ()), (UNKNOWN,))))
                if name in self.names
                else [(DEFINED + EVERY_NAME,)]
            )
        is_stored = bool(outer) or any(isinstance(target, code.Attr | code.Index) for target in targets)
        is_export = type(value) is code.Name and last_name(node.target).startswith(EXPORT)
        if value and not is_stored and (is_export or isinstance(value, code.Imported | code.Function | code.Class)):
            aliased = [expression for expression, _ in self._meanings(value, at)]
            for target in targets:
                self._bind(target, aliased, at, is_read=False)
            return
        holder = self._holder(targets[-1]) if at.prefix == "" else None
        inner = _Context(holder, None) if holder else at
        if type(value) is code.Record and holder and self._language.records_are_objects:
            values = self._object(value, inner)
        else:
            is_kept = (
                at.scope.name.endswith(_CONSTRUCTORS)
                and type(node.target) is code.Attr
                and last_name(node.target.owner) in ("self", SELF)
            )
            values = self._use(value, inner, "passes" if is_stored and not is_kept else "references")
        if method := _ENTERING.get(node.enters):  # what it gives may be another object than the manager
            entered = self._step(self._step([(e, len(e)) for e in values], method, inner), CALL, inner)
            values = _united(values, [expression for expression, _ in entered])
        values = self._typed(node.annotation, inner, is_read=bool(node.decorators)) or values
        for decorator in node.decorators:
            self._use(decorator, inner)
        if holder is not None:
            holder.values, values = values, [(DEFINED + holder.name,)]
        for target in targets:
            if holder is None or not isinstance(target, code.Attr | code.Index):
                self._bind(target, values, at, is_read=holder is None)
            elif target is not targets[-1]:
                self._record([(values[0], 0)], at, "passes")

    def _holder(self, target: Node) -> Scope | None:
        """The variable that a top-level assignment makes. What it adds to the file's own object hangs on that one."""
        owner = target
        while isinstance(owner, code.Attr | code.Index):
            owner = owner.owner
        if owner is target:
            return self._variable(next((part.id for part in code.walk(target) if type(part) is code.Name), ""))
        bound = self.names.get(last_name(owner), [(UNKNOWN,)])[-1]
        own = self.scopes.get(bound[0][1:]) if bound[0][0] == DEFINED and len(bound) == 1 else None
        if own is None or (own.kind == "variable" and own.values not in ([(PLAIN,)], [(UNKNOWN,)])):
            return None
        added = self._variable(last_name(owner))
        self._record([((DEFINED + added.name,), 0)], _Context(own), "references")
        if type(target) is code.Attr and (member := f"{own.name}.{target.name}") in self.names:
            self.names[member] = _united(self.names[member], [(DEFINED + added.name,)])
        return added

    def _variable(self, name: str) -> Scope:
        """A new scope for each assignment, so that a name that is assigned again has several."""
        name = name.removeprefix(EXPORT).replace(VALUE, "exports")
        self._variables[name] += 1
        name += f"#{self._variables[name]}{VALUE}" if name + VALUE in self.scopes else VALUE
        self.scopes[name] = Scope(name, "variable", self._line)
        return self.scopes[name]

    def _bind(self, target: Node, values: list[Expression], at: _Context, *, is_read: bool = True) -> None:
        match target:
            case code.Name(name):
                if at.prefix is not None:
                    known = self.names.get(at.prefix + name, [])
                    self.names[at.prefix + name] = list(dict.fromkeys((*known, *values)))
                if at.prefix != "":
                    at.locals[name] = _united(at.locals.get(name, []), values)
            case code.Attr(owner, name):
                receivers = self._meanings(owner, at)
                if at.owner and any(expression[1:] == (RECEIVER,) for expression, _ in receivers):
                    self.names[f"{at.owner}.{name}"] = _united(self.names.get(f"{at.owner}.{name}", []), values)
                self._record(self._step(receivers, name, at), at, "references")  # it may have a setter
            case code.Index():
                self._use(target, at)
            case code.Record(entries):
                for key, inner in entries:
                    parts = self._step([(e, len(e)) for e in values], computed_name(key), at)
                    self._record(parts if is_read else [], at, "references")
                    self._bind(inner, [expression for expression, _ in parts], at, is_read=is_read)
            case code.Binary(_, inner, default):
                self._bind(inner, _united(values, self._use(default, at)), at, is_read=is_read)
            case _:
                for inner in operands(target):
                    self._bind(inner, [(*e, ITEM) if e[0][0] == DEFINED else (UNKNOWN,) for e in values], at)

    def _object(self, node: code.Record, at: _Context) -> list[Expression]:
        """A top-level object literal is a namespace: `api.get()` uses one member, not all."""
        for key, value in node.entries:
            if type(value) is code.Function:
                self._record(meanings := self._function(value, at, (DEFINED + at.scope.name,)), at, "references")
                values = [expression for expression, _ in meanings]
            else:
                values = self._use(value, at)
            if type(key) is not code.Const:
                self._use(key, at)
            elif isinstance(value, code.Function | code.Name | code.Imported):
                self.names[f"{at.scope.name}.{key.value}"] = values
        return [(UNKNOWN,)]

    def _typed(self, annotation: Node | None, at: _Context, *, is_read: bool = False) -> list[Expression]:
        """Frameworks act on the annotations under a decorator, and on those of a Python class's fields."""
        if annotation is None:
            return []
        how: How = "references" if is_read or (self._language.evaluates_annotations and at.prefix) else "types"
        self._use(annotation, at, how)
        values: list[Expression] = []
        for node, is_instance in annotated_types(annotation):
            found = self._use(node, at, how)
            values += ((*e, INSTANCE) if is_instance and e[0] not in (UNKNOWN, PLAIN) else e for e in found)
        return values[:MOST_VALUES]

    def _define(self, node: code.Function | code.Class, at: _Context) -> Scope:
        is_function = type(node) is code.Function
        scope = self.scopes[node.name] = Scope(
            node.name, "function" if is_function else "class", node.line, node.last_line
        )
        scope.owner = at.prefix[:-1] if at.prefix else ""
        scope.parent = at.scope.name
        header = _Context(scope, None, at.locals)
        for decorator in node.decorators:
            call = decorator if type(decorator) is code.Call else code.Call(decorator, (), (), 0, 0)
            given = (*call.args, *(value for _, value in call.keywords))
            labels = [a.value for a in given if type(a) is code.Const and type(a.value) is str]
            labels += (f"{name}=" for name, value in call.keywords if value != code.Const(False))
            subjects = [e for a in given if isinstance(a, code.Name | code.Attr) for e in self._use(a, header)]
            scope.line = min(scope.line, call.line or scope.line)
            scope.decorators += (
                Decorator(e, tuple(labels), tuple(subjects)) for e in self._use(decorator, header, "passes")
            )
        self._line = node.line
        return scope

    def _function(self, node: code.Function, at: _Context, receiver: Expression | None = None) -> list[Meaning]:
        scope = self._define(node, at)
        scope.keeps_argument = self._language.decorators_wrap and keeps_argument(node)
        self._bodies.append((node, scope, at, receiver))
        return [((DEFINED + node.name,), 0)]

    def _function_body(self, node: code.Function, scope: Scope, outer: _Context, receiver: Expression | None) -> None:
        self._line = node.line
        around = self._around.get(scope.owner, outer) if scope.owner else outer
        at = _Context(scope, None, dict(around.locals), scope.owner or around.owner)
        marks = {last_name(mark) for mark in node.decorators}
        if scope.owner:
            own = DEFINED + scope.owner
            receiver, at.locals["super"] = (own, RECEIVER), [(own, SUPER)]
        is_read = bool(marks - _PLAIN_DECORATORS or (scope.owner and self.scopes[scope.owner].decorators))
        for position, parameter in enumerate(node.parameters):
            typed = self._typed(parameter.annotation, _Context(scope, None, outer.locals), is_read=is_read)
            given = self._use(parameter.default, _Context(scope, None, outer.locals)) if parameter.default else []
            if parameter.default and self._language.evaluates_defaults:
                self._note_calls(parameter.default, outer)
            for decorator in parameter.decorators:
                self._use(decorator, at)
            values = typed if parameter.kind in ("plain", "keyword") and typed else _united([(UNKNOWN,)], given)
            if receiver and not self._language.receiver and not position and "staticmethod" not in marks:
                values = [receiver]
            at.locals.pop(parameter.name, None)
            self._bind(parameter.pattern or code.Name(parameter.name), values, at)
        if receiver and self._language.receiver:
            at.locals[SELF] = [receiver]
        at.locals.setdefault(SELF, [(UNKNOWN,)])
        self.usage.parameters[scope.name] = tuple(parameter.name for parameter in node.parameters)
        promised = self._typed(node.returns, at, is_read=is_read)
        self._block(node.body, at)
        scope.values = promised or scope.values

    def _note_calls(self, node: Node, at: _Context) -> None:
        """Only the calls in an expression count here. What they are given or make waits for another scope."""
        for call in code.walk(node):
            if type(call) is code.Call and all(type(p) in (code.Name, code.Attr) for p in code.walk(call.callee)):
                self._record(self._step(self._meanings(call.callee, at), CALL, at), at, "references")

    def _class(self, node: code.Class, at: _Context) -> list[Meaning]:
        scope = self._define(node, at)
        statements = self.scopes[node.name + VALUE] = Scope(node.name + VALUE, "variable", node.line, node.last_line)
        statements.parent = scope.parent
        inner = _Context(statements, f"{node.name}.", dict(at.locals))
        self._around[node.name] = self._around.get(at.prefix[:-1], at) if at.prefix else at
        for base in node.bases:
            self._use(base, inner)
            scope.values += self._use(base.owner if type(base) is code.Index else base, inner)
        for name, value in node.keywords:
            marks = self._use(value, inner, "calls")
            scope.decorators += (Decorator(mark, ("metaclass=",)) for mark in marks if name == "metaclass")
        self._block(node.body, inner)
        return [((DEFINED + node.name,), 0)]


def _united(first: list[Expression], second: list[Expression]) -> list[Expression]:
    values = list(dict.fromkeys((*first, *second)))
    return values if len(values) <= MOST_VALUES else [*values[: MOST_VALUES - 1], (UNKNOWN,)]
