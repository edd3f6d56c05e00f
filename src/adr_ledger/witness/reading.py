"""A witness file's envelopes as one run whose parts belong together. No I/O, and no clock."""

from collections.abc import Sequence
from typing import Any

from adr_ledger.formats.digests import address
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.witness import store
from adr_ledger.witness.claims import Claim
from adr_ledger.witness.consistency import checked_claim, checked_observed, checked_record
from adr_ledger.witness.envelope import (
    CLAIM_PREDICATE,
    CLAIM_SUBJECT,
    RUN_PREDICATE,
    RUN_SUBJECT,
    claims_subject,
    wrapped,
)
from adr_ledger.witness.opening import (
    Envelope,
    Statement,
    each_envelope,
    envelopes_in,
    signature_under,
    signer_among,
    statement_in,
)
from adr_ledger.witness.strict import Refusal, Untrusted


def read_signed(data: bytes, path: str, keys: Sequence[TrustedKey]) -> StoredRun:
    """The run, if one of these keys signed every line. Raises Refusal, or Untrusted if none did."""
    envelopes = envelopes_in(data)
    signer = signer_among(envelopes[0], keys)
    for number, envelope in enumerate(envelopes[1:], 2):
        try:
            signer_among(envelope, [signer])
        except Untrusted:
            raise Refusal(f"line {number} is not signed by the key that signed line 1") from None
    run = _assembled(envelopes, path)
    if run.signer != signer.keyid:
        raise Refusal(f"it names {str(run.signer)[:60]} as its signer, but {signer.keyid} signed it")
    return run._replace(signature_checked=True)


def read_unchecked(data: bytes, path: str) -> StoredRun:
    """The run, whoever signed it, or nobody. This shows damage but not forgery. Raises Refusal."""
    run = _assembled(envelopes := envelopes_in(data), path)
    if run.signer is not None and not all(envelope.is_signed for envelope in envelopes):
        raise Refusal("it names a signer, but a signature has been taken out")
    return run


def commit_said(data: bytes) -> str | None:
    """The commit that a file's first line names. Not verified: it says only where to look. Raises Refusal."""
    first = statement_in(next(each_envelope(data)))
    commit: str | None = checked_observed(first.predicate.get("observed"))["commit"]
    return commit


def envelope_of(data: bytes, constraint: str, key: TrustedKey) -> bytes:
    """One claim of a verified file, spelled as other tools need it, whatever the file's spelling."""
    envelope = next(
        each
        for each in envelopes_in(data)
        if (found := statement_in(each)).predicate_type == CLAIM_PREDICATE
        and found.predicate["claim"]["constraint"] == constraint
    )
    return wrapped(envelope.payload, [(key.keyid, signature_under(envelope, key))])


def _assembled(envelopes: Sequence[Envelope], path: str) -> StoredRun:
    claims: dict[str, Claim] = {}
    ids, subjects = dict[str, str](), dict[str, str]()
    records: list[tuple[str, Statement]] = []
    observed: dict[str, Any] = {}
    for envelope in envelopes:
        found = statement_in(envelope)
        if found.predicate_type not in (CLAIM_PREDICATE, RUN_PREDICATE):
            hint = "; a newer version of adr may read it" * found.predicate_type.startswith("urn:adr-ledger:")
            raise Refusal(f"it holds a `{found.predicate_type[:80]}`, which is no part of a witness{hint}")
        observed = observed or checked_observed(found.predicate.get("observed"))
        if found.predicate.get("observed") != observed:
            raise Refusal("its lines come from different runs")
        if found.predicate_type == RUN_PREDICATE:
            records.append((address(envelope.payload), found))
            continue
        claim_id, claim = checked_claim(found.predicate.get("claim"))
        if (name := claim["constraint"]) in claims:
            raise Refusal(f"it holds two claims for `{name}`")
        if found.predicate.get("id") != claim_id or found.subject_name != CLAIM_SUBJECT:
            raise Refusal(f"the claim for `{name}` does not have the id or the subject that it should")
        claims[name], ids[name], subjects[name] = claim, claim_id, found.subject
    if len(records) > 1:
        raise Refusal("it holds two run records")
    if not records:
        return StoredRun(None, path, observed, None, claims, ids, subjects)
    run_id, found = records[0]
    record = checked_record(found.predicate, claims, ids)
    order = [entry["constraint"] for entry in record["constraints"]]
    if (found.subject_name, found.subject) != (RUN_SUBJECT, claims_subject(ids[name] for name in order)):
        raise Refusal("the run record's subject is not the list of its claims")
    if store.id_in_name(path) not in (None, run_id):
        raise Refusal("the file is named after another run than the one that it holds")
    return StoredRun(run_id, path, observed, record, {name: claims[name] for name in order}, ids, subjects)
