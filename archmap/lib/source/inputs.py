"""The files that are not mapped, but steer a result."""

import re
from collections.abc import Collection, Iterator

from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import child, folder_of, joined, name_of
from archmap.lib.model.regexes import lazy

_INPUT_NAME = lazy(
    r"(?i)(?:[tj]sconfig.*\.json|package\.json|jest\.config\.json|coverage-tiers\.json|archmap\.ya?ml"
    r"|\.babelrc(?:\.json)?|(?:babel\.config|lerna|rush)\.json"
    r"|pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(?:ini|toml)|(?:requirements|constraints).*\.(?:txt|in)|Pipfile"
    r"|(?:poetry|uv|pdm|Pipfile|yarn|bun)\.lock|package-lock\.json|pnpm-lock\.yaml|readme(?:\.md|\.rst)?)"
)
_EXTENDS = lazy(r'"extends"\s*:\s*(\[[^]]*]|"[^"]*")')
_PACKAGE = lazy(r'"((?:@[\w.-]+/)?\w[\w.-]*)[^"]*"')
_NAME = lazy(r'"name"\s*:\s*"([^"]*)"')
_CATALOGUE = lazy(r"(?i)(?:^|[/._-])(?:en|fr|zh)(?:[_-][a-z]{2,4})?(?:/|\.(?:po|json)$)")


def is_input(path: str, name: str) -> bool:
    if name.endswith((".po", ".json")) and _CATALOGUE.search(path):
        return True
    return _INPUT_NAME.fullmatch(name) is not None or (name.endswith(".txt") and "requirements/" in path)


def is_lookalike(path: str, read: ReadText) -> bool:
    """Rows of data, such as a Django fixture for a model called Package."""
    return name_of(path) == "package.json" and read(path).lstrip().startswith("[")


def linked_configs(paths: list[str], read: ReadText, watched: Collection[str]) -> Iterator[str]:
    """The files that these tsconfigs extend or refer to, which may have any name."""
    names = set()
    for path in paths:
        text = read(path)
        for relative in re.findall(r'"(\.{1,2}/[^"*\n]+)"', text):
            target = joined(folder_of(path), relative)
            yield target if target.endswith(".json") else f"{target}.json"
        names.update(_PACKAGE.findall("".join(_EXTENDS.findall(text))))
    # A package's `exports` can give its files any name, so each one that looks like a tsconfig counts.
    manifests = (path for path in (watched if names else ()) if name_of(path) == "package.json")
    homes = tuple(child(folder_of(path), "") for path in manifests if names.intersection(_NAME.findall(read(path))))
    documents = (path for path in (watched if homes else ()) if path.endswith(".json") and path.startswith(homes))
    yield from (path for path in documents if re.search('"(?:compilerOptions|extends)"', read(path)))
