"""An audit as data: JSON for a program, and CSV for a spreadsheet."""

import json
from collections.abc import Iterator, Sequence

from adr_ledger.formats.spreadsheet import csv_text
from adr_ledger.formats.text import counted
from adr_ledger.model.audit import (
    AuditedCommit,
    ConstraintHistory,
    Exemption,
    Grounds,
    PeriodAudit,
    ProjectAudit,
    Release,
    RuleEdit,
    Stretch,
)
from adr_ledger.reports.audit import wording
from adr_ledger.reports.audit.fleet import standing_on

_COLUMNS = (
    *("project", "controls", "constraint", "fact", "from_date", "to_date", "from_commit", "to_commit"),
    *("detail", *Grounds._fields, "expires"),
)


def render_json(audit: PeriodAudit) -> str:
    question = audit.question
    body = {
        "schema": "adr.audit/1",
        "exit": audit.exit_status,
        "from": question.since,
        "to": question.until,
        "controls": question.controls,
        "only": question.only,
        "rechecked": question.recheck,
        "trusted": audit.trusted,
        "command": audit.command,
        "problems": audit.problems,
        "policies": [each.pin._asdict() | {"checked": each.is_from_source} for each in audit.releases],
        "projects": [_project_json(project, audit.releases) for project in audit.projects],
    }
    return json.dumps(body, indent=2) + "\n"


def render_csv(audit: PeriodAudit) -> str:
    """Return one row for each fact."""
    rows = [{"fact": "problem", "detail": problem} for problem in audit.problems]
    for project in audit.projects:
        rows += [{"project": project.project, **row} for row in _project_rows(project)]
        for release in audit.releases:
            pin = project.pin_of(release.pin.name)
            name = f"{pin.name} {pin.version}" if pin else release.pin.name
            detail = f"{name} ({standing_on(project, release)})"
            rows.append({"project": project.project, "fact": "policy", "detail": detail})
    # Without a byte order mark, Excel garbles every name that is not ASCII.
    return "\ufeff" + csv_text([_COLUMNS, *([row.get(column) for column in _COLUMNS] for row in rows)])


def _project_rows(project: ProjectAudit) -> Iterator[dict[str, str]]:
    yield from ({"fact": "problem", "detail": problem} for problem in project.problems)
    yield from map(_event_row, wording.project_events(project))
    for history in project.constraints:
        tone, words = wording.standing_of(history, project)
        covered = [commit for commit, state in zip(project.commits, history.states, strict=True) if state]
        text = f"{history.rule} ({counted(len(covered), 'commit')})"
        for event in (
            wording.Event(words, tone, covered[0], covered[-1], text),
            *wording.events_of(history, project),
        ):
            yield {"controls": ", ".join(history.controls), "constraint": history.id, **_event_row(event)}


def _event_row(event: wording.Event) -> dict[str, str]:
    return {
        "fact": event.kind,
        "from_date": event.first.day,
        "to_date": event.last.day,
        "from_commit": event.first.id,
        "to_commit": event.last.id,
        "detail": event.text,
        "expires": event.expires or "",
        **event.grounds._asdict(),
    }


def _project_json(project: ProjectAudit, releases: Sequence[Release]) -> dict[str, object]:
    standings = {release.pin.name: standing_on(project, release) for release in releases}
    stamped = {"from": project.timestamps[0], "to": project.timestamps[-1]} if project.timestamps else None
    return {
        "project": project.project,
        "repository": project.repository,
        "commits": len(project.commits),
        "start": project.start.id if project.start else None,
        "gaps": [gap.commit.id for gap in project.gaps],
        "gap_reasons": {gap.commit.id: gap.why for gap in project.gaps},
        "problems": project.problems,
        "policies": [pin._asdict() | {"standing": standings[pin.name]} for pin in project.policies],
        "stamped": stamped,
        "signers": [
            {"name": key.name, "keyid": key.keyid, "runs": key.runs, **_span_json(key.first, key.last)}
            for key in project.signers
        ],
        "edits": list(map(_edit_json, project.edits)),
        "constraints": list(map(_constraint_json, project.constraints)),
    }


def _constraint_json(history: ConstraintHistory) -> dict[str, object]:
    return {
        "id": history.id,
        "former_ids": history.former_ids,
        "rule": history.rule,
        "kind": history.kind,
        "basis": history.basis,
        "controls": history.controls,
        "introduced": history.introduced.id if history.introduced else None,
        "commits": history.covered,
        "held": history.held,
        "failures": list(map(_stretch_json, history.failures)),
        "lapses": [_stretch_json(each) | {"why": each.state} for each in history.lapses],
        "edits": list(map(_edit_json, history.edits)),
        "exceptions": list(map(_exemption_json, history.exemptions)),
    }


def _span_json(first: AuditedCommit, last: AuditedCommit) -> dict[str, object]:
    return {"from": first.id, "to": last.id, "from_date": first.day, "to_date": last.day}


def _stretch_json(stretch: Stretch) -> dict[str, object]:
    ended_by = stretch.ended_by.id if stretch.ended_by else None
    return _span_json(stretch.first, stretch.last) | {"commits": stretch.commits, "ended_by": ended_by}


def _edit_json(edit: RuleEdit) -> dict[str, object]:
    return {
        "commit": edit.commit.id,
        "date": edit.commit.day,
        "change": edit.change,
        "detail": edit.detail,
        "loosens": edit.loosens,
        "recorded": edit.recorded,
        "recorded_in": edit.recorded_in.id if edit.recorded_in else None,
        **edit.grounds._asdict(),
    }


def _exemption_json(exemption: Exemption) -> dict[str, object]:
    return {
        "kind": exemption.kind,
        "paths": exemption.paths,
        "inherited": exemption.is_inherited,
        "granted": exemption.granted.id if exemption.granted else None,
        "expires": exemption.expires,
        **exemption.grounds._asdict(),
        **_span_json(exemption.first, exemption.last),
    }
