"""Report 05: what each module holds."""

from collections.abc import Iterator
from typing import NamedTuple

from archmap.lib.model.facts import Facts, Symbol
from archmap.lib.model.index import Module
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import one_line
from archmap.lib.render.reports.architecture import LAYER_STYLES
from archmap.lib.render.reports.atlas import Atlas

_MAIN_SYMBOLS = 20
_DOC_LENGTH = 140


class Asset(NamedTuple):
    file: str
    line: int
    name: str
    declaration: str
    doc: str
    methods: list[str]


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    return {
        "layers": LAYER_STYLES,
        "assets": lambda module: _assets(module, atlas.facts()),
        "members": lambda chapter: [atlas.modules[path] for path in chapter.members],
    }


def _assets(module: Module, facts: Facts) -> tuple[list[Asset], int]:
    """The longest public classes and functions, in their files' order, and the number of the others."""
    public = [(file, s) for file in module.paths for s in facts.symbols(file) if _is_public(s.name)]
    main = sorted(public, key=lambda pair: pair[1].line - pair[1].last_line)[:_MAIN_SYMBOLS]
    main.sort(key=lambda pair: (pair[0], pair[1].line))
    return [_asset(file, symbol, facts) for file, symbol in main], len(public) - len(main)


def _asset(file: str, symbol: Symbol, facts: Facts) -> Asset:
    is_class = symbol.kind == "class"
    gap = " " if symbol.signature[:1].isalpha() else ""
    declaration = f"{'class ' * is_class}{symbol.name}{gap}{symbol.signature}"
    methods = list(_methods(symbol, facts.symbols(file))) if is_class else []
    return Asset(file, symbol.line, symbol.name, declaration, one_line(symbol.doc, _DOC_LENGTH), methods)


def _methods(holder: Symbol, symbols: tuple[Symbol, ...]) -> Iterator[str]:
    prefix = f"{holder.name}."
    inside = (symbol for symbol in symbols if holder.line <= symbol.line <= holder.last_line)
    names = (symbol.name.removeprefix(prefix) for symbol in inside if symbol.kind == "function")
    return filter(_is_public, names)


def _is_public(name: str) -> bool:
    return "." not in name and "#" not in name and not name.startswith("_")
