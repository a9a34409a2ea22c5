"""Node's own runner, `node --test`, and borp, which wraps it."""

from collections.abc import Iterator, Sequence

from archmap.lib.model.config_values import lookup, project_path, strings
from archmap.lib.model.facts import HOLE
from archmap.lib.plugins.runners.patterns import matched
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.shell import Command, parse, values

_ENDING = "?(c|m)[jt]s"
_DEFAULT = (f"**/?(*[._-])test.{_ENDING}", f"**/test-*.{_ENDING}", f"**/test/**/*.{_ENDING}")
_LOADING = (
    "--import",
    "--require",
    "-r",
    "--loader",
    "--experimental-loader",
    "--test-reporter",
    "--test-global-setup",
)
VALUED = (
    *_LOADING, "--env-file", "--conditions", "-C", "--test-reporter-destination", "--test-name-pattern", "--tsconfig",
    "--test-skip-pattern", "--test-concurrency", "--test-timeout", "--test-shard", "--test-coverage-include",
    "--test-coverage-exclude", "--watch-path",
)  # fmt: skip
_BORP_DEFAULT = (f"**/*.test.{_ENDING}",)
_BORP_VALUED = (
    "-p", "--pattern", "-i", "--ignore", "-r", "--reporter", "-c", "--concurrency", "-t", "--timeout", "-X",
    "--coverage-exclude", "--lines", "--branches", "--functions", "--statements",
)  # fmt: skip


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    for command in commands:
        if command.runner in ("node", "borp"):
            found = (_node if command.runner == "node" else _borp)(project, command)
            found.loads += preloaded(project, command)
            yield found


def preloaded(project: Project, command: Command) -> Iterator[str]:
    """What Node is told to load before a runner, by its own options or by NODE_OPTIONS."""
    words = [part for word in command.before for part in word.removeprefix("NODE_OPTIONS=").split()]
    return project.files(command.folder, values(parse(words, _LOADING), *_LOADING))


def named_tests(project: Project, home: str, names: Sequence[str], default: Sequence[str]) -> set[str]:
    """Files, globs, and folders in which the default patterns hold."""
    tests: set[str] = set()
    for name in [name.replace(HOLE, "*") for name in names if name.strip(HOLE)] or ([] if names else ["."]):
        path = project_path(home, name)
        if inside := project.scripts_below(path):
            tests |= matched(inside, home, default)
        else:
            tests |= {path}.intersection(project.scripts_below("")) or matched(project.scripts_below(""), home, [name])
    return tests


def _node(project: Project, command: Command) -> Found:
    home, flags = command.folder, command.parsed(VALUED)
    found = Found("node", home, named_tests(project, home, flags[""], _DEFAULT), command.source)
    # Names that the shell computes, or that only the compiler's output has, stand for the usual sources.
    found.tests = found.tests or matched(project.scripts_below(home), home, _BORP_DEFAULT)
    found.loads += project.files(home, values(flags, *_LOADING, "--env-file"))
    return found


def _borp(project: Project, command: Command) -> Found:
    home, flags = command.folder, command.parsed(_BORP_VALUED)
    config = project.first(home, (".borp.yaml", ".borp.yml"))
    settings = project.scripts.value(config) if config else {}
    names = [*flags[""], *strings(lookup(settings, "files"))] or values(flags, "-p", "--pattern")
    tests = named_tests(project, home, [name for name in names if not name.startswith("!")], _BORP_DEFAULT)
    left = matched(tests, home, [*values(flags, "-i", "--ignore"), *(name[1:] for name in names if name[:1] == "!")])
    found = Found("node", home, tests - left, command.source, [config] if config else [], left=left)
    found.loads += project.files(home, [*values(flags, "-r", "--reporter"), *strings(lookup(settings, "reporters"))])
    found.is_complete = bool(lookup(settings, "files"))
    return found
