"""Checks a design against the policies in archmap.yaml."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from archmap.lib.ask.review.routes import shape
from archmap.lib.graph import chain, closure, cycle_numbers, edges_of
from archmap.lib.model.design import Design, RouteDesign
from archmap.lib.model.index import file_of, symbol_of
from archmap.lib.model.patterns import Patterns
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.model.review import ARROW, Policy, Violation
from archmap.lib.model.settings import SETTINGS_FILE

_BARE_NAME = lazy(r"[\w.-]+")
_WILDCARDS = {"/**": "(?:/.*)?", "**": ".*", "*": "[^/]*"}


def check(design: Design, policies: Iterable[Policy]) -> list[Violation]:
    return [violation for policy in policies for violation in sorted(_rule(policy)(design, policy))]


def _rule(policy: Policy) -> Callable[[Design, Policy], Iterator[Violation]]:
    return _imports if policy.forbid else _cycles if policy.acyclic else _writes if policy.store else _unguarded


def _imports(design: Design, policy: Policy) -> Iterator[Violation]:
    is_forbidden = Patterns([line for entry in policy.forbid for line in _as_paths(entry)])
    sources = _files(design, policy.sources, policy)
    for path in sources:
        imports = design.files[path].imports
        targets = {target: line for target, line in imports.files.items() if is_forbidden(target)}
        for library, line in imports.libraries.items():
            for entry in policy.forbid:
                name = entry.removeprefix("node:").removesuffix("/")
                if f"{library}/".startswith((f"{name}/", f"{name}.")) or fnmatchcase(library, name):
                    targets.setdefault(entry if "*" not in entry else library, line)
        yield from (Violation(policy.name, path, n, target, f"{path}{ARROW}{target}") for target, n in targets.items())


def _as_paths(entry: str) -> list[str]:
    """A bare word is a library's name, or a top-level folder: not every folder of that name. `a.b` may be a module."""
    if not _BARE_NAME.fullmatch(entry):
        return [entry]
    module = entry.replace(".", "/")
    return [entry, f"**/{module}/", f"**/{module}.py"] if "." in entry else [f"/{entry}", f"/{entry}.py"]


def _cycles(design: Design, policy: Policy) -> Iterator[Violation]:
    """Each import that lies on a cycle of modules, or on one of files within a module."""
    files = dict.fromkeys(_files(design, policy.acyclic, policy))
    imports = [(p, line, t) for p in files for t, line in design.files[p].imports.eager.items() if t in files]
    links = []
    for path, _, target in imports:
        own, other = design.files[path].module, design.files[target].module
        links.append((own, other) if own != other else (path, target))
    edges = edges_of(links)
    groups = cycle_numbers(edges)
    reached = {end: closure(edges, [end]) for end in groups}
    for (path, line, target), (start, end) in zip(imports, links, strict=True):
        if start in groups and groups[start] == groups.get(end):
            yield Violation(policy.name, path, line, target, ARROW.join((start, *chain(reached[end], start))))


def _writes(design: Design, policy: Policy) -> Iterator[Violation]:
    may_write = Patterns((*policy.writers, *policy.exceptions))
    for store in design.stores:
        if any(fnmatchcase(store.name, pattern) for pattern in policy.store):
            for function, line in store.writers.items():
                if not may_write(file_of(function)):
                    writer = re.sub(r"#\d+|\.?<function>", "", symbol_of(function)) or file_of(function)
                    yield Violation(policy.name, file_of(function), line, store.name, f"{writer}{ARROW}{store.name}")


def _unguarded(design: Design, policy: Policy) -> Iterator[Violation]:
    is_covered, is_excepted = _routes(policy.routes), _routes(policy.exceptions)
    for route in design.routes:
        if is_covered(route) and not is_excepted(route) and not any(_has(route, guard) for guard in policy.guard):
            yield Violation(policy.name, route.file, route.line, route.key, route.key)


def _has(route: RouteDesign, wanted: str) -> bool:
    """By its name, or by a name or a string among its arguments."""
    among = re.compile(rf"(?<![\w-]){re.escape(wanted)}(?![\w:.-])")
    return any(
        fnmatchcase(guard.label, wanted) or wanted in (guard.label, *guard.name.split(".")) or among.search(guard.label)
        for guard in route.guards
    )


def _routes(patterns: Sequence[str]) -> Callable[[RouteDesign], bool]:
    """A pattern is a path, with a method before it or not. A final slash makes no difference."""
    expressions = []
    for pattern in patterns:
        method, _, path = shape(pattern).rpartition(" ")
        parts = re.split(r"(/\*\*(?=/|$)|\*\*|\*)", path.rstrip("/"))
        methods = f"(?:{re.escape(method.strip().upper())}|ANY)" if method else r"\S+"
        expressions.append(f"{methods} {''.join(_WILDCARDS.get(part) or re.escape(part) for part in parts)}/?")
    expression = re.compile("|".join(expressions))
    return lambda route: expression.fullmatch(shape(route.key)) is not None


def _files(design: Design, patterns: Sequence[str], policy: Policy) -> list[str]:
    is_covered, is_excepted = Patterns(patterns), Patterns(policy.exceptions)
    return [path for path in design.files if is_covered(path) and not is_excepted(path)]


def idle_policies(design: Design, policies: Iterable[Policy]) -> Iterator[Problem]:
    """What a policy names, and the project does not have. A library that nothing imports is as it should be."""
    for policy in policies:
        folders = (entry for entry in policy.forbid if entry.endswith("/") and not entry.startswith("@"))
        paths = (*policy.sources, *folders, *policy.acyclic, *policy.writers)
        idle = [p for p in paths if not p.startswith("!") and not any(map(Patterns.of(p), design.files))]
        idle += (name for name in policy.store if not any(fnmatchcase(store.name, name) for store in design.stores))
        idle += (pattern for pattern in policy.routes if not any(map(_routes([pattern]), design.routes)))
        idle += (guard for guard in policy.guard if not any(_has(route, guard) for route in design.routes))
        text = N_("has a policy that names what the map does not hold")
        yield from (Problem("idle-policy", text, SETTINGS_FILE, detail=f"{policy.name}{ARROW}{name}") for name in idle)
