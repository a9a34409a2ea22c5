"""The map as reports read it. Each input is loaded, and each figure worked out, when a report first asks for it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from archmap.lib.graph import cycles, edges_of, reverse
from archmap.lib.model.facts import Facts
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import Flows, Index, Module, RouteCall
from archmap.lib.model.manifest import Manifest, language_of
from archmap.lib.model.problems import Problem
from archmap.lib.render.reports.areas import Area, chapters, roll_up
from archmap.lib.render.reports.entries import Chapter, entry_chapters
from archmap.lib.render.reports.functions import Functions
from archmap.lib.render.reports.sharing import Sharing
from archmap.lib.render.reports.testimony import Answer, Testimony
from archmap.lib.render.reports.traces import Tracer
from archmap.lib.render.reports.written_columns import WrittenColumns

OVERVIEW_NODES = 26
LINES_IN_A_WEIGHT = 20
_CHAPTER_MODULES = 20
Weights = Counter[tuple[str, str]]


@dataclass
class Atlas:
    """Modules are named by their path."""

    index: Index
    manifest: Callable[[], Manifest]
    facts: Callable[[], Facts]
    imports: Callable[[], ImportGraph]
    flows: Callable[[], Flows]
    frameworks: dict[str, str]  # by package: those that an import is enough to name, with no route or store
    plumbing: Collection[str] = ()  # the functions that are called from everywhere

    @cached_property
    def modules(self) -> dict[str, Module]:
        return {module.module_path: module for module in self.index.modules}

    @cached_property
    def paths_by_id(self) -> dict[str, str]:
        return {module.module_id: path for path, module in self.modules.items()}

    @cached_property
    def owners(self) -> dict[str, str]:
        """Each business file's module."""
        return {file: path for path, module in self.modules.items() for file in module.paths}

    @cached_property
    def dependencies(self) -> dict[str, list[str]]:
        return {path: sorted(self.paths_by_id[name] for name in m.depends_on) for path, m in self.modules.items()}

    @cached_property
    def dependents(self) -> dict[str, list[str]]:
        found = reverse(self.dependencies)
        return {path: found.get(path, []) for path in self.modules}

    @cached_property
    def cycles(self) -> list[list[str]]:
        """Those that exist as the code loads."""
        return cycles(edges_of(self.eager_weights))

    @cached_property
    def eager_weights(self) -> Weights:
        """As `import_weights`, less the imports that are lazy or only for types."""
        files = self.imports().business
        return self._between_modules((importer, imported) for importer in files for imported in files[importer].eager)

    @cached_property
    def import_weights(self) -> Weights:
        """How many file-to-file imports lead from one module to another."""
        files = self.imports().files
        return self._between_modules((importer, imported) for importer in files for imported in files[importer])

    @cached_property
    def call_weights(self) -> Weights:
        """How many calls to routes lead from one module to another."""
        return self._between_modules((file, api.file) for api in self.index.apis for file in api.referenced_by)

    @cached_property
    def callers(self) -> dict[str, list[RouteCall]]:
        """For each route, the first place in each business file that calls it."""
        places: dict[str, dict[str, RouteCall]] = {api.key: {} for api in self.index.apis}
        for call in sorted(self.index.route_calls):
            if call.file in self.owners:
                places[f"{call.method} {call.route}"].setdefault(call.file, call)
        return {key: list(calls.values()) for key, calls in places.items()}

    @cached_property
    def module_chapters(self) -> list[Area]:
        return chapters(dict.fromkeys(self.modules, 1), _CHAPTER_MODULES)

    @cached_property
    def entry_chapters(self) -> list[Chapter]:
        return entry_chapters(self.index)

    @cached_property
    def testimony(self) -> Testimony:
        return Testimony()

    def upholds(self, answers: list[Answer], edited: list[str]) -> bool:
        _ = self.functions, self.tracer, self.columns  # each makes its questions known
        return self.testimony.upholds(answers, edited)

    @cached_property
    def functions(self) -> Functions:
        return Functions(self.facts(), self.testimony)

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.testimony.recorded("steps", self.flows().get), self.plumbing)

    @cached_property
    def columns(self) -> WrittenColumns:
        return WrittenColumns(self.index.storages, self.facts(), self.testimony)

    @cached_property
    def sharing(self) -> Sharing:
        return Sharing((entry for chapter in self.entry_chapters for entry in chapter.entries), self.tracer)

    @cached_property
    def problems(self) -> list[Problem]:
        manifest = self.manifest()
        unread = (*manifest.skipped, *self.facts().faults(manifest.files))
        return sorted({*unread, *self.imports().unresolved, *self.index.unresolved})

    def is_configuration(self, path: str) -> bool:
        return all(language_of(file) == "YAML" for file in self.modules[path].files)

    def areas(self, paths: Iterable[str], limit: int = OVERVIEW_NODES) -> list[Area]:
        """Modules rolled up. Empty files, such as package markers, carry no weight."""
        modules = (self.modules[path] for path in paths)
        return roll_up({m.module_path: min(len(m.files), m.lines // LINES_IN_A_WEIGHT) + 1 for m in modules}, limit)

    def _between_modules(self, pairs: Iterable[tuple[str, str]]) -> Weights:
        owners = self.owners
        modules = ((owners[start], owners[end]) for start, end in pairs if start in owners and end in owners)
        return Counter(pair for pair in modules if pair[0] != pair[1])


def between_areas(weights: Weights, areas: list[Area]) -> Counter[tuple[int, int]]:
    """Weights between modules, summed between the areas that hold them. An area is named by its position."""
    positions = {member: position for position, area in enumerate(areas) for member in area.members}
    summed: Counter[tuple[int, int]] = Counter()
    for (start, end), weight in weights.items():
        if start in positions and end in positions and positions[start] != positions[end]:
            summed[positions[start], positions[end]] += weight
    return summed
