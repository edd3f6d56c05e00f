"""Reading a trust file."""

from adr_ledger.formats.public_keys import fingerprint, parse_public_key
from adr_ledger.ledger.reading import validate_file
from adr_ledger.ledger.schema.trust import TrustedKeyModel, TrustModel
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.trust import TrustedKey

MAX_TRUST_CHARACTERS = 1_000_000


def parse_trust(path: str, text: str) -> tuple[TrustedKey, ...]:
    """Return the keys in a trust file's text, or raise LedgerError with every mistake in it."""
    if len(text) > MAX_TRUST_CHARACTERS:
        raise LedgerError([Problem(path, None, f"is over {MAX_TRUST_CHARACTERS:,} characters")])
    if "PRIVATE KEY-----" in text:  # Refuse it here, since a schema error would quote the key.
        raise LedgerError([Problem(path, None, "holds a private key; a trust file lists only public ones")])
    if text.lstrip().startswith(("-----BEGIN", "ssh-")):
        raise LedgerError([Problem(path, None, "is a key, not a trust file; `--key` takes a key")])
    model: TrustModel = validate_file(TrustModel, path, text, "a trust file")
    return tuple(map(_trusted_key, model.keys))


def _trusted_key(model: TrustedKeyModel) -> TrustedKey:
    key = parse_public_key(model.key)
    limits = model.model_dump(exclude={"name", "key", "roles"})
    return TrustedKey(model.name, key, fingerprint(key), tuple(model.roles), **limits)
