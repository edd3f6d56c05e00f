"""Reads a witness file as one run, and checks that its parts belong together.

Every function here raises Refusal for a file that is not intact.

The check types that are named here are part of the witness format, which other verifiers follow too.
"""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NotRequired, TypedDict

from adr_ledger.formats.digests import address, address_of
from adr_ledger.model import globs
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.verdict import DIRECTIVES, WITH_EVIDENCE, Basis, Directive, Verdict
from adr_ledger.model.witness import Claim, Observed, RecordedChange, RunRecord, StoredRun
from adr_ledger.witness import seal
from adr_ledger.witness.envelope import (
    TIME_FORMAT,
    Envelope,
    ParsedStatement,
    Refusal,
    Untrusted,
    check_format,
    check_shape,
    find_signer,
    parse_envelopes,
    parse_statement,
)
from adr_ledger.witness.store import id_in_name

_ADDRESS_FORMAT = re.compile(r"blake3:[0-9a-f]{64}")
_COMMIT_FORMAT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

_BASIS_OF_CHECK: dict[str, Basis] = {"command": "asserted", "review": "attested"}

# What a claim must hold, or lack, to have each verdict.
_WITHOUT_FINDINGS: frozenset[Verdict] = frozenset({"passed", "empty"})
_WITH_FINDINGS: frozenset[Verdict] = frozenset({"violated", "waived"})
_WITH_FILES: frozenset[Verdict] = frozenset({"passed", "steady"})
_WITH_COUNTS: frozenset[Verdict] = frozenset({"steady", "drifted"})


# The parts of a declaration that the verifier reads. The ledger's schema validates the rest before a recheck.
class _DeclaredRule(TypedDict):
    rule: str
    poles: NotRequired[dict[str, Any]]


class _DeclaredCheck(TypedDict):
    type: str


class _DeclaredScope(TypedDict, total=False):
    include: list[str]
    exclude: list[str]


def read_signed(data: bytes, path: str, keys: Sequence[TrustedKey]) -> StoredRun:
    """Return the run if one of these keys signed every line. Raises Untrusted if none signed the first."""
    envelopes = list(parse_envelopes(data))
    signer, _ = find_signer(envelopes[0], keys)
    unproven = [] if _is_signed_as_a_whole(data, envelopes[-1], signer) else envelopes[1:]
    for number, envelope in enumerate(unproven, 2):
        try:
            find_signer(envelope, [signer])
        except Untrusted:
            raise Refusal(f"line {number} is not signed by the key that signed line 1") from None
    run = _assemble_run(envelopes, path)
    if run.signer != signer.keyid:
        raise Refusal(f"it names {str(run.signer)[:60]} as its signer, but {signer.keyid} signed it")
    return run._replace(signature_checked=True)


def _is_signed_as_a_whole(data: bytes, last: Envelope, signer: TrustedKey) -> bool:
    """Return whether the last line is a run record in which the key signed every byte before that line.

    The claims' own signatures then need no check, which would take most of a verifier's time.
    """
    earlier, line_break, last_line = data.rstrip().rpartition(b"\n")
    try:
        find_signer(last, [signer])
        if list(parse_envelopes(last_line)) != [last]:
            return False
        statement = parse_statement(last)
    except Refusal:
        return False
    is_record = statement.predicate_type == seal.RUN_PREDICATE
    return is_record and statement.predicate.get("lines") == address(earlier + line_break)


def read_unchecked(data: bytes, path: str) -> StoredRun:
    """Return the run without checking its signatures. This shows damage but not forgery."""
    envelopes = list(parse_envelopes(data))
    run = _assemble_run(envelopes, path)
    if run.signer is not None and not all(envelope.is_signed for envelope in envelopes):
        raise Refusal("it names a signer, but a signature has been taken out")
    return run


def unverified_commit(data: bytes) -> str | None:
    """Return the commit that a file's first line names. No signature is checked, so it is only a hint."""
    first = parse_statement(next(parse_envelopes(data)))
    return _check_observed(first.predicate.get("observed"))["commit"]


def envelope_of(data: bytes, constraint: str, key: TrustedKey) -> bytes:
    """Return one claim's envelope from a verified file, in the exact spelling that other tools need."""
    for envelope in parse_envelopes(data):
        statement = parse_statement(envelope)
        is_claim = statement.predicate_type == seal.CLAIM_PREDICATE
        if is_claim and statement.predicate["claim"]["constraint"] == constraint:
            _, signature = find_signer(envelope, [key])
            return seal.encode_envelope(envelope.payload, {key.keyid: signature})
    raise Refusal(f"it holds no claim for `{constraint}`")


def unrecorded_loosenings(record: RunRecord) -> list[RecordedChange]:
    return [change for change in record.get("changes", ()) if change["loosens"] and not change["recorded"]]


def gate_types(claim: Claim) -> list[str]:
    """Return the types of a claim's check or measures."""
    return [gate["type"] for gate in _declared_gates(claim)]


