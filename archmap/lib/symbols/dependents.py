"""What depends on a file: in this tree, in the snapshot's, and by where it lies."""

from collections.abc import Collection, Iterable
from functools import cached_property

from archmap.lib.graph import closure
from archmap.lib.model.changes import Link
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import folder_of, name_of, sorted_below
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.kept_users import KeptUsers
from archmap.lib.symbols.tree import Tree

_BY_RUNNERS = ("runner", "fixtures")  # loaded for any file that holds tests, whatever the roles


class Dependents:
    def __init__(
        self, tree: Tree, links: Links, former: Iterable[tuple[str, str]], changed: Collection[str], users: KeptUsers
    ) -> None:
        """`former` holds the (dependent, dependency) pairs that only the snapshot's tree has."""
        self._users = users
        self.is_launched = users.is_launched
        self._tree = tree
        self._changed = changed
        self._importers = tree.importers
        self._others: Links = {}
        for path, outgoing in links.items():
            for link in outgoing:
                self._others.setdefault(link.file, []).append(Link(path, link.kind, link.line, link.name))
        self._former: Links = {}
        for dependent, dependency in former:
            self._former.setdefault(dependency, []).append(Link(dependent, "former"))
        self.in_question = sorted({*changed, *self._former})
        self.question = sorted(changed), self._former  # all that counts only for this run

    def of(self, path: str) -> list[Link]:
        return self.lasting(path, True) + self.passing(path, True)

    def lasting(self, path: str, with_imports: bool) -> list[Link]:
        """Those that count whatever has changed."""
        imports = [Link(file, "import") for file in self._importers.get(path, ())] if with_imports else []
        others = [link for link in self._others.get(path, ()) if link.kind != "name"]
        return self._possible(path, imports + others + self._users.of(path))

    def passing(self, path: str, with_imports: bool) -> list[Link]:
        links = self._former.get(path, [])
        if path in self._changed:
            inside = self.inside(path) if with_imports and name_of(path) == "__init__.py" else ()
            links = [*(link for link in self._others.get(path, ()) if link.kind == "name"), *links, *inside]
        return self._possible(path, links)

    def _possible(self, path: str, links: list[Link]) -> list[Link]:
        """Business code never depends on tests or their support, and a test only on one that it uses."""
        role = self._tree.role
        if role(path) == "test":
            links = [link for link in links if link.kind in ("import", "package", "file", *_BY_RUNNERS)]
        if role(path) in ("test", "support"):
            links = [link for link in links if role(link.file) != "business" or link.kind in _BY_RUNNERS]
        return links

    def closure(self) -> set[str]:
        """The changed files and all that depend on them, less the tests, which are chosen more finely."""
        tests = set(self._tree.manifest.with_role("test"))
        return set(closure(lambda path: self._file_set(path) - tests, self._changed))

    def _file_set(self, path: str) -> set[str]:
        """As `files_of`, but quicker for business code, whose importers all count."""
        is_business = self._tree.role(path) == "business"
        links = self.lasting(path, not is_business) + self.passing(path, True)
        return {link.file for link in links}.union(self._importers.get(path, ()) if is_business else ())

    def files_of(self, path: str) -> list[str]:
        return list(dict.fromkeys(link.file for link in self.of(path)))

    def inside(self, package: str) -> list[Link]:
        """Importing any module of a package runs its `__init__.py`."""
        below = sorted_below(self._paths, folder_of(package))
        return [Link(path, "package") for path in below if is_python(path) and path != package]

    @cached_property
    def _paths(self) -> list[str]:
        return sorted({*self._tree.manifest.files, *self._changed})
