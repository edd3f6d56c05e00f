"""The JSON of a witness, as docs/reference/witness-format.md defines it, and a run that was read from one.

The signer writes these types and the verifier checks what it reads against them. A new key must be
`NotRequired`, or the witnesses that users have stored would no longer verify.
"""

from typing import Any, NamedTuple, NotRequired, TypedDict

from adr_ledger.model.verdict import Basis, Directive, Kind, Verdict


class ListDigest(TypedDict):
    """The length and the address of a list that is not itself in the claim."""

    count: int
    digest: str


class ClaimedUnreadFile(TypedDict):
    path: str
    cause: str


class ClaimedScope(TypedDict):
    """The files that a check examined. Each list is cut short if long, and then has an `_in_full` key."""

    files: int
    manifest: str
    subjects: NotRequired[int]
    unread: NotRequired[list[ClaimedUnreadFile]]
    partial: NotRequired[list[Any]]  # paths, which the verifier checks together with the claim's others
    missing: NotRequired[list[str]]
    unread_in_full: NotRequired[ListDigest]
    partial_in_full: NotRequired[ListDigest]
    missing_in_full: NotRequired[ListDigest]


class ClaimedProof(TypedDict):
    """How many of the forbidden patterns fired on a bad example."""

    proven: int
    patterns: int


class Claim(TypedDict):
    """A constraint's verdict with all that decided it, and nothing about where or when."""

    constraint: str
    decision: str
    kind: Kind
    declaration: dict[str, Any]  # its keys depend on the check type
    semantics: int
    basis: Basis
    scope: ClaimedScope
    inputs: dict[str, str]
    verdict: Verdict
    directive: Directive
    proven: bool
    proof: NotRequired[ClaimedProof]
    findings: ListDigest
    counts: NotRequired[dict[str, int]]
    folders: NotRequired[list[str]]


class Observed(TypedDict):
    """Where, when and by whom a run was made. Every line of a witness repeats it."""

    project: str
    time: str
    signer: str | None
    tool: str
    run: str  # a random nonce
    commit: str | None
    dirty: bool
    mode: str  # `fresh` or `cached`


class RecordedClaim(TypedDict):
    constraint: str
    verdict: Verdict
    claim: str  # its id


class KeptApproval(TypedDict):
    """The approval that a loosening relied on."""

    approver: str  # as the trust file at the base names the key
    digest: str  # of the loosening, as the approval lists it
    envelope: str  # the approval's file


class RecordedChange(TypedDict):
    constraint: str | None
    change: str
    loosens: bool
    recorded: bool
    detail: str
    reason: NotRequired[str]
    owner: NotRequired[str]
    approval: NotRequired[KeptApproval]


class RecordedPolicy(TypedDict):
    """The version of a policy that the project extended."""

    name: str
    digest: str  # as in the `inputs` of each of its claims
    rev: str | None
    commit: str | None
    date: str | None


class RunRecord(TypedDict):
    """The last statement of a witness, which lists the claims so that none can be taken out."""

    constraints: list[RecordedClaim]
    ledger: str
    selection: dict[str, Any]
    directive: Directive
    # The project's folder in its repository, with a closing slash. It is left out for the top folder.
    root: NotRequired[str]
    base: NotRequired[str]  # a run with --base has this and `changes`
    changes: NotRequired[list[RecordedChange]]
    policies: NotRequired[list[RecordedPolicy]]
    lines: NotRequired[str]  # the address of the lines before the record, with their signatures
    overruled: NotRequired[list[str]]  # the policies' constraints that a project's decision switched off


class StoredRun(NamedTuple):
    """An intact run: its parts are well formed, have the right ids and belong together."""

    id: str | None  # None for claims that came without their run record
    path: str  # where it was read from
    observed: Observed
    record: RunRecord | None
    claims: dict[str, Claim]  # by constraint
    claim_ids: dict[str, str]  # by constraint
    subjects: dict[str, str]  # by constraint: the SHA-256 of its manifest
    signature_checked: bool = False  # without this, `signer` is only what the file says

    @property
    def time(self) -> str:
        return self.observed["time"]

    @property
    def signer(self) -> str | None:
        return self.observed["signer"]

    @property
    def commit(self) -> str | None:
        return self.observed["commit"]

    @property
    def base(self) -> str | None:
        return self.record.get("base") if self.record else None

    @property
    def complete(self) -> bool:
        return self.record is not None and not self.record["selection"]


def controls_of(claim: Claim) -> list[str]:
    controls = claim["declaration"].get("controls")
    return list(map(str, controls)) if isinstance(controls, list) else []
