"""Where each environment variable is read."""

from collections.abc import Iterable

from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Note, ReadsEnv
from archmap.lib.model.index import EnvUse
from archmap.lib.symbols.assemble.mounting import shown


def env_uses(notes: Iterable[Note]) -> tuple[EnvUse, ...]:
    """A computed name is listed with its holes, unless it is that of a wrapper whose callers give the name."""
    reads = [(note.finding.name, note) for note in notes if type(note.finding) is ReadsEnv]
    wrappers = {note.via for name, note in reads if HOLE not in name}
    kept = ((name, note) for name, note in reads if HOLE not in name or (note.via or note.function) not in wrappers)
    return tuple(sorted({EnvUse(shown(name), note.function, note.line) for name, note in kept}))
