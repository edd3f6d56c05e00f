"""The MCP server. Each call opens the project anew, so that it sees the edits made since the last."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from adr_ledger import __version__
from adr_ledger.agents import mcp_answers
from adr_ledger.agents.claude_protocol import describe_error
from adr_ledger.agents.rules import rules_for_paths
from adr_ledger.model.coverage import Filters
from adr_ledger.model.tables import schema_text
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.pipeline.selection import path_in_project

_INSTRUCTIONS = (
    "This project's architecture decisions and the constraints that enforce them. Call rules_for before you "
    "write a file, check_edit if in doubt, and validate when you are done. Paths start at the root."
)
_READ_ONLY = ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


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
            return mcp_answers.edit_answer(project, agent, os.path.join(root, path), content, edit)

    @tool
    def validate(paths: list[str] | None = None, only: list[str] | None = None) -> dict[str, Any]:
        """Run the built-in checks on the files as they are, and list what needs attention. `paths` and `only`
        (ids of constraints or decisions, or tags) choose constraints. It runs no command."""
        with opened() as project:
            return mcp_answers.validate_answer(project, in_project(paths), tuple(only or ()))

    @tool
    def coverage(paths: list[str] | None = None) -> dict[str, Any]:
        """Which constraints are gated and gave evidence, and which files nothing examines."""
        with opened() as project:
            return mcp_answers.coverage_answer(project, Filters(paths=in_project(paths)))

    @app.tool(annotations=_READ_ONLY, description=f"One SQLite SELECT over these tables:\n{schema_text()}")
    def query(sql: str) -> dict[str, Any]:
        with opened() as project:
            return mcp_answers.query_answer(project, sql)

    @tool
    def read_decision(id: str) -> dict[str, Any]:
        """A decision with its prose and its constraints, by its own id or that of one of its constraints."""
        with opened() as project:
            return mcp_answers.decision_answer(project, id)

    return app
