"""What moved between two runs of one work tree."""

from collections.abc import Iterator

from adr_ledger.model.outcome import Finding
from adr_ledger.model.run import Result, Run
from adr_ledger.model.watch import Transition
from adr_ledger.verdicts.baselines import baseline_of, beyond


def transitions(before: Run | None, after: Run) -> Iterator[Transition]:
    """With no run before, the results that need attention. A finding that only changed line has not moved."""
    earlier = {result.constraint.id: result for result in before.results} if before else {}
    for result in after.results:
        old = earlier.pop(result.constraint.id, None)
        if old is None:
            if before or result.directive != "continue":
                yield Transition(result.constraint.id, None, result, result.live_findings)
            continue
        new, fixed = _difference(old, result)
        if new or fixed or _state(old) != _state(result):
            yield Transition(result.constraint.id, old, result, new, fixed)
    yield from (Transition(name, result, None) for name, result in earlier.items())


def _difference(old: Result, result: Result) -> tuple[list[Finding], list[Finding]]:
    if old.outcome.findings == result.outcome.findings:
        return [], []
    new = beyond(result.live_findings, baseline_of(old.live_findings))
    # A finding that is now waived, or that nobody looked for this time, has not been fixed.
    looked = (
        result.verdict in ("passed", "waived", "violated", "empty") and not result.claim and not old.claim
    )
    unread = {entry.path for entry in result.outcome.evidence.unread}
    gone = beyond(old.live_findings, baseline_of(result.outcome.findings)) if looked else []
    return new, [finding for finding in gone if finding.path not in unread]


def _state(result: Result) -> tuple[object, ...]:
    # The reason of a command's last result names its run, and a later run that agrees is no move.
    reason = None if result.claim or result.verdict == "skipped" else result.reason
    return result.verdict, reason, result.reading
