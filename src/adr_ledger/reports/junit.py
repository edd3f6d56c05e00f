"""JUnit XML: one test case for each constraint, and one for each loosening and caveat.

Only a constraint that holds is a pass. One that neither holds nor stops the run is shown as skipped.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.run import Result, Run
from adr_ledger.reports import phrases, since_base
from adr_ledger.reports.standing import holds
from adr_ledger.reports.view import View

MAX_FINDINGS = 200  # in one test case


class _Case(NamedTuple):
    group: str
    name: str
    outcome: str | None  # the element that says why it is no pass
    label: str
    message: str
    lines: Sequence[str] = ()


def render(run: Run, view: View) -> str:
    cases = [*_about_the_run(run), *(_case(run, result, view) for result in run.results)]
    outcomes = [case.outcome for case in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
    }
    suites = ElementTree.Element("testsuites", counts, name="adr-ledger")
    suite = ElementTree.SubElement(suites, "testsuite", counts, name=_legal(run.project))
    suite.attrib |= {"skipped": str(outcomes.count("skipped")), "timestamp": run.time.removesuffix("Z")}
    for case in cases:
        element = ElementTree.SubElement(suite, "testcase", classname=case.group, name=case.name)
        text = "\n".join(map(_legal, case.lines or [case.message]))
        if case.outcome:
            message = _legal(f"{case.label}: {case.message}")
            ElementTree.SubElement(element, case.outcome, type=case.label, message=message).text = text
        else:
            ElementTree.SubElement(element, "system-out").text = text
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(suites, encoding="unicode")}\n'


def _about_the_run(run: Run) -> Iterator[_Case]:
    loosenings = [change for change in since_base.changes(run) if change.loosens]
    for number, change in enumerate(loosenings, 1):
        name = _legal(f"loosening {number}: {since_base.subject(change)}")
        detail, remedy = since_base.detail(change), since_base.remedy(change)
        lines = [detail] + [f"To record it: {remedy}"] * bool(remedy)
        outcome = "failure" if change.stops else None
        yield _Case("adr-ledger", name, outcome, since_base.label(change), detail, lines)
    outcome, label = ("skipped", "incomplete") if run.has_gate else ("error", "no evidence")
    for caveat in phrases.caveats(run):
        yield _Case("adr-ledger", "the run as a whole", outcome, label, caveat)


def _case(run: Run, result: Result, view: View) -> _Case:
    constraint, findings = result.constraint, result.live_findings
    if result.directive == "stop":
        outcome: str | None = "failure" if result.verdict == "violated" else "error"
    else:
        outcome = None if holds(result) else "skipped"
    gist, shown = phrases.gist(result), findings if view.in_full else findings[:MAX_FINDINGS]
    lines = [one_line(constraint.rule), gist]
    lines += [f"{phrases.place(finding, view.prefix)}: {finding.message}" for finding in shown]
    lines += [f"... and {len(findings) - len(shown):,} more"] * (len(findings) > len(shown))
    lines += phrases.output_lines(result)
    lines += [f"Fix: {one_line(constraint.fix or '')}"] * bool(findings and constraint.fix)
    lines.append(f"Decision: {phrases.decision(run, result)}")
    return _Case(constraint.decision, constraint.id, outcome, result.verdict, gist, lines)


def _legal(text: str) -> str:
    """XML has no way to write controls, or these two."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
