"""Opens the symbol graph for a comparison or a question, and keeps what that worked out. A map needs none of it."""

from collections.abc import Collection, Iterable
from functools import cache, cached_property, partial

from archmap.lib.model.facts import Reference
from archmap.lib.store.cache import Cached
from archmap.lib.symbols.dependents import Dependents
from archmap.lib.symbols.graph import Graph
from archmap.lib.symbols.kept_graph import KeptGraph, LastRun
from archmap.lib.symbols.kept_users import KeptUsers
from archmap.lib.symbols.packages import Packages
from archmap.lib.symbols.relinking import Folded, Recent, Shards
from archmap.lib.symbols.settings import settings_of
from archmap.lib.symbols.states import PackedStates
from archmap.lib.symbols.users import Users
from archmap.lib.symbols.ways_in import KnownCallers
from archmap.tasks.run import Run
from archmap.tasks.trees import State
from archmap.tasks.values import FLOWS, LISTED

_FOLDED = Cached("symbols", Folded)
_RECENT = Cached("recent_symbols", Recent)
_LAST_RUN = Cached("last_graph", LastRun)
_CALLERS = Cached("callers", KnownCallers)
_STATES = Cached("states", PackedStates)
_REFERENCES = Cached("references", dict[str, tuple[str, list[Reference]]])


class Symbols:
    """Each stored value names the stamp of the one that it rests on, so a run may be killed between any two writes."""

    def __init__(self, run: Run, state: State) -> None:
        self._run, self.tree, self.links = run, state.tree, state.links
        self._kept: KeptGraph | None = None
        self._last = LastRun()

    @cached_property
    def packages(self) -> Packages:
        return Packages(self.tree, settings_of(self.tree.manifest, self.tree.conventions))

    @cached_property
    def shards(self) -> Shards:
        run, tree = self._run, self.tree
        known = Shards(run.previous(_FOLDED), run.previous(_RECENT))
        with run.progress(run.translate("Linking"), 0 if known.files else 2 * len(tree.imports.files)) as advance:
            shards = known.refreshed(tree, advance)
        if shards.folded is not known.folded or not known.files:
            run.save(_FOLDED, shards.folded)
        if shards is not known:
            run.save(_RECENT, shards.recent)
        return shards

    def open(self, changed: Collection[str], former: Iterable[tuple[str, str]] = ()) -> KeptGraph:
        """The files that a question is about count as changed."""
        run, tree, references = self._run, self.tree, self._references()
        digests = {path: source.digest for path, source in tree.manifest.files.items()} | run.load(LISTED).watched
        last = self._last = run.previous(_LAST_RUN) or LastRun()
        users = KeptUsers(Users(tree, self.packages, references, {*digests, *changed}), digests, last.users)
        graph = Graph(tree, self.shards, Dependents(tree, self.links, former, changed, users), references)
        states, callers = cache(partial(run.previous, _STATES)), partial(run.previous, _CALLERS)
        self._kept = KeptGraph(graph, self.shards, self.links, users, run.load(FLOWS), last, states, callers)
        return self._kept

    def __enter__(self) -> "Symbols":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """What shards have changed is noted, even if no graph was asked for."""
        if failure:
            return
        if self._kept is None and self.shards.former_stamp == self.shards.recent.stamp:
            return
        states, callers, last = (self._kept or self.open(())).to_keep()
        if states:
            self._run.save(_STATES, states)
        if callers:
            self._run.save(_CALLERS, callers)
        if last != self._last:
            self._run.save(_LAST_RUN, last)

    def _references(self) -> dict[str, list[Reference]]:
        """Of the watched files."""
        run = self._run
        known, watched = run.previous(_REFERENCES) or {}, run.load(LISTED).watched
        found = {path: known[path] for path in watched if path in known and known[path][0] == watched[path]}
        if not len(found) == len(watched) == len(known):
            from archmap.lib.languages.template.references import may_refer, watched_references

            for path in watched.keys() - found.keys():
                found[path] = watched[path], watched_references(path, run.scan.read(path)) if may_refer(path) else []
            run.save(_REFERENCES, found)
        return {path: references for path in watched if (references := found[path][1])}
