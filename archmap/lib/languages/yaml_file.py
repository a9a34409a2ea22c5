"""YAML, read as a stream of events: aliases are never expanded, and no tag is constructed."""

import re

import yaml

from archmap.lib.languages.reading import Reading
from archmap.lib.model.facts import DESCRIBED

# A whole document, or a part of one that holds paths.
_OPENAPI = re.compile(r"""(?m)^"?(?:openapi|swagger)"?: *["']?\d|^ *["']?/\S*:\s+(?:get|post|put|patch|delete):\s*$""")


def read(text: str, reading: Reading) -> None:
    callee = DESCRIBED if _OPENAPI.search(text) else ""
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent) and event.start_mark is not None:
                for word in event.value.split()[:40]:
                    reading.mention(word, event.start_mark.line + 1, callee)
    except yaml.YAMLError as error:
        if "{{" not in text and "{%" not in text:  # a template, such as a Helm chart, is not YAML yet
            mark = getattr(error, "problem_mark", None)
            reading.fault_line = mark.line + 1 if mark else 1
