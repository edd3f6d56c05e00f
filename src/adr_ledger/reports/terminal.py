"""The report for a person at a terminal: what broke, what else needs attention, and what was checked."""

from collections.abc import Sequence

from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.results import Result, Run
from adr_ledger.model.verdict import Verdict
from adr_ledger.reports import phrases, summary
from adr_ledger.reports.registry import View
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page, excerpt_of

_MAX_DETAILED = 20
_MAX_FINDINGS = 10
_MAX_WITH_CONTEXT = 3  # more findings than this are a list to skim, not code to read
_MAX_LISTED = 20
_MAX_NAME_WIDTH = 40
_LABEL_WIDTH = 12
_UNSIGNED = "nobody: the witness is unsigned, as there is no key; `adr sign` can sign it in another job"
# What matters most comes last, beside the prompt.
_LISTED_VERDICTS: tuple[Verdict, ...] = (
    "passed",
    "steady",
    "empty",
    "inactive",
    "skipped",
    "waived",
    "ungated",
    "drifted",
    "vacuous",
    "unevaluable",
)


def render(run: Run, view: View) -> str:
    page = Page(colour=view.colour, in_full=view.in_full, width=view.width)
    _add_loosenings(page, run)
    violated = [result for result in run.results if result.live_findings]
    detailed = page.first(violated, _MAX_DETAILED)
    for result in detailed:
        _add_violation(page, result, run, view)
    groups: dict[Verdict, list[Result]] = {}
    groups["violated"] = [result for result in violated[len(detailed) :] if result.verdict == "violated"]
    for verdict in _LISTED_VERDICTS:
        if verdict != "skipped" or view.in_full or run.complete:
            groups[verdict] = [result for result in run.results if result.verdict == verdict]
    _add_results(page, run, groups)
    page.gap()
    _add_labelled(page, "yellow", phrases.notes(run, in_full=view.in_full), "notes")
    page.gap()
    _add_since_base(page, run)
    page.gap()
    _add_summary(page, run)
    return page.text()


def render_trial(run: Run, view: View) -> str:
    """Return the report of `adr try`: what the one constraint found, and how much it looked at."""
    page = Page(colour=view.colour, in_full=view.in_full, width=view.width)
    [result] = run.results
    findings = result.live_findings
    _add_findings(page, findings, 0, view)
    _add_output(page, result)
    page.gap()
    _add_labelled(page, "yellow", phrases.notes(run, in_full=view.in_full), "notes")
    label: str = result.verdict
    details = [result.reason, phrases.covered(result), f"checked {phrases.examined(result)}"]
    if result.reading and result.constraint.reference:
        details.insert(0, phrases.reading(result))
    elif result.reading:
        label = result.verdict if result.reason else "measured"
        details.insert(0, phrases.pole_counts(result.reading.counts))
    elif findings:
        files = len({finding.path for finding in findings} - {WHOLE_SCOPE})
        where = f" in {counted(files, 'file')}" if files else ""
        details.insert(0, counted(len(findings), "finding") + where)
    colour = DIRECTIVE_COLOURS[result.directive]
    page.hanging((colour, f"{label:<{_LABEL_WIDTH}}"), text="; ".join(filter(None, details)))
    return page.text()


def _add_loosenings(page: Page, run: Run) -> None:
    loosenings = summary.loosenings(run)
    for change in page.first(loosenings, _MAX_DETAILED):
        label = ("red" if change.stops else "yellow", f"{summary.change_label(change)} ")
        name = ("bold", summary.change_subject(change))
        page.hanging(label, name, ": ", text=summary.change_detail(change), indent=4)
        if remedy := summary.change_remedy(change):
            page.hanging(("blue", "  to record it: "), text=remedy)
        page.gap()
    page.rest(loosenings, _MAX_DETAILED, "loosenings", indent="")
    page.gap()


def _add_violation(page: Page, result: Result, run: Run, view: View) -> None:
    constraint = result.constraint
    findings, new = summary.new_first(run, result)
    rule = one_line(constraint.rule)
    page.hanging(("red", f"{result.verdict} "), ("bold", constraint.id), ": ", text=rule, indent=4)
    _add_findings(page, findings, new, view)
    _add_output(page, result)
    declared = f"{phrases.decision(run, result)} (rule at {constraint.path}:{constraint.line})"
    page.hanging(("blue", "  decision: "), text=declared)
    if constraint.fix:
        page.hanging(("blue", "  fix: "), text=one_line(constraint.fix))
    if covered := phrases.covered(result):
        page.hanging(("blue", "  also: "), text=covered)
    page.gap()


