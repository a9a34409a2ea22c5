"""The built-in methods of strings, mappings and lists."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.frameworks import INJECT
from archmap.lib.etl.flow.libraries import VALIDATORS, VIEWS
from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.values import (
    FRAGMENT,
    UNKNOWN,
    Arguments,
    Atom,
    Container,
    Instance,
    Key,
    Type,
    Value,
    join,
    texts,
    union,
    unsure,
)
from archmap.lib.etl.flow.yaml_files import names_yaml
from archmap.lib.model.facts import HOLE

if TYPE_CHECKING:
    from archmap.lib.etl.flow.calls import Calls
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.expressions import Expressions
    from archmap.lib.etl.flow.libraries import Libraries
    from archmap.lib.etl.flow.models import Models
    from archmap.lib.etl.flow.objects import Objects

_COPIES = {"copy", "dict", "model_dump", "model_copy", "to_dict", "toDict", "_asdict", "as_dict", "slice"}
_TEXT_METHODS = {"lower", "upper", "strip", "toLowerCase", "toUpperCase", "trim"}
_CUTS = {"split", "partition"}
_KEEPS_TEXT = {*_TEXT_METHODS, *_CUTS, "lstrip", "rstrip", "removeprefix", "replace", "decode", "read", "text"}


class Methods(Part):
    calls: Calls
    containers: Containers
    effects: Effects
    expressions: Expressions
    libraries: Libraries
    models: Models
    objects: Objects

    def call_method(self, receiver: Atom, name: str, arguments: Arguments, site: Hashable) -> Value:
        if name == INJECT:
            self.effects.escape(
                self.calls.call(arguments.at(0), Arguments(self.containers.sequence(receiver)[0]), site)
            )
            return arguments.at(0)
        if isinstance(receiver, Type):
            if name == "__new__":
                return (self.objects.instance(receiver, None),)
            if name in VALIDATORS:
                return (
                    self.objects.construct(receiver, arguments, site)
                    if arguments.splatted
                    else self.models.model_of([receiver], arguments.everything())
                )
        elif isinstance(receiver, Instance) and name == "__init__":
            self.models.fill(receiver, arguments)
            return ()
        elif isinstance(receiver, str):
            return self._text_method(receiver, name, arguments, site)
        elif isinstance(receiver, Key) and not self.containers.is_mapping(receiver):
            if name == "get" and not self.containers.is_leaf(receiver):
                return join(self.containers.lookup((receiver,), arguments.at(0)), arguments.at(1))
            is_viewed = name in VIEWS and self.containers.is_leaf(receiver)
            if is_viewed and not isinstance(self.files.value(receiver.file, *receiver.path), list | dict):
                return ()  # the branch for mappings, which a scalar never takes
            if name not in _TEXT_METHODS and not any(str(atom).startswith("$") for atom in arguments.at(0)):
                self.effects.use((receiver,))
            self.effects.escape(arguments.everything())
            return (receiver,)
        elif (result := self._container_method(receiver, name, arguments, site)) is not None:
            return result
        if not isinstance(receiver, Instance) or name.startswith(("model_", "json", "_replace")):
            self.effects.lose((receiver,))
        return self.libraries.call_external(name, arguments, site)

    def _text_method(self, text: str, name: str, arguments: Arguments, site: Hashable) -> Value:
        given = [texts(value) for value in arguments.positional]
        exact = [options[0] for options in given if len(options) == 1 and HOLE not in options[0]]
        if HOLE not in text and len(exact) == len(given):
            if name == "split" and len(exact) == 1 and exact[0]:
                return (self.containers.list_of((site, text), [(part,) for part in text.split(exact[0])]),)
            if name == "replace" and len(exact) == 2:
                return (text.replace(exact[0], exact[1]),)
            if name in _TEXT_METHODS and not exact:
                return (text.lower() if "ower" in name else text.upper() if "pper" in name else text.strip(),)
        if name in ("joinpath", "glob", "rglob", "with_name"):
            paths = self.expressions.operation([(HOLE if name == "with_name" else text,), *arguments.positional], "/")
            return (self.containers.list_of(site, [], paths),) if "glob" in name else paths
        if name == "format" and arguments.splatted:  # it takes only the fields that it names
            given_by_name = {k: v if f"{{{k}" in text else unsure(v) for k, v in arguments.keywords.items()}
            arguments = Arguments(arguments.positional, given_by_name, arguments.unplaced)
        result = self.libraries.call_external(name, arguments, site)
        is_cut = name == "group" or (name in _CUTS and any("---" in piece for piece in texts(arguments.at(0))))
        if (is_cut and text == HOLE) or (text == FRAGMENT and name in _KEEPS_TEXT):
            return (FRAGMENT,)  # such as a page's front matter
        if name == "format" and names_yaml(text):
            return (re.sub(r"\{[^}]*\}", HOLE, text),)
        return (text,) if names_yaml(text) or name in ("resolve", "absolute") else result

    def _container_method(self, owner: Atom, name: str, arguments: Arguments, site: Hashable) -> Value | None:
        first, second = arguments.at(0), join(arguments.at(1), arguments.keywords.get("default", ()))
        if not isinstance(owner, (Container, Key, Instance)):
            return None
        if name in ("get", "pop", "setdefault", "__getitem__"):
            if name == "setdefault":
                for key in texts(first):
                    self.containers.store(owner, key, second)
            if isinstance(owner, Instance):
                return union((*(self.containers.stored(owner, key) for key in texts(first)), second))
            return join(self.containers.lookup((owner,), first), second)
        if name in VIEWS:
            return self.containers.view(owner, VIEWS[name], site)
        if name in _COPIES:
            options = dict(arguments.keywords)
            self.containers.merge(owner, options.pop("update", ()))
            self.effects.escape(union((*arguments.positional, *options.values())))
            return (owner,)
        if (
            isinstance(owner, Container)
            and owner.is_list
            and name in ("append", "add", "push", "insert", "extend", "update")
        ):
            added = union(arguments.positional)
            self.containers.store(
                owner, HOLE, self.containers.elements(added) if name in ("extend", "update") else added
            )
            return ()
        if name == "update":
            self.containers.merge(owner, join(first, self.containers.mapping(arguments.after(1), site)))
            return ()
        if isinstance(owner, Container) and name in ("map", "forEach", "flatMap", "filter"):
            results = self.calls.call(first, Arguments([self.containers.elements((owner,)), UNKNOWN]), site)
            self.effects.use(results)
            return (owner,) if name == "filter" else (self.containers.list_of(site, [], results),)
        if isinstance(owner, Container) and owner.is_list:
            self.effects.escape((owner,))
        return None
