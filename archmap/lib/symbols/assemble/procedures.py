"""Who calls a procedure: a route that has a dotted name, and no URL."""

import re
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from archmap.lib.languages.graphql import asked_fields
from archmap.lib.languages.registry import COMPONENT_FILE_TYPES, SCRIPT, language_at
from archmap.lib.model.findings import Called, Invokes, Note, Requested, Unresolved
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.index import PROCEDURE_METHODS, RouteCall
from archmap.lib.model.lines import with_lines
from archmap.lib.model.manifest import ReadText, language_of
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.assemble.mounting import Served

_CHAIN = lazy(r"(?<![\w$])([\w$]*+)((?:\s*+[?!]?\.\s*+[\w$]++)++)\s*+(\(?)")
_ALIAS = lazy(r"\b(?:const|let)\s+([\w$]+)\s*=[^;=\n]*?((?:\.[\w$]+)+);?[ \t]*$", re.M)
_DOCUMENT = lazy(r"`([^`]*)`|\"([^\"\n]*)\"|'([^'\n]*)'")
_IN_URL = lazy(r"(?<=[/,])[\w.]+(?=[,?\"'`])")


class Procedures:
    def __init__(self, routes: Mapping[tuple[str, str, str], Served], idioms: Idioms) -> None:
        self._is_database = idioms.database_client.fullmatch
        self._methods: dict[str, dict[str, str]] = {}  # by name: each method, with its handler
        for (name, method, _), served in routes.items():
            if method in PROCEDURE_METHODS:
                self._methods.setdefault(name, {})[method] = served.endpoint.handler

    def requests_in(self, notes: list[Note]) -> list[Note]:
        """The notes, in which each `Invokes` has become the request that it turns out to be, or is left out."""
        if not any(type(note.finding) is Invokes for note in notes):
            return notes
        return [found for note in notes for found in self._resolved(note)]

    def _resolved(self, note: Note) -> Iterator[Note]:
        finding = note.finding
        if type(finding) is not Invokes:
            yield note
            return
        keys = ((m, name) for name in finding.names for m in self._methods.get(name, ()) if finding.method in ("", m))
        if key := next(keys, None):
            yield replace(note, finding=Requested(*key, "", expects_route=False))
            if finding.is_direct and (handler := self._methods[key[1]][key[0]]):
                yield replace(note, finding=Called(handler))
        elif finding.is_sure and self._methods:
            text = N_("calls a procedure that was not found")
            yield replace(note, finding=Unresolved("unresolved-call", text, finding.names[0]))

    def calls_in_text(self, path: str, is_business: bool, read: ReadText) -> list[RouteCall]:
        """Those of tests and of markup, which are not evaluated."""
        if not self._methods or language_at(path) is not SCRIPT:
            return []
        if is_business and language_of(path) not in COMPONENT_FILE_TYPES:
            return []
        return [
            RouteCall(path, line, served, name)
            for line, method, name in self._named_in(read(path))
            for served in self._methods.get(name, ())
            if method in ("", served)
        ]

    def _named_in(self, text: str) -> Iterator[tuple[int, str, str]]:
        """Each with its line, and its method if that is known."""
        yield from self._chains(text)
        yield from self._strings(text)

    def _chains(self, text: str) -> Iterator[tuple[int, str, str]]:
        """A called chain of members that ends in a name, or in a name and one more word, such as `query`."""
        aliases = {name: chain.split(".") for name, chain in _ALIAS.findall(text)}
        for line, match in with_lines(_CHAIN, text):
            words = [*aliases.get(match[1], [match[1]]), *re.findall(r"[\w$]+", match[2])]
            if match[3] and not any(map(self._is_database, words)):
                spans = ((start, end) for start in range(1, len(words)) for end in (None, -1))
                names = (".".join(words[start:end]) for start, end in spans if start == 1 or words[start:end][1:])
                yield line, "", next((name for name in names if name in self._methods), "")

    def _strings(self, text: str) -> Iterator[tuple[int, str, str]]:
        for line, match in with_lines(_DOCUMENT, text):
            held = match[1] or match[2] or match[3] or ""
            for root, name, offset in asked_fields(held):
                yield line + held.count("\n", 0, offset), root.upper(), name
            yield from ((line, "", name) for name in _IN_URL.findall(match[0]) if "." in name)
