"""Pools of worker processes. `multiprocessing` is slow to load, so it is imported only to start one."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Executor

_is_worker = False


def available_cores() -> int:
    """Return how many cores this process may use. A worker has one, since the other workers have the rest."""
    if _is_worker:
        return 1
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def worker_pool(size: int, set_up: Callable[[], None] | None = None) -> Iterator["Executor"]:
    """Yield a pool whose workers each call `set_up` first. Work that has not begun is dropped at the end."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(size, get_context(start_method()), _start_worker, (set_up,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def start_method() -> str:
    """Return how `multiprocessing` should start a worker."""
    import threading

    # Forking is safe only on Linux and with no other thread, which might hold a lock.
    if sys.platform == "linux" and threading.active_count() == 1:
        return "fork"
    return "spawn"


def _start_worker(set_up: Callable[[], None] | None) -> None:
    import signal
    import threading

    global _is_worker
    _is_worker = True
    # Only the parent reports an interruption.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if set_up:
        set_up()


def _exit_with_parent() -> None:
    """Wait for the parent to end, and then exit. A worker would otherwise outlive one that is killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
