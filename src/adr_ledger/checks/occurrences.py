"""What the checks that search for patterns share: the verbs `forbid`, `require` and `count`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

from adr_ledger.checks.base import CheckType
from adr_ledger.checks.probes import MAX_HITS_IN_A_FILE, Hit
from adr_ledger.model.ledger import Spec
from adr_ledger.model.outcome import WHOLE_SCOPE, Evidence, Finding, Outcome, Unread

Verb = Literal["forbid", "require", "count"]
PatternT = TypeVar("PatternT")

VERBS: tuple[Verb, ...] = ("forbid", "require", "count")


class PatternSpec(Spec, Generic[PatternT]):
    forbid: list[PatternT]
    require: list[PatternT]
    count: list[PatternT]
    anywhere: bool


PatternSpecT = TypeVar("PatternSpecT", bound=PatternSpec[Any])


class PatternCheckType(CheckType[PatternSpecT]):
    """A type of check that searches each file in its scope, and reads no other."""

    is_additive = True

    def per_file(self, spec: PatternSpecT) -> bool:
        return not spec["anywhere"]

    def consults(self, spec: PatternSpecT, path: str) -> bool:
        return False

    def for_one_edit(self, spec: PatternSpecT) -> PatternSpecT:
        part = spec.copy()
        if spec["anywhere"]:
            part["require"] = []
            part["anywhere"] = False
        return part


def patterns_of(spec: PatternSpec[PatternT]) -> list[tuple[Verb, int, PatternT]]:
    """Return each pattern, after its verb and its index in that verb's list."""
    return [(verb, index, pattern) for verb in VERBS for index, pattern in enumerate(spec[verb])]


def apply_verbs(
    spec: PatternSpec[PatternT],
    evidence: Evidence,
    search: Callable[[PatternT], Mapping[str, Sequence[Hit]]],
    show: Callable[[PatternT], str] = str,
) -> Outcome:
    """Turn each pattern's hits into findings, as its verb says.

    `search` returns a pattern's hits by path, in order, and `show` returns its name for a message.
    """
    findings: list[Finding] = []
    flooded: set[str] = set()
    patterns = patterns_of(spec)
    for verb, _, pattern in patterns:
        hits = search(pattern)
        if verb == "require":
            findings += _missing_matches(show(pattern), hits, evidence, anywhere=spec["anywhere"])
            continue
        message = f"matches `{show(pattern)}`"
        flooded.update(path for path, in_file in hits.items() if len(in_file) > MAX_HITS_IN_A_FILE)
        findings += [
            Finding(path, line, column, message, match, width)
            for path, in_file in hits.items()
            for line, column, width, match in in_file
        ]
    if len(patterns) > 1:
        findings.sort(key=place_of)
    if flooded:
        unread = [*evidence.unread, *(Unread(path, "too many matches") for path in flooded)]
        evidence = evidence._replace(unread=tuple(sorted(unread, key=lambda entry: entry.path)))
    return Outcome(evidence, findings)


def place_of(finding: Finding) -> tuple[str, int, int]:
    """Return the key that sorts findings by file, line and column."""
    return finding.path, finding.line or 0, finding.column or 0


def _missing_matches(
    shown: str, hits: Mapping[str, Sequence[Hit]], evidence: Evidence, *, anywhere: bool
) -> list[Finding]:
    """Return a finding for each file that lacks a required pattern, or one for the scope if `anywhere`."""
    if not anywhere:
        message = f"has nothing that matches `{shown}`"
        return [Finding(path, None, None, message, shown) for path in evidence.digests if path not in hits]
    # With no file to look in, or one that could not be read, its absence is not established.
    if hits or not evidence.files or evidence.unreadable:
        return []
    return [Finding(WHOLE_SCOPE, None, None, f"no file in the scope matches `{shown}`", shown)]
