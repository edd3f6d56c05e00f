"""One signed statement that stands alone, such as a review or an approval."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from adr_ledger.model.trust import TrustedKey, deciding_entry
from adr_ledger.witness.envelope import envelope, statement
from adr_ledger.witness.keys import Signer
from adr_ledger.witness.opening import TIME, envelopes_in, signer_among, statement_in
from adr_ledger.witness.strict import Refusal, Untrusted, shaped

__all__ = ["Opened", "Refusal", "open_statement", "sign_statement"]


class Opened(NamedTuple):
    predicate: dict[str, Any]  # with its `signer` and `time`; the caller checks the shape of the rest
    subject: str  # SHA-256 in hex
    key: TrustedKey

    def is_about(self, subject: bytes) -> bool:
        return self.subject == hashlib.sha256(subject).hexdigest()


def sign_statement(
    predicate_type: str,
    subject_name: str,
    subject: bytes,
    predicate: dict[str, Any],
    signer: Signer,
    time: str,
) -> bytes:
    """One line: an envelope about the bytes of `subject`. The predicate may hold no fractions."""
    signed = predicate | {"signer": signer.keyid, "time": time}
    return envelope(
        statement(subject_name, hashlib.sha256(subject).hexdigest(), predicate_type, signed), signer
    )


def open_statement(
    data: bytes, predicate_type: str, keys: Sequence[TrustedKey], role: str, time: str, project: str
) -> Opened:
    """The one statement in `data`, if its key has the role at `time`. Raises Refusal with the cause.

    Pass the present time: the signer chose the one in the statement.
    """
    first, *others = envelopes_in(data)
    if others:
        raise Refusal("it holds more than one statement")
    keyid = signer_among(first, keys).keyid
    key = deciding_entry(keys, keyid, role, time, project)
    if objection := key.objection(role, time, project):
        raise Untrusted(f"the key of {key.name} {objection}")
    found = statement_in(first)
    if found.predicate_type != predicate_type:
        raise Refusal(f"it is a `{found.predicate_type[:80]}`, not a `{predicate_type}`")
    if shaped(found.predicate, "the statement", {"signer": str, "time": TIME})["signer"] != keyid:
        raise Refusal("it names another signer than the key that signed it")
    return Opened(found.predicate, found.subject, key)
