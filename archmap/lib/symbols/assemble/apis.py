"""Describes each served route from end to end."""

import re
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from archmap.lib.model.facts import Facts
from archmap.lib.model.findings import Answers, Called, Finding, Takes
from archmap.lib.model.index import Api, Credential, Parameter, RouteCall, file_of, symbol_of
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.assemble.flows import Reach
from archmap.lib.symbols.assemble.guards import Guarding, Guards
from archmap.lib.symbols.assemble.lines import Lines
from archmap.lib.symbols.assemble.matching import RouteKey
from archmap.lib.symbols.assemble.mounting import Served, shown
from archmap.lib.symbols.assemble.successes import Successes

_PATH_PARAMETER = lazy(
    r"<(?:([^<>]*):)?(\w+)>|\{(\w+)(?::((?:[^{}]|\{[^{}]*\})*))?\}|(?<![\w:]):(\w+)"
    r"|\[(?:\.\.\.)?(\w+(?:-\w\w+)*)(?:=(\w+))?\]"
)
_CONVERTERS = ("int", "str", "slug", "uuid", "path")
_PROOF = lazy(r"(?i)auth|token|key|session|jwt|secret|signature")
_REFUSALS = frozenset({401, 403, 429})
_WHOLE_BODY = Parameter("body", "body")
_HELPER_DEPTH = 2  # a handler may leave reading the request, or answering, to a helper


class Describer:
    def __init__(self, facts: Facts, reach: Reach, calls: Iterable[RouteCall], module_ids: Mapping[str, str]) -> None:
        self._facts = facts
        self._reach = reach
        self._guards = Guards(reach)
        self._successes = Successes(facts, reach)
        self._module_ids = module_ids
        self._callers: dict[RouteKey, set[str]] = {}
        for call in calls:
            self._callers.setdefault((call.method, call.route), set()).add(call.file)
        self._lines = Lines(facts)

    def api(self, method: str, found: Served) -> Api:
        endpoint, handler = found.endpoint, found.endpoint.handler
        is_own = file_of(handler) in self._module_ids
        file, line = (
            (file_of(handler), self._lines.of(handler)) if is_own else (file_of(found.note.function), found.note.line)
        )
        module_id = self._module_ids[file]
        callers = sorted(self._callers.get((method, found.path), ()))
        business = [path for path in callers if path in self._module_ids]
        nearby = list(self._findings(handler, _HELPER_DEPTH))
        own = (found for found in self._findings(handler, 0) if type(found) is Answers and found.returns != "redirect")
        answer = next((finding for finding in (*own, *nearby) if type(finding) is Answers), Answers(""))
        taken = [finding.parameter for finding in nearby if type(finding) is Takes]
        if method == "GET" or any(p.location == "body" and p != _WHOLE_BODY for p in (*endpoint.parameters, *taken)):
            taken = [parameter for parameter in taken if parameter != _WHOLE_BODY]  # a shared helper reads it
        guarding = self._guards.of(found.guards)
        runs = (handler, *guarding.runs_first)
        refusals = _REFUSALS.intersection(endpoint.error_codes if guarding.guards else ()) | (
            {401} if guarding.authenticates else set()
        )
        return Api(
            method=method,
            route=found.path,
            file=file,
            line=line,
            handler=re.sub(r"#\d+", "", symbol_of(handler)) or endpoint.handler_name,
            module_id=module_id,
            parameters=_with_path_parameters(found.path, [*endpoint.parameters, *taken]),
            returns=endpoint.returns or answer.returns or None,
            error_codes=tuple(sorted({*endpoint.error_codes, *refusals, *self._reach.error_codes(runs)})),
            storages=tuple(sorted(self._reach.stores(runs))),
            referenced_by=tuple(business),
            shared=any(self._module_ids[path] != module_id for path in business),
            tested_by=tuple(path for path in callers if path not in self._module_ids),
            framework=endpoint.router.framework,
            return_fields=endpoint.return_fields if endpoint.returns else answer.fields,
            function=handler if is_own else "",
            guards=guarding.guards,
            guard_arguments=guarding.arguments,
            guard_parameters=guarding.parameters,
            runs_first=guarding.runs_first,
            guard_codes=tuple(sorted(self._reach.error_codes(guarding.guard_functions) | refusals)),
            declared_in=tuple(sorted({*found.files, file_of(found.note.function), file_of(endpoint.site)} - {""})),
            names=tuple(map(shown, found.names)),
            success_codes=self._successes.of(method, endpoint),
            credentials=guarding.credentials or self._read_credentials(guarding, endpoint.parameters),
            unknown_prefix=found.is_partial,
        )

    def _read_credentials(self, guarding: Guarding, declared: Iterable[Parameter]) -> tuple[Credential, ...]:
        """For guards of the project's own: the headers and cookies that they read, where the name suggests a proof."""
        functions = (inner for guard in guarding.guard_functions for inner in self._reach.with_closures(guard))
        findings = (finding for function in functions for finding in self._findings(function, _HELPER_DEPTH))
        taken = [finding.parameter for finding in findings if type(finding) is Takes]
        taken += (parameter for parameter in declared if parameter.name in guarding.parameters)
        proofs = (p for p in taken if p.location in ("header", "cookie", "query") and _PROOF.search(p.name))
        return tuple(sorted({Credential("", parameter.location, parameter.name) for parameter in proofs}))

    def _findings(self, function: str, depth: int) -> Iterator[Finding]:
        findings = [note.finding for note in self._reach.notes(function)]
        yield from findings
        if depth:
            for callee in dict.fromkeys(finding.function for finding in findings if type(finding) is Called):
                yield from self._findings(callee, depth - 1)


def _with_path_parameters(route: str, declared: list[Parameter]) -> tuple[Parameter, ...]:
    """Only the full path tells which parameters are in it, since a prefix may hold some."""
    parameters: dict[tuple[str, str], Parameter] = {}
    for kind, angled, braced, converter, after_colon, bracketed, matcher in _PATH_PARAMETER.findall(route):
        name = angled + braced + after_colon + bracketed
        if name in _CONVERTERS and any(parameter.name == converter for parameter in declared):  # `{int:id}`
            name, converter = converter, name
        own = next((p for p in declared if p.name == name and p.location in ("path", "query")), Parameter(name, "path"))
        parameters["path", name] = replace(own, location="path", type=own.type or kind or converter or matcher)
    for parameter in declared:
        is_in_path = parameter.location in ("path", "query") and ("path", parameter.name) in parameters
        if not is_in_path and parameter.location != "path":
            parameters.setdefault((parameter.location, parameter.name), parameter)
    return tuple(parameters.values())
