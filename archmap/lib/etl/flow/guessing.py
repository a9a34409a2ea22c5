"""Which files a load reads when its path is only known at run time, judging by the keys that the code asks of it."""

from collections.abc import Collection, Iterable

from archmap.lib.etl.flow.inputs import YamlInputs
from archmap.lib.etl.flow.loading import Guesses
from archmap.lib.etl.flow.values import Key, KeyEvent
from archmap.lib.etl.flow.yaml_files import is_probe

_TELLING = 2  # top-level keys that show what kind of file is meant


def guesses(files: YamlInputs, events: Iterable[KeyEvent], candidates: Collection[str]) -> Guesses:
    """Empty when every path is known. Under "" are all the candidates, for a load that no probe was seen at.

    A load cannot be of a file that has none of the keys asked for. Code that also takes the file as a whole may want
    any, unless it expects one kind of file and another load expects this one.
    """
    asked: dict[str, set[str]] = {}
    taken_whole, named = set(), set()
    for kind, key, _ in events:
        if not is_probe(key.file):
            named.add(key.file)
        elif kind == "missing":
            asked.setdefault(key.file, set()).add(key.path[0])
        elif kind == "loaded":
            asked.setdefault(key.file, set())
        elif kind in ("used", "carried", "lost") and list(files.document(key.file).leaves(key.path)):
            taken_whole.add(key.file)
    # The unknown path may also name a file that other code loads by name, which is then only a doubt.
    roots = tuple(Key(file, (), sure=file not in named) for file in sorted(candidates))
    shared = {
        probe: {root: len(names & files.document(root.file).children[()].keys()) for root in roots}
        for probe, names in asked.items()
    }
    claimed = {root for root in roots if not root.sure or any(counts[root] >= _TELLING for counts in shared.values())}

    def may_read(probe: str, root: Key) -> bool:
        if not asked[probe] or shared[probe][root]:
            return True
        return probe in taken_whole and not (len(asked[probe]) >= _TELLING and root in claimed)

    fitting = {probe: tuple(root for root in roots if may_read(probe, root)) for probe in asked}
    return {"": roots, **fitting} if asked else {}
