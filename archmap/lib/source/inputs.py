"""The files that are not mapped, but steer a result."""

import re
from collections.abc import Iterator

from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import folder_of, joined, name_of

_INPUT_NAME = re.compile(
    r"(?i)(?:[tj]sconfig.*\.json|package\.json|jest\.config\.json|coverage-tiers\.json|archmap\.ya?ml"
    r"|pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(?:ini|toml)|(?:requirements|constraints).*\.(?:txt|in)|Pipfile"
    r"|(?:poetry|uv|pdm|Pipfile|yarn|bun)\.lock|package-lock\.json|pnpm-lock\.yaml|readme(?:\.md|\.rst)?)"
)
_CATALOGUE = re.compile(r"(?i)(?:^|[/._-])(?:en|fr|zh)(?:[_-][a-z]{2,4})?(?:/|\.(?:po|json)$)")


def is_input(path: str, name: str) -> bool:
    if name.endswith((".po", ".json")) and _CATALOGUE.search(path):
        return True
    return _INPUT_NAME.fullmatch(name) is not None or (name.endswith(".txt") and "requirements/" in path)


def is_lookalike(path: str, read: ReadText) -> bool:
    """Rows of data, such as a Django fixture for a model called Package."""
    return name_of(path) == "package.json" and read(path).lstrip().startswith("[")


def linked_configs(path: str, read: ReadText) -> Iterator[str]:
    """The files that a tsconfig extends or refers to, which may have any name."""
    for relative in re.findall(r'"(\.{1,2}/[^"*\n]+)"', read(path)):
        target = joined(folder_of(path), relative)
        yield target if target.endswith(".json") else f"{target}.json"