def has_gate(claims: Iterable[Claim]) -> bool:
    """Return whether any constraint in force has a check or a measure."""
    return any(claim["verdict"] != "inactive" and gate_types(claim) for claim in claims)


def _assemble_run(envelopes: Sequence[Envelope], path: str) -> StoredRun:
    first = _parse_witness_statement(envelopes[0])
    run = StoredRun(None, path, _check_observed(first.predicate.get("observed")), None, {}, {}, {})
    records = []
    for envelope in envelopes:
        statement = _parse_witness_statement(envelope)
        if statement.predicate.get("observed") != run.observed:
            raise Refusal("its lines come from different runs")
        if statement.predicate_type == seal.RUN_PREDICATE:
            records.append((address(envelope.payload), statement))
        else:
            _add_claim(run, statement)
    if len(records) > 1:
        raise Refusal("it holds two run records")
    if not records:
        return run
    run_id, statement = records[0]
    record = _check_record(statement.predicate, run.claims, run.claim_ids)
    order = [entry["constraint"] for entry in record["constraints"]]
    subject = seal.claims_subject(run.claim_ids[name] for name in order)
    if statement.subject_name != seal.RUN_SUBJECT or statement.subject != subject:
        raise Refusal("the run record's subject is not the list of its claims")
    if id_in_name(path) not in (None, run_id):
        raise Refusal("the file is named after another run than the one that it holds")
    return run._replace(id=run_id, record=record, claims={name: run.claims[name] for name in order})


def _parse_witness_statement(envelope: Envelope) -> ParsedStatement:
    statement = parse_statement(envelope)
    if statement.predicate_type in (seal.CLAIM_PREDICATE, seal.RUN_PREDICATE):
        return statement
    cause = f"it holds a `{statement.predicate_type[:80]}`, which is no part of a witness"
    if statement.predicate_type.startswith("urn:adr-ledger:"):
        cause += "; a newer version of adr may read it"
    raise Refusal(cause)


def _check_observed(value: object) -> Observed:
    """Return a statement's `observed` if it is well formed."""
    what = "what was observed"
    observed = check_shape(value, Observed, what)
    check_format(observed["time"], TIME_FORMAT, "time", what)
    if observed["commit"] is not None:
        check_format(observed["commit"], _COMMIT_FORMAT, "commit", what)
    try:
        datetime.fromisoformat(observed["time"])
    except ValueError:
        raise Refusal(f"{observed['time']} is not a time") from None
    return observed


def _add_claim(run: StoredRun, statement: ParsedStatement) -> None:
    claim_id, claim = _check_claim(json.dumps(statement.predicate.get("claim")))
    name = claim["constraint"]
    if name in run.claims:
        raise Refusal(f"it holds two claims for `{name}`")
    if statement.predicate.get("id") != claim_id or statement.subject_name != seal.CLAIM_SUBJECT:
        raise Refusal(f"the claim for `{name}` does not have the id or the subject that it should")
    run.claims[name] = claim
    run.claim_ids[name] = claim_id
    run.subjects[name] = statement.subject


@lru_cache(maxsize=8192)
def _check_claim(text: str) -> tuple[str, Claim]:
    """Return the id and the claim in a JSON text, if it is well formed and agrees with itself.

    Most claims recur from run to run and an id is slow to make, so they share one object. Do not change it.
    """
    value = json.loads(text)
    try:
        claim = check_shape(value, Claim, "a claim")
        check_format(claim["findings"]["digest"], _ADDRESS_FORMAT, "digest", "the findings")
        check_format(claim["scope"]["manifest"], _ADDRESS_FORMAT, "manifest", "the scope")
        _check_declaration(claim)
        _check_paths(claim)
        _check_verdict(claim)
        _check_evidence(claim)
        return address_of(claim), claim
    except (Refusal, ValueError) as error:
        if isinstance(value, dict) and isinstance(value.get("constraint"), str):
            raise Refusal(f"in the claim for `{value['constraint'][:200]}`, {error}") from None
        raise


def _check_declaration(claim: Claim) -> None:
    """Refuse a malformed declaration. A glob that leaves the project raises ValueError."""
    declaration = claim["declaration"]
    poles = check_shape(declaration, _DeclaredRule, "the declaration").get("poles", {})
    for pole in poles.values():
        check_shape(pole, dict[str, Any], "a pole")
    for owner in (declaration, *poles.values()):
        scope = check_shape(owner.get("scope", {}), _DeclaredScope, "a scope")
        for glob in (*scope.get("include", ()), *scope.get("exclude", ())):
            globs.parse(glob)
    for gate in _declared_gates(claim):
        check_shape(gate, _DeclaredCheck, "a check")


def _declared_gates(claim: Claim) -> list[Any]:
    declaration = claim["declaration"]
    measures = [pole.get("measure") for pole in declaration.get("poles", {}).values()]
    return [gate for gate in (declaration.get("check"), *measures) if gate is not None]


def _check_paths(claim: Claim) -> None:
    unread = [entry["path"] for entry in claim["scope"].get("unread", ())]
    for path in (*unread, *claim["scope"].get("partial", ()), *claim.get("folders", ())):
        if not isinstance(path, str) or path.startswith("/") or ".." in path.split("/"):
            raise Refusal(f"the path `{str(path)[:80]}` leads out of the project")


