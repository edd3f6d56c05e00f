"""`adr query`: fills the tables that a query reads, and answers it."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from adr_ledger.formats.dates import days_until
from adr_ledger.model import globs
from adr_ledger.model.coverage import coverage_of, folder_of, targeted_paths
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.extensions import is_source
from adr_ledger.model.ledger import Gate, Waiver
from adr_ledger.model.outcome import WHOLE_SCOPE
from adr_ledger.model.results import Result, Run
from adr_ledger.model.verdict import WITH_EVIDENCE
from adr_ledger.query.current import current_run, recent_churn
from adr_ledger.query.denials import denials
from adr_ledger.query.past_runs import PastRun, past_runs
from adr_ledger.query.tables import MAX_SECONDS, TABLES, QueryError, QueryResult, Rows
from adr_ledger.run.execution import prepare
from adr_ledger.run.project import Project
from adr_ledger.source.scanner import Progress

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
    progress: Progress | None = None,
) -> QueryResult:
    """Answer one SELECT statement, or raise AdrError.

    `sources` are witness files or folders to read the stored runs from, in place of the project's own.
    """
    from adr_ledger.query.database import run_query, tables_read  # SQLite is slow to load

    if not sql.strip("; \t\r\n"):
        raise QueryError("the query is empty; `adr query --tables` shows what it can ask about")
    try:
        names = tables_read(sql, _SCHEMA)
    except QueryError as error:
        raise QueryError(f"{error}{_error_hint(str(error), sql)}") from None
    contents, notices = _load_tables(project, names, sources, run_commands, progress)
    return run_query(sql, _SCHEMA, contents, seconds)._replace(notices=notices)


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


def _load_tables(
    project: Project, names: list[str], sources: Sequence[str], run_commands: bool, progress: Progress | None
) -> tuple[dict[str, Rows], list[str]]:
    """Return the rows of the named tables, and notices about them."""
    notices: list[str] = []

    @cache
    def run() -> Run:
        current = current_run(project, run_commands=run_commands, progress=progress)
        notices.extend(current.notices)
        return current

    def files() -> Rows:
        churn = recent_churn(project)
        notices.extend(churn.notices)
        return _file_rows(run(), churn.commits)

    loaders: dict[str, Callable[[], Rows]] = {
        "decisions": lambda: [_row("decisions", d.as_data()) for d in project.ledger.decisions.values()],
        "enforcement": lambda: _enforcement_rows(run()),
        "constraints": lambda: _constraint_rows(run()),
        "findings": lambda: _finding_rows(run()),
        "files": files,
        "waivers": lambda: _waiver_rows(run()),
        "denials": lambda: denials(project.root),  # a Denial's fields are the columns
    }
    contents = {name: rows() for name, rows in loaders.items() if name in names}
    if "scopes" in names:
        contents["scopes_files"], contents["scopes_constraints"] = _scope_rows(project, run())
    history = {"runs": _run_rows, "verdicts": _verdict_rows}
    if history.keys() & names:
        past, left_out = past_runs(project, sources, progress)
        notices += left_out
        if not past and not left_out:
            notices.append("there is no stored run; `adr validate` writes one, and --from reads others")
        contents |= {name: rows(past) for name, rows in history.items() if name in names}
    local = [name for name in names if name not in history]
    if sources and local:
        notices.append(f"--from fills runs and verdicts; from this project came {', '.join(local)}")
    return contents, notices


def _enforcement_rows(run: Run) -> Rows:
    unenforced = set(coverage_of(run).unenforced_decisions)
    constraints = Counter(result.constraint.decision for result in run.results)
    for decision in run.ledger.accepted:
        yield decision.id, constraints[decision.id], decision.id not in unenforced


def _constraint_rows(run: Run) -> Rows:
    for result in run.results:
        constraint, reading = result.constraint, result.reading
        has_evidence = result.verdict in WITH_EVIDENCE
        live = len(result.live_findings)
        derived = {
            "directive": result.directive,
            "proven": result.proven,
            "gated": bool(constraint.gates),
            "evidence": has_evidence,
            "basis": result.basis if has_evidence else None,
            "check_type": ",".join(dict.fromkeys(constraint.gate_types)) or None,
            "files": result.outcome.evidence.files,
            "findings": live,
            "covered": len(result.outcome.findings) - live,
            "counts": reading and reading.counts,
            "drift": reading and reading.drift,
            "toward": reading and reading.toward,
        }
        yield _row("constraints", constraint._asdict() | result._asdict() | derived)


def _finding_rows(run: Run) -> Rows:
    for result in run.results:
        name, decision = result.constraint.id, result.constraint.decision
        for f in result.outcome.findings:
            yield name, decision, f.path, f.line, f.column, f.message, bool(f.covered), f.covered or None


def _file_rows(run: Run, commits: Iterable[Sequence[str]]) -> Rows:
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
    targeted = targeted_paths(run.results)
    for path in run.paths:
        source = is_source(path)
        extension = posixpath.splitext(path)[1][1:].lower()
        yield (
            path,
            folder_of(path),
            extension,
            examined_by[path],
            changes[path],
            source,
            source and path in targeted,
        )


def _waiver_rows(run: Run) -> Rows:
    for result in run.results:
        name, decision = result.constraint.id, result.constraint.decision
        waived = Counter(finding.path for finding in result.outcome.findings if finding.covered == "waiver")
        for waiver in result.constraint.waivers:
            days_left = days_until(waiver.expires, run.time[:10])
            expired = days_left < 0
            count = 0 if expired else _count_waived(result, waiver, waived)
            stated = (_json_cell(waiver.paths), waiver.reason, waiver.owner, waiver.expires)
            yield name, decision, *stated, days_left, expired, count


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


def _run_rows(past: Iterable[PastRun]) -> Rows:
    for r in past:
        yield r.id, r.project, r.time, r.commit, r.dirty, r.complete, r.directive, r.signer, r.tool, r.path


def _verdict_rows(past: Iterable[PastRun]) -> Rows:
    for run in past:
        for v in run.verdicts:
            basis = v.basis if v.verdict in WITH_EVIDENCE else None
            judgement = (v.constraint, v.decision, v.kind, v.verdict, v.directive, basis, v.proven)
            counts = _json_cell(v.counts)
            yield run.id, run.project, run.time, *judgement, v.files, v.findings, counts, v.claim


def _scope_rows(project: Project, run: Run) -> tuple[Rows, Rows]:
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
        constraint = result.constraint
        if constraint.active:
            gates = constraint.gates
            if not gates and constraint.scope:  # an ungated constraint has its files too
                gates = [Gate({"type": "files"}, constraint.scope)]
            in_scope = sum({bit_of(prepare(constraint, *gate, context).job.paths) for gate in gates})
            examined = bit_of(result.outcome.evidence.digests) if result.verdict in WITH_EVIDENCE else 0
            constraints.append((constraint.id, in_scope, examined))
    groups = {mask: number for number, mask in enumerate(dict.fromkeys(masks.values()))}
    files = [(groups[mask], path) for path, mask in sorted(masks.items())]
    memberships = (
        (number, name, bool(mask & examined))
        for name, in_scope, examined in constraints
        for mask, number in groups.items()
        if mask & (in_scope | examined)
    )
    return files, memberships


def _row(table: str, fields: Mapping[str, Any]) -> list[Any]:
    """Return the fields that the table's columns are named after, in their order."""
    columns = TABLES[table].columns
    return [_json_cell(fields[name]) if kind == "json" else fields[name] for name, kind, _ in columns]


def _json_cell(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)
