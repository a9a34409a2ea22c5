"""Opens the symbol graph for a comparison or a question, and keeps what that worked out. A map needs none of it."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from time import time_ns

from archmap.lib.model.facts import Reference
from archmap.lib.model.keeper import Rows
from archmap.lib.store.cache import Cached
from archmap.lib.store.stamped import StampedFiles
from archmap.lib.symbols.calls import Calls
from archmap.lib.symbols.dependents import Dependents
from archmap.lib.symbols.graph import Graph
from archmap.lib.symbols.kept_graph import KeptGraph, LastRun
from archmap.lib.symbols.kept_users import KeptUsers, PackedLinks
from archmap.lib.symbols.packages import Packages
from archmap.lib.symbols.relinking import Folded, Recent, Shards
from archmap.lib.symbols.settings import settings_of
from archmap.lib.symbols.staleness import Seen, seen_in, stale_since
from archmap.lib.symbols.users import Users
from archmap.tasks.run import Run
from archmap.tasks.trees import State
from archmap.tasks.values import FLOWS, LISTED

_RECENT = Cached("recent_symbols", Recent)
_LAST_RUN = Cached("last_graph", LastRun)


class Symbols:
    """Each stored value names the stamp of the one that it rests on, so a run may be killed between any two writes."""

    def __init__(self, run: Run, state: State) -> None:
        self._run, self.tree, self.links = run, state.tree, state.links
        self._store = StampedFiles(run.folder)
        self._keep: Callable[[], None] | None = None

    @cached_property
    def packages(self) -> Packages:
        return Packages(self.tree, settings_of(self.tree.manifest, self.tree.conventions))

    @cached_property
    def shards(self) -> Shards:
        run, tree = self._run, self.tree
        recent = run.previous(_RECENT) or Recent()
        folded = self._store.read("symbols", Folded, recent.folded) if recent.folded else Folded()
        known = Shards(folded, recent) if folded else Shards(Folded(), Recent())
        with run.progress(run.translate("Linking"), 0 if known.files else 2 * len(tree.imports.files)) as advance:
            shards = known.refreshed(tree, advance)
        if shards.folded is not known.folded:
            self._store.write("symbols", shards.folded, shards.recent.folded)
        if shards is not known:
            run.save(_RECENT, shards.recent)
        return shards

    def open(self, changed: Collection[str], former: Iterable[tuple[str, str]] = ()) -> KeptGraph:
        """The files that a question is about count as changed."""
        run, tree, references = self._run, self.tree, self._references()
        digests = tree.digests | run.load(LISTED).watched
        last, links = self._last_run()
        paths = digests | dict.fromkeys(changed)  # nearly sorted, unlike a set
        users = KeptUsers(Users(tree, self.packages, references, paths), digests, last.users, links)
        graph = Graph(tree, self.shards, Dependents(tree, self.links, former, changed, users), references)
        seen = seen_in(graph, self.links)
        former_seen = seen if (seen_stamp := seen.stamp) == last.seen else self._store.read("seen", Seen, last.seen)
        stale = None
        if former_seen and last.shards == self.shards.former_stamp:
            stale = stale_since(former_seen, seen, graph, self.shards, users, self.links)
        kept = KeptGraph(Calls(graph, run.load(FLOWS)), self._store, last, stale)

        def keep() -> None:
            (known, fresh), stamp = users.to_keep(), last.links
            if fresh:
                self._store.write("users", fresh, stamp := time_ns())
            if seen is not former_seen:
                self._store.write("seen", seen, seen_stamp)
            if (present := LastRun(self.shards.recent.stamp, seen_stamp, known, stamp, kept.keep())) != last:
                run.save(_LAST_RUN, present)

        self._keep = keep
        return kept

    def __enter__(self) -> "Symbols":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """What shards have changed is noted, even if no graph was asked for."""
        if not failure and not self._keep and self.shards.former_stamp != self.shards.recent.stamp:
            self.open(())
        if not failure and self._keep:
            self._keep()

    def _last_run(self) -> tuple[LastRun, PackedLinks]:
        last = self._run.previous(_LAST_RUN) or LastRun()
        links = self._store.read("users", PackedLinks, last.links) if last.links else PackedLinks()
        return (last, links) if links else (LastRun(), PackedLinks())

    def _references(self) -> Rows[list[Reference]]:
        """Of the watched files."""
        run = self._run

        def references(path: str) -> list[Reference]:
            from archmap.lib.languages.template.references import may_refer, watched_references

            return watched_references(path, run.scan.read(path)) if may_refer(path) else []

        return run.keeper.rows("references", list[Reference], run.load(LISTED).watched, references)
