"""Reading and making Ed25519 keys, including the local key that each user gets."""

import os
from typing import NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from adr_ledger.formats.public_keys import fingerprint, parse_public_key
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.files import write_new
from adr_ledger.repo.folders import config_folder, in_ci

KEY_VARIABLE = "ADR_SIGNING_KEY"
_MAX_KEY_BYTES = 64 * 1024


class Signer(NamedTuple):
    """A private key with its fingerprint."""

    key: Ed25519PrivateKey
    keyid: str

    @property
    def public(self) -> bytes:
        return self.key.public_key().public_bytes_raw()


def signer_of(key: Ed25519PrivateKey) -> Signer:
    return Signer(key, fingerprint(key.public_key().public_bytes_raw()))


def public_pem(key: bytes) -> bytes:
    return Ed25519PublicKey.from_public_bytes(key).public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def explicit_signer(key_file: str | None) -> Signer | None:
    """Return the key from `--key` or the environment. An empty variable, as a fork's CI has, is no key."""
    if key_file is not None:
        return _parse_private_key(_read_key_file(key_file), key_file)
    text = os.environ.get(KEY_VARIABLE, "")
    if not text.strip():
        return None
    return _parse_private_key(text, KEY_VARIABLE)


def local_key_path() -> str:
    return os.path.join(config_folder(), "key.pem")


def local_signer() -> Signer | None:
    """Return this user's own key, if one has been made."""
    path = local_key_path()
    if not os.path.lexists(path):
        return None
    return _parse_private_key(_read_key_file(path), path)


def local_signer_or_new() -> Signer:
    """Return this user's own key, making it if need be. Runs that start together all get the same one."""
    if signer := local_signer():
        return signer
    os.makedirs(config_folder(), mode=0o700, exist_ok=True)
    write_new(local_key_path(), _private_pem(Ed25519PrivateKey.generate()), mode=0o600)
    return _parse_private_key(_read_key_file(local_key_path()), local_key_path())


def signer_in_use(key_file: str | None) -> Signer:
    """Return the key for a command that must sign: the explicit one, or outside CI the local one."""
    signer = explicit_signer(key_file)
    if signer is None and in_ci():
        raise AdrError(f"no key is in use: in CI none is made; pass --key or set {KEY_VARIABLE}")
    return signer or local_signer_or_new()


def generate_pair(path: str) -> Signer:
    """Write a new private key to `path`, and its public half to `path.pub`."""
    key = Ed25519PrivateKey.generate()
    if os.path.lexists(path + ".pub") or not write_new(path, _private_pem(key), mode=0o600):
        raise AdrError(f"{path} or {path}.pub exists, and a key is never overwritten")
    signer = signer_of(key)
    write_new(path + ".pub", public_pem(signer.public))
    return signer


def public_key_in(path: str, *, even_worthless: bool = False) -> bytes:
    """Return the raw public key in a file. A key of small order is refused unless `even_worthless`."""
    try:
        return parse_public_key(_read_key_file(path), even_worthless=even_worthless)
    except ValueError as error:
        raise AdrError(f"{path} {error}") from None


def _read_key_file(path: str) -> str:
    """Return the text of a key file."""
    if "PRIVATE KEY" in path:  # the key itself was passed, and the error for a missing file would print it
        raise AdrError(f"expected the name of a key file; a key's text goes in {KEY_VARIABLE}")
    with open(path, "rb") as stream:
        return decode(stream.read(_MAX_KEY_BYTES))


def _private_pem(key: Ed25519PrivateKey) -> bytes:
    unencrypted = serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, unencrypted)


def _parse_private_key(text: str, source: str) -> Signer:
    data = text.strip().encode(errors="replace") + b"\n"
    load = serialization.load_ssh_private_key if "OPENSSH" in text else serialization.load_pem_private_key
    try:
        key = load(data, None)
    except (TypeError, ValueError, UnsupportedAlgorithm) as error:
        # Older releases of cryptography raise a plain ValueError for an encrypted OpenSSH key.
        if isinstance(error, TypeError) or "password" in str(error):
            raise AdrError(f"{source} is protected by a passphrase; use a key without one") from None
        if "PUBLIC KEY" in text or text.startswith("ssh-"):
            raise AdrError(f"{source} is a public key, and signing needs the private one") from None
        raise AdrError(f"{source} holds no private key in PEM or OpenSSH form") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise AdrError(f"{source} is not an Ed25519 key; `adr key generate FILE` makes one")
    return signer_of(key)
