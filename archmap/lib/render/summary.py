"""What `full` and `sync` say when they end."""

from collections.abc import Iterator

from msgspec import Struct

from archmap.lib.model.manifest import LANGUAGES
from archmap.lib.model.unread import NotRead
from archmap.lib.render import unread
from archmap.lib.render.language import Translator
from archmap.lib.render.terminal import Heading


class MapFigures(Struct, frozen=True):
    files: int
    test_files: int
    modules: int
    routes: int
    stores: int
    unmatched_calls: int
    unresolved: int
    unverified_calls: int
    not_read: tuple[NotRead, ...]


def map_summary(figures: MapFigures, parsed: int, written: int, _: Translator) -> Iterator[str]:
    not_read = [_.labelled(_("Not read"), unread.listed(figures.not_read, _))] if figures.not_read else []
    if not figures.files:
        yield Heading(_("Found no source code to map."))
        yield _(
            "Looked for {endings} files outside tests, hidden, ignored and build folders.", endings=" ".join(LANGUAGES)
        )
        yield from not_read
        return
    counts = (
        _.count(figures.files, "{n} source file", "{n} source files"),
        _.count(figures.modules, "{n} module", "{n} modules"),
        _.count(figures.routes, "{n} route", "{n} routes"),
        _.count(figures.stores, "{n} store", "{n} stores"),
        _.count(figures.test_files, "{n} test file", "{n} test files"),
    )
    yield Heading(", ".join(counts))
    yield from not_read
    if figures.unverified_calls:
        yield _.count(
            figures.unverified_calls,
            "{n} call that unread code may serve: see report 06",
            "{n} calls that unread code may serve: see report 06",
        )
    if figures.unmatched_calls:
        yield _.count(
            figures.unmatched_calls,
            "{n} call that no route serves: see report 06",
            "{n} calls that no route serves: see report 06",
        )
    if figures.unresolved:
        yield _.count(
            figures.unresolved, "{n} thing left unresolved: see report 09", "{n} things left unresolved: see report 09"
        )
    work = (
        _.count(parsed, "{n} file parsed", "{n} files parsed"),
        _.count(written, "{n} artifact written", "{n} artifacts written"),
    )
    yield ", ".join(work)
