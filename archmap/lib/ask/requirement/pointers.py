"""What a ticket names outright: a path, a stack frame, a module, a route, a symbol, a message or a line of code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import sqrt
from typing import NamedTuple

from archmap.lib.ask.requirement import marks
from archmap.lib.ask.requirement.glossary import stop_words
from archmap.lib.ask.requirement.routes import spelled_routes
from archmap.lib.ask.requirement.scores import Scores, keep_best
from archmap.lib.ask.requirement.search import Search
from archmap.lib.ask.requirement.tables import NamedTable
from archmap.lib.ask.requirement.terms import HAN, phrase, stem, words
from archmap.lib.ask.requirement.ticket import Ticket
from archmap.lib.model.index import Api, file_of, symbol_of
from archmap.lib.model.manifest import LANGUAGES
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.prediction import Clue
from archmap.lib.model.regexes import lazy

_FILE = rf"(?a:(?<![\w./\\@~\[\]-])[\w./\\@~\[\]-]+(?:{'|'.join(map(re.escape, LANGUAGES))})\b)"
_PATH = lazy(_FILE)
# Python's and IPython's frames, then pytest's, end with the innermost. A script's stack starts with it.
_PYTHON_FRAME = lazy(
    r'(?m)File "(?P<file>[^"\n]+)", line \d+(?:, in (?P<function>\w+))?'
    r"|^(?:File )?(?P<bare>\S+\.py)(?::\d+(?::| (?=in ))| (?=in ))(?: ?in (?P<within>[\w.]+))?"
)
_SCRIPT_FRAME = lazy(
    r"(?m)^[ \t]*(?:(?:at|❯) (?:async |new )?|(?=[\w.]*@))(?:[\w$<>]+\.)*(?:([\w$]+)[ @])?"
    rf".{{0,200}}?({_FILE})\S{{0,40}}?:\d+"
)
_NAME = lazy(r"(?a)(`?)([A-Za-z_]\w*(?:\.[A-Za-z_]\w*){0,15})(\(?)")
_WORD = lazy(rf"[^\W{HAN}]+(?:-[^\W{HAN}]+)*")
_ENTRY_FILES = ("index", "__init__")
_SYMPTOM = lazy(r"(?:Error|Exception|Warning)$")  # what was raised is seldom where to look
_IN_PASSING = 0.25  # the strength of a symptom, and of a name in pasted code
_MODULE = 0.5  # a dotted module says less than a path, since it is how the code is used
_PLAIN_WORD = 0.5  # it may be the subject, and a file's name by chance
_TABLE = 0.75  # the work is as often in what reads the table
_FEW_USERS = 5
_FEW_NAMED = 2
_MOST_HOLDERS = 3  # of a quoted line or message; beyond that it is a commonplace
_SHORTEST_NAME = 3


class Pointer(NamedTuple):
    clue: Clue
    path: str
    strength: float  # 1 when nothing else can be meant
    symbol: str = ""  # or the end of its dotted name


class Pointers:
    def __init__(self, ticket: Ticket, search: Search, apis: Sequence[Api], tables: Sequence[NamedTable]) -> None:
        self._ticket, self._search = ticket, search
        self.routes = spelled_routes(ticket.text, apis)
        self.places = [*self._paths_and_frames(), *self._modules(), *self._handlers()]
        self.tables = tables
        self.models = list(self._models())
        self.all = [
            *self.places,
            *self.models,
            *_shared(self._symbols()),
            *self._file_names(),
            *_shared(self._quotes()),
        ]

    def _paths_and_frames(self) -> Iterator[Pointer]:
        text = self._ticket.text
        frames = [(m["file"] or m["bare"], m["function"] or m["within"]) for m in _PYTHON_FRAME.finditer(text)][::-1]
        frames += [(file, function) for function, file in _SCRIPT_FRAME.findall(text)]
        own = [(files, function or "") for file, function in frames if (files := self._files_at(file))]
        for depth, (files, function) in enumerate(own, 1):
            yield from (Pointer("frame", path, 1 / depth / len(files), function) for path in files)
        for written in dict.fromkeys(_PATH.findall(_SCRIPT_FRAME.sub("", _PYTHON_FRAME.sub("", text)))):
            files = self._files_at(written)
            yield from (Pointer("path", path, 1 / len(files)) for path in files)

    def _files_at(self, written: str) -> list[str]:
        """Those whose path ends most like it. A file's name alone is no match for a path that has folders."""
        parts = [part for part in re.split(r"[/\\]", written) if part not in ("", ".", "..", "@", "~")]
        files = self._by_name.get(parts[-1], []) if parts else []
        for count in range(len(parts), 0, -1):
            ending = "/" + "/".join(parts[-count:])
            found = [path for path in files if f"/{path}".endswith(ending)]
            if count == 1 < len(parts):
                found = [path for path in found if path == parts[-1] and "-packages" not in written]
            if found:  # the reporter's own conf.py or app.py is not the one in the project's examples
                return [path for path in found if self._search.index[path].kind != "aside" or f"/{path}" == ending]
        return []

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self._search.files:
            files.setdefault(name_of(path), []).append(path)
        return files

    def _modules(self) -> Iterator[Pointer]:
        for text, weight in self._zones():
            for dotted in dict.fromkeys(name for _, name, _ in _NAME.findall(text)):
                parts = dotted.split(".")
                for count in range(len(parts), 1, -1):
                    ending = f"/{'/'.join(parts[:count])}.py"
                    files = [p for p in self._by_name.get(name_of(ending), ()) if f"/{p}".endswith(ending)]
                    yield from (Pointer("path", path, _MODULE * weight / len(files)) for path in files)

    def _handlers(self) -> Iterator[Pointer]:
        for api, strength in self.routes.items():
            yield Pointer("route", file_of(api.function) or api.file, strength, symbol_of(api.function))

    def _symbols(self) -> Iterator[Pointer]:
        """A plain word is a symbol only when it is written as code: `carry`, carry() or cents.carry."""
        for text, weight in self._zones():
            for tick, dotted, bracket in dict.fromkeys(_NAME.findall(text)):
                parts = dotted.split(".")
                for owner, name in zip(["", *parts], parts, strict=False):
                    if len(name) >= _SHORTEST_NAME and (tick or bracket or len(parts) > 1 or marks.is_compound(name)):
                        yield from self._definitions(owner, name, _IN_PASSING if _SYMPTOM.search(name) else weight)

    def _definitions(self, owner: str, name: str, weight: float) -> list[Pointer]:
        if files := self._search.holders(marks.definition(f"{owner}.{name}")):
            return [Pointer("symbol", path, weight / len(files), f"{owner}.{name}") for path in files]
        files = self._search.holders(marks.definition(name))
        files = [path for path in files if telling_name(path) == owner] or files
        strength = weight * self._rarity(name) / len(files) if files else 0
        return [Pointer("symbol", path, strength, name) for path in files]

    def _models(self) -> Iterator[Pointer]:
        tables = [table.store for table in self.tables if table.store.file in self._search.places]
        strength = _TABLE / max(1, len({store.file for store in tables}))
        return (Pointer("table", store.file or "", strength, store.model) for store in tables)

    def _file_names(self) -> Iterator[Pointer]:
        """A word of the title that is a file's name, as `inspectdb` or `ShoppingList` can be."""
        idle = stop_words("en") | stop_words("fr") | stop_words("vague")
        written = (word for word in _WORD.findall(self._ticket.title) if len(word) >= _SHORTEST_NAME)
        named = {_plain(word): word for word in written if word.lower() not in idle}
        files: dict[str, list[str]] = {}
        for path in self._search.files:
            if word := named.get(_plain(telling_name(path))):
                files.setdefault(word, []).append(path)
        for word, paths in files.items():
            strength = self._rarity(word) * (1 if marks.is_compound(word) else _PLAIN_WORD)
            yield from (Pointer("name", path, strength / len(paths)) for path in paths)

    def _rarity(self, name: str) -> float:
        """A name that most files use is mentioned in passing."""
        stems = [stem(word) for word in words(name)]
        terms = list(map(phrase, stems, stems[1:])) or stems
        users = min((len(self._search.holders(term)) for term in terms), default=0)
        return sqrt(_FEW_USERS / max(_FEW_USERS, users))

    def _quotes(self) -> Iterator[Pointer]:
        counts: Scores = {}
        for mark, worth in sorted(marks.quoted(self._ticket.text).items()):
            files = self._search.holders(mark)
            for path in files if len(files) <= _MOST_HOLDERS else ():
                counts[path] = counts.get(path, 0) + worth / len(files)
        return (Pointer("quote", path, min(1, count)) for path, count in counts.items())

    def _zones(self) -> list[tuple[str, float]]:
        return [(self._ticket.title, 1), (self._ticket.prose, 1), (self._ticket.pasted, _IN_PASSING)]


def strongest(pointers: Sequence[Pointer]) -> Scores:
    """By file."""
    scores: Scores = {}
    for pointer in pointers:
        keep_best(scores, pointer.path, pointer.strength)
    return scores


def _shared(pointers: Iterable[Pointer]) -> list[Pointer]:
    """The more files a ticket names in one way, the less each is singled out."""
    found = list(pointers)
    rivals = sqrt(max(1, sum(strongest(found).values()) / _FEW_NAMED))
    return [pointer._replace(strength=pointer.strength / rivals) for pointer in found]


def telling_name(path: str) -> str:
    """A folder's entry file goes by the folder's name."""
    name = name_of(path).partition(".")[0]
    return name_of(folder_of(path)) if name in _ENTRY_FILES else name


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