def _add_findings(page: Page, findings: Sequence[Finding], new: int, view: View) -> None:
    """Add findings with their source lines. The first `new` of them are marked as new."""
    context = 1 if len(findings) <= _MAX_WITH_CONTEXT else 0
    for index, finding in enumerate(page.first(findings, _MAX_FINDINGS)):
        place = "" if finding.path == WHOLE_SCOPE else f"{phrases.place(finding)}: "
        mark = ("red", "new ") if index < new else ""
        page.hanging("  ", mark, ("bold", place), text=finding.message, indent=4)
        _add_source(page, finding, view, context)
    page.rest(findings, _MAX_FINDINGS, "findings")


def _add_source(page: Page, finding: Finding, view: View, context: int) -> None:
    """Add the finding's line with carets below the match, and `context` lines on each side."""
    if not finding.line or (line := view.source_line(finding.path, finding.line)) is None:
        return
    gutter = max(5, len(str(finding.line + 1)))
    room = view.width - gutter - 5 if view.width else 0
    for number in range(max(1, finding.line - context), finding.line + context + 1):
        if number == finding.line:
            excerpt = excerpt_of(line, finding, room)
            page.add(("blue", f"  {number:>{gutter}} | "), "".join(excerpt))
            page.add(("blue", f"  {'':>{gutter}} | "), ("red", excerpt.carets))
        elif (beside := view.source_line(finding.path, number) or "").strip():
            shown = "".join(excerpt_of(beside, finding._replace(column=1, width=1), room))
            page.add(("blue", f"  {number:>{gutter}} | "), ("dim", shown))


def _add_output(page: Page, result: Result) -> None:
    for line in phrases.output_lines(result):
        page.add(("blue", "        | "), line)


def _add_results(page: Page, run: Run, groups: dict[Verdict, list[Result]]) -> None:
    """Add one line for each result, with the ids in a column."""
    names = [result.constraint.id for group in groups.values() for result in page.first(group, _MAX_LISTED)]
    width = min(_MAX_NAME_WIDTH, max(map(len, names), default=0))
    for verdict, results in groups.items():
        for result in page.first(results, _MAX_LISTED):
            colour = "dim" if summary.is_neutral(result) else DIRECTIVE_COLOURS[result.directive]
            label = (colour, f"{verdict:<{_LABEL_WIDTH}}")
            text = _listed_text(run, result)
            page.hanging(label, ("bold", f"{result.constraint.id:<{width}}"), "  ", text=text)
            if not result.live_findings:
                _add_output(page, result)
        page.rest(results, _MAX_LISTED, verdict, indent=" " * _LABEL_WIDTH)


def _listed_text(run: Run, result: Result) -> str:
    """Return what follows a constraint's id in the list of results."""
    constraint = result.constraint
    if result.verdict == "ungated":
        return one_line(constraint.rule)
    if result.verdict == "inactive":
        return f"its decision, {constraint.decision}, is {run.ledger.decisions[constraint.decision].status}"
    return phrases.explanation(result)


def _add_labelled(page: Page, colour: str, entries: Sequence[tuple[str, str]], noun: str) -> None:
    for label, text in page.first(entries, _MAX_LISTED):
        page.hanging((colour, f"{label:<{_LABEL_WIDTH}}"), text=text)
    page.rest(entries, _MAX_LISTED, noun, indent=" " * _LABEL_WIDTH)


def _add_since_base(page: Page, run: Run) -> None:
    if not run.comparison:
        return
    page.hanging(("bold", f"Since {summary.base_name(run)}: "), text=summary.change_totals(run), indent=4)
    edits = []
    for change in summary.ledger_changes(run):
        if not change.loosens:
            subject = f"{change.constraint}: " if change.constraint else ""
            edits.append(("changed", subject + summary.change_detail(change)))
    _add_labelled(page, "blue", edits, "changes")
    moves = [("result", f"{name}: {how}") for name, how in summary.moved_results(run)]
    _add_labelled(page, "blue", moves, "results")


def _add_summary(page: Page, run: Run) -> None:
    headline = summary.headline_of(run)
    colour = "yellow" if headline.tone == "partial" else DIRECTIVE_COLOURS[headline.tone]
    text = "; ".join([*summary.unrecorded_counts(run), phrases.summary(run)])
    page.hanging((colour, f"{headline.title + ':':<9} "), text=text)
    for caveat in phrases.caveats(run):
        page.add(("yellow", caveat))
    if run.results:
        label = "Coverage: "
        for part in phrases.coverage_parts(coverage_of(run)):
            page.hanging(("bold", label), text=part)
            label = " " * len(label)
    if witness := run.witness:
        page.add(("bold", "Witness:  "), witness.path, ("dim", " (unchanged)" if witness.reused else ""))
        page.add(("bold", "Signer:   "), witness.signer or ("yellow", _UNSIGNED))
