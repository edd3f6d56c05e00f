"""The fleet's view of an audit: projects against the rules that they share, as of each one's last run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from adr_ledger.formats.text import counted
from adr_ledger.model.audit import (
    LAPSES,
    ConstraintHistory,
    Exemption,
    PeriodAudit,
    ProjectAudit,
    Release,
    State,
)
from adr_ledger.model.policy import version_numbers
from adr_ledger.reports.audit.wording import AuditTone, has_failed, was_only_unchecked

PolicyStanding = Literal["current", "behind", "ahead", "not genuine", "not extended", "unknown"]

_CELLS: dict[State, tuple[AuditTone, str]] = {
    "violated": ("stop", "broken"),
    "waived": ("rectify", "excused"),
    "drifted": ("rectify", "drifted"),
    "steady": ("continue", "steady"),
    "empty": ("idle", "nothing to check"),
    "inactive": ("stop", "not in force"),
    "deleted": ("stop", "dropped"),
    "retired": ("idle", "retired"),
}


class Cell(NamedTuple):
    tone: AuditTone
    words: str
    note: str = ""


class Row(NamedTuple):
    """One project."""

    project: ProjectAudit
    evidence: Cell
    versions: Sequence[Cell]  # one for each policy
    rules: Sequence[Cell | None]  # one for each shared rule; None where the project has no such rule
    others: Cell | None  # its other rules, together


class ActiveException(NamedTuple):
    """A waiver or a baseline of a shared rule, which stands at a project's last run."""

    project: str
    rule: str
    exemption: Exemption


class Fleet(NamedTuple):
    releases: Sequence[Release]
    rules: dict[str, str]  # the sentence, by id
    rows: Sequence[Row]  # those that need attention first
    excuses: Sequence[ActiveException]
    findings: Sequence[tuple[AuditTone, str, Sequence[str]]]  # each with its label and projects' names


def fleet_of(audit: PeriodAudit) -> Fleet | None:
    """Return the fleet's view, or None if the audit is of one project that extends no policy."""
    if len(audit.projects) == 1 and not audit.releases:
        return None
    rules = _shared_rules(audit)
    rows = [_row(project, audit.releases, rules) for project in audit.projects]
    rows.sort(
        key=lambda row: (-row.project.exit_status, all(cell.tone == "continue" for cell in row.versions))
    )
    excuses = [
        ActiveException(project.project, history.id, exemption)
        for project in audit.projects
        for history in project.constraints
        for exemption in history.exemptions
        if history.id in rules and exemption.last == project.last_run
    ]
    findings = [finding for finding in _findings(audit, excuses) if finding[2]]
    return Fleet(audit.releases, rules, rows, excuses, findings)


def standing_on(project: ProjectAudit, release: Release) -> PolicyStanding:
    """Return how a policy's version in a project's last run compares with the newest version."""
    pin = project.pin_of(release.pin.name)
    if pin is None:
        return "not extended" if project.last_run else "unknown"
    if pin in project.false_copies:
        return "not genuine"
    if pin.digest == release.pin.digest:
        return "current"
    # A branch or a commit may be later than the last release.
    is_later = not version_numbers(pin.rev) and release.pin.date and (pin.date or "") > release.pin.date
    return "ahead" if is_later else "behind"


def source_of(release: Release) -> str:
    """Return a sentence that says which version counts as the newest, and why."""
    start = f"The newest version of {release.pin.name} is {release.pin.version}"
    if release.is_from_source:
        return f"{start}, and each copy's digest was checked against the source."
    return f"{start}, going by these projects. No digest was checked against the source; --policy does that."


def _shared_rules(audit: PeriodAudit) -> dict[str, str]:
    """Return the policies' rules or, where there is no policy, those that several projects have."""
    histories = [history for project in audit.projects for history in project.constraints]
    prefixes = tuple(f"{release.pin.name}/" for release in audit.releases)
    uses = Counter(history.id for history in histories)
    shared = [each for each in histories if (each.id.startswith(prefixes) if prefixes else uses[each.id] > 1)]
    return dict(sorted((history.id, history.rule) for history in shared))


def _row(project: ProjectAudit, releases: Sequence[Release], rules: dict[str, str]) -> Row:
    histories = {history.id: history for history in project.constraints}
    cells = [_rule_cell(histories[name], project) if name in histories else None for name in rules]
    others = [history for name, history in histories.items() if name not in rules]
    held = sum(history.held for history in others)
    summary = Cell("continue" if held == len(others) else "stop", f"{held:,} of {len(others):,} held")
    versions = [_version_cell(project, release) for release in releases]
    return Row(project, _evidence_cell(project), versions, cells, summary if others else None)


def _evidence_cell(project: ProjectAudit) -> Cell:
    if project.last_run is None:
        return Cell("stop", "none", "no reliable run" if project.commits else "no commit was read")
    if project.gaps:
        return Cell("stop", counted(len(project.gaps), "gap"), f"last run {project.last_run.day}")
    return Cell("continue", counted(len(project.commits), "commit"), f"to {project.last_run.day}")


def _version_cell(project: ProjectAudit, release: Release) -> Cell:
    standing, pin = standing_on(project, release), project.pin_of(release.pin.name)
    if pin is None:
        return Cell("idle" if standing == "unknown" else "stop", standing)
    if standing == "current":
        return Cell("continue", pin.version)
    return Cell("stop" if standing == "not genuine" else "rectify", pin.version, standing)


def _rule_cell(history: ConstraintHistory, project: ProjectAudit) -> Cell:
    state = next(state for state in reversed(history.states) if state)
    usual: tuple[AuditTone, str] = ("stop", "not checked") if state in LAPSES else ("continue", "kept")
    tone, words = _CELLS.get(state, usual)
    if tone != "stop" and not history.held:
        return Cell("stop", words, "did not always hold" if has_failed(history) else "not always checked")
    if state == "retired":
        return Cell(tone, words, "by the policy")
    if tone != "stop" and any(edit.loosens for edit in history.edits):
        return Cell("rectify", words, "loosened")
    files = project.files_examined.get(history.id)
    return Cell(tone, words, counted(files, "file") if files else "")


def _findings(
    audit: PeriodAudit, excuses: Sequence[ActiveException]
) -> Iterator[tuple[AuditTone, str, list[str]]]:
    projects = audit.projects
    yield "stop", "No evidence", [each.project for each in projects if not each.last_run]
    yield "stop", "Gaps in the evidence", [each.project for each in projects if each.last_run and each.gaps]
    yield "stop", "A rule did not hold", [each.project for each in projects if _has_failure(each)]
    unchecked = [each.project for each in projects if any(map(was_only_unchecked, each.constraints))]
    yield "stop", "A rule went unchecked", unchecked
    for release in audit.releases:
        name = release.pin.name
        labels: dict[PolicyStanding, tuple[AuditTone, str]] = {
            "not genuine": ("stop", f"Copy of {name} is not genuine"),
            "not extended": ("stop", f"Not under {name}"),
            "behind": ("rectify", f"Behind {name} {release.pin.version}"),
        }
        for standing, (tone, label) in labels.items():
            yield tone, label, [each.project for each in projects if standing_on(each, release) == standing]
    yield "rectify", "With exceptions", list(dict.fromkeys(each.project for each in excuses))


def _has_failure(project: ProjectAudit) -> bool:
    return any(map(has_failed, project.constraints)) or any(edit.stops for edit in project.edits)
