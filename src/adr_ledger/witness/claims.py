"""A result as a claim: all that decided its verdict, and nothing about where or when."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from adr_ledger.formats.digests import address, address_of, manifest
from adr_ledger.formats.text import path_bytes, well_formed
from adr_ledger.model.ledger import STATE_FOLDER
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.model.run import Result

Claim = dict[str, Any]

USUAL_FOLDERS = ("decisions", "constraints", STATE_FOLDER)

_MAX_LISTED = 100  # a scope can hold thousands of pictures, and each claim would list them again
_FINDING_FIELDS = attrgetter("path", "line", "column", "match", "covered")


class Manifests:
    """The digests of manifests, each worked out once however many constraints share the scope."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Mapping[str, str], str, str]] = {}

    def digests(self, files: Mapping[str, str]) -> tuple[str, str]:
        """Its BLAKE3 address, for the claim, and its SHA-256, for the statement's subject."""
        if id(files) not in self._known:
            text = manifest(files)
            self._known[id(files)] = (files, address(text), hashlib.sha256(text).hexdigest())
        return self._known[id(files)][1:]


def claim_of(result: Result, own_folders: tuple[str, ...], manifests: Manifests) -> Claim:
    constraint, outcome = result.constraint, result.outcome
    declaration = constraint.declaration
    if result.waivers:
        declaration = declaration | {
            "waivers": [w._asdict() | {"paths": list(w.paths)} for w in result.waivers]
        }
    claim = {
        "constraint": constraint.id,
        "decision": constraint.decision,
        "kind": constraint.kind,
        "declaration": declaration,
        "semantics": result.semantics,
        "basis": result.basis,
        "scope": scope_of(outcome, manifests),
        "inputs": constraint.inputs | inputs_of(outcome, manifests),
        "verdict": result.verdict,
        "directive": result.directive,
        "proven": result.proven,
        "findings": {"count": len(outcome.findings), "digest": findings_address(outcome.findings)},
    }
    if constraint.gates and set(own_folders) != set(USUAL_FOLDERS):
        claim["folders"] = sorted(own_folders)  # they are left out of scopes, and a slice has no config
    return claim | {"counts": result.reading.counts} if result.reading else claim


def scope_of(outcome: Outcome, manifests: Manifests) -> dict[str, Any]:
    evidence = outcome.evidence
    scope: dict[str, Any] = {"files": evidence.files, "manifest": manifests.digests(evidence.digests)[0]}
    lists: dict[str, list[Any]] = {
        "unread": [{"path": well_formed(entry.path), "cause": entry.cause} for entry in evidence.unread],
        "partial": [well_formed(path) for path in evidence.partial],
        "missing": [well_formed(name) for name in outcome.missing],
    }
    for key, entries in lists.items():
        if entries:
            scope[key] = entries[:_MAX_LISTED]
        if len(entries) > _MAX_LISTED:
            scope[f"{key}_in_full"] = {"count": len(entries), "digest": address_of(entries)}
    return scope


def inputs_of(outcome: Outcome, manifests: Manifests) -> dict[str, str]:
    inputs = dict(outcome.inputs)
    if outcome.consulted:
        inputs["files"] = manifests.digests(outcome.consulted)[0]
    if outcome.names:
        inputs["names"] = address(name_list(outcome.names))
    return inputs


def name_list(names: Iterable[str]) -> bytes:
    return b"".join(name + b"\0" for name in sorted(map(path_bytes, names)))


def findings_address(findings: Sequence[Finding]) -> str:
    # For arrays of text and small integers this is RFC 8785, and many times faster than the library.
    rows = json.dumps(list(map(_FINDING_FIELDS, findings)), ensure_ascii=False, separators=(",", ":"))
    return address(rows.encode(errors="backslashreplace"))
