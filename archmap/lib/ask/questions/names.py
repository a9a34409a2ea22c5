"""What a name that a user typed stands for."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from itertools import chain

from archmap.lib.ask.questions.lineage import Lineages
from archmap.lib.model.answers import Match
from archmap.lib.model.facts import Symbol
from archmap.lib.model.index import Api, Storage, file_of
from archmap.lib.model.paths import name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Field
from archmap.lib.model.symbols import VALUE, public_id
from archmap.lib.symbols.assemble.matching import RouteTable, target_of
from archmap.lib.symbols.relinking import Shards
from archmap.lib.symbols.shards import interfaces_of, words_of
from archmap.lib.symbols.tree import Tree

_REQUEST = lazy(r"(?:([A-Za-z]+) +)?(\S+)")
_PLACE = lazy(r"(.+?):(\d+)(?::\d+)?:?")
_NEAREST_SHOWN = 5


class Names:
    def __init__(self, tree: Tree, shards: Shards, watched: Collection[str], root: str) -> None:
        self._tree = tree
        self._shards = shards.files
        self._interface = interfaces_of(shards.files)
        self._paths = sorted({*tree.manifest.files, *watched})
        self._root = root

    def matches(self, typed: str) -> list[Match]:
        """Without the keys of their kinds. What tests define counts only where nothing else has the name."""
        name = typed.strip().removesuffix("()")
        path, separator, symbol = name.partition("::")
        if separator:
            found = [*self._definitions(symbol, self.files(path))] if symbol else self._files(path)
            return [m for m in found if m.id.endswith(f"::{symbol}")] or found
        if (place := _PLACE.fullmatch(name)) and self.files(place[1]):
            return [self._at(path, int(place[2])) for path in self.files(place[1])]
        kinds = (self._definitions(name, self._shards), self._stores(name), self._env(name), self._routes(name))
        found = [*chain(*kinds), *self._files(name)]
        return [m for m in found if self._tree.role(m.file or "") not in ("test", "support")] or found

    def files(self, typed: str) -> list[str]:
        """A path from the project's root or from the disk's, or the end of one."""
        path = self._relative(typed)
        return [path] if path in self._paths else [p for p in self._paths if p.endswith(f"/{path}")]

    def below(self, typed: str) -> list[str]:
        folder = self._relative(typed).rstrip("/")
        return [path for path in self._paths if path.startswith(f"{folder}/")]

    def nearest(self, typed: str) -> list[str]:
        tree = self._tree
        symbols = {s.name for path in tree.manifest.with_role("business") for s in tree.facts.symbols(path)}
        names = {*symbols, *(name.rpartition(".")[2] for name in symbols), *(use.name for use in tree.index.env_uses)}
        names |= {*self._paths, *map(name_of, self._paths), *(api.key for api in tree.index.apis)}
        for store in tree.index.storages:
            names |= {store.name, *(f"{store.name}.{field.name}" for field in store.fields)}
        spellings = {name.lower(): name for name in sorted(names)}
        wanted = (typed.rpartition("::")[2] or typed).strip().lower()
        holding = sorted((name for name in spellings if wanted in name), key=len)
        close = get_close_matches(wanted, spellings, _NEAREST_SHOWN, cutoff=0.75)
        return [spellings[name] for name in dict.fromkeys((*close, *holding))][:_NEAREST_SHOWN]

    def _relative(self, typed: str) -> str:
        return typed.replace("\\", "/").removeprefix(f"{self._root}/").removeprefix("./")

    def _files(self, name: str) -> list[Match]:
        return [Match("file", path, path, 1) for path in self.files(name)]

    def _definitions(self, name: str, paths: Collection[str]) -> Iterator[Match]:
        """`close`, `Loan.close`, or with a part of the module's name before it: `loans.Loan.close`."""
        last = name.rpartition(".")[2]
        words = words_of(last)
        for path in (path for path in paths if path in self._shards and self._shards[path].may_define(words)):
            module = "." + re.sub(r"(?:/__init__|/index)?\.\w+$", "", path).replace("/", ".")
            found = [_defined(path, symbol) for symbol in reversed(self._tree.facts.symbols(path))]
            if scope := self._interface(path).scopes.get(last + VALUE):
                found.append(Match("variable", f"{path}::{last}", path, scope.line))
            by_id = {match.id: match for match in reversed(found)}  # of overloads, the last
            named = (m for m in by_id.values() if f"{module}.{m.id.partition('::')[2]}".endswith(f".{name}"))
            yield from sorted(named, key=lambda match: match.line or 0)

    def _at(self, path: str, line: int) -> Match:
        around = [s for s in self._tree.facts.symbols(path) if s.first_line <= line <= s.last_line]
        return _defined(path, max(around, key=lambda s: s.first_line)) if around else Match("file", path, path, 1)

    def _stores(self, name: str) -> Iterator[Match]:
        owner, _, column = name.rpartition(".")
        for store in self._tree.index.storages:
            if store.name.lower() == name.lower():
                yield Match("store", store.name, store.file, store.line)
            for field in self._columns(store) if _is_called(store, owner) else ():
                if _plain(column) in (_plain(field.name), _plain(field.name.removesuffix("_id"))):
                    signature = " ".join(filter(None, (field.type, ", ".join(field.constraints))))
                    yield Match("column", f"{store.name}.{field.name}", store.file, store.line, signature)

    def _columns(self, store: Storage) -> list[Field]:
        declared = {field.name: field for field in store.fields}
        return [declared.get(name) or Field(name) for name in Lineages(self._tree.index).named_columns(store)]

    def _env(self, name: str) -> Iterator[Match]:
        for use in [use for use in self._tree.index.env_uses if use.name == name][:1]:
            yield Match("env", name, file_of(use.function), use.line)

    def _routes(self, name: str) -> Iterator[Match]:
        if request := _REQUEST.fullmatch(name):
            method, url, apis = (request[1] or "").upper(), request[2], self._tree.index.apis
            found = [api for api in apis if url in (api.route, *api.names) and method in ("", api.method)]
            if not found and (url.startswith("/") or "://" in url):
                keys = RouteTable((api.method, api.route) for api in apis).match(method, target_of(url))
                found = [api for api in apis if (api.method, api.route) in keys]
            yield from map(_served, found)


def _defined(path: str, symbol: Symbol) -> Match:
    return Match(symbol.kind, public_id(f"{path}::{symbol.name}"), path, symbol.line, symbol.signature, symbol.doc)


def _served(api: Api) -> Match:
    return Match("route", api.key, api.file, api.line)


def _is_called(store: Storage, name: str) -> bool:
    return bool(name) and name.lower() in (store.name.lower(), store.model.rpartition("::")[2].lower())


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
