"""What a change to a rule affects, and how risky that makes it."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from archmap.lib.etl.calls import is_write
from archmap.lib.etl.registry import Entry
from archmap.lib.graph import closure, reverse
from archmap.lib.model.etl import PRIORITIES, Impact, Level, Rule, Sentence
from archmap.lib.model.problems import N_

_HIGH, _MEDIUM = 4, 2  # points
_MANY_DEPENDENTS = 3
_Codes = dict[str, list[str]]
_STAGES = {"PREP": 0, "CHUNK": 1, "VEC": 2, "CHECK": 3, "STORE": 4}


def graded(rules: Mapping[str, Rule], entries: Mapping[str, Entry]) -> list[Rule]:
    """Each rule's `depends` must be in the order of its calls."""
    calls = {code: rule.depends for code, rule in rules.items()}
    callers = reverse(calls)
    affected = {code: [*callers.get(code, ()), *rule.feeds] for code, rule in rules.items()}
    readers = reverse({code: [f"{item.file}:{item.key}" for item in rule.params] for code, rule in rules.items()})
    done = []
    for code, rule in rules.items():
        impacts: dict[str, Impact] = {}
        for impact in _impacts(rule, rules, callers, affected, readers):
            if impact.code != code:
                impacts.setdefault(impact.code, impact)
        below = [rules[other] for other in closure(calls, [code]) if other != code]
        evidence = list(_evidence(rule, callers.get(code, []), below))
        points = sum(weight for weight, _ in evidence)
        level: Level = "high" if points >= _HIGH else "medium" if points >= _MEDIUM else "low"
        reasons = [reason for _, reason in evidence]
        entry = entries.get(code)
        if entry and entry.risk_level:
            level, reasons = entry.risk_level, [Sentence(N_("The registry sets this level.")), *reasons]
        priority = (entry and entry.priority) or PRIORITIES[level]
        changes = {"risk_reasons": tuple(reasons), "impacts": tuple(impacts.values())}
        done.append(replace(rule, risk_level=level, priority=priority, depends=tuple(sorted(rule.depends)), **changes))
    return done


def _impacts(
    rule: Rule, rules: Mapping[str, Rule], callers: _Codes, affected: _Codes, readers: _Codes
) -> Iterator[Impact]:
    """The strongest first."""
    direct = callers.get(rule.code, [])
    yield from (Impact(code, "high", Sentence(N_("calls it"))) for code in direct)
    yield from (Impact(code, "high", Sentence(N_("consumes its output"))) for code in rule.consumers if code in rules)
    yield from (Impact(code, "high", Sentence(N_("comes right after it"))) for code in rule.feeds)
    for caller in direct:
        steps = rules[caller].depends
        for code in steps[steps.index(rule.code) + 1 :]:
            if _STAGES.get(rules[code].layer, -1) > _STAGES.get(rule.layer, len(_STAGES)):
                yield Impact(code, "medium", Sentence(N_("runs after it in {code}"), {"code": caller}))
    above = closure(callers, [rule.code])
    for code, through in closure(affected, [rule.code]).items():
        level: Level = "medium" if through in affected[rule.code] else "low"
        text = N_("calls it through {code}") if code in above else N_("is downstream of it, after {code}")
        yield Impact(code, level, Sentence(text, {"code": above.get(code) or through or ""}))
    for item in rule.params:
        for code in readers[f"{item.file}:{item.key}"]:
            yield Impact(code, "low", Sentence(N_("shares the parameter {key}"), {"key": item.key}), only_shares=True)


def _evidence(rule: Rule, callers: list[str], below: list[Rule]) -> Iterator[tuple[int, Sentence]]:
    written = sorted({step.target for step in rule.effects if is_write(step) and step.mode != "dependency"})
    built = sorted({step.target for step in rule.effects if is_write(step)})
    deleted = sorted({step.target for step in rule.effects if step.kind == "store" and step.detail == "delete"})
    if deleted:
        yield 3, Sentence(N_("It deletes from {stores}."), {"stores": ", ".join(deleted)})
    elif written:
        yield 2, Sentence(N_("It writes to {stores}."), {"stores": ", ".join(written)})
    elif rule.layer == "STORE":
        yield 2, Sentence(N_("It is a storage step: a mistake outlives the run."))
    elif rule.layer in ("CHUNK", "VEC"):
        yield 2, Sentence(N_("It shapes what is stored: after a change, old and new data no longer match."))
    elif built:  # its framework makes them afresh from their sources
        yield 1, Sentence(N_("It builds {stores}."), {"stores": ", ".join(built)})
    elif any(other.layer == "STORE" for other in below):
        yield 1, Sentence(N_("It runs steps that store data."))
    if dependents := sorted({*callers, *rule.feeds, *rule.consumers} - {rule.code}):
        shown = ", ".join(dependents[:5]) + ", …" * (len(dependents) > 5)
        yield 1 + (len(dependents) >= _MANY_DEPENDENTS), Sentence(N_("It is needed by {codes}."), {"codes": shown})
    else:
        yield 0, Sentence(N_("No other rule needs it."))
    yield (0, Sentence(N_("A test reaches it."))) if rule.tests else (1, Sentence(N_("No test reaches it.")))