def _check_verdict(claim: Claim) -> None:
    """Refuse a claim whose verdict, directive or basis does not fit its kind and its checks."""
    kind, verdict, types = claim["kind"], claim["verdict"], gate_types(claim)
    kind_name, foreign_key = {"hard": ("hard constraint", "poles"), "tension": ("tension", "check")}[kind]
    if verdict not in DIRECTIVES[kind]:
        raise Refusal(f"a {kind_name} cannot be `{verdict}`")
    if claim["directive"] != DIRECTIVES[kind][verdict]:
        raise Refusal(f"the directive `{claim['directive']}` does not follow from `{verdict}`")
    if foreign_key in claim["declaration"]:
        raise Refusal(f"the declaration is not of the kind `{kind}`")
    if (verdict in WITH_EVIDENCE and not types) or (verdict == "ungated" and types):
        raise Refusal(f"`{verdict}` does not agree with whether it has a check")
    bases = (_BASIS_OF_CHECK[name] for name in types if name in _BASIS_OF_CHECK)
    if claim["basis"] != next(bases, "recomputable"):
        raise Refusal(f"the basis `{claim['basis']}` does not agree with its check")


def _check_evidence(claim: Claim) -> None:
    """Refuse a verdict that lacks the evidence which `adr` would have needed to give it."""
    verdict, declaration, count = claim["verdict"], claim["declaration"], claim["findings"]["count"]
    if (verdict in _WITHOUT_FINDINGS and count) or (verdict in _WITH_FINDINGS and count < 1):
        raise Refusal(f"`{verdict}` does not agree with the number of findings, {count}")
    if verdict in _WITH_FILES and claim["scope"]["files"] < 1:
        raise Refusal(f"it says `{verdict}` without having examined a file")
    if verdict in _WITH_COUNTS and not claim.get("counts"):
        raise Refusal(f"it says `{verdict}` without having counted")
    has_no_subject = claim["scope"].get("subjects") == 0
    if verdict in WITH_EVIDENCE and has_no_subject and not count:
        raise Refusal(f"it says `{verdict}` without having a subject")
    has_examples = "examples" in claim["inputs"]
    may_be_empty = declaration.get("allow_empty") is True or (has_no_subject and has_examples)
    may_not_apply = "applies_if" in declaration and claim["scope"]["files"] == 0
    if verdict == "empty" and not (may_be_empty or may_not_apply):
        raise Refusal("it says `empty`, which its declaration does not allow")
    if verdict == "waived" and not (declaration.get("waivers") or "baseline" in claim["inputs"]):
        raise Refusal("it says `waived`, with neither a waiver nor a baseline")
    if claim["proven"] and not has_examples:
        raise Refusal("it says that an example proved it, and has none")


def _check_record(predicate: dict[str, Any], claims: dict[str, Claim], ids: dict[str, str]) -> RunRecord:
    """Return the run record, less `observed`, if it lists exactly these claims and follows from them."""
    what = "the run record"
    record = check_shape({key: predicate[key] for key in predicate if key != "observed"}, RunRecord, what)
    check_format(record["ledger"], _ADDRESS_FORMAT, "ledger", what)
    if "base" in record or "changes" in record:
        for key in ("base", "changes"):
            if key not in record:
                raise Refusal(f"`{key}` in {what} is missing")
        check_format(record["base"], _COMMIT_FORMAT, "base", what)
    _check_listing(record, claims, ids)
    expected = _expected_directive(record, claims)
    if record["directive"] != expected:
        raise Refusal(f"{what} says `{record['directive']}`, but `{expected}` follows from its claims")
    return record


def _check_listing(record: RunRecord, claims: dict[str, Claim], ids: dict[str, str]) -> None:
    listed = {entry["constraint"]: entry for entry in record["constraints"]}
    if len(listed) < len(record["constraints"]):
        raise Refusal("the run record lists a constraint twice")
    for name in claims:
        if name not in listed:
            raise Refusal(f"the claim for `{name}` is not in the run record")
    for name, entry in listed.items():
        if name not in claims:
            raise Refusal(f"the claim for `{name}`, which the run record lists, has been taken out")
        if entry["claim"] != ids[name] or entry["verdict"] != claims[name]["verdict"]:
            raise Refusal(f"the claim for `{name}` is not the one that the run record lists")
        if entry["verdict"] == "skipped" and not record["selection"]:
            lacks_its_base = "base" not in record and gate_types(claims[name]) == ["changes"]
            if not lacks_its_base:
                raise Refusal(f"the run record says that nothing was left out, but `{name}` was skipped")


def _expected_directive(record: RunRecord, claims: dict[str, Claim]) -> Directive:
    directives = {claim["directive"] for claim in claims.values()}
    if "stop" in directives or unrecorded_loosenings(record) or not has_gate(claims.values()):
        return "stop"
    if "rectify" in directives:
        return "rectify"
    return "continue"
