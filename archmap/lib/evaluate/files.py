"""Evaluates a list of files, on all cores when there are many."""

import gc
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from math import ceil

from archmap.lib.evaluate import limits
from archmap.lib.evaluate.exploring import file_notes
from archmap.lib.evaluate.memo import Memo
from archmap.lib.evaluate.world import World
from archmap.lib.model.findings import Note, Unresolved
from archmap.lib.model.index import function_id
from archmap.lib.model.problems import N_
from archmap.lib.workers import CAN_FORK, core_count, worker_pool

Evaluated = dict[str, tuple[tuple[Note, ...], tuple[str, ...]]]  # a file's notes, and the questions that they rest on

_FILES_WORTH_A_POOL = 100
_FILES_A_WORKER = 600  # it keeps all that it works out, so a fresh one takes over
_BATCHES_A_WORKER = 12  # more would part neighbouring files, which share most of what they look up
_inherited: list[World] = []  # how forked workers get the world without copying it


def evaluate_files(world: World, paths: Sequence[str], advance: Callable[[int], None]) -> Evaluated:
    evaluated: Evaluated = {}
    cores = core_count()
    if CAN_FORK and len(paths) >= _FILES_WORTH_A_POOL and cores > 1:
        _inherited[:] = [world]
        for share in _split(paths, ceil(len(paths) / (cores * _FILES_A_WORKER))):
            with suppress(BrokenExecutor), worker_pool(cores) as pool:
                for done in pool.map(_in_worker, _split(share, cores * _BATCHES_A_WORKER)):
                    evaluated |= done
                    advance(len(done))
        _inherited.clear()
    return evaluated | _evaluate(world, [path for path in paths if path not in evaluated])


def _split(paths: Sequence[str], parts: int) -> list[Sequence[str]]:
    size = ceil(len(paths) / parts)
    return [paths[start : start + size] for start in range(0, len(paths), size)]


def _in_worker(paths: Sequence[str]) -> Evaluated:
    return _evaluate(_inherited[0], paths)


def _evaluate(world: World, paths: Sequence[str]) -> Evaluated:
    """In a thread, since only a thread can be given a stack that is deep enough."""
    outcome: Future[Evaluated] = Future()

    def work() -> None:
        try:
            outcome.set_result(_evaluate_each(world, paths))
        except BaseException as error:
            outcome.set_exception(error)

    frames, stack = sys.getrecursionlimit(), threading.stack_size(limits.STACK_BYTES)
    sys.setrecursionlimit(limits.PYTHON_FRAMES)
    thread = threading.Thread(target=work, daemon=True)  # a daemon, so that Ctrl-C does not wait for it
    thread.start()
    threading.stack_size(stack)
    thread.join()
    sys.setrecursionlimit(frames)
    return outcome.result()


def _evaluate_each(world: World, paths: Sequence[str]) -> Evaluated:
    evaluated = {}
    for path in paths:
        if world.memo.steps_computed > limits.REMEMBERED_STEPS:
            world.forget()
            gc.collect()  # automatic collection is off
        world.memo.start_file()
        try:
            notes, gaps = file_notes(world, path), _limits_reached(world.memo)
        except Exception as error:  # one odd file must not cost the whole map
            text = N_("could not be evaluated; its routes, calls and stores are missing")
            notes, gaps = (), [Unresolved("not-evaluated", text, type(error).__name__)]
        notes += tuple(Note(gap, function_id(path, ""), 0) for gap in gaps)
        evaluated[path] = (notes, tuple(world.memo.inputs))
    return evaluated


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
