"""Naming, finding, reading, writing and pruning witness files."""

import base64
import json
import os
import re
from contextlib import suppress
from typing import Any

from adr_ledger.model.ledger import STATE_FOLDER, WITNESSES_FOLDER
from adr_ledger.model.results import Run
from adr_ledger.repo.files import inside, write_atomically, write_new

SUFFIX = ".intoto.jsonl"
SLICE_NAME = "witness.json"
ARCHIVE_BRANCH = "adr-witnesses"
MAX_WITNESS_BYTES = 64 * 1024 * 1024
MANY_WITNESSES = 500  # from here on, a run says how to thin them

# These folders in `.adr` hold signed statements that are not runs.
_OTHER_STATEMENTS = ("reviews", "approvals")
_ARCHIVED_NAME = re.compile(r"([0-9a-f]{40,64}|no-commit)/[0-9a-f]{64}" + re.escape(SUFFIX))


def file_name(run_id: str) -> str:
    return run_id.removeprefix("blake3:") + SUFFIX


def id_in_name(path: str) -> str | None:
    """Return the run id that a file is named after, if it is."""
    named = re.search(r"(?:^|[/\\:])([0-9a-f]{64})" + re.escape(SUFFIX) + "$", path)
    return f"blake3:{named[1]}" if named else None


def read(path: str) -> bytes:
    """Read a file, up to one byte more than a witness may have, which is enough to refuse it."""
    with open(path, "rb") as stream:
        size = os.fstat(stream.fileno()).st_size  # zero for a pipe
        return stream.read(min(size or MAX_WITNESS_BYTES, MAX_WITNESS_BYTES) + 1)


def files_at(place: str) -> list[str]:
    """Return the witness files at any depth in a folder, sorted by name. A file stands for itself."""
    if not os.path.isdir(place):
        return [place]
    found: list[str] = []
    for folder, subfolders, names in os.walk(place, onerror=_raise_walk_error):
        if os.path.basename(os.path.abspath(folder)) == STATE_FOLDER:
            subfolders[:] = (name for name in subfolders if name not in _OTHER_STATEMENTS)
        found += (os.path.join(folder, name) for name in names if name.endswith(SUFFIX) or name == SLICE_NAME)
    return sorted(filter(os.path.isfile, found))


def save(folder: str, run_id: str, content: bytes, *, ignored_by_git: bool = True) -> None:
    """Write a run to a folder, in a file that is named after its id."""
    ignore_file = os.path.join(folder, ".gitignore")
    if ignored_by_git and not os.path.lexists(ignore_file):
        write_new(ignore_file, b"*\n")
    write_atomically(os.path.join(folder, file_name(run_id)), content)


def stored(folder: str) -> list[str]:
    """Return the witness files in a folder, the last written first."""
    found = []
    with suppress(FileNotFoundError, NotADirectoryError):
        for entry in os.scandir(folder):
            with suppress(FileNotFoundError):
                if entry.name.endswith(SUFFIX) and entry.is_file():
                    found.append((entry.stat().st_mtime_ns, entry.path))
    return [path for _, path in sorted(found, reverse=True)]


def project_files(root: str) -> list[str]:
    """Return the project's own witness files, the last written first."""
    return stored(inside(root, WITNESSES_FOLDER))


def last_payload(content: bytes) -> bytes:
    """Return the unverified payload of a file's last line, where `adr` puts the run record; or nothing."""
    last_line = content[content.rfind(b"\n", 0, -1) + 1 :]
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return base64.b64decode(json.loads(last_line)["payload"])
    return b""


def unverified_record(content: bytes) -> dict[str, Any]:
    """Return a file's run record with its `observed`, or nothing. Any key may be missing or wrong."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return dict(json.loads(last_payload(content))["predicate"])
    return {}


def is_archived_name(path: str) -> bool:
    """Return whether a path has the form COMMIT/RUN that the archive branch uses."""
    return _ARCHIVED_NAME.fullmatch(path) is not None


def commit_in_name(name: str) -> str | None:
    """Return the commit under which the archive keeps a run. The name is not evidence of it."""
    named = _ARCHIVED_NAME.fullmatch(name.rpartition(":")[2])
    return named[1] if named else None


def prunable_files(root: str, keep: int, signer: str | None, *, of_any_kind: bool = False) -> list[str]:
    """Return the witnesses older than the newest `keep` that may be removed.

    A fresh run, or another key's, may be someone's evidence, so it is returned only with `of_any_kind`.
    """
    older = project_files(root)[keep:]
    return [path for path in older if id_in_name(path) and (of_any_kind or _is_routine(path, signer))]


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
    count = len(project_files(root))
    if count < MANY_WITNESSES:
        return run
    advice = "`adr prune` thins them, and `keep_witnesses` in the config does so after each run"
    return run._replace(notices=(*run.notices, f"{WITNESSES_FOLDER} holds {count:,} runs; {advice}"))


def _raise_walk_error(error: OSError) -> None:
    raise error  # a folder that is silently skipped could hold the run that says stop


def _is_routine(path: str, signer: str | None) -> bool:
    """Return whether a file holds a cached run by this signer."""
    with suppress(OSError, LookupError, TypeError):
        observed = unverified_record(read(path))["observed"]
        return bool(observed["mode"] == "cached" and observed["signer"] == signer)
    return False
