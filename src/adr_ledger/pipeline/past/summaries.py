"""Stored runs in brief. Checking that a witness is intact is slow, so each file's summary is cached."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.verdict import Basis, Directive, Kind, Verdict
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.pipeline.project import Project
from adr_ledger.system.cache import MAX_IDLE_DAYS, Cache
from adr_ledger.system.files import inside
from adr_ledger.witness import store

if TYPE_CHECKING:
    from adr_ledger.checks.scanner import Progress

_ENTRIES = "runs"
_MAX_NAMED_FILES = 5
_WORTH_WORKERS_BYTES = 4_000_000
_GROUNDS = ("kind", "declaration", "semantics", "scope", "inputs")


class PastVerdict(NamedTuple):
    constraint: str
    decision: str
    kind: Kind
    verdict: Verdict
    directive: Directive
    basis: Basis
    proven: bool
    files: int
    findings: int
    counts: dict[str, int] | None
    claim: str
    grounds: str | None  # only for a command


class PastRun(NamedTuple):
    id: str
    project: str
    time: str
    commit: str | None
    dirty: bool
    complete: bool
    directive: Directive
    signer: str | None
    tool: str
    plain_verdicts: list[tuple[Any, ...]]
    path: str

    @property
    def verdicts(self) -> Iterator[PastVerdict]:
        return map(PastVerdict._make, self.plain_verdicts)


# A PastRun's fields but the path, or why the file is left out.
_Summary = tuple[Any, ...] | str


def grounds_of(claim: dict[str, Any]) -> str:
    """A digest of the declaration and of the bytes that a claim is about, whatever its verdict."""
    return hex_digest(json.dumps([claim[key] for key in _GROUNDS], sort_keys=True).encode())


def latest_runs(project: Project, limit: int) -> Iterator[PastRun]:
    """The project's own intact runs, the last written first, read only as they are asked for."""
    _forget_old_summaries(project.cache)
    for path in _own_files(project)[:limit]:
        if isinstance(summary := _cached(project.cache, path) or _read(project.cache, path), tuple):
            yield PastRun._make((*summary, path))


def past_runs(
    project: Project, sources: Sequence[str] = (), progress: "Progress | None" = None
) -> tuple[list[PastRun], list[str]]:
    """The runs in these files and folders, or else the project's, oldest first; and what was left out."""
    files = [file for source in sources for file in _files_at(source)] or _own_files(project)[::-1]
    _forget_old_summaries(project.cache)
    summaries = {path: _cached(project.cache, path) for path in files}
    unread = [path for path, summary in summaries.items() if summary is None]
    for done, (path, read) in enumerate(zip(unread, _read_all(project.cache, unread), strict=True), 1):
        summaries[path] = read
        if progress:
            progress("Reading witnesses", done, len(unread))
    runs: dict[str, PastRun] = {}
    troubles = []
    for path, summary in summaries.items():
        if isinstance(summary, tuple):
            runs.setdefault(
                summary[0],
                PastRun._make((*summary, path if sources else os.path.relpath(path, project.root))),
            )
        elif summary and path in sources:
            raise AdrError(summary)
        else:
            troubles.append(f"left out: {summary}")
    if (more := len(troubles) - _MAX_NAMED_FILES) > 0:
        troubles[_MAX_NAMED_FILES:] = [f"left out: {counted(more, 'more file')}"]
    return sorted(runs.values(), key=lambda run: run.time), troubles


def _own_files(project: Project) -> list[str]:
    return store.stored(inside(project.root, WITNESSES_FOLDER))


def _files_at(source: str) -> list[str]:
    if files := store.files_at(source):
        return files
    raise AdrError(f"{source} holds no witness file (*{store.SUFFIX})")


def _entry_name(cache: Cache, path: str) -> str | None:
    """By content and by name, since a file that is named after another run is not intact."""
    if cache.folder and os.path.isfile(path):
        with suppress(OSError):
            key = f"{store.id_in_name(path)} {hex_digest(store.read(path))}"
            return os.path.join(_ENTRIES, hex_digest(key.encode())[:32])
    return None


def _forget_old_summaries(cache: Cache) -> None:
    """A summary would outlive its witness for ever. One that is still wanted is made again."""
    oldest = time.time() - MAX_IDLE_DAYS * 86400
    with suppress(OSError):
        for entry in list(os.scandir(os.path.join(cache.folder, _ENTRIES))) if cache.folder else ():
            if entry.stat().st_mtime < oldest:
                os.unlink(entry.path)


def _cached(cache: Cache, path: str) -> _Summary | None:
    name = _entry_name(cache, path)
    return cache.load(name) if name else None


def _read(cache: Cache, path: str) -> _Summary:
    from adr_ledger.pipeline.past.stored_runs import each_run

    name, troubles = _entry_name(cache, path), list[str]()
    for run in each_run([path], left_out=troubles.append):
        summary = _summary(run)
        if name and name == _entry_name(cache, path):
            cache.save(name, summary)
        return summary
    return troubles[0]


def _read_all(cache: Cache, files: list[str]) -> Iterator[_Summary]:
    from adr_ledger.checks.workers import available_cores, leave_signals_to_parent, start_method

    read: Callable[[str], _Summary] = partial(_read, cache)
    workers = min(available_cores(), len(files))
    if (
        workers < 2
        or not all(map(os.path.isfile, files))
        or sum(map(os.path.getsize, files)) < _WORTH_WORKERS_BYTES
    ):
        yield from map(read, files)
        return
    from multiprocessing import get_context

    with get_context(start_method()).Pool(workers, leave_signals_to_parent) as pool:
        yield from pool.imap(read, files)


def _summary(run: StoredRun) -> tuple[Any, ...]:
    seen, record = run.observed, run.record or {}
    verdicts = [
        (
            *(
                c[key]
                for key in ("constraint", "decision", "kind", "verdict", "directive", "basis", "proven")
            ),
            *(c["scope"]["files"], c["findings"]["count"], c.get("counts"), run.claim_ids[name]),
            grounds_of(c) if c["basis"] == "asserted" else None,
        )
        for name, c in run.claims.items()
    ]
    where = (run.id, seen["project"], run.time, run.commit, seen["dirty"])
    return (*where, run.complete, record["directive"], run.signer, seen["tool"], verdicts)
