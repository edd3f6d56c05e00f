"""The report for a person at a terminal: what broke, what else needs attention, and what was checked."""

from collections.abc import Sequence

from adr_ledger.formats.text import counted
from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.run import Result, Run
from adr_ledger.reports import phrases
from adr_ledger.reports.excerpt import excerpt
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page
from adr_ledger.reports.view import View

_MAX_DETAILED = 20
_MAX_FINDINGS = 10
_MAX_LISTED = 20
_MAX_NAME_WIDTH = 40
_LISTED_VERDICTS = (
    "passed",
    "steady",
    "empty",
    "inactive",
    "waived",
    "ungated",
    "drifted",
    "vacuous",
    "unevaluable",
)


def render(run: Run, view: View) -> str:
    page = Page(colour=view.colour, in_full=view.in_full)
    violated = [result for result in run.results if result.live_findings]
    detailed = page.first(violated, _MAX_DETAILED)
    for result in detailed:
        _violation(page, result, run, view)
    _listing(page, violated[len(detailed) :], "violated")
    page.gap()
    for verdict in _LISTED_VERDICTS + ("skipped",) * (view.in_full or run.complete):
        _listing(page, [result for result in run.results if result.verdict == verdict], verdict)
    page.gap()
    _notes(page, run)
    page.gap()
    _closing(page, run)
    return page.text()


def _violation(page: Page, result: Result, run: Run, view: View) -> None:
    constraint, findings = result.constraint, result.live_findings
    page.add(("red", f"{result.verdict} "), ("bold", constraint.id), f": {phrases.one_line(constraint.rule)}")
    for finding in page.first(findings, _MAX_FINDINGS):
        _finding(page, finding, view)
    page.rest(findings, _MAX_FINDINGS, "findings")
    _output(page, result)
    title = phrases.one_line(run.ledger.decisions[constraint.decision].title)
    page.add(
        ("blue", "  decision: "),
        f"{constraint.decision} {title}",
        ("dim", f" ({constraint.path}:{constraint.line})"),
    )
    if constraint.fix:
        page.add(("blue", "  fix: "), phrases.one_line(constraint.fix))
    if let_through := phrases.covered(result):
        page.add(("blue", "  also: "), let_through)
    page.gap()


def _finding(page: Page, finding: Finding, view: View) -> None:
    place = "" if finding.path == WHOLE_SCOPE else f"{phrases.place(finding)}: "
    page.add("  ", ("bold", place), finding.message)
    line = view.source_line(finding.path, finding.line) if finding.line else None
    if line is None:
        return
    column = finding.column or len(line) - len(line.lstrip()) + 1
    shown, carets = excerpt(line, column, finding.width or len(line.rstrip()) - column + 1)
    page.add(("blue", f"  {finding.line:>5} | "), shown)
    page.add(("blue", f"  {' ' * len(str(finding.line)):>5} | "), ("red", carets))


def _output(page: Page, result: Result) -> None:
    for line in result.outcome.output.split("\n") if result.outcome.output else ():
        page.add(("blue", "        | "), line.rpartition("\r")[2])


def _listing(page: Page, results: Sequence[Result], verdict: str) -> None:
    shown = page.first(results, _MAX_LISTED)
    width = min(_MAX_NAME_WIDTH, max((len(result.constraint.id) for result in shown), default=0))
    for result in shown:
        colour = "dim" if verdict in ("inactive", "skipped") else DIRECTIVE_COLOURS[result.directive]
        page.add(
            (colour, f"{result.verdict:<12}"),
            ("bold", f"{result.constraint.id:<{width}}"),
            "  ",
            _gist(result),
        )
        if not result.live_findings:
            _output(page, result)
    page.rest(results, _MAX_LISTED, verdict, indent=" " * 12)


def _gist(result: Result) -> str:
    if result.verdict == "violated":
        findings = result.live_findings
        return f"{counted(len(findings), 'finding')}, the first at {phrases.place(findings[0])}"
    if result.verdict == "ungated":
        return phrases.one_line(result.constraint.rule)
    details = [result.reason, phrases.reading(result), phrases.covered(result)]
    return "; ".join(filter(None, details + [phrases.examined(result)] * (not result.reason)))


def _notes(page: Page, run: Run) -> None:
    notes = [("note", notice) for notice in run.notices]
    for result in run.results:
        name, outcome = result.constraint.id, result.outcome
        notes += [("stale", f"{name}: {said}") for said in outcome.stale]
        notes += [("note", f"{name}: {said}") for said in outcome.notes]
    # A file that could not be read is named once, however many constraints watch it.
    evidence = {id(result.outcome.evidence): result.outcome.evidence for result in run.results}.values()
    unread = {e for each in evidence for e in (each.unread if page.in_full else each.unreadable)}
    notes += [("unread", f"{entry.path} ({entry.cause})") for entry in sorted(unread)]
    notes += [
        ("partial", f"{path} has a syntax error") for path in sorted({p for e in evidence for p in e.partial})
    ]
    for label, text in page.first(notes, _MAX_LISTED):
        page.add(("yellow", f"{label:<12}"), text)
    page.rest(notes, _MAX_LISTED, "notes", indent=" " * 12)


def _closing(page: Page, run: Run) -> None:
    page.add((DIRECTIVE_COLOURS["stop" if run.exit_status else "continue"], phrases.summary(run)))
    for caveat in phrases.caveats(run):
        page.add(("yellow", caveat))
    if run.results:
        page.add(("bold", "Coverage: "), phrases.coverage(coverage_of(run)))
    if witness := run.witness:
        page.add(("bold", "Witness:  "), witness.path, ("dim", " (unchanged)" * witness.reused))
        unsigned = (
            "nobody: the witness is unsigned, as there is no key; `adr sign` can sign it in another job"
        )
        page.add(("bold", "Signer:   "), witness.signer or ("yellow", unsigned))
