"""Waiting for files to change."""

import os
from collections.abc import Iterator

from adr_ledger.model.errors import AdrError
from adr_ledger.system.folders import project_spelling

_QUIET_MILLISECONDS = 100  # an editor's save, or a checkout, is one batch
_LONGEST_BATCH_MILLISECONDS = 2000
_TICK_MILLISECONDS = 200


def batches(root: str) -> Iterator[set[str] | None]:
    """Yield each set of paths that changed, relative to the root, and an empty set while all is quiet.

    None means that anything may have changed. It comes first, once no later change can be missed.
    """
    from watchfiles import watch

    prefix = os.path.join(root, "")
    while True:
        listening = False
        try:
            for changes in watch(
                root,
                watch_filter=None,
                debounce=_LONGEST_BATCH_MILLISECONDS,
                step=_QUIET_MILLISECONDS,
                rust_timeout=_TICK_MILLISECONDS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                names = {project_spelling(path.removeprefix(prefix)) for _, path in changes}
                yield names if listening else None
                listening = True
        except (OSError, UnicodeError, RuntimeError) as error:
            # One name that is not UTF-8 ends the library's watch, so start another.
            if not listening:
                advice = "With WATCHFILES_FORCE_POLLING=1 it polls, and needs no notifications."
                raise AdrError(f"{root} cannot be watched: {error}\n{advice}") from None
