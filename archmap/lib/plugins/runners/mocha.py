"""Mocha. The lists of its command line, its settings file and package.json are joined."""

from collections.abc import Iterator, Sequence

from archmap.lib.model.config_values import lookup, options, project_path, strings
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import child, folder_of, name_of
from archmap.lib.plugins.runners.node import preloaded
from archmap.lib.plugins.runners.patterns import matched
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.script_settings import Options, installed_only
from archmap.lib.plugins.runners.shell import Command, parse, values

_SETTINGS = tuple(f".mocharc.{ending}" for ending in ("cjs", "js", "mjs", "yaml", "yml", "jsonc", "json"))
_LISTS = {
    "spec": ("", "--spec"),
    "extension": ("--extension",),
    "ignore": ("--ignore", "--exclude"),
    "require": ("--require", "-r", "--import", "--loader"),
    "file": ("--file",),
    "reporter": ("--reporter", "-R"),
    "ui": ("--ui", "-u"),
}
_VALUED = (
    *(flag for flags in _LISTS.values() for flag in flags), "--config", "--package", "--opts", "-g", "--grep", "-f",
    "--fgrep", "-t", "--timeout", "-s", "--slow", "-j", "--jobs", "--retries", "-O", "--reporter-option", "-n", "-p",
    "--reporter-options", "--node-option", "--global", "--globals", "--watch-files", "--watch-ignore", "--compilers",
)  # fmt: skip
_EXTENSIONS = ("js", "cjs", "mjs")


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    found = [_suite(project, command) for command in commands if command.runner == "mocha"]
    packages = [child(home, "package.json") for home in project.packages if "mocha" in project.package(home)]
    for config in (*project.matching(lambda name: name.startswith(".mocharc")), *packages):
        if not any(config in suite.settings for suite in found):
            arguments = () if config in packages else ("--config", name_of(config))
            found.append(_suite(project, Command("mocha", arguments, folder_of(config), config)))
    yield from found
    yield from (_suite(project, Command("mocha", (), home, "")) for home in installed_only(project, "mocha", found))


def _suite(project: Project, command: Command) -> Found:
    home, flags = command.folder, command.parsed(_VALUED)
    found = Found("mocha", home, set(), command.source)
    for path in project.files(home, values(flags, "--opts") or ["./test/mocha.opts"]):  # before Mocha 8
        flags = parse([*project.read(path).split(), *command.arguments], _VALUED)
        found.settings.append(path)
    layers = _layers(project, home, flags, found)
    given = {
        key: [*values(flags, *names), *(name for layer in layers for name in layer.modules(key))]
        for key, names in _LISTS.items()
    }
    specs = [spec.replace(HOLE, "*") for spec in values(flags, *_LISTS["spec"]) if spec.strip(HOLE)]
    specs += [str(spec) for layer in layers if layer.get("spec") for spec in layer.wanted("spec", ["test"])]
    endings = tuple(f".{e.lstrip('.')}" for listed in given["extension"] or _EXTENSIONS for e in listed.split(","))
    is_recursive = "--recursive" in flags or any(any(options(layer.get("recursive"))) for layer in layers)
    for spec in specs or ["test"]:
        found.tests |= _looked_up(project, home, spec, endings, is_recursive)
    ignored = [glob for layer in layers for key in ("ignore", "exclude") for glob in strings(layer.refused(key))]
    found.left = matched(found.tests, home, [*values(flags, *_LISTS["ignore"]), *ignored])
    found.tests -= found.left
    found.loads += project.files(home, (name for key in ("require", "file", "reporter", "ui") for name in given[key]))
    found.loads += preloaded(project, command)
    found.loads += project.files(home, (name for layer in layers for name in layer.modules("import", "loader")))
    node_options = [
        *values(flags, "-n", "--node-option"),
        *(o for layer in layers for o in layer.modules("node-option")),
    ]
    found.loads += project.files(home, (option.partition("=")[2] for option in node_options if "=" in option))
    found.is_complete = any(layer.get("spec") for layer in layers) and all(layer.is_complete for layer in layers)
    return found


def _layers(project: Project, home: str, flags: dict[str, list[str]], found: Found) -> list[Options]:
    layers = []
    config = next(project.files(home, values(flags, "--config")), project.nearest(home, *_SETTINGS))
    pending = [config] if config and "--no-config" not in flags else []
    for path in pending:
        value = project.scripts.value(path)
        layers.append(Options(project, path, value))
        found.settings += layers[-1].sources()
        pending += [p for p in project.files(folder_of(path), strings(lookup(value, "extends"))) if p not in pending]
    package = project.nearest(home, "package.json")
    if package and (section := project.configs.json(package).get("mocha")):
        layers.append(Options(project, package, section))
        found.settings.append(package)
    return layers


def _looked_up(project: Project, home: str, spec: str, endings: tuple[str, ...], is_recursive: bool) -> set[str]:
    path = project_path(home, spec)
    if inside := project.scripts_below(path):
        files = (file for file in inside if is_recursive or folder_of(file) == path)
        return {file for file in files if file.endswith(endings) and "/." not in file.removeprefix(path)}
    scripts = project.scripts_below("" if spec.startswith(("..", "/")) else home)
    return {path}.intersection(scripts) or matched(scripts, home, [spec, *(spec + ending for ending in endings)])
