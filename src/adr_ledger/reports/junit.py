"""JUnit XML: one test case for each constraint, and one for each loosening and caveat.

Only a constraint that holds is a pass. One that neither holds nor stops the run is shown as skipped.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.results import Result, Run
from adr_ledger.reports import phrases, summary
from adr_ledger.reports.registry import View
from adr_ledger.reports.summary import holds

MAX_FINDINGS = 200  # in one test case


class _Case(NamedTuple):
    group: str
    name: str
    outcome: str | None  # `failure`, `error` or `skipped`, the element that says why it is no pass
    label: str
    message: str
    lines: Sequence[str] = ()


def render(run: Run, view: View) -> str:
    cases = [*_run_cases(run), *(_result_case(run, result, view) for result in run.results)]
    outcomes = [case.outcome for case in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
    }
    suites = ElementTree.Element("testsuites", counts, name="adr-ledger")
    suite = ElementTree.SubElement(suites, "testsuite", counts, name=_xml_safe(run.project))
    suite.attrib |= {"skipped": str(outcomes.count("skipped")), "timestamp": run.time.removesuffix("Z")}
    for case in cases:
        element = ElementTree.SubElement(suite, "testcase", classname=case.group, name=case.name)
        text = "\n".join(map(_xml_safe, case.lines or [case.message]))
        if case.outcome:
            message = _xml_safe(f"{case.label}: {case.message}")
            ElementTree.SubElement(element, case.outcome, type=case.label, message=message).text = text
        else:
            ElementTree.SubElement(element, "system-out").text = text
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(suites, encoding="unicode")}\n'


def _run_cases(run: Run) -> Iterator[_Case]:
    """Yield a case for each loosening and each caveat."""
    for number, change in enumerate(summary.loosenings(run), 1):
        name = _xml_safe(f"loosening {number}: {summary.change_subject(change)}")
        detail = summary.change_detail(change)
        lines = [detail]
        if remedy := summary.change_remedy(change):
            lines.append(f"To record it: {remedy}")
        outcome = "failure" if change.stops else None
        yield _Case("adr-ledger", name, outcome, summary.change_label(change), detail, lines)
    outcome, label = ("skipped", "incomplete") if run.has_gate else ("error", "no evidence")
    for caveat in phrases.caveats(run):
        yield _Case("adr-ledger", "the run as a whole", outcome, label, caveat)


def _result_case(run: Run, result: Result, view: View) -> _Case:
    constraint, findings = result.constraint, result.live_findings
    explanation = phrases.explanation(result)
    shown = findings if view.in_full else findings[:MAX_FINDINGS]
    lines = [one_line(constraint.rule), explanation]
    lines += [f"{phrases.place(finding, view.prefix)}: {finding.message}" for finding in shown]
    if len(findings) > len(shown):
        lines.append(f"... and {len(findings) - len(shown):,} more")
    lines += phrases.output_lines(result)
    if findings and constraint.fix:
        lines.append(f"Fix: {one_line(constraint.fix)}")
    lines.append(f"Decision: {phrases.decision(run, result)}")
    return _Case(constraint.decision, constraint.id, _outcome(result), result.verdict, explanation, lines)


def _outcome(result: Result) -> str | None:
    if result.verdict == "violated":
        return "failure"
    if result.directive == "stop":
        return "error"
    return None if holds(result) else "skipped"


def _xml_safe(text: str) -> str:
    """Replace the controls and the two non-characters that XML has no way to write."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
