"""Imports, exports and the top level of a file."""

from __future__ import annotations

import builtins
import re
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.values import GONE, Activation, Arguments, Key, Library, Module, Value, join, union
from archmap.lib.model.code import EVERY_NAME, EXPORT, WHOLE_MODULE
from archmap.lib.model.manifest import is_python, language_of
from archmap.lib.model.syntax import bound_names

if TYPE_CHECKING:
    from archmap.lib.etl.flow.calls import Calls
    from archmap.lib.etl.flow.frameworks import Frameworks
    from archmap.lib.etl.flow.objects import Objects

_CLASS_NAME = re.compile(r"[A-Z]+[a-z]\w*")


class Modules(Part):
    calls: Calls
    frameworks: Frameworks
    objects: Objects

    def top_level(self, path: str) -> Activation:
        def make() -> Activation:
            body = self.project.top_level(path)
            self.heap.pending[made := Activation(path, body, bound_names(body))] = None
            return made

        activation = self.heap.memo(path, make)
        self.heap.now.callees[activation] = None
        if not activation.line and activation in self.heap.pending:
            del self.heap.pending[activation]
            activation.line = 1
            self.heap.start(activation)
        return activation

    def imported(self, importer: str, specifier: str) -> Value:
        file = self.project.locate(importer, specifier)
        may_be_own = file is None and specifier.partition(".")[0] not in self.frameworks.packages
        if may_be_own and self.project.is_gone(importer, specifier):
            return (GONE,)
        if file is None:
            return (Library(specifier.removeprefix("node:")),)
        if language_of(file) == "YAML":
            self.heap.note("loaded", Key(file, ()))
            return (Key(file, ()),)
        return (Module(file, importer, specifier),)

    def lacks(self, module: Module, name: str) -> bool:
        """Whether importing this name from a Python module can only fail."""
        if self.project.may_define(module.file, name):
            return False
        inner = module.specifier.removesuffix(".") + "." + name
        is_package = module.file.endswith("__init__.py")
        return not is_package or (
            self.project.locate(module.importer, inner) is None and self.project.is_gone(module.importer, inner)
        )

    def is_undefined(self, name: str) -> bool:
        """Of a class that a Python file calls and never binds. A notebook is given objects, but no class."""
        path = self.heap.now.path
        if not is_python(path) or not _CLASS_NAME.fullmatch(name) or hasattr(builtins, name):
            return False
        return not self.project.may_bind(path, name)

    def members(self, module: Module) -> Value:
        scope = self.top_level(module.file) if module.file else None
        return union(self.heap.get(scope, name) for name in sorted(scope.names)) if scope else ()

    def exported(self, module: Module, name: str, visited: tuple[str, ...] = ()) -> Value:
        found: Value = ()
        if is_python(module.importer):
            inner = module.specifier + ("" if module.specifier.endswith(".") else ".") + name
            if (file := self.project.locate(module.importer, inner)) is not None:
                found = (Module(file, module.importer, inner),)
        if not module.file or module.file in visited:
            return found
        scope = self.top_level(module.file)
        found = union((found, self.heap.get(scope, EXPORT + name), self.heap.get(scope, name)))
        if whole := self.heap.get(scope, EXPORT + WHOLE_MODULE):
            return join(found, whole if name in (WHOLE_MODULE, "default") else self.objects.attribute(whole, name))
        if name == WHOLE_MODULE or (name == "default" and EXPORT + name not in scope.names):
            return found if EXPORT + WHOLE_MODULE in scope.names else (module,)
        if name not in scope.names and "__getattr__" in scope.names:
            found = join(found, self.calls.call(self.heap.get(scope, "__getattr__"), Arguments([(name,)]), name))
        return join(found, self.starred(scope, name, (*visited, module.file)))

    def starred(self, scope: Activation, name: str, visited: tuple[str, ...] = ()) -> Value:
        modules = self.heap.get(scope, EVERY_NAME) if EVERY_NAME in scope.names else ()
        return union(self.exported(module, name, visited) for module in modules if isinstance(module, Module))
