"""What a plug-in is given when a framework declares things in files that are not code."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import yaml
from msgspec import msgpack
from xxhash import xxh3_64_hexdigest

from archmap.lib.model import yaml_text
from archmap.lib.model.findings import Finding, Needs, Note
from archmap.lib.model.index import function_id
from archmap.lib.model.manifest import Manifest, ReadText, is_python
from archmap.lib.model.problems import Malformed

T = TypeVar("T")


@dataclass(frozen=True)
class Files:
    manifest: Manifest
    tables: Collection[str]  # the watched files that hold rows
    read: ReadText
    previous: Mapping[str, bytes]
    kept: dict[str, bytes] = field(default_factory=dict)  # the next run's `previous`

    def remembered(self, inputs: str, kind: type[T], compute: Callable[[], T]) -> T:
        key = xxh3_64_hexdigest(inputs.encode(errors="replace"))
        self.kept[key] = self.previous.get(key) or msgpack.encode(compute())
        return msgpack.decode(self.kept[key], type=kind)

    def mapping(self, path: str) -> dict[Any, Any]:
        """Empty for a file that does not parse, which has a warning of its own."""
        try:
            found = yaml_text.load(self.read(path))
        except Malformed:
            return {}
        return found if isinstance(found, dict) else {}

    def lines(self, path: str) -> dict[tuple[str, ...], int]:
        """Of the keys of a file that parses. An item of a list goes by its `name`."""
        lines: dict[tuple[str, ...], int] = {}
        pending: list[tuple[tuple[str, ...], yaml.Node]] = [
            ((), root) for root in yaml_text.compose_all(self.read(path))
        ]
        while pending:
            trail, node = pending.pop()
            for item in node.value if isinstance(node, yaml.SequenceNode) else ():
                names = (
                    (str(v.value) for k, v in item.value if k.value == "name")
                    if isinstance(item, yaml.MappingNode)
                    else ()
                )
                for name in names:
                    lines[*trail, name] = item.start_mark.line + 1
                    pending.append(((*trail, name), item))
            for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
                lines[*trail, str(key.value)] = key.start_mark.line + 1
                pending.append(((*trail, str(key.value)), value))
        return lines

    def code_with(self, pattern: re.Pattern[str]) -> list[str]:
        """The Python files of any role whose text holds it."""
        return [path for path in self.manifest.files if is_python(path) and pattern.search(self.read(path))]


def noted(finding: Finding, path: str, line: int = 1) -> Note:
    return Note(finding, function_id(path, ""), line)


def run_by(runners: Collection[str], paths: Collection[str]) -> Iterator[Note]:
    """Code that starts a framework loads files that it does not import."""
    return (noted(Needs(path, runs_it=True), runner) for runner in runners if runner not in paths for path in paths)
