"""YAML files as keys with their lines and values. No tag is constructed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from archmap.lib.model.problems import N_, Malformed, Problem
from archmap.lib.model.yaml_text import compose_all

KeyPath = tuple[str, ...]

_MAX_NODES = 200_000  # more would flood the reports
_MERGE = "tag:yaml.org,2002:merge"
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


@dataclass
class Document:
    """Every document of one file, merged. A list is a leaf."""

    children: dict[KeyPath, dict[str, None]] = field(default_factory=lambda: {(): {}})  # of each mapping
    values: dict[KeyPath, Any] = field(default_factory=dict)  # of each leaf
    lines: dict[KeyPath, int] = field(default_factory=dict)
    origins: dict[KeyPath, int] = field(default_factory=dict)  # leaves that an alias copies share an origin
    problem: Problem | None = None

    def leaves(self, path: KeyPath = ()) -> Iterator[KeyPath]:
        if path in self.values:
            yield path
        for name in self.children.get(path, ()):
            yield from self.leaves((*path, name))


def read_document(path: str, text: str) -> Document:
    reader = _Reader()
    try:
        for root in compose_all(text):
            if isinstance(root, yaml.MappingNode):
                reader.add(root, ())
    except (Malformed, RecursionError, OverflowError) as error:
        line, cause = (error.line, error.cause.text) if isinstance(error, Malformed) else (1, "")
        sentence = N_("does not parse as YAML; its keys are left out of the ETL reports")
        return Document(problem=Problem("etl-bad-yaml", sentence, path, line, advice=cause))
    return reader.document


class _Reader:
    def __init__(self) -> None:
        self.document = Document()
        self._budget = _MAX_NODES
        self._scalars = yaml.constructor.SafeConstructor()

    def add(self, mapping: yaml.MappingNode, path: KeyPath) -> None:
        document = self.document
        for name, (key, node) in self._entries(mapping).items():
            inner = (*path, name)
            document.children.setdefault(path, {})[name] = None
            document.lines[inner] = key.start_mark.line + 1
            if isinstance(node, yaml.MappingNode) and node.value:
                self.add(node, inner)
            else:
                document.values[inner] = self._value(node)
                document.origins[inner] = node.start_mark.index

    def _entries(self, mapping: yaml.MappingNode) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own = {}
        for key, node in mapping.value:
            self._spend()
            if key.tag == _MERGE:
                for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
                    if isinstance(source, yaml.MappingNode):
                        merged = self._entries(source) | merged
            elif isinstance(key, yaml.ScalarNode):
                own[key.value] = (key, node)
        return merged | own

    def _value(self, node: yaml.Node) -> Any:
        self._spend()
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return {key: self._value(item) for key, (_, item) in self._entries(node).items()}
        value = self._scalar(node)
        if value is None or isinstance(value, bool):
            return value
        return f"{node.tag} {value}" if node.tag.startswith("!") else value

    def _scalar(self, node: yaml.Node) -> Any:
        try:
            value = self._scalars.construct_object(node) if node.tag in _PLAIN_TAGS else node.value
        except (ValueError, KeyError):
            return node.value
        return node.value if isinstance(value, float) and not math.isfinite(value) else value

    def _spend(self) -> None:
        self._budget -= 1
        if self._budget < 0:
            raise OverflowError
