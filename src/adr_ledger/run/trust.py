"""Where trusted keys come from."""

from collections.abc import Sequence

from adr_ledger.formats.public_keys import fingerprint
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError, LedgerError, Problem
from adr_ledger.model.ledger import TRUST_PATH
from adr_ledger.model.trust import WITNESS_ROLE, TrustedKey
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import Tree, Unreadable
from adr_ledger.witness import keys, store


def auditors_keys(key_files: Sequence[str], trust_files: Sequence[str]) -> tuple[list[TrustedKey], str]:
    """Return the keys in the named files, or else this user's own, with words that say which."""
    if not key_files and not trust_files:
        if signer := keys.local_signer():
            return [as_witness_key("this user", signer.public)], "only this user's local key"
        return [], "only this user's local key, and there is none"
    trusted: list[TrustedKey] = []
    try:
        for path in trust_files:
            trusted += _parse_keys(path, decode(store.read(path)))
    except LedgerError as error:  # an auditor's own file is no part of a ledger
        raise AdrError("\n  ".join(["the trust file cannot be used", *map(str, error.problems)])) from None
    # A weak key may have come with the evidence, so it is accepted here for the verifier to report.
    trusted += [as_witness_key(path, keys.public_key_in(path, even_worthless=True)) for path in key_files]
    return trusted, ", ".join([*trust_files, *key_files])


def teams_keys(tree: Tree) -> list[TrustedKey]:
    """Return the keys with which a team checks its own evidence: the trust file's, and this user's."""
    signers = [keys.explicit_signer(None), keys.local_signer()]
    own_keys = [as_witness_key("this user", signer.public) for signer in signers if signer]
    return [*project_keys(tree, Cache(None)), *own_keys]


def as_witness_key(name: str, key: bytes) -> TrustedKey:
    return TrustedKey(name, key, fingerprint(key), (WITNESS_ROLE,), is_bare=True)


def project_keys(tree: Tree, cache: Cache) -> tuple[TrustedKey, ...]:
    """Return the entries of the project's trust file. Raises LedgerError."""
    if TRUST_PATH not in tree:
        return ()
    try:
        text = tree.text(TRUST_PATH)
    except Unreadable as error:
        raise LedgerError([Problem(TRUST_PATH, None, f"cannot be read: {error.cause}")]) from None
    entries = cache.derived("trust", text, lambda: [tuple(key) for key in _parse_keys(TRUST_PATH, text)])
    return tuple(TrustedKey(*entry) for entry in entries)


def _parse_keys(path: str, text: str) -> tuple[TrustedKey, ...]:
    from adr_ledger.ledger.trust import parse_trust  # the schemas are slow to load

    return parse_trust(path, text)
