"""Hands files from `source` to `extract`, on all cores when there are many."""

from collections.abc import Callable, Sequence
from io import FileIO
from typing import NamedTuple

from archmap.lib.languages.facts import extract
from archmap.lib.model.facts import Fault, PackedFacts
from archmap.lib.source.text import Text, decode
from archmap.lib.workers import core_count, worker_pool

_FILES_WORTH_A_POOL = 40
_BATCH = 16


class Job(NamedTuple):
    path: str
    location: str
    is_business: bool
    program: str = ""  # the suffix that a script without one would have


def parse_all(jobs: Sequence[Job], advance: Callable[[int], None]) -> dict[str, PackedFacts]:
    if len(jobs) < _FILES_WORTH_A_POOL:
        return _parse_batch(jobs)
    parsed: dict[str, PackedFacts] = {}
    suspects: list[Sequence[Job]]
    pending = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
    cores = core_count()
    while pending := _parse_in_pool(pending, min(cores, len(pending)), parsed, advance):
        # A worker died. One of the batches under way holds the cause, so try their files one at a time.
        suspects, pending = [[job] for batch in pending[:cores] for job in batch], pending[cores:]
        while suspects := _parse_in_pool(suspects, 1, parsed, advance):
            parsed |= _parse_batch(suspects.pop(0), "crashed")
    return parsed


def _parse_in_pool(
    batches: Sequence[Sequence[Job]], workers: int, parsed: dict[str, PackedFacts], advance: Callable[[int], None]
) -> list[Sequence[Job]]:
    """Returns the batches that a dead worker left undone."""
    from concurrent.futures import BrokenExecutor

    try:
        with worker_pool(workers) as pool:
            for done in pool.map(_parse_batch, batches):
                parsed |= done
                advance(len(done))
    except BrokenExecutor:
        return [batch for batch in batches if batch[0].path not in parsed]
    return []


def _parse_batch(jobs: Sequence[Job], fault: Fault = "") -> dict[str, PackedFacts]:
    parsed = {}
    for job in jobs:
        try:
            with FileIO(job.location) as file:
                text = decode(job.path + job.program, file.readall())
        except OSError:
            text = Text("")  # gone since the scan; the caller sees another digest
        parsed[job.path] = parse(job, text, fault)
    return parsed


def parse(job: Job, text: Text, fault: Fault = "") -> PackedFacts:
    cause: Fault = fault or ("" if text.is_exact else "undecodable")
    return extract(job.path + job.program, text.canonical, text.digest, is_business=job.is_business, fault=cause)
