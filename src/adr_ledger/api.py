"""The Python API: load a ledger, validate a project, verify witnesses.

Each raises AdrError for what the command would exit 2 on, and never prints or exits.
"""

import os
from collections.abc import Iterable

from adr_ledger.model.audit import Audit
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Ledger
from adr_ledger.model.run import Run
from adr_ledger.pipeline import pruning, validating, witnessing
from adr_ledger.pipeline.audit import verifying
from adr_ledger.pipeline.project import open_project, utc_now
from adr_ledger.pipeline.selection import Selection
from adr_ledger.pipeline.trusting import auditors_keys
from adr_ledger.system.folders import find_root
from adr_ledger.witness.verification import Policy

__all__ = ["AdrError", "Audit", "Ledger", "LedgerError", "Run", "load", "validate", "verify"]

Path = str | os.PathLike[str]


def load(root: Path | None = None) -> Ledger:
    """The decisions and constraints of the project at `root`, or of the one around the current folder."""
    return open_project(_optional(root)).ledger


def validate(
    root: Path | None = None,
    *,
    only: str | Iterable[str] = (),
    base: str | None = None,
    skip_commands: bool = False,
    key: Path | None = None,
    fresh: bool = False,
) -> Run:
    """Run the checks and write the witness, as `adr validate` does with the options of these names."""
    signing = witnessing.signing_for(_optional(key))
    is_explicit = signing.explicit is not None
    project = open_project(_optional(root), fresh=fresh or is_explicit)
    selection = Selection(only=_many(only), skip_commands=skip_commands)
    run = validating.validate(project, selection, base=base, holds_explicit_key=is_explicit)
    return pruning.after_run(witnessing.witness(run, project.root, signing), project.root)


def verify(
    files: Path | Iterable[Path],
    *,
    keys: Path | Iterable[Path] = (),
    trust: Path | Iterable[Path] = (),
    only: str | Iterable[str] = (),
    against: Path | None = None,
    recheck: bool = False,
) -> Audit:
    """Verify witness files or folders of them, as `adr verify` does with the options of these names."""
    if not (places := _many(files)):
        raise AdrError("name at least one witness file or folder")
    if recheck and against is None:
        raise AdrError("`recheck` needs the files to check: pass `against`")
    trusted_keys, trusted = auditors_keys(_many(keys), _many(trust))
    policy = Policy(trusted_keys, utc_now(), tuple(map(nfc, _many(only))), None, None, None)
    folder = None if against is None else find_root(os.fspath(against))
    target = None if folder is None else verifying.Against(folder, f"the folder {against}", None, recheck)
    return verifying.audit_files(places, os.getcwd(), policy, trusted, target, lambda *progress: None)


def _optional(path: Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def _many(given: Path | Iterable[Path]) -> tuple[str, ...]:
    paths: Iterable[Path] = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(os.fspath(path) for path in paths)
