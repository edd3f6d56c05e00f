"""What the MCP tools return: plain data, cut to what an agent's context can hold, saying what was cut."""

from functools import partial
from typing import Any

from adr_ledger.agents.edit_tools import content_after
from adr_ledger.agents.edits import judge_edit
from adr_ledger.agents.roots import names_of_file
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

ToolAnswer = dict[str, Any]


def edit_answer(project: Project, agent: str, file: str, content: str | None, edit: ToolAnswer) -> ToolAnswer:
    """Judge a file's whole new content, or one replacement in it, as the edit hook would."""
    if (content is None) == (edit["old_string"] is None):
        raise AdrError("give either `content`, or `old_string` and `new_string`")
    if not any(path_below(project.root, name) for name in names_of_file(file)):
        raise AdrError(f"{file} is not a file in the project")
    if content is None:
        apply = partial(content_after, "Edit", edit)
    else:
        apply = partial(content_after, "Write", {"content": content})
    objection, judgements = judge_edit(file, project.root, agent, apply)
    findings = []
    for judgement in judgements:
        for breach in judgement.breaches:
            findings += [{"constraint": breach.constraint.id, **finding_data(f)} for f in breach.findings]
    permission, reason = objection or ("clear", None)
    return _truncated({"decision": permission, "reason": reason, "findings": findings}, "findings")


def validate_answer(project: Project, paths: tuple[str, ...], only: tuple[str, ...]) -> ToolAnswer:
    """Return the summary of a run, and the results that need attention, those that stop first."""
    chosen = Selection(paths, only, skip_commands=project.ledger.has_active_commands)
    run = validate(project, chosen) if paths or only else current_run(project)
    report = as_data(run)
    results = [result for result in report["results"] if result["directive"] != "continue"]
    results.sort(key=lambda result: result["directive"] != "stop")
    for result in results:
        result["findings"] = [finding for finding in result["findings"] if not finding["waived"]]
    answer = {key: report[key] for key in ("directive", "complete", "summary", "notices")}
    answer["caveats"] = phrases.caveats(run)
    answer["results"] = [_truncated(result, "findings") for result in results]
    return _truncated(answer, "results")


def coverage_answer(project: Project, filters: Filters) -> ToolAnswer:
    """Return the coverage report, with its long lists cut."""
    report = coverage_report(project, current_run(project), filters)
    report["blind_spots"] = [_truncated(spot, "files") for spot in report["blind_spots"]]
    return _truncated(_truncated(report, "blind_spots"), "constraints", MAX_ROWS)


def query_answer(project: Project, sql: str) -> ToolAnswer:
    """Return the rows of one SELECT."""
    answer = query(project, sql)
    return _truncated(
        {"columns": answer.columns, "rows": answer.objects(), "notices": answer.notices}, "rows", MAX_ROWS
    )


def decision_answer(project: Project, name: str) -> ToolAnswer:
    """Return a decision, named by its own id or a constraint's, with its constraints and its document."""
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
    return _truncated(data, "document_text", MAX_DOCUMENT_CHARACTERS)


def _truncated(data: ToolAnswer, key: str, limit: int = MAX_LISTED) -> ToolAnswer:
    """Cut the value under a key to a limit, and say under `KEY_left_out` how much was cut."""
    left_out = len(data[key] or ()) - limit
    if left_out <= 0:
        return data
    return data | {key: data[key][:limit], f"{key}_left_out": left_out}
