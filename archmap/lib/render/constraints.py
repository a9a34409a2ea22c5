"""Constraints and parameter locations in a report's language. The index keeps them in English, for programs."""

from archmap.lib.model.problems import N_
from archmap.lib.render.language import Translator

LOCATIONS = {
    "path": N_("path"),
    "query": N_("query"),
    "header": N_("header"),
    "cookie": N_("cookie"),
    "body": N_("body"),
    "form": N_("form"),
}
_WHOLE = (
    N_("required"), N_("primary key"), N_("unique"), N_("not null"), N_("nullable"), N_("indexed"),
    N_("auto increment"), N_("generated"), N_("default computed"), N_("set on save"),
    N_("set on creation"), N_("set on update"), N_("on delete cascade"), N_("on delete set null"),
    N_("on delete set default"), N_("on delete restrict"), N_("on delete protect"), N_("on delete no action"),
    N_("on delete do nothing"),
)  # fmt: skip
# The longer of two that start alike comes first.
_WITH_A_VALUE = (
    N_("default {value}"), N_("one of {value}"), N_("min length {value}"), N_("max length {value}"),
    N_("min value {value}"), N_("max value {value}"), N_("max digits {value}"), N_("decimal places {value}"),
    N_("multiple of {value}"), N_("gt {value}"), N_("ge {value}"), N_("lt {value}"), N_("le {value}"),
    N_("pattern {value}"), N_("regex {value}"), N_("equal to {value}"), N_("primary key {value}"),
    N_("check {value}"), N_("schema {value}"), N_("orders within {value}"), N_("on delete {value}"),
)  # fmt: skip


def constraint(words: str, _: Translator) -> str:
    """A validator that a library names, such as `IsEmail`, is code and stays as it is."""
    if words in _WHOLE:
        return _(words)
    for text in _WITH_A_VALUE:
        if words.startswith(start := text.removesuffix("{value}")):
            return _(text, value=words.removeprefix(start))
    return words
