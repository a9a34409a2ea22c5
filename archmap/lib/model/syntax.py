"""What can be told of a piece of code without following any value."""

from collections.abc import Iterator

from archmap.lib.model.code import (
    Assign,
    Attr,
    Binary,
    Call,
    Class,
    Function,
    If,
    Items,
    Loop,
    Name,
    Node,
    Other,
    Raise,
    Record,
    Spread,
    statements,
    walk,
)

PROPERTIES = frozenset({"property", "cached_property", "computed_field"})  # decorators


def last_name(node: Node | None) -> str:
    """`get` for `a.get`, `get` and `a.get(x)`."""
    while isinstance(node, Call):
        node = node.callee
    return node.id if isinstance(node, Name) else node.name if isinstance(node, Attr) else ""


def short_name(dotted: str) -> str:
    return dotted.rpartition(".")[2].partition("#")[0]


def names_in(*nodes: Node) -> set[str]:
    """Every variable and attribute that is spelled."""
    return {node.id if isinstance(node, Name) else node.name for node in walk(*nodes) if isinstance(node, (Name, Attr))}


def target_names(target: Node | None) -> Iterator[str]:
    match target:
        case Name(name):
            yield name
        case Items(items):
            for item in items:
                yield from target_names(item)
        case Record(entries):
            for _, item in entries:
                yield from target_names(item)
        case Spread(inner) | Binary(_, inner, _):
            yield from target_names(inner)


def bound_names(body: tuple[Node, ...]) -> set[str]:
    names: set[str] = set()
    for statement in statements(body):
        node: Node | None = statement.test if isinstance(statement, If) else statement
        while isinstance(node, (Assign, Loop)):
            names.update(target_names(node.target))
            node = node.value if isinstance(node, Assign) else None
    return names


def declared_names(node: Node) -> list[str]:
    """The names of a `global` or `nonlocal` statement, which the tree keeps as bare operands."""
    parts = node.parts if isinstance(node, Other) else ()
    return [part.id for part in parts if isinstance(part, Name)] if all(type(p) is Name for p in parts) else []


def definitions(body: tuple[Node, ...]) -> dict[str, Function | Class]:
    return {node.name: node for node in walk(*body) if isinstance(node, (Function, Class))}


def decorator_names(node: Function | Class) -> set[str]:
    return {last_name(decorator) for decorator in node.decorators}


def is_stub(node: Function) -> bool:
    """Abstract, or with nothing in it."""
    is_empty = all(isinstance(part, Raise) and last_name(part.value) == "NotImplementedError" for part in node.body)
    return is_empty or bool(decorator_names(node) & {"abstractmethod", "overload"})
