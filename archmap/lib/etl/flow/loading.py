"""Turns the path given to a YAML loader into the files that it reads."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.values import ANY_FILE, UNKNOWN, Atom, Key, Value, texts, union
from archmap.lib.etl.flow.yaml_files import names_yaml, probe_at
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import name_of

if TYPE_CHECKING:
    from archmap.lib.etl.flow.effects import Effects

Guesses = Mapping[str, Value]  # by the probe of a load whose path is unknown: the files that it is taken to read


class Loading(Part):
    effects: Effects

    def use_guesses(self, guesses: Guesses | None) -> None:
        """Without any, such a load gives a probe: a file with one key, which shows what the code expects of it."""
        self._guesses = guesses

    def load(self, source: Value) -> Value:
        self.effects.use(source)
        names = texts(source)
        for key in (atom for atom in source if isinstance(atom, Key)):
            names.append(str(self.files.value(key.file, *key.path)))
        found: list[Atom] = []
        for name in names:
            paths = self.files.named(name, self.heap.now.path)
            found += [Key(path, (), len(paths) == 1 or HOLE not in name_of(name)) for path in paths]
        if not found or not all(map(names_yaml, names)):
            self.heap.note("loaded", ANY_FILE)
        if not found and not any(names_yaml(name) and HOLE not in name_of(name) for name in names):
            found += self._guessed(self.heap.place)
        for key in (atom for atom in found if isinstance(atom, Key)):
            self.heap.note("loaded", key)
        return union([found]) or UNKNOWN

    def _guessed(self, place: SourceLine) -> Value:
        if self._guesses is None:
            return (Key(probe_at(place), ()),)
        return self._guesses.get(probe_at(place), self._guesses[""])

    def names_file(self, atom: Atom) -> bool:
        return isinstance(atom, Key) and names_yaml(str(self.files.value(atom.file, *atom.path)))
