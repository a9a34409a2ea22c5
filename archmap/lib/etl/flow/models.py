"""The constructors that dataclasses, pydantic and their kind generate from fields."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import FIELD_TYPES
from archmap.lib.etl.flow.values import Arguments, Atom, Instance, Key, Type, Value, join, union, unsure
from archmap.lib.etl.flow.yaml_files import names_yaml
from archmap.lib.model.code import Assign, Call, Const, Function, Name, Node, walk
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.syntax import decorator_names, last_name, names_in

if TYPE_CHECKING:
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.loading import Loading
    from archmap.lib.etl.flow.objects import Objects

_MODEL_VALIDATORS = {"model_validator", "root_validator"}
_MAPPING_TYPES = {"dict", "Dict", "Mapping"}


class Models(Part):
    containers: Containers
    effects: Effects
    loading: Loading
    objects: Objects

    def fill(self, made: Instance, arguments: Arguments) -> None:
        """The constructor that a dataclass, a model or a library's class supplies."""
        if self.objects.extends_library(made.type):
            self.effects.escape(arguments.everything())
        sources = self.objects.member(made, "model_config") or ()
        if paths := tuple(atom for atom in sources if isinstance(atom, str) and names_yaml(atom)):
            arguments = Arguments(arguments.positional, dict(arguments.keywords), arguments.unplaced)
            self.containers.splat(arguments, self.loading.load(paths))  # pydantic-settings' `yaml_file`
        fields = {name: (owner, node) for owner in self.objects.mro(made.type)[::-1] for name, node in _fields(owner)}
        given = {_plain(name): value for name, value in arguments.keywords.items()}
        for position, (name, (owner, node)) in enumerate(fields.items()):
            spellings = dict.fromkeys(map(_plain, (name, *_aliases(node))))
            value = union((arguments.at(position), *(given.get(spelling, ()) for spelling in spellings)))
            for key in (
                atom for atom in value if isinstance(atom, Key) and atom.sure and self.containers.is_leaf(atom)
            ):
                self.heap.note("read", key, SourceLine(owner.path, node.line))
            absent = (Key(key.file, (*key.path, name), key.sure) for key in arguments.splatted if isinstance(key, Key))
            value = value or join(
                arguments.unplaced, tuple(key for key in absent if self.containers.is_mapping(_parent(key)))
            )
            self.containers.store(made, name, union(self._as_declared(atom, owner, name, node) for atom in value))
        extra = {name: value for name, value in arguments.keywords.items() if name not in fields}
        is_validated = bool(extra) and any(map(_validates_input, self.objects.mro(made.type)))
        for name, value in extra.items():
            self.containers.store(made, name, value)  # a model may allow extra fields
            if is_validated:
                self.effects.lose(value)
        if not fields:
            self.effects.lose(union((*arguments.positional, arguments.unplaced)))
        for hook in ("__post_init__", "model_post_init", "__attrs_post_init__"):
            self.objects.dunder(made, hook, Arguments(unplaced=unsure(arguments.everything())))

    def _as_declared(self, atom: Atom, owner: Type, name: str, node: Assign) -> Value:
        """A mapping in a field whose type is a model becomes that model."""
        models = [model for model in self.heap.get(owner, FIELD_TYPES + name) if isinstance(model, Type)]
        if not models or not isinstance(atom, Key) or not self.containers.is_mapping(atom) or node.annotation is None:
            return (atom,)
        if not names_in(node.annotation) & _MAPPING_TYPES:
            return self.model_of(models, (atom,))
        by_name = self.containers.container(atom, is_list=False)
        for key, child in self.containers.children(atom).items():
            self.containers.store(by_name, key, self.model_of(models, (child,)))
        return (by_name,)

    def model_of(self, models: list[Type], mappings: Value) -> Value:
        arguments = Arguments()
        self.containers.splat(arguments, mappings)
        site = tuple(atom for atom in mappings if isinstance(atom, Key))
        return union(self.objects.construct(model, arguments, site) for model in models)


def _fields(owner: Type) -> Iterator[tuple[str, Assign]]:
    for node in owner.node.body:
        match node:
            case Assign(Name(name), value, _, annotation) if annotation or last_name(value) in (
                "ib",
                "attrib",
                "field",
            ):
                yield name, node


def _validates_input(owner: Type) -> bool:
    """A validator of the whole model may get the raw mapping, with keys that are no field."""
    methods = (node.value for node in owner.node.body if isinstance(node, Assign) and isinstance(node.value, Function))
    return any(decorator_names(method) & _MODEL_VALIDATORS for method in methods)


def _aliases(field: Assign) -> Iterator[str]:
    parts: list[Node] = [part for part in (field.annotation, field.value) if part is not None]
    for call in (node for node in walk(*parts) if isinstance(node, Call)):
        for keyword, given in call.keywords:
            if "alias" in keyword or keyword == "name":
                yield from (str(node.value) for node in walk(given) if isinstance(node, Const))


def _plain(name: str) -> str:
    """Alias generators change only the case and the separators."""
    return re.sub(r"[-_ ]", "", name).lower()


def _parent(key: Key) -> Key:
    return Key(key.file, key.path[:-1])
