"""Modules, classes and instances, settings models included."""

import re
from abc import abstractmethod
from collections.abc import Hashable, Iterator

from archmap.lib.etl.flow.containers import LADEN, Containers
from archmap.lib.etl.flow.values import (
    UNKNOWN,
    Activation,
    Arguments,
    Atom,
    Bound,
    Box,
    Closure,
    Constant,
    Instance,
    Key,
    Library,
    Method,
    Module,
    Super,
    Type,
    Value,
    join,
    union,
    vague,
)
from archmap.lib.etl.flow.yaml_files import ROOT, names_yaml
from archmap.lib.etl.syntax import bound_names, decorator_names, last_name, names_in, short_name
from archmap.lib.model.code import EVERY_NAME, EXPORT, WHOLE_MODULE, Assign, Call, Const, Function, Name, Node, walk
from archmap.lib.model.etl import Place
from archmap.lib.model.facts import HOLE
from archmap.lib.model.manifest import is_python, language_of
from archmap.lib.model.paths import folders_above

BASES = ("bases",)
INSTANCES = ("instances",)
FIELD_TYPES = "annotation:"
PROPERTIES = {"property", "cached_property", "computed_field"}
# Library bases that do nothing with what an instance holds.
_INERT_BASES = {
    "object",
    "ABC",
    "Generic",
    "Protocol",
    "BaseModel",
    "BaseSettings",
    "NamedTuple",
    "TypedDict",
    "Struct",
}
_MODEL_VALIDATORS = {"model_validator", "root_validator"}
_MAX_INSTANCES = 16  # of a class; further ones are merged
_MAPPING_TYPES = {"dict", "Dict", "Mapping"}


