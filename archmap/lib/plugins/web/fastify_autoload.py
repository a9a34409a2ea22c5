"""@fastify/autoload: the files of a folder are plug-ins, and its subfolders are prefixes."""

import re
from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Frame,
    Function,
    Made,
    Mapping,
    Module,
    Rules,
    Value,
    entries_of,
    entry,
    known_text,
    package_of,
    place_of,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Mount
from archmap.lib.model.paths import child, folders_above, joined
from archmap.lib.plugins.web import fastify
from archmap.lib.plugins.web.file_routes import SCRIPT_ENDING

rules = Rules()

_PACKAGES = ("@fastify/autoload", "fastify-autoload")
_PATTERNS = {"indexPattern": r"(?i)^index\.\w+$", "autoHooksPattern": r"(?i)^[_.]?auto_?hooks\.\w+$"}


@rules.on_call("register")
def _autoload(at: Frame, call: Made) -> Value:
    parent, options = fastify.instance_of(at, call.receiver), call.argument(1)
    if parent is None or package_of(call.argument(0)) not in _PACKAGES:
        return None
    folder, paths = _folder(at, entry(options, "dir"))
    if paths:
        _Loader(at, folder, options, place_of(call.site)).load(parent, parent, "", "", paths)
    elif "plugins" not in folder:
        at.note(Mount(fastify.router_of(parent), None, _prefix(entry(options, "options")), place_of(call.site)))
    return parent


def _folder(at: Frame, given: Value) -> tuple[str, list[str]]:
    """With the scripts inside it. It starts from the file's own folder, or else from one above."""
    while type(given) is Made and given.args:  # a library's `join` or `fileURLToPath`
        given = given.args[-1]
    relative = text(given).rpartition(HOLE)[2].strip("/")
    for start in folders_above(at.path) if relative else ():
        inside = child(joined(start, relative), "")
        if paths := api.files_matching(at, f"^{re.escape(inside)}.*{SCRIPT_ENDING}$"):
            return inside, [path.removeprefix(inside) for path in paths]
    return relative, []


def _prefix(options: Value) -> str:
    return text(entry(options, "prefix") or "").rstrip("/")


class _Loader:
    def __init__(self, at: Frame, folder: str, options: Value, site: str) -> None:
        self._at, self._folder, self._site = at, folder, site
        self._options = entries_of(options)

    def load(self, top: Made, scope: Made, inner: str, prefix: str, paths: list[str]) -> None:
        """`inner` is a subfolder with its last slash, and `paths` start from it."""
        at, options = self._at, self._options
        paths = [path for path in paths if not self._matches("ignorePattern", inner + path)]
        names = [path for path in paths if "/" not in path]
        hooks = [name for name in names if self._matches("autoHooksPattern", name)]
        own = scope
        if hooks and options.get("autoHooks") is True:
            path = self._folder + inner + hooks[0]
            own, above = fastify.scope_at(f"{path}::hooks:0"), top if options.get("overwriteHooks") is True else scope
            at.note(Mount(fastify.router_of(above), fastify.router_of(own), "", f"{self._site}/{path}"))
            if type(plugin := fastify.plugin_in(at, Module(path))[0]) is Function:
                fastify.run_plugin(at, plugin, own, None)
        index = [name for name in names if self._matches("indexPattern", name)]
        for name in index[:1] or (name for name in names if name not in hooks):
            is_wanted = "matchFilter" not in options or self._matches("matchFilter", f"/{inner}{name}", unknown=True)
            if is_wanted and not self._matches("ignoreFilter", f"/{inner}{name}"):
                self._register(own, self._folder + inner + name, prefix)
        depth = options.get("maxDepth")
        for folder in () if type(depth) is int and inner.count("/") >= depth else _subfolders(paths):
            below = [path.partition("/")[2] for path in paths if path.startswith(f"{folder}/")]
            inherited = own if options.get("cascadeHooks") is True else top
            self.load(top, inherited, f"{inner}{folder}/", prefix + self._segment(folder), below)

    def _segment(self, folder: str) -> str:
        naming = self._options.get("dirNameRoutePrefix", True)
        if type(naming) is Function:
            naming = api.run_with(api.header_frame(self._at, naming), naming, (api.UNKNOWN, folder), ()).value
        return "" if naming is False else f"/{folder if naming is True else text(naming)}"

    def _register(self, scope: Made, path: str, folders: str) -> None:
        at, options = self._at, self._options
        whole = api.module_member(at, Module(path), "default")
        plugin = fastify.plugin_in(at, whole)[0]
        is_route = entry(whole, "method") is not None
        if self._setting(path, "autoload") is False or not (is_route or type(plugin) is Function):
            return
        configs = (self._setting(path, "autoConfig"), options.get("options"))
        given = Mapping({key: one for config in configs for key, one in entries_of(config).items()})
        own, override = self._setting(path, "autoPrefix"), self._setting(path, "prefixOverride")
        start = folders if own is None or options.get("appendAutoPrefix") is True else ""
        prefix = text(override) if override is not None else f"{_prefix(given)}{start}/{text(own or '').lstrip('/')}"
        if options.get("routeParams") is True:
            prefix = prefix.replace("__", ":") if "__" in prefix else prefix.replace("/_", "/:")
        site = f"{self._site}/{path}"
        if is_route:
            inner = fastify.scope_at(f"{path}::route:0")
            at.note(Mount(fastify.router_of(scope), fastify.router_of(inner), prefix, site))
            fastify.declare(at, inner, whole, inner.site)
        elif options.get("encapsulate") is False and type(plugin) is Function:
            fastify.run_plugin(at, plugin, scope, given)
        else:
            fastify.register(at, scope, whole, given, prefix, site)

    def _setting(self, path: str, name: str) -> Value:
        """An export of the plug-in's file, or a property of its function."""
        at = self._at
        if name in api.exported_names(at, path):
            return api.module_member(at, Module(path), name)
        for position, node in enumerate(api.statements_of(at, path)):
            if type(node) is code.Assign and type(node.target) is code.Attr and node.target.name == name and node.value:
                return api.evaluate(api.module_frame(at, path, position), node.value)
        return None

    def _matches(self, option: str, path: str, *, unknown: bool = False) -> bool:
        """An option is a regular expression or a piece of text. What a function would say is `unknown`."""
        given = self._options.get(option)
        pattern = known_text(given.argument(0)) if type(given) is Made else re.escape(known_text(given))
        pattern = pattern or _PATTERNS.get(option, "")
        try:
            return re.search(pattern, path) is not None if pattern else unknown
        except re.error:
            return unknown


def _subfolders(paths: list[str]) -> Iterator[str]:
    return iter(dict.fromkeys(path.partition("/")[0] for path in paths if "/" in path))
