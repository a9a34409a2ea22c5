"""The paths that Python, JS and TS code puts together, such as `Path(__file__).parent / "data" / name`.

Tests are never lowered, so these are read from the syntax tree, starting only at words that suggest a path.
"""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node as Syntax

from archmap.lib.model.facts import HOLE, OWN_FILE, SOME_ROOT, Reference
from archmap.lib.model.regexes import lazy, matches_at, offsets_of

_TEMPORARY = "\ufffb"  # a folder that is made at run time
_LONGEST_EXPRESSION = 600
_MOST_VARIABLES = 4  # followed from one expression

_JOINS = ("join", "joinpath", "resolve", "Path", "PurePath", "PosixPath", "pathJoin", "joinPath")
_KEEPS = ("abspath", "realpath", "normpath", "normalize", "absolute", "as_posix", "fileURLToPath", "pathToFileURL")
_CONVERTS = ("str", "fspath", "toString", "format")
_OPENS = ("open", "readFile", "readFileSync", "createReadStream", "copytree", "cpSync", "static", "FileSystemLoader")
_IN_PACKAGE = ("files", "get_data", "resource_filename", "resource_string", "resource_stream", "PackageLoader")
_GLOBS = ("glob", "iglob", "globSync", "globby", "globbySync")
_LISTS = {
    **dict.fromkeys(("listdir", "scandir", "iterdir", "readdir", "readdirSync", "opendir", "iter_modules"), "*"),
    **dict.fromkeys(("requireDir", "requireDirectory", "requireAll"), "*"),
    **dict.fromkeys(("walk", "walk_packages"), "**"),
}
_RENDERS = ("render", "Render", "renderFile", "renderView", "renderAsync", "view", "viewAsync")
_WORKING_FOLDER = ("cwd", "getcwd")
_STARTS = (*_JOINS, *_OPENS, *_IN_PACKAGE, *_GLOBS, *_LISTS, *_RENDERS, "rglob", "with_name", "URL")
# A pattern that starts with a fixed character is searched for many times faster, so some are matched on reversed text.
_CALL_REVERSED = lazy(rb"\((?:%b)\b(?!\.[\"'`])" % "|".join(_STARTS)[::-1].encode())
_OWN_PLACE = (b"__file__", b"__dirname", b"import.meta.dir")
_STRING_APPENDED = [lazy(rb"""%b ?f?["'`][\w./*{-]""" % sign) for sign in (rb"\+", b"/")]
_STRING_EXTENDED_REVERSED = lazy(rb"""\+ ?["'`][\w/-]""")
_FOLDER_WORDS = (b"dir", b"folder", b"location", b"cwd")
_FOLDER_SETTING = lazy(rb"""(?i)(?:dir|directory|folder|location|cwd)["']?(?: ?[:=] ?|, )["']([\w./-]+)["']""")
_ASSIGNMENT = lazy(rb"\n[ \t]*+(?:export )?(?:const |let |var )?(\w++) *+(?::[^=\n]++)?=(?!=)")
_NAMES_TEMPORARY = lazy(r"(?i)te?mp(?!l)|out(?:put)?_?(?:dir|path)|dest|home")
_NAMES_ROOT = lazy(r"(?i:root|base|here|project)|^[A-Z_]+$|__path__")
_STRINGS = ("string", "template_string", "concatenated_string")
_WRAPPERS = ("parenthesized_expression", "interpolation", "template_substitution", "list", "non_null_expression")
_CALLS = ("call", "call_expression", "new_expression")


def path_references(root: Syntax, source: bytes) -> Iterator[Reference]:
    reader, done = _Paths(root, source), set()
    for offset in _suggestive_offsets(source):
        node = reader.expression_at(offset)
        if node is not None and node.id not in done:
            done.add(node.id)
            yield from reader.references(node)
    for match in matches_at(_FOLDER_SETTING, source, offsets_of(_FOLDER_WORDS, source.lower())):
        if node := root.descendant_for_byte_range(*match.span(1)):
            yield from _reference(match[1].decode(), node) if "string" in node.type else ()


