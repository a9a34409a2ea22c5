"""Finds the commands that start a test runner in a piece of shell."""

import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import joined, name_of
from archmap.lib.model.regexes import lazy

# The words that start a runner. Those of `OTHER_PROGRAMS` stand for themselves.
_STARTS = {
    "pytest": ("pytest", "py.test"),
    "unittest": ("unittest", "xmlrunner"),
    "django": ("manage.py test", "django-admin test", "django-admin.py test", "django test"),
    "jest": ("jest", "react-scripts test", "craco test", "react-app-rewired test"),
    "vitest": ("vitest",),
    "mocha": ("mocha", "_mocha", "ts-mocha", "electron-mocha"),
    "borp": ("borp",),
    "playwright": ("playwright test",),
    "cypress": ("cypress run", "cypress open"),
    "bun": ("bun test",),
    "deno": ("deno test",),
    "karma": ("karma start", "ng test"),
}
OTHER_PROGRAMS = ("ava", "tap", "tape", "jasmine", "uvu", "qunit", "lab", "tsd", "tstyche", "wdio", "wtr")
_RUNNER_OF = {start: runner for runner, starts in _STARTS.items() for start in starts} | {p: p for p in OTHER_PROGRAMS}
MAY_START = lazy(r"test|jest|mocha|borp|cypress|karma|xmlrunner|\b(?:" + "|".join(OTHER_PROGRAMS) + r")\b")
_NODES = ("node", "tsx", "ts-node", "babel-node")
# After one of these, a runner's name is a package to install or a word to print.
_NO_START = lazy(r"echo|printf|install|uninstall|add|remove|i|pip3?|grep|which|command|type|rm|mkdir|cp|git|cat")
_NAMING_OPTIONS = ("--with", "--group", "--extra", "--package", "--env", "-e", "-n", "--name", "--filter", "--reporter")
_FOLDER_OPTIONS = ("--directory", "--cwd", "--prefix", "--dir", "-C")
_EXPANSION = lazy(r"\$\{\{.*?\}\}|\{\{.*?\}\}|\$\([^()]*\)|\$\{[^{}]*\}|\$[\w@*]+|`[^`]*`")
_LONGEST_LINE = 10_000


@dataclass(frozen=True)
class Command:
    runner: str  # or "script", for Node on a file
    arguments: tuple[str, ...]
    folder: str
    source: str  # the file that holds it
    before: tuple[str, ...] = ()  # variables, wrappers and their options

    def parsed(self, valued: Collection[str], lists: Collection[str] = ()) -> dict[str, list[str]]:
        return parse(self.arguments, valued, lists)


def parse(arguments: Collection[str], valued: Collection[str], lists: Collection[str] = ()) -> dict[str, list[str]]:
    """Values by option, and the other arguments under "". An option of `lists` takes all up to the next one."""
    found: dict[str, list[str]] = {"": []}
    taker = ""
    for word in arguments:
        if word.startswith("-") and word != "-":
            option, has_value, value = word.partition("=")
            if word[:2] in valued and len(word) > 2:  # -pname
                option, has_value, value = word[:2], "=", word[2:].removeprefix("=")
            found.setdefault(option, []).extend([value] if has_value else [])
            taker = option if option in lists or (option in valued and not has_value) else ""
        else:
            found[taker].append(word)
            taker = taker if taker in lists else ""
    return found


def values(parsed: dict[str, list[str]], *options: str) -> list[str]:
    return [value for option in options for value in parsed.get(option, ())]


def commands_in(script: str, folder: str, source: str, folders: Collection[str]) -> Iterator[Command]:
    for words in _simple_commands(script):
        if words[0] in ("cd", "pushd") and len(words) > 1:
            folder = joined(folder, words[1]) if joined(folder, words[1]) in folders else folder
        elif command := _started(words, folder, source, folders):
            yield command


def _simple_commands(script: str) -> Iterator[list[str]]:
    for line in script.replace("\\\n", " ").splitlines():
        if not (MAY_START.search(line) or "cd " in line or "pushd " in line):
            continue
        lexer = shlex.shlex(_EXPANSION.sub(HOLE, _EXPANSION.sub(HOLE, line[:_LONGEST_LINE])), None, True, True)
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:  # a quote that closes on another line
            tokens = line.split()
        words: list[str] = []
        for token in (*tokens, ";"):
            if token.strip("();<>|&"):
                words.append(token)
            elif words:
                yield words
                words = []


def _started(words: list[str], folder: str, source: str, folders: Collection[str]) -> Command | None:
    """Wrappers are too many to list (npx, c8, cross-env, uv run, docker exec), so the runner may come anywhere."""
    node = None
    for at, word in enumerate(words):
        previous, name = words[at - 1] if at else "", re.sub(r"\.[cm]?js$|@[\w.^~]+$", "", name_of(word))
        if previous in _FOLDER_OPTIONS and joined(folder, word) in folders:
            folder = joined(folder, word)
        if previous in _NAMING_OPTIONS or previous in _FOLDER_OPTIONS:
            continue
        if _NO_START.fullmatch(word):
            return None
        if re.match(r"[^= ]+ ", word) and previous in ("-c", "concurrently", "--exec", "--"):
            return next(commands_in(word, folder, source, folders), None)
        if word == "--test" and node is not None:
            return Command("node", tuple(words[node + 1 :]), folder, source, tuple(words[:node]))
        is_program = "/" not in word or "bin/" in word or "node_modules/" in word or HOLE in word or "." in name
        for size, start in ((2, " ".join([name, *words[at + 1 : at + 2]])), (1, name)):
            if is_program and start in _RUNNER_OF and _is_started(start, previous):
                home = joined(folder, word.removesuffix(name)) if name == "manage.py" else folder
                home = home if home in folders else folder
                return Command(_RUNNER_OF[start], tuple(words[at + size :]), home, source, tuple(words[:at]))
        node = at if name in _NODES else node
    return None if node is None else Command("script", tuple(words[node + 1 :]), folder, source)


def _is_started(start: str, previous: str) -> bool:
    """`make unittest` and `jupyter lab` start no runner."""
    if start in _STARTS["unittest"]:
        return previous == "-m"
    return previous not in ("make", "just", "jupyter", "brew", "-R", "-s")
