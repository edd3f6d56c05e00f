"""What the MCP tools return: plain data, cut to what an agent's context can hold, saying what was cut."""

from functools import partial
from typing import Any

from adr_ledger.agents import edit_tools, edits, roots
from adr_ledger.model.coverage import Filters
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.query.coverage import coverage_report
from adr_ledger.pipeline.query.current import current_run
from adr_ledger.pipeline.query.decision_text import document_text
from adr_ledger.pipeline.query.sql import query
from adr_ledger.pipeline.selection import Selection
from adr_ledger.pipeline.validating import validate
from adr_ledger.reports import phrases
from adr_ledger.reports.json_report import as_data, finding_data
from adr_ledger.system.folders import path_below

MAX_LISTED = 20  # results, findings of each, blind spots, and files of each
MAX_ROWS = 500
MAX_DOCUMENT_CHARACTERS = 60_000

Data = dict[str, Any]


def on_edit(project: Project, agent: str, full: str, content: str | None, edit: Data) -> Data:
    if (content is None) == (edit["old_string"] is None):
        raise AdrError("give either `content`, or `old_string` and `new_string`")
    tool, given = ("Edit", edit) if content is None else ("Write", {"content": content})
    if not any(path_below(project.root, name) for name in roots.spellings(full)):
        raise AdrError(f"{full} is not a file in the project")
    answer, rulings = edits.rule_on(full, project.root, agent, partial(edit_tools.content_after, tool, given))
    findings = [
        {"constraint": breach.constraint.id, **finding_data(finding)}
        for ruling in rulings
        for breach in ruling.breaches
        for finding in breach.findings
    ]
    permission, reason = answer or ("clear", None)
    return {"decision": permission, "reason": reason} | _cut({"findings": findings}, "findings")


def verdicts(project: Project, paths: tuple[str, ...], only: tuple[str, ...]) -> Data:
    chosen = Selection(paths, only, skip_commands=project.ledger.has_active_commands)
    run = validate(project, chosen) if paths or only else current_run(project)
    report = as_data(run)
    results = [result for result in report["results"] if result["directive"] != "continue"]
    results.sort(key=lambda result: result["directive"] != "stop")
    live = [result | {"findings": [f for f in result["findings"] if not f["waived"]]} for result in results]
    kept = {key: report[key] for key in ("directive", "complete", "summary", "notices")}
    listed = {"caveats": phrases.caveats(run), "results": [_cut(result, "findings") for result in live]}
    return kept | _cut(listed, "results")


def coverage(project: Project, filters: Filters) -> Data:
    report = coverage_report(project, current_run(project), filters)
    report["blind_spots"] = [_cut(spot, "files") for spot in report["blind_spots"]]
    return _cut(_cut(report, "blind_spots"), "constraints", MAX_ROWS)


def rows(project: Project, sql: str) -> Data:
    answer = query(project, sql)
    return _cut(
        {"columns": answer.columns, "rows": answer.objects(), "notices": answer.notices}, "rows", MAX_ROWS
    )


def decision(project: Project, name: str) -> Data:
    ledger, name = project.ledger, nfc(name.strip())
    if name not in ledger.decisions and name in ledger.constraints:
        name = ledger.constraints[name].decision
    if name not in ledger.decisions:
        raise AdrError(f"no decision is called `{name}`{did_you_mean(name, ledger.decisions)}")
    found = ledger.decisions[name]
    constraints = [
        {"id": c.id, "kind": c.kind, "rule": c.rule, "fix": c.fix, "active": c.active}
        for c in ledger.constraints_of(name)
    ]
    data = found._asdict() | {"constraints": constraints, "document_text": document_text(project.tree, found)}
    return _cut(data, "document_text", MAX_DOCUMENT_CHARACTERS)


def _cut(data: Data, key: str, limit: int = MAX_LISTED) -> Data:
    left_out = len(data[key] or ()) - limit
    return data | {key: data[key][:limit], f"{key}_left_out": left_out} if left_out > 0 else data
