"""Hydra and OmegaConf: a tree of settings that is composed from a folder, and the objects that are built from it."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

from archmap.lib.etl.flow import api as flow
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Note
from archmap.lib.model.paths import child, folder_of, joined, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.pipelines.files import Files, run_by

config_rules = flow.ConfigRules("hydra", "omegaconf", loads=True)

_PACKAGE_HEADER = lazy(r"\A(?:\s*#.*\n)*?\s*#\s*@package[ :]\s*(\S+)")
_ENTRY = lazy(r"(?:(?:override|optional)\s+)*(/?)([^@]*)(?:@(.*))?")
_FOR_HYDRA = ("defaults", "hydra")  # top-level keys that Hydra itself reads
_DIRECTIVES = ("_target_", "_partial_", "_recursive_", "_convert_")
_FOLDERS = ("folders given to initialize",)  # a slot of the heap
_MAX_NESTING = 8
_CONFIG_PATH = lazy(r"""(?:config_path\s*=|\binitialize\(|hydra\.main\()\s*["']([^"']*)["']""")


def declared(files: Files) -> Iterator[Note]:
    """Code that names a folder of settings may load any file in it."""
    settings = [path for path in files.manifest.files if path.endswith((".yaml", ".yml"))]
    for path in files.code_with(re.compile("hydra")):
        for written in _CONFIG_PATH.findall(files.read(path)):
            folder = child(joined(folder_of(path), written), "")
            yield from run_by([path], [file for file in settings if file.startswith(folder)])


# OmegaConf


@config_rules.on_call("load")
def _load(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value:
    loaded = at.loading.load(arguments.everything())
    for file in (atom.file for atom in loaded if isinstance(atom, flow.Key)):
        at.place(file)
    return loaded


@config_rules.on_call("merge", "unsafe_merge")
def _merge(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value:
    return at.containers.mapping(arguments, site)


@config_rules.on_call("create", "to_container", "to_object", "open_dict", "read_write", "DictConfig")
def _same(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value | None:
    for root in (atom for atom in arguments.at(0) if isinstance(atom, flow.Key) and not atom.path):
        at.placements.setdefault(root.file, {()})
    return arguments.at(0) or None


@config_rules.on_call("set_struct", "set_readonly", "resolve", "is_config", "is_dict", "is_list")
def _inspected(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value | None:
    return flow.UNKNOWN if arguments.positional else None


@config_rules.on_call("select")
def _select(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value | None:
    if len(arguments.positional) != 2 or any(HOLE in name or "[" in name for name in flow.texts(arguments.at(1))):
        at.effects.lose(arguments.everything())
        return flow.UNKNOWN
    found = (at.descend(arguments.at(0), name.split(".")) for name in flow.texts(arguments.at(1)))
    return flow.union((*found, *arguments.keywords.values()))


# Composition


@config_rules.on_call("main")
def _main(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value:
    folders = _folders(at, arguments.at(0) or arguments.keywords.get("config_path", (".",)))
    names = arguments.at(1) or arguments.keywords.get("config_name", ())
    return at.injector(site, _composed(at, folders, names, site))


@config_rules.on_call("initialize", "initialize_config_dir", "initialize_config_module")
def _initialize(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value:
    named = (value for name, value in arguments.keywords.items() if name.startswith("config_"))
    at.heap.put(None, _FOLDERS, tuple(_folders(at, arguments.at(0) or next(named, (".",)))))
    return flow.UNKNOWN


@config_rules.on_call("compose")
def _compose(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value:
    at.effects.escape(flow.join(arguments.at(1), arguments.keywords.get("overrides", ())))
    folders = [str(folder) for folder in at.heap.get(None, _FOLDERS)]
    return _composed(at, folders, arguments.at(0) or arguments.keywords.get("config_name", ()), site)


def _folders(at: flow.Frameworks, given: flow.Value) -> list[str]:
    """A path starts from the file that gives it. One that is unknown may be any folder that has a defaults list."""
    found = []
    for text in flow.texts(given):
        is_absolute = text.startswith(flow.ROOT)
        folder = joined("" if is_absolute else folder_of(at.heap.now.path), text.removeprefix(f"{flow.ROOT}/"))
        if any(path.startswith(child(folder, "")) for path in at.files.paths):
            found.append(folder)
            continue
        homes = {folder_of(path) for path in at.files.paths}
        name = re.split(r"[/.]", text.rstrip("/"))[-1]
        primary = {folder_of(path) for path in at.files.paths if ("defaults",) in at.files.document(path).values}
        found += sorted(home for home in homes if name_of(home) == name) or sorted(
            home for home in primary if not any(home.startswith(f"{other}/") for other in primary)
        )
    return found


def _composed(at: flow.Frameworks, folders: list[str], names: flow.Value, site: Hashable) -> flow.Value:
    """Every option of every group is in it, since the command line can choose any."""
    tree = at.containers.container(site, is_list=False)
    primary = {name.partition(".")[0] for name in flow.texts(names)}
    folders = folders or sorted({folder_of(p) for p in at.files.paths if name_of(p).partition(".")[0] in primary})
    for folder in folders:
        for file, under, is_sure in _Folder(at, folder).placements(flow.texts(names)):
            root: flow.Value = (at.place(file, under),)
            entries = at.containers.entries(root[0])
            for name in _FOR_HYDRA:
                _use_all(at, entries.get(name, ()))
            if under[:1] == ("hydra",):
                _use_all(at, root)
            holder = tree
            for depth in range(1, len(under)):
                inner = at.containers.container((site, under[:depth]), is_list=False)
                at.containers.store(holder, under[depth - 1], (inner,))
                holder = inner
            root = root if is_sure else flow.unsure(root)
            if under:
                at.containers.store(holder, under[-1], root)
            else:
                at.containers.merge(tree, root)
    return (tree,) if folders else flow.UNKNOWN


def _use_all(at: flow.Frameworks, value: flow.Value) -> None:
    for key in (atom for atom in value if isinstance(atom, flow.Key)):
        at.heap.note("used", key)


class _Folder:
    def __init__(self, at: flow.Frameworks, folder: str) -> None:
        self._at = at
        start = child(folder, "")
        # By the name that a defaults list gives each: "db/mysql".
        self._files = {p[len(start) :].rpartition(".")[0]: p for p in at.files.paths if p.startswith(start)}
        self._placed: dict[tuple[str, flow.KeyPath], None] = {}

    def placements(self, names: list[str]) -> Iterator[tuple[str, flow.KeyPath, bool]]:
        """Each file, where its keys go, and whether it is more than another primary that `--config-name` could pick."""
        for name in names:
            for option in self._options("") if HOLE in name else [re.sub(r"\.ya?ml$", "", name)]:
                self._place(option, tuple(option.split("/")[:-1]))
        listed = {name for name, _ in self._placed}
        for name in self._files:
            if "/" in name and name not in listed:  # as in `+experiment=fast`
                self._place(name, tuple(name.split("/")[:-1]))
        sure = set(self._placed)
        for name in self._options(""):
            self._place(name, ())
        return ((self._files[name], under, (name, under) in sure) for name, under in self._placed)

    def _options(self, group: str) -> list[str]:
        return [name for name in self._files if folder_of(name) == group]

    def _place(self, name: str, under: flow.KeyPath, *, is_forced: bool = False) -> None:
        if name not in self._files or len(under) > _MAX_NESTING:
            return
        if not is_forced and (header := _PACKAGE_HEADER.match(self._at.files.text(self._files[name]))):
            under = _package(header[1], (), name)
        if (name, under) in self._placed:
            return
        self._placed[name, under] = None
        defaults: Any = self._at.files.value(self._files[name], "defaults")
        for entry in defaults if isinstance(defaults, list) else ():
            for text in entry if isinstance(entry, dict) else [str(entry)]:
                if found := _ENTRY.fullmatch(text):
                    self._include(name, under, *found.groups(), is_group=isinstance(entry, dict))

    def _include(
        self, name: str, under: flow.KeyPath, absolute: str, path: str, package: str | None, *, is_group: bool
    ) -> None:
        whole = joined("" if absolute else folder_of(name), path)
        group = tuple(filter(None, (path if is_group else folder_of(path)).split("/")))
        for option in self._options(whole) if is_group else [re.sub(r"\.ya?ml$", "", whole)]:
            place = (*under, *group) if package is None else _package(package, under, option)
            self._place(option, place, is_forced=package is not None)


def _package(written: str, parent: flow.KeyPath, name: str) -> flow.KeyPath:
    written = written.replace("_group_", folder_of(name).replace("/", ".")).replace("_name_", name_of(name))
    parts = tuple(part for part in written.split(".") if part not in ("", "_here_"))
    return parts[1:] if parts[:1] == ("_global_",) else (*parent, *parts)


# Instantiation


@config_rules.on_call("instantiate", "call")
def _instantiate(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value:
    keywords = dict(arguments.keywords)
    config = arguments.at(0) or keywords.pop("config", ())
    given = flow.Arguments(arguments.positional[1:], keywords, arguments.unplaced)
    if not any(_targets(at, atom) for atom in config):
        at.effects.escape(arguments.everything(), with_sections=True)
        return flow.UNKNOWN
    return _built(at, config, given, site, 0)


def _targets(at: flow.Frameworks, atom: flow.Atom) -> list[str]:
    is_mapping = isinstance(atom, flow.Container) or at.containers.is_mapping(atom)
    named = at.containers.entries(atom).get("_target_", ()) if is_mapping else ()
    return [str(at.files.value(k.file, *k.path) if isinstance(k, flow.Key) else k) for k in named]


def _built(at: flow.Frameworks, config: flow.Value, given: flow.Arguments, site: Hashable, depth: int) -> flow.Value:
    """A mapping without a target of its own may be merged into any that has one."""
    plain = tuple(atom for atom in config if not _targets(at, atom))
    results: list[flow.Value] = []
    for atom in (atom for atom in config if atom not in plain):
        merged = flow.Arguments()
        extends = "defaults" in at.containers.entries(atom)
        at.containers.splat(merged, config if extends else (atom, *plain))
        directives = {name: merged.keywords.pop(name) for name in _DIRECTIVES if name in merged.keywords}
        at.effects.use(flow.union(directives.values()))
        for name, value in merged.keywords.items():
            if depth < _MAX_NESTING and any(_targets(at, inner) for inner in value):
                made = _built(at, value, flow.Arguments(), (site, name), depth + 1)
                is_lazy = "_recursive_" in directives or "_recursive_" in given.keywords
                merged.keywords[name] = flow.join(made, value) if is_lazy else made
        at.effects.escape(merged.keywords.pop("_args_", ()))
        keywords = {n: flow.join(merged.keywords.get(n, ()), given.keywords.get(n, ())) for n in given.keywords}
        arguments = flow.Arguments(given.positional, merged.keywords | keywords, given.unplaced + merged.unplaced)
        for target in _targets(at, atom):
            if callee := at.named(target):
                results.append(at.calls.call(callee, arguments, (site, target)))
            else:
                at.effects.escape(arguments.everything(), with_sections=True)
            if not callee or "_partial_" in directives or "_partial_" in given.keywords:
                results.append(flow.UNKNOWN)
    at.effects.doubt(plain)  # such as `${other.section}`
    return flow.union(results) or flow.UNKNOWN
