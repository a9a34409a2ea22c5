"""Evaluates a list of files, on all cores when there are many."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from math import ceil
from mmap import mmap

from msgspec import msgpack

from archmap.lib.evaluate import limits
from archmap.lib.evaluate.exploring import file_notes
from archmap.lib.evaluate.memo import Memo, TangleError
from archmap.lib.evaluate.world import World, packed_questions
from archmap.lib.model.findings import Note, Unresolved
from archmap.lib.model.index import function_id
from archmap.lib.model.problems import N_
from archmap.lib.workers import CAN_FORK, core_count, worker_pool

Evaluated = dict[str, tuple[bytes, bytes, int]]  # a file's packed notes, the questions that they rest on, and its steps

_FILES_A_WORKER = 600  # it keeps all that it works out, so a fresh one takes over
_LARGEST_BATCH = 8
_FEWEST_BATCHES = 50
_TANGLE_TEXT = N_("Many functions call one another in a cycle, so calls into it are evaluated only a few levels deep.")
_TANGLE = Note(Unresolved("evaluation-limit", _TANGLE_TEXT), function_id("", ""), 0)  # said once for the project
_inherited: list["_Share"] = []  # how forked workers get the world without copying it


def evaluate_files(world: World, paths: Sequence[str], advance: Callable[[int], None], *, in_pool: bool) -> Evaluated:
    """Leaves the answer to each question in the world's inputs."""
    evaluated: Evaluated = {}
    cores = core_count()
    if CAN_FORK and in_pool and cores > 1:
        from concurrent.futures import BrokenExecutor

        for language in set(map(world.language_of, paths)):
            world.rules_for(language)  # imported once, for all workers
        for part in _split(paths, ceil(len(paths) / ceil(len(paths) / (cores * _FILES_A_WORKER)))):
            batches = _split(part, min(_LARGEST_BATCH, ceil(len(part) / _FEWEST_BATCHES)))
            _inherited[:] = [share := _Share(world, batches, cores)]
            with suppress(BrokenExecutor), worker_pool(cores) as pool:
                for done, answers in pool.map(_in_worker, range(len(share.batches))):
                    evaluated |= done
                    world.inputs.answers |= answers
                    advance(len(done))
        _inherited.clear()
    return evaluated | _evaluate(world, [path for path in paths if path not in evaluated])


class _Share:
    """Neighbouring files share most of what they look up. So workers start far apart, and move towards each other."""

    def __init__(self, world: World, batches: list[Sequence[str]], workers: int) -> None:
        self.batches = batches
        self._world, self._workers = world, workers
        self._taken = mmap(-1, len(batches))  # seen by all; a batch that two take at once leaves one to the parent
        self._route: Iterator[int] | None = None

    def work(self, turn: int) -> tuple[Evaluated, dict[str, str]]:
        if self._route is None:
            count, pairs = len(self.batches), ceil(self._workers / 2)
            start, step = count * (turn // 2 + turn % 2) // pairs - turn % 2, -1 if turn % 2 else 1
            self._route = ((start + step * moves) % count for moves in range(count))
        answers = self._world.inputs.answers
        known = len(answers)
        for number in self._route:
            if not self._taken[number]:
                self._taken[number] = 1
                return _evaluate(self._world, self.batches[number]), dict(islice(answers.items(), known, None))
        return {}, {}


def _split(paths: Sequence[str], size: int) -> list[Sequence[str]]:
    return [paths[start : start + size] for start in range(0, len(paths), size)]


def _in_worker(turn: int) -> tuple[Evaluated, dict[str, str]]:
    return _inherited[0].work(turn)


def _evaluate(world: World, paths: Sequence[str]) -> Evaluated:
    """In a thread, since only a thread can be given a stack that is deep enough."""
    evaluated: Evaluated = {}
    failures: list[BaseException] = []

    def work() -> None:
        try:
            evaluated.update(_evaluate_each(world, paths))
        except BaseException as error:
            failures.append(error)

    frames, stack = sys.getrecursionlimit(), threading.stack_size(limits.STACK_BYTES)
    sys.setrecursionlimit(limits.PYTHON_FRAMES)
    thread = threading.Thread(target=work, daemon=True)  # a daemon, so that Ctrl-C does not wait for it
    thread.start()
    threading.stack_size(stack)
    thread.join()
    sys.setrecursionlimit(frames)
    if failures:
        raise failures[0]
    return evaluated


def _evaluate_each(world: World, paths: Sequence[str]) -> Evaluated:
    evaluated = {}
    for path in paths:
        if world.memo.steps_computed + world.shallow.memo.steps_computed > limits.REMEMBERED_STEPS:
            world.forget()
            world.shallow.forget()
            gc.collect()  # automatic collection is off
        try:
            notes, questions, steps = _notes(world, path), world.memo.inputs, world.memo.steps
        except TangleError:
            notes, shallow = (*_notes(world.shallow, path), _TANGLE), world.shallow.memo
            questions, steps = world.memo.inputs | shallow.inputs, world.memo.steps + shallow.steps
        evaluated[path] = msgpack.encode(notes), packed_questions(questions), steps
    return evaluated


def _notes(world: World, path: str) -> tuple[Note, ...]:
    world.memo.start_file()
    try:
        notes, gaps = file_notes(world, path), _limits_reached(world.memo)
    except TangleError:
        raise
    except Exception as error:  # one odd file must not cost the whole map
        text = N_("could not be evaluated; its routes, calls and stores are missing")
        notes, gaps = (), [Unresolved("not-evaluated", text, type(error).__name__)]
    return notes + tuple(Note(gap, function_id(path, ""), 0) for gap in gaps)


def _limits_reached(memo: Memo) -> list[Unresolved]:
    texts = []
    if memo.is_spent:
        texts.append(N_("takes too much work to evaluate; the routes, calls and stores of its last part are missing"))
    elif memo.is_over_budget:
        texts.append(N_("takes too much work to evaluate; what some of its calls return or reveal is missing"))
    if memo.is_too_deep:
        texts.append(N_("rests on too long a chain of definitions; the value at its end is unknown"))
    return [Unresolved("evaluation-limit", text) for text in texts]


# CPython maps its frame stack in small chunks and unmaps each when left, which a deep recursion does all the time.
# A frame just over a megabyte gets a chunk of two, and leaves the other half to the calls below it.
_evaluate_each.__code__ = _evaluate_each.__code__.replace(co_stacksize=2**17)
