"""The values of the pipeline's keys as a snapshot keeps them, and what an edit to one reaches."""

import json
from collections.abc import Collection, Iterator

from xxhash import xxh3_64_hexdigest

from archmap.lib.etl.documents import read_document
from archmap.lib.model.changes import ParameterChange, Parameters
from archmap.lib.model.etl import ContractItem, Rule, RuleSet
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.review import ARROW, ReviewFinding
from archmap.lib.model.secrets import MASK, masked, masked_value

_LONGEST = 200  # characters of a value


def files_of(found: RuleSet) -> list[str]:
    return sorted({item.file for item in found.contract if item.file and item.status != "stale"})


def parameters_in(files: Collection[str], read: ReadText) -> Parameters:
    documents = {file: read_document(file, read(file)) for file in files}
    return {
        file: tuple((key := ".".join(path), _shown(key, value)) for path, value in document.values.items())
        for file, document in documents.items()
        if document.problem is None
    }


def _shown(key: str, value: object) -> str:
    text = masked(json.dumps(masked_value(key, value), ensure_ascii=False))
    return (
        text if len(text) <= _LONGEST else f"{text[:_LONGEST]}… #{xxh3_64_hexdigest(text.encode(errors='replace'))[:6]}"
    )


def changes_between(
    old: Parameters, new: Parameters, found: RuleSet, rewritten: Collection[tuple[str, int]]
) -> Iterator[ParameterChange]:
    """`rewritten` are the lines that the change brings. They alone tell that a secret is another."""
    items = {(item.file, item.key): item for item in found.contract}
    for file in sorted(old.keys() & new.keys()):
        before, after = dict(old[file]), dict(new[file])
        for key in after | before:
            item = items.get((file, key))
            line = item.key_line if item else 0
            if before.get(key) == after.get(key) and not (MASK in after[key] and (file, line) in rewritten):
                continue
            users = [rule for rule in found.rules if item and _uses(rule, item)]
            reached = {i.code for rule in users for i in rule.impacts if not i.only_shares} - {r.code for r in users}
            downstream = [rule for rule in found.rules if rule.code in reached]
            yield ParameterChange(
                file,
                key,
                line,
                before.get(key),
                after.get(key),
                item.status if item else None,
                tuple(rule.code for rule in users),
                tuple(rule.code for rule in downstream),
                tuple(dict.fromkeys(test for rule in (*users, *downstream) for test in rule.tests)),
            )


def _uses(rule: Rule, item: ContractItem) -> bool:
    return any((own.file, own.key) == (item.file, item.key) for own in (*rule.params, *rule.missing))


def finding_of(change: ParameterChange) -> ReviewFinding:
    values = ARROW.join("∅" if value is None else value for value in (change.old, change.new))
    notes = (*change.rules, *([change.status] if change.status not in (None, "aligned") else ()))
    detail = "; ".join(filter(None, (values, ", ".join(map(str, notes)))))
    return ReviewFinding("parameter-changed", change.key, detail, change.file, change.line)
