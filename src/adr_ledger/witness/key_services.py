"""Keys that stay in a cloud KMS, in Vault or on a PKCS#11 token, reached with securesystemslib's signers."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl, unquote, unquote_to_bytes, urlsplit

from adr_ledger.formats.public_keys import parse_public_key
from adr_ledger.model.errors import AdrError

if TYPE_CHECKING:
    from securesystemslib.signer import Signer, SSlibKey

_AskPin = Callable[[str], str]
_Found = tuple[str, "SSlibKey"]  # securesystemslib's own address for a key, and its public half

_MODULE_VARIABLE = "PYKCS11LIB"  # where securesystemslib looks for the path of a token's library
_NEEDS_EXTRA = "needs the `kms` extra: install adr-ledger again as `adr-ledger[kms]`"


class _Service(NamedTuple):
    name: str
    find: Callable[[str, _AskPin], _Found]  # takes the address without its scheme
    advice: str


class ServiceKey(NamedTuple):
    """A key that a service signs with."""

    public: bytes
    signer: "Signer"
    service: _Service

    def sign(self, message: bytes) -> bytes:
        with _explained(self.service):
            return bytes.fromhex(self.signer.sign(message).signature)


def service_key(address: str, ask_pin: _AskPin) -> ServiceKey:
    """Return the key at an address. No error quotes the address, since a secret may have been put in it."""
    scheme, _, rest = address.partition(":")
    service = _SERVICES.get(scheme.lower())
    if service is None:
        raise AdrError(f"the key is no file, and an address starts with one of {':, '.join(_SERVICES)}:")
    with _explained(service):
        from securesystemslib.signer import Signer

        logging.getLogger("securesystemslib").setLevel(logging.CRITICAL)  # it would print a service's errors
        own_address, key = service.find(rest.lstrip("/"), ask_pin)
        return ServiceKey(
            _raw_public_key(key, service), Signer.from_priv_key_uri(own_address, key, ask_pin), service
        )


@contextmanager
def _explained(service: _Service) -> Iterator[None]:
    """Turn whatever a service's library raises into an AdrError."""
    try:
        from securesystemslib.exceptions import UnsupportedLibraryError
    except ImportError:
        raise AdrError(f"a key in {service.name} {_NEEDS_EXTRA}") from None
    try:
        yield
    except AdrError:
        raise
    except UnsupportedLibraryError:
        raise AdrError(f"a key in {service.name} {_NEEDS_EXTRA}") from None
    except Exception as error:  # the libraries have no base class in common
        cause = _name_of(error)
        raise AdrError(f"the key in {service.name} cannot be used ({cause}); {service.advice}") from None


def _name_of(error: Exception) -> str:
    """Return an error's name. Its message is never shown: HTTP libraries quote credentials in theirs."""
    response = getattr(error, "response", None)
    if isinstance(response, dict) and (code := response.get("Error", {}).get("Code")):
        return str(code)  # AWS has one class for many errors
    return type(error).__name__


def _raw_public_key(key: "SSlibKey", service: _Service) -> bytes:
    if key.keytype == "ed25519":
        return bytes.fromhex(key.keyval["public"])
    try:
        return parse_public_key(key.keyval["public"])
    except ValueError as error:
        raise AdrError(f"the key in {service.name} {error}") from None


def _find_in_aws(key_id: str, ask_pin: _AskPin) -> _Found:
    from securesystemslib.signer import AWSSigner

    return AWSSigner.import_(key_id)


def _find_in_google(name: str, ask_pin: _AskPin) -> _Found:
    from securesystemslib.signer import GCPSigner

    return GCPSigner.import_(name)


def _find_in_azure(path: str, ask_pin: _AskPin) -> _Found:
    from securesystemslib.signer import AzureSigner

    vault, _, name = path.partition(".vault.azure.net/keys/")
    if not vault or not name or "/" in vault + name:
        raise AdrError("expected azurekms://VAULT.vault.azure.net/keys/NAME; the newest version signs")
    return AzureSigner.import_(vault, name)


def _find_in_vault(name: str, ask_pin: _AskPin) -> _Found:
    from securesystemslib.signer import VaultSigner

    if not name or "/" in name:
        raise AdrError("expected hv:NAME, a key of the engine at transit/; its newest version signs")
    if not os.environ.get("VAULT_ADDR"):  # or the token would go to whatever listens on a default port
        raise AdrError("a key in Vault needs VAULT_ADDR")
    return VaultSigner.import_(name)


def _find_by_pkcs11_uri(uri: str, ask_pin: _AskPin) -> _Found:
    """Find the key that an RFC 7512 URI names by its `id`, with `token` and `module-path` if it has them."""
    attributes = dict(part.partition("=")[::2] for part in uri.replace("?", ";").replace("&", ";").split(";"))
    if "pin-value" in attributes or "pin-source" in attributes:
        raise AdrError("a PIN does not belong in the key's address; set ADR_KEY_PASSPHRASE to it")
    if not attributes.get("id"):
        raise AdrError("expected the key's id, as in pkcs11:token=LABEL;id=%01?module-path=LIBRARY")
    if "module-path" in attributes:
        os.environ[_MODULE_VARIABLE] = unquote(attributes["module-path"])
    key_id = int.from_bytes(unquote_to_bytes(attributes["id"]))
    return _find_on_token(key_id, unquote(attributes.get("token", "")) or None, ask_pin)


def _find_by_hsm_address(address: str, ask_pin: _AskPin) -> _Found:
    """Find the key at securesystemslib's own kind of address, `hsm:ID?label=TOKEN`."""
    parts = urlsplit(address)
    key_id = int(parts.path) if parts.path else None
    return _find_on_token(key_id, dict(parse_qsl(parts.query)).get("label"), ask_pin)


def _find_on_token(key_id: int | None, label: str | None, ask_pin: _AskPin) -> _Found:
    from securesystemslib.signer import HSMSigner

    if not os.environ.get(_MODULE_VARIABLE):
        raise AdrError(f"name the token's library, with `module-path` in the address or {_MODULE_VARIABLE}")
    try:
        return HSMSigner.import_(key_id, label, ask_pin)
    except ValueError as error:  # securesystemslib's own words for a missing token or key
        raise AdrError(f"the key in a PKCS#11 token cannot be used: {error}") from None


_TOKEN_ADVICE = "check the address, the token's library and the PIN"
_SERVICES = {
    "awskms": _Service("AWS KMS", _find_in_aws, "check the key's id, the region and the credentials"),
    "gcpkms": _Service("Google Cloud KMS", _find_in_google, "check the version's name and the credentials"),
    "azurekms": _Service("Azure Key Vault", _find_in_azure, "check the address and the credentials"),
    "hv": _Service("Vault", _find_in_vault, "check VAULT_ADDR, VAULT_TOKEN, and that it is an ed25519 key"),
    "pkcs11": _Service("a PKCS#11 token", _find_by_pkcs11_uri, _TOKEN_ADVICE),
    "hsm": _Service("a PKCS#11 token", _find_by_hsm_address, _TOKEN_ADVICE),
}
