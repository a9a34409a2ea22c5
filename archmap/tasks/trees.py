"""Gathers a state of the project for the `changes` stage: the present one, or a git revision's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from msgspec import msgpack
from xxhash import xxh3_64_hexdigest

from archmap.lib.changes.dependencies import Links, digests_of, links_of, snapshot_of
from archmap.lib.changes.tree import Tree
from archmap.lib.model.changes import Block, Digests, Snapshot
from archmap.lib.store.cache import Cached
from archmap.tasks import linking, reading
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, IMPORTS, INDEX, LISTED, MANIFEST

_DIGESTS = Cached("digests", Digests)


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
        )
        # Besides its own text, a file's strings depend on which files there are, on aliases and on entry points.
        files = [(p, s.role, (".conf" in p or "setup.py" in p) and s.digest) for p, s in manifest.files.items()]
        settings = run.settings.source_roots, run.settings.aliases
        context = xxh3_64_hexdigest(msgpack.encode([files, manifest.inputs, settings]))
        digests = digests_of(self.tree, context, run.previous(_DIGESTS))
        run.save(_DIGESTS, digests)
        self.links: Links = links_of(self.tree, digests)
        self.snapshot: Snapshot = snapshot_of(self.tree, digests, self.links)

    def blocks_of(self, path: str) -> Sequence[Block]:
        from archmap.lib.extract.languages.python_blocks import blocks_of

        return blocks_of(self.tree.read(path), self.tree.facts.symbols(path))


def snapshot_since(run: Run) -> Snapshot:
    """The revision goes through the same tasks as the present, in a run that writes nothing."""
    from archmap.lib.extract.facts import extract
    from archmap.lib.source.revision import Revision
    from archmap.tasks.parsing import reusable

    past = Run(replace(run.request, check=True))
    revision = Revision(run.root, run.folder.path, run.settings, run.request.since, run.scan)
    run.warn(revision.problems)
    past.scan = revision  # type: ignore[assignment]  # the tasks below only read
    past.save(LISTED, revision.listed)
    reading.manifest(past)
    files = past.load(MANIFEST).files
    known = reusable(files, run.facts.packed)
    packed = {
        path: known.get(path)
        or extract(
            path + revision.listed.programs.get(path, ""),
            revision.read(path),
            file.digest,
            is_business=file.role == "business",
        )
        for path, file in files.items()
    }
    past.save(FACTS, packed)
    linking.imports(past)
    linking.findings(past)
    linking.index(past)
    return State(past).snapshot
