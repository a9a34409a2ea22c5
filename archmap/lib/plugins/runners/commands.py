"""The commands that a project declares: package scripts, recipes, task tables, shell scripts and CI jobs."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from archmap.lib.model import code
from archmap.lib.model.configs import dig
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import folder_and_above, folder_of, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.runners.project import PYTHON_TASKS, RECIPES, SHELL, Project
from archmap.lib.plugins.runners.shell import MAY_START, Command, commands_in

_COMMAND_KEY = lazy(r"run|(?:\w+[-_])?(?:scripts?|tasks)|commands?(?:_pre|_post)?|cmds?|bash")
_FOLDER_KEYS = ("working-directory", "working_directory", "workingDirectory", "dir", "cwd", "changedir", "change_dir")
_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "manage.py")
_VARIABLE = lazy(r"(?m)^(?:export +)?(\w+) *[:?+]?= *((?:.*\\\n)*.*)")
_FORWARDED = lazy(r"\b(?:npm|pnpm|yarn)(?: run)? ([\w:.-]+)(?: --)?(?= +[^\s&|;])")
_MOST_VALUES = 20_000  # of one document, whose YAML aliases can repeat without end


def home_of(project: Project, path: str) -> str:
    """Where a file's commands start. A script or a CI job is taken to start at the top of its package."""
    if SHELL.fullmatch(name_of(path)) or "/." in f"/{folder_of(path)}":
        return folder_of(project.nearest(folder_of(path), *_MANIFESTS))
    return folder_of(path)


def declared_commands(project: Project) -> list[Command]:
    folders = {above for folder in set(map(folder_of, project.paths)) for above in folder_and_above(folder)}
    scripts = [(path, script) for path in project.named("package.json") for script in _package_scripts(project, path)]
    scripts += [(path, script) for path in project.command_files for script in project.noted(path, _scripts)]
    found = (c for path, script in scripts for c in commands_in(script, home_of(project, path), path, folders))
    return list(dict.fromkeys(found))


def _package_scripts(project: Project, path: str) -> Iterator[str]:
    table = project.configs.json(path).get("scripts")
    scripts = {name: text for name, text in table.items() if isinstance(text, str)} if isinstance(table, dict) else {}
    for text in scripts.values():
        yield _FORWARDED.sub(lambda call: scripts.get(call[1], call[0]), text)  # npm run unit -- --config other.js


def _scripts(project: Project, path: str) -> Iterator[str]:
    """Pieces of shell, each of which starts in the file's home."""
    name, text = name_of(path), project.read(path)
    if not MAY_START.search(text):
        return
    if RECIPES.fullmatch(name):
        recipes = re.findall(r"(?m)^[ \t]+[@+-]*(.*)", _expanded(text).replace("\\\n", " "))
        yield from filter(MAY_START.search, recipes)
    elif SHELL.fullmatch(name):
        yield _expanded(text)
    elif name in PYTHON_TASKS:
        yield from _python_calls(project, path)
    else:
        scripts = _in_document(_document(project, path))
        yield from (_without_placeholders(script) for script in scripts if MAY_START.search(script))


def _document(project: Project, path: str) -> Any:
    if path.endswith((".ini", ".cfg")):
        return project.configs.ini(path)
    if path.endswith((".yml", ".yaml")):
        return project.scripts.files.data(path)
    document = project.configs.toml(path)
    return document.get("tool") if name_of(path) == "pyproject.toml" else document


def _expanded(text: str) -> str:
    """With the file's own variables put in."""
    variables = {name: re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip()) for name, value in _VARIABLE.findall(text)}
    use = re.compile(r"\$[({](\w+)[)}]|\$(\w+)|\{\{ *(\w+) *\}\}")
    for _ in range(2):
        text = use.sub(lambda found: variables.get(found[found.lastindex or 0], found[0])[:1000], text)
    return text


def _without_placeholders(script: str) -> str:
    """tox's and Hatch's, with their defaults."""
    script = re.sub(r"\{(?:toxinidir|tox_root|root)\}", ".", script)
    script = re.sub(r"\{(?:pos)?args(?::([^{}]*))?\}", lambda found: found[1] or "", script)
    return re.sub(r"(?<![${])\{env[^{}]*\}", HOLE, script)


def _in_document(document: Any) -> Iterator[str]:
    pending: list[tuple[Any, str, bool]] = [(document, "", False)]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        value, folder, is_command = pending.pop()
        if isinstance(value, dict):
            places = (dig(holder, key) for holder in (value, dig(value, "defaults", "run")) for key in _FOLDER_KEYS)
            folder = next((place for place in places if isinstance(place, str)), folder)
            inner = ((key, part) for key, part in value.items() if key not in ("name", "help", "desc", "description"))
            pending += ((part, folder, is_command or bool(_COMMAND_KEY.fullmatch(str(key)))) for key, part in inner)
        elif is_command and _is_split_command(value):
            pending.append((shlex.join(word for word in value if isinstance(word, str)), folder, True))
        elif isinstance(value, list):
            pending += ((part, folder, is_command) for part in value)
        elif is_command and isinstance(value, str):
            yield f"cd {shlex.quote(folder)}\n{value}" if folder else value


def _is_split_command(value: Any) -> bool:
    """["pytest", "-c", "ci.ini"], rather than a list of commands."""
    words = [word for word in value if isinstance(word, str)] if isinstance(value, list) else []
    return bool(words) and not any(" " in word for word in words)


def _python_calls(project: Project, path: str) -> Iterator[str]:
    """`session.run("pytest", "tests")` and `context.run("pytest tests")`."""
    for node in code.walk(*project.code_of(path)):
        if isinstance(node, code.Call) and isinstance(node.callee, code.Attr) and node.callee.name == "run":
            given = [part for arg in node.args for part in (arg.items if isinstance(arg, code.Items) else [arg])]
            words = list(map(_text, given))
            yield words[0] if len(words) == 1 else shlex.join(words)


def _text(node: code.Node) -> str:
    if isinstance(node, code.Template):
        return "".join(map(_text, node.parts))
    return str(node.value) if isinstance(node, code.Const) else HOLE
