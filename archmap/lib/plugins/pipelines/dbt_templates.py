"""Expands a dbt model as `dbt parse` does: with the project's macros and variables, and without a database."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any

from jinja2 import Undefined

from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.pipelines.dbt_resources import Expansion, Reference
from archmap.lib.plugins.pipelines.sandbox import STEPS, OverLimit, Sandbox, Unknown

_MACRO_NAME = lazy(r"(?<=macro)\s+\w+")
_HOOKS = ("pre_hook", "post_hook", "pre-hook", "post-hook")
_SILENT = ("log", "print", "statement")
_MAX_NESTING = 40  # of macros
_FILTERS: dict[str, Callable[..., Any]] = {
    "as_text": str,
    "as_native": lambda value: value,
    "as_number": lambda value: int(value) if str(value).isdigit() else value,
    "as_bool": lambda value: str(value).lower() == "true",
}


class _Returned(Exception):
    pass


class _Relation(str):
    """It prints as the resource's name. Where that lies in the database is not known."""

    schema = database = Unknown()

    @property
    def identifier(self) -> str:
        return self.strip('"')

    name = table = identifier

    def include(self, **parts: object) -> str:
        return self

    render = include


class Templates(Mapping[str, Any]):
    """Also the names that a template sees."""

    def __init__(self, macros: Mapping[str, Mapping[str, str]], project: str, variables: Mapping[str, Any]) -> None:
        """`macros` holds the text of each, by package and name."""
        self._sandbox = Sandbox(_FILTERS)
        self._macros, self._project, self._variables = macros, project, variables
        self._compiled = cache(self._compile)
        self._found: list[Reference] = []
        self._settings: dict[str, Any] = {}
        self._nesting = 0
        self._names: dict[str, Any] = {
            **self._sandbox.globals,
            **dict.fromkeys(_SILENT, lambda *args, **kwargs: ""),
            **{package: {name: partial(self._run, package, name) for name in own} for package, own in macros.items()},
            "ref": self._ref,
            "source": self._source,
            "var": self._var,
            "env_var": lambda name, default=None: Unknown() if default is None else default,
            "config": self._config,
            "adapter": {"dispatch": self._dispatch, "quote": lambda name: name},
            "builtins": {"ref": self._ref, "source": self._source},
            "execute": False,
            "is_incremental": lambda: False,
            "project_name": project,
            "return": _return,
            "fromjson": lambda text, default=None: json.loads(text) if isinstance(text, str) else default,
            "zip": lambda *lists: list(zip(*self._sandbox.weighed(lists), strict=False)),
        }

    def __getitem__(self, name: str) -> Any:
        if name not in ("ref", "source") and name in self._macros.get(self._project, ()):
            return partial(self._run, self._project, name)
        return self._names[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def expand(self, text: str) -> Expansion:
        self._found, self._settings, self._sandbox.steps_left = [], {}, STEPS
        sql, fault = "", ""
        try:
            sql = self._render(text)
        except OverLimit:
            fault = "limit"
        except Exception as error:  # a template may do anything to a value that is unknown here
            fault = "limit" if isinstance(error, RecursionError) else type(error).__name__
        return Expansion(tuple(dict.fromkeys(self._found)), sql, fault)

    def _render(self, text: str) -> str:
        template = self._sandbox.template(text)
        return "".join(template.root_render_func(template.new_context(self, shared=True)))  # type: ignore[arg-type]

    def _compile(self, package: str, name: str) -> Any:
        """Under another name, so that a call of itself is caught when it returns too."""
        template = self._sandbox.template(_MACRO_NAME.sub(" macro_body", self._macros[package][name], count=1))
        return template.make_module(self, shared=True).macro_body  # type: ignore[arg-type, attr-defined]

    def _run(self, package: str, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self._nesting += 1
        try:
            if self._nesting > _MAX_NESTING:
                raise OverLimit
            return self._compiled(package, name)(*args, **kwargs)
        except _Returned as returned:
            return returned.args[0]
        finally:
            self._nesting -= 1

    def _dispatch(self, macro_name: str, macro_namespace: object = None, packages: object = None) -> Any:
        """The adapter is not known, so the default is taken, or else the first that there is."""
        for package in (self._project, str(macro_namespace)):
            names = sorted(name for name in self._macros.get(package, ()) if name.endswith(f"__{macro_name}"))
            if names:
                return partial(self._run, package, min(names, key=lambda name: not name.startswith("default__")))
        return Unknown()

    def _ref(self, *names: object, **options: object) -> _Relation:
        version = options.get("v", options.get("version", ""))
        return self._noted(Reference("ref", str(names[0]) if names[1:] else "", str(names[-1]), str(version or "")))

    def _source(self, source_name: object, table_name: object) -> _Relation:
        return self._noted(Reference("source", str(source_name), str(table_name)))

    def _noted(self, reference: Reference) -> _Relation:
        self._found.append(reference)
        return _Relation(HOLE if HOLE in reference.name else f'"{reference.name}"')

    def _var(self, name: str, default: object = None) -> Any:
        value = self._variables.get(name, Unknown() if default is None else default)
        return self._render(value) if isinstance(value, str) and "{{" in value else value

    def _config(self, *mappings: object, **settings: Any) -> str:
        self._settings |= {**(mappings[0] if mappings and isinstance(mappings[0], dict) else {}), **settings}
        hooks = (self._settings.pop(name, ()) for name in _HOOKS)
        for hook in (hook for given in hooks for hook in (given if isinstance(given, list) else [given])):
            with suppress(_Returned):
                if not isinstance(hook, Undefined):
                    self._render(str(hook.get("sql", "") if isinstance(hook, dict) else hook))
        return ""


def _return(value: object) -> None:
    raise _Returned(value)
