"""The Python API: load a ledger, validate a project, verify witnesses.

Each raises AdrError for what the command would exit 2 on, and never prints or exits. The types of what
they return are exported too.
"""

import os
from collections.abc import Iterable

from adr_ledger import pipeline
from adr_ledger.audit.verify import ComparedFiles, verify_files
from adr_ledger.model.errors import AdrError, LedgerError, Problem
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Config, Constraint, Decision, Ledger, Scope, Waiver
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Reading, Result, Run, WitnessFile
from adr_ledger.model.verdict import Directive, Verdict
from adr_ledger.model.witness import Claim
from adr_ledger.repo.folders import find_root
from adr_ledger.run.project import open_project, utc_now
from adr_ledger.run.selection import Selection
from adr_ledger.run.trust import auditors_keys
from adr_ledger.witness import store
from adr_ledger.witness.timestamps import authorities_in
from adr_ledger.witness.verification import Audit, Requirements, Verification

__all__ = [
    "AdrError",
    "Audit",
    "Claim",
    "Config",
    "Constraint",
    "Decision",
    "Directive",
    "Finding",
    "Ledger",
    "LedgerError",
    "Problem",
    "Reading",
    "Result",
    "Run",
    "Scope",
    "Verdict",
    "Verification",
    "Waiver",
    "WitnessFile",
    "load",
    "validate",
    "verify",
]

StrPath = str | os.PathLike[str]


def load(root: StrPath | None = None) -> Ledger:
    """Return the ledger of the project at `root`, or of the one around the current folder."""
    return open_project(_optional_path(root)).ledger


def validate(
    root: StrPath | None = None,
    *,
    only: str | Iterable[str] = (),
    base: str | None = None,
    skip_commands: bool = False,
    key: StrPath | None = None,
    timestamp: str | None = None,
    fresh: bool = False,
) -> Run:
    """Run the checks and write the witness, as `adr validate` does with the options of these names."""
    signing = pipeline.signing_for(_optional_path(key), timestamp_url=timestamp)
    is_explicit = signing.explicit is not None
    project = open_project(_optional_path(root), fresh=fresh or is_explicit)
    selection = Selection(only=_as_strings(only), skip_commands=skip_commands)
    run = pipeline.validate(project, selection, base=base, holds_explicit_key=is_explicit)
    return store.prune_after_run(pipeline.witness(run, project.root, signing), project.root)


def verify(
    files: StrPath | Iterable[StrPath],
    *,
    keys: StrPath | Iterable[StrPath] = (),
    trust: StrPath | Iterable[StrPath] = (),
    timestamp_cert: StrPath | Iterable[StrPath] = (),
    only: str | Iterable[str] = (),
    against: StrPath | None = None,
    recheck: bool = False,
) -> Audit:
    """Verify witness files or folders of them, as `adr verify` does with the options of these names."""
    paths = _as_strings(files)
    if not paths:
        raise AdrError("name at least one witness file or folder")
    if recheck and against is None:
        raise AdrError("`recheck` needs the files to check: pass `against`")
    trusted_keys, trusted = auditors_keys(_as_strings(keys), _as_strings(trust))
    authorities = authorities_in(_as_strings(timestamp_cert))
    required = Requirements(
        trusted_keys, utc_now(), tuple(map(nfc, _as_strings(only))), authorities=authorities
    )
    target = None
    if against is not None:
        target = ComparedFiles(find_root(os.fspath(against)), f"the folder {against}", None, recheck)
    return verify_files(paths, os.getcwd(), required, trusted, target, lambda *progress: None)


def _optional_path(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def _as_strings(given: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    paths: Iterable[StrPath] = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(os.fspath(path) for path in paths)
