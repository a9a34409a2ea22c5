"""Which of the project's YAML files a path in the code names."""

import re
from functools import cache

from archmap.lib.etl.documents import Document, read_document
from archmap.lib.etl.project import Project
from archmap.lib.model.facts import HOLE
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import folders_above, joined, name_of

ROOT = "/<project>"  # where `__file__` is taken to be


def names_yaml(text: str) -> bool:
    return text.lower().endswith((".yaml", ".yml"))


def pattern_of(text: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, re.split(f"[{HOLE}*]+", text))))


class YamlFiles:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.paths = [path for path in project.manifest.files if language_of(path) == "YAML"]
        self.document = cache(self._document)
        self.named = cache(self._named)

    def _document(self, path: str) -> Document:
        return read_document(path, self._project.read(path))

    def _named(self, text: str, reader: str) -> list[str]:
        """The files that share the longest ending with a path; of those, the nearest to the code that reads it."""
        if text.startswith(ROOT) and (exactly := joined("", text[len(ROOT) + 1 :])) in self.paths:
            return [exactly]
        parts = [part for part in text.replace(ROOT, HOLE).replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if not parts or not names_yaml(parts[-1]):
            return []
        pattern = pattern_of(parts[-1])
        found = [path for path in self.paths if pattern.fullmatch(name_of(path))]
        is_any_name = not parts[-1].rpartition(".")[0].strip(f"{HOLE}*")
        for depth in range(2, len(parts) + 1):
            inside = [path for path in found if path.split("/")[-depth:][:1] == [parts[-depth]]]
            if not inside:
                break
            found, is_any_name = inside, False
        if is_any_name:
            return []
        if HOLE in parts[-1] or "*" in parts[-1] or len(found) < 2:
            return found
        beside = (f"{folder}/" if folder else "" for folder in folders_above(reader))
        known = "/".join(parts).rpartition(HOLE)[2].lstrip("/")
        # Under an unknown folder, such as one an environment, every file of that name may be meant.
        exact = [] if HOLE in "".join(parts[1:]) else [f + known for f in beside if f + known in found]
        return exact or found
