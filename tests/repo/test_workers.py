"""Pools of worker processes."""

import subprocess
import sys

from adr_ledger.repo.workers import available_cores, worker_pool

DIES_WITH_A_POOL = """
import os
from adr_ledger.repo.workers import worker_pool
with worker_pool(2) as pool:
    print(sum(pool.map(abs, [-1, -2])), flush=True)
    os._exit(0)
"""


def test_workers_do_not_outlive_a_parent_that_dies():
    # The workers share the pipe, so it closes only once they have all gone.
    done = subprocess.run([sys.executable, "-c", DIES_WITH_A_POOL], capture_output=True, timeout=120)
    assert done.stdout.strip() == b"3"


def test_a_worker_starts_no_pool_of_its_own():
    with worker_pool(1) as pool:
        assert pool.submit(available_cores).result() == 1
