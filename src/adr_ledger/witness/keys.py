"""Finding the key that signs, and making keys, including the local key that each user gets."""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from adr_ledger.formats.public_keys import fingerprint, parse_public_key, raw_key
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.files import write_new
from adr_ledger.repo.folders import config_folder, in_ci
from adr_ledger.witness.algorithms import EcdsaKey, PrivateKey, is_signature, load_public_key
from adr_ledger.witness.timestamps import check_url

KEY_VARIABLE = "ADR_SIGNING_KEY"
PASSPHRASE_VARIABLE = "ADR_KEY_PASSPHRASE"
_MAX_KEY_BYTES = 64 * 1024
_ADDRESS_START = r"[A-Za-z][A-Za-z0-9]+:"  # one letter would be a drive on Windows

_KeyInMemory = Ed25519PrivateKey | ec.EllipticCurvePrivateKey


class Signer(NamedTuple):
    """A private key with its fingerprint and its raw public half."""

    key: PrivateKey
    keyid: str
    public: bytes
    timestamp_url: str | None = None  # the authority that stamps what it signs


class _CheckedKey(NamedTuple):
    """A key that is kept elsewhere. Its signatures are checked, since its name can move to another key."""

    key: PrivateKey
    public: bytes

    def sign(self, message: bytes) -> bytes:
        signature = self.key.sign(message)
        if not is_signature(signature, message, self.public):
            raise AdrError(f"the signer's answer is no signature by {fingerprint(self.public)}")
        return signature


def signer_of(key: _KeyInMemory) -> Signer:
    public = raw_key(key.public_key())
    return Signer(key if isinstance(key, Ed25519PrivateKey) else EcdsaKey(key), fingerprint(public), public)


def public_pem(key: bytes) -> bytes:
    return load_public_key(key).public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def has_key_in_environment() -> bool:
    """Return whether the environment gives a key. An empty variable, as a fork's CI has, is no key."""
    return bool(os.environ.get(KEY_VARIABLE, "").strip())


def explicit_signer(key: str | None) -> Signer | None:
    """Return the key from `--key`, which is a file or an address, or else the one from the environment."""
    if key is not None:
        if re.match(_ADDRESS_START, key) and not os.path.lexists(key):
            return _service_signer(key)
        return _signer_from_text(_read_key_file(key), key)
    if not has_key_in_environment():
        return None
    text = os.environ[KEY_VARIABLE].strip()
    if re.match(_ADDRESS_START, text) and "-----BEGIN" not in text:
        return _service_signer(text)
    return _signer_from_text(text, KEY_VARIABLE)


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


def signer_in_use(key: str | None, timestamp_url: str | None = None) -> Signer:
    """Return the key for a command that must sign: the explicit one, or outside CI the local one."""
    signer = explicit_signer(key)
    if signer is None and in_ci():
        raise AdrError(f"no key is in use: in CI none is made; pass --key or set {KEY_VARIABLE}")
    return with_timestamps(signer or local_signer_or_new(), timestamp_url)


def with_timestamps(signer: Signer, url: str | None) -> Signer:
    """Return a signer that has its signatures stamped by the authority at `url`, if there is one."""
    if url is not None:
        check_url(url)
    return signer._replace(timestamp_url=url)


def generate_pair(path: str, *, ecdsa: bool = False, encrypted: bool = False) -> Signer:
    """Write a new private key to `path`, and its public half to `path.pub`."""
    key = ec.generate_private_key(ec.SECP256R1()) if ecdsa else Ed25519PrivateKey.generate()
    text = _private_pem(key, _new_passphrase(path) if encrypted else None)
    if os.path.lexists(path + ".pub") or not write_new(path, text, mode=0o600):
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
    # The error for a missing file would print what was passed in its place.
    if "PRIVATE KEY" in path:
        raise AdrError(f"expected the name of a key file; a key's text goes in {KEY_VARIABLE}")
    if re.match(_ADDRESS_START, path) and not os.path.lexists(path):
        raise AdrError("expected a file with a public key; `adr key show --key ADDRESS` prints one")
    with open(path, "rb") as stream:
        return decode(stream.read(_MAX_KEY_BYTES))


def _private_pem(key: _KeyInMemory, passphrase: bytes | None = None) -> bytes:
    pem, formats = serialization.Encoding.PEM, serialization.PrivateFormat
    if passphrase is None:
        return key.private_bytes(pem, formats.PKCS8, serialization.NoEncryption())
    # OpenSSH's form stretches the passphrase with bcrypt, which is far slower to guess at than PKCS #8's.
    return key.private_bytes(pem, formats.OpenSSH, serialization.BestAvailableEncryption(passphrase))


def _service_signer(address: str) -> Signer:
    from adr_ledger.witness.key_services import service_key

    @cache  # a token wants its PIN for every signature
    def ask_pin(_: str) -> str:
        return _secret("PIN of the token", "the token needs a PIN")

    key = service_key(address, ask_pin)
    return Signer(_CheckedKey(key, key.public), fingerprint(key.public), key.public)


def _signer_from_text(text: str, source: str) -> Signer:
    """Return the private key in a text or, for a public key, its private half in ssh-agent."""
    is_public = "PUBLIC KEY" in text or text.lstrip().startswith(("ssh-", "ecdsa-", "sk-"))
    if "PRIVATE KEY" in text or not is_public:
        return _parse_private_key(text, source)
    if text.lstrip().startswith("sk-"):  # such a key signs more than the message
        raise AdrError(f"{source} is a FIDO security key, which cannot sign a witness")
    from adr_ledger.witness.ssh_agent import agent_key

    try:
        public = parse_public_key(text)
        return Signer(_CheckedKey(agent_key(public), public), fingerprint(public), public)
    except ValueError as error:
        raise AdrError(f"{source} {error}") from None
    except AdrError as error:
        raise AdrError(f"{source} is a public key, and signing needs the private one; {error}") from None


def _parse_private_key(text: str, source: str) -> Signer:
    data = text.strip().encode(errors="replace") + b"\n"
    load = serialization.load_ssh_private_key if "OPENSSH" in text else serialization.load_pem_private_key
    cause = "holds no private key in PEM or OpenSSH form"
    try:
        try:
            key = load(data, None)
        except TypeError:  # it is encrypted
            cause = "cannot be opened with that passphrase"
            passphrase = _secret(f"Passphrase of {source}", f"{source} is protected by a passphrase")
            key = load(data, os.fsencode(passphrase))
    except (ValueError, UnsupportedAlgorithm):
        raise AdrError(f"{source} {cause}") from None
    if isinstance(key, Ed25519PrivateKey):
        return signer_of(key)
    if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1):
        return signer_of(key)
    raise AdrError(f"{source} is not an Ed25519 or ECDSA P-256 key; `adr key generate FILE` makes one")


def _new_passphrase(path: str) -> bytes:
    need = "an encrypted key needs a passphrase"
    passphrase = _secret(f"Passphrase for {path}", need)
    if passphrase != _secret("The same again", need):
        raise AdrError("the two passphrases differ")
    return os.fsencode(passphrase)


def _secret(prompt: str, need: str) -> str:
    """Return a passphrase or a PIN from the environment or, at a terminal, from the user."""
    secret = os.environ.get(PASSPHRASE_VARIABLE, "").rstrip("\r\n")  # a stored secret often ends its line
    if not secret and sys.stdin and sys.stdin.isatty() and not in_ci():
        from getpass import getpass

        with suppress(EOFError):
            secret = getpass(f"{prompt}: ")
    if not secret:
        raise AdrError(f"{need}; type it at a terminal, or set {PASSPHRASE_VARIABLE}")
    return secret
