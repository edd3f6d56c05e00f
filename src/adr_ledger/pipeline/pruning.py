"""Removing old local witnesses, which happens only where the user has agreed to it."""

import os
from contextlib import suppress

from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.run import Run
from adr_ledger.witness import store

MANY_WITNESSES = 500  # from here on, a run says how to thin them


def prunable_files(root: str, keep: int, signer: str | None, *, of_any_kind: bool = False) -> list[str]:
    """Return the witnesses older than the newest `keep` that may be removed.

    A fresh run, or another key's, may be someone's evidence, so it is returned only with `of_any_kind`.
    """
    older = store.project_files(root)[keep:]
    return [path for path in older if store.id_in_name(path) and (of_any_kind or _is_routine(path, signer))]


def remove(paths: list[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):  # another run may be pruning too
            os.unlink(path)


def prune_after_run(run: Run, root: str) -> Run:
    """Prune as the config's `keep_witnesses` says. Without it, add a notice once there are many."""
    if run.fresh or not run.witness or run.witness.reused:
        return run
    keep = run.ledger.config.keep_witnesses
    if keep is not None:
        with suppress(OSError):
            remove(prunable_files(root, keep, run.witness.signer))
        return run
    count = len(store.project_files(root))
    if count < MANY_WITNESSES:
        return run
    advice = "`adr prune` thins them, and `keep_witnesses` in the config does so after each run"
    return run._replace(notices=(*run.notices, f"{WITNESSES_FOLDER} holds {count:,} runs; {advice}"))


def _is_routine(path: str, signer: str | None) -> bool:
    """Return whether a file holds a cached run by this signer."""
    with suppress(OSError, LookupError, TypeError):
        observed = store.unverified_record(store.read(path))["observed"]
        return bool(observed["mode"] == "cached" and observed["signer"] == signer)
    return False
