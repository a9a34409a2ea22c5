"""Vue and Svelte components: both kinds of `<script>`, and the strings of the template."""

import re

from archmap.lib.languages.reading import Reading
from archmap.lib.languages.script import reader as script
from archmap.lib.model.facts import COMPONENT_TAG, HOLE, Import, Mention

# A script's text is raw up to its end tag, so no HTML parser is needed to find it.
_SCRIPT_OR_COMMENT = re.compile(
    r"""<!--.*?(?:-->|\Z)|<script((?:[^<>"']|"[^"]*"|'[^']*')*+)(?:(?<=/)>|>(.*?)(?:</script\s*>|\Z))""", re.S | re.I
)
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*["']([^"']*)""")
_PATH_IN_MARKUP = re.compile(r"""["'`](/[^\s"'`<>]+)["'`]""")
_IMPORT_IN_MARKUP = re.compile(r"""\b(?:import|require)\(\s*["']([^"'\s]+)["']\s*\)""")
_COMPONENT = re.compile(r"<([A-Z]\w*|[a-z]\w*(?:-\w+)+)")


def read(text: str, reading: Reading) -> None:
    pieces, read_to, with_jsx = [], 0, True
    for match in _SCRIPT_OR_COMMENT.finditer(text):
        attributes = dict(_ATTRIBUTE.findall(match[1] or ""))
        if "src" in attributes:
            reading.imports.append(Import(attributes["src"], text.count("\n", 0, match.start()) + 1))
        if match[2] and "json" not in attributes.get("type", ""):
            with_jsx = with_jsx and attributes.get("lang", "").lower() not in ("ts", "typescript")
            _read_markup(text, read_to, match.start(), reading)
            # Blank lines stand in for the markup, so that line numbers stay the file's own.
            pieces += ["\n" * text.count("\n", read_to, match.start(2)), match[2], ";"]
            read_to = match.end(2)
    _read_markup(text, read_to, len(text), reading)
    script.read("".join(pieces), reading, with_jsx=with_jsx)


def _read_markup(text: str, start: int, end: int, reading: Reading) -> None:
    for number, line in enumerate(text[start:end].split("\n"), text.count("\n", 0, start) + 1):
        for path in _PATH_IN_MARKUP.findall(line):
            reading.mention(re.sub(r"\$\{[^}]*\}", HOLE, path), number)
        reading.imports += (Import(found, number, kind="dynamic") for found in _IMPORT_IN_MARKUP.findall(line))
        reading.mentions += (Mention(tag, number, COMPONENT_TAG) for tag in _COMPONENT.findall(line))
