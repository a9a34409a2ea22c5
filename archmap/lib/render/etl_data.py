"""The JSON files of etl_rules/, and its line in the summary."""

from collections import Counter
from typing import Any, get_args

from archmap.lib.model.etl import DEPTHS, ContractItem, Rule, RuleSet, Status
from archmap.lib.model.problems import N_
from archmap.lib.render.language import Translator

PAGES = {
    "index": "Répertoire_Index_Total_Règles_ETL.md",
    "chain": "Diagramme_Chaîne_Dépendances_Règles_ETL.md",
    "parameters": "Tableau_Baseline_Paramètres_Globaux_ETL.md",
    "risks": "Liste_Évaluation_Risques_Changement_Règles_ETL.md",
    "contract": "Rapport_Alignement_Contrat_Configuration_ETL.md",
}
_COUNTED = {
    "aligned": N_("{n} aligned"),
    "unused": N_("{n} unused"),
    "stale": N_("{n} stale"),
    "missing_from_yaml": N_("{n} missing_from_yaml"),
    "unknown": N_("{n} unknown"),
}


def mapping(found: RuleSet, _: Translator) -> dict[str, object]:
    live = {rule.code for rule in found.rules}
    priorities = Counter(rule.priority for rule in found.rules)
    return {
        "rules": [_mapped(rule, _) for rule in found.rules],
        "retired": [{"code": code, "id": id} for code, id in found.record.ids.items() if code not in live],
        "summary": {
            "priority_counts": {priority: priorities[priority] for priority in DEPTHS},
            "parse_depth": {depth: priorities[priority] for priority, depth in DEPTHS.items()},
            "unresolved": sum(not source.is_found for rule in found.rules for source in rule.src),
        },
    }


def _mapped(rule: Rule, _: Translator) -> dict[str, object]:
    return {
        "code": rule.code,
        "id": rule.id,
        "registered": rule.is_registered,
        "name": rule.name,
        "layer": rule.layer,
        "priority": rule.priority,
        "risk_level": rule.risk_level,
        "risk_reasons": [*filter(None, [rule.risk_desc]), *(_(why.text, **why.values) for why in rule.risk_reasons)],
        "summary": rule.summary,
        "src": [{"file": source.file, "symbol": source.symbol, "line": source.line} for source in rule.src],
        "config": rule.config,
        "params": _params(rule),
        "depends": rule.depends,
        "feeds": rule.feeds,
        "affects": [{"code": impact.code, "impact": impact.level} for impact in rule.impacts],
        "consumers": rule.consumers,
        "tests": rule.tests,
    }


def _params(rule: Rule) -> dict[str, Any]:
    """A key that several files hold goes by `file:key` from the second on."""
    params: dict[str, Any] = {}
    for item in rule.params:
        params[f"{item.file}:{item.key}" if item.key in params else item.key] = item.shown_value
    return params


def search_index(found: RuleSet) -> dict[str, object]:
    rules = [
        {
            "code": r.code,
            "id": r.id,
            "name": r.name,
            "priority": r.priority,
            "keywords": r.keywords,
            "params": _params(r),
        }
        for r in found.rules
    ]
    return {"rules": rules, "keyword_index": keyword_index(found)}


def keyword_index(found: RuleSet) -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for rule in found.rules:
        for keyword in rule.keywords:
            codes.setdefault(keyword, []).append(rule.code)
    return dict(sorted(codes.items()))


def rules_by_key(found: RuleSet) -> dict[tuple[str, str], list[str]]:
    codes: dict[tuple[str, str], list[str]] = {(item.file, item.key): [] for item in found.contract}
    for rule in found.rules:
        for item in (*rule.params, *rule.stale):
            codes[item.file, item.key].append(rule.code)
    return codes


def contract(found: RuleSet, _: Translator) -> dict[str, object]:
    codes = rules_by_key(found)
    items = [_item(item, codes[item.file, item.key], _) for item in found.contract]
    return {"summary": status_counts(found), "items": items}


def _item(item: ContractItem, rules: list[str], _: Translator) -> dict[str, object]:
    return {
        "file": item.file,
        "key": item.key,
        "status": item.status,
        "code_file": item.code and item.code.file,
        "line": item.code and item.code.line,
        "key_line": item.key_line or None,
        "suggestion": _(item.suggestion.text, **item.suggestion.values),
        "rules": rules,
    }


def status_counts(found: RuleSet) -> dict[str, int]:
    counts = Counter(item.status for item in found.contract)
    return {status: counts[status] for status in get_args(Status)}


def figures(found: RuleSet) -> dict[str, object]:
    return {"etl_rules": len(found.rules), "etl_contract": status_counts(found)}


def summary(found: RuleSet, _: Translator) -> str:
    rules = _.count(len(found.rules), "{n} ETL rule", "{n} ETL rules")
    counts = ", ".join(
        _(_COUNTED[status], n=_.number(count)) for status, count in status_counts(found).items() if count
    )
    return _("{rules}; configuration keys: {counts}", rules=rules, counts=counts) if counts else rules
