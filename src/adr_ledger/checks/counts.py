"""`at_least` and `at_most`, which turn the `count` of any type of check into a rule."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from adr_ledger.checks.base import CheckType, Context, EditReach, Job, ScopeDirection
from adr_ledger.checks.tightening import higher, lower, quoted
from adr_ledger.formats.text import well_formed
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding, Outcome

_MAX_NAMED = 5


@cache
def with_limits(measure: CheckType[Any]) -> CheckType[Any]:
    """Return the type of check that counts as `measure` does, and holds the count to its limits."""
    base: Any = type(measure)

    class Limited(base):  # type: ignore[misc]
        # What may be done to the other keys depends on the limit, so they must stay equal.
        tightens = {"at_least": higher, "at_most": lower}

        def run(self, job: Job[Any], context: Context) -> Outcome:
            return _held_to_limits(job, super().run(job, context))

        def per_file(self, spec: Any) -> bool:
            return False

        def consults(self, spec: Any, path: str) -> bool:
            return measure.consults(spec, path)

        def for_one_edit(self, spec: Any) -> Any:
            # Another file can add a match or give one up. It cannot help a file that alone has too many.
            return None if spec["at_most"] is None else spec | {"at_least": None}

        def reach_of_edit(self, spec: Any, path: str, *, in_scope: bool) -> EditReach:
            return "file" if in_scope else "nothing"

        def scope_tightens(self, spec: Any) -> ScopeDirection:
            if spec["at_least"] is None:
                return "wider"
            return "narrower" if spec["at_most"] is None else "neither"

    return Limited()


def _held_to_limits(job: Job[Any], counted: Outcome) -> Outcome:
    """Replace what was counted by one finding, if there is too much or too little of it."""
    least, most, total = job.spec["at_least"], job.spec["at_most"], counted.total
    sought = job.spec["count"]
    what = " or ".join(map(quoted, sought)) if isinstance(sought, list) else quoted(sought)
    said = f"the count of {what} is {total:,}"
    # With a file that could not be read, or none to look in, it is not established that there are too few.
    is_complete = not counted.failure and not counted.evidence.unreadable
    findings = []
    if most is not None and total > most:
        message = f"{said}, and may be at most {most:,}{_places(counted.findings)}"
        findings.append(Finding(WHOLE_SCOPE, None, None, message, "too many", extent=total - most))
    elif least is not None and total < least and is_complete and (counted.evidence.files or job.unit):
        message = f"{said}, and must be at least {least:,}"
        findings.append(Finding(WHOLE_SCOPE, None, None, message, "too few", extent=least - total))
    return counted._replace(findings=findings, measured=None)


def _places(counted: Sequence[Finding]) -> str:
    names = [well_formed(each.path) + (f":{each.line}" if each.line else "") for each in counted[:_MAX_NAMED]]
    if len(counted) > _MAX_NAMED:
        names.append("...")
    return f" ({', '.join(names)})" if names else ""
