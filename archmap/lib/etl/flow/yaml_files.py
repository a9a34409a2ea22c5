"""Which of the project's YAML files a path in the code names."""

import re
from functools import cache

from archmap.lib.etl.documents import Document, read_document
from archmap.lib.etl.project import Project
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.facts import HOLE
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import folders_above, joined, name_of

ROOT = "/<project>"  # where `__file__` is taken to be
_MARK = r"(?:examples?|sample|template|tmpl|dist)"
_EXAMPLE = re.compile(rf"(?i)(?<=[^/])[._-]{_MARK}(?=\.ya?ml$|$)|(?<![^/]){_MARK}[._-](?=[^/]+\.ya?ml$)")


def names_yaml(text: str) -> bool:
    return text.lower().endswith((".yaml", ".yml"))


def pattern_of(text: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, re.split(f"[{HOLE}*]+", text))))


def probe_at(place: SourceLine) -> str:
    return f"{HOLE}{place.file}:{place.line}"


def is_probe(file: str) -> bool:
    return file.startswith(HOLE)


def _exemplified(path: str) -> str:
    """`config.yaml` for `config.example.yaml`, `config.yaml.dist` or `sample_config.yaml`; else empty."""
    real = _EXAMPLE.sub("", path, count=1) if ".y" in path else path
    return real if real != path and names_yaml(real) else ""


class YamlFiles:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.paths = [path for path in project.manifest.files if language_of(path) == "YAML"]
        self.text = project.read
        # An example stands for a file that is not committed, and for nothing where that file is there.
        self.examples = {path: real for path in (*self.paths, *project.watched) if (real := _exemplified(path))}
        self._stand_ins = {real: path for path, real in self.examples.items() if real not in project.manifest.files}
        self.paths += [path for path in self._stand_ins.values() if path not in project.manifest.files]
        self.document = cache(self._document)
        self.named = cache(self._named)

    def _document(self, path: str) -> Document:
        return read_document(path, "<any>: 0" if is_probe(path) else self._project.read(path))

    def is_superseded(self, path: str) -> bool:
        return self.examples.get(path) in self._project.manifest.files

    def _named(self, text: str, reader: str) -> list[str]:
        found = self._among([*self.paths, *self._stand_ins], text, reader)
        return list(dict.fromkeys(self._stand_ins.get(path, path) for path in found))

    def _among(self, paths: list[str], text: str, reader: str) -> list[str]:
        """The files that share the longest ending with a path; of those, the nearest to the code that reads it."""
        if text.startswith(ROOT) and (exactly := joined("", text[len(ROOT) + 1 :])) in paths:
            return [exactly]
        parts = [part for part in text.replace(ROOT, HOLE).replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if not parts or not names_yaml(parts[-1]):
            return []
        pattern = pattern_of(parts[-1])
        found = [path for path in paths if pattern.fullmatch(name_of(path))]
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
