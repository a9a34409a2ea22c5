"""The resources of one dbt project, from its folders and its YAML."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from msgspec import Struct

from archmap.lib.model.paths import child, folder_of, joined, name_of, suffix_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Field
from archmap.lib.plugins.pipelines.files import Files

# Each kind's settings, the older spelling last, and its default folder.
_FOLDERS = {
    "model": (("model-paths", "source-paths"), "models"),
    "seed": (("seed-paths", "data-paths"), "seeds"),
    "snapshot": (("snapshot-paths",), "snapshots"),
    "macro": (("macro-paths",), "macros"),
    "test": (("test-paths",), "tests"),
    "analysis": (("analysis-paths",), "analyses"),
}
_COMMENT = lazy(r"\{#.*?#\}", re.S)
_MACRO = lazy(r"\{%[-+]?\s*macro\s+(\w+).*?\{%[-+]?\s*endmacro\s*[-+]?%\}", re.S)
_SNAPSHOT = lazy(r"\{%-?\s*snapshot\s+(\w+)\s*-?%\}(.*?)\{%-?\s*endsnapshot", re.S)
_CONSTRAINTS = {"not_null": "not null", "unique": "unique"}  # by the test that checks it


class Reference(Struct, frozen=True, array_like=True):
    kind: Literal["ref", "source"]
    owner: str  # a project, or a source
    name: str
    version: str = ""


class Expansion(Struct, frozen=True, array_like=True):
    references: tuple[Reference, ...]
    sql: str = ""
    fault: str = ""


@dataclass(frozen=True)
class Resource:
    kind: str  # a key of `_FOLDERS`, or "source"
    name: str
    file: str
    line: int = 1
    text: str = ""
    owner: str = ""  # a table's source
    version: str = ""
    is_latest: bool = True
    described_in: str = ""
    summary: str = ""
    has_tests: bool = False  # in the file that describes it
    columns: tuple[Field, ...] = ()


class Project:
    def __init__(self, files: Files, settings_file: str) -> None:
        self._files, self.file, self.folder = files, settings_file, folder_of(settings_file)
        self._settings = files.mapping(settings_file)
        self.name = str(self._settings.get("name", self.folder))
        variables = _mapping(self._settings.get("vars"))
        self.variables = variables | _mapping(variables.get(self.name))
        self.macros: dict[str, tuple[str, str]] = {}  # each with its file and its text
        self.macro_files = self._paths("macro", ".sql")
        for path in self.macro_files:
            self.macros |= {found[1]: (path, found[0]) for found in _MACRO.finditer(uncommented(files.read(path)))}
        self.resources = list(self._in_files())
        kinds = ("model", "seed", "snapshot")
        self.properties = sorted({path for kind in kinds for path in self._paths(kind, ".yml", ".yaml")} - {self.file})
        for path in self.properties:
            self._describe(path)

    def _paths(self, kind: str, *suffixes: str) -> list[str]:
        names, default = _FOLDERS[kind]
        given = next((self._settings[name] for name in names if name in self._settings), [default])
        folders = tuple(child(joined(self.folder, str(f)), "") for f in (given if isinstance(given, list) else [given]))
        known = self._files.tables if kind == "seed" and ".csv" in suffixes else self._files.manifest.files
        return [path for path in known if path.startswith(folders) and suffix_of(path) in suffixes]

    def _in_files(self) -> Iterator[Resource]:
        read = self._files.read
        for kind in ("model", "test", "analysis"):
            for path in self._paths(kind, ".sql", *[".py"] * (kind == "model")):
                if name_of(path) != "__init__.py":
                    yield Resource(kind, _stem(path), path, text=read(path))
        for path in self._paths("seed", ".csv"):
            header = next(csv.reader([read(path).partition("\n")[0][:10_000].replace("\0", "")]), [])
            yield Resource("seed", _stem(path), path, columns=tuple(Field(name.strip()) for name in header))
        for path in self._paths("snapshot", ".sql"):
            text = uncommented(read(path))
            for found in _SNAPSHOT.finditer(text):
                yield Resource("snapshot", found[1], path, text.count("\n", 0, found.start()) + 1, found[2])

    def _describe(self, path: str) -> None:
        content = self._files.mapping(path)
        lines = self._files.lines(path) if "sources" in content or "snapshots" in content else {}
        for owner, source in _named(content.get("sources")):
            for name, table in _named(source.get("tables")):
                line = lines.get(("sources", owner, "tables", name), 1)
                self.resources.append(_described(Resource("source", name, path, line, owner=owner), table, path))
        for name, entry in _named(content.get("snapshots")):
            if "relation" in entry:
                text = f"select * from {{{{ {entry['relation']} }}}}"
                self.resources.append(Resource("snapshot", name, path, lines.get(("snapshots", name), 1), text))
        for kind in ("model", "seed", "snapshot"):
            changes: dict[str, tuple[dict[Any, Any], dict[str, Any]]] = {}
            for name, entry in _named(content.get(f"{kind}s")):
                changes |= {stem: (entry, new) for stem, new in _versions(name, entry)}
            self.resources = [
                _described(replace(r, **changes[r.name][1]), changes[r.name][0], path)
                if r.kind == kind and r.name in changes and not r.described_in
                else r
                for r in self.resources
            ]


def uncommented(text: str) -> str:
    return _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)


def _versions(name: str, entry: dict[Any, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name of each file that may define it, and what that file's resource then is."""
    listed = entry.get("versions")
    versions = {str(v["v"]): v for v in listed if "v" in _mapping(v)} if isinstance(listed, list) else {}
    latest = str(entry.get("latest_version", max(versions, key=lambda v: (len(v), v), default="")))
    yield name, {"version": latest if versions else ""}
    for version, own in versions.items():
        yield (
            str(own.get("defined_in", f"{name}_v{version}")),
            {"name": name, "version": version, "is_latest": version == latest},
        )


def _described(resource: Resource, entry: dict[Any, Any], path: str) -> Resource:
    columns = {column.name: column for column in resource.columns}
    for name, column in _named(entry.get("columns")):
        tests = column.get("data_tests") or column.get("tests")
        names = (
            str(next(iter(t), "") if isinstance(t, dict) else t) for t in (tests if isinstance(tests, list) else ())
        )
        constraints = tuple(_CONSTRAINTS[test] for test in names if test in _CONSTRAINTS)
        columns[name] = Field(name, str(column.get("data_type") or ""), constraints)
    summary = " ".join(str(entry.get("description") or "").partition("\n\n")[0].split())
    has_tests = any(
        part.get("data_tests") or part.get("tests") for part in (entry, *dict(_named(entry.get("columns"))).values())
    )
    resource = replace(resource, described_in=path, has_tests=has_tests, columns=tuple(columns.values()))
    return resource if "{{" in summary else replace(resource, summary=summary)


def _named(entries: Any) -> list[tuple[str, dict[Any, Any]]]:
    return (
        [(str(entry["name"]), entry) for entry in entries if "name" in _mapping(entry)]
        if isinstance(entries, list)
        else []
    )


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _stem(path: str) -> str:
    return name_of(path).rpartition(".")[0]
