"""Which test files reach which functions: those that a test names, and all that they call."""

import re
from collections.abc import Collection

from archmap.lib.etl.calls import CallGraph
from archmap.lib.etl.project import Project
from archmap.lib.graph import closure, reverse
from archmap.lib.model.index import file_of, function_id
from archmap.lib.model.paths import child, folders_above
from archmap.lib.model.syntax import short_name


def tests_reaching(project: Project, graph: CallGraph, functions: Collection[str]) -> dict[str, list[str]]:
    edges, files = project.imports.files, project.manifest.files
    callers = graph.callers_of(functions)  # only these can lead to one of the functions
    homes = {file_of(id) for id in callers}
    importers = closure(reverse(edges), sorted(homes))
    found: dict[str, list[str]] = {id: [] for id in functions}
    for test in project.manifest.with_role("test"):
        starts = [api.function for api in graph.index.apis if test in api.tested_by]
        own = [test, *(child(folder, "conftest.py") for folder in folders_above(test))]
        if any(path in importers for path in own):
            imported = closure(edges, own)
            helpers = [path for path in edges.get(test, ()) if files[path].role == "support"]
            words = set(re.findall(r"\w+", " ".join(map(project.read, (test, *helpers)))))
            starts += [
                function_id(path, symbol.name)
                for path in homes & imported.keys()
                for symbol in project.functions(path)
                if _is_named(symbol.name, words)
            ]
        for id in graph.reached(starts) & found.keys():
            found[id].append(test)
    return found


def _is_named(dotted: str, words: set[str]) -> bool:
    name = short_name(dotted)
    is_implicit = name.endswith("__") or name == "constructor"
    return (dotted.partition(".")[0] if is_implicit else name) in words
