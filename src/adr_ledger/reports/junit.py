"""JUnit XML: one test case for each constraint, and one for each loosening and caveat.

Only a constraint that holds is a pass. One that neither holds nor stops the run is shown as skipped.
"""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.results import Result, Run
from adr_ledger.reports import phrases, summary
from adr_ledger.reports.registry import View

MAX_FINDINGS = 200  # in one test case


def render(run: Run, view: View) -> str:
    cases = [*_run_cases(run), *(_result_case(run, result, view) for result in run.results)]
    tags = Counter(case[0].tag for case in cases)
    counts = {"tests": str(len(cases)), "failures": str(tags["failure"]), "errors": str(tags["error"])}
    suites = Element("testsuites", counts, name="adr-ledger")
    suite = SubElement(suites, "testsuite", counts, name=_xml_safe(run.project))
    suite.attrib |= {"skipped": str(tags["skipped"]), "timestamp": run.time.removesuffix("Z")}
    properties = SubElement(suite, "properties")
    for name, count in coverage_of(run)._asdict().items():
        if isinstance(count, int):
            SubElement(properties, "property", name=f"coverage.{name}", value=str(count))
    suite.extend(cases)
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _case(group: str, name: str, outcome: str | None, label: str, message: str, lines: list[str]) -> Element:
    """Return a test case. Unless it is a pass, its `outcome` is `failure`, `error` or `skipped`."""
    case = Element("testcase", classname=group, name=name)
    if outcome:
        body = SubElement(case, outcome, type=label, message=_xml_safe(f"{label}: {message}"))
    else:
        body = SubElement(case, "system-out")
    body.text = "\n".join(map(_xml_safe, lines))
    return case


def _run_cases(run: Run) -> Iterator[Element]:
    """Yield a case for each loosening and each caveat."""
    for number, change in enumerate(summary.loosenings(run), 1):
        name = _xml_safe(f"loosening {number}: {summary.change_subject(change)}")
        detail = summary.change_detail(change)
        lines = [detail]
        if remedy := summary.change_remedy(change):
            lines.append(f"To record it: {remedy}")
        outcome = "failure" if change.stops else None
        yield _case("adr-ledger", name, outcome, summary.change_label(change), detail, lines)
    outcome, label = ("skipped", "incomplete") if run.has_gate else ("error", "no evidence")
    for caveat in phrases.caveats(run):
        yield _case("adr-ledger", "the run as a whole", outcome, label, caveat, [caveat])


def _result_case(run: Run, result: Result, view: View) -> Element:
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
    return _case(constraint.decision, constraint.id, _outcome(result), result.verdict, explanation, lines)


def _outcome(result: Result) -> str | None:
    if result.verdict == "violated":
        return "failure"
    if result.directive == "stop":
        return "error"
    return None if summary.holds(result) else "skipped"


def _xml_safe(text: str) -> str:
    """Replace the controls and the two non-characters that XML has no way to write."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
