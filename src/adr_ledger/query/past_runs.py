"""Stored runs in brief. Checking that a witness is intact is slow, so each file's summary is cached."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import AdrError
from adr_ledger.model.verdict import Basis, Directive, Kind, Verdict
from adr_ledger.model.witness import Claim, StoredRun
from adr_ledger.repo.cache import MAX_IDLE_DAYS, Cache
from adr_ledger.repo.workers import available_cores, worker_pool
from adr_ledger.run.project import Project
from adr_ledger.source.scanner import Progress
from adr_ledger.witness import store

_SUMMARIES_FOLDER = "runs"
_MAX_NAMED_FILES = 5
_WORTH_WORKERS_BYTES = 4_000_000


class PastVerdict(NamedTuple):
    """The summary of a claim."""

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
    inputs_digest: str | None  # see `inputs_digest_of`; only for a command


class PastRun(NamedTuple):
    """The summary of a stored run."""

    id: str
    project: str
    time: str
    commit: str | None
    dirty: bool
    complete: bool
    directive: Directive
    signer: str | None
    tool: str
    plain_verdicts: list[tuple[Any, ...]]  # the cache cannot hold named tuples
    path: str

    @property
    def verdicts(self) -> Iterator[PastVerdict]:
        return map(PastVerdict._make, self.plain_verdicts)


def inputs_digest_of(claim: Claim) -> str:
    """Return a digest of a claim's declaration and of the bytes that it is about, whatever its verdict."""
    inputs = [claim[key] for key in ("kind", "declaration", "semantics", "scope", "inputs")]
    return hex_digest(json.dumps(inputs, sort_keys=True).encode())


def latest_runs(project: Project, limit: int) -> Iterator[PastRun]:
    """Yield the project's own intact runs, the last written first, reading each only when asked."""
    _forget_old_summaries(project.cache)
    for path in store.project_files(project.root)[:limit]:
        summary = _cached_summary(project.cache, path) or _read_summary(project.cache, path)
        if isinstance(summary, PastRun):
            yield summary


def past_runs(
    project: Project, sources: Sequence[str] = (), progress: Progress | None = None
) -> tuple[list[PastRun], list[str]]:
    """Return the runs in these files and folders, or else the project's, oldest first.

    The second list says which files were left out. A file that was itself named must be intact.
    """
    files = [] if sources else store.project_files(project.root)[::-1]
    for source in sources:
        if not (at_source := store.files_at(source)):
            raise AdrError(f"{source} holds no witness file (*{store.SUFFIX})")
        files += at_source
    _forget_old_summaries(project.cache)
    summaries: dict[str, PastRun | str | None]
    summaries = {path: _cached_summary(project.cache, path) for path in files}
    unread = [path for path, summary in summaries.items() if summary is None]
    for done, summary in enumerate(_read_summaries(project.cache, unread)):
        summaries[unread[done]] = summary
        if progress:
            progress("Reading witnesses", done + 1, len(unread))
    runs: dict[str, PastRun] = {}
    left_out = []
    for path, found in summaries.items():
        if isinstance(found, PastRun):
            shown_path = path if sources else os.path.relpath(path, project.root)
            runs.setdefault(found.id, found._replace(path=shown_path))
        elif found and path in sources:
            raise AdrError(found)
        else:
            left_out.append(f"left out: {found}")
    if len(left_out) > _MAX_NAMED_FILES:
        left_out[_MAX_NAMED_FILES:] = [f"left out: {counted(len(left_out) - _MAX_NAMED_FILES, 'more file')}"]
    return sorted(runs.values(), key=lambda run: run.time), left_out


def _summary_entry(cache: Cache, path: str) -> str | None:
    """Return the name of a file's cache entry. It covers the file's name, which must match its run."""
    if cache.folder and os.path.isfile(path):
        with suppress(OSError):
            key = f"{store.id_in_name(path)} {hex_digest(store.read(path))}"
            return os.path.join(_SUMMARIES_FOLDER, hex_digest(key.encode())[:32])
    return None


def _forget_old_summaries(cache: Cache) -> None:
    """Delete old summaries, which would otherwise outlive their witnesses. A wanted one is made again."""
    if not cache.folder:
        return
    oldest = time.time() - MAX_IDLE_DAYS * 86400
    with suppress(OSError):
        for entry in list(os.scandir(os.path.join(cache.folder, _SUMMARIES_FOLDER))):
            if entry.stat().st_mtime < oldest:
                os.unlink(entry.path)


def _cached_summary(cache: Cache, path: str) -> PastRun | None:
    entry = _summary_entry(cache, path)
    if entry and (fields := cache.load(entry)):
        return PastRun._make(fields)._replace(path=path)
    return None


def _read_summary(cache: Cache, path: str) -> PastRun | str:
    """Return a file's summary and cache it, or return why the file is left out."""
    from adr_ledger.audit.stored_runs import read_whole_run  # slow to load, and seldom needed

    entry = _summary_entry(cache, path)
    try:
        summary = _summarise_run(read_whole_run(path))
    except AdrError as error:
        return str(error)
    if entry and entry == _summary_entry(cache, path):  # the file did not change while it was read
        cache.save(entry, tuple(summary))
    return summary


def _read_summaries(cache: Cache, files: list[str]) -> Iterator[PastRun | str]:
    """Yield each file's summary in order, using several processes if there is much to read."""
    read = partial(_read_summary, cache)
    workers = min(available_cores(), len(files))
    all_regular = all(map(os.path.isfile, files))  # a worker could not read a pipe
    if workers < 2 or not all_regular or sum(map(os.path.getsize, files)) < _WORTH_WORKERS_BYTES:
        yield from map(read, files)
        return
    with worker_pool(workers) as pool:
        yield from pool.map(read, files)


def _summarise_run(run: StoredRun) -> PastRun:
    assert run.id and run.record, "only a run with its record is summarised"
    verdicts = [tuple(_summarise_claim(claim, run.claim_ids[name])) for name, claim in run.claims.items()]
    return PastRun(
        id=run.id,
        project=run.observed["project"],
        time=run.time,
        commit=run.commit,
        dirty=run.observed["dirty"],
        complete=run.complete,
        directive=run.record["directive"],
        signer=run.signer,
        tool=run.observed["tool"],
        plain_verdicts=verdicts,
        path=run.path,
    )


def _summarise_claim(claim: Claim, claim_id: str) -> PastVerdict:
    return PastVerdict(
        constraint=claim["constraint"],
        decision=claim["decision"],
        kind=claim["kind"],
        verdict=claim["verdict"],
        directive=claim["directive"],
        basis=claim["basis"],
        proven=claim["proven"],
        files=claim["scope"]["files"],
        findings=claim["findings"]["count"],
        counts=claim.get("counts"),
        claim=claim_id,
        inputs_digest=inputs_digest_of(claim) if claim["basis"] == "asserted" else None,
    )
