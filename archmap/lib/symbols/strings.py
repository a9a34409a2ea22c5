"""The modules and files that a file names in its strings, or loads without naming them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from archmap.lib.model.changes import Link
from archmap.lib.model.conventions import one_of
from archmap.lib.model.facts import COMPONENT_TAG, HOLE, Mention
from archmap.lib.model.lines import with_lines
from archmap.lib.model.manifest import LANGUAGES, is_python, language_of
from archmap.lib.model.paths import (
    child,
    folder_and_above,
    folder_of,
    joined,
    name_of,
    nearest,
    suffix_of,
)
from archmap.lib.model.python_names import LASTING_MODULES
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.tree import Tree

_BLANK = lazy(rf"{HOLE}|%s|%\(\w+\)s|\{{\w*\}}")
_DOTTED = lazy(r"\.*[^\W\d][\w.]*(?::[\w.]+(?:\(\))?)?")
_FAMILY = lazy(rf"({HOLE}?[\w.]*)\.(\w*){HOLE}[\w.:{HOLE}]*")
_PAIR = lazy(r"(?<![^.])(?=([^.:]*)[.:](\w+))")
_RUNS_ARGUMENT = lazy(r"(?i)run|load|exec|spawn|fork|build|bundle|import|compile")
_SCRIPT_PATH = lazy(r"(?:\.{1,2}|[@~#][\w-]*)/")
_ENTRY_POINT = lazy(r"""=\s*["']?([A-Za-z_]\w*(?:\.\w+)*)(:[\w.]+)?(?=["' ]|$)""")
_ENTRY_POINT_GROUP = lazy(r"""^\s*\[|=\s*$|["']\s*:|scripts""")
_PACKAGING = ("pyproject.toml", "setup.cfg")

# Calls that load code with no name given, by the library that offers them.
_LISTS_PACKAGE = lazy(r"\b(?:iter_modules|walk_packages|find_modules)\(")
_LOADS_ENTRY_POINTS = lazy(r"entry_?points\(|Manager\((?<=\wManager\()")
_STARTS_PROCESS = lazy(r"\b(?:Popen|run|call|check_call|check_output|spawn)\(")


class Strings:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.wide: set[str] = set()  # the files whose links rest on what other files import or hold
        self._ending_in = cache(self._with_ending)
        self._conventions = conventions = tree.conventions
        self._replaces = one_of(conventions.patching_calls + conventions.mocking_calls).fullmatch
        self._takes_module = one_of(conventions.patching_calls + conventions.optional_imports).fullmatch
        self._imports = one_of(conventions.importing_calls).fullmatch
        self._runs_files = cache(lambda path: bool(one_of(conventions.file_runners).search(tree.read(path))))

    def links(self, path: str) -> set[Link]:
        links = {
            self._link(path, mention, target)
            for mention in self._tree.facts.mentions(path)
            for target in self._named(path, mention)
        }
        if is_python(path):
            # A package that loads its members lazily also imports them for type checkers, which says what each one is.
            declared = self._tree.imports.files[path] if name_of(path) == "__init__.py" else ()
            links = {link for link in links if link.file not in declared}
            links.update(self._loaded(path))
        else:
            links.update(self._originals(path))
        return {link for link in links if link.file != path}

    def _link(self, path: str, mention: Mention, target: str) -> Link:
        if self._is_weak(path, mention, target):
            return Link(target, "name", mention.line)
        if self._replaces(mention.callee) and not any(f"{name}/" in target for name in self._conventions.mock_folders):
            return Link(target, "load", mention.line)
        module = name_of(target.removesuffix("/__init__.py")).removesuffix(".py")
        member = _member_of(module, mention.text) if is_python(target) else None
        if member is None and self._may_install_apps(path):
            return self._app_link(target, mention.line)
        return Link(target, "string", mention.line, member or "")

    def _is_weak(self, path: str, mention: Mention, target: str) -> bool:
        """Where no program is started, a bare `setup.py` is somebody else's, and a test's path is sample data."""
        is_path = mention.text.endswith(name_of(target)) and not _SCRIPT_PATH.match(mention.text)
        if is_path and self._tree.role(path) == "test" and not _RUNS_ARGUMENT.search(mention.callee):
            if not self._is_imported(target, path):
                return False
            helpers = (file for file in self._tree.imported[path] if self._tree.role(file) == "support")
            return not any(map(self._runs_files, (path, *helpers)))
        if mention.text != name_of(target) or not is_python(target) or self._tree.role(path) != "business":
            return False
        libraries = {statement.specifier for statement in self._tree.facts.outline(path).imports}
        is_apart = folder_of(target) != folder_of(path) or self._is_imported(target, path)
        return is_apart and libraries.isdisjoint(("subprocess", "runpy"))

    def _is_imported(self, target: str, asker: str) -> bool:
        self.wide.add(asker)
        return target in self._tree.importers or name_of(target).startswith("index.")

    def _named(self, path: str, mention: Mention) -> Iterable[str]:
        text, folder = mention.text, folder_of(path)
        if mention.callee == COMPONENT_TAG:
            return self._components(path, text)
        if "://" in text:
            return ()
        has_dotted_names = language_of(path) in ("Python", "YAML")
        if not has_dotted_names and (found := self._scripts(folder, mention)):
            return found
        if suffix_of(text.partition("::")[0]) in LANGUAGES and (found := self._files_named(folder, text)):
            return found
        if "/" in text or not has_dotted_names:
            return ()
        return self._modules(path, mention)

    def _files_named(self, folder: str, text: str) -> list[str]:
        """The files that a path may mean, whichever folder it is later joined to: the nearest, among several."""
        text = _BLANK.sub("*", text.partition("::")[0].replace("\\", "/").replace("<rootDir>", "."))
        files = self._tree.manifest.files
        if "*" not in text and text != "__init__.py" and joined(folder, text) in files:
            return [joined(folder, text)]
        ending = re.sub(r"^(?:[.*@~]*/)+", "", text)
        if "*" in ending:
            pattern = re.compile("(?:^|/)" + ".*".join(map(re.escape, re.split(r"\*+(?:/\*+)*", ending))) + "$")
            is_narrow = "/" in ending.partition("*")[0]
            candidates = self._by_folder_name.get(ending.partition("/")[0], ()) if is_narrow else ()
            found = list(filter(pattern.search, candidates))
        else:
            found = self._ending_in(ending) if ending != "__init__.py" else []
        return nearest(folder, found)

    def _scripts(self, folder: str, mention: Mention) -> list[str]:
        """`mock("./api")`, `new Worker("./worker")`, and the patterns of `import.meta.glob` and `import()`."""
        text = mention.text
        if mention.callee == "glob" and text.startswith("/"):  # from the bundler's root
            homes = (f for f in folder_and_above(folder) if child(f, "package.json") in self._tree.manifest.inputs)
            folder, text = next(homes, ""), f".{text}"
        if text.startswith(("./", "../")) and (HOLE in text or "*" in text):
            start = joined(folder, folder_of(re.split(rf"[*{{{HOLE}]", text)[0]))
            ending = suffix_of(text) if re.search(r"\.\w+$", text) else ""
            return [file for file in self._below(start) if file.endswith(ending) and self._tree.role(file) != "test"]
        if mention.callee == "context":
            return [file for file in self._below(joined(folder, text)) if self._tree.role(file) != "test"]
        found = self._tree.find_script(folder, text) if _SCRIPT_PATH.match(text) and text.strip("./") else None
        return [file for file in (found, *self._tree.stand_ins(found)) if self._tree.role(file)] if found else []

    def _components(self, path: str, tag: str) -> list[str]:
        """A component that is registered globally or imported by a build tool."""
        found = self._components_by_tag.get(_tag(tag).removeprefix("lazy"), [])
        return nearest(folder_of(path), found) if set(found).isdisjoint(self._tree.imports.files[path]) else []

    def _modules(self, path: str, mention: Mention) -> list[str]:
        text, folder = mention.text, folder_of(path)
        if text.partition(".")[0].partition(":")[0] not in self._module_heads:
            return []
        if mention.callee in self._conventions.column_calls and text.islower():  # Django's names a class
            return []
        if family := _FAMILY.fullmatch(_BLANK.sub(HOLE, text + HOLE if text.endswith(".") else text)):
            package, start = family.groups()
            if (package[:1] in (HOLE, "") or not package.strip(".")) and not self._imports(mention.callee):
                return []
            home = self._tree.find_module(folder, package.removeprefix(HOLE) or ".")
            if home and name_of(home) == "__init__.py" and ("." in package or self._imports(mention.callee)):
                return [file for file in self._modules_in(folder_of(home)) if name_of(file).startswith(start)]
        if not _DOTTED.fullmatch(text) or (
            text.startswith(".") and not self._imports(mention.callee) and ":" not in text and not text.strip(".")
        ):
            return []
        dotted, colon, _ = text.partition(":")
        parts = dotted.split(".")
        fewest = 1 if colon or self._takes_module(mention.callee) else 2
        for count in range(len(parts), fewest - 1, -1):
            if parts[count - 1] and (found := self._tree.find_module(folder, ".".join(parts[:count]))):
                return [found, *self._installed_app(path, found)]
        # `tasks.send` names a module's member, but `shop.users`, of a package, is as often a logger or a key.
        found = self._tree.find_module(folder, parts[0]) if len(parts) == 2 and parts[0] else None
        return [found] if found and (name_of(found) != "__init__.py" or parts[1][:1].isupper()) else []

    def _installed_app(self, path: str, named: str) -> list[str]:
        """What a framework loads of an app that the settings install."""
        if name_of(named) not in self._conventions.app_files or not self._may_install_apps(path):
            return []
        return self._app_parts(folder_of(named))

    def _app_parts(self, app: str) -> list[str]:
        stems = [child(app, part) for part in self._conventions.app_parts]
        return [file for stem in stems for file in (f"{stem}.py", *self._modules_in(stem)) if self._tree.role(file)]

    def _app_link(self, part: str, line: int) -> Link:
        is_only_loaded = re.search(rf"(?:^|/){one_of(self._conventions.idle_app_parts).pattern}(?:/|\.py$)", part)
        return Link(part, "load" if is_only_loaded else "string", line)

    def _may_install_apps(self, path: str) -> bool:
        return "settings" in path or name_of(path) in self._conventions.fixture_files

    def _loaded(self, path: str) -> Iterator[Link]:
        """Only the few files whose imports allow it are read again."""
        tree, conventions, folder = self._tree, self._conventions, folder_of(path)
        statements = tree.facts.outline(path).imports
        libraries = {statement.specifier.partition(".")[0] for statement in statements}
        names = {name for statement in statements for name, _ in statement.names}
        if "pkgutil" in libraries or "find_modules" in names:
            packages = [folder, *(folder_of(file) for file in tree.imports.files[path] if file.endswith("__init__.py"))]
            yield from self._at(_LISTS_PACKAGE, path, (file for home in packages for file in self._modules_in(home)))
        if any(map(one_of(conventions.plugin_loaders).fullmatch, libraries)):
            yield from self._at(_LOADS_ENTRY_POINTS, path, nearest(folder, self._entry_points["plugins"]))
        if any(map(one_of(conventions.process_starters).fullmatch, libraries)) and tree.role(path) != "business":
            programs = [file for file in self._entry_points["programs"] if tree.role(file) == "business"]
            yield from self._at(_STARTS_PROCESS, path, nearest(folder, programs))
        if not names.isdisjoint(conventions.command_imports):
            call, text = one_of(conventions.command_calls), tree.read(path)
            runs_command = re.compile(rf"""\b{call.pattern}\(\s*["'](\w+)""")
            for line, match in with_lines(runs_command, text, (found.start() for found in call.finditer(text))):
                commands = self._files_named(folder, f"commands/{match[1]}.py")
                yield from (Link(command, "string", line) for command in commands)
        if self._may_install_apps(path) and one_of(conventions.app_lists).search(text := tree.read(path)):
            for line, match in with_lines(re.compile(r"""["'](\w+)["']"""), text):
                if app := tree.find_module(folder, match[1]):
                    yield from (self._app_link(part, line) for part in self._installed_app(path, app))
        for statement in statements:
            package, _, inner = statement.specifier.partition(".")
            home = inner and statement.names == (("", package),) and tree.find_module(folder, package)
            # `import a.b` binds `a`, which has more to offer than `b`.
            if home and re.search(rf"\b{re.escape(package)}\.(?!{re.escape(inner)}\b)\w", tree.read(path)):
                yield Link(home, "import")
            if "sys" in libraries or tree.role(path) != "business":
                yield from (
                    Link(file, "string", statement.line) for file in self._off_path(folder, statement.specifier)
                )

    def _off_path(self, folder: str, dotted: str) -> list[str]:
        """What an import that does not resolve may mean, once `sys.path` or `PYTHONPATH` has another folder."""
        if dotted.partition(".")[0] in LASTING_MODULES or self._tree.find_module(folder, dotted):
            return []
        ending = f"/{dotted.replace('.', '/')}.py"
        files = (file for file in self._ending_in(ending[1:]) if file.endswith(ending))
        return nearest(folder, [f for f in files if not self._tree.role(f"{f.removesuffix(ending)}/__init__.py")])

    def _with_ending(self, ending: str) -> list[str]:
        return [file for file in self._by_name.get(name_of(ending), ()) if f"/{file}".endswith(f"/{ending}")]

    def _originals(self, path: str) -> Iterator[Link]:
        """A relative import of a script that is not there may be of a copy that the build makes."""
        folder = folder_of(path)
        for statement in self._tree.facts.outline(path).imports:
            specifier, name = statement.specifier, name_of(statement.specifier)
            if specifier.startswith(".") and statement.kind != "type" and not self._tree.find_script(folder, specifier):
                stem = name.rpartition(".")[0] if suffix_of(name) in LANGUAGES else name
                files = (file for suffix in LANGUAGES for file in self._by_name.get(stem + suffix, ()))
                namesakes = [file for file in files if self._tree.language(file) is self._tree.language(path)]
                yield from (Link(file, "guess") for file in nearest(folder, namesakes) if stem != "index")

    def _at(self, call: re.Pattern[str], path: str, targets: Iterable[str]) -> list[Link]:
        lines = [line for line, _ in with_lines(call, self._tree.read(path))]
        return [Link(target, "string", line) for target in targets for line in lines] if lines else []

    def _below(self, folder: str) -> list[str]:
        return [file for file in self._by_folder_name.get(name_of(folder), ()) if file.startswith(f"{folder}/")]

    def _modules_in(self, folder: str) -> list[str]:
        """A package's own modules and subpackages."""
        files = (file for file in self._below(folder) if is_python(file) and self._tree.role(file) != "test")
        return [file for file in files if folder_of(file.removesuffix("/__init__.py")) == folder]

    @cached_property
    def _entry_points(self) -> dict[str, list[str]]:
        """The files that the project's packaging names, as "programs" and "plugins"."""
        tree = self._tree
        files: dict[str, list[str]] = {
            "programs": [*self._by_name.get("__main__.py", ()), *tree.manifest.programs],
            "plugins": [],
        }
        for path in (*tree.configs.named(*_PACKAGING), *self._by_name.get("setup.py", ())):
            group = ""
            for line in tree.read(path).splitlines():
                group = line if _ENTRY_POINT_GROUP.search(line) else group
                for module, name in _ENTRY_POINT.findall(line):
                    file = tree.find_module(folder_of(path), module) if name or "." in module else None
                    if file:
                        files["programs" if "scripts" in group else "plugins"].append(file)
        return files

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return self._grouped("by_name", lambda path: [name_of(path)])

    @cached_property
    def _by_folder_name(self) -> dict[str, list[str]]:
        return self._grouped("by_folder_name", lambda path: set(path.split("/")[:-1]))

    def _grouped(self, name: str, keys_of: Callable[[str], Iterable[str]]) -> dict[str, list[str]]:
        def grouped() -> dict[str, list[str]]:
            files: dict[str, list[str]] = {}
            for path in self._tree.manifest.files:
                for key in keys_of(path):
                    files.setdefault(key, []).append(path)
            return files

        return self._tree.keeper.value(name, dict[str, list[str]], self._tree.manifest.layout, grouped)

    @cached_property
    def _module_heads(self) -> set[str]:
        def heads() -> set[str]:
            return {"", HOLE, *self._by_folder_name, *(name[:-3] for name in self._by_name if is_python(name))}

        return self._tree.keeper.value("module_heads", set[str], self._tree.manifest.layout, heads)

    @cached_property
    def _components_by_tag(self) -> dict[str, list[str]]:
        """A component goes by its name, or by its folders below components/ and its name."""
        files: dict[str, list[str]] = {}
        for path in self._tree.manifest.files:
            if suffix_of(path) in self._conventions.global_components:
                stem = path.rpartition(".")[0].removesuffix("/index")
                for tag in {_tag(name_of(stem)), _tag(stem.rpartition("components/")[2])}:
                    files.setdefault(tag, []).append(path)
        return files


def _member_of(module: str, text: str) -> str | None:
    """The name that follows a module's in a dotted path."""
    return next((found[2] for found in _PAIR.finditer(text) if found[1] == module), None)


def _tag(name: str) -> str:
    return re.sub(r"[-_/]", "", name).lower()
