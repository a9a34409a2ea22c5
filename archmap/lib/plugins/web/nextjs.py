"""Next.js: the route files of its App Router, the API files of its Pages Router, and its middleware."""

import re

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Module, Rules, Value, entry, items, known_text
from archmap.lib.model import code
from archmap.lib.model.findings import Mount, Router
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.web import file_routes
from archmap.lib.plugins.web.file_routes import SCRIPT_ENDING, Application

rules = Rules()

_NAME = "Next.js"
_MAY_MATTER = lazy(r"(?:^|/)(?:app/(?:.*/)?route\.|pages/api[/.]|next\.config\.)")
_MIDDLEWARE = ("middleware", "proxy")  # its name since version 16
_MATCHER_PARAMETER = lazy(r"/:\w+(?:\([^()]*\))?([*+?]?)")
_REPEATS = {"": "/[^/]+", "?": "(?:/[^/]+)?", "+": "/.+", "*": "(?:/.*)?"}


@rules.on_module
def _routes(at: Frame) -> None:
    found = file_routes.application_of(at, "next", "next") if _MAY_MATTER.search(at.path) else None
    if found is None:
        return
    application, inner = found
    endings = "|".join(re.escape(f".{ending}") for ending in application.setting(at, "", "pageExtensions") if ending)
    ending, base = f"(?:{endings or SCRIPT_ENDING})", application.base_path(at, "", "basePath")
    exports: dict[str, str] = {}
    if at.path == application.settings:
        _rewrites(at, base)
    if match := re.fullmatch(rf"(?:src/)?app((?:/[^_/][^/]*)*)/route{ending}", inner):
        exports = {method: method for method in file_routes.METHODS}
    elif match := re.fullmatch(rf"(?:src/)?pages(/api(?:/.*?)??)(?:/index)?{ending}", inner):
        exports = {"ANY": "default"}
    route = file_routes.route_of(match[1], r"\(.*\)|@.*").replace("/%5F", "/_") if match else ""
    for method, name in exports.items():
        if handler := file_routes.exported(at, at.path, name):
            whole = (base + route).rstrip("/") or "/"
            file_routes.declare(at, _NAME, method, whole, handler, _middleware(at, application, route))


def _middleware(at: Frame, application: Application, route: str) -> list[Value]:
    for path in application.files(at, f"(?:src/)?(?:{'|'.join(_MIDDLEWARE)})"):
        matchers = items(entry(api.module_member(at, Module(path), "config"), "matcher"))
        if not matchers or any(_matches(known_text(entry(one, "source") or one), route) for one in matchers):
            handlers = (file_routes.exported(at, path, name) for name in (*_MIDDLEWARE, "default"))
            return file_routes.steps_of(next(filter(None, handlers), None))
    return []


def _matches(matcher: str, route: str) -> bool:
    """A matcher is a path-to-regexp pattern, and may hold a regular expression in brackets."""
    pattern = _MATCHER_PARAMETER.sub(lambda parameter: _REPEATS[parameter[1]], matcher)
    try:
        return re.fullmatch(pattern, re.sub(r"\[+[^]]*\]+", "x", route)) is not None
    except re.error:
        return True


def _rewrites(at: Frame, base: str) -> None:
    """A rewritten or redirected path is answered, though no route spells it."""
    nodes = list(api.walk_file(at, at.path))
    at.line = next((n.line for n in nodes if type(n) is code.Function and n.name.endswith("rewrites")), 1)
    for position, node in enumerate(nodes):
        given = dict(node.entries) if type(node) is code.Record else {}
        source = given.get(code.Const("source"))
        prefix = re.split(r"/[^/]*[:(*]", str(source.value))[0].rstrip("/") if type(source) is code.Const else ""
        if prefix and code.Const("destination") in given:
            router, site = Router(f"{at.path}::", _NAME, is_root=True), f"{at.path}::rewrites:{position}"
            at.note(Mount(router, None, base + prefix, site, is_supplied=True))
