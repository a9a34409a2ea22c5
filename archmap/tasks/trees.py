"""Gathers a state of the project for the `changes` stage: the present one, or a git revision's."""

from functools import cache, cached_property, partial

from msgspec.structs import replace

from archmap.lib.model.changes import Snapshot
from archmap.lib.model.facts import Facts
from archmap.lib.model.manifest import language_of
from archmap.lib.model.problems import Problem
from archmap.lib.plugins.conventions import CONVENTIONS
from archmap.lib.symbols.dependencies import Links, links_of, snapshot_of
from archmap.lib.symbols.tree import Tree
from archmap.tasks import linking, reading
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, IMPORTS, INDEX, LISTED, MANIFEST


class State:
    def __init__(self, run: Run) -> None:
        resolver = partial(linking.resolver_of, run)

        def find_module(folder: str, dotted: str) -> str | None:
            stem = resolver().python.find(folder, dotted)
            return None if stem is None else resolver().python.files.get(stem)

        manifest = run.load(MANIFEST)
        self.tree = Tree(
            manifest,
            run.facts,
            run.load(IMPORTS),
            run.load(INDEX),
            run.scan.read,
            find_module,
            lambda folder, specifier: resolver().scripts.find(folder, specifier),
            lambda folder, specifier: resolver().scripts.places(folder, specifier),
            cache(lambda importer, specifier: resolver().modules_named(importer, specifier)),
            lambda stem, name: resolver().submodule(stem, name),
            lambda path: resolver().code(path),
            CONVENTIONS,
            run.keeper,
        )
        self._run = run

    @cached_property
    def links(self) -> Links:
        return links_of(self.tree)

    @cached_property
    def snapshot(self) -> Snapshot:
        return snapshot_of(self.tree, self.links, self._run.load(LISTED).watched, self._run.snapshot_file.reusable)


def snapshot_since(run: Run, present: Snapshot) -> tuple[Snapshot, list[Problem]]:
    """The revision goes through the same tasks as the present, in a run that writes nothing."""
    from archmap.lib.etl.parameters import parameters_in
    from archmap.lib.languages.facts import extract
    from archmap.lib.source.revision import Revision

    past = Run(replace(run.request, check=True))
    revision = Revision(run.root, run.folder.path, run.settings, run.request.since, run.scan)
    past.scan = revision  # type: ignore[assignment]  # the tasks below only read
    past.save(LISTED, revision.listed)
    reading.manifest(past)
    files = past.load(MANIFEST).files
    rows, tags = past.previous(FACTS), reading.tags_of(past.load(MANIFEST))
    stale = {path: tags[path] for path in (rows.stale(tags) if rows else tags)}
    known = reading.reusable(rows, stale) if rows else {}
    packed = {
        path: known.get(path)
        or extract(
            path + revision.listed.programs.get(path, ""),
            revision.read(path),
            files[path].digest,
            is_business=files[path].role == "business",
        )
        for path in stale
    }
    past.former_facts = Facts(rows or {})
    past.save_rows(FACTS, tags, packed, rows)
    linking.imports(past)
    linking.findings(past)
    linking.index(past)
    state = State(past)
    snapshot = snapshot_of(state.tree, state.links, revision.listed.watched, present)
    if snapshot.design:
        snapshot.design.gaps.update({p.file: (p.slug,) for p in revision.problems if p.slug == "partial-clone"})
    now = run.load(MANIFEST).files
    edited = [path for path, file in files.items() if language_of(path) == "YAML" and now.get(path, file) != file]
    snapshot.parameters.update(parameters_in(edited, revision.read))
    return snapshot, revision.problems
