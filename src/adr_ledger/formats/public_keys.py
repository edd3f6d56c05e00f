"""Public keys as text (PEM, or one OpenSSH line) and as raw bytes.

A raw key is the 32 bytes of an Ed25519 key, or the 65 bytes of an uncompressed point on the curve P-256.
"""

import base64
import hashlib

_ED25519_BYTES = 32
_FIELD = 2**255 - 19
_ORDER_8 = 2707385501144840649318225287225658788936804267575313519463743609750303402022
# The y coordinates of the eight points of small order. Under one, anybody can make a signature.
_SMALL_ORDER = frozenset({0, 1, _FIELD - 1, _ORDER_8, _FIELD - _ORDER_8})


def parse_public_key(text: str, *, even_worthless: bool = False) -> bytes:
    """Return the raw key in a text, or raise ValueError with the cause.

    A key of small order is refused too, unless `even_worthless` is set.
    """
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization

    text = text.strip()
    if "PRIVATE KEY" in text:
        raise ValueError("is a private key; give its public half, which `adr key show --key FILE` prints")
    is_pem = "-----BEGIN" in text
    key_count = text.count("-----BEGIN") if is_pem else text.count("\n") + 1
    if key_count > 1:
        raise ValueError("holds more than one key, or something else; give one public key")
    load = serialization.load_pem_public_key if is_pem else serialization.load_ssh_public_key
    try:
        loaded = load(text.encode(errors="replace"))
    except (ValueError, UnsupportedAlgorithm, NotImplementedError):
        raise ValueError("is not a public key in PEM or OpenSSH form") from None
    key = raw_key(loaded)
    if not even_worthless and has_small_order(key):
        raise ValueError("is a key of small order, for which anybody can make a signature")
    return key


def raw_key(key: object) -> bytes:
    """Return the raw form of one of cryptography's public keys. Raises ValueError for another algorithm."""
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    if isinstance(key, ed25519.Ed25519PublicKey):
        return key.public_bytes_raw()
    if isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, ec.SECP256R1):
        return key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    raise ValueError("is not an Ed25519 or ECDSA P-256 key")


def is_ed25519(key: bytes) -> bool:
    return len(key) == _ED25519_BYTES


def has_small_order(key: bytes) -> bool:
    """Return whether anybody could make a signature under this key. P-256 has no such keys."""
    return is_ed25519(key) and int.from_bytes(key, "little") % 2**255 % _FIELD in _SMALL_ORDER


def fingerprint(key: bytes) -> str:
    """Return the key's fingerprint as `ssh-keygen -l` prints it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(ssh_blob(key)).digest()).decode().rstrip("=")


def openssh_line(key: bytes) -> str:
    return f"{_ssh_names(key)[0].decode()} {base64.b64encode(ssh_blob(key)).decode()}"


def ssh_blob(key: bytes) -> bytes:
    """Return the key in SSH's wire form."""
    return ssh_strings(*_ssh_names(key), key)


def ssh_strings(*strings: bytes) -> bytes:
    """Return the strings in SSH's wire form, in which each follows its length."""
    return b"".join(len(string).to_bytes(4) + string for string in strings)


def _ssh_names(key: bytes) -> tuple[bytes, ...]:
    return (b"ssh-ed25519",) if is_ed25519(key) else (b"ecdsa-sha2-nistp256", b"nistp256")
