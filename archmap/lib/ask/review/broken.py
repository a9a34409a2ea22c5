"""`broken-import` and `broken-signature`: uses that worked before the change, and surely do not now."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from archmap.lib.ask.review.imports import LostImports
from archmap.lib.ask.review.names import Names
from archmap.lib.ask.review.uses import StaleUses
from archmap.lib.graph import closure
from archmap.lib.languages.offers import PRIVATE, Signature
from archmap.lib.model import code
from archmap.lib.model.changes import Snapshot
from archmap.lib.model.code import EVERY_NAME
from archmap.lib.model.design import Design
from archmap.lib.model.keeper import differing
from archmap.lib.model.regexes import lazy
from archmap.lib.model.review import ReviewFinding, ReviewKind
from archmap.lib.model.secrets import shortened
from archmap.lib.symbols.tree import Tree
from archmap.lib.workers import each_of

_QUOTED_LENGTH = 120
_CONSTRUCTORS = ("__init__", "constructor")
_FAILURES = r"\b(?:Import|ModuleNotFound|Attribute|Name|Type)Error\b"
_EXPECTED = lazy(rf"(?:[rR]aises\w*|suppress)\(.*{_FAILURES}|@ts-(?:expect-error|ignore)")
# An argument may be a password that nothing marks as one, so the only strings quoted are those that name a module.
_STRING = lazy(r"""(?P<specifier>\b(?:from|import|require)[ (]*["'][^"']*["'])|(["'`]).*?(?:(?<!\\)\2|$)""")
_WORD, _ATTRIBUTE = lazy(r"[\w$]+"), lazy(r"\.[\s\\]*(\w+)")
_LINES_ABOVE = 2
_FEW_WORDS = 50  # that are sought one by one


def broken_uses(
    old: Snapshot, new: Snapshot, before: Design, tree: Tree, deleted: set[str], moves: Mapping[str, str]
) -> Iterator[ReviewFinding]:
    """`before` is the design of `old`, with its files under their old names."""
    names = Names(before, tree, moves)
    after = new.design.files if new.design else {}
    edited = differing(after, before.files)
    altered = [path for path in edited if not tree.role(path) or tree.facts.offers(path) != before.files[path].offers]
    lost, former, reshaped = _differences(names, altered, after.keys() - before.files.keys(), moves)
    with_stars = (path for path in edited if EVERY_NAME in before.files[path].offers.split(" "))
    starred = [path for path in with_stars if before.files[path].imports != tree.imports.business.get(path)]
    if not (former or reshaped or starred or deleted):  # what is only added breaks nothing
        return
    causes = {*altered, *starred, *deleted}
    former_users = (path for path, state in old.files.items() if not causes.isdisjoint(state.depends_on))
    users = closure(tree.importers, (moves.get(path, path) for path in (*causes, *former_users)))
    imports, uses = LostImports(old, new, tree, names), StaleUses(tree, names, former)

    def findings_in(path: str) -> Iterator[ReviewFinding]:
        text = tree.read(path) if lost or reshaped else ""
        found: list[tuple[ReviewKind, str, int, str]] = [("broken-import", *use, "") for use in imports.of(path)]
        if lost and _holds_word(text, lost, _WORD if _may_spell_alone(names, tree, path) else _ATTRIBUTE):
            found += (("broken-import", *use, "") for use in uses.of_lost_names(path, lost))
        if _holds_word(text, reshaped, _WORD):
            for subject, line, call, now in uses.with_unfit_arguments(path):
                found.append(("broken-signature", subject, line, f"{code.spelled(call)} ≠ ({', '.join(now)})"))
        lines = tree.read(path).split("\n") if found else []
        for kind, subject, line, detail in found:
            if not _expects_failure(tree, path, lines, line):
                quoted = shortened(
                    _STRING.sub(lambda found: found["specifier"] or "…", detail or lines[line - 1]), _QUOTED_LENGTH
                )
                yield ReviewFinding(kind, subject, f"{path}:{line}: {quoted}", path, line)

    readable = [path for path in sorted(users.keys() & tree.imports.files.keys()) if not tree.facts.outline(path).fault]
    yield from chain.from_iterable(each_of(lambda path: list(findings_in(path)), readable).values())


def _differences(
    names: Names, altered: list[str], added: Iterable[str], moves: Mapping[str, str]
) -> tuple[set[str], dict[str, list[Signature | None]], set[str]]:
    """The words that are gone; the signatures of what is gone; and the words that may be called in another way.

    Every file that holds one of the words is read closely, so the methods of a class that is simply gone give none.
    """
    lost: set[str] = set()
    former: dict[str, list[Signature | None]] = {}
    reshaped: set[str] = set()
    present = {
        (name.removeprefix(PRIVATE), now) for path in (*altered, *added) for name, now in names.new(path).items()
    }
    signatures = Counter(name for name, _ in present)
    for path in altered:
        now = names.new(moves.get(path, path))
        for offered, was in names.old(path).items():
            name = offered.removeprefix(PRIVATE)
            owner, _, last = name.rpartition(".")
            if offered not in now:
                former.setdefault(name, []).append(was)
                if not owner or owner in now or PRIVATE + owner in now:
                    lost.add(last)
            has_another_signature = signatures[name] > ((name, was) in present)
            if was is not None and was != now.get(offered) and has_another_signature:
                reshaped.update((last, owner.rpartition(".")[2], "super") if last in _CONSTRUCTORS else (last,))
    return lost, former, reshaped


def _may_spell_alone(names: Names, tree: Tree, path: str) -> bool:
    """Whether a file can use a lost name other than after a dot, its imports aside."""
    before = names.old(names.origin(path))
    return not tree.is_python(path) or EVERY_NAME in before or not before.keys() <= names.new(path).keys()


def _holds_word(text: str, words: set[str], pattern: re.Pattern[str]) -> bool:
    may_hold = len(words) > _FEW_WORDS or any(word in text for word in words)
    return may_hold and not words.isdisjoint(pattern.findall(text))


def _expects_failure(tree: Tree, path: str, lines: list[str], line: int) -> bool:
    """Whether a test asserts that the line fails, or the code tries it and falls back."""
    if _EXPECTED.search("\n".join(lines[max(0, line - 1 - _LINES_ABOVE) : line])):
        return True
    is_import = re.search(r"\b(?:import|require)\b", lines[line - 1]) is not None
    for node in code.walk(*tree.code(path)):
        if type(node) is code.Try and any(getattr(inner, "line", 0) == line for inner in code.walk(*node.body)):
            caught = [handler.text or "Exception" for handler in node.handlers]
            if any(re.search(_FAILURES, text) or (is_import and "Exception" in text.split(", ")) for text in caught):
                return True
    return False
