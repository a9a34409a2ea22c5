"""The part of a prediction to act on: a few files, and their routes, stores, tests and migrations."""

from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

from archmap.lib.ask.requirement.matching import Matches
from archmap.lib.ask.requirement.ranking import Evidence
from archmap.lib.ask.requirement.tables import migrations_folder
from archmap.lib.ask.requirement.testing import NearestTests
from archmap.lib.model.facts import Symbol
from archmap.lib.model.index import Api, Storage, file_of, function_id
from archmap.lib.model.prediction import Focus, Migration

_FILES, _LIKELY_FILES, _SYMBOLS, _ROUTES, _STORES, _TESTS = 5, 3, 3, 4, 4, 4
_LEAST_CHANCE = 0.01
_LIKELY = 0.15  # a file with less of the best one's chance is shown, but brings no route, store or test


def focus(
    evidence: Evidence,
    matches: Matches,
    symbols: Mapping[str, Sequence[Symbol]],
    apis: Sequence[Api],
    stores: Sequence[Storage],
    tests: NearestTests,
) -> Focus:
    """`symbols`, `apis` and `stores` have their best first."""
    best, pointers = max(matches.files.values(), default=0), evidence.pointers
    files = [path for path, chance in matches.files.items() if chance >= min(_LEAST_CHANCE, _LIKELY * best)][:_FILES]
    likely = [path for path in files if matches.files[path] >= _LIKELY * best][:_LIKELY_FILES]
    names = {path: [symbol.name for symbol in symbols.get(path, ())[:_SYMBOLS]] for path in likely}
    functions = {function_id(path, name) for path in likely for name in names[path]}
    called = {api for path in likely for api in matches.routes.get(path, ()) if api.file != path}
    routes = [api for api in apis if api in pointers.routes or api.function in functions or api in called][:_ROUTES]
    named = [table.store for table in pointers.tables]
    touched = (store.name for store in stores if _is_touched(store, functions, routes))
    by_file = [tests.of(path, names[path], _testers(path, routes)) for path in likely]
    models = (pointer.path for pointer in pointers.models)
    return Focus(
        files=tuple(dict.fromkeys((*files, *models))),
        routes=tuple(dict.fromkeys(api.key for api in routes)),
        stores=tuple(dict.fromkeys((*(store.name for store in named), *touched)))[: max(_STORES, len(named))],
        tests=tuple(dict.fromkeys(test for row in zip_longest(*by_file) for test in row if test))[:_TESTS],
        migrations=tuple(
            Migration(store.name, fields, store.file, store.line, migrations_folder(store.file, evidence.search.index))
            for store, fields in pointers.tables
            if store.kind == "table" and store.file
        ),
    )


def _is_touched(store: Storage, functions: Collection[str], routes: Sequence[Api]) -> bool:
    own = (function_id(store.file or "", store.model), *(use.function for use in store.uses))
    return any(function in functions for function in own) or any(store.name in api.storages for api in routes)


def _testers(path: str, routes: Sequence[Api]) -> set[str]:
    return {test for api in routes if path in (api.file, file_of(api.function)) for test in api.tested_by}
