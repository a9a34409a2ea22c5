"""What a language's reader returns."""

from msgspec import Struct

from archmap.lib.model.code import Node
from archmap.lib.model.facts import HOLE, Import, Mention, Reference, Symbol
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import SchemaChange
from archmap.lib.model.secrets import shortened

_SUMMARY_LENGTH = 300
_MENTION_LENGTH = 300
# The script or module that a command runs, or that a snippet for `python -c` imports.
COMMAND = lazy(
    rf"(?:(?:npx|\w+ run) )?(?:python[\d.]*|node|tsx|ts-node|{HOLE}) (?:-\S+ )*([\w./{HOLE}-]+\.\w+)"
    r"|(?:from|import) (\w+\.[\w.]+)(?: import |;)"
)


class Reading(Struct):
    doc: str = ""
    frame: str = ""
    fault_line: int = 0  # of the first syntax error
    imports: list[Import] = []
    symbols: list[Symbol] = []
    mentions: list[Mention] = []
    links: list[Mention] = []
    references: list[Reference] = []
    code: tuple[Node, ...] = ()
    units: dict[str, str] = {}
    schema: list[SchemaChange] = []
    exported: list[str] = []  # by a declaration, which `code` keeps as a plain one
    directives: set[str] = set()
    secrets: list[str] = []

    def mention(self, text: str, line: int, callee: str = "") -> None:
        if " " in text and (command := COMMAND.match(text)):
            text, callee = command[1] or command[2], "run"
        is_dotted = "/" in text or "." in text or ":" in text
        if is_dotted and len(text) <= _MENTION_LENGTH and len(text.split(None, 1)) == 1:
            self.mentions.append(Mention(text, line, callee))


def one_line(text: str) -> str:
    """A signature or a summary, as reports quote it."""
    return shortened(text, _SUMMARY_LENGTH)


def first_paragraph(doc: str) -> str:
    lines: list[str] = []
    for line in map(str.strip, doc.strip().splitlines()[:12]):
        if not line.strip("=-~*#") or line.startswith(("@", ":param", "Args:")):
            if lines:
                break
        else:
            lines.append(line)
    return one_line(" ".join(lines))
