"""Which files a project's test runners are told to collect."""

import configparser
import re
import shlex
from collections.abc import Iterator
from fnmatch import translate

from msgspec import Struct

from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import folder_of, joined, name_of

# In pytest's own order of precedence, with the section that holds its settings.
_PYTEST_FILES = {
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`[^`]*`"""
_LITERAL = rf"{_STRING}|/(?![/*])(?:[^/\\\n]|\\.)+/"
_TOKEN = re.compile(
    rf"""(?P<comment>//.*|/\*[\s\S]*?\*/)|["']?(?P<key>\w+)["']?\s*:\s*"""
    rf"""(?:(?P<opens>\{{)|(?P<value>\[(?:{_LITERAL}|//.*|[^\]\[{{])*+\]|{_LITERAL}))?|{_STRING}|(?P<brace>[{{}}])"""
)
_GLOB_PART = re.compile(r"\*\*/|\*\*|[?*+@]\([^()]*\)|\{[^{}]*\}|\[[^\]]+\]|.")
_PLAYWRIGHT_DEFAULT = r".*\.(?:spec|test)\.[cm]?[jt]sx?$"


class PytestSettings(Struct, frozen=True):
    files: re.Pattern[str] | None  # over a path from the project's root
    paths: tuple[str, ...]  # from the project's root; they may hold wildcards
    skipped_folders: re.Pattern[str] | None


class ScriptSettings(Struct, frozen=True):
    """Patterns over a path from the project's root."""

    collected: tuple[re.Pattern[str], ...]
    ignored: tuple[re.Pattern[str], ...]


def pytest_settings(configs: Configs) -> dict[str, PytestSettings]:
    """By the folder that they govern."""
    found: dict[str, PytestSettings] = {}
    for name, section in _PYTEST_FILES.items():
        for path in configs.named(name):
            folder = folder_of(path)
            if folder not in found and (values := _pytest_section(configs, path, section)):
                paths = tuple(joined(folder, place) for place in _listed(values.get("testpaths")))
                files, skipped = (_any_of(_listed(values.get(key))) for key in ("python_files", "norecursedirs"))
                found[folder] = PytestSettings(files, paths, skipped)
    return found


def _pytest_section(configs: Configs, path: str, section: str) -> dict[str, object]:
    if path.lower().endswith(".toml"):
        table = dig(configs.toml(path), *section.split("."))
        table = dig(table, "ini_options") or table
        return table if isinstance(table, dict) else {}
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(configs.read(path))
    except configparser.Error as error:
        configs.report(path, " ".join(error.message.split()))
    return dict(parser[section]) if section in parser else {}


def _listed(value: object) -> list[str]:
    if isinstance(value, list):
        return [item for item in value if isinstance(item, str)]
    try:
        return shlex.split(value) if isinstance(value, str) else []
    except ValueError:  # an unclosed quote
        return []


def _any_of(globs: list[str]) -> re.Pattern[str] | None:
    """As pytest matches them: against the name, or against the path's end if the pattern has a slash."""
    parts = (translate(glob.removeprefix("./").rstrip("/")) for glob in globs)
    parts = (part if "/" in part else rf"(?=[^/]*\Z){part}" for part in parts)
    return re.compile(f"(?:^|/)(?:{'|'.join(parts)})") if globs else None


def script_settings(path: str, read: ReadText) -> ScriptSettings:
    """The literal patterns of a Jest, Vitest, Playwright or Cypress configuration, which is never run."""
    name, root = name_of(path), folder_of(path)
    values: dict[str, list[str]] = {}
    for owners, key, literals in _entries(read(path)):
        is_foreign = name == "package.json" and "jest" not in owners
        if not is_foreign and (key not in ("include", "exclude", "root", "dir") or owners[-1:] == ["test"]):
            values.setdefault(key, []).extend(literals)
    for key in ("rootDir", "root", "dir"):
        root = joined(root, values[key][0][1:-1]) if len(values.get(key, ())) == 1 else root
    is_playwright = name.startswith("playwright")
    folders = [joined(root, place[1:-1]) for place in values.get("testDir", ())] or [root]

    def patterns(*keys: str, are_globs: bool = True) -> Iterator[re.Pattern[str]]:
        for literal in (literal for key in keys for literal in values.get(key, ())):
            text = literal[1:-1].removeprefix("<rootDir>/")
            if literal[0] == "/":
                expression = f".*(?:{text})"
            elif are_globs:
                expression = ".*" * is_playwright + _glob(text.removeprefix("./")) + "$"
            else:
                expression = ".*(?:" + text.replace("\\\\", "\\") + ")"
            yield from _compiled(folders, expression)

    collected = [*patterns("testMatch", "include", "specPattern"), *patterns("testRegex", are_globs=False)]
    if is_playwright:
        collected += _compiled(folders, _PLAYWRIGHT_DEFAULT)
    # What one runner is told to leave is often another's, so only Jest's and Playwright's own lists are heeded.
    ignored = [*patterns("testIgnore"), *patterns("testPathIgnorePatterns", are_globs=False)]
    return ScriptSettings(tuple(collected), tuple(ignored))


def _entries(text: str) -> Iterator[tuple[list[str], str, list[str]]]:
    """Each key whose value is made of strings or regular expressions, with the keys around it."""
    owners: list[str] = []
    for token in _TOKEN.finditer(text):
        if token["opens"] or token["brace"] == "{":
            owners.append(token["key"] or "")
        elif token["brace"]:
            del owners[-1:]
        elif token["value"]:
            yield owners, token["key"], list(filter(None, re.findall(rf"({_LITERAL})|//.*", token["value"])))


def _compiled(folders: list[str], expression: str) -> Iterator[re.Pattern[str]]:
    """JavaScript's syntax is nearly Python's; a pattern that is not is passed over."""
    start = "|".join(re.escape(folder and f"/{folder}") for folder in folders)
    try:
        yield re.compile(f"(?:{start})(?=/)/?{expression}")
    except re.error:
        return


def _glob(pattern: str) -> str:
    return _GLOB_PART.sub(_glob_part, pattern)


def _glob_part(match: re.Match[str]) -> str:
    part = match[0]
    if len(part) > 1 and part[1] == "(":
        return f"(?:{'|'.join(map(_glob, part[2:-1].split('|')))}){part[0].strip('@')}"
    if len(part) > 1 and part[0] == "{":
        return f"(?:{'|'.join(map(_glob, part[1:-1].split(',')))})"
    if len(part) > 1 and part[0] == "[":
        return part
    return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(part) or re.escape(part)
