"""Tasks that compare the project with its snapshot, and record the difference."""

from archmap.lib.store.formats import SNAPSHOT, write_json
from archmap.tasks.declare import Declaration
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS


def file_line_hashes(run: Run) -> None:
    """Write file_line_hashes.json: the snapshot that diff and lite compare with."""
    files = {path: {"digest": facts.digest, "lines": facts.line_hashes} for path, facts in run.facts.packed.items()}
    write_json(run.folder, SNAPSHOT, {"files": files})


TASKS = (Declaration("file_line_hashes", file_line_hashes, reads=[FACTS], writes=[SNAPSHOT], is_record=True),)
