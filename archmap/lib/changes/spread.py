"""Follows a change from file to file, and in Python from name to name, to find the tests that can execute it.

An edit inside function bodies affects the top-level functions and classes that hold them, then whatever uses those
names. Any other edit affects its file as a whole, and so does any doubt.
"""

import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from io import IOBase

from archmap.lib.changes.bindings import is_imported_on_load, module_name, names_offered, statements_for
from archmap.lib.changes.dependents import Dependents
from archmap.lib.changes.fixtures import Fixtures
from archmap.lib.changes.tree import Tree
from archmap.lib.model.changes import Block, Link, Range, called_as
from archmap.lib.model.code import EVERY_NAME
from archmap.lib.model.file_kinds import is_template
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import folder_of, name_of

_MOST_LINES_READ = 40_000  # beyond this, files count as a whole: that is safe, and it bounds the time
_MOST_CALLS = 4  # between an import and an edited function; longer chains of mere names are mostly chance
_COMMON_METHODS = {f"{name}!" for kind in (dict, list, set, str, IOBase) for name in dir(kind)}
_BUILD_PATHS = {f"{name}!" for name in ("Path", "join", "joinpath", "dirname", "abspath", "resolve", "str")}
_KEEPS_SUBCLASSES = re.compile(r"__init_subclass__|metaclass *= *(?!(?:abc\.)?ABCMeta)")


@dataclass
class _Affected:
    names: set[str] = field(default_factory=set)  # as the words of a Block
    blocks: set[int] = field(default_factory=set)
    is_whole: bool = False


