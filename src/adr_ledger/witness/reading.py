"""Putting a witness file's envelopes together as one run. It does no I/O and reads no clock.

Every function here raises Refusal for a file that is not intact.
"""

from collections.abc import Sequence

from adr_ledger.formats.digests import address
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.witness.consistency import check_claim, check_observed, check_record
from adr_ledger.witness.envelope import (
    CLAIM_PREDICATE,
    CLAIM_SUBJECT,
    RUN_PREDICATE,
    RUN_SUBJECT,
    claims_subject,
    encode_envelope,
)
from adr_ledger.witness.opening import (
    Envelope,
    ParsedStatement,
    find_signer,
    parse_envelopes,
    parse_statement,
)
from adr_ledger.witness.store import id_in_name
from adr_ledger.witness.strict import Refusal, Untrusted


def read_signed(data: bytes, path: str, keys: Sequence[TrustedKey]) -> StoredRun:
    """Return the run if one of these keys signed every line. Raises Untrusted if none signed the first."""
    envelopes = list(parse_envelopes(data))
    signer, _ = find_signer(envelopes[0], keys)
    for number, envelope in enumerate(envelopes[1:], 2):
        try:
            find_signer(envelope, [signer])
        except Untrusted:
            raise Refusal(f"line {number} is not signed by the key that signed line 1") from None
    run = _assemble_run(envelopes, path)
    if run.signer != signer.keyid:
        raise Refusal(f"it names {str(run.signer)[:60]} as its signer, but {signer.keyid} signed it")
    return run._replace(signature_checked=True)


def read_unchecked(data: bytes, path: str) -> StoredRun:
    """Return the run without checking its signatures. This shows damage but not forgery."""
    envelopes = list(parse_envelopes(data))
    run = _assemble_run(envelopes, path)
    if run.signer is not None and not all(envelope.is_signed for envelope in envelopes):
        raise Refusal("it names a signer, but a signature has been taken out")
    return run


def unverified_commit(data: bytes) -> str | None:
    """Return the commit that a file's first line names, which says only where to look."""
    first = parse_statement(next(parse_envelopes(data)))
    return check_observed(first.predicate.get("observed"))["commit"]


def envelope_of(data: bytes, constraint: str, key: TrustedKey) -> bytes:
    """Return one claim's envelope from a verified file, in the exact spelling that other tools need."""
    for envelope in parse_envelopes(data):
        statement = parse_statement(envelope)
        is_claim = statement.predicate_type == CLAIM_PREDICATE
        if is_claim and statement.predicate["claim"]["constraint"] == constraint:
            _, signature = find_signer(envelope, [key])
            return encode_envelope(envelope.payload, {key.keyid: signature})
    raise Refusal(f"it holds no claim for `{constraint}`")


def _assemble_run(envelopes: Sequence[Envelope], path: str) -> StoredRun:
    first = _parse_witness_statement(envelopes[0])
    run = StoredRun(None, path, check_observed(first.predicate.get("observed")), None, {}, {}, {})
    records = []
    for envelope in envelopes:
        statement = _parse_witness_statement(envelope)
        if statement.predicate.get("observed") != run.observed:
            raise Refusal("its lines come from different runs")
        if statement.predicate_type == RUN_PREDICATE:
            records.append((address(envelope.payload), statement))
        else:
            _add_claim(run, statement)
    if len(records) > 1:
        raise Refusal("it holds two run records")
    if not records:
        return run
    run_id, statement = records[0]
    record = check_record(statement.predicate, run.claims, run.claim_ids)
    order = [entry["constraint"] for entry in record["constraints"]]
    subject = claims_subject(run.claim_ids[name] for name in order)
    if statement.subject_name != RUN_SUBJECT or statement.subject != subject:
        raise Refusal("the run record's subject is not the list of its claims")
    if id_in_name(path) not in (None, run_id):
        raise Refusal("the file is named after another run than the one that it holds")
    return run._replace(id=run_id, record=record, claims={name: run.claims[name] for name in order})


def _parse_witness_statement(envelope: Envelope) -> ParsedStatement:
    statement = parse_statement(envelope)
    if statement.predicate_type in (CLAIM_PREDICATE, RUN_PREDICATE):
        return statement
    cause = f"it holds a `{statement.predicate_type[:80]}`, which is no part of a witness"
    if statement.predicate_type.startswith("urn:adr-ledger:"):
        cause += "; a newer version of adr may read it"
    raise Refusal(cause)


def _add_claim(run: StoredRun, statement: ParsedStatement) -> None:
    claim_id, claim = check_claim(statement.predicate.get("claim"))
    name = claim["constraint"]
    if name in run.claims:
        raise Refusal(f"it holds two claims for `{name}`")
    if statement.predicate.get("id") != claim_id or statement.subject_name != CLAIM_SUBJECT:
        raise Refusal(f"the claim for `{name}` does not have the id or the subject that it should")
    run.claims[name] = claim
    run.claim_ids[name] = claim_id
    run.subjects[name] = statement.subject
