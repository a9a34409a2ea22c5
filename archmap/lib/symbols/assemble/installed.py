"""The commands that a project installs: pyproject.toml's scripts and package.json's `bin`."""

from collections.abc import Iterator

from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.facts import Facts
from archmap.lib.model.index import EntryPoint, function_id
from archmap.lib.model.paths import folder_of, joined

_SCRIPT_TABLES = (("project", "scripts"), ("project", "gui-scripts"), ("tool", "poetry", "scripts"))


def installed_commands(configs: Configs, facts: Facts) -> Iterator[EntryPoint]:
    for name, candidates, function in _declared(configs):
        for path in [path for path in candidates if path in facts.packed and facts.packed[path].is_business][:1]:
            symbol = next((symbol for symbol in facts.symbols(path) if symbol.name == function), None)
            yield EntryPoint(
                "command", name, function_id(path, function if symbol else ""), symbol.line if symbol else 1
            )


def _declared(configs: Configs) -> Iterator[tuple[str, list[str], str]]:
    for path in configs.named("pyproject.toml"):
        tables = (dig(configs.toml(path), *keys) for keys in _SCRIPT_TABLES) if "scripts" in configs.read(path) else ()
        for name, target in (item for table in tables if isinstance(table, dict) for item in table.items()):
            module, _, function = str(target).partition(":")
            stem = module.strip().replace(".", "/")
            files = (f"{root}{stem}{end}" for root in ("", "src/") for end in (".py", "/__init__.py"))
            yield name, [joined(folder_of(path), file) for file in files], function.partition("[")[0].strip()
    for path in configs.named("package.json"):
        package = configs.json(path) if '"bin"' in configs.read(path) else {}
        programs = package.get("bin", {})
        own_name = str(package.get("name", "")).rpartition("/")[2]
        for name, file in programs.items() if isinstance(programs, dict) else [(own_name, programs)]:
            yield name, [joined(folder_of(path), str(file))], ""
