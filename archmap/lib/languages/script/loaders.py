"""The imports of a JS or TS file that its syntax tree does not show, and the functions that load a module."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from archmap.lib.model.facts import Import
from archmap.lib.model.regexes import lazy

# Their first argument names a module, which they load or locate. What they return is not simply that module.
LOADERS = {
    "require.resolve", "import.meta.resolve", "jest.requireActual", "jest.requireMock", "jest.createMockFromModule",
    "vi.importActual", "vi.importMock", "proxyquire", "proxyquire.load", "rewire", "esmock", "esmock.strict",
    "importFresh", "t.mockRequire", "t.mockImport",
}  # fmt: skip
_REQUIRE_FACTORY = lazy(rb"createRequire(?:\s+as\s+|\s*:\s*)([\w$]+)")
_QUOTED = rb"""\s*["']([^"'\s]+)["']"""
_REFERENCE = lazy(rb"///\s*<reference\s+(path|types)\s*=" + _QUOTED)
_JSDOC_TAG = lazy(rb"@import\s[^@'\"/]*?\bfrom" + _QUOTED + rb"|@(?!example\b)\w+\s*(\{(?:[^@*]|\*(?!/)|(?<=['\"])@)*)")
_IMPORT_TYPE = lazy(rb"\bimport\(" + _QUOTED)
_ANY_IMPORT = lazy(rb"(?<![\w$.])(?:from|import|(?:import|require)\s*\()" + _QUOTED)


def names_of_require(source: bytes) -> set[str]:
    """`require`, and the variables that hold what `createRequire` returned."""
    names = {b"require", b"module.require", b"__non_webpack_require__"}
    if b"createRequire" in source:
        factories = b"|".join(map(re.escape, (b"createRequire", *_REQUIRE_FACTORY.findall(source))))
        names.update(
            re.findall(
                rb"\b([\w$]+)\s*(?::\s*[\w.]+\s*)?=\s*(?:[\w$]+\.)*(?:%b)\([^\n]*?\)(?![(.])" % factories, source
            )
        )
    return {name.decode() for name in names}


def in_comments(source: bytes, root: Syntax) -> Iterator[Import]:
    """Triple-slash references, and JSDoc's `@import` and `import()` types."""
    for found in _REFERENCE.finditer(source):
        if _is_in(root, found, "comment"):
            is_bare_path = found[1] == b"path" and not found[2].startswith((b"./", b"../"))
            yield Import(
                "./" * is_bare_path + found[2].decode(errors="replace"), _line(source, found.start()), kind="type"
            )
    for tag in _JSDOC_TAG.finditer(source) if b"/**" in source else ():
        for found in (tag,) if tag[1] else _IMPORT_TYPE.finditer(source, *tag.span(2)):
            if _is_in(root, found, "comment"):
                yield Import(found[1].decode(errors="replace"), _line(source, found.start()), kind="type")


def lexed(code: bytes, root: Syntax) -> Iterator[Import]:
    """Whatever looks like an import in code without comments, since a respelling or an error can hide one."""
    for found in _ANY_IMPORT.finditer(code):
        if not _is_in(root, found, "string_fragment", "jsx_text"):
            yield Import(found[1].decode(errors="replace"), _line(code, found.start()))


def _is_in(root: Syntax, found: re.Match[bytes], *kinds: str) -> bool:
    node = root.descendant_for_byte_range(found.start(), found.start() + 1)
    return node is not None and node.type in kinds


def _line(source: bytes, position: int) -> int:
    return source.count(b"\n", 0, position) + 1
