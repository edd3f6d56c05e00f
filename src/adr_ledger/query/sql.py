"""Answering a query: only the tables that it reads are filled."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from adr_ledger.checks.base import Context
from adr_ledger.formats.dates import days_until
from adr_ledger.model import globs
from adr_ledger.model.coverage import folder_of
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import Constraint, Gate, Ledger, Waiver
from adr_ledger.model.outcome import WHOLE_SCOPE
from adr_ledger.model.results import Result, Run
from adr_ledger.model.verdict import WITH_EVIDENCE
from adr_ledger.query import tables as database
from adr_ledger.query.tables import MAX_SECONDS, TABLES, QueryError, QueryResult, Rows
from adr_ledger.run.execution import prepare
from adr_ledger.run.project import Project

if TYPE_CHECKING:
    from adr_ledger.query.past_runs import PastRun
    from adr_ledger.source.scanner import Progress


def _json_cell(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def decision_rows(ledger: Ledger) -> Rows:
    """Yield the rows of `decisions`, whose columns are named after the fields of a Decision."""
    columns = TABLES["decisions"].columns
    for decision in ledger.decisions.values():
        fields = decision._asdict()
        yield [_json_cell(fields[name]) if kind == "json" else fields[name] for name, kind, _ in columns]


def constraint_rows(run: Run) -> Rows:
    for result in run.results:
        constraint, reading = result.constraint, result.reading
        has_evidence = result.verdict in WITH_EVIDENCE
        live = len(result.live_findings)
        counts = drift = toward = None
        if reading:
            counts, drift, toward = reading.counts, reading.drift, reading.toward
        yield (
            constraint.id,
            constraint.decision,
            constraint.kind,
            result.verdict,
            result.directive,
            result.reason,
            constraint.rule,
            constraint.fix,
            constraint.active,
            bool(constraint.gates),
            has_evidence,
            result.basis if has_evidence else None,
            result.proven,
            ",".join(dict.fromkeys(constraint.gate_types)) or None,
            result.outcome.evidence.files,
            live,
            len(result.outcome.findings) - live,
            _json_cell(counts),
            _json_cell(constraint.reference),
            drift,
            toward,
            _json_cell(constraint.tags),
            _json_cell(constraint.stages),
            _json_cell(constraint.controls),
            constraint.path,
            constraint.line,
        )


def finding_rows(run: Run) -> Rows:
    for result in run.results:
        name, decision = result.constraint.id, result.constraint.decision
        for f in result.outcome.findings:
            yield name, decision, f.path, f.line, f.column, f.message, bool(f.covered), f.covered or None


def file_rows(run: Run, commits: Iterable[Sequence[str]]) -> Rows:
    # Constraints with equal scopes share one mapping, which is walked once.
    mappings = [r.outcome.evidence.digests for r in run.results if r.verdict in WITH_EVIDENCE]
    uses = Counter(map(id, mappings))
    examined_by = Counter[str]()
    for key, mapping in {id(mapping): mapping for mapping in mappings}.items():
        if uses[key] == 1:
            examined_by.update(mapping.keys())  # Counter counts keys in C, but adds counts in Python
        else:
            examined_by.update(dict.fromkeys(mapping, uses[key]))
    changes = Counter(path for commit in commits for path in commit)
    for path in run.paths:
        extension = posixpath.splitext(path)[1][1:].lower()
        yield path, folder_of(path), extension, examined_by[path], changes[path]


def waiver_rows(run: Run) -> Rows:
    for result in run.results:
        name, decision = result.constraint.id, result.constraint.decision
        waived = Counter(finding.path for finding in result.outcome.findings if finding.covered == "waiver")
        for waiver in result.constraint.waivers:
            days_left = days_until(waiver.expires, run.time[:10])
            expired = days_left < 0
            count = 0 if expired else _count_waived(result, waiver, waived)
            paths = _json_cell(waiver.paths)
            yield (
                name,
                decision,
                paths,
                waiver.reason,
                waiver.owner,
                waiver.expires,
                days_left,
                expired,
                count,
            )


def _count_waived(result: Result, waiver: Waiver, waived: Counter[str]) -> int | None:
    """Return how many of the `waived` findings, counted by path, this waiver covers; None if unknown."""
    # A command's last result does not say which waiver covered which finding.
    if result.verdict not in WITH_EVIDENCE or (result.claim and result.outcome.findings):
        return None
    matches = globs.matcher(waiver.paths)
    count = sum(waived[path] for path in waived if path != WHOLE_SCOPE and matches(path))
    if WHOLE_SCOPE in waived and all(map(matches, result.outcome.evidence.digests)):
        count += waived[WHOLE_SCOPE]
    return count


def run_rows(past: Iterable["PastRun"]) -> Rows:
    for r in past:
        yield r.id, r.project, r.time, r.commit, r.dirty, r.complete, r.directive, r.signer, r.tool, r.path


def verdict_rows(past: Iterable["PastRun"]) -> Rows:
    for run in past:
        for v in run.verdicts:
            basis = v.basis if v.verdict in WITH_EVIDENCE else None
            judgement = (v.constraint, v.decision, v.kind, v.verdict, v.directive, basis, v.proven)
            yield (
                run.id,
                run.project,
                run.time,
                *judgement,
                v.files,
                v.findings,
                _json_cell(v.counts),
                v.claim,
            )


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
        from adr_ledger.query.current import current_run

        run = current_run(self.project, run_commands=self.run_commands, progress=self.progress)
        self.notices += run.notices
        return run

    def contents(self, names: list[str]) -> dict[str, Rows]:
        """Return the rows of the named tables."""
        loaders: dict[str, Callable[[], Rows]] = {
            "decisions": lambda: decision_rows(self.project.ledger),
            "constraints": lambda: constraint_rows(self.run),
            "findings": lambda: finding_rows(self.run),
            "files": self._files,
            "waivers": lambda: waiver_rows(self.run),
            "denials": self._denials,
        }
        contents = {name: rows() for name, rows in loaders.items() if name in names}
        if "scopes" in names:
            contents["scopes_files"], contents["scopes_constraints"] = scope_rows(self.project, self.run)
        if "runs" in names or "verdicts" in names:
            contents |= self._history(names)
        local = [name for name in names if name not in ("runs", "verdicts")]
        if self.sources and local:
            self.notices.append(f"--from fills runs and verdicts; from this project came {', '.join(local)}")
        return contents

    def _files(self) -> Rows:
        from adr_ledger.query.current import recent_churn

        churn = recent_churn(self.project)
        self.notices += churn.notices
        return file_rows(self.run, churn.commits)

    def _denials(self) -> Rows:
        from adr_ledger.query.denials import denials

        return [
            (d.time, d.constraint, d.path, d.agent, d.conversation, d.findings)
            for d in denials(self.project.root)
        ]

    def _history(self, names: list[str]) -> dict[str, Rows]:
        from adr_ledger.query.past_runs import past_runs

        runs, notices = past_runs(self.project, self.sources, self.progress)
        self.notices += notices
        if not runs and not notices:
            self.notices.append("there is no stored run; `adr validate` writes one, and --from reads others")
        tables = {"runs": run_rows, "verdicts": verdict_rows}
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


def scope_rows(project: Project, run: Run) -> tuple[Rows, Rows]:
    """Return the rows (group, path) and (group, constraint, examined).

    A group is the files that are in the same scopes and were examined by the same gates. Each distinct
    set of files gets one bit, so the files of a group are those with the same mask of bits.
    """
    context = project.context()
    bits: dict[int, int] = {}  # by the id of a set of files, which many constraints share
    kept_alive = []  # so that no id is used twice
    masks: defaultdict[str, int] = defaultdict(int)

    def bit_of(paths: Iterable[str]) -> int:
        if id(paths) not in bits:
            bit = bits[id(paths)] = 1 << len(bits)
            kept_alive.append(paths)
            for path in paths:
                masks[path] |= bit
        return bits[id(paths)]

    constraints = []
    for result in run.results:
        if result.constraint.active:
            in_scope = sum({bit_of(paths) for paths in _paths_in_scopes(result.constraint, context)})
            examined = bit_of(result.outcome.evidence.digests) if result.verdict in WITH_EVIDENCE else 0
            constraints.append((result.constraint.id, in_scope, examined))
    groups = {mask: number for number, mask in enumerate(dict.fromkeys(masks.values()))}
    files = [(groups[mask], path) for path, mask in sorted(masks.items())]
    memberships = (
        (number, name, bool(mask & examined))
        for name, in_scope, examined in constraints
        for mask, number in groups.items()
        if mask & (in_scope | examined)
    )
    return files, memberships


def _paths_in_scopes(constraint: Constraint, context: Context) -> list[tuple[str, ...]]:
    """Return the files of each gate's scope, or of the constraint's own if it has no gate."""
    gates = constraint.gates
    if not gates and constraint.scope:
        gates = [Gate({"type": "files"}, constraint.scope)]
    return [prepare(constraint, spec, scope, context).job.paths for spec, scope in gates]
