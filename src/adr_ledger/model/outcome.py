"""What a check found and what it looked at, before anything is judged."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

# The path of a finding about the scope as a whole, such as a command that failed.
WHOLE_SCOPE = "."

# Why a file was not read. These phrases are stored in witnesses.
Cause = Literal[
    "binary",
    "link",
    "submodule",
    "not data",
    "LFS pointer",
    "binary, where text is expected",
    "link to what is not examined",
    "submodule that the scope names",
    "not fetched from LFS",
    "not a kind of file that the check reads",
    "gone",
    "no permission",
    "not a readable file",
    "not checked out",
    "missing from git",
    "read error",
    "changed during the run",
    "too large",
    "too many matches",
    "the search failed",
    "unknown format",
    "does not parse",
    "names no module",
    "does not tell what the rule asks",
    "extends itself or too many files",
    "extends a file that is not in the project",
    "imports what cannot be found",
    "includes a file that cannot be read",
    "is computed by its build",
    "binary, on a chain",
    "link, on a chain",
    "submodule, on a chain",
    "not data, on a chain",
    "LFS pointer, on a chain",
    "another language, on a chain",
]

# The causes that leave a verdict standing. Any other means that a file should have been read and was not.
HARMLESS_CAUSES: frozenset[Cause] = frozenset({"binary", "link", "submodule", "not data", "LFS pointer"})
# The cause that replaces a harmless one when the rule's author would expect the file to be checked.
IF_RELEVANT: dict[Cause, Cause] = {
    "binary": "binary, where text is expected",
    "link": "link to what is not examined",
    "submodule": "submodule that the scope names",
    "not data": "unknown format",
    "LFS pointer": "not fetched from LFS",
}
UNDECIDED: Cause = "does not tell what the rule asks"  # it was read, and its detail says what would help
NOT_ITS_KIND: Cause = "not a kind of file that the check reads"
# The cause that replaces a harmless one when a chain of imports leads into the file.
ON_A_CHAIN: dict[Cause, Cause] = {
    "binary": "binary, on a chain",
    "link": "link, on a chain",
    "submodule": "submodule, on a chain",
    "not data": "not data, on a chain",
    "LFS pointer": "LFS pointer, on a chain",
    NOT_ITS_KIND: "another language, on a chain",
}

# The exception that lets a finding through. It is empty for a finding that counts.
CoveredBy = Literal["", "waiver", "baseline"]


class Finding(NamedTuple):
    """A place where a rule is broken, or something that a measure counted."""

    path: str
    line: int | None
    column: int | None  # in characters, from 1
    message: str
    match: str = ""  # what a baseline knows it by: the matched text, or an import's edge
    width: int = 0  # characters to underline on its line
    covered: CoveredBy = ""
    # How far it goes: a size, or a set of texts such as a cycle's members. A baseline covers no more.
    extent: int | tuple[str, ...] | None = None


class Unread(NamedTuple):
    """A file in the scope that was not read."""

    path: str
    cause: Cause
    detail: str = ""  # may quote the file, so unlike the cause it stays out of the witness
    exclude: str = ""  # a glob that would take it out of the scope, if that would help


class StaleEntry(NamedTuple):
    """A waiver, a baseline's entries or an ignored import that no longer covers any finding."""

    kind: Literal["unused", "expired", "baseline"]
    description: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.description}; {self.remedy}" if self.remedy else self.description


class Evidence(NamedTuple):
    """The files that a check examined."""

    digests: Mapping[str, str] = {}  # path to BLAKE3 in hex; empty when only names were examined
    files: int = 0
    unread: tuple[Unread, ...] = ()
    partial: tuple[str, ...] = ()  # searched only as far as they parse

    @property
    def unreadable(self) -> list[Unread]:
        """The files that should have been read and were not."""
        return [entry for entry in self.unread if entry.cause not in HARMLESS_CAUSES]


class Subjects(NamedTuple):
    """How many of the things that a rule is about were checked, such as 213 classes."""

    number: int
    noun: str
    plural: str = ""  # if it is not the noun with an `s`
    names: Sequence[str] = ()  # for `adr try`; empty if they can only be counted


class Proof(NamedTuple):
    """What a constraint's examples showed."""

    fired: bool = False  # some bad example raised a finding
    patterns: tuple[str, ...] = ()  # those that the check forbids, if each needs a proof of its own
    unproven: tuple[str, ...] = ()  # those of them that fired on no bad example
    failure: str | None = None  # how the first example that misbehaved did so

    @property
    def is_complete(self) -> bool:
        return self.fired and not self.unproven

    @property
    def proven_patterns(self) -> list[str]:
        return [pattern for pattern in self.patterns if pattern not in self.unproven]


class Outcome(NamedTuple):
    """What one check or measure found in one scope.

    Running it again on a tree that holds only `evidence`, `consulted` and `names` gives the same
    findings: that is what lets an auditor verify one slice.
    """

    evidence: Evidence = Evidence()
    findings: Sequence[Finding] = ()  # in path order; for a measure, what it counted
    measured: int | None = None  # a measure's number, where that is not the number of findings
    consulted: Mapping[str, str] = {}  # files read beyond the scope: path to BLAKE3 in hex
    names: tuple[str, ...] = ()  # paths whose existence alone mattered
    inputs: Mapping[str, str] = {}  # digests of anything else, by a short label
    missing: tuple[str, ...] = ()  # files, folders or modules that the constraint names and are not there
    why_vacuous: str | None = None  # why a clean result is no evidence
    failure: str | None = None  # why the check could not do its job
    skipped: str | None = None  # why it does not apply to this run
    stale: tuple[StaleEntry, ...] = ()
    notes: tuple[str, ...] = ()
    output: str = ""  # the end of a command's output
    subjects: Subjects | None = None  # None where only files can be counted
    why_no_subjects: str | None = None  # what to say if there are none, in place of the usual words
    # What to say of a name in `missing`: what it nearly names, or how to accept it.
    hints: Mapping[str, str] = {}
    # The names in `missing` that a bad example can show to be meant, since they may be from outside.
    provable: tuple[str, ...] = ()
    not_applicable: str | None = None  # why the check was not run: no file meets `applies_if`

    @property
    def total(self) -> int:
        """The number that a measure gives."""
        return len(self.findings) if self.measured is None else self.measured
