"""Which names a statement binds, from its syntax alone."""

from collections.abc import Iterable, Iterator

from archmap.lib.model import code

MUTATORS = frozenset({"append", "extend", "insert", "add", "update", "push", "unshift", "set"})


def starred_specifiers(*body: code.Node) -> list[str]:
    """Of each `from x import *` and `export * from`."""
    every = code.Name(code.EVERY_NAME)
    stars = (node.value for node in code.statements(body) if type(node) is code.Assign and node.target == every)
    return [star.specifier for star in stars if type(star) is code.Imported]


def is_plain_definition(node: code.Node) -> bool:
    if type(node) is not code.Assign or type(node.value) not in (code.Function, code.Class):
        return False
    return type(node.target) is code.Name and node.annotation is None and not node.enters


def bound_names(node: code.Node | None) -> Iterable[str]:
    if type(node) is code.Assign and type(node.target) is code.Name and type(node.value) is not code.Assign:
        return (node.target.id,)
    return _bound_inside(node)


def _bound_inside(node: code.Node | None) -> Iterator[str]:
    match node:
        case code.Assign(target, value):
            yield from _target_names(target)
            if type(value) is code.Assign:
                yield from bound_names(value)
        case code.Call(code.Attr(code.Name(name), method)) if method in MUTATORS:
            yield name
        case code.If(test, _, body, otherwise):
            yield from {name: None for inner in (test, *body, *otherwise) for name in bound_names(inner)}
        case code.Loop(body=body) | code.Handler(body=body):
            yield from {name: None for inner in body for name in bound_names(inner)}
        case code.Try(body, handlers):
            yield from {name: None for inner in (*body, *handlers) for name in bound_names(inner)}


def _target_names(target: code.Node) -> Iterator[str]:
    match target:
        case code.Name(name) | code.Attr(code.Name(name)) | code.Index(code.Name(name)):
            yield name
        case code.Items(inner):
            yield from (name for item in inner for name in _target_names(item))
        case code.Record(entries):
            yield from (name for _, item in entries for name in _target_names(item))
        case code.Spread(item) | code.Binary(_, item):
            yield from _target_names(item)
