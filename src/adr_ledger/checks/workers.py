"""Learning about many files: here while that is quick, and in other processes once it is not."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from adr_ledger.checks.facts import Facts, Learned, learn
from adr_ledger.tree.base import Tree

Task = tuple[str, frozenset[str]]

_TRIAL_SECONDS = 0.02
_WORTH_WORKERS_SECONDS = 0.15  # starting them takes about a third of this
_MAX_WORKERS = 16

_shared: tuple[Tree, dict[str, Facts]]  # a worker's own


def learn_all(tree: Tree, known: dict[str, Facts], tasks: Sequence[Task]) -> Iterator[Learned]:
    """The results, in the order of the tasks."""
    workers, started = min(available_cores(), _MAX_WORKERS), time.monotonic()
    for done, task in enumerate(tasks):
        if done == 1:
            started = time.monotonic()  # the first file paid for loading the engines
        spent = time.monotonic() - started
        is_slow = done > 1 and spent > _TRIAL_SECONDS
        if is_slow and workers > 1 and spent / (done - 1) * (len(tasks) - done) > _WORTH_WORKERS_SECONDS:
            yield from _in_workers(tree, known, tasks[done:], workers)
            return
        yield learn(tree, known, *task)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_method() -> str:
    import threading

    # Forking is safe only on Linux and with no other thread, which might hold a lock.
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


def leave_signals_to_parent() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports an interruption, once
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _in_workers(
    tree: Tree, known: dict[str, Facts], tasks: Sequence[Task], workers: int
) -> Iterator[Learned]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    done, chunk = 0, max(1, min(128, len(tasks) // (8 * workers)))
    # A sandbox may allow no processes or no semaphores, and a worker may be killed: the rest is done here.
    with suppress(BrokenExecutor, OSError, NotImplementedError):
        pool = ProcessPoolExecutor(workers, get_context(start_method()), _start_worker, (tree, known))
        try:
            for learned in pool.map(_learn_in_worker, tasks, chunksize=chunk):
                done += 1
                yield learned
        finally:
            pool.shutdown(cancel_futures=True)
    yield from (learn(tree, known, *task) for task in tasks[done:])


def _start_worker(tree: Tree, known: dict[str, Facts]) -> None:
    import threading

    global _shared
    _shared = tree, known
    leave_signals_to_parent()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _learn_in_worker(task: Task) -> Learned:
    return learn(*_shared, *task)
