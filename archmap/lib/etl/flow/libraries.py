"""What builtins and well-known libraries do with a value. Any other library simply gets it."""

import re
from collections.abc import Hashable
from itertools import islice, product

from archmap.lib.etl.flow.containers import ORIGINS
from archmap.lib.etl.flow.objects import Objects
from archmap.lib.etl.flow.values import (
    CONSTANT,
    MAX_TEXTS,
    UNKNOWN,
    Arguments,
    Atom,
    Bound,
    Box,
    Closure,
    Constant,
    Instance,
    Key,
    Partial,
    Type,
    Value,
    join,
    texts,
    union,
    vague,
)
from archmap.lib.etl.flow.yaml_files import ROOT, names_yaml
from archmap.lib.etl.syntax import short_name
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import folder_of

BLIND = ("blind",)  # the slot of the files that a load with an unknown path is taken to read
ANY_FILE = Key("", ())

_LOADER = re.compile(
    r"(?i)(?:.*yaml.*\.(?:(?:\w+_)?load(?:_?all)?|safeLoad(?:All)?|parse|from_yaml)|.*\.OmegaConf\.load|.*\.EnvYAML"
    r"|.*\.read_yaml|pyaml_env\.parse_config)"
)
_SAME = {"deepcopy", "structuredClone", "freeze", "MappingProxyType", "vars", "asdict", "to_container"}
_SAME |= {"Box", "ConfigBox", "Munch", "munchify", "EasyDict", "AttrDict", "DotMap", "DictConfig"}
_MAPPINGS = {"dict", "OrderedDict", "ChainMap", "SimpleNamespace", "Namespace", "defaultdict"}
_LISTS = {"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"}
_PURE = {"int", "float", "str", "bool", "round", "abs", "min", "max", "timedelta", "Number", "String", "parseInt"}
_PURE |= {"expandvars", "expanduser", "abspath", "Decimal"}
_PATHS = {"Path", "PurePath", "join", "resolve"}
_FORWARDING = {"submit": 0, "to_thread": 0, "run_sync": 0, "run_in_threadpool": 0, "run_in_executor": 1}
_VIEWS = {"items": "items", "entries": "items", "values": "values", "keys": "keys"}
_COPIES = {"copy", "dict", "model_dump", "model_copy", "to_dict", "toDict", "_asdict", "as_dict", "slice"}
_VALIDATORS = {"model_validate", "parse_obj", "validate", "from_dict", "model_construct", "structure", "convert"}
_LOGGING = {"print", "pprint", "debug", "info", "warning", "warn", "error", "exception", "critical", "log", "echo"}
_TEXT_METHODS = {"lower", "upper", "strip", "toLowerCase", "toUpperCase", "trim"}


