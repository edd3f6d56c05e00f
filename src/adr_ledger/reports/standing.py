"""How a run stands, decided once so that no format can look greener than another."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from adr_ledger.model.errors import EXIT_VIOLATED
from adr_ledger.model.run import Result, Run
from adr_ledger.model.verdict import VERDICTS, Directive
from adr_ledger.reports import phrases, since_base

_URGENCY: dict[Directive, int] = {"stop": 0, "rectify": 1, "continue": 2}

# What a format colours a run by. `partial` is a run that left something out; only `continue` is green.
Tone = Directive | Literal["partial"]


class Standing(NamedTuple):
    """A run's headline, such as "Failed: 2 violated"."""

    tone: Tone
    title: str
    causes: str

    def __str__(self) -> str:
        return f"{self.title}: {self.causes}"


def standing_of(run: Run) -> Standing:
    """Return the run's headline."""
    if run.exit_status:
        causes = since_base.unrecorded_counts(run) + _verdict_counts(run, "stop")
        if not run.has_gate:
            causes.append("nothing has a gate")
        if not run.complete:
            causes.append("incomplete run")
        title = "Failed" if run.exit_status == EXIT_VIOLATED else "No evidence"
        return Standing("stop", title, ", ".join(causes))
    if not run.complete:
        return Standing("partial", "Incomplete", phrases.summary(run))
    if not phrases.has_evidence(run):
        return Standing("partial", "Nothing examined", phrases.summary(run))
    causes = (
        _verdict_counts(run, "rectify") + _verdict_counts(run, "continue") + since_base.permitted_counts(run)
    )
    title = "Needs attention" if run.directive == "rectify" else "OK"
    return Standing(run.directive, title, ", ".join(causes))


def by_urgency(results: Iterable[Result]) -> list[Result]:
    """Sort results so that those that stop the run come first."""
    return sorted(results, key=lambda r: (_URGENCY[r.directive], VERDICTS.index(r.verdict)))


def holds(result: Result) -> bool:
    """Return whether it examined something and has nothing to report. Only such a result is green."""
    return result.has_verdict("passed", "steady")


def is_neutral(result: Result) -> bool:
    """Return whether it needs no attention, and yet checked nothing. Such a result is shown in grey."""
    return result.directive == "continue" and not holds(result)


def _verdict_counts(run: Run, directive: Directive) -> list[str]:
    counts = Counter(result.verdict for result in run.results if result.directive == directive)
    return [f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict]]
