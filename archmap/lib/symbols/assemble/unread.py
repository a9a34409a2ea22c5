"""Which languages, server frameworks and database libraries of a project are not read."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache

from archmap.lib.languages.offers import exports_in
from archmap.lib.model.code import EVERY_NAME, Call, walk
from archmap.lib.model.facts import Facts, Import
from archmap.lib.model.paths import name_of
from archmap.lib.model.python_names import STANDARD_MODULES
from archmap.lib.model.syntax import last_name
from archmap.lib.model.unread import BARE_SERVER, NotRead, OtherSource, UnreadFeature, UnreadPackage

_BACK_END_SHARE = 0.2  # of all lines: so much code may be a server, though no known library shows it


def unread_languages(sources: Mapping[str, OtherSource], lines_read: int, *, has_routes: bool) -> Iterator[NotRead]:
    """The largest first."""
    paths: dict[str, list[str]] = {}
    for path, source in sorted(sources.items(), key=lambda pair: (not pair[1].serves, -pair[1].lines, pair[0])):
        paths.setdefault(source.language, []).append(path)
    lines = {name: sum(sources[path].lines for path in own) for name, own in paths.items()}
    total = lines_read + sum(lines.values())
    for name in sorted(lines, key=lambda name: (-lines[name], name)):
        serves = sources[paths[name][0]].serves
        is_likely = serves is not None and (not has_routes or lines[name] >= _BACK_END_SHARE * total)
        yield NotRead("language", name, len(paths[name]), paths[name][0], lines[name], serves or is_likely)


def unread_imports(known: Iterable[UnreadPackage], imports: Iterable[Import], packages: Iterable[str]) -> list[str]:
    """Of one file, which imports these third-party `packages`. A module of the project's own does not count."""
    names = _import_names(tuple(known))
    found: set[str] = set()
    for statement in imports:
        starts = _starts(statement.specifier)
        if (
            statement.kind != "type"
            and starts
            and (starts[0] in STANDARD_MODULES or not set(packages).isdisjoint(starts))
        ):
            found |= names & _names(statement)
    return sorted(found)


@cache
def _import_names(known: tuple[UnreadPackage, ...]) -> set[str]:
    return {name for package in known for name in package.imports}


def unread_packages(known: Iterable[UnreadPackage], imported: Mapping[str, Iterable[str]]) -> Iterator[NotRead]:
    """From each file's `unread_imports`."""
    by_import = {name: package for package in known for name in package.imports}
    users: dict[UnreadPackage, set[str]] = {}
    for path, names in imported.items():
        for name in names:
            users.setdefault(by_import[name], set()).add(path)
    for (kind, name, _), files in sorted(users.items()):
        yield NotRead(kind, name, len(files), min(files), may_serve=kind == "framework")


def features_of(known: Iterable[UnreadFeature], path: str, imports: Iterable[Import], facts: Facts) -> list[str]:
    imported = {start for found in imports for start in _starts(found.specifier.removeprefix("node:"))}

    def is_used(feature: UnreadFeature) -> bool:
        if feature.packages:
            nodes = () if imported.isdisjoint(feature.packages) else walk(*facts.code(path))
            return any(type(node) is Call and last_name(node) in feature.calls for node in nodes)
        if name_of(path).rpartition(".")[0] in feature.stems:
            return not {feature.export, EVERY_NAME}.isdisjoint(exports_in(facts.offers(path)))
        return feature.directive in facts.directives(path)

    return [feature.name for feature in known if is_used(feature)]


def unread_features(used: Mapping[str, Collection[str]], *, has_server: bool) -> Iterator[NotRead]:
    """From each file's `features_of`. A bare server counts only if no route or framework accounts for it."""
    for name in sorted({name for names in used.values() for name in names}):
        files = [path for path, names in used.items() if name in names]
        if name != BARE_SERVER or not has_server:
            yield NotRead("framework", name, len(files), min(files), may_serve=name == BARE_SERVER)


def _names(statement: Import) -> set[str]:
    return {*_starts(statement.specifier), *(f"{statement.specifier}.{name}" for name, _ in statement.names)}


@cache
def _starts(name: str) -> list[str]:
    """`a`, `a.b` and `a.b/c` for `a.b/c`."""
    return [name[: part.end()] for part in re.finditer(r"[^./]+", name)]
