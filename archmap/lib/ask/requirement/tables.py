"""The tables and fields that a requirement names, and where a migration of theirs would go."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from archmap.lib.ask.requirement.marks import is_compound
from archmap.lib.ask.requirement.query import Concept
from archmap.lib.ask.requirement.terms import phrase, stem, words
from archmap.lib.ask.requirement.ticket import Ticket
from archmap.lib.model.index import Storage
from archmap.lib.model.paths import folder_of, folders_above
from archmap.lib.model.prediction import FileTerms
from archmap.lib.model.regexes import lazy

_NAME = lazy(r"(?a)\w+(?:\.\w+)*")
_TABLE_WORDS = frozenset(map(stem, ("table", "model", "entity", "collection", "schema")))
_FIELD_WORDS = frozenset(map(stem, ("column", "field")))
_MOST_OWNERS = 2  # a field of more tables, such as created_at, names none of them

Stems = tuple[str, ...]


class NamedTable(NamedTuple):
    store: Storage
    fields: tuple[str, ...]


def named_tables(ticket: Ticket, title: Sequence[Concept], stores: Sequence[Storage]) -> list[NamedTable]:
    """`orders` alone is only a subject. `the orders table`, `a column for orders` and `order_items` name a table.

    `title` has the title's words in their order, with their translations.
    """
    spelled = set(_NAME.findall(f"{ticket.title}\n{ticket.prose}"))
    tables = [store for store in stores if store.kind in ("table", "collection") and store.file]
    known = {name for store in tables for name in (store.name, store.model, *(field.name for field in store.fields))}
    # `OrderPicker` and `URLField` are names of their own, and say nothing of orders or of fields.
    free = {
        w for name in re.findall(r"\w+", ticket.title) if name in known or not is_compound(name) for w in words(name)
    }
    taken = set(words(ticket.title)) - free
    sentence = _Sentence([set() if concept.word in taken else concept.meanings for concept in title])
    in_words = _longest({place: sentence.spans(store) for place, store in enumerate(tables)})
    named, by_field = {}, dict[str, list[int]]()
    for place, store in enumerate(tables):
        dotted = {f.name for f in store.fields for own in (store.name, store.model) if f"{own}.{f.name}" in spelled}
        fields = {f.name for f in store.fields if f.name in spelled and is_compound(f.name)}
        fields |= {f.name for f in store.fields if sentence.calls(_FIELD_WORDS, sentence.find(_stems(f.name)))}
        fields -= {f.name for f in store.fields if _stems(f.name) in map(_stems, (store.name, store.model))}
        fields -= {name for name in fields for other in fields if set(_stems(name)) < set(_stems(other))}
        spans = in_words[place]
        is_spelled = store.name in spelled and is_compound(store.name)
        if dotted or is_spelled or sentence.calls(_TABLE_WORDS, spans) or (spans and (fields or sentence.has_field)):
            named[place] = dotted | fields
        for field in fields:
            by_field.setdefault(field, []).append(place)
    for field, owners in by_field.items():
        is_part = any(set(_stems(field)) < set(_stems(other)) for other in by_field)
        if len(owners) <= _MOST_OWNERS and not is_part and not any(field in own for own in named.values()):
            named |= {place: {field, *named.get(place, ())} for place in owners}
    return [NamedTable(tables[place], tuple(sorted(named[place]))) for place in sorted(named)]


def migrations_folder(model: str, index: Mapping[str, FileTerms]) -> str | None:
    """The one that lies nearest to the model's file."""
    folders = {re.sub(r"/\d[^/]*$", "", folder_of(path)) + "/" for path, f in index.items() if f.kind == "migration"}

    def distance(folder: str) -> tuple[int, int, str]:
        return -len({*folders_above(folder)} & {*folders_above(model)}), folder.count("/"), folder

    return min(folders, key=distance, default=None)


class _Sentence:
    def __init__(self, meanings: Sequence[set[str]]) -> None:
        self._meanings = meanings
        self.has_field = any(not _FIELD_WORDS.isdisjoint(meant) for meant in self._meanings)

    def spans(self, store: Storage) -> list[range]:
        return [span for name in (store.name, store.model) for span in self.find(_stems(name))]

    def find(self, name: Stems) -> Iterator[range]:
        """Where the words of a name stand together, in any order."""
        for start, meant in enumerate(self._meanings if name else ()):
            window = self._meanings[start : start + len(name)]
            if len(window) == len(name) and all(any(term in own for own in window) for term in name):
                yield range(start, start + len(name))
            elif len(name) == 2 and phrase(*name) in meant:
                yield range(start, start + 1)

    def calls(self, kinds: frozenset[str], spans: Iterator[range] | Sequence[range]) -> bool:
        """Whether a word for one of the kinds stands next to a span."""
        beside = (place for span in spans for place in (span.start - 1, span.stop) if 0 <= place < len(self._meanings))
        return any(not kinds.isdisjoint(self._meanings[place]) for place in beside)


def _longest(spans: Mapping[int, list[range]]) -> dict[int, list[range]]:
    """`order items` is about neither orders nor items."""
    every = [set(span) for own in spans.values() for span in own]
    return {key: [span for span in own if not any(set(span) < other for other in every)] for key, own in spans.items()}


def _stems(name: str) -> Stems:
    return tuple(map(stem, words(name)))
