"""Opens untrusted DSSE envelopes: strict JSON, then the signature, then the in-toto statement.

Whatever cannot be accepted raises Refusal. A review or an approval is one statement on its own, which
`sign_statement` makes and `open_statement` opens. `reader` opens a witness with the same steps.
"""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import (
    Any,
    NamedTuple,
    NoReturn,
    TypedDict,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import msgspec

from adr_ledger.formats.public_keys import has_small_order
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError
from adr_ledger.model.trust import TrustedKey, deciding_entry
from adr_ledger.witness import seal
from adr_ledger.witness.algorithms import is_signature
from adr_ledger.witness.keys import Signer
from adr_ledger.witness.store import MAX_WITNESS_BYTES
from adr_ledger.witness.timestamps import TOKEN_KEYID, proven_time

MAX_ENVELOPES = 50_000
MAX_SIGNATURES = 8
MAX_DEPTH = 200
MAX_VALUES = 2_000_000  # in one text; a parsed value takes some twenty times the memory of its spelling

TIME_FORMAT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z")
_SHA256_FORMAT = re.compile(r"[0-9a-f]{64}")
_NOT_WHITE_SPACE = re.compile(r"[^ \t\r\n]")
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
# What a refusal calls the object under a key, where that is not "the KEY".
_PART_NAMES = {
    "signatures": "a signature",
    "subject": "a subject",
    "digest": "a subject's digest",
    "unread": "an unread file",
    "constraints": "the run record",
    "changes": "a change",
    "files": "the review's files",
}

_Shape = TypeVar("_Shape")


class Refusal(AdrError):
    """Signed data is not to be relied on. The message is a clause that says why."""


class Untrusted(Refusal):
    """The data may be undamaged, but no key that counts has signed it."""


class Envelope(NamedTuple):
    """A DSSE envelope with its base64 decoded."""

    payload: bytes
    signatures: list[tuple[str, bytes]]  # a keyid, which is a hint and may be empty, and a signature

    @property
    def is_signed(self) -> bool:
        return any(signature for _, signature in self.signatures)


class ParsedStatement(NamedTuple):
    """An in-toto statement whose predicate is still to be checked."""

    predicate_type: str
    subject_name: str
    subject: str  # SHA-256 in hex
    predicate: dict[str, Any]


class _SignerAndTime(TypedDict):
    """The keys that `sign_statement` adds to every predicate."""

    signer: str
    time: str


class SignedStatement(NamedTuple):
    """A statement that a trusted key signed."""

    predicate: dict[str, Any]  # the caller checks the shape of all but `signer` and `time`
    subject: str  # SHA-256 in hex
    key: TrustedKey

    def is_about(self, subject: bytes) -> bool:
        return self.subject == hashlib.sha256(subject).hexdigest()


def sign_statement(
    predicate_type: str,
    subject_name: str,
    subject: bytes,
    predicate: Mapping[str, object],
    signer: Signer,
    time: str,
) -> bytes:
    """Return a signed envelope about the bytes of `subject`. The predicate may hold no fractions."""
    signed = {**predicate, **_SignerAndTime(signer=signer.keyid, time=time)}
    payload = seal.encode_statement(subject_name, hashlib.sha256(subject).hexdigest(), predicate_type, signed)
    return seal.sign_envelope(payload, signer, stated_time=time)


def open_statement(
    data: bytes, predicate_type: str, keys: Sequence[TrustedKey], role: str, time: str, project: str
) -> SignedStatement:
    """Return the one statement in `data` if its key has the role at `time`, or raise Refusal.

    Pass the present time, since the holder of an expired key could write any time into a statement.
    """
    envelope, *others = parse_envelopes(data)
    if others:
        raise Refusal("it holds more than one statement")
    signer, _ = find_signer(envelope, keys)
    key = deciding_entry(keys, signer.keyid, role, time, project)
    if objection := key.objection(role, time, project):
        raise Untrusted(f"the key of {key.name} {objection}")
    statement = parse_statement(envelope)
    if statement.predicate_type != predicate_type:
        raise Refusal(f"it is a `{statement.predicate_type[:80]}`, not a `{predicate_type}`")
    stated = check_shape(statement.predicate, _SignerAndTime, "the statement")
    check_format(stated["time"], TIME_FORMAT, "time", "the statement")
    if stated["signer"] != key.keyid:
        raise Refusal("it names another signer than the key that signed it")
    return SignedStatement(statement.predicate, statement.subject, key)


def parse_envelopes(data: bytes) -> Iterator[Envelope]:
    """Yield the envelopes in a file, of which there must be at least one."""
    if len(data) > MAX_WITNESS_BYTES:
        raise Refusal(f"it is larger than {MAX_WITNESS_BYTES // 2**20} MiB")
    count = 0
    for count, value in enumerate(json_values(decode(data)), 1):
        if count > MAX_ENVELOPES:
            raise Refusal(f"it holds more than {MAX_ENVELOPES:,} envelopes")
        yield _decode_envelope(check_shape(value, seal.DsseEnvelope, "an envelope"))
    if not count:
        raise Refusal("it is empty")


def find_signer(envelope: Envelope, keys: Sequence[TrustedKey]) -> tuple[TrustedKey, bytes]:
    """Return the key that signed an envelope, and its signature. Roles and dates are not checked here."""
    if not envelope.is_signed:
        raise Untrusted("it has no signature")
    message = seal.pre_authentication_encoding(seal.PAYLOAD_TYPE, envelope.payload)
    for hint, signature in envelope.signatures:
        for key in sorted(keys, key=lambda key: key.keyid != hint):
            if has_small_order(key.key):
                raise Untrusted("the key is a worthless one (of small order): anybody can make its signature")
            if is_signature(signature, message, key.key):
                return key, signature
    hints = [hint for hint, _ in envelope.signatures if hint]
    for key in keys:
        if key.keyid in hints:
            raise Refusal(f"it was changed after it was signed: the signature of {key.name} does not match")
    if hints:
        raise Untrusted(f"it names the key {hints[0][:60]}, which is not among the trusted keys")
    raise Untrusted("its signature matches none of the trusted keys")


def stamped_time(envelope: Envelope, key: TrustedKey, authorities: Sequence[bytes]) -> str:
    """Return when one of these authorities saw the envelope with this key's signature, or raise Untrusted."""
    tokens = [token for hint, token in envelope.signatures if hint == TOKEN_KEYID]
    if not tokens:
        raise Untrusted("it has no timestamp, so its date is only the signer's word")
    _, signature = find_signer(envelope, [key])
    time = proven_time(tokens[0], seal.stamped_bytes(envelope.payload, signature), authorities)
    if time is None:
        raise Untrusted(
            "its timestamp is of something else, or by no authority whose root certificate was given"
        )
    return time


def parse_statement(envelope: Envelope) -> ParsedStatement:
    """Parse an envelope's payload as an in-toto statement with one subject."""
    statement = check_shape(payload_value(envelope.payload), seal.InTotoStatement, "a statement")
    if statement["_type"] != seal.STATEMENT_TYPE:
        raise Refusal(f"it holds a `{statement['_type'][:80]}`, not an in-toto statement")
    if len(statement["subject"]) != 1:
        raise Refusal("a statement must have exactly one subject")
    (subject,) = statement["subject"]
    sha256 = subject["digest"]["sha256"]
    check_format(sha256, _SHA256_FORMAT, "sha256", "a subject's digest")
    return ParsedStatement(statement["predicateType"], subject["name"], sha256, statement["predicate"])


def check_shape(value: object, shape: type[_Shape], what: str) -> _Shape:
    """Return the value if it fits the TypedDict `shape`, or raise a Refusal that calls it `what`.

    Keys that the type does not have are allowed and kept, since a claim's id covers them.
    """
    if not _has_type(value, shape):
        raise Refusal(_describe_mismatch(value, shape, what))
    return cast(_Shape, value)


def check_format(text: str, pattern: re.Pattern[str], key: str, what: str) -> None:
    """Refuse the text of `key` unless the pattern matches all of it."""
    if not pattern.fullmatch(text):
        raise Refusal(f"`{key}` in {what} is malformed")


def json_values(text: str) -> Iterator[object]:
    """Yield the JSON values in a text, whether each takes one line or several."""
    _check_value_count(text)
    decoder = json.JSONDecoder(object_pairs_hook=_refuse_duplicate_keys, parse_constant=_refuse_number)
    end = 0
    while next_value := _NOT_WHITE_SPACE.search(text, end):
        start = next_value.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise Refusal(_TOO_DEEP) from None
        except ValueError:
            line = text.count("\n", 0, start) + 1
            raise Refusal(f"line {line} is not JSON, or is cut short") from None
        _check_depth(value, text[start:end])
        yield value


def payload_value(payload: bytes) -> object:
    """Parse a signed payload, in which no number may have a fraction."""
    try:
        text = payload.decode()
        _check_value_count(text)
        value = json.loads(
            text,
            object_pairs_hook=_refuse_duplicate_keys,
            parse_constant=_refuse_number,
            parse_float=_refuse_number,
        )
    except RecursionError:
        raise Refusal(_TOO_DEEP) from None
    except ValueError:
        raise Refusal("a payload is not JSON") from None
    _check_depth(value, text)
    return value


def from_base64(text: str, what: str) -> bytes:
    """Decode base64 in either alphabet, padded or not."""
    text = text.replace("-", "+").replace("_", "/")
    if not text.endswith("="):
        text += "=" * (-len(text) % 4)
    with suppress(ValueError):
        data = base64.b64decode(text)
        # Python drops junk and ignores the last character's spare bits. Encoding again shows both.
        if base64.b64encode(data).decode() == text:
            return data
    raise Refusal(f"{what} is not valid base64")


def _has_type(value: object, expected: Any) -> bool:
    try:
        msgspec.convert(value, expected)
    except (msgspec.ValidationError, UnicodeError):
        return False
    return True


def _describe_mismatch(value: object, shape: Any, what: str) -> str:
    """Name the first key that keeps a value from fitting a TypedDict or a `dict[str, T]`."""
    if not isinstance(value, dict):
        return f"{what} is not a JSON object"
    types = get_type_hints(shape) if is_typeddict(shape) else dict.fromkeys(value, get_args(shape)[1])
    for key, expected in types.items():
        if key not in value and key in shape.__required_keys__:
            return f"`{key}` in {what} is missing"
        if key not in value or _has_type(value[key], expected):
            continue
        part, part_name = value[key], _PART_NAMES.get(key, f"the {key}")
        if isinstance(part, dict) and (is_typeddict(expected) or get_origin(expected) is dict):
            return _describe_mismatch(part, expected, part_name)
        if isinstance(part, list) and get_origin(expected) is list and is_typeddict(*get_args(expected)):
            (item_type,) = get_args(expected)
            item = next(item for item in part if not _has_type(item, item_type))
            return _describe_mismatch(item, item_type, part_name)
        return f"`{key}` in {what} is malformed"
    return f"{what} is malformed"


def _check_value_count(text: str) -> None:
    """Refuse a text with too many values before it is parsed. Each follows a comma, bracket or brace."""
    if len(text) > MAX_VALUES and sum(map(text.count, ",[{")) > MAX_VALUES:
        raise Refusal(f"it holds more than {MAX_VALUES:,} values")


def _check_depth(value: object, text: str) -> None:
    """Refuse a value that is nested too deeply. `text` is what it was parsed from."""
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        children: list[object] = []
        for parent in level:
            if isinstance(parent, dict):
                children += parent.values()
            elif isinstance(parent, list):
                children += parent
        level = [child for child in children if isinstance(child, (dict, list))]
    if level:
        raise Refusal(_TOO_DEEP)


def _refuse_duplicate_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise Refusal("a JSON key is given twice, so readers would disagree on what it says")
    return value


def _refuse_number(text: str) -> NoReturn:
    raise Refusal(f"it holds `{text[:20]}`, where only whole numbers may stand")


def _decode_envelope(envelope: seal.DsseEnvelope) -> Envelope:
    if envelope["payloadType"] != seal.PAYLOAD_TYPE:
        raise Refusal(f"an envelope holds `{envelope['payloadType'][:80]}`, not `{seal.PAYLOAD_TYPE}`")
    if len(envelope["signatures"]) > MAX_SIGNATURES:
        raise Refusal(f"an envelope has more than {MAX_SIGNATURES} signatures")
    signatures = []
    for entry in envelope["signatures"]:
        hint = entry.get("keyid")
        if not isinstance(hint, str):
            hint = ""
        signatures.append((hint, from_base64(entry["sig"], "a signature")))
    return Envelope(from_base64(envelope["payload"], "a payload"), signatures)
