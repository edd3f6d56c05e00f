"""The MCP server. Each call opens the project anew, so that it sees the edits made since the last."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from adr_ledger import __version__
from adr_ledger.agents.edit_tools import FileEdit, content_after
from adr_ledger.agents.edits import judge_edits, names_of_file
from adr_ledger.agents.protocol import describe_error
from adr_ledger.agents.rules import rules_for_paths
from adr_ledger.model.coverage import Filters, coverage_of
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.pipeline import validate
from adr_ledger.query.coverage import coverage_report
from adr_ledger.query.current import current_run, document_text
from adr_ledger.query.sql import query as run_query
from adr_ledger.query.tables import schema_text
from adr_ledger.repo.folders import path_below
from adr_ledger.reports import phrases
from adr_ledger.reports.json_report import as_data, finding_data
from adr_ledger.run.project import Project, open_project
from adr_ledger.run.selection import Selection, path_in_project

MAX_LISTED = 20  # results, findings of each, blind spots, and files of each
MAX_ROWS = 500
MAX_DOCUMENT_CHARACTERS = 60_000
_INSTRUCTIONS = (
    "This project's architecture decisions and the constraints that enforce them. Call rules_for before you "
    "write a file, check_edit if in doubt, and validate when you are done. Paths start at the root."
)
_READ_ONLY = ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)

_ToolAnswer = dict[str, Any]


def build_server(root: str, agent: str) -> MCPServer:
    """Return the server for a project. Each tool's docstring is its description for the agent."""
    app = MCPServer("adr-ledger", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tool = app.tool(annotations=_READ_ONLY)
    one_at_a_time = Lock()

    @contextmanager
    def opened() -> Iterator[Project]:
        with one_at_a_time:  # calls run in threads, and the engines keep state
            try:
                yield open_project(root)
            except BaseException as error:  # a panic in a Rust library is no Exception
                raise ToolError(describe_error(error)) from None

    def in_project(paths: list[str] | None) -> tuple[str, ...]:
        return tuple(path_in_project(root, os.path.join(root, path)) for path in paths or ())

    @tool
    def rules_for(paths: list[str]) -> dict[str, Any]:
        """The rules, fixes, reasons and tensions for files or folders, which need not exist yet."""
        with opened() as project:
            return dict(rules_for_paths(project, [os.path.join(root, path) for path in paths or [""]]))

    @tool
    def check_edit(
        path: str,
        content: str | None = None,
        old_string: str | None = None,
        new_string: str | None = None,
        replace_all: bool = False,
    ) -> dict[str, Any]:
        """Judge an edit without making it: give the file's whole new content, or old_string and new_string.
        The decision is `deny`, `ask` (a person must agree) or `clear` (it adds no finding)."""
        with opened() as project:
            edit = {"old_string": old_string, "new_string": new_string, "replace_all": replace_all}
            return _edit_answer(project, agent, os.path.join(root, path), content, edit)

    @tool
    def validate(paths: list[str] | None = None, only: list[str] | None = None) -> dict[str, Any]:
        """Run the built-in checks on the files as they are, and list what needs attention. `paths` and `only`
        (ids of constraints or decisions, or tags) choose constraints. It runs no command."""
        with opened() as project:
            return _validate_answer(project, in_project(paths), tuple(only or ()))

    @tool
    def coverage(paths: list[str] | None = None) -> dict[str, Any]:
        """Which decisions are enforced, which constraints gave evidence, and which source is unwatched."""
        with opened() as project:
            filters = Filters(paths=in_project(paths))
            report = coverage_report(project, current_run(project), filters)
            report["blind_spots"] = [_truncated(spot, "files") for spot in report["blind_spots"]]
            return _truncated(_truncated(report, "blind_spots"), "constraints", MAX_ROWS)

    @app.tool(annotations=_READ_ONLY, description=f"One SQLite SELECT over these tables:\n{schema_text()}")
    def query(sql: str) -> dict[str, Any]:
        with opened() as project:
            found = run_query(project, sql)
            answer = {"columns": found.columns, "rows": found.objects(), "notices": found.notices}
            return _truncated(answer, "rows", MAX_ROWS)

    @tool
    def read_decision(id: str) -> dict[str, Any]:
        """A decision with its prose and its constraints, by its own id or that of one of its constraints."""
        with opened() as project:
            return _decision_answer(project, id)

    @app.tool(name="try", annotations=_READ_ONLY)
    def try_(
        check: str | dict[str, Any] | None = None,
        paths: list[str] | None = None,
        snippet: str | None = None,
        language: str = "",
        show: Literal["syntax", "symbols"] = "syntax",
    ) -> dict[str, Any]:
        """Try a rule before it goes in the ledger. `check` is one check, such as {type: imports, forbid: os},
        or a constraint with its scope and examples; `paths` are the globs to check. It runs no command.
        Or give a `snippet` and its `language`, to see its syntax tree or the symbols that it declares."""
        with opened() as project:
            if check is not None and snippet is None:
                return _try_answer(project, check, in_project(paths))
            if check is not None or snippet is None:
                raise AdrError("give either `check`, or `snippet` and `language`")
            from adr_ledger.query.snippets import symbol_lines, syntax_lines

            lines = syntax_lines(snippet, language) if show == "syntax" else symbol_lines(snippet, language)
            return _truncated({show: lines}, show, MAX_ROWS)

    return app


def _edit_answer(
    project: Project, agent: str, file: str, content: str | None, edit: _ToolAnswer
) -> _ToolAnswer:
    """Judge a file's whole new content, or one replacement in it, as the edit hook would."""
    if (content is None) == (edit["old_string"] is None):
        raise AdrError("give either `content`, or `old_string` and `new_string`")
    if not any(path_below(project.root, name) for name in names_of_file(file)):
        raise AdrError(f"{file} is not a file in the project")
    if content is None:
        apply = partial(content_after, "Edit", edit)
    else:
        apply = partial(content_after, "Write", {"content": content})
    objection, judgements = judge_edits([FileEdit(file, apply)], project.root, agent)
    findings = []
    for judgement in judgements:
        for breach in judgement.breaches:
            findings += [{"constraint": breach.constraint.id, **finding_data(f)} for f in breach.findings]
    permission, reason = objection or ("clear", None)
    return _truncated({"decision": permission, "reason": reason, "findings": findings}, "findings")


def _validate_answer(project: Project, paths: tuple[str, ...], only: tuple[str, ...]) -> _ToolAnswer:
    """Return the summary of a run, and the results that need attention, those that stop first."""
    chosen = Selection(paths, only, skip_commands=project.ledger.has_active_commands)
    run = validate(project, chosen) if paths or only else current_run(project)
    report = as_data(run)
    results = [result for result in report["results"] if result["directive"] != "continue"]
    results.sort(key=lambda result: result["directive"] != "stop")
    for result in results:
        result["findings"] = [finding for finding in result["findings"] if not finding["waived"]]
    answer = {key: report[key] for key in ("directive", "complete", "summary", "notices")}
    answer["coverage"] = phrases.coverage(coverage_of(run))
    answer["caveats"] = phrases.caveats(run)
    answer["results"] = [_truncated(result, "findings") for result in results]
    return _truncated(answer, "results")


def _try_answer(project: Project, check: str | dict[str, Any], paths: tuple[str, ...]) -> _ToolAnswer:
    """Return a draft's result. The SDK hands over a text that happens to be JSON as the value in it."""
    from adr_ledger.query.trial import try_draft, what_was_checked  # loads the ledger's schemas

    text = check if isinstance(check, str) else json.dumps(check, ensure_ascii=False)
    run = try_draft(project, "check", text, paths, may_run_commands=False)
    [result] = as_data(run)["results"]
    result = _truncated(result | {"checked": what_was_checked(run.results[0])}, "checked")
    result["scope"] = _truncated(_truncated(result["scope"], "unread"), "partial")
    return _truncated(result, "findings")


def _decision_answer(project: Project, name: str) -> _ToolAnswer:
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
    data = found.as_data() | {
        "constraints": constraints,
        "document_text": document_text(project.tree, found),
    }
    return _truncated(data, "document_text", MAX_DOCUMENT_CHARACTERS)


def _truncated(data: _ToolAnswer, key: str, limit: int = MAX_LISTED) -> _ToolAnswer:
    """Cut the value under a key to a limit, and say under `KEY_left_out` how much was cut."""
    left_out = len(data[key] or ()) - limit
    if left_out <= 0:
        return data
    return data | {key: data[key][:limit], f"{key}_left_out": left_out}
