"""The files of a slice, which is one constraint's exported evidence."""

import re
from typing import NamedTuple

from adr_ledger.formats.digests import address, manifest
from adr_ledger.formats.text import path_text
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.witness import Claim
from adr_ledger.witness.claims import name_list
from adr_ledger.witness.seal import CLAIM_SUBJECT
from adr_ledger.witness.store import SLICE_NAME

KEY_NAME = "key.pem"
BUNDLE_NAME = "witness.sigstore.json"
NOTE_NAME = "HOW-TO-VERIFY.txt"
_INPUTS_NAME = "inputs.b3"
_NAMES_NAME = "names.nul"
LIST_NAMES = (CLAIM_SUBJECT, _INPUTS_NAME, _NAMES_NAME)
OWN_NAMES = (SLICE_NAME, KEY_NAME, BUNDLE_NAME, NOTE_NAME, *LIST_NAMES)


class FileList(NamedTuple):
    """A list of the files that a claim is about. The claim holds only the list's address."""

    name: str  # of its file in a slice
    data: bytes

    @property
    def entries(self) -> dict[str, str]:
        """The digests by path. In the list of names they are empty."""
        if self.name == _NAMES_NAME:
            return dict.fromkeys(map(path_text, self.data.split(b"\0")[:-1]), "")
        digests = {}
        for is_escaped, digest, path in re.findall(rb"(?m)^(\\?)([0-9a-f]{64})  (.*)$", self.data):
            if is_escaped:  # as b3sum writes a name with a backslash or a line break
                path = re.sub(rb"\\(.)", lambda found: b"\n" if found[1] == b"n" else found[1], path)
            digests[path_text(path)] = digest.decode()
        return digests

    def matches(self, claim: Claim) -> bool:
        return address(self.data) == (list_addresses(claim)[self.name] or address(b""))


def list_addresses(claim: Claim) -> dict[str, str | None]:
    """Return the address that a claim gives for each list, by the list's name."""
    return {
        CLAIM_SUBJECT: claim["scope"]["manifest"],
        _INPUTS_NAME: claim["inputs"].get("files"),
        _NAMES_NAME: claim["inputs"].get("names"),
    }


def lists_of(outcome: Outcome) -> list[FileList]:
    """Return the lists of the files that a check examined, consulted, and knew by name alone."""
    return [
        FileList(CLAIM_SUBJECT, manifest(outcome.evidence.digests)),
        FileList(_INPUTS_NAME, manifest(outcome.consulted)),
        FileList(_NAMES_NAME, name_list(outcome.names)),
    ]