def _suggestive_offsets(source: bytes) -> Iterator[int]:
    backwards = source[::-1]
    for pattern in (_CALL_REVERSED, _STRING_EXTENDED_REVERSED):
        yield from (len(source) - found.end() for found in pattern.finditer(backwards))
    for pattern in _STRING_APPENDED:
        yield from (found.start() for found in pattern.finditer(source))
    yield from offsets_of(_OWN_PLACE, source)


class _Paths:
    def __init__(self, root: Syntax, source: bytes) -> None:
        self._root = root
        self._source = source
        self._followed = 0

    def expression_at(self, offset: int) -> Syntax | None:
        """The largest expression around a place that still spells a path."""
        node, found = self._root.descendant_for_byte_range(offset, offset + 1), None
        tries = 3  # a word lies that far below the call or operation that it belongs to
        while node is not None and tries and node.end_byte - node.start_byte <= _LONGEST_EXPRESSION:
            if self._value(node) is not None:
                found, tries = node, 3
            elif found is not None and node.type not in (
                "argument_list",
                "arguments",
                "attribute",
                "member_expression",
            ):
                break
            else:
                tries -= 1
            node = node.parent
        return found

    def references(self, node: Syntax) -> Iterator[Reference]:
        line = self._source[self._source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        if b"sys.path" not in line:  # a folder on the import path is not thereby loaded
            is_rendered = node.type in _CALLS and self._callee(node)[1] in _RENDERS
            yield from _reference(self._value(node) or "", node, is_rendered=is_rendered)

    def _text(self, node: Syntax | None) -> str:
        return "" if node is None else self._source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def _value(self, node: Syntax) -> str | None:
        """None for what is no part of a path."""
        kind = node.type
        if kind in _STRINGS:
            return "".join(self._piece(part, at == 0) for at, part in enumerate(_contents(node)))
        if kind in _WRAPPERS:
            return self._base(node.named_children[0]) if node.named_child_count == 1 else None
        if kind in ("binary_operator", "binary_expression"):
            return self._operation(node)
        if kind in _CALLS:
            return self._call(node)
        if kind in ("identifier", "attribute", "member_expression", "subscript"):
            return self._place(node)
        return None

    def _piece(self, node: Syntax, is_first: bool) -> str:
        if node.type in ("string_content", "string_fragment"):
            return self._text(node)
        return self._base(node) if is_first else self._part(node)

    def _part(self, node: Syntax | None) -> str:
        """Further along a path, a variable may be a parameter with any value."""
        return (self._value(node) or "") if node is not None and node.type in _STRINGS else HOLE

    def _base(self, node: Syntax | None) -> str:
        if node is None:
            return HOLE
        if (value := self._value(node)) is not None:
            return value
        if node.type == "identifier" and (value := self._assigned(node)):
            return value
        name = self._text(node)
        is_root = _NAMES_ROOT.search(name.rpartition(".")[2])
        return _TEMPORARY if _NAMES_TEMPORARY.search(name) else SOME_ROOT if is_root else HOLE

    def _place(self, node: Syntax) -> str | None:
        text = self._text(node)
        if text in ("__file__", "__filename", "import.meta.url", "import.meta.filename"):
            return OWN_FILE
        if text in ("__dirname", "__path__", "import.meta.dirname", "import.meta.dir"):
            return f"{OWN_FILE}/.."
        owner = node.child_by_field_name("object")
        if text.endswith((".parent", ".pathname", ".href")):
            return self._base(owner) + "/.." * text.endswith(".parent")
        if node.type == "subscript" and (found := re.search(r"\.parents\[(\d)\]$", text)):
            return self._base(node.named_children[0].child_by_field_name("object")) + "/.." * (int(found[1]) + 1)
        return None

    def _operation(self, node: Syntax) -> str | None:
        left, operator, right = map(node.child_by_field_name, ("left", "operator", "right"))
        match self._text(operator):
            case "/":
                return f"{self._base(left)}/{self._part(right)}"
            case "+":
                return self._base(left) + self._part(right)
        return None

    def _callee(self, node: Syntax) -> tuple[Syntax | None, str]:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        owner = function.child_by_field_name("object") if function is not None else None
        return owner, self._text(function.named_children[-1] if function and owner else function)

    def _call(self, node: Syntax) -> str | None:
        owner, name = self._callee(node)
        given = node.child_by_field_name("arguments")
        arguments = [
            a for a in (given.named_children if given else ()) if a.type not in ("comment", "keyword_argument")
        ]
        first = arguments[0] if arguments else None
        is_method = owner is not None and not re.search(r"(?:^|\.)(?:path|posix|glob|os|pathlib)$", self._text(owner))
        if name in _WORKING_FOLDER:
            return SOME_ROOT
        if name in _JOINS and first is not None:
            if is_method and name != "joinpath" and len(arguments) < 2:
                return None  # of a list or a promise
            start = [self._base(owner)] if name == "joinpath" else [self._base(arguments.pop(0))]
            return "/".join([*start, *map(self._part, arguments)])
        if name in (*_KEEPS, *_CONVERTS, "resolve"):
            return self._base(owner if first is None or name == "format" else first)
        if name in ("dirname", "with_name"):
            return f"{self._base(first)}/.." if name == "dirname" else f"{self._base(owner)}/../{self._part(first)}"
        if name == "URL" and len(arguments) == 2:
            return f"{self._base(arguments[1])}/../{self._part(first)}"
        if name in _LISTS and (name != "walk" or self._text(owner) != "ast"):
            return f"{self._base(first or owner)}/{_LISTS[name]}"
        if name in (*_GLOBS, "rglob") and first is not None:
            start_text = f"{self._base(owner)}/{'**/' * (name == 'rglob')}"
            return start_text + self._part(first) if is_method else self._base(first)
        if name in _IN_PACKAGE and first is not None:
            is_own = self._text(first) in ("__name__", "__package__")
            package = f"{OWN_FILE}/.." if is_own else self._part(first).replace(".", "/")
            return "/".join([package, *map(self._part, arguments[1:])])
        is_spelled = first is not None and (first.type in _STRINGS or first.type.startswith("binary"))
        return self._base(first) if name in (*_OPENS, *_RENDERS) and is_spelled else None

    def _assigned(self, name: Syntax) -> str | None:
        """The value of the last assignment to a variable above its use."""
        offsets = self._assignments.get(self._text(name).encode(), [])
        before = bisect_left(offsets, self._source.rfind(b"\n", 0, name.start_byte))
        target = self._root.descendant_for_byte_range(offsets[before - 1], offsets[before - 1] + 1) if before else None
        statement = target.parent if target is not None and self._followed < _MOST_VARIABLES else None
        value = statement and (statement.child_by_field_name("right") or statement.child_by_field_name("value"))
        if value is None or value.end_byte - value.start_byte > _LONGEST_EXPRESSION:
            return None
        self._followed += 1
        try:
            return self._base(value)
        finally:
            self._followed -= 1

    @cached_property
    def _assignments(self) -> dict[bytes, list[int]]:
        offsets: dict[bytes, list[int]] = {}
        for match in _ASSIGNMENT.finditer(b"\n" + self._source):
            offsets.setdefault(match[1], []).append(match.start(1) - 1)
        return offsets


def _contents(string: Syntax) -> list[Syntax]:
    return [part for part in string.named_children if part.type not in ("string_start", "string_end")]


def _reference(text: str, node: Syntax, *, is_rendered: bool = False) -> Iterator[Reference]:
    if _TEMPORARY in text or "://" in text or "\n" in text or not re.search(rf"[\w*]|{OWN_FILE}.*{HOLE}", text):
        return
    start = text[0] if text[0] in (OWN_FILE, SOME_ROOT) else ""
    rest = re.sub(f"[{OWN_FILE}{SOME_ROOT}]", HOLE, text.removeprefix(start))
    spelled = f"{start}/{posixpath.normpath(rest.lstrip('/'))}" if start else posixpath.normpath(rest)
    yield Reference(spelled, node.start_point[0] + 1, "template" if is_rendered else "path")
