"""Reads a settings script (jest.config.js, vite.config.ts...) as the data of `config_values`, without running it."""

from collections import ChainMap
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from archmap.lib.model import code
from archmap.lib.model.code import EVERY_NAME, EXPORT, WHOLE_MODULE, Node
from archmap.lib.model.config_values import SPREAD, Either, Unknown, absolute, either, items, merged, options, spliced
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import folder_of
from archmap.lib.model.script_library import Files, library_call, member, method_call, text_of

CodeOf = Callable[[str], Sequence[Node]]  # a script's path to its statements
Scope = ChainMap[str, Any]

_MOST_STEPS = 20_000  # for one file that is asked for, with all that it imports
_MOST_CALLS = 12  # inside one another


@dataclass(frozen=True, eq=False)
class Closure:
    function: code.Function
    scope: Scope


@dataclass(frozen=True)
class _Import:
    """Followed only once its name is used."""

    node: code.Imported


class ScriptConfigs:
    def __init__(self, paths: Collection[str], read: ReadText, code_of: CodeOf, unread: Collection[str] = ()) -> None:
        """The values of the `unread` keys are left unknown, which saves reading the code behind them."""
        self._unread = unread
        self.files = Files(paths, read)
        self._code_of = code_of
        self._code: dict[str, Sequence[Node]] = {}
        self._values: dict[str, tuple[Any, tuple[str, ...]]] = {}
        self._modules: dict[str, Any] = {}
        self._steps = self._calls = self._doubts = 0

    def value(self, path: str) -> Any:
        """What a script exports, or a JSON or YAML file holds. An exported function is called."""
        if path not in self._values:
            self._modules, self._steps, self._calls, self._doubts = {}, 0, 0, 0
            try:
                value = self._settled(_default(self._module(path)))
            except RecursionError:
                value = Unknown()
            self._values[path] = value, tuple(self._modules)
        return self._values[path][0]

    def sources(self, path: str) -> tuple[str, ...]:
        """The file, and those that its value was taken from."""
        self.value(path)
        return self._values[path][1]

    def call(self, function: Any, *arguments: Any) -> Any:
        """What a function among the settings returns. A parameter that is given no argument is unknown."""
        self._steps = 0
        return self._call(function, [*arguments, Unknown(), Unknown()])

    def _settled(self, value: Any, calls: int = 0) -> Any:
        """A library's wrapper, such as `withPlugins(settings)`, is taken to keep the settings and add its own."""
        if isinstance(value, Either):
            return either(*(self._settled(option, calls) for option in value.options))
        if isinstance(value, Closure) and calls < _MOST_CALLS:
            return self._settled(self._call(value, [Unknown(), Unknown()]), calls + 1)
        if isinstance(value, Unknown):
            given = [self._settled(argument, calls) for argument in value.arguments]
            given = [argument for argument in given if isinstance(options(argument)[0], dict)]
            return merged({SPREAD: Unknown(value.name)}, given[0]) if given else value
        return value

    def _module(self, path: str) -> Any:
        if path in self._modules:
            return self._modules[path]
        self._modules[path] = Unknown()  # what a cycle of imports gets
        if not self.files.is_script(path):
            self._modules[path] = self.files.data(path)
            return self._modules[path]
        if path not in self._code:
            self._code[path] = self._code_of(path)
        file, folder = absolute(path), absolute(folder_of(path))
        meta = {"url": file, "filename": file, "dirname": folder}
        scope: Scope = ChainMap({}, {"__filename": file, "__dirname": folder, "import.meta": meta, "<path>": path})
        self._run(self._code[path], scope, [])
        names = [name for name in scope if name.startswith(EXPORT)]
        exports = {name.removeprefix(EXPORT): self._value(code.Name(name), scope) for name in names}
        whole = exports.pop(WHOLE_MODULE, None)
        if whole is None:  # the tree does not tell `export const` from `const`
            exports = {k: v for k, v in scope.maps[0].items() if k not in names and type(v) is not _Import} | exports
        if exports and (whole is None or isinstance(whole, dict)):
            whole = merged(whole, exports)
        self._modules[path] = Unknown() if whole is None else whole
        return self._modules[path]

    def _imported(self, node: code.Imported, scope: Scope) -> Any:
        path = self.files.find(folder_of(scope["<path>"]), node.specifier)
        module = self._module(path) if path else Unknown(node.specifier.removeprefix("node:"))
        if node.name == "default":
            return _default(module)
        return module if node.name in ("", WHOLE_MODULE) else member(module, node.name)

    def _run(self, body: Sequence[Node], scope: Scope, returned: list[Any]) -> bool:
        """Whether the block surely returns."""
        for node in body:
            match node:
                case code.Return(value):
                    returned.append(value and self._value(value, scope))
                    return True
                case code.If(test, _, then, otherwise):
                    truth = _truth(self._value(test, scope))
                    self._doubts += truth is None
                    taken = (then, otherwise) if truth is None else (then if truth else otherwise,)
                    ends = [self._run(branch, scope, returned) for branch in taken]
                    self._doubts -= truth is None
                    if all(ends):
                        return True
                case code.Loop(target, source, _, inner):
                    for item in items(self._value(source, scope)) if target else [Unknown()]:
                        self._assign(target, item, scope)
                        self._run(inner, scope, returned)
                case code.Try(inner):
                    self._run(inner, scope, returned)
                case _:
                    self._value(node, scope)
        return False

    def _assign(self, target: Node | None, value: Any, scope: Scope) -> None:
        match target:
            case code.Name(name):
                is_doubtful = self._doubts and name in scope.maps[0] and _Import not in (type(value), type(scope[name]))
                scope[name] = either(scope[name], value) if is_doubtful else value
            case code.Attr(owner, name) | code.Index(owner, code.Const(str(name))):
                for holder in options(self._value(owner, scope)):
                    if isinstance(holder, dict):
                        holder[name] = either(holder.get(name), value) if self._doubts else value
            case code.Index(owner, key):
                self._assign(code.Attr(owner, text_of(self._value(key, scope))), value, scope)
            case code.Record(entries):
                taken = [key.value for key, _ in entries if isinstance(key, code.Const)]
                rest = {k: v for k, v in merged(None, value).items() if k not in taken}
                for named, inner in entries:
                    self._assign(inner, member(value, self._value(named, scope)) if named else rest, scope)
            case code.Items(targets):
                for position, inner in enumerate(targets):
                    self._assign(inner, member(value, position), scope)
            case code.Binary("or", inner, default):
                self._assign(inner, self._value(default, scope) if value is None else value, scope)

    def _value(self, node: Node, scope: Scope) -> Any:
        self._steps += 1
        match node:
            case code.Const(value):
                return value
            case _ if self._steps > _MOST_STEPS:
                return Unknown()
            case code.Name(name):
                found = scope.get(name, Unknown(name))
                return self._imported(found.node, scope) if isinstance(found, _Import) else found
            case code.Imported():
                return self._imported(node, scope)
            case code.Assign(code.Name(name), code.Imported() as imported) if name != EVERY_NAME:
                scope[name] = _Import(imported)
            case code.Assign(code.Name(name), code.Imported() as imported):
                exported = merged(None, self._imported(imported, scope))
                scope.update({EXPORT + key: value for key, value in exported.items() if key != "default"})
            case code.Assign(target, given):
                assigned = given and self._value(given, scope)
                self._assign(target, assigned, scope)
                return assigned
            case code.Attr(code.Name("module"), "exports"):
                return self._value(code.Name(EXPORT + WHOLE_MODULE), scope)
            case code.Attr(owner, name):
                return member(self._value(owner, scope), name)
            case code.Index(owner, key):
                return member(self._value(owner, scope), self._value(key, scope))
            case code.Items(parts):
                return self._each(parts, scope)
            case code.Record(entries):
                record: dict[str, Any] = {}
                for named, inner in entries:
                    if named is None:
                        record = merged(record, self._value(inner, scope))
                    else:
                        name = text_of(self._value(named, scope))
                        record[name] = Unknown() if name in self._unread else self._value(inner, scope)
                return record
            case code.Template(parts):
                return _joined(self._each(parts, scope))
            case code.Binary("+", left, right):
                return _joined(self._each((left, right), scope))
            case code.Binary("or" | "and" as operator, left, right):
                first = self._value(left, scope)
                if _truth(first) is (operator == "or"):
                    return first
                kept = [o for o in options(first) if _truth(o) is not False] if operator == "or" else [None]
                return either(*(kept if _truth(first) is None else ()), self._value(right, scope))
            case code.Choice(test, then, otherwise):
                truth = _truth(self._value(test, scope))
                taken = (then, otherwise) if truth is None else (then if truth else otherwise,)
                return either(*self._each(taken, scope))
            case code.Function():
                return Closure(node, scope)
            case code.Call(callee, arguments):
                return self._called(callee, self._each(arguments, scope), scope)
        return Unknown()

    def _each(self, nodes: Sequence[Node], scope: Scope) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            is_spread = isinstance(node, code.Spread)
            value = self._value(node.value if isinstance(node, code.Spread) else node, scope)
            values += spliced(value) if is_spread else [value]
            self._steps += len(values) * is_spread
        return values

    def _called(self, callee: Node, arguments: list[Any], scope: Scope) -> Any:
        if callee == code.Attr(code.Name("require"), "resolve") and arguments and isinstance(arguments[0], str):
            found = self.files.find(folder_of(scope["<path>"]), arguments[0])
            return absolute(found) if found else arguments[0]
        if not isinstance(callee, code.Attr):
            function = self._value(callee, scope)
        elif isinstance(owner := self._value(callee.owner, scope), dict | Unknown):
            function = member(owner, callee.name)
        else:
            if self._doubts and callee.name in ("push", "unshift"):
                arguments = [either(argument, None) for argument in arguments]
            return either(*(method_call(one, callee.name, arguments, self._call) for one in options(owner)))
        if isinstance(function, Unknown) and function.name.endswith("readFileSync") and arguments:
            found = self.files.find(folder_of(scope["<path>"]), text_of(arguments[0]), as_file=True)
            return self._module(found) if found and found.endswith(".json") else Unknown()
        if isinstance(function, Unknown) and function.name.lower().endswith(("merge", "mergeconfig")):
            arguments = list(map(self._settled, arguments))
        if isinstance(function, Unknown) and not function.arguments:
            return library_call(function.name, arguments, folder_of(scope["<path>"]))
        return self._call(function, arguments)

    def _call(self, function: Any, arguments: list[Any]) -> Any:
        if not isinstance(function, Closure) or self._calls >= _MOST_CALLS:
            return Unknown(function.name if isinstance(function, Unknown) else "", tuple(arguments))
        scope = function.scope.new_child()
        for position, parameter in enumerate(function.function.parameters):
            value = arguments[position:] if parameter.kind == "rest" else member(arguments, position)
            if value is None and parameter.default:
                value = self._value(parameter.default, scope)
            self._assign(parameter.pattern or code.Name(parameter.name), value, scope)
        returned: list[Any] = []
        self._calls += 1
        self._run(function.function.body, scope, returned)
        self._calls -= 1
        return either(*returned)


def _default(module: Any) -> Any:
    return module.get("default", module) if isinstance(module, dict) else module


def _truth(value: Any) -> bool | None:
    """None when it depends on the run."""
    truths = {None if isinstance(o, Unknown) else isinstance(o, list | dict) or bool(o) for o in options(value)}
    return truths.pop() if len(truths) == 1 else None


def _joined(parts: list[Any]) -> Any:
    text: Any = ""
    for part in parts:
        text = either(*(text_of(text_of(start) + text_of(end)) for start in options(text) for end in options(part)))
    return text
