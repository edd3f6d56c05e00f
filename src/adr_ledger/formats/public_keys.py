"""Ed25519 public keys as text: PEM, or one OpenSSH line."""

import base64
import hashlib

_SSH_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
_FIELD = 2**255 - 19
_ORDER_8 = 2707385501144840649318225287225658788936804267575313519463743609750303402022
# The y coordinates of the eight points of small order. Under one, anybody can make a signature.
_SMALL_ORDER = frozenset({0, 1, _FIELD - 1, _ORDER_8, _FIELD - _ORDER_8})


def parse_public_key(text: str, *, even_worthless: bool = False) -> bytes:
    """Return a key's 32 bytes, or raise ValueError with the cause.

    A key of small order is refused too, unless `even_worthless` is set.
    """
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    text = text.strip()
    if "PRIVATE KEY" in text:
        raise ValueError("is a private key; give its public half, which `adr key show --key FILE` prints")
    is_pem = "-----BEGIN" in text
    key_count = text.count("-----BEGIN") if is_pem else text.count("\n") + 1
    if key_count > 1:
        raise ValueError("holds more than one key, or something else; give one public key")
    load = serialization.load_pem_public_key if is_pem else serialization.load_ssh_public_key
    try:
        key = load(text.encode(errors="replace"))
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError("is not a public key in PEM or OpenSSH form") from None
    if not isinstance(key, Ed25519PublicKey):
        raise ValueError("is not an Ed25519 key")
    if not even_worthless and has_small_order(key.public_bytes_raw()):
        raise ValueError("is a key of small order, for which anybody can make a signature")
    return key.public_bytes_raw()


def has_small_order(key: bytes) -> bool:
    """Return whether anybody could make a signature under this key."""
    return int.from_bytes(key, "little") % 2**255 % _FIELD in _SMALL_ORDER


def fingerprint(key: bytes) -> str:
    """Return the key's fingerprint as `ssh-keygen -l` prints it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(_SSH_PREFIX + key).digest()).decode().rstrip("=")


def openssh_line(key: bytes) -> str:
    return "ssh-ed25519 " + base64.b64encode(_SSH_PREFIX + key).decode()
