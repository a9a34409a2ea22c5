"""Signs of a reader that the analysis did not see. Each keeps a key from being called unused."""

import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property

from archmap.lib.etl.detect import is_foreign_code
from archmap.lib.etl.documents import Document, KeyPath
from archmap.lib.etl.project import Project
from archmap.lib.model.code import Attr, Call, Const, Index, walk
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.python_names import LASTING_MODULES
from archmap.lib.model.regexes import lazy
from archmap.lib.model.syntax import last_name

_IMPORT = re.compile(r"(?:from [\w.]+ )?import [\w., ]+")


class Unseen:
    def __init__(self, project: Project, holders: Collection[str]) -> None:
        """`holders` are the files that can come by a YAML value."""
        self._project = project
        self._modules = {name_of(path.removesuffix("/__init__.py")).partition(".")[0] for path in holders}
        self._other_readers = cache(self._readers)

    def reader_of_file(self, file: str, document: Document) -> SourceLine | None:
        """For a file that no load was seen for: code that looks one of its keys up, or names its folder."""
        names = (name for children in document.children.values() for name in children)
        places = (self._looked_up[name] for name in names if name in self._looked_up)
        return next(places, None) or next(self._naming(name_of(folder_of(file))), None)

    def reader_of_key(self, file: str, key: KeyPath) -> SourceLine | None:
        """A script, notebook or program that may come by the file in a way that is not followed, and spells the key."""
        *sections, name = map(re.escape, key)
        # As a member or a subscript, as `grep` looks for it, or flattened into a variable.
        spelling = lazy(rf"""(?:[.'"]|\w\$|{"_".join(sections) or "[$]"}_?){name}(?![\w-])|(?<![\w-]){name}:""")
        for path in self._other_readers(file):
            text = self._project.read(path)
            if key[-1] in text and (found := spelling.search(text)):
                return SourceLine(path, text.count("\n", 0, found.start()) + 1)
        return None

    def _readers(self, file: str) -> list[str]:
        return [path for path in self._foreign if name_of(file) in self._project.read(path)] + self._importers

    @cached_property
    def _foreign(self) -> list[str]:
        return list(filter(is_foreign_code, self._project.watched))

    @cached_property
    def _importers(self) -> list[str]:
        """Notebooks, and code whose import was not resolved, that name a module which holds YAML values."""
        project = self._project
        words = {path: " ".join(_IMPORT.findall(project.read(path))) for path in self._foreign}
        for path in filter(is_python, self._code):
            lost = (i for i in project.facts.outline(path).imports if project.locate(path, i.specifier) is None)
            words[path] = " ".join(i.specifier.rpartition(".")[2] for i in lost if i.specifier not in LASTING_MODULES)
        return [path for path, names in words.items() if self._modules & {*re.findall(r"\w+", names)}]

    def _naming(self, folder: str) -> Iterator[SourceLine]:
        for path in self._code if folder else ():
            line = 1
            for node in walk(*self._project.facts.code(path)):
                line = getattr(node, "line", 0) or line
                if isinstance(node, Const) and folder in str(node.value).rstrip("/*").split("/")[-1:]:
                    yield SourceLine(path, line)

    @cached_property
    def _code(self) -> list[str]:
        return list(filter(self._project.is_code, self._project.manifest.files))

    @cached_property
    def _looked_up(self) -> dict[str, SourceLine]:
        places: dict[str, SourceLine] = {}
        for path in self._code:
            line = 1
            for node in walk(*self._project.facts.code(path)):
                line = getattr(node, "line", 0) or line
                match node:
                    case Index(_, Const(str(name))) | Attr(_, name):
                        places.setdefault(name, SourceLine(path, line))
                    case Call(_, (Const(str(name)), *_)) if last_name(node).startswith("get"):
                        places.setdefault(name.rpartition(".")[2], SourceLine(path, line))
        return places
