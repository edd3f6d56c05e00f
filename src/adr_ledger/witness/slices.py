"""An exported slice: its file names, and the lists in it that say which files a claim is about."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from adr_ledger.formats.digests import address, manifest
from adr_ledger.formats.text import path_text
from adr_ledger.model.outcome import Outcome
from adr_ledger.witness.claims import Claim, name_list
from adr_ledger.witness.envelope import CLAIM_SUBJECT
from adr_ledger.witness.store import SLICE_NAME

KEY_NAME = "key.pem"
BUNDLE_NAME = "witness.sigstore.json"
NOTE_NAME = "HOW-TO-VERIFY.txt"
INPUTS_NAME = "inputs.b3"
NAMES_NAME = "names.nul"
LIST_NAMES = (CLAIM_SUBJECT, INPUTS_NAME, NAMES_NAME)
OWN_NAMES = (SLICE_NAME, KEY_NAME, BUNDLE_NAME, NOTE_NAME, *LIST_NAMES)


class FileList(NamedTuple):
    name: str  # of its file in a slice
    data: bytes

    @property
    def entries(self) -> dict[str, str]:
        """Digests by path; a bare name has an empty one."""
        if self.name == NAMES_NAME:
            return dict.fromkeys(map(path_text, self.data.split(b"\0")[:-1]), "")
        lines = re.findall(rb"(?m)^(\\?)([0-9a-f]{64})  (.*)$", self.data)
        return {
            path_text(_unescaped(path) if mark else path): digest.decode() for mark, digest, path in lines
        }

    def is_that_of(self, claim: Claim) -> bool:
        inputs = claim["inputs"]
        signed = {
            CLAIM_SUBJECT: claim["scope"]["manifest"],
            INPUTS_NAME: inputs.get("files"),
            NAMES_NAME: inputs.get("names"),
        }
        return bool(address(self.data) == (signed[self.name] or address(b"")))


def lists_of(outcome: Outcome) -> list[FileList]:
    contents = manifest(outcome.evidence.digests), manifest(outcome.consulted), name_list(outcome.names)
    return list(map(FileList, LIST_NAMES, contents))


def witnessed_lists(claim: Claim, candidates: Iterable[FileList]) -> dict[str, FileList]:
    """Those of the candidates whose digests the claim holds."""
    empty = [FileList(name, b"") for name in LIST_NAMES]
    return {each.name: each for each in (*empty, *candidates) if each.is_that_of(claim)}


def bundle(envelope: Mapping[str, object], keyid: str) -> bytes:
    """The envelope in Sigstore's wrapping, with a key in place of a certificate and no log entry."""
    body = {
        "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
        "verificationMaterial": {"publicKey": {"hint": keyid}},
        "dsseEnvelope": envelope,
    }
    return json.dumps(body, separators=(",", ":")).encode() + b"\n"


def _unescaped(path: bytes) -> bytes:
    return re.sub(rb"\\(.)", lambda found: b"\n" if found[1] == b"n" else found[1], path)
