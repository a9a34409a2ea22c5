"""A handler's signature, for the frameworks that read a route's inputs from it."""

from collections.abc import Iterator
from typing import NamedTuple

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Function, Made, Value, package_of
from archmap.lib.model.index import Location, Parameter
from archmap.lib.plugins import shapes


class Input(NamedTuple):
    at: Frame  # in which its annotation was evaluated
    name: str
    annotation: Value
    default: Value
    has_default: bool

    def marker(self, package: str) -> Made | None:
        """The call that describes it, as its default or in `Annotated`: `Query(gt=0)`."""
        marks = (*api.markers(self.at, self.annotation), self.default)
        return next((mark for mark in reversed(marks) if type(mark) is Made and package_of(mark) == package), None)

    @property
    def core(self) -> Value:
        """Its type, or that of its items."""
        return api.item_type(self.at, self.annotation) or api.core_type(self.at, self.annotation)

    @property
    def is_structured(self) -> bool:
        structure = shapes.structure(self.at, self.annotation)
        return structure is not None and not shapes.is_enum(self.at, structure)

    def sent(self, location: Location, alias: str = "") -> Parameter:
        at, name, annotation, default, has_default = self
        return Parameter(
            alias or name,
            location,
            "" if annotation is None else shapes.type_text(annotation),
            shapes.constraints(at, name, annotation, default, has_default=has_default) + shapes.choices(at, annotation),
            shapes.fields_of(at, annotation),
        )


def inputs_of(at: Frame, function: Function) -> Iterator[Input]:
    header = api.header_frame(at, function)
    for parameter in api.own_parameters(function):
        if parameter.kind in ("plain", "keyword"):
            annotation, default = (
                None if node is None else api.evaluate(header, node)
                for node in (parameter.annotation, parameter.default)
            )
            yield Input(header, parameter.name, annotation, default, parameter.default is not None)


def return_type(at: Frame, function: Function) -> Value:
    node = function.node.returns
    return None if node is None else api.evaluate(api.header_frame(at, function), node)
