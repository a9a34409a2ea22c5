"""The tasks and stores whose data an edit can change."""

from collections.abc import Collection

from archmap.lib.graph import closure, reverse
from archmap.lib.model.changes import Downstream, Impact
from archmap.lib.model.facts import Facts
from archmap.lib.model.index import Flows, Index, callees_in, file_of, function_id


def downstream_of(impact: Impact, index: Index, flows: Flows, facts: Facts, rules: Collection[str]) -> Downstream:
    """Those that were edited are among them. `rules` are the ids of those whose parameters changed."""
    lineage = index.lineage
    if not lineage.tasks and not lineage.derivations:
        return Downstream()
    # A model's parents are followed as tasks. Its macros, seeds and settings are files that it needs.
    changed, models = set(impact.affected_closure.changed), {task.file for task in lineage.tasks}
    inputs = changed - models
    needs = (found for found in lineage.dependencies if not found.line and not found.runs_it)
    files = changed | {found.file for found in needs if file_of(found.upstream) in inputs}
    edited = set(rules)
    for change in impact.changed_files:
        symbols = facts.symbols(change.path)
        # What lies outside every function, such as a constant, may serve any of them.
        is_inside = all(
            any(s.kind == "function" and s.first_line <= first and last <= s.last_line for s in symbols)
            for first, last in change.changed_ranges
        )
        names = change.symbols if is_inside else ("", *(symbol.name for symbol in symbols))
        edited.update(function_id(change.path, name) for name in names)
    running = closure(reverse(callees_in(flows)), sorted(edited))
    starts = [
        t.id for t in lineage.tasks if t.id in edited or (t.function in running if t.function else t.file in files)
    ]
    tasks = closure({task.id: task.feeds for task in lineage.tasks}, starts)
    stores = [name for task in lineage.tasks if task.id in tasks for name in task.writes]
    # A task's own lineage was followed above, where a source is told from a model of the same name.
    of_tasks = {name for task in lineage.tasks for name in task.writes}
    built = {store.name: store.derived_from for store in index.storages if store.name not in of_tasks}
    in_lineage = {name for derivation in lineage.derivations for name in (derivation.store, *derivation.sources)}
    for store in (store for store in index.storages if store.name in in_lineage):
        writers = {use.function for use in store.uses if use.operation != "read" and not use.is_declared}
        if writers & {*running, *tasks}:
            stores.append(store.name)
    return Downstream(tuple(tasks), tuple(closure(reverse(built), stores)))
