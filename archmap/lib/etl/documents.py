"""YAML files as keys with their lines and values. No tag is constructed, and secrets are masked as they are read."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.secrets import MASK, is_secret_name, masked

KeyPath = tuple[str, ...]

_MAX_NODES = 200_000  # aliases can multiply a small file without limit
_MERGE = "tag:yaml.org,2002:merge"
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_PLACEHOLDER = re.compile(r"\$\{[\w.:]+\}|\$\w+")
_SECRET_KEY = re.compile(r"(?i)(?:^|[_.-])(?:secrets|passwords|(?:api|access)[_-]?(?:keys|tokens)|(?:key|secret)_id)$")
_ACCOUNT_KEY = re.compile(r"(?i)(?:account|app|auth|client|license|master|service|subscription|admin)[_-]?key$")
_KEY_OF_A_SERVICE = re.compile(r"(?i)(?:^|[_.-])key$")
_RANDOM_LOOKING = re.compile(r"(?=.*\d)[\w+/=-]{16,}")
_INLINE_SECRET = re.compile(r"(?i)(\b(?:password|passwd|pwd|secret|token|accountkey)\s*=\s*)[^\s;&$]+")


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
        for root in yaml.compose_all(text, yaml.SafeLoader):
            if isinstance(root, yaml.MappingNode):
                reader.add(root, (), is_secret=False)
    except (yaml.YAMLError, RecursionError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        sentence = N_("does not parse as YAML; its keys are left out of the ETL reports")
        return Document(problem=Problem("etl-bad-yaml", sentence, path, mark.line + 1 if mark else 1))
    return reader.document


class _Reader:
    def __init__(self) -> None:
        self.document = Document()
        self._budget = _MAX_NODES
        self._scalars = yaml.constructor.SafeConstructor()

    def add(self, mapping: yaml.MappingNode, path: KeyPath, *, is_secret: bool) -> None:
        document = self.document
        for name, (key, node) in self._entries(mapping).items():
            inner = (*path, name)
            document.children.setdefault(path, {})[name] = None
            document.lines[inner] = key.start_mark.line + 1
            if isinstance(node, yaml.MappingNode) and node.value:
                self.add(node, inner, is_secret=is_secret or _holds_secrets(name))
            else:
                document.values[inner] = self._value(node, name, is_secret)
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

    def _value(self, node: yaml.Node, name: str, is_secret: bool) -> Any:
        self._spend()
        is_secret = is_secret or _holds_secrets(name)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, name, is_secret) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            entries = {key: item for key, (_, item) in self._entries(node).items()}
            label = str(entries["name"].value) if "name" in entries else ""  # `- {name: DB_PASSWORD, value: ...}`
            return {k: self._value(item, label if k == "value" else k, is_secret) for k, item in entries.items()}
        value = self._scalar(node)
        if value is None or isinstance(value, bool):
            return value
        value = safe_value(name, value, is_secret=is_secret)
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


def safe_value(name: str, value: Any, *, is_secret: bool = False) -> Any:
    """A parameter's value as it may be shown. A bare `${VAR}` holds no secret."""
    is_secret = is_secret or _holds_secrets(name)
    if isinstance(value, dict):
        return {str(key): safe_value(str(key), item, is_secret=is_secret) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [safe_value(name, item, is_secret=is_secret) for item in value]
    if value in (None, "") or isinstance(value, bool) or _PLACEHOLDER.fullmatch(str(value)):
        return value
    if is_secret or (_KEY_OF_A_SERVICE.search(name) and _RANDOM_LOOKING.fullmatch(str(value))):
        return MASK
    return value if isinstance(value, int | float) else _INLINE_SECRET.sub(rf"\g<1>{MASK}", masked(str(value)))


def _holds_secrets(name: str) -> bool:
    return is_secret_name(name) or bool(_SECRET_KEY.search(name) or _ACCOUNT_KEY.search(name))
