"""The resolved imports of a project."""

from msgspec import Struct

from archmap.lib.model.problems import Problem


class FileImports(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a business file imports, each with its first line. A file stands under the earliest way to load it."""

    eager: dict[str, int] = {}
    lazy: dict[str, int] = {}  # inside a function, or by `import()`
    types: dict[str, int] = {}  # only for a type checker
    libraries: dict[str, int] = {}  # the language's own too

    @property
    def files(self) -> dict[str, int]:
        return self.eager | self.lazy | self.types


class ImportGraph(Struct, frozen=True):
    files: dict[
        str, tuple[str, ...]
    ]  # importer -> imported, both sorted; every Python, JS, TS, Vue and Svelte file is a key
    packages: dict[str, tuple[str, ...]]  # business file -> the third-party packages that it imports
    unresolved: tuple[Problem, ...]
    # importer -> the other files that can answer its imports: a declaration's script, another condition or platform
    alternatives: dict[str, tuple[str, ...]] = {}
    layout: str = ""  # a digest of all that decides how a name resolves
    business: dict[str, FileImports] = {}
    has_bundles: bool = False  # whether a built file is imported whose source is not known
    # importer -> the files that it imports, and of which a build tool hands it more names than it asks for
    beyond: dict[str, tuple[str, ...]] = {}
