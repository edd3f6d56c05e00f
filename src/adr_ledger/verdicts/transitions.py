"""What moved between two runs of one work tree."""

from collections.abc import Iterator

from adr_ledger.model.outcome import Finding
from adr_ledger.model.run import Result, Run
from adr_ledger.model.watch import Transition
from adr_ledger.verdicts.baselines import baseline_of, not_in_baseline


def transitions(before: Run | None, after: Run) -> Iterator[Transition]:
    """Yield the results that differ between two runs or, with no run before, those that need attention.

    A finding that only changed its line is no difference.
    """
    earlier = {result.constraint.id: result for result in before.results} if before else {}
    for result in after.results:
        old = earlier.pop(result.constraint.id, None)
        if old is None:
            if before or result.directive != "continue":
                yield Transition(result.constraint.id, None, result, result.live_findings)
            continue
        new, fixed = _new_and_fixed(old, result)
        if new or fixed or _watched_state(old) != _watched_state(result):
            yield Transition(result.constraint.id, old, result, new, fixed)
    for name, removed in earlier.items():
        yield Transition(name, removed, None)


def _new_and_fixed(old: Result, result: Result) -> tuple[list[Finding], list[Finding]]:
    """Return the findings that appeared, and those that were fixed.

    A finding that is now waived, or that nobody looked for this time, has not been fixed.
    """
    if old.outcome.findings == result.outcome.findings:
        return [], []
    new = not_in_baseline(result.live_findings, baseline_of(old.live_findings))
    is_from_stored_run = result.claim or old.claim
    if is_from_stored_run or not result.has_verdict("passed", "waived", "violated", "empty"):
        return new, []
    unread = {entry.path for entry in result.outcome.evidence.unread}
    gone = not_in_baseline(old.live_findings, baseline_of(result.outcome.findings))
    return new, [finding for finding in gone if finding.path not in unread]


def _watched_state(result: Result) -> tuple[object, ...]:
    # The reason of a command's last result names its run, and a later run that agrees is no news.
    reason = None if result.claim or result.verdict == "skipped" else result.reason
    return result.verdict, reason, result.reading
