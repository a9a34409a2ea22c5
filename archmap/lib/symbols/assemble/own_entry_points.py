"""The entry points that the `entry_points` setting declares by their decorators."""

from collections.abc import Iterator, Mapping, Sequence

from archmap.lib.model import code
from archmap.lib.model.facts import Facts
from archmap.lib.model.index import EntryKind, EntryPoint, function_id
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.settings import SETTINGS_FILE


def own_entry_points(
    facts: Facts, decorators: Mapping[EntryKind, Sequence[str]]
) -> tuple[list[EntryPoint], list[Problem]]:
    """A decorator matches by the end of its dotted name, as it is written or as it is imported."""
    wanted = [(kind, name) for kind, names in decorators.items() for name in names]
    found, matched = [], set()
    for path in facts.packed if wanted else ():
        for defined, spelled in _decorated(facts.code(path)):
            for kind, name in wanted:
                if spelled.endswith("." + name.lstrip("@").partition("(")[0]):
                    found.append(EntryPoint(kind, defined.name, function_id(path, defined.name), defined.line))
                    matched.add(name)
    text = N_("names a decorator that no function or class has")
    return found, [Problem("empty-setting", text, SETTINGS_FILE, detail=n) for _, n in wanted if n not in matched]


def _decorated(body: Sequence[code.Node]) -> Iterator[tuple[code.Function | code.Class, str]]:
    """Each spelling of each decorator, after a dot."""
    imported: dict[str, str] = {}
    for node in code.walk(*body):
        match node:
            case code.Assign(code.Name(local), code.Imported(specifier, name)):
                imported[local] = f"{specifier}.{name}".rstrip(".")
            case code.Function() | code.Class():
                for first, *rest in map(_names, node.decorators):
                    yield from ((node, ".".join(["", head, *rest])) for head in (first, imported.get(first, first)))


def _names(node: code.Node) -> list[str]:
    match node:
        case code.Call(callee):
            return _names(callee)
        case code.Attr(owner, name):
            return [*_names(owner), name]
    return [node.id if type(node) is code.Name else ""]
