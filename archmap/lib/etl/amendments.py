"""What the registry says of sources and keys, checked against the project."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from archmap.lib.etl.contract import at
from archmap.lib.etl.flow.yaml_files import names_yaml
from archmap.lib.etl.project import Project
from archmap.lib.etl.registry import Contract, Entry, Location, Registry
from archmap.lib.model.etl import ContractItem, Sentence, Source, SourceLine, Status
from archmap.lib.model.facts import Symbol
from archmap.lib.model.problems import N_

Items = dict[tuple[str, str], ContractItem]  # by file and key


def source_of(path: str, symbol: Symbol) -> Source:
    return Source(path, symbol.name, symbol.line, symbol.last_line, symbol.signature)


def locate(project: Project, location: Location) -> Source:
    paths = project.matching(location.file)
    for path in paths:
        named = [s for s in project.facts.symbols(path) if f".{s.name}".endswith(f".{location.fn}")]
        if location.fn and named:
            return source_of(path, max(named, key=lambda s: (s.name == location.fn, s.last_line - s.line)))
        if location.pattern and (line := project.line_with(path, location.pattern) or _search(project, path, location)):
            return Source(path, project.function_at(path, line) or None, line)
        if not location.fn and not location.pattern:
            return Source(path, None, 1)
    return Source(paths[0] if paths else location.file, location.fn or None, None, is_found=False)


def _search(project: Project, path: str, location: Location) -> int | None:
    try:
        pattern = re.compile(location.pattern)
    except re.error:
        return None  # it was meant as plain text
    return next((n for n, line in enumerate(project.lines(path), 1) if pattern.search(line)), None)


def config_files(project: Project, names: tuple[str, ...]) -> list[str]:
    files = (part for name in names for part in re.split(r"[:#]| · ", name) if names_yaml(part))
    return [path for name in files for path in project.matching(name.removeprefix("./")) or [name]]


def named_files(project: Project, registry: Registry) -> set[str]:
    names = [name for entry in registry.rules.values() for name in entry.lists["config"]]
    files = config_files(project, (*names, *(contract.file for contract in registry.contracts)))
    return {path for path in files if path in project.manifest.files}


def registered_params(project: Project, entry: Entry, items: Items) -> Iterator[tuple[str, str]]:
    """The keys that an entry lists; a mapping stands for its leaves. One that no file has is added to `items`."""
    files = config_files(project, entry.lists["config"])
    eligible = [(file, key) for (file, key), item in items.items() if item.status != "stale"]
    eligible = [(file, key) for file, key in eligible if not files or file in files]
    for name, fallback in entry.params.items():
        found = [(file, key) for file, key in eligible if f"{key}.".startswith(f"{name}.")]
        found = found or [(file, key) for file, key in eligible if key.endswith(f".{name}")]
        if not found:
            text = N_("The registry lists it for {code}, but no YAML file has it. Add it, or correct the registry.")
            suggestion, file = Sentence(text, {"code": entry.code}), files[0] if files else ""
            items[file, name] = ContractItem(file, name, "missing_from_yaml", suggestion, value=fallback)
        yield from found or [(file, name)]


def settle(project: Project, contract: Contract, items: Items) -> tuple[str, str]:
    """Applies one of `config_contracts`, and returns the key that it is about."""
    files = config_files(project, (contract.file,)) or [contract.file]
    file = next((path for path in files if (path, contract.key) in items), files[0])
    known = items.get((file, contract.key))
    code_file = next(iter(project.matching(contract.code_file)), contract.code_file)
    read, use = (project.line_with(code_file, text) for text in (contract.read, contract.use))
    is_read, is_used = bool(read or (use and not contract.read)), bool(use or (read and not contract.use))
    place = SourceLine(code_file, line) if (line := use or read) else None
    status: Status
    if known is None or not known.key_line:
        status = "missing_from_yaml" if is_read or (known and known.reads) else "stale"
        text = N_("The code falls back on a default, or fails. Add the key, or stop reading it.")
        if status == "stale":
            text = N_("The file no longer has it and the code no longer reads it. Remove what is left of it.")
    elif is_read and is_used:
        status, text = "aligned", N_("Nothing to do: the registry's contract holds.")
    elif known.status == "aligned":
        status, place = "aligned", known.code
        text = N_("It takes effect, but the registry's `read` or `use` is no longer in the code. Update the contract.")
    elif code_file not in project.manifest.files:
        status, text = "unknown", N_("The `code_file` of its contract is not in the project. Update the contract.")
    elif read:
        status, text = "unused", N_("It is read at {place}, but its value is never used. Use it, or remove both.")
    else:
        status, text = (
            "unused",
            N_("The `read` of its contract is not in the code. Remove the key, or update the contract."),
        )
    suggestion = Sentence(text, {"place": at(place)} if place else {})
    item = known or ContractItem(file, contract.key, status, suggestion)
    uses = item.uses or ((place,) if place and status == "aligned" else ())
    items[file, contract.key] = replace(item, status=status, suggestion=suggestion, code=place or item.code, uses=uses)
    return file, contract.key
