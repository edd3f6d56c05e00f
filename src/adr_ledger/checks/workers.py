"""Scanning many files, in worker processes when there are enough to be worth starting them."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from adr_ledger.checks.facts import Facts, ScanFailure, ScannedFile, scan_file
from adr_ledger.checks.probes import Probe
from adr_ledger.tree.base import Tree

ScanTask = tuple[str, frozenset[Probe]]  # a path, and the probes to put to it

_MIN_FILES_FOR_WORKERS = 200  # starting them takes about 50 ms
_MAX_WORKERS = 16
_MAX_CHUNK = 128

_worker_state: tuple[Tree, dict[str, Facts], Sequence[ScanTask]]  # set in each worker process


def scan_files(
    tree: Tree, known: dict[str, Facts], tasks: Sequence[ScanTask]
) -> Iterator[ScannedFile | ScanFailure]:
    """Yield what `scan_file` returns for each task, in the order of the tasks."""
    done = 0
    workers = min(available_cores(), _MAX_WORKERS)
    if workers > 1 and len(tasks) >= _MIN_FILES_FOR_WORKERS:
        for result in _scan_in_workers(tree, known, tasks, workers):
            done += 1
            yield result
    for path, probes in tasks[done:]:
        yield scan_file(tree, known, path, probes)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def start_method() -> str:
    """Return how `multiprocessing` should start a worker."""
    import threading

    # Forking is safe only on Linux and with no other thread, which might hold a lock.
    if sys.platform == "linux" and threading.active_count() == 1:
        return "fork"
    return "spawn"


def leave_signals_to_parent() -> None:
    """Set a worker's signal handlers so that only its parent reports an interruption."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _scan_in_workers(
    tree: Tree, known: dict[str, Facts], tasks: Sequence[ScanTask], workers: int
) -> Iterator[ScannedFile | ScanFailure]:
    """Yield the results in order, and stop early if a worker is killed or a sandbox allows none."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    chunk = max(1, min(_MAX_CHUNK, len(tasks) // (8 * workers)))
    with suppress(BrokenExecutor, OSError, NotImplementedError):
        pool = ProcessPoolExecutor(workers, get_context(start_method()), _start_worker, (tree, known, tasks))
        try:
            yield from pool.map(_scan_in_worker, range(len(tasks)), chunksize=chunk)
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker(tree: Tree, known: dict[str, Facts], tasks: Sequence[ScanTask]) -> None:
    import threading

    global _worker_state
    _worker_state = tree, known, tasks
    leave_signals_to_parent()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _scan_in_worker(index: int) -> ScannedFile | ScanFailure:
    tree, known, tasks = _worker_state
    return scan_file(tree, known, *tasks[index])
