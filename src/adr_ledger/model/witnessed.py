"""A run as its witness file tells it."""

from typing import Any, NamedTuple


class StoredRun(NamedTuple):
    """It is intact: its parts are well formed, have the right ids and belong together."""

    id: str | None  # None for claims that came without their run record
    path: str  # where it was read from
    observed: dict[str, Any]  # project, time, signer, tool, run, commit, dirty, mode
    record: dict[str, Any] | None  # constraints, ledger, selection, directive; maybe base and changes
    claims: dict[str, dict[str, Any]]  # by constraint
    claim_ids: dict[str, str]  # by constraint
    subjects: dict[str, str]  # by constraint: the SHA-256 of its manifest
    signature_checked: bool = False  # without this, `signer` is only what the file says

    @property
    def time(self) -> str:
        return str(self.observed["time"])

    @property
    def signer(self) -> str | None:
        signer: str | None = self.observed["signer"]
        return signer

    @property
    def commit(self) -> str | None:
        commit: str | None = self.observed["commit"]
        return commit

    @property
    def complete(self) -> bool:
        return self.record is not None and not self.record["selection"]