class Spread:
    def __init__(self, tree: Tree, dependents: Dependents, blocks_of: Callable[[str], Sequence[Block]]) -> None:
        self._tree = tree
        self._dependents = dependents
        self._fixtures = Fixtures(tree)
        self._blocks_of = blocks_of
        self._blocks: dict[str, Sequence[Block]] = {}
        self._lines_read = 0
        self._affected: dict[str, _Affected] = {}
        self._loading: set[str] = set()
        self._pending: deque[str] = deque()
        self._waiting: dict[tuple[str, Link], None] = {}  # tests come last, when there may be no need to read them
        self._models = {storage.file for storage in tree.index.storages}
        self.edges: dict[str, set[str]] = {}  # those that the change has crossed
        self._callers: dict[str, int] = {}  # `name!` of each function that may run an edited one, and in how many calls

    def follow(self, changes: Mapping[str, Sequence[Range]], in_bodies: Callable[[str], bool]) -> None:
        for path, ranges in changes.items():
            if not in_bodies(path):
                self._load(path)
            if ranges:
                self._start(path, ranges)
        while self._pending:
            while self._pending:
                path = self._pending.popleft()
                self._pass_on(path, is_changed=path in changes)
            self._find_calls_on_import()
            while self._waiting and not self._pending:
                self._cross(*self._waiting.popitem()[0])

    def _start(self, path: str, ranges: Sequence[Range]) -> None:
        # A removal at the end of a body marks the line after it.
        lines = {line for first, last in ranges for line in range(first - 1, last + 1)}
        for symbol in self._tree.facts.symbols(path):
            if symbol.kind == "function" and not lines.isdisjoint(range(symbol.line + 1, symbol.last_line + 1)):
                self._callers[f"{called_as(symbol)}!"] = 0
        self._affected.setdefault(path, _Affected())
        self._pending.append(path)
        self._affect(path, set(), lines)

    def _pass_on(self, path: str, *, is_changed: bool) -> None:
        if not self._is_whole(path) and any(link.kind == "fixtures" for link in self._dependents.of(path)):
            names = self._fixtures.offered(self._affected[path].names)
            for helper in self._fixtures.helpers_asking(names):
                if helper != path and not self._is_whole(helper):
                    self._take(path, helper, names, set())
        for link in self._dependents.of(path):
            if self._tree.role(link.file) != "test":
                self._cross(path, link)
            elif self._affected[path].is_whole or (is_changed and link.kind != "fixtures"):
                self._take_whole(path, link.file)
            else:
                self._waiting[path, link] = None

    def _cross(self, source: str, link: Link) -> None:
        path, affected = link.file, self._affected[source]
        if self._is_whole(path):
            self._take_whole(source, path)
        elif link.kind == "import" and is_python(path):
            self._cross_import(source, path)
        elif link.kind == "fixtures" and not affected.is_whole:
            self._take(source, path, self._fixtures.offered(affected.names), set())
        elif link.line:
            if link.kind == "file" and is_python(path) and not is_template(source):
                self._find_reader(source, link)
            self._take(source, path, set(), {link.line})
        else:
            self._take_whole(source, path)

    def _find_reader(self, source: str, link: Link) -> None:
        """A file that is read on import can fail that import."""
        around = [s for s in self._tree.facts.symbols(link.file) if s.line <= link.line <= s.last_line]
        self._callers |= {f"{called_as(symbol)}!": 0 for symbol in around if symbol.kind == "function"}
        blocks = () if around else self._read(link.file) or ()
        if any(b.first_line <= link.line <= b.last_line and not b.called <= _BUILD_PATHS for b in blocks):
            self.edges.setdefault(source, set()).add(link.file)
            self._load(link.file)

    def _cross_import(self, source: str, path: str) -> None:
        affected, module = self._affected[source], module_name(source)
        statements = statements_for(self._tree, path, source)
        if not statements or (affected.is_whole and is_imported_on_load(self._tree, path, source)):
            self._take_whole(source, path)
            return
        names: set[str] = set()
        lines: set[int] = set()
        for statement in statements:
            if affected.is_whole or statement.kind == "dynamic":
                lines.add(statement.line)
                names.update(bound for _, bound in statement.names)
                continue
            modules = [bound for imported, bound in statement.names if imported in ("", module)]
            if name_of(path) != "__init__.py" and not all(self._uses(path, name) for name in modules):
                self._take_whole(source, path)  # imported for its effect
                return
            if (
                self._tree.role(path) == "test"
                and self._tree.role(source) != "business"
                and EVERY_NAME in dict(statement.names)
            ):
                self._take_whole(source, path)  # it may collect the other file's tests as its own
                return
            names.update(names_offered(statement, source, affected.names))
        self._take(source, path, names, lines)

    def _take(self, source: str, path: str, names: set[str], lines: set[int]) -> None:
        if (names or lines) and self._affect(path, names, lines):
            self.edges.setdefault(source, set()).add(path)

    def _take_whole(self, source: str, path: str) -> None:
        self.edges.setdefault(source, set()).add(path)
        self._make_whole(path)

    def _affect(self, path: str, names: set[str], lines: set[int]) -> bool:
        """Whether the file uses these names or passes them on."""
        blocks = self._read(path)
        if blocks is None:
            self._make_whole(path)
            return True
        at_lines = {n for n, b in enumerate(blocks) if not lines.isdisjoint(range(b.first_line, b.last_line + 1))}
        if self._tree.role(path) == "test":
            bound = {name for statement in self._tree.facts.outline(path).imports for _, name in statement.names}
            is_used = bool(lines) or any(not names.isdisjoint(words) for words in (bound, *(b.words for b in blocks)))
            if is_used:
                self._make_whole(path)
            return is_used
        affected = self._affected.setdefault(path, _Affected())
        size = len(affected.names), len(affected.blocks)
        fresh = {*names, EVERY_NAME}
        while fresh:
            affected.names |= fresh - {EVERY_NAME}
            known, fresh = fresh, set()
            for number, block in enumerate(blocks):
                if number not in affected.blocks and (number in at_lines or not block.words.isdisjoint(known)):
                    affected.blocks.add(number)
                    fresh.update(block.binds, block.changes)
                    self._follow_effects(path, block)
        if size != (len(affected.names), len(affected.blocks)) and not affected.is_whole:
            self._pending.append(path)
        return True

    def _follow_effects(self, path: str, block: Block) -> None:
        """An affected block may be reached other than through the names of its file."""
        tree = self._tree
        foreign = set(block.changes).difference(
            *(b.binds for b in self._blocks[path] if block.changes and not b.is_function)
        )
        givers = (s for s in tree.facts.outline(path).imports if any(bound in foreign for _, bound in s.names))
        if any(tree.find_module(folder_of(path), statement.specifier) for statement in givers):
            self._load(path)  # it is registered in another file of the project
        elif foreign or "__getattr__" in block.binds or self._fixtures.runs_unasked(path, block):
            self._make_whole(path)
        elif "class" in block.words and not self._is_whole(path):
            near = [tree.read(file) for file in (path, *tree.imports.files[path])]
            if any("__subclasses__" in text for text in near):
                self._load(path)
            elif path in self._models or any(map(_KEEPS_SUBCLASSES.search, near)):
                self._make_whole(path)

    def _find_calls_on_import(self) -> None:
        """Finds by their names the functions that call the edited ones, and the files that call those on import."""
        blocks = [(path, self._blocks[path][n]) for path, affected in self._affected.items() for n in affected.blocks]
        functions = [function for _, block in blocks for function in block.functions]
        for distance in range(1, _MOST_CALLS + 1):
            called = {name for name, known in self._callers.items() if known < distance}
            callers = {name for name, words in functions if not words.isdisjoint(called)}
            self._callers |= dict.fromkeys(callers - called - _COMMON_METHODS, distance)
        for path, block in blocks:
            if not block.called.isdisjoint(self._callers):
                self._load(path)

    def _load(self, path: str) -> None:
        """Importing this file is enough, even as the parent package of what a test asks for."""
        pending = [] if path in self._loading else [path]
        self._loading.add(path)
        self._make_whole(path)
        while pending:
            source = pending.pop()
            inside = self._dependents.inside(source) if name_of(source) == "__init__.py" else ()
            for link in (*self._dependents.of(source), *inside):
                if link.file in self._loading or link.kind not in ("package", "import"):
                    continue
                if (
                    link.kind == "package"
                    or not is_python(link.file)
                    or is_imported_on_load(self._tree, link.file, source)
                ):
                    self._loading.add(link.file)
                    self._take_whole(source, link.file)
                    pending.append(link.file)

    def _make_whole(self, path: str) -> None:
        affected = self._affected.setdefault(path, _Affected())
        if not affected.is_whole:
            affected.is_whole = True
            self._pending.appendleft(path)

    def _is_whole(self, path: str) -> bool:
        return path in self._affected and self._affected[path].is_whole

    def _uses(self, path: str, name: str) -> bool:
        return any(name in block.words for block in self._read(path) or ())

    def _read(self, path: str) -> Sequence[Block] | None:
        if path not in self._blocks:
            is_parsed = is_python(path) and self._tree.role(path)
            if not is_parsed or self._lines_read > _MOST_LINES_READ or self._tree.facts.outline(path).fault:
                return None
            self._lines_read += self._tree.facts.outline(path).line_count
            self._blocks[path] = self._blocks_of(path)
        return self._blocks[path]
