"""Reading a trust file, and editing it without losing its comments."""

from collections.abc import Mapping

from adr_ledger.formats.public_keys import fingerprint, openssh_line, parse_public_key
from adr_ledger.ledger.reader import validate_file
from adr_ledger.ledger.schema.files import TrustModel
from adr_ledger.ledger.writer import append_item, set_item_key
from adr_ledger.model.errors import AdrError, LedgerError, Problem, did_you_mean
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
    model = validate_file(TrustModel, path, text, "a trust file")
    keys = []
    for entry in model.keys:
        key = parse_public_key(entry.key)
        limits = {name: value for name, value in entry.dump().items() if name not in ("name", "key", "roles")}
        keys.append(TrustedKey(entry.name, key, fingerprint(key), tuple(entry.roles), **limits))
    return tuple(keys)


def with_key(path: str, text: str, key: TrustedKey, default_name: str) -> tuple[str, TrustedKey]:
    """Return a trust file's text with the key added, and the key's entry.

    A key that is already listed for the same project gains the roles and dates.
    """
    keys = parse_trust(path, text)
    if any(old.keyid == key.keyid and old.revoked for old in keys):
        raise AdrError(f"the key {key.keyid} is revoked, and is never trusted again; make a new one")
    candidates = [*keys, key._replace(name=default_name)]
    index = [(each.keyid, each.project) for each in candidates].index((key.keyid, key.project))
    old = candidates[index]
    entry = key._replace(
        name=key.name or old.name,
        roles=tuple(dict.fromkeys(old.roles + key.roles)),
        valid_from=key.valid_from or old.valid_from,
        valid_until=key.valid_until or old.valid_until,
    )
    return _write_trusted_keys(path, text, {index: entry}), entry


def with_revocation(path: str, text: str, wanted: str) -> tuple[str, TrustedKey]:
    """Return a trust file's text with the key of this name or fingerprint revoked, and that key."""
    keys = parse_trust(path, text)
    found = [key for key in keys if wanted in (key.name, key.keyid)]
    if not found:
        raise AdrError(f"{path} has no key `{wanted}`{did_you_mean(wanted, [key.name for key in keys])}")
    keyids = sorted({key.keyid for key in found})
    if len(keyids) > 1:
        listed = ", ".join(keyids)
        raise AdrError(f"several keys are called `{wanted}`; name one by its fingerprint: {listed}")
    revoked = {index: key._replace(revoked=True) for index, key in enumerate(keys) if key.keyid in keyids}
    return _write_trusted_keys(path, text, revoked), found[0]


def _write_trusted_keys(path: str, text: str, entries: Mapping[int, TrustedKey]) -> str:
    """Return the text with these entries at these positions in its list, which may be one past the end."""
    before = dict(enumerate(parse_trust(path, text)))
    for index, key in entries.items():
        if index not in before:
            text = append_item(text, "keys", _stated_fields(key))
            continue
        old = _stated_fields(before[index])
        for field, value in _stated_fields(key).items():
            if old.get(field) != value:
                text = set_item_key(text, index, field, value)
    # An anchor can make one edit reach other entries.
    if dict(enumerate(parse_trust(path, text))) != {**before, **entries}:
        raise AdrError(f"{path} cannot be edited without changing more than that key; edit it by hand")
    return text


def _stated_fields(key: TrustedKey) -> dict[str, object]:
    fields = key._asdict() | {"key": openssh_line(key.key), "keyid": None}
    return {name: value for name, value in fields.items() if value}
