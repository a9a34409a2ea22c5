"""Command lines: Click, Typer, Flask, argparse, Django's management commands, Commander and plain scripts."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    PYTHON,
    SCRIPT,
    Class,
    Frame,
    Function,
    Made,
    Rules,
    Value,
    known_text,
    links,
    name_of,
    origin,
    package_of,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Enters
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.decorated import marks_named
from archmap.lib.plugins.services.store_uses import owner_name

rules = Rules()

_CLICK = ("click", "rich_click", "asyncclick", "cloup", "typer", "flask", "quart")
_MANAGEMENT_COMMAND = lazy(r"(?:^|/)management/commands/([^_/][^/]*)\.py$")
_HANDLERS = ("handle", "handle_app_config", "handle_label")
_RUN_DIRECTLY = lazy(r"""__name__ ?== ?["']__main__|__main__["'] ?== ?__name__|require\.main ?===? ?module""")
_DEEPEST_GROUP = 6


@rules.on_function
def _click_command(at: Frame, function: Function) -> None:
    if "command" in api.decorator_names(function) and (words := _words(at, function, "command", _DEEPEST_GROUP)):
        at.note(Enters("command", " ".join(words), function.id))


def _words(at: Frame, function: Function, kind: str, levels: int) -> list[str]:
    """The names of a command's groups, then its own."""
    for mark in marks_named(at, function, kind) if levels else ():
        name = known_text(mark.argument(0, "name")) or name_of(function).lower().replace("_", "-")
        group = mark.receiver
        if type(group) is Function:
            above = _words(at, group, "group", levels - 1)
            return [*above, name] if above else []
        if origin(at, mark) in _CLICK or owner_name(mark) == "cli":
            is_group = type(group) is Made and name_of(group) in ("AppGroup", "Group", "Typer")
            above = [known_text(group.argument(0, "name"))] if is_group and type(group) is Made else []
            return [*filter(None, above), name]
    return []


@rules.on_call("set_defaults", "action")
def _subcommand(at: Frame, call: Made) -> Value:
    if at.language is PYTHON or package_of(call) == "commander":
        names = [
            known_text(link.argument(0, "name")).partition(" ")[0]
            for link in links(call)
            if type(link) is Made and name_of(link) in ("add_parser", "command", "Command")
        ]
        for handler in (*call.args, *dict(call.keywords).values()):
            if type(handler) is Function and (names or at.language is SCRIPT):
                at.note(Enters("command", " ".join(filter(None, reversed(names))) or at.path, handler.id))
    return None


@rules.on_class
def _management_command(at: Frame, cls: Class) -> None:
    if cls.node.name == "Command" and (found := _MANAGEMENT_COMMAND.search(at.path)):
        handlers = (api.inherited_member(at, cls, name) for name in _HANDLERS)
        at.note(Enters("command", found[1], next((h.id for h in handlers if type(h) is Function), cls.id)))


@rules.on_module
def _script(at: Frame) -> None:
    guards = (
        node for node in api.statements_of(at, at.path) if type(node) is code.If and _RUN_DIRECTLY.search(node.text)
    )
    if next(guards, None) or at.path.rpartition("/")[2] == "__main__.py":
        at.note(Enters("script", at.path, at.function))