class Libraries(Objects):
    def call_library(self, dotted: str, arguments: Arguments, site: Hashable) -> Value:
        """Each argument is passed on or handed over. One that is neither would make a live key look unused."""
        name, first, rest = short_name(dotted), arguments.at(0), arguments.after(1).everything()
        if _LOADER.fullmatch(dotted):
            self.hand_over(rest if first else ())
            loaded = self.load(first or arguments.everything())
            return (self.list_of(site, [], loaded),) if name.lower().endswith("all") else loaded
        if (name in _SAME or dotted == "copy.copy") and arguments.positional:
            self.hand_over(rest)
            return first
        if name in _MAPPINGS or dotted.endswith("OmegaConf.merge"):
            return self._mapping(arguments, site)
        if dotted in _LISTS or name == "tqdm":
            self.hand_over(rest)
            elements = self.elements(first)
            if order := arguments.keywords.get("key"):
                self.hand_over(self.call(order, Arguments([elements]), site))
            return (self.list_of(site, [], elements),)
        if dotted.startswith("Object.") and name in _VIEWS:
            return union(self._view(atom, _VIEWS[name], site) for atom in first)
        if name in _PATHS and "path" in dotted.lower():
            return self.operation(arguments.positional, "/")
        if name in ("dirname", "abspath", "realpath") and first and all(str(atom).startswith(ROOT) for atom in first):
            return tuple(folder_of(path) for path in texts(first)) if name == "dirname" else first
        if name in _PURE:
            return self.operation([*arguments.positional, *arguments.keywords.values()], "" if name == "str" else None)
        if name in _VALIDATORS and (models := [atom for atom in arguments.everything() if isinstance(atom, Type)]):
            return self.model_of(models, tuple(atom for atom in arguments.everything() if isinstance(atom, Key | Box)))
        special = self._builtin(dotted, arguments, site)
        return self.call_outside(name, arguments, site, is_library=True) if special is None else special

    def _builtin(self, dotted: str, arguments: Arguments, site: Hashable) -> Value | None:
        first, second = arguments.at(0), arguments.at(1)
        match dotted:
            case "isinstance" | "issubclass" | "callable" | "id" | "Array.isArray":
                return CONSTANT
            case "typing.cast" | "typing_extensions.cast":
                return second
            case "type":
                self.lose(arguments.after(1).everything())  # the bases and attributes of a new class
                return tuple(atom.type if isinstance(atom, Instance) else HOLE for atom in first)
            case "len":
                for atom in first:
                    self.depend_on_names(atom)
                self.use(first)
                return UNKNOWN
            case "hasattr":
                return self.contains(first, second)
            case "getattr":
                self.use(second)
                found = (self.any_attribute(first) if HOLE in n else self.attribute(first, n) for n in texts(second))
                return union((*found, arguments.at(2)))
            case "setattr":
                self.use(second)
                for name in texts(second):
                    self.set_attribute(first, name, arguments.at(2))
                return ()
            case "next":
                return join(self.elements(first), second)
            case "enumerate" | "zip":
                self.hand_over(union(arguments.keywords.values()))
                columns = [self.elements(value) for value in arguments.positional]
                row = self.list_of((site, 0), [UNKNOWN, columns[0]] if dotted == "enumerate" and columns else columns)
                return (self.list_of(site, [], (row,)),)
            case "locals" | "globals" | "eval" | "exec" | "vars":
                module = self.top_level(self.now.path)
                self.lose(union((*self.now.variables.values(), *module.variables.values())))
            case "functools.partial":
                keywords = self._mapping(Arguments([], arguments.keywords, arguments.loose), site)[0]
                assert isinstance(keywords, Box)
                positional = self.list_of((site, 1), arguments.positional[1:])
                return (Partial(self.list_of((site, 0), [first]), positional, keywords),)
            case "functools.reduce":
                return self._reduced(first, second, arguments.at(2), site)
            case "operator.getitem" | "dict.get":
                return join(self.lookup(first, second, is_literal=False), arguments.at(2))
            case "os.getenv" | "os.environ.get":
                self.use(first)
                return union((UNKNOWN, second, arguments.keywords.get("default", ())))
            case "ruamel.yaml.YAML":
                self.hand_over(arguments.everything())
                return self.imported(self.now.path, "ruamel.yaml")
            case "Object.assign":
                for target in first:
                    self.merge(target, union(arguments.positional[1:]))
                return first
        return None

    def _reduced(self, step: Value, source: Value, start: Value, site: Hashable) -> Value | None:
        sequences = [self.sequence(atom) for atom in source]
        if not start or not sequences or not all(is_exact for _, is_exact in sequences):
            return None
        results = []
        for items, _ in sequences:
            result = start
            for item in items:
                result = self.call(step, Arguments([result, item]), site)
            results.append(result)
        return union(results)

    def load(self, source: Value) -> Value:
        self.use(source)
        names = texts(source)
        for key in (atom for atom in source if isinstance(atom, Key)):
            names.append(str(self.files.document(key.file).values.get(key.path)))
        found: list[Atom] = []
        for name in names:
            paths = self.files.named(name, self.now.path)
            found += [Key(path, (), len(paths) == 1 or HOLE not in name.rpartition("/")[2]) for path in paths]
        if not found or not all(map(names_yaml, names)):
            self.note("loaded", ANY_FILE)
        if not found and not any(names_yaml(name) and HOLE not in name.rpartition("/")[2] for name in names):
            found += self.get(None, BLIND)
        for key in (atom for atom in found if isinstance(atom, Key)):
            self.note("loaded", key)
        return union([found]) or UNKNOWN

    def call_outside(self, name: str, arguments: Arguments, site: Hashable, *, is_library: bool = False) -> Value:
        everything = arguments.everything()
        if name in _FORWARDING and _has_function(arguments.at(position := _FORWARDING[name])):
            result = self.call(arguments.at(position), arguments.after(position + 1), site)
            self.hand_over(result)
            return UNKNOWN
        if name in _LOGGING:  # showing a whole mapping gives none of its keys an effect
            for key in (atom for atom in everything if isinstance(atom, Key) and self.is_leaf(atom)):
                self.note("carried" if key.sure else "lost", key)
            self.lose(tuple(atom for atom in everything if isinstance(atom, Box) and not self.get(atom, ORIGINS)))
            return ()
        is_opaque = _has_function(everything) or name.startswith("dump") or name in ("stringify", "validate")
        self.hand_over(
            everything, is_sure=bool(name) or not arguments.splatted, with_sections=is_library and not is_opaque
        )
        # A path stands for the open file and for its text too.
        paths = tuple(atom for atom in everything if isinstance(atom, str) and names_yaml(atom))
        if name in ("open", "readFile", "readFileSync"):
            source = arguments.at(0) or everything
            return tuple(atom for atom in source if isinstance(atom, str) or self._names_file(atom)) or UNKNOWN
        return paths or UNKNOWN

    def _names_file(self, atom: Atom) -> bool:
        return isinstance(atom, Key) and names_yaml(str(self.files.document(atom.file).values.get(atom.path)))

    def call_method(self, receiver: Atom, name: str, arguments: Arguments, site: Hashable) -> Value:
        if isinstance(receiver, Type):
            if name == "__new__":
                return (self.instance(receiver, None),)
            if name in _VALIDATORS:
                return (
                    self.construct(receiver, arguments, site)
                    if arguments.splatted
                    else self.model_of([receiver], arguments.everything())
                )
        elif isinstance(receiver, Instance) and name == "__init__":
            self.fill(receiver, arguments)
            return ()
        elif isinstance(receiver, str):
            return self._text_method(receiver, name, arguments, site)
        elif isinstance(receiver, Key) and not self.is_mapping(receiver):
            if name == "get" and not self.is_leaf(receiver):
                return join(self.lookup((receiver,), arguments.at(0)), arguments.at(1))
            if name in _VIEWS and not isinstance(
                self.files.document(receiver.file).values.get(receiver.path, []), list | dict
            ):
                return ()  # the branch for mappings, which a scalar never takes
            if name not in _TEXT_METHODS and not any(str(atom).startswith("$") for atom in arguments.at(0)):
                self.use((receiver,))
            self.hand_over(arguments.everything())
            return (receiver,)
        elif (result := self._container_method(receiver, name, arguments, site)) is not None:
            return result
        if not isinstance(receiver, Instance) or name.startswith(("model_", "json", "_replace")):
            self.lose((receiver,))
        return self.call_outside(name, arguments, site)

    def _text_method(self, text: str, name: str, arguments: Arguments, site: Hashable) -> Value:
        given = [texts(value) for value in arguments.positional]
        exact = [options[0] for options in given if len(options) == 1 and HOLE not in options[0]]
        if HOLE not in text and len(exact) == len(given):
            if name == "split" and len(exact) == 1 and exact[0]:
                return (self.list_of((site, text), [(part,) for part in text.split(exact[0])]),)
            if name == "replace" and len(exact) == 2:
                return (text.replace(exact[0], exact[1]),)
            if name in _TEXT_METHODS and not exact:
                return (text.lower() if "ower" in name else text.upper() if "pper" in name else text.strip(),)
        if name in ("joinpath", "glob", "rglob", "with_name"):
            paths = self.operation([(HOLE if name == "with_name" else text,), *arguments.positional], "/")
            return (self.list_of(site, [], paths),) if "glob" in name else paths
        if name == "format" and arguments.splatted:  # it takes only the fields that it names
            given_by_name = {k: v if f"{{{k}" in text else vague(v) for k, v in arguments.keywords.items()}
            arguments = Arguments(arguments.positional, given_by_name, arguments.loose)
        result = self.call_outside(name, arguments, site)
        if name == "format" and names_yaml(text):
            return (re.sub(r"\{[^}]*\}", HOLE, text),)
        return (text,) if names_yaml(text) or name in ("resolve", "absolute") else result

    def _container_method(self, owner: Atom, name: str, arguments: Arguments, site: Hashable) -> Value | None:
        first, second = arguments.at(0), join(arguments.at(1), arguments.keywords.get("default", ()))
        if not isinstance(owner, Box | Key | Instance):
            return None
        if name in ("get", "pop", "setdefault", "__getitem__"):
            if name == "setdefault":
                for key in texts(first):
                    self.store(owner, key, second)
            if isinstance(owner, Instance):
                return union((*(self.stored(owner, key) for key in texts(first)), second))
            return join(self.lookup((owner,), first), second)
        if name in _VIEWS:
            return self._view(owner, _VIEWS[name], site)
        if name in _COPIES:
            options = dict(arguments.keywords)
            self.merge(owner, options.pop("update", ()))
            self.hand_over(union((*arguments.positional, *options.values())))
            return (owner,)
        if isinstance(owner, Box) and owner.is_list and name in ("append", "add", "push", "insert", "extend", "update"):
            added = union(arguments.positional)
            self.store(owner, HOLE, self.elements(added) if name in ("extend", "update") else added)
            return ()
        if name == "update":
            self.merge(owner, join(first, self._mapping(arguments.after(1), site)))
            return ()
        if isinstance(owner, Box) and name in ("map", "forEach", "flatMap", "filter"):
            results = self.call(first, Arguments([self.elements((owner,)), UNKNOWN]), site)
            self.use(results)
            return (owner,) if name == "filter" else (self.list_of(site, [], results),)
        if isinstance(owner, Box) and owner.is_list:
            self.hand_over((owner,))
        return None

    def _view(self, owner: Atom, kind: str, site: Hashable) -> Value:
        if kind == "keys":
            self.depend_on_names(owner)
        items: dict[str, Value] = {}
        for name, value in self.entries(owner).items():
            pair = self.list_of((site, owner, name), [(name,), value]) if kind == "items" else None
            items[name] = (pair,) if pair else value if kind == "values" else (name,)
        more = items.pop(HOLE, ())
        return (self.list_of((site, owner), list(items.values()), more),)

    def _mapping(self, arguments: Arguments, site: Hashable) -> Value:
        made = self.box(site, is_list=False)
        self.merge(made, union((*arguments.positional, arguments.splatted)))
        for name, value in {**arguments.keywords, HOLE: arguments.loose}.items():
            self.store(made, name, value)
        return (made,)

    def contains(self, owners: Value, names: Value) -> Value:
        """`name in owner`."""
        self.use(join(owners, names))
        for owner in owners:
            if isinstance(owner, Box) and owner.is_list:
                self.use(self.elements((owner,)))
            elif isinstance(owner, Key):
                wanted, children = texts(names), self.children(owner)
                self.doubt(tuple(key for name, key in children.items() if name in wanted or HOLE in wanted))
        return UNKNOWN

    def operation(self, operands: list[Value], separator: str | None = None) -> Value:
        """A leaf that meets data is used. With only constants it is passed on, since the result may yet be dropped."""
        atoms = union(operands)
        keys = tuple(atom for atom in atoms if isinstance(atom, Key))
        self.hand_over(tuple(atom for atom in atoms if isinstance(atom, Box)))
        is_data = not all(any(isinstance(a, Key | Constant) or _is_exact(a) for a in value) for value in operands)
        passed = vague(tuple(key for key in keys if self.is_mapping(key)))
        if is_data:
            self.use(keys)
        else:
            passed += tuple(key for key in keys if not self.is_mapping(key))
        if separator is None:
            paths = tuple(atom for atom in atoms if isinstance(atom, str) and names_yaml(atom))
            return passed + paths or (UNKNOWN if is_data else CONSTANT)
        choices = list(islice(product(*map(texts, operands)), MAX_TEXTS + 1))
        joined = [_tidy(separator.join(parts)) for parts in choices] + [HOLE] * (len(choices) > MAX_TEXTS)
        return union((passed, (text for text in joined if text != HOLE or not passed)))


def _is_exact(atom: Atom) -> bool:
    return isinstance(atom, str) and HOLE not in atom


def _tidy(text: str) -> str:
    return HOLE if len(text) > 200 or (" " in text and HOLE in text) else re.sub(f"{HOLE}+", HOLE, text)


def _has_function(value: Value) -> bool:
    return any(isinstance(atom, Closure | Bound | Partial) for atom in value)
