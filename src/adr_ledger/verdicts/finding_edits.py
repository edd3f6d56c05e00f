"""How one list of findings differs from another."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from adr_ledger.formats.multisets import left_over
from adr_ledger.model.outcome import Finding


def lost_findings(old: Sequence[Finding], new: Sequence[Finding]) -> list[Finding]:
    """Return the old check's findings that the new check does not have.

    A reworded check may match other text, so a new finding in the same place also keeps an old one.
    """
    reworded = defaultdict(list)
    for finding in _without_equal(new, old):
        reworded[finding.path, finding.line].append(finding)
    files = {path for path, _ in reworded}

    def is_kept(finding: Finding) -> bool:
        if finding.line is None:
            return finding.path in files
        if (finding.path, None) in reworded:
            nearby = reworded[finding.path, None]
        else:
            nearby = reworded.get((finding.path, finding.line), [])
        return any(_overlap(finding, other) for other in nearby)

    return [finding for finding in _without_equal(old, new) if not is_kept(finding)]


def _without_equal(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """Return the findings that are left when each of the others cancels one with its line and text."""

    def identity(finding: Finding) -> tuple[str, int | None, str]:
        return finding.path, finding.line, finding.match

    return left_over(findings, Counter(map(identity, others)), identity)


def _overlap(first: Finding, second: Finding) -> bool:
    """Return whether two findings on one line share a column. One with no columns takes the whole line."""
    if not (first.column and second.column and first.width and second.width):
        return True
    return first.column < second.column + second.width and second.column < first.column + first.width
