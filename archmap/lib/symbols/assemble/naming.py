"""Finds the routes that a name stands for, as in `reverse("shop:cart")` or `url_for(".cart")`."""

import re
from collections.abc import Mapping

from archmap.lib.model.facts import HOLE
from archmap.lib.model.index import file_of
from archmap.lib.symbols.assemble.matching import RouteKey
from archmap.lib.symbols.assemble.mounting import Served


class RouteNames:
    def __init__(self, routes: Mapping[tuple[str, str, str], Served]) -> None:
        self._routes: dict[str, list[RouteKey]] = {}
        self._scopes: dict[str, set[str]] = {}  # by file: the blueprints whose views it holds
        for (path, method, _), found in routes.items():
            for name in found.names:
                self._routes.setdefault(name, []).append((method, path))
                for file in (file_of(found.endpoint.handler), file_of(found.note.function)):
                    self._scopes.setdefault(file, set()).add(name.rpartition(".")[0])

    def exact(self, name: str) -> list[RouteKey]:
        return self._routes.get(name, [])

    def fitting(self, name: str, file: str) -> list[RouteKey]:
        """A hole stands for anything. A leading dot is for the request's blueprint: the file's own, or else any."""
        if name.startswith("."):
            own = (f"{scope}{name}".lstrip(".") for scope in self._scopes.get(file, ()))
            found = [key for full in own if not full.startswith(".") for key in self.fitting(full, file)]
            return found or self.fitting(HOLE + name, file) + self.exact(name[1:])
        if HOLE not in name:
            return self.exact(name)
        fits = re.compile(".*".join(map(re.escape, re.split(f"{HOLE}+", name)))).fullmatch
        return [key for known, keys in self._routes.items() if fits(known) for key in keys]
