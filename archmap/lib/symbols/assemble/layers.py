"""Gives each module a layer: each file shows one, and the module takes the one that most of its code shows."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from archmap.lib.languages.registry import SCRIPT, language_at
from archmap.lib.model import code
from archmap.lib.model.facts import Facts, Symbol
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.index import Evidence, Index, Module, file_of, symbol_of
from archmap.lib.model.keeper import Keeper, digest_of
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import suffix_of
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy


class _Sign(NamedTuple):
    layer: str
    one: str
    many: str
    weight: int = 1  # a declaration says more of a module than its few lines suggest


class _Shown(NamedTuple):
    sign: _Sign
    times: int
    lines: int  # of the file


class _Verdict(NamedTuple):
    layer: str
    evidence: tuple[Evidence, ...]


_ROUTES = _Sign("Trigger", N_("{count} route"), N_("{count} routes"), 5)
_ENTRIES = _Sign("Trigger", N_("{count} command, task or script"), N_("{count} commands, tasks or scripts"), 2)
_SCREENS = _Sign("Trigger", N_("{count} UI component"), N_("{count} UI components"), 2)
_BROWSER = _Sign("Trigger", N_("{count} file of front-end code"), N_("{count} files of front-end code"))
_STORES = _Sign("Persistence", N_("defines {count} store"), N_("defines {count} stores"), 3)
_SCHEMAS = _Sign("Persistence", N_("{count} SQL or migration file"), N_("{count} SQL or migration files"))
_QUERIES = _Sign("Persistence", N_("{count} function that uses a store"), N_("{count} functions that use a store"))
_CHECKS = _Sign("Validation", N_("{count} check or permission"), N_("{count} checks or permissions"), 2)
_TYPES = _Sign("Definition", N_("{count} schema or data class"), N_("{count} schemas or data classes"))
_DATA = _Sign("Definition", N_("{count} file of declarations only"), N_("{count} files of declarations only"))
_SETTINGS = _Sign("Definition", N_("{count} configuration file"), N_("{count} configuration files"))
_LOGIC = _Sign("Engine", N_("{count} function of other logic"), N_("{count} functions of other logic"))
_NAMED = {
    name: sign
    for sign, names in (
        (
            _Sign("Trigger", N_("{count} file named as a way in"), N_("{count} files named as ways in")),
            "views controller controllers routes routers urls cli commands pages",
        ),
        (
            _Sign("Persistence", N_("{count} file named for storage"), N_("{count} files named for storage")),
            "db database repository repositories repos dao crud migrations",
        ),
        (
            _Sign("Validation", N_("{count} file named for checks"), N_("{count} files named for checks")),
            "validator validators validation permissions checks guard guards policies security",
        ),
        (
            _Sign("Definition", N_("{count} file named for definitions"), N_("{count} files named for definitions")),
            "schema schemas types dto settings config constants enums exceptions serializers",
        ),
    )
    for name in names.split()
}
_CHECK_NAME = lazy(r"[Vv]alidat|[Pp]ermission|[Aa]uthori[sz]|Guard$|Policy$|^_?(?:check|verify)(?![a-z])")
_DOM = frozenset({"document", "window", "localStorage", "jQuery", "$"})
_BY_SETTING = Evidence(N_("the `layers` setting"))


def with_layers(
    index: Index,
    store_users: Iterable[str],
    digests: Mapping[str, str],
    facts: Facts,
    settings: Mapping[str, Callable[[str], bool]],
    idioms: Idioms,
    keeper: Keeper,
) -> Index:
    """`store_users` are functions. `settings` tells, for a layer, whether the user put a file in it."""
    signs = _Signs(index, store_users, facts, idioms)
    tags = {path: digest + signs.uses.get(path, "") for path, digest in digests.items()}
    shown = keeper.rows("signs", _Shown, tags, signs.shown_by)
    modules = {module.module_path: module for module in index.modules}
    tags = {
        folder: digest_of([tags[path] for path in module.paths], module.files) for folder, module in modules.items()
    }
    layers = keeper.rows(
        "layers", _Verdict, tags, lambda folder: _judged([shown[path] for path in modules[folder].paths])
    )
    claims = {layer: set(filter(matches, digests)) for layer, matches in settings.items()}
    judged = (
        _claimed(module, claims) or replace(module, layer=layers[folder].layer, layer_evidence=layers[folder].evidence)
        for folder, module in modules.items()
    )
    return replace(index, modules=tuple(judged))


def _judged(files: Sequence[_Shown]) -> _Verdict:
    counts: Counter[_Sign] = Counter()
    scores: Counter[str] = Counter()
    for sign, count, lines in files:
        if lines:
            counts[sign] += count
            scores[sign.layer] += lines * sign.weight
    counts, scores = counts or Counter({_DATA: len(files)}), scores or Counter({_DATA.layer: 1})
    ranked = sorted(counts, key=lambda sign: (-scores[sign.layer], sign.layer, -sign.weight, sign))
    evidence = tuple(Evidence(sign.one if counts[sign] == 1 else sign.many, counts[sign]) for sign in ranked)
    return _Verdict(ranked[0].layer, evidence)


def _claimed(module: Module, claims: Mapping[str, set[str]]) -> Module | None:
    """Of two layers that claim as many of its files, the narrower one wins."""
    ranks = [(-len(files.intersection(module.paths)), len(files), layer) for layer, files in claims.items()]
    count, _, layer = min(ranks, default=(0, 0, ""))
    return replace(module, layer=layer, layer_evidence=(_BY_SETTING,)) if count else None


class _Signs:
    def __init__(self, index: Index, store_users: Iterable[str], facts: Facts, idioms: Idioms) -> None:
        self._idioms = idioms
        self._facts = facts
        self._declared = (
            (_ROUTES, Counter(api.file for api in index.apis)),
            (_STORES, Counter(s.file or "" for s in index.storages if s.kind in ("table", "collection"))),
            (_ENTRIES, Counter(file_of(entry.function) for entry in index.entry_points)),
        )
        self._clients = {call.file for call in index.route_calls}
        self._store_users = Counter(file_of(function) for function in set(store_users) if symbol_of(function))
        counts = (*(counts for _, counts in self._declared), self._store_users, Counter(self._clients))
        # All that a file's sign takes from the rest of the project.
        self.uses = {path: str([some[path] for some in counts]) for path in set().union(*counts)}

    def shown_by(self, path: str) -> _Shown:
        lines = self._facts.outline(path).line_count
        return _Shown(*self._sign(path), lines) if lines else _Shown(_DATA, 0, 0)

    def _sign(self, path: str) -> tuple[_Sign, int]:
        for sign, counts in self._declared:
            if path in counts:
                return sign, counts[path]
        suffix, symbols, idioms = suffix_of(path), self._facts.symbols(path), self._idioms
        outer = [symbol for symbol in symbols if "." not in symbol.name]
        if suffix in idioms.component_suffixes:
            return _SCREENS, 1
        if suffix in idioms.schema_suffixes or _is_migration(outer, idioms):
            return _SCHEMAS, 1
        if language_of(path) == "YAML":
            return _SETTINGS, 1
        if not symbols and self._facts.units(path).keys() <= {""}:
            return _DATA, 1
        functions = sum(symbol.kind == "function" for symbol in symbols)
        if (users := self._store_users[path]) and 2 * users >= functions:
            return _QUERIES, users
        if checks := _prevailing([symbol for symbol in outer if _CHECK_NAME.search(symbol.name)], outer):
            return _CHECKS, checks
        with_methods = {symbol.name.partition(".")[0] for symbol in symbols if symbol.kind == "function"}
        classes = (symbol for symbol in outer if symbol.kind == "class")
        data = [
            symbol for symbol in classes if symbol.name not in with_methods or idioms.data_base.search(symbol.signature)
        ]
        if types := _prevailing(data, outer):
            return _TYPES, types
        *folders, name = path.lower().split("/")
        words = (*name.split(".")[:-1], *reversed(folders[-2:]))
        other = (_BROWSER, 1) if self._is_front_end(path) else (_LOGIC, functions or 1)
        return next(((_NAMED[word], 1) for word in words if word in _NAMED), other)

    def _is_front_end(self, path: str) -> bool:
        """Hooks, stores, scripts of a page and clients of the project's own routes."""
        if language_at(path) is not SCRIPT:
            return False
        if path in self._clients or self._idioms.front_end_path.search(path):
            return True
        if any(self._idioms.front_end_import.match(found.specifier) for found in self._facts.outline(path).imports):
            return True
        return any(
            (type(node) is code.Other and node.operator == "jsx") or (type(node) is code.Name and node.id in _DOM)
            for node in code.walk(*self._facts.code(path))
        )


def _is_migration(outer: list[Symbol], idioms: Idioms) -> bool:
    if idioms.migration_functions <= {symbol.name for symbol in outer}:
        return True
    return any(symbol.kind == "class" and idioms.migration_base in symbol.signature for symbol in outer[-1:])


def _prevailing(some: list[Symbol], every: list[Symbol]) -> int:
    """How many they are, if they hold over half of the lines."""
    held, total = (sum(symbol.last_line - symbol.line + 1 for symbol in symbols) for symbols in (some, every))
    return len(some) if 2 * held > total else 0
