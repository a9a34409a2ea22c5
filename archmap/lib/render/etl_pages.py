"""The Markdown pages of etl_rules/."""

import json
import shlex
from collections.abc import Iterator
from itertools import groupby

from archmap.lib.graph import reverse
from archmap.lib.model.etl import LAYERS, ContractItem, Level, Rule, RuleSet, Statement
from archmap.lib.model.index import file_of, symbol_of
from archmap.lib.model.problems import N_
from archmap.lib.render.etl_data import PAGES, keyword_index, rules_by_key, status_counts
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown, code, link
from archmap.lib.render.mermaid import Colour, Flowchart
from archmap.lib.render.reports.stores import OPERATIONS
from archmap.lib.render.templates import render

_LEVELS: dict[Level, str] = {"high": N_("high"), "medium": N_("medium"), "low": N_("low")}
_COLOURS: dict[Level, Colour] = {"high": "red", "medium": "amber", "low": "green"}
_DEPTHS = {
    "P0": N_("lines, and each key's value, place of use and contract status"),
    "P1": N_("lines"),
    "P2": N_("only that the file exists"),
}
_STATUSES = {
    "missing_from_yaml": N_("The code reads it, and the YAML file does not have it."),
    "unused": N_("It is in the YAML file, and has no effect."),
    "stale": N_("A remnant in the code."),
    "unknown": N_("Its name is computed, or it goes where analysis cannot follow. Do not delete it unchecked."),
    "aligned": N_("It is in the YAML file, read and used."),
}
_STATEMENTS = {
    "if": N_("If {text}:"),
    "else": N_("Otherwise:"),
    "for": N_("For each {text}:"),
    "while": N_("While {text}:"),
    "try": N_("Try:"),
    "except": N_("On error {text}"),
}
_EFFECTS = {"store": N_("store"), "request": N_("request"), "exit": N_("error exit")}
_OVERVIEW_NODES = 40
_OUTLINE_LENGTH = 60


def overview_page(name: str, found: RuleSet, _: Translator, to_project: str) -> str:
    values = _shared(found, "details/") | {
        "by_layer": {layer: [rule for rule in found.rules if rule.layer == layer] for layer in LAYERS},
        "by_risk": {level: [rule for rule in found.rules if rule.risk_level == level] for level in _LEVELS},
        "keywords": keyword_index(found),
        "codes_of": rules_by_key(found),
        "counts": status_counts(found),
        "statuses": _STATUSES,
        "by_file": _by_file,
        "diagrams": _diagrams(found, _),
        "problems": [_.problem(problem) for problem in found.problems if problem.slug == "etl-bad-yaml"],
    }
    return render(f"etl/{name}.md.j2", _, to_project, **values)


def details_pages(found: RuleSet, _: Translator, to_project: str) -> Iterator[tuple[str, str]]:
    values = _shared(found, "") | {
        "depths": _DEPTHS,
        "statements": _STATEMENTS,
        "effects": _EFFECTS,
        "operations": OPERATIONS,
    }
    fed_by = reverse({rule.code: rule.feeds for rule in found.rules})
    for rule in found.rules:
        shown = {
            "rule": rule,
            "outline": _shortened(rule),
            "git_log": _git_log(rule),
            "fed_by": fed_by.get(rule.code, []),
        }
        yield rule.code, render("etl/details.md.j2", _, to_project, **values, **shown)


def _shared(found: RuleSet, to_details: str) -> dict[str, object]:
    rules = {rule.code: rule for rule in found.rules}
    return {
        "found": found,
        "rules": rules,
        "layers": LAYERS,
        "levels": _LEVELS,
        "pages": PAGES,
        "file_of": file_of,
        "symbol_of": symbol_of,
        "rule_links": lambda *codes: _links(codes, rules, to_details),
        "value_of": _value,
    }


def _links(codes: tuple[str, ...], rules: dict[str, Rule], to_details: str) -> Markdown:
    return Markdown(", ".join(link(name, f"{to_details}{name}.md") if name in rules else code(name) for name in codes))


def _value(item: ContractItem) -> Markdown:
    is_absent = not item.key_line and item.value is None
    return code("" if is_absent else json.dumps(item.shown_value, ensure_ascii=False), 300)


def _by_file(items: list[ContractItem]) -> list[tuple[str, list[ContractItem]]]:
    return [(file, list(group)) for file, group in groupby(items, key=lambda item: item.file)]


def _shortened(rule: Rule) -> list[Statement]:
    """A long function is shown down to the depth that fits."""
    depth = max((statement.depth for statement in rule.outline), default=0)
    while depth > 1 and sum(statement.depth <= depth for statement in rule.outline) > _OUTLINE_LENGTH:
        depth -= 1
    return [statement for statement in rule.outline if statement.depth <= depth][: 2 * _OUTLINE_LENGTH]


def _git_log(rule: Rule) -> str:
    return shlex.join(["git", "log", "--follow", "--", rule.src[0].file]) if rule.src else ""


def _diagrams(found: RuleSet, _: Translator) -> Iterator[tuple[str, Markdown]]:
    """One diagram while it stays readable; else the layers, then each layer in runs, with what it calls and feeds."""
    rules = {rule.code: rule for rule in found.rules}
    reached = {other for rule in found.rules for other in _next(rule)}
    linked = [rule for rule in found.rules if _next(rule) or rule.code in reached]
    if len(linked) <= _OVERVIEW_NODES:
        yield "", _chart(list(found.rules) if len(rules) <= _OVERVIEW_NODES else linked, rules, _)
        return
    chart = Flowchart(_)
    for layer, members in groupby(found.rules, key=lambda rule: rule.layer):
        chart.node(layer, _(LAYERS[layer]), _.count(len(list(members)), "{n} ETL rule", "{n} ETL rules"))
    fed = {(rule.layer, rules[other].layer) for rule in linked for other in rule.feeds}
    for start, end in sorted({(rule.layer, rules[other].layer) for rule in linked for other in _next(rule)}):
        if start != end:
            chart.edge(start, end, dashed=(start, end) not in fed)
    yield "", chart.markdown()
    for layer, title in LAYERS.items():
        starts = [rule for rule in linked if rule.layer == layer and _next(rule)]
        for first in range(0, len(starts), _OVERVIEW_NODES):
            yield "" if first else _(title), _chart(starts[first : first + _OVERVIEW_NODES], rules, _)


def _next(rule: Rule) -> tuple[str, ...]:
    return (*rule.depends, *rule.feeds)


def _chart(shown: list[Rule], rules: dict[str, Rule], _: Translator) -> Markdown:
    chart = Flowchart(_)
    for rule in (*shown, *(rules[other] for start in shown for other in _next(start))):
        chart.node(rule.code, rule.code, rule.name, colour=_COLOURS[rule.risk_level], group=_(LAYERS[rule.layer]))
    for rule in shown:
        for other in dict.fromkeys(_next(rule)):
            chart.edge(rule.code, other, dashed=other not in rule.feeds)
    return chart.markdown()
