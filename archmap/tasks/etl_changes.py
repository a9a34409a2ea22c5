"""What a comparison says of a pipeline: the keys that changed, and what lies downstream."""

from msgspec.structs import replace

from archmap.lib.model.changes import Impact, Parameters, Snapshot
from archmap.lib.model.facts import LINE_HASH_BYTES
from archmap.tasks import etl
from archmap.tasks.run import Run
from archmap.tasks.values import FLOWS, INDEX


def parameters_of(run: Run) -> Parameters:
    """For the snapshot."""
    if not (found := etl.current_rules(run)).contract:
        return {}
    from archmap.lib.etl.parameters import files_of, parameters_in

    return parameters_in(files_of(found), run.scan.read)


def with_pipeline(run: Run, impact: Impact, old: Snapshot) -> Impact:
    """The keys are only followed through the code when one of their files has changed."""
    from archmap.lib.ask.downstream import downstream_of

    rules: list[str] = []
    if before := {file: old.parameters[file] for file in impact.affected_closure.changed if file in old.parameters}:
        from archmap.lib.ask.review.compare import gravest_first
        from archmap.lib.etl.parameters import changes_between, finding_of

        found = etl.current_rules(run)
        edits = ((change.path, first, last) for change in impact.changed_files for first, last in change.changed_ranges)
        rewritten = {(path, line) for path, first, last in edits for line in range(first, last + 1) if path in before}
        rewritten = {(path, line) for path, line in rewritten if _is_new(run, old, path, line)}
        changes = tuple(changes_between(before, parameters_of(run), found, rewritten))
        rules = [rule.id for rule in found.rules if any(rule.code in change.rules for change in changes)]
        review = gravest_first((*impact.review, *map(finding_of, changes)))
        impact = replace(impact, changed_parameters=changes, review=review)
    return replace(impact, downstream=downstream_of(impact, run.load(INDEX), run.load(FLOWS), run.facts, rules))


def _is_new(run: Run, old: Snapshot, path: str, line: int) -> bool:
    """A range also marks the line after a removal, and one that was moved."""
    hashed = run.facts.packed[path].line_hashes[(line - 1) * LINE_HASH_BYTES : line * LINE_HASH_BYTES]
    return path not in old.files or hashed not in old.files[path].lines
