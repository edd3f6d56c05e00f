"""What `forbid`, `require` and `count` make of a pattern's occurrences."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from adr_ledger.model.ledger import Spec
from adr_ledger.model.outcome import WHOLE_SCOPE, Evidence, Finding, Outcome, Unread

Hit = tuple[int, int, int, str]  # line, column, characters to underline, and the matched text

VERBS = ("forbid", "require", "count")
MAX_HITS_IN_A_FILE = 200_000  # an engine stops at one more than this


def patterns_of(spec: Spec) -> list[tuple[str, int, Any]]:
    """Each pattern, with its verb and its place in that verb's list."""
    return [
        (verb, index, pattern) for verb in VERBS if spec.get(verb) for index, pattern in enumerate(spec[verb])
    ]


def apply_verbs(
    spec: Spec,
    evidence: Evidence,
    search: Callable[[Any], Mapping[str, Sequence[Hit]]],
    show: Callable[[Any], str] = str,
) -> Outcome:
    """`search` gives a pattern's hits by path, in order, and `show` its name in a message."""
    findings: list[Finding] = []
    flooded: set[str] = set()
    patterns = patterns_of(spec)
    for verb, _, pattern in patterns:
        hits = search(pattern)
        if verb == "require":
            findings += _lacking(show(pattern), hits, evidence, anywhere=spec["anywhere"])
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
        evidence = evidence._replace(unread=tuple(sorted(unread, key=itemgetter(0))))
    return Outcome(evidence, findings)


def place_of(finding: Finding) -> tuple[str, int, int]:
    return finding.path, finding.line or 0, finding.column or 0


def _lacking(shown: str, hits: Mapping[str, Any], evidence: Evidence, *, anywhere: bool) -> list[Finding]:
    if not anywhere:
        message = f"has nothing that matches `{shown}`"
        return [Finding(path, None, None, message, shown) for path in evidence.digests if path not in hits]
    # With no file to look in, or one that could not be read, its absence is not established.
    if hits or not evidence.files or evidence.unreadable:
        return []
    return [Finding(WHOLE_SCOPE, None, None, f"no file in the scope matches `{shown}`", shown)]
