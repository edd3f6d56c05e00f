"""Removing old local witnesses, which happens only where the user has agreed to it."""

import json
import os
from contextlib import suppress

from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.run import Run
from adr_ledger.system.files import inside
from adr_ledger.witness import store

MANY_WITNESSES = 500  # from here on, a run says how to thin them


def expendable(root: str, keep: int, signer: str | None, *, of_any_kind: bool = False) -> list[str]:
    """The witnesses beyond the newest `keep`. A fresh run, or another key's, may be someone's evidence."""
    older = store.stored(inside(root, WITNESSES_FOLDER))[keep:]
    return [path for path in older if store.id_in_name(path) and (of_any_kind or _is_routine(path, signer))]


def remove(paths: list[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):  # another run may be pruning too
            os.unlink(path)


def after_run(run: Run, root: str) -> Run:
    """Apply the config's `keep_witnesses` to the project's own folder."""
    if run.fresh or not run.witness or run.witness.reused:
        return run
    if (keep := run.ledger.config.keep_witnesses) is not None:
        with suppress(OSError):
            remove(expendable(root, keep, run.witness.signer))
    elif (count := len(store.stored(inside(root, WITNESSES_FOLDER)))) >= MANY_WITNESSES:
        advice = "`adr prune` thins them, and `keep_witnesses` in the config does so after each run"
        return run._replace(notices=(*run.notices, f"{WITNESSES_FOLDER} holds {count:,} runs; {advice}"))
    return run


def _is_routine(path: str, signer: str | None) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        observed = json.loads(store.last_payload(store.read(path)))["predicate"]["observed"]
        return bool(observed["mode"] == "cached" and observed["signer"] == signer)
    return False