class Objects(Containers):
    @abstractmethod
    def load(self, source: Value) -> Value: ...

    def top_level(self, path: str) -> Activation:
        def make() -> Activation:
            body = self.project.facts.code(path)
            self.pending[made := Activation(path, body, bound_names(body))] = None
            return made

        activation = self.once(path, make)
        self.now.callees[activation] = None
        if not activation.line and activation in self.pending:
            del self.pending[activation]
            activation.line = 1
            self.start(activation)
        return activation

    def imported(self, importer: str, specifier: str) -> Value:
        file = self.project.locate(importer, specifier)
        if file is None:
            return (Library(specifier.removeprefix("node:")),)
        return (Key(file, ()) if language_of(file) == "YAML" else Module(file, importer, specifier),)

    def members(self, module: Module) -> Value:
        scope = self.top_level(module.file) if module.file else None
        return union(self.get(scope, name) for name in sorted(scope.names)) if scope else ()

    def exported(self, module: Module, name: str, visited: tuple[str, ...] = ()) -> Value:
        found: Value = ()
        if is_python(module.importer):
            inner = module.specifier + ("" if module.specifier.endswith(".") else ".") + name
            if (file := self.project.locate(module.importer, inner)) is not None:
                found = (Module(file, module.importer, inner),)
        if not module.file or module.file in visited:
            return found
        scope = self.top_level(module.file)
        found = union((found, self.get(scope, EXPORT + name), self.get(scope, name)))
        if whole := self.get(scope, EXPORT + WHOLE_MODULE):
            return join(found, whole if name in (WHOLE_MODULE, "default") else self.attribute(whole, name))
        if name == WHOLE_MODULE or (name == "default" and EXPORT + name not in scope.names):
            return found if EXPORT + WHOLE_MODULE in scope.names else (module,)
        if name not in scope.names and "__getattr__" in scope.names:
            found = join(found, self.call(self.get(scope, "__getattr__"), Arguments([(name,)]), name))
        return join(found, self.starred(scope, name, (*visited, module.file)))

    def starred(self, scope: Activation, name: str, visited: tuple[str, ...] = ()) -> Value:
        modules = self.get(scope, EVERY_NAME) if EVERY_NAME in scope.names else ()
        return union(self.exported(module, name, visited) for module in modules if isinstance(module, Module))

    def lineage(self, of: Type, below: tuple[Type, ...] = ()) -> list[Type]:
        bases = [base for base in self.get(of, BASES) if isinstance(base, Type) and base not in (*below, of)]
        if not bases:
            return [of]
        line = [of, *(ancestor for base in bases for ancestor in self.lineage(base, (*below, of)))]
        return list(dict.fromkeys(reversed(line)))[::-1]

    def is_foreign(self, of: Type) -> bool:
        """Whether a library's class, which may read and call anything, is among its bases."""
        bases = (base for ancestor in self.lineage(of) for base in self.get(ancestor, BASES))
        return any(not isinstance(base, Type) and not _is_inert(base) for base in bases)

    def member(self, receiver: Instance | Type, name: str, after: Type | None = None) -> Value | None:
        """What the class or an ancestor defines under a name, bound to the receiver."""
        own = receiver.type if isinstance(receiver, Instance) else receiver
        line = self.lineage(own)
        found: Value = ()
        for ancestor in line[line.index(after) + 1 :] if after in line else line:
            found = join(found, self.stored(ancestor, name))
            if name in ancestor.names:
                return union(self._bound(atom, receiver, own) for atom in found)
        return found or None

    def _bound(self, atom: Atom, receiver: Instance | Type, own: Type) -> Value:
        if not isinstance(atom, Closure):
            return (atom,)
        decorators = decorator_names(atom.node) if atom.node.decorators else set()
        if "classmethod" in decorators:
            return (Bound(atom, own),)
        if "staticmethod" in decorators or isinstance(receiver, Type):
            return (atom,)
        if decorators & PROPERTIES:
            return self.call((Bound(atom, receiver),), Arguments(), "property")
        return () if decorators & {"setter", "deleter"} else (Bound(atom, receiver),)

    def special(self, instance: Instance, name: str, arguments: Arguments) -> Value | None:
        method = self.member(instance, name)
        return None if method is None else self.call(method, arguments, name)

    def attribute(self, owners: Value, name: str, *, is_called: bool = False) -> Value:
        if name == "get" and not any(isinstance(atom, Key) and name in self.children(atom) for atom in owners):
            is_called |= any(map(self.is_mapping, owners))  # later, as in `max(weights, key=weights.get)`
        keys = tuple(atom for atom in owners if isinstance(atom, Key) and not is_called and name != "__dict__")
        others = (self._attribute(atom, name, is_called) for atom in owners if atom not in keys)
        return union((self.lookup(keys, (name,)) if keys else (), *others))

    def _attribute(self, owner: Atom, name: str, is_called: bool) -> Value:
        match owner:
            case Constant.NONE:
                return ()
            case Library(dotted):
                return (Library(f"{dotted}.{name}"),) if dotted.count(".") < 5 else UNKNOWN
            case str() if owner.startswith(f"{ROOT}/") and name in ("parent", "parents"):
                above: list[Value] = [(folder,) for folder in folders_above(owner) if folder]
                return above[0] if name == "parent" else (self.list_of(owner, above),)
            case Module():
                return self.exported(owner, name)
            case Super(after, receiver):
                return self.member(receiver, name, after) or (Method(receiver, name),)
            case Instance(of) if name == "__class__":
                return (of,)
            case _ if name == "__dict__":
                return (owner,)
            case Instance() | Type():
                return self._field(owner, name, is_called)
        held = () if isinstance(owner, str | Constant) else self.get(owner, name)
        if is_called:
            is_own = bool(held) and not is_python(self.now.path)
            return held if is_own else (Method(owner, name),)
        return self.lookup((owner,), (name,)) if not isinstance(owner, str | Closure) else held or UNKNOWN

    def _field(self, owner: Instance | Type, name: str, is_called: bool) -> Value:
        defined = self.member(owner, name)
        held = self.stored(owner, name) if isinstance(owner, Instance) else ()
        if defined is not None or (held and not is_called) or self.get(owner, name):
            return join(held, defined or ())
        if isinstance(owner, Instance) and not name.startswith("_"):
            fallback = self.special(owner, "__getattr__", Arguments([(name,)]))
            if fallback is not None:
                return fallback
        return (*held, Method(owner, name)) if is_called else ()

    def any_attribute(self, owners: Value) -> Value:
        """`getattr` with a computed name."""
        found = [UNKNOWN]
        for owner in owners:
            if isinstance(owner, Instance | Type):
                line = self.lineage(owner.type if isinstance(owner, Instance) else owner)
                names = sorted({name for ancestor in line for name in ancestor.names if not name.startswith("__")})
                found += [self.member(owner, name) or () for name in names]
            found += [self.members(owner)] if isinstance(owner, Module) else self.entries(owner).values()
        return vague(union(found))

    def set_attribute(self, owners: Value, name: str, value: Value) -> None:
        for owner in owners or UNKNOWN:
            if isinstance(owner, Module) and owner.file:
                self.put(self.top_level(owner.file), name, value)
            elif isinstance(owner, str | Library) or self.is_leaf(owner):
                self.hand_over(value)
            elif not isinstance(owner, Constant):
                self.store(owner, name, value)
            if isinstance(owner, Instance):
                if self.is_foreign(owner.type):
                    self.doubt(value)
                for setter in union(self.get(ancestor, name) for ancestor in self.lineage(owner.type)):
                    if isinstance(setter, Closure) and "setter" in decorator_names(setter.node):
                        self.call((Bound(setter, owner),), Arguments([value]), name)

    def construct(self, of: Type, arguments: Arguments, site: Hashable) -> Value:
        line = self.lineage(of)
        is_single = any("__new__" in t.names or "metaclass" in dict(t.node.keywords) for t in line)
        given = frozenset(atom for atom in arguments.everything() if self._tells_apart(atom))
        identities: dict[Hashable, None] = self.once((of, INSTANCES), dict)
        if len(identities) < _MAX_INSTANCES:
            identities[site, given] = None
        made = self.instance(of, (site, given) if (site, given) in identities and not is_single else None)
        if creator := self.member(of, "__new__"):
            self.call(creator, arguments.following((of,)), site)
        initialiser = self.member(made, "__init__") or self.member(made, "constructor")
        if initialiser:
            self.call(initialiser, arguments, site)
        else:
            self.fill(made, arguments)
        return (made,)

    def _tells_apart(self, atom: Atom) -> bool:
        """Instances that one line makes are one, unless they are given different configuration."""
        if isinstance(atom, str):
            return names_yaml(atom)
        return isinstance(atom, Key) or (isinstance(atom, Box | Instance) and bool(self.get(atom, LADEN)))

    def instance(self, of: Type, identity: Hashable) -> Instance:
        made = self.once((of, identity), lambda: Instance(of))
        for ancestor in self.lineage(of):
            self.put(ancestor, INSTANCES, (made,))
        return made

    def fill(self, made: Instance, arguments: Arguments) -> None:
        """The constructor that a dataclass, a model or a library's class supplies."""
        if self.is_foreign(made.type):
            self.hand_over(arguments.everything())
        sources = self.member(made, "model_config") or ()
        if paths := tuple(atom for atom in sources if isinstance(atom, str) and names_yaml(atom)):
            arguments = Arguments(arguments.positional, dict(arguments.keywords), arguments.loose)
            self.splat(arguments, self.load(paths))  # pydantic-settings' `yaml_file`
        fields = {name: (owner, node) for owner in self.lineage(made.type)[::-1] for name, node in _fields(owner)}
        given = {_plain(name): value for name, value in arguments.keywords.items()}
        for position, (name, (owner, node)) in enumerate(fields.items()):
            spellings = dict.fromkeys(map(_plain, (name, *_aliases(node))))
            value = union((arguments.at(position), *(given.get(spelling, ()) for spelling in spellings)))
            for key in (atom for atom in value if isinstance(atom, Key) and atom.sure and self.is_leaf(atom)):
                self.note("read", key, Place(owner.path, node.line))
            absent = (Key(key.file, (*key.path, name), key.sure) for key in arguments.splatted if isinstance(key, Key))
            value = value or join(arguments.loose, tuple(key for key in absent if self.is_mapping(_parent(key))))
            self.store(made, name, union(self._as_declared(atom, owner, name, node) for atom in value))
        extra = {name: value for name, value in arguments.keywords.items() if name not in fields}
        is_validated = bool(extra) and any(map(_validates_input, self.lineage(made.type)))
        for name, value in extra.items():
            self.store(made, name, value)  # a model may allow extra fields
            if is_validated:
                self.lose(value)
        if not fields:
            self.lose(union((*arguments.positional, arguments.loose)))
        for hook in ("__post_init__", "model_post_init", "__attrs_post_init__"):
            self.special(made, hook, Arguments(loose=vague(arguments.everything())))

    def _as_declared(self, atom: Atom, owner: Type, name: str, node: Assign) -> Value:
        """A mapping in a field whose type is a model becomes that model."""
        models = [model for model in self.get(owner, FIELD_TYPES + name) if isinstance(model, Type)]
        if not models or not isinstance(atom, Key) or not self.is_mapping(atom) or node.annotation is None:
            return (atom,)
        if not names_in(node.annotation) & _MAPPING_TYPES:
            return self.model_of(models, (atom,))
        by_name = self.box(atom, is_list=False)
        for key, child in self.children(atom).items():
            self.store(by_name, key, self.model_of(models, (child,)))
        return (by_name,)

    def model_of(self, models: list[Type], mappings: Value) -> Value:
        arguments = Arguments()
        self.splat(arguments, mappings)
        site = tuple(atom for atom in mappings if isinstance(atom, Key))
        return union(self.construct(model, arguments, site) for model in models)

    def splat(self, arguments: Arguments, mappings: Value) -> None:
        arguments.splatted = join(arguments.splatted, mappings)
        for mapping in mappings:
            for name, value in self.entries(mapping).items():
                if name == HOLE:
                    arguments.loose = join(arguments.loose, value)
                else:
                    arguments.keywords[name] = join(arguments.keywords.get(name, ()), value)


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


def _is_inert(base: Atom) -> bool:
    return isinstance(base, Library) and short_name(base.name) in _INERT_BASES
