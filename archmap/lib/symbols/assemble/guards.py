"""Tells a route's guards, which can refuse a caller, from the rest of what runs before its handler."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from archmap.lib.model.findings import Answers, Check, Checks, Exit, Note
from archmap.lib.model.index import Credential, symbol_of
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.assemble.flows import Reach

_ABOUT_THE_REQUEST = frozenset({404, 405, 406, 409, 410, 413, 415, 422})  # and not about who sent it
_ACCESS = lazy(
    r"(?i)auth(?!or(?!i))|log(?:ged)?_?in|sign(?:ed)?_?in|permi|role|admin|staff|superuser|guard|protect|access(?!_?log)"
    r"|forbid|denied|credential|token|jwt|csrf|api_?key|throttl|rate_?limit"
)
_DEMANDS = lazy(r"(?i)^_?(?:require|verify|authenticate|authori[sz]e)|required$|guard$")
_CALLER = lazy(r"(?i)user|session|anonymous")


class Guarding(NamedTuple):
    guards: tuple[str, ...]
    arguments: dict[str, tuple[str, ...]]
    runs_first: tuple[str, ...]
    guard_functions: tuple[str, ...]
    parameters: tuple[str, ...]
    credentials: tuple[Credential, ...]
    authenticates: bool


def as_checks(found: Checks) -> list[Check]:
    checks = [check if isinstance(check, Check) else Check(check) for check in found]
    last = max((position for position, check in enumerate(checks) if check.standing == "override"), default=0)
    checks = [check for position, check in enumerate(checks) if position >= last or not check.authenticates]
    lifted = [re.compile(check.name) for check in checks if check.standing == "exemption"]
    return [c for c in checks if c.name and c.standing != "exemption" and not any(p.search(c.name) for p in lifted)]


def functions_of(check: Check) -> tuple[str, ...]:
    return check.functions or (check.name,)


class Guards:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._can_refuse = cache(self._judged)

    def of(self, found: Checks) -> Guarding:
        checks = as_checks(found)
        guards = [check for check in checks if self._can_refuse(check)]
        arguments: dict[str, tuple[str, ...]] = {}
        for check in dict.fromkeys(guards):
            arguments[check.name] = tuple(dict.fromkeys((*arguments.get(check.name, ()), check.arguments)))
        return Guarding(
            tuple(arguments),
            {name: given for name, given in arguments.items() if any(given)},
            _functions(check for check in checks if check.standing != "incidental" or check in guards),
            _functions(guards),
            tuple(dict.fromkeys(name for check in guards for name in check.parameters)),
            tuple(sorted({check.credential for check in checks if check.credential and guards})),
            any(check.authenticates for check in guards),
        )

    def _judged(self, check: Check) -> bool:
        """What is listed before a handler gets the benefit of the doubt. What only happens to run there needs proof."""
        name, is_listed = symbol_of(check.name), check.standing == "listed"
        if check.standing == "guard" or _DEMANDS.search(name.partition(".")[0]):
            return True
        is_named = _ACCESS.search(name) is not None
        if is_named and (is_listed or check.arguments):
            return True
        functions = [inner for function in functions_of(check) for inner in self._reach.with_closures(function)]
        for found in self._reach.own_exits(functions):
            statuses = {status for status in self._reach.statuses(found) if status < 500}
            if statuses - _ABOUT_THE_REQUEST or (is_named and 404 in statuses):
                return True
        return any(
            _turns_away(note, is_named=is_named, is_listed=is_listed)
            for function in functions
            for note in self._reach.notes(function)
        )


def _turns_away(note: Note, *, is_named: bool, is_listed: bool) -> bool:
    """Without a status that tells: by a redirect, an error of the project's own, or as one that hides a page."""
    finding = note.finding
    is_about_caller = is_named or _ACCESS.search(note.condition) or _CALLER.search(note.condition)
    if type(finding) is Answers:
        return bool(note.condition and is_about_caller and (is_listed or finding.returns == "redirect"))
    if type(finding) is Exit and finding.status < 500 and not (finding.is_raised and note.caught):
        return bool(
            _ACCESS.search(finding.what) or (is_listed and is_about_caller) or (is_named and not finding.status)
        )
    return False


def _functions(checks: Iterable[Check]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(function for check in checks for function in functions_of(check)))
