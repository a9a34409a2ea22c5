"""The output folder's .gitattributes."""

from codecs import BOM_UTF8

from archmap.lib.store.conflicts import is_marker
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import DIFF_HISTORY, FORMATS, PRECISE_ANALYSIS, RECALL_HISTORY

ATTRIBUTES = ".gitattributes"
_COMMENT = "# Written by ArchMap. git keeps the lines of both sides; run `archmap PATH sync` after a merge."
# Artifacts by name, so that the registry and the user's other files conflict as usual.
_PATTERNS = (
    ATTRIBUTES,
    "0[1-9]_*.md",
    "10_*.md",
    "etl_rules/**",
    *(name for name in (*FORMATS, PRECISE_ANALYSIS, DIFF_HISTORY, RECALL_HISTORY) if "/" not in name),
)


def write_attributes(folder: OutputFolder) -> None:
    """The user's own lines come last, where they win."""
    ours = [_COMMENT, *(f"/{pattern} text eol=lf merge=union" for pattern in sorted(_PATTERNS))]
    own = [line.encode() for line in ours]
    found = (folder.read(ATTRIBUTES) or b"").removeprefix(BOM_UTF8).splitlines()
    others = [line for line in found if line not in own and not is_marker(line)]
    folder.write(ATTRIBUTES, b"\n".join([*own, *others, b""]))
