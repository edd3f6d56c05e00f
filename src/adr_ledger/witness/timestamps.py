"""RFC 3161 timestamps: asking an authority for a token, and reading the time that a token proves.

The libraries are imported late, since most runs and verifications use no timestamp.
"""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError

if TYPE_CHECKING:
    from rfc3161_client import TimeStampResponse

TOKEN_KEYID = "rfc3161"  # a token stands among an envelope's signatures under this name
MAX_CLOCK_SKEW_SECONDS = 300

_MAX_DELAY_SECONDS = 3600  # a run's own time is its start, and it is stamped at its end
_MAX_FILE_BYTES = 1024 * 1024
_TIMEOUT_SECONDS = 30


def check_url(url: str) -> None:
    """Raise AdrError unless this can be an authority's address. It is not quoted: it may hold a secret."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or "@" in parts.netloc:
        raise AdrError("--timestamp takes an http or https address, with no user name or password in it")


def request_token(url: str, message: bytes, stated_time: str) -> bytes:
    """Return an authority's response for a message, in DER. Raises AdrError unless it bears the time out."""
    from urllib.parse import urlsplit

    from rfc3161_client import HashAlgorithm, PKIStatus, TimestampRequestBuilder, decode_timestamp_response

    request = TimestampRequestBuilder().data(message).hash_algorithm(HashAlgorithm.SHA256).build()
    try:
        token = _post(url, request.as_bytes())
        try:
            response = decode_timestamp_response(token)
            if response.status != PKIStatus.GRANTED:
                raise AdrError(f"refused the request: {' '.join(response.status_string) or 'no reason'}")
            info = response.tst_info
        except ValueError:
            raise AdrError("sent something that is no RFC 3161 token") from None
        if info.nonce != request.nonce or info.message_imprint.message != hashlib.sha256(message).digest():
            raise AdrError("sent a token for another request")
        if cause := disagreement(stated_time, _time_in(response)):
            raise AdrError(
                f"does not bear out this machine's time: {cause}. "
                "Set the clock right; sign a run that takes over an hour with `adr sign`"
            )
    except AdrError as error:
        host = urlsplit(url).netloc
        raise AdrError(f"nothing was signed: the timestamp authority at {host} {error}") from None
    return token


def authorities_in(paths: Iterable[str]) -> tuple[bytes, ...]:
    """Return, each in DER, the certificates in these files, which may be PEM or DER."""
    certificates: list[bytes] = []
    for path in paths:
        from cryptography import x509
        from cryptography.hazmat.primitives.serialization import Encoding

        with open(path, "rb") as stream:
            data = stream.read(_MAX_FILE_BYTES)
        try:
            if data.startswith((b"\x30\x81", b"\x30\x82")):  # a DER sequence of over 127 bytes
                found = [x509.load_der_x509_certificate(data)]
            else:
                found = x509.load_pem_x509_certificates(decode(data).encode(errors="replace"))
        except (ValueError, x509.InvalidVersion):
            raise AdrError(f"{path} holds no X.509 certificate in PEM or DER form") from None
        certificates += (certificate.public_bytes(Encoding.DER) for certificate in found)
    return tuple(certificates)


def proven_time(token: bytes, message: bytes, authorities: Sequence[bytes]) -> str | None:
    """Return the time at which one of these authorities saw the message, or None if the token shows none."""
    from cryptography import x509
    from rfc3161_client import VerificationError, VerifierBuilder, decode_timestamp_response

    verifier = VerifierBuilder(roots=list(map(x509.load_der_x509_certificate, authorities))).build()
    try:
        response = decode_timestamp_response(token)
        verifier.verify_message(response, message)
    except (ValueError, VerificationError, x509.InvalidVersion):
        return None
    return _time_in(response)


def disagreement(stated_time: str, stamped_time: str) -> str | None:
    """Return how the time that a signer gives conflicts with an authority's, or None if they agree."""
    delay = (datetime.fromisoformat(stamped_time) - datetime.fromisoformat(stated_time)).total_seconds()
    if -MAX_CLOCK_SKEW_SECONDS <= delay <= _MAX_DELAY_SECONDS:
        return None
    fault = "backdated" if delay > 0 else "dated ahead"
    return f"it is {fault}: it says that it was made at {stated_time}, and was stamped at {stamped_time}"


def _time_in(response: "TimeStampResponse") -> str:
    return response.tst_info.gen_time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _post(url: str, query: bytes) -> bytes:
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError
    from urllib.request import Request, urlopen

    request = Request(url, query, {"Content-Type": "application/timestamp-query"})
    try:
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read(_MAX_FILE_BYTES))
    except HTTPError as error:
        raise AdrError(f"refused the request with HTTP status {error.code}") from None
    except URLError as error:
        raise AdrError(f"cannot be reached ({error.reason})") from None
    except (OSError, HTTPException, ValueError) as error:  # their messages may quote the whole address
        raise AdrError(f"cannot be reached ({type(error).__name__})") from None
