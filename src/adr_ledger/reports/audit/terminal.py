"""An audit for a terminal."""

from collections.abc import Sequence

from adr_ledger.formats.text import abridged, counted, one_line
from adr_ledger.model.audit import ConstraintHistory, PeriodAudit, ProjectAudit
from adr_ledger.reports.audit import wording
from adr_ledger.reports.audit.fleet import Fleet, fleet_of, source_of
from adr_ledger.reports.style import Page

_COLOURS: dict[wording.AuditTone, str] = {
    "stop": "red",
    "rectify": "yellow",
    "continue": "green",
    "idle": "dim",
}
_MAX_UNEVENTFUL = 10


def render(audit: PeriodAudit, page: Page) -> str:
    page.add(("bold", f"Audit of {wording.subject_of(audit.question)}"))
    is_long = len(audit.projects) > _MAX_UNEVENTFUL and not page.in_full
    listed = [project for project in audit.projects if project.exit_status or not is_long]
    for project in listed:
        page.gap()
        page.hanging(("bold", project.project), ": ", text=wording.extent_of(project))
        for problem in project.problems:
            page.hanging("  ", ("red", "Problem: "), text=one_line(problem))
        _add_events(page, wording.project_events(project), "  ")
        for control, histories in wording.by_control(project, audit.question).items():
            page.gap()
            page.add(("bold", f"Control {control}" if control else "Rules that name no control"))
            _add_histories(page, histories, project)
    if left := len(audit.projects) - len(listed):
        page.gap()
        page.add(("dim", f"In {counted(left, 'other project')} every rule held (--all shows them)."))
    if fleet := fleet_of(audit):
        page.gap()
        _add_fleet(page, fleet)
    page.gap()
    for problem in audit.problems:
        page.hanging(("red", "Problem: "), text=problem)
    page.add(("dim", f"Trusted here: {audit.trusted}. {wording.assurance_of(audit)}"))
    conclusion = wording.conclusion_of(audit)
    page.hanging((_COLOURS[conclusion.tone], conclusion.title), " ", text=conclusion.causes)
    return page.text()


def _add_fleet(page: Page, fleet: Fleet) -> None:
    page.add(("bold", f"The fleet: {counted(len(fleet.rows), 'project')}, each as of its last run"))
    for release in fleet.releases:
        page.hanging("  ", text=source_of(release))
    for tone, label, names in fleet.findings:
        shown = abridged(names, len(names) if page.in_full else _MAX_UNEVENTFUL)
        page.hanging("  ", (_COLOURS[tone], f"{label}: "), text=shown)
    for project, rule, exemption in page.first(fleet.excuses, _MAX_UNEVENTFUL):
        reason, owner = exemption.grounds.reason, exemption.grounds.owner
        text = f"{project} has a baseline for {rule}"
        if exemption.kind == "waiver":
            paths = ", ".join(exemption.paths)
            text = f"{project} waives {rule} in {paths} until {exemption.expires} ({owner}): {reason}"
        page.hanging("    ", text=one_line(text))
    page.rest(fleet.excuses, _MAX_UNEVENTFUL, "exceptions", indent="    ")


def _add_histories(page: Page, histories: Sequence[ConstraintHistory], project: ProjectAudit) -> None:
    listed = [(history, wording.events_of(history, project)) for history in histories]
    eventful = [(history, events) for history, events in listed if events]
    uneventful = [(history, events) for history, events in listed if not events]
    for history, events in (*eventful, *page.first(uneventful, _MAX_UNEVENTFUL)):
        tone, words = wording.standing_of(history, project)
        page.add(
            "  ",
            ("bold", history.id),
            ": ",
            (_COLOURS[tone], words),
            f" ({counted(history.covered, 'commit')})",
        )
        page.hanging("    ", text=one_line(history.rule))
        _add_events(page, events, "    ")
    page.rest(uneventful, _MAX_UNEVENTFUL, "with nothing to report")


def _add_events(page: Page, events: Sequence[wording.Event], indent: str) -> None:
    below = indent + " " * 11
    for event in events:
        page.add(indent, (_COLOURS[event.tone], f"{event.kind:<11}"), wording.when(event))
        page.hanging(below, text=one_line(event.text))
        for label, text in wording.grounds_lines(event):
            page.hanging(below, f"{label}: ", text=one_line(text))
