"""The two signature algorithms: pure Ed25519, and ECDSA on P-256 with SHA-256 and signatures in DER."""

from functools import lru_cache
from typing import NamedTuple, Protocol

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256

from adr_ledger.formats.public_keys import is_ed25519


class PrivateKey(Protocol):
    """A private key, wherever it is kept."""

    def sign(self, message: bytes, /) -> bytes: ...


class EcdsaKey(NamedTuple):
    """A P-256 key in this process's memory."""

    key: ec.EllipticCurvePrivateKey

    def sign(self, message: bytes) -> bytes:
        return self.key.sign(message, ec.ECDSA(SHA256()))


def is_signature(signature: bytes, message: bytes, public: bytes) -> bool:
    """Return whether the signature is one of this message, by this raw public key."""
    key = load_public_key(public)
    try:
        if isinstance(key, Ed25519PublicKey):
            key.verify(signature, message)
        else:
            key.verify(signature, message, ec.ECDSA(SHA256()))
    except InvalidSignature:
        return False
    return True


@lru_cache(maxsize=256)
def load_public_key(public: bytes) -> Ed25519PublicKey | ec.EllipticCurvePublicKey:
    if is_ed25519(public):
        return Ed25519PublicKey.from_public_bytes(public)
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), public)
