"""How a run stands, decided once so that no format can look greener than another."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from adr_ledger.model.errors import EXIT_VIOLATED
from adr_ledger.model.run import Result, Run
from adr_ledger.model.verdict import VERDICTS
from adr_ledger.reports import phrases, since_base

_URGENCY = {"stop": 0, "rectify": 1, "continue": 2}


class Standing(NamedTuple):
    tone: str  # a directive, or `partial` for a run that left something out; only `continue` is green
    title: str
    causes: str

    def __str__(self) -> str:
        return f"{self.title}: {self.causes}"


def standing_of(run: Run) -> Standing:
    if run.exit_status:
        causes = [since_base.unrecorded(run), *_counts(run, "stop")]
        causes += ["nothing has a gate"] * (not run.has_gate) + ["incomplete run"] * (not run.complete)
        title = "Failed" if run.exit_status == EXIT_VIOLATED else "No evidence"
        return Standing("stop", title, ", ".join(filter(None, causes)))
    if not run.complete:
        return Standing("partial", "Incomplete", phrases.summary(run))
    if not phrases.has_evidence(run):
        return Standing("partial", "Nothing examined", phrases.summary(run))
    causes = _counts(run, "rectify") + _counts(run, "continue") + since_base.permitted(run)
    title = "Needs attention" if run.directive == "rectify" else "OK"
    return Standing(run.directive, title, ", ".join(causes))


def by_urgency(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda r: (_URGENCY[r.directive], VERDICTS.index(r.verdict)))


def holds(result: Result) -> bool:
    """It examined something and has nothing to report: the only results that may be shown in green."""
    return result.verdict in ("passed", "steady")


def _counts(run: Run, directive: str) -> list[str]:
    counts = Counter(result.verdict for result in run.results if result.directive == directive)
    return [f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict]]
