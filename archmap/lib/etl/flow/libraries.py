"""What builtins and well-known libraries do with a value. Any other library simply gets it."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import ORIGINS
from archmap.lib.etl.flow.values import (
    CONSTANT,
    FRAGMENT,
    GONE,
    UNKNOWN,
    Arguments,
    Bound,
    Container,
    FunctionValue,
    Instance,
    Key,
    Partial,
    Type,
    Value,
    join,
    texts,
    union,
)
from archmap.lib.etl.flow.yaml_files import ROOT, names_yaml
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import folder_of
from archmap.lib.model.syntax import short_name

if TYPE_CHECKING:
    from archmap.lib.etl.flow.calls import Calls
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.expressions import Expressions
    from archmap.lib.etl.flow.frameworks import Frameworks
    from archmap.lib.etl.flow.loading import Loading
    from archmap.lib.etl.flow.models import Models
    from archmap.lib.etl.flow.modules import Modules
    from archmap.lib.etl.flow.objects import Objects

_LOADER = re.compile(
    r"(?i)(?:.*yaml.*\.(?:(?:\w+_)?load(?:_?all)?|safeLoad(?:All)?|parse|from_yaml)|.*\.EnvYAML"
    r"|.*\.read_yaml|pyaml_env\.parse_config)"
)
_HTTP_CLIENT = re.compile(r"(?:requests|httpx|axios)\.(?:get|post|request)|urllib\.request\.urlopen")
_CALLBACK = re.compile(r"on_\w+|\w+_callback")  # keywords for what is told of events, and gets no other argument
_SAME = {"deepcopy", "structuredClone", "freeze", "MappingProxyType", "vars", "asdict"}
_SAME |= {"Box", "ConfigBox", "Munch", "munchify", "EasyDict", "AttrDict", "DotMap"}
_MAPPINGS = {"dict", "OrderedDict", "ChainMap", "SimpleNamespace", "Namespace", "defaultdict"}
_LISTS = {"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"}
_PURE = {"int", "float", "str", "bool", "round", "abs", "min", "max", "timedelta", "Number", "String", "parseInt"}
_PURE |= {"expandvars", "expanduser", "abspath", "Decimal"}
_PATHS = {"Path", "PurePath", "join", "resolve"}
_FORWARDING = {"submit": 0, "to_thread": 0, "run_sync": 0, "run_in_threadpool": 0, "run_in_executor": 1}
VIEWS = {"items": "items", "entries": "items", "values": "values", "keys": "keys"}
VALIDATORS = {"model_validate", "parse_obj", "validate", "from_dict", "model_construct", "structure", "convert"}
_READS_CALLER = {"save_hyperparameters", "store_attr", "currentframe", "_getframe"}  # its variables, through the stack
_LOGGING = {"print", "pprint", "debug", "info", "warning", "warn", "error", "exception", "critical", "log", "echo"}


class Libraries(Part):
    calls: Calls
    containers: Containers
    effects: Effects
    expressions: Expressions
    frameworks: Frameworks
    loading: Loading
    models: Models
    modules: Modules
    objects: Objects

    def call_library(self, dotted: str, arguments: Arguments, site: Hashable) -> Value:
        """Every argument must flow into the result or escape, or a live key would look unused."""
        name, first, rest = short_name(dotted), arguments.at(0), arguments.after(1).everything()
        if dotted.startswith(GONE.name):
            self.effects.doubt(arguments.everything())  # a value that was singled out is live once the import is mended
            return (GONE,)
        if (special := self.frameworks.call(dotted, arguments, site)) is not None:
            return special
        if _HTTP_CLIENT.fullmatch(dotted):
            self.call_external(name, arguments, site, is_library=True)
            return (FRAGMENT,)
        if _LOADER.fullmatch(dotted):
            self.effects.escape(rest if first else ())
            if first == (FRAGMENT,) and "load" in name:
                return UNKNOWN
            loaded = self.loading.load(first or arguments.everything())
            return (self.containers.list_of(site, [], loaded),) if name.lower().endswith("all") else loaded
        if (name in _SAME or dotted == "copy.copy") and arguments.positional:
            self.effects.escape(rest)
            return first
        if name in _MAPPINGS:
            return self.containers.mapping(arguments, site)
        if dotted in _LISTS or name == "tqdm":
            self.effects.escape(rest)
            elements = self.containers.elements(first)
            if order := arguments.keywords.get("key"):
                self.effects.escape(self.calls.call(order, Arguments([elements]), site))
            return (self.containers.list_of(site, [], elements),)
        if dotted.startswith("Object.") and name in VIEWS:
            return union(self.containers.view(atom, VIEWS[name], site) for atom in first)
        if name in _PATHS and "path" in dotted.lower():
            return self.expressions.operation(arguments.positional, "/")
        if name in ("dirname", "abspath", "realpath") and first and all(str(atom).startswith(ROOT) for atom in first):
            return tuple(folder_of(path) for path in texts(first)) if name == "dirname" else first
        if name in _PURE:
            return self.expressions.operation(
                [*arguments.positional, *arguments.keywords.values()], "" if name == "str" else None
            )
        if name in VALIDATORS and (models := [atom for atom in arguments.everything() if isinstance(atom, Type)]):
            return self.models.model_of(
                models, tuple(atom for atom in arguments.everything() if isinstance(atom, (Key, Container)))
            )
        dunder = self._builtin(dotted, arguments, site)
        return self.call_external(name, arguments, site, is_library=True) if dunder is None else dunder

    def _builtin(self, dotted: str, arguments: Arguments, site: Hashable) -> Value | None:
        first, second = arguments.at(0), arguments.at(1)
        match dotted:
            case "isinstance" | "issubclass" | "callable" | "id" | "Array.isArray":
                return CONSTANT
            case "typing.cast" | "typing_extensions.cast":
                return second
            case "asyncio.run" | "asyncio.wait_for" if first:
                self.effects.escape(arguments.after(1).everything())
                return first
            case "type":
                self.effects.lose(arguments.after(1).everything())  # the bases and attributes of a new class
                return tuple(atom.type if isinstance(atom, Instance) else HOLE for atom in first)
            case "len":
                for atom in first:
                    self.effects.depend_on_names(atom)
                self.effects.use(first)
                return UNKNOWN
            case "hasattr":
                return self.containers.contains(first, second)
            case "getattr":
                self.effects.use(second)
                found = (
                    self.objects.any_attribute(first) if HOLE in n else self.objects.attribute(first, n)
                    for n in texts(second)
                )
                return union((*found, arguments.at(2)))
            case "setattr":
                self.effects.use(second)
                for name in texts(second):
                    self.objects.set_attribute(first, name, arguments.at(2))
                return ()
            case "next":
                return join(self.containers.elements(first), second)
            case "enumerate" | "zip":
                self.effects.escape(union(arguments.keywords.values()))
                columns = [self.containers.elements(value) for value in arguments.positional]
                row = self.containers.list_of(
                    (site, 0), [UNKNOWN, columns[0]] if dotted == "enumerate" and columns else columns
                )
                return (self.containers.list_of(site, [], (row,)),)
            case "locals" | "globals" | "eval" | "exec" | "vars":
                module = self.modules.top_level(self.heap.now.path)
                self.effects.lose(union((*self.heap.now.variables.values(), *module.variables.values())))
            case "functools.partial":
                keywords = self.containers.mapping(Arguments([], arguments.keywords, arguments.unplaced), site)[0]
                assert isinstance(keywords, Container)
                positional = self.containers.list_of((site, 1), arguments.positional[1:])
                return (Partial(self.containers.list_of((site, 0), [first]), positional, keywords),)
            case "functools.reduce":
                return self._reduced(first, second, arguments.at(2), site)
            case "operator.getitem" | "dict.get":
                return join(self.containers.lookup(first, second, is_literal=False), arguments.at(2))
            case "os.getenv" | "os.environ.get":
                self.effects.use(first)
                return union((UNKNOWN, second, arguments.keywords.get("default", ())))
            case "ruamel.yaml.YAML":
                self.effects.escape(arguments.everything())
                return self.modules.imported(self.heap.now.path, "ruamel.yaml")
            case "Object.assign":
                for target in first:
                    self.containers.merge(target, union(arguments.positional[1:]))
                return first
        return None

    def _reduced(self, step: Value, source: Value, start: Value, site: Hashable) -> Value | None:
        sequences = [self.containers.sequence(atom) for atom in source]
        if not start or not sequences or not all(is_exact for _, is_exact in sequences):
            return None
        results = []
        for items, _ in sequences:
            result = start
            for item in items:
                result = self.calls.call(step, Arguments([result, item]), site)
            results.append(result)
        return union(results)

    def call_external(self, name: str, arguments: Arguments, site: Hashable, *, is_library: bool = False) -> Value:
        everything = arguments.everything()
        if name in _FORWARDING and _has_function(arguments.at(position := _FORWARDING[name])):
            result = self.calls.call(arguments.at(position), arguments.after(position + 1), site)
            self.effects.escape(result)
            return UNKNOWN
        if name in _READS_CALLER:
            self.effects.lose(union(self.heap.now.variables.values()))
        if name in _LOGGING:  # showing a whole mapping gives none of its keys an effect
            for key in (atom for atom in everything if isinstance(atom, Key) and self.containers.is_leaf(atom)):
                self.heap.note("carried" if key.sure else "lost", key)
            self.effects.lose(
                tuple(atom for atom in everything if isinstance(atom, Container) and not self.heap.get(atom, ORIGINS))
            )
            return ()
        others = (value for keyword, value in arguments.keywords.items() if not _CALLBACK.fullmatch(keyword))
        has_function = _has_function(union((*arguments.positional, *others, arguments.unplaced)))
        is_opaque = has_function or name.startswith("dump") or name in ("stringify", "validate")
        self.effects.escape(
            everything, is_sure=bool(name) or not arguments.splatted, with_sections=is_library and not is_opaque
        )
        # A path stands for the open file and for its text too.
        paths = tuple(atom for atom in everything if isinstance(atom, str) and names_yaml(atom))
        if name in ("open", "readFile", "readFileSync"):
            source = arguments.at(0) or everything
            named = (atom for atom in source if isinstance(atom, str) or self.loading.names_file(atom))
            return tuple(HOLE if atom == FRAGMENT else atom for atom in named) or UNKNOWN
        return paths or UNKNOWN


def _has_function(value: Value) -> bool:
    return any(isinstance(atom, (FunctionValue, Bound, Partial)) for atom in value)
