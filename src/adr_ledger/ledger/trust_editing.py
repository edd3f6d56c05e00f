"""Edits to a trust file that keep its comments and its other entries."""

import io
import re
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from adr_ledger.formats.public_keys import openssh_line
from adr_ledger.ledger.trust_file import parse_trust
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.trust import TrustedKey


def with_key(path: str, text: str, key: TrustedKey, default_name: str) -> tuple[str, TrustedKey]:
    """The text, and the entry in it. A key that is listed for the same project gains the roles and dates."""
    keys = parse_trust(path, text)
    if any(old.keyid == key.keyid and old.revoked for old in keys):
        raise AdrError(f"the key {key.keyid} is revoked, and is never trusted again; make a new one")
    same = (index for index, old in enumerate(keys) if (old.keyid, old.project) == (key.keyid, key.project))
    index = next(same, len(keys))
    old = keys[index] if index < len(keys) else key._replace(name=default_name)
    entry = key._replace(
        name=key.name or old.name,
        roles=tuple(dict.fromkeys(old.roles + key.roles)),
        valid_from=key.valid_from or old.valid_from,
        valid_until=key.valid_until or old.valid_until,
    )
    return _with_entries(path, text, {index: entry}), entry


def with_revocation(path: str, text: str, wanted: str) -> tuple[str, TrustedKey]:
    """`wanted` is a name or a fingerprint."""
    keys = parse_trust(path, text)
    found = [key for key in keys if wanted in (key.name, key.keyid)]
    if not found:
        raise AdrError(f"{path} has no key `{wanted}`{did_you_mean(wanted, [key.name for key in keys])}")
    if len(keyids := sorted({key.keyid for key in found})) > 1:
        raise AdrError(
            f"several keys are called `{wanted}`; name one by its fingerprint: {', '.join(keyids)}"
        )
    revoked = {index: key._replace(revoked=True) for index, key in enumerate(keys) if key.keyid == keyids[0]}
    return _with_entries(path, text, revoked), found[0]


def _with_entries(path: str, text: str, entries: Mapping[int, TrustedKey]) -> str:
    before = dict(enumerate(parse_trust(path, text)))
    yaml, stream = YAML(), io.StringIO()
    dash = re.search(r"(?m)^( *)- ", text)
    offset = len(dash[1]) if dash else 2
    yaml.indent(sequence=offset + 2, offset=offset)
    yaml.preserve_quotes, yaml.width = True, 4096
    try:
        document = yaml.load(text) or yaml.load(text.rstrip("\n") + "\n" * bool(text.strip()) + "keys:\n")
        listed = document.get("keys") or []
        document["keys"] = listed = listed if isinstance(listed, list) else [listed]
        for index, key in entries.items():
            if index == len(listed):
                listed.append({})
            was = _fields(before[index]) if index in before else {}
            for field, value in _fields(key).items():
                if was.get(field) != value:
                    listed[index][field] = _on_one_line(yaml, value)
        yaml.dump(document, stream)
    except (YAMLError, ValueError):
        stream = io.StringIO(text)
    # An anchor can make one edit reach other entries.
    if dict(enumerate(parse_trust(path, stream.getvalue()))) != {**before, **entries}:
        raise AdrError(f"{path} cannot be edited without changing more than that key; edit it by hand")
    return stream.getvalue()


def _fields(key: TrustedKey) -> dict[str, Any]:
    fields = key._asdict() | {"key": openssh_line(key.key), "keyid": None}
    return {name: value for name, value in fields.items() if value}


def _on_one_line(yaml: YAML, value: Any) -> Any:
    if not isinstance(value, tuple):
        return value
    items = yaml.seq(value)
    items.fa.set_flow_style()
    return items
