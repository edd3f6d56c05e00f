"""How one list of findings differs from another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from adr_ledger.model.outcome import Finding


def lost_findings(old: Iterable[Finding], new: Iterable[Finding]) -> list[Finding]:
    """A reworded check may match other text, so a finding is kept by a new one in the same place."""
    old, new = list(old), list(new)
    equal = Counter(map(_identity, old)) & Counter(map(_identity, new))
    reworded = defaultdict(list)
    for finding in _without(new, equal):
        reworded[finding.path, finding.line].append(finding)
    files = {path for path, _ in reworded}

    def is_kept(finding: Finding) -> bool:
        if finding.line is None:
            return finding.path in files
        near = reworded.get((finding.path, None)) or reworded.get((finding.path, finding.line), [])
        return any(_overlap(finding, other) for other in near)

    return [finding for finding in _without(old, equal) if not is_kept(finding)]


def _identity(finding: Finding) -> tuple[str, int | None, str]:
    return finding.path, finding.line, finding.match


def _without(findings: list[Finding], equal: Counter[tuple[str, int | None, str]]) -> Iterator[Finding]:
    left = equal.copy()
    for finding in findings:
        left[_identity(finding)] -= 1
        if left[_identity(finding)] < 0:
            yield finding


def _overlap(first: Finding, second: Finding) -> bool:
    if not (first.column and second.column and first.width and second.width):
        return True
    return first.column < second.column + second.width and second.column < first.column + first.width
