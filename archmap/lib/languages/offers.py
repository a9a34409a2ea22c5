"""The names that a file offers to others, and how each is called.

They are kept as one line for each file, such as `RATE fee(age,season=,*,night=) Loan Loan.close(*rest,**options)`.
A method's receiver is left out, and a class has its constructor's parameters under that method's name. `*` stands for
whatever the file takes from others with a star.
"""

from collections.abc import Iterator, Sequence

from archmap.lib.languages.language import Language
from archmap.lib.model import code
from archmap.lib.model.code import EVERY_NAME, EXPORT, WHOLE_MODULE, Node
from archmap.lib.model.syntax import bound_names, decorator_names, last_name, target_names

Signature = tuple[str, ...]
Offers = dict[str, Signature | None]  # None for what is no function, or is one in several ways
PRIVATE = "~"  # starts a name that a script defines and does not export
# With any other decorator, a function may be called otherwise than it is written.
_KEEP_SIGNATURE = frozenset(
    {"staticmethod", "classmethod", "abstractmethod", "override", "final", "cache", "lru_cache"}
    | {"contextmanager", "asynccontextmanager"}
)


def offers_of(body: Sequence[Node], exported: Sequence[str], language: Language) -> str:
    offers: Offers = dict.fromkeys(sorted(bound_names(tuple(body)))) if not language.has_exports else {}
    seen: set[str] = set()
    for name, signature in _definitions(body, language):
        offers[name] = None if name in seen else signature
        seen.add(name)
    if language.has_exports:
        exports = dict.fromkeys((*exported, *_exports(body)))
        offers = exports | {name if name in exports or "." in name else PRIVATE + name: s for name, s in offers.items()}
    return " ".join(
        name if signature is None else f"{name}({','.join(signature)})"
        for name, signature in offers.items()
        if " " not in name and "(" not in name
    )


def parsed_offers(line: str) -> Offers:
    parts = (word.removesuffix(")").partition("(") for word in line.split())
    return {name: tuple(filter(None, given.split(","))) if bracket else None for name, bracket, given in parts}


def exports_in(line: str) -> list[str]:
    """The names that a script exports."""
    return [name for name in parsed_offers(line) if not name.startswith(PRIVATE) and "." not in name]


def _exports(body: Sequence[Node]) -> Iterator[str]:
    for node in code.statements(body):
        while type(node) is code.Assign:
            for name in target_names(node.target):
                if name == EXPORT + WHOLE_MODULE and type(node.value) is code.Record:
                    yield from (str(k.value) if type(k) is code.Const else EVERY_NAME for k, _ in node.value.entries)
                elif name == EXPORT + WHOLE_MODULE:
                    yield WHOLE_MODULE
                elif name.startswith(EXPORT) or name == EVERY_NAME:
                    yield name.removeprefix(EXPORT)
            node = node.value or code.Other()


def _definitions(body: Sequence[Node], language: Language, owner: str = "") -> Iterator[tuple[str, Signature | None]]:
    for node in code.statements(body):
        if type(node) is not code.Assign or type(node.target) is not code.Name:
            continue
        name, value = owner + node.target.id.removeprefix(EXPORT), node.value
        if type(value) is code.Function:
            is_bound = not language.receiver and bool(owner) and "staticmethod" not in decorator_names(value)
            is_plain = node.annotation is None and decorator_names(value) <= _KEEP_SIGNATURE
            yield name, _signature(value.parameters, language, is_bound) if is_plain else None
        elif type(value) is code.Class:
            yield name, None
            yield from _definitions(value.body, language, f"{name}.")
            if (fields := _dataclass_fields(value)) is not None:
                yield f"{name}.__init__", fields
        elif not language.has_exports and not owner:
            yield name, None


def _signature(parameters: Sequence[code.Parameter], language: Language, is_bound: bool) -> Signature:
    words: list[str] = []
    for position, parameter in enumerate(parameters):
        kind, name = parameter.kind, parameter.name or "_"
        if not position and kind == "plain" and (is_bound or name == language.receiver):
            continue
        if kind == "keyword" and not any(word.startswith("*") for word in words):
            words.append("*")
        is_optional = parameter.default or parameter.is_optional or last_name(parameter.annotation) == "void"
        words.append({"rest": "*", "keywords": "**"}.get(kind, "") + name + "=" * bool(is_optional))
    return tuple(words)


def _dataclass_fields(cls: code.Class) -> Signature | None:
    """Only of a plain one: bases, options and markers all change what its constructor takes."""
    marks = cls.decorators
    options = {name for mark in marks if type(mark) is code.Call for name, _ in mark.keywords}
    if cls.bases or decorator_names(cls) != {"dataclass"} or options & {"init", "kw_only", ""}:
        return None
    words = []
    for node in cls.body:
        if type(node) is code.Assign and node.annotation is not None:
            given = dict(node.value.keywords) if type(node.value) is code.Call else {}
            if given.keys() & {"init", "kw_only"} or any(
                m in code.spelled(node.annotation) for m in ("ClassVar", "KW_ONLY")
            ):
                return None
            words.append(last_name(node.target) + "=" * (node.value is not None))
    return tuple(words)
