"""Turning a result into a claim."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple, cast

from adr_ledger.formats.digests import address, address_of, manifest
from adr_ledger.formats.text import path_bytes, well_formed
from adr_ledger.model.ledger import STATE_FOLDER
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.model.results import Result
from adr_ledger.model.witness import Claim, ClaimedScope, ListDigest

USUAL_FOLDERS = ("decisions", "constraints", STATE_FOLDER)

_MAX_CLAIMED_PATHS = 100  # a scope can hold thousands of pictures, and each claim would list them again
_FINDING_FIELDS = attrgetter("path", "line", "column", "match", "covered")


class _ManifestDigests(NamedTuple):
    address: str  # BLAKE3, for the claim
    sha256: str  # for the statement's subject


class ManifestHasher:
    """Hashes each manifest once, however many constraints share the scope."""

    def __init__(self) -> None:
        # An entry holds its mapping, so that no other object can take the mapping's id.
        self._known: dict[int, tuple[Mapping[str, str], _ManifestDigests]] = {}

    def digests(self, files: Mapping[str, str]) -> _ManifestDigests:
        if id(files) not in self._known:
            text = manifest(files)
            self._known[id(files)] = files, _ManifestDigests(address(text), hashlib.sha256(text).hexdigest())
        _, digests = self._known[id(files)]
        return digests


def claim_of(result: Result, own_folders: tuple[str, ...], manifests: ManifestHasher) -> Claim:
    """Return the claim for a result. `own_folders` are the ledger's, which scopes leave out."""
    constraint, outcome = result.constraint, result.outcome
    declaration = constraint.declaration
    if result.waivers:
        waivers = [waiver._asdict() | {"paths": list(waiver.paths)} for waiver in result.waivers]
        declaration = declaration | {"waivers": waivers}
    claim: Claim = {
        "constraint": constraint.id,
        "decision": constraint.decision,
        "kind": constraint.kind,
        "declaration": declaration,
        "semantics": result.semantics,
        "basis": result.basis,
        "scope": _claimed_scope(outcome, manifests),
        "inputs": constraint.inputs | _claimed_inputs(outcome, manifests),
        "verdict": result.verdict,
        "directive": result.directive,
        "proven": result.proven,
        "findings": {"count": len(outcome.findings), "digest": _findings_address(outcome.findings)},
    }
    if constraint.gates and set(own_folders) != set(USUAL_FOLDERS):
        claim["folders"] = sorted(own_folders)  # an exported slice has no config to name them
    if len(result.proof.patterns) > 1:
        claim["proof"] = {"proven": len(result.proof.proven_patterns), "patterns": len(result.proof.patterns)}
    if result.reading:
        claim["counts"] = result.reading.counts
    return claim


def name_list(names: Iterable[str]) -> bytes:
    """Return the paths sorted by their bytes, each followed by a NUL."""
    return b"".join(name + b"\0" for name in sorted(map(path_bytes, names)))


def _claimed_scope(outcome: Outcome, manifests: ManifestHasher) -> ClaimedScope:
    evidence = outcome.evidence
    scope = {"files": evidence.files, "manifest": manifests.digests(evidence.digests).address}
    if outcome.subjects is not None:
        scope["subjects"] = outcome.subjects.number
    lists: dict[str, Sequence[object]] = {
        "unread": [{"path": well_formed(file.path), "cause": file.cause} for file in evidence.unread],
        "partial": list(map(well_formed, evidence.partial)),
        "missing": list(map(well_formed, outcome.missing)),
    }
    for key, entries in lists.items():
        if entries:
            scope[key] = entries[:_MAX_CLAIMED_PATHS]
        if len(entries) > _MAX_CLAIMED_PATHS:
            scope[f"{key}_in_full"] = ListDigest(count=len(entries), digest=address_of(entries))
    return cast(ClaimedScope, scope)


def _claimed_inputs(outcome: Outcome, manifests: ManifestHasher) -> dict[str, str]:
    inputs = dict(outcome.inputs)
    if outcome.consulted:
        inputs["files"] = manifests.digests(outcome.consulted).address
    if outcome.names:
        inputs["names"] = address(name_list(outcome.names))
    return inputs


def _findings_address(findings: Sequence[Finding]) -> str:
    # For arrays of text and small integers this is RFC 8785, and many times faster than the library.
    rows = json.dumps(list(map(_FINDING_FIELDS, findings)), ensure_ascii=False, separators=(",", ":"))
    return address(rows.encode(errors="backslashreplace"))
