"""Turns matches into the prediction that is written and shown."""

from collections.abc import Mapping, Sequence

from archmap.lib.ask.requirement.details import Details
from archmap.lib.ask.requirement.focus import focus
from archmap.lib.ask.requirement.matching import Matches
from archmap.lib.ask.requirement.ranking import Evidence
from archmap.lib.ask.requirement.scores import leading
from archmap.lib.ask.requirement.testing import NearestTests
from archmap.lib.graph import closure, reverse
from archmap.lib.model.facts import Facts, Symbol
from archmap.lib.model.index import Api, Index, Module, file_of, function_id, symbol_of
from archmap.lib.model.prediction import ApiMatch, FileMatch, Meta, ModuleMatch, Prediction, StoreMatch
from archmap.lib.model.regexes import lazy

_FILES_DETAILED = 40  # a file further down gives only its routes' handlers
_WORDS_SHOWN = 5
_APIS_TRUSTED = 5  # those whose stores count as touched
_LEAST_CLUE = 0.3
_TELLING = 0.15  # a word that gives less than this of what the best one gives is no reason
_REDEFINED = lazy(r"#\d+")  # ends the name of an overload


def predict(
    evidence: Evidence, matches: Matches, index: Index, facts: Facts, tests: NearestTests, known: Meta
) -> Prediction:
    """`known` has the requirement, its time and its baseline."""
    details = Details(evidence)
    symbols = {path: details.symbols(path, facts.symbols(path)) for path in list(matches.files)[:_FILES_DETAILED]}
    functions = {function_id(path, symbol.name) for path in symbols for symbol in symbols[path]}

    routes = {path: list(apis) for path, apis in matches.routes.items()}
    for api in index.apis:
        if api.function in functions:
            routes.setdefault(file_of(api.function), []).append(api)
    apis = details.routes({api for listed in routes.values() for api in listed}, matches.files)
    places = {api: place for place, api in enumerate(apis)}

    owner, by_id = index.module_ids(), {module.module_id: module for module in index.modules}
    files: dict[str, list[FileMatch]] = {name: [] for name in matches.sources}
    for path in matches.files:
        own_routes = sorted(routes.get(path, ()), key=places.__getitem__)
        found = _file(path, by_id[owner[path]], symbols.get(path, ()), own_routes, matches.files[path], evidence)
        files[owner[path]].append(found)

    edges = {module.module_id: module.depends_on for module in index.modules}
    stores = details.stores(index, matches.files, functions, apis[:_APIS_TRUSTED]) if files else []
    meta = Meta(
        known.requirement,
        known.baseline_fingerprint,
        known.predicted_at,
        keywords=tuple(evidence.query.keywords),
        match_sources={name: tuple(sources) for name, sources in matches.sources.items()},
        confidence={name: "high" if name in matches.confident else "low" for name in files},
        upstream=_beyond(edges, files),
        downstream=_beyond(reverse(edges), files),
        apis=tuple(ApiMatch(api.method, api.route, api.file, api.line, api.handler) for api in apis),
        storages=tuple(StoreMatch(store.name, store.kind, store.file, store.line) for store in stores),
        focus=focus(evidence, matches, symbols, apis, stores, tests),
    )
    return Prediction(tuple(_module(by_id[name], own) for name, own in files.items()), meta)


def _file(
    path: str, module: Module, symbols: Sequence[Symbol], routes: Sequence[Api], chance: float, evidence: Evidence
) -> FileMatch:
    functions = [_REDEFINED.sub("", symbol.name) for symbol in symbols if symbol.kind == "function"]
    handlers = [symbol_of(api.function) for api in routes if file_of(api.function) == path]
    pointers = (own for own in evidence.pointers.all if own.path == path and own.strength >= _LEAST_CLUE)
    return FileMatch(
        file_path=path.removeprefix(module.module_path),
        functions=tuple(dict.fromkeys(filter(None, functions or handlers))),
        classes=tuple(dict.fromkeys(_REDEFINED.sub("", symbol.name) for symbol in symbols if symbol.kind == "class")),
        routes=tuple(dict.fromkeys(api.route for api in routes)),
        relevance=float(f"{chance:.3g}"),
        words=tuple(
            leading(evidence.search.words(evidence.words, evidence.query.concepts, path), _TELLING)[:_WORDS_SHOWN]
        ),
        named_by=tuple(dict.fromkeys(pointer.clue for pointer in pointers)),
        line=next((symbol.line for symbol in symbols if symbol.kind == "function" or not functions), None),
    )


def _module(module: Module, files: Sequence[FileMatch]) -> ModuleMatch:
    route_to_files: dict[str, tuple[str, ...]] = {}
    for file in files:
        route_to_files |= {route: (*route_to_files.get(route, ()), file.file_path) for route in file.routes}
    with_words = tuple(file.file_path for file in files if file.words)
    return ModuleMatch(module.module_id, module.module_path, tuple(files), route_to_files, with_words)


def _beyond(edges: Mapping[str, Sequence[str]], matched: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(sorted(closure(edges, matched).keys() - matched.keys()))
