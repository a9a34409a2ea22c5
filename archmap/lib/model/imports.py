"""The resolved imports of a project."""

from msgspec import Struct

from archmap.lib.model.problems import Problem


class ImportGraph(Struct, frozen=True):
    files: dict[
        str, tuple[str, ...]
    ]  # importer -> imported, both sorted; every Python, JS, TS, Vue and Svelte file is a key
    packages: dict[str, tuple[str, ...]]  # business file -> the third-party packages that it imports
    unresolved: tuple[Problem, ...]
    # importer -> the other files that can answer its imports: a declaration's script, another condition or platform
    alternatives: dict[str, tuple[str, ...]] = {}
    layout: str = ""  # a digest of all that decides how a name resolves
