"""Answering a query: only the tables that it reads are filled."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.run import Run
from adr_ledger.model.tables import TABLES, QueryResult
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.query import table_rows
from adr_ledger.system import database
from adr_ledger.system.database import MAX_SECONDS, QueryError, Rows

if TYPE_CHECKING:
    from adr_ledger.checks.scanner import Progress

_AFFINITIES = {"text": "TEXT", "json": "TEXT", "integer": "INTEGER", "boolean": "INTEGER", "real": "REAL"}

_SCHEMA = {
    name: f"CREATE TABLE {name} ({', '.join(f'[{c.name}] {_AFFINITIES[c.type]}' for c in table.columns)})"
    for name, table in TABLES.items()
}
# 200 scopes over 50,000 files are ten million rows. Files that are in the same scopes form one group,
# and only the groups are stored with each constraint. Both names hold `scopes`, so reading either fills them.
_SCHEMA["scopes"] = """
    CREATE TABLE scopes_files (file_group INTEGER, path TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE INDEX files_by_group ON scopes_files (file_group);
    CREATE TABLE scopes_constraints (file_group INTEGER, constraint_id TEXT, examined INTEGER,
        PRIMARY KEY (constraint_id, file_group)) WITHOUT ROWID;
    CREATE INDEX constraints_by_group ON scopes_constraints (file_group, examined);
    CREATE VIEW scopes AS SELECT constraint_id, path, examined
        FROM scopes_constraints JOIN scopes_files USING (file_group)
"""
# SQLite builds the index that a join needs, and none for a subquery that it runs for each row.
for _table, _column in (
    ("findings", "constraint_id"),
    ("findings", "path"),
    ("files", "path"),
    ("verdicts", "constraint_id"),
    ("verdicts", "run"),
):
    _SCHEMA[_table] += f"; CREATE INDEX {_table}_by_{_column} ON {_table} ({_column})"


def query(
    project: Project,
    sql: str,
    sources: Sequence[str] = (),
    *,
    run_commands: bool = False,
    seconds: float = MAX_SECONDS,
    progress: "Progress | None" = None,
) -> QueryResult:
    """Answer one SELECT statement, or raise AdrError.

    `sources` are witness files or folders to read the stored runs from, in place of the project's own.
    """
    if not sql.strip("; \t\r\n"):
        raise QueryError("the query is empty; `adr query --tables` shows what it can ask about")
    try:
        names = database.tables_read(sql, _SCHEMA)
    except QueryError as error:
        raise QueryError(f"{error}{_error_hint(str(error), sql)}") from None
    loader = _TableLoader(project, sources, run_commands, progress)
    contents = loader.contents(names)
    return database.run_query(sql, _SCHEMA, contents, seconds)._replace(notices=loader.notices)


class _TableLoader:
    """Builds the rows of the tables that a query reads, and collects notices about them.

    Its imports are local, so that a query about the decisions does not load the checks.
    """

    def __init__(
        self, project: Project, sources: Sequence[str], run_commands: bool, progress: "Progress | None"
    ) -> None:
        self.project = project
        self.sources = sources
        self.run_commands = run_commands
        self.progress = progress
        self.notices: list[str] = []

    @cached_property
    def run(self) -> Run:
        from adr_ledger.pipeline.query.current import current_run

        run = current_run(self.project, run_commands=self.run_commands, progress=self.progress)
        self.notices += run.notices
        return run

    def contents(self, names: list[str]) -> dict[str, Rows]:
        """Return the rows of the named tables."""
        loaders: dict[str, Callable[[], Rows]] = {
            "decisions": lambda: table_rows.decision_rows(self.project.ledger),
            "constraints": lambda: table_rows.constraint_rows(self.run),
            "findings": lambda: table_rows.finding_rows(self.run),
            "files": self._files,
            "waivers": lambda: table_rows.waiver_rows(self.run),
            "denials": self._denials,
        }
        contents = {name: rows() for name, rows in loaders.items() if name in names}
        if "scopes" in names:
            from adr_ledger.pipeline.query.scope_rows import scope_rows

            contents["scopes_files"], contents["scopes_constraints"] = scope_rows(self.project, self.run)
        if "runs" in names or "verdicts" in names:
            contents |= self._history(names)
        local = [name for name in names if name not in ("runs", "verdicts")]
        if self.sources and local:
            self.notices.append(f"--from fills runs and verdicts; from this project came {', '.join(local)}")
        return contents

    def _files(self) -> Rows:
        from adr_ledger.pipeline.query.churn import recent_churn

        churn = recent_churn(self.project)
        self.notices += churn.notices
        return table_rows.file_rows(self.run, churn.commits)

    def _denials(self) -> Rows:
        from adr_ledger.pipeline.denials import denials

        return [
            (d.time, d.constraint, d.path, d.agent, d.conversation, d.findings)
            for d in denials(self.project.root)
        ]

    def _history(self, names: list[str]) -> dict[str, Rows]:
        from adr_ledger.pipeline.past.summaries import past_runs

        runs, notices = past_runs(self.project, self.sources, self.progress)
        self.notices += notices
        if not runs and not notices:
            self.notices.append("there is no stored run; `adr validate` writes one, and --from reads others")
        tables = {"runs": table_rows.run_rows, "verdicts": table_rows.verdict_rows}
        return {name: rows(runs) for name, rows in tables.items() if name in names}


def _error_hint(message: str, sql: str) -> str:
    """Return advice to append to SQLite's error, which has the same code for all of these."""
    if reserved := re.fullmatch(r'near "(constraint|commit)": syntax error', message, re.IGNORECASE):
        return f"; that word is reserved in SQL, so the column is `{reserved[1].lower()}_id`"
    if message.startswith("no such table: "):
        return did_you_mean(message.split(": ", 1)[1], TABLES) or f"; the tables are {', '.join(TABLES)}"
    if message.startswith("no such column: "):
        columns = [c.name for name, table in TABLES.items() if name in sql.lower() for c in table.columns]
        wanted = message.split(": ", 1)[1].rpartition(".")[2]
        others = [name for name in columns if name != wanted]
        return did_you_mean(wanted, others) or "; `adr query --tables` lists them"
    return ""
