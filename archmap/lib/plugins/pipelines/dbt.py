"""dbt: models, seeds, snapshots and sources, and what each is built from."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from archmap.lib.graph import closure, reverse
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Defined, Derives, Finding, Needs, Note, Runs, Unresolved, Used
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import name_of
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.pipelines.dbt_resources import Expansion, Project, Reference, Resource, uncommented
from archmap.lib.plugins.pipelines.files import Files, noted, run_by

if TYPE_CHECKING:
    from archmap.lib.plugins.pipelines.dbt_templates import Templates

_SETTINGS = "dbt_project.yml"
_STORES = ("model", "seed", "snapshot", "source")
_RUNS_DBT = lazy(r"""(?m)^\s*(?:from|import) \S*(?:dbt|cosmos)|["'\s/]dbt(?:["']| (?:run|build|test|seed|compile))""")
_WRITTEN = lazy(
    r"""\b(ref|source)\(\s*(?:["']([^"']+)["']\s*,\s*)?["']([^"']+)["']\s*(?:,\s*v(?:ersion)?\s*=\s*["']?([\w.]+)["']?)?\s*\)"""
)
_CALLED = lazy(r"""(\w+)\s*\(|dispatch\(\s*["'](\w+)""")
_OVER_LIMIT = N_("takes too much work to expand; only the `ref` and `source` that it spells are followed")
_NOT_EXPANDED = N_("could not be expanded; only the `ref` and `source` that it spells are followed")
_COMPUTED = N_("refers to a model or source whose name is only known when dbt runs")


def declared(files: Files) -> Iterator[Note]:
    paths = (path for path in files.manifest.with_role("business") if name_of(path) == _SETTINGS)
    projects = [Project(files, path) for path in paths]
    runners = files.code_with(_RUNS_DBT)
    for project in projects:
        yield from _Reader(files, project, projects).notes()
        own = {project.file, *project.properties, *project.macro_files, *(r.file for r in project.resources)}
        yield from run_by(runners, sorted(own))


class _Reader:
    def __init__(self, files: Files, project: Project, projects: list[Project]) -> None:
        self._files, self._project = files, project
        # Its own come first: another may be a package of it, or merely a neighbour with the same names.
        self._projects = sorted(projects, key=lambda other: other is not project)
        self._macros = {p.name: {name: text for name, (_, text) in p.macros.items()} for p in self._projects[::-1]}
        self._context = repr((self._macros, project.name, project.variables))
        self._by_name: dict[str, list[tuple[Project, Resource]]] = {}
        for other in self._projects:
            for resource in (resource for resource in other.resources if resource.kind in _STORES):
                self._by_name.setdefault(resource.name, []).append((other, resource))
        self._macro_files = cache(self._files_of_macro)

    @cached_property
    def _templates(self) -> "Templates":
        from archmap.lib.plugins.pipelines.dbt_templates import Templates

        return Templates(self._macros, self._project.name, self._project.variables)

    @cached_property
    def _tests(self) -> dict[str, list[str]]:
        """The queries that check each resource."""
        tests = (resource for resource in self._project.resources if resource.kind == "test")
        return reverse({test.file: [use.store for r in _written(test) for use in self._uses(r)] for test in tests})

    def notes(self) -> Iterator[Note]:
        yield from (noted(Needs(self._project.file), path) for path in self._project.macro_files)
        for resource in sorted(self._project.resources, key=lambda resource: not resource.is_latest):
            yield from (noted(found, resource.file, resource.line) for found in self._findings(resource))

    def _findings(self, resource: Resource) -> Iterator[Finding]:
        expansion, key = self._expansion(resource), _key(resource)
        if resource.kind in _STORES:
            yield Defined(key, resource.name, "table", "dbt", fields=resource.columns, namespace=resource.owner)
            if expansion.fault:
                text = _OVER_LIMIT if expansion.fault == "limit" else _NOT_EXPANDED
                yield Unresolved("template-not-expanded", text, expansion.fault.replace("limit", ""))
            is_all_unknown = (
                expansion.sql.strip() == HOLE and not expansion.references
            )  # one macro of an absent package
            if is_all_unknown or any(HOLE in reference.name for reference in expansion.references):
                yield Unresolved("template-not-expanded", _COMPUTED)
        written = _written(resource)
        references = dict.fromkeys((*expansion.references, *(written if expansion.fault else ())))
        if resource.kind in ("model", "snapshot"):
            parents = tuple(use for r in references if HOLE not in r.name for use in self._uses(r))
            name = f"{resource.name}_v{resource.version}" if resource.version else resource.name
            tests = sorted({*self._tests.get(key, ()), *[resource.described_in] * resource.has_tests})
            yield Runs(
                key, name, "dbt", resource.kind, "", (*parents, Used(key, "write")), resource.summary, tuple(tests)
            )
            yield Derives(Used(key, "write"), parents, expansion.sql if resource.is_latest else "")
        # A branch that is not taken here may be on another target, so an edit also spreads along what is only spelled.
        needed = {other.file for reference in (*references, *written) for _, other in self._targets(reference)}
        needed |= {path for name in _called(resource.text) for path in self._macro_files(name)}
        yield from map(Needs, sorted({*needed, self._project.file, resource.described_in} - {"", resource.file}))

    def _expansion(self, resource: Resource) -> Expansion:
        if is_python(resource.file) or "{" not in resource.text or resource.kind not in _STORES:
            return Expansion(_written(resource), "" if is_python(resource.file) else resource.text)
        inputs = self._context + resource.text
        return self._files.remembered(inputs, Expansion, lambda: self._templates.expand(resource.text))

    def _uses(self, reference: Reference) -> list[Used]:
        keys = [_key(target) for _, target in self._targets(reference)]
        return [Used(key, "read", technology="dbt") for key in keys or [f"/{reference.name}"]]

    def _targets(self, reference: Reference) -> list[tuple[Project, Resource]]:
        """Several, when only one of them is enabled at a time."""
        found = self._by_name.get(reference.name, [])
        if reference.kind == "source":
            found = [(p, r) for p, r in found if r.owner == reference.owner]
        else:
            found = [(p, r) for p, r in found if not r.owner and reference.owner in ("", p.name)]
            found = [(p, r) for p, r in found if (r.version == reference.version if reference.version else r.is_latest)]
        return [(project, resource) for project, resource in found if project is found[0][0]]

    @cached_property
    def _macro_graph(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        """By the name that a macro is called under: the names that it calls, and its files."""
        calls: dict[str, set[str]] = {}
        homes: dict[str, set[str]] = {}
        for project in self._projects:
            for name, (path, text) in project.macros.items():
                if project is self._project or name not in self._project.macros:
                    for spelling in (name, name.partition("__")[2] or name):
                        calls.setdefault(spelling, set()).update(_called(text))
                        homes.setdefault(spelling, set()).add(path)
        return calls, homes

    def _files_of_macro(self, name: str) -> set[str]:
        calls, homes = self._macro_graph
        return {path for reached in closure(calls, [name]) for path in homes.get(reached, ())}


def _key(resource: Resource) -> str:
    return f"/{resource.file}/{resource.owner}/{resource.name}"


def _written(resource: Resource) -> tuple[Reference, ...]:
    text = re.sub(r"(?m)^\s*#.*", "", resource.text) if is_python(resource.file) else uncommented(resource.text)
    return tuple(Reference(*found) for found in dict.fromkeys(_WRITTEN.findall(text)))


def _called(text: str) -> set[str]:
    """dbt itself calls the macros that name a model's place."""
    implicit = {f"generate_{part}_name" for part in ("schema", "alias", "database")} if text else set()
    return implicit | {called or dispatched for called, dispatched in _CALLED.findall(uncommented(text))}
