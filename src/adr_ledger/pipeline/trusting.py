"""Where trusted keys come from."""

from collections.abc import Sequence

from adr_ledger.formats.public_keys import fingerprint
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError, LedgerError, Problem
from adr_ledger.model.ledger import TRUST_PATH
from adr_ledger.model.trust import WITNESS_ROLE, TrustedKey
from adr_ledger.system.cache import Cache
from adr_ledger.tree.base import Tree, Unreadable
from adr_ledger.witness import keys, store


def auditors_keys(key_files: Sequence[str], trust_files: Sequence[str]) -> tuple[list[TrustedKey], str]:
    """The keys that were named, or else this user's own; and which that is, in words."""
    if not key_files and not trust_files:
        if signer := keys.local_signer():
            return [as_witness_key("this user", signer.public)], "only this user's local key"
        return [], "only this user's local key, and there is none"
    try:
        trusted = [key for path in trust_files for key in _parsed(path, decode(store.read(path)))]
    except LedgerError as error:  # an auditor's own file is no part of a ledger
        raise AdrError("\n  ".join(["the trust file cannot be used", *map(str, error.problems)])) from None
    # Such a key may come with the evidence, so it is for the verifier to refuse what it signed.
    trusted += [as_witness_key(path, keys.public_key_in(path, even_worthless=True)) for path in key_files]
    return trusted, ", ".join([*trust_files, *key_files])


def teams_keys(tree: Tree) -> list[TrustedKey]:
    """For a team that handles its own evidence: the project's trust file, and this user's own keys."""
    signers = filter(None, [keys.explicit_signer(None), keys.local_signer()])
    return [*project_keys(tree, Cache(None)), *(as_witness_key("this user", s.public) for s in signers)]


def as_witness_key(name: str, key: bytes) -> TrustedKey:
    return TrustedKey(name, key, fingerprint(key), (WITNESS_ROLE,))


def project_keys(tree: Tree, cache: Cache) -> tuple[TrustedKey, ...]:
    """What the project's own trust file says. Raises LedgerError."""
    if TRUST_PATH not in tree:
        return ()
    try:
        text = tree.text(TRUST_PATH)
    except Unreadable as error:
        raise LedgerError([Problem(TRUST_PATH, None, f"cannot be read: {error.cause}")]) from None
    entries = cache.derived("trust", text, lambda: [tuple(key) for key in _parsed(TRUST_PATH, text)])
    return tuple(TrustedKey(*entry) for entry in entries)


def _parsed(path: str, text: str) -> tuple[TrustedKey, ...]:
    from adr_ledger.ledger.trust_file import parse_trust  # pydantic takes longer than a warm run does

    return parse_trust(path, text)
