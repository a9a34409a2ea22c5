"""What is not read, in words."""

from collections.abc import Iterable

from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.unread import IN_WORDS, NotRead
from archmap.lib.render.language import Translator

KINDS = {"language": N_("language"), "framework": N_("server framework"), "library": N_("database library")}
MISSING = {
    "language": N_("all of its code"),
    "framework": N_("its routes"),
    "library": N_("its stores, with their readers and writers"),
}


def listed(not_read: Iterable[NotRead], _: Translator) -> str:
    return ", ".join(f"{named(found, _)} ({_(KINDS[found.kind])}, {size(found, _)})" for found in not_read)


def named(found: NotRead, _: Translator) -> str:
    return _(found.name) if found.name in IN_WORDS else found.name


def size(found: NotRead, _: Translator) -> str:
    return (
        _.count(found.lines, "{n} line", "{n} lines") if found.lines else _.count(found.files, "{n} file", "{n} files")
    )


def warning(not_read: Iterable[NotRead], _: Translator) -> list[Problem]:
    names = listed(not_read, _)
    return [Problem("not-read", N_("The answer leaves out what is not read"), detail=names)] if names else []
