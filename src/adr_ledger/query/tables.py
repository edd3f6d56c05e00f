"""The tables that `adr query` offers, and the read-only SQLite database that holds them."""

import math
import sqlite3
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from typing import Final, Literal, NamedTuple

from adr_ledger.formats.text import well_formed
from adr_ledger.model.errors import AdrError

SqlValue = str | int | float | None
ColumnType = Literal["text", "integer", "real", "boolean", "json"]  # SQLite holds 0 or 1, and JSON as text


class Column(NamedTuple):
    name: str
    type: ColumnType
    meaning: str


class Table(NamedTuple):
    row: str  # what one row is
    columns: tuple[Column, ...]


class QueryResult(NamedTuple):
    columns: Sequence[str]  # no two are equal
    rows: Sequence[Sequence[SqlValue]]
    notices: Sequence[str] = ()

    def objects(self) -> list[dict[str, SqlValue]]:
        """Return each row as a mapping from column names to values."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def _table(row: str, **columns: tuple[ColumnType, str]) -> Table:
    return Table(row, tuple(Column(name, *described) for name, described in columns.items()))


# `constraint` and `commit` are reserved words in SQL, so those columns end in `_id`.
_CONSTRAINT: Final = ("text", "The constraint's id.")
_DECISION: Final = ("text", "The id of the decision that it comes from.")
_KIND: Final = ("text", "`hard` or `tension`.")
_VERDICT: Final = ("text", "Such as `passed`, `violated` or `ungated`.")
_DIRECTIVE: Final = ("text", "`continue`, `rectify` or `stop`.")
_BASIS: Final = (
    "text",
    "`recomputable`, `asserted` (a command) or `attested` (a review); null with no evidence.",
)
_PROVEN: Final = ("boolean", "Whether a bad example showed that the check can fire.")
_FILES: Final = ("integer", "How many files were examined.")
_COUNTS: Final = ("json", "A tension's count for each measured pole.")
_PATH: Final = ("text", "The file, from the root.")
_PROJECT: Final = ("text", "The project's name.")
_TIME: Final = ("text", "When, in UTC, as `2027-01-31T10:00:00Z`.")

TABLES = {
    "decisions": _table(
        "One row for each decision.",
        id=("text", "As it was typed."),
        title=("text", "The decision in one line."),
        status=("text", "The status in effect: `superseded` once an accepted decision supersedes it."),
        date=("text", "When it was decided."),
        review_by=("text", "When it is due for another look."),
        deciders=("json", "A list of names."),
        tags=("json", "A list of tags."),
        supersedes=("json", "A list of ids."),
        superseded_by=("json", "A list of ids."),
        amends=("json", "A list of ids."),
        context=("text", "What led to it."),
        decision=("text", "What was decided."),
        consequences=("text", "What follows from it."),
        document=("text", "The file with its prose, if it has one."),
        path=("text", "The file that declares it."),
    ),
    "constraints": _table(
        "One row for each constraint, active or not, with today's verdict.",
        id=_CONSTRAINT,
        decision=_DECISION,
        kind=_KIND,
        verdict=_VERDICT,
        directive=_DIRECTIVE,
        reason=("text", "Why there is no evidence, or which run a command's result comes from."),
        rule=("text", "The rule in words."),
        fix=("text", "The advice shown beside a finding."),
        active=("boolean", "Whether its decision is accepted."),
        gated=("boolean", "Whether it has a check or a measure."),
        evidence=("boolean", "Whether the gate ran and examined something."),
        basis=_BASIS,
        proven=_PROVEN,
        check_type=("text", "The type of its check, or those of its measures joined by a comma."),
        files=_FILES,
        findings=("integer", "How many findings no waiver or baseline covers."),
        covered=("integer", "How many findings a waiver or the baseline covers."),
        counts=_COUNTS,
        reference=("json", "The counts last accepted."),
        drift=("real", "How far the counts have moved: points with two measures, percent with one."),
        toward=("text", "The pole that it has drifted toward."),
        tags=("json", "A list of its tags and its decision's."),
        stages=("json", "A list of the stages that it runs in."),
        controls=("json", "A list of control ids."),
        path=("text", "The file that declares it."),
        line=("integer", "Where in that file."),
    ),
    "findings": _table(
        "One row for each of today's findings, covered or not.",
        constraint_id=_CONSTRAINT,
        decision=_DECISION,
        path=("text", "The file, or `.` for a finding about the whole scope."),
        line=("integer", "From 1; null for a finding about a whole file."),
        column=("integer", "From 1, in characters."),
        message=("text", "What was found."),
        waived=("boolean", "Whether a waiver or the baseline covers it."),
        covered_by=("text", "`waiver`, `baseline` or null."),
    ),
    "files": _table(
        "One row for each file outside the ledger's own folders.",
        path=_PATH,
        folder=("text", "Its folder; `.` for the root."),
        extension=("text", "In lower case, with no dot; empty if it has none."),
        examined_by=("integer", "How many gates examined its content and gave evidence."),
        commits=("integer", "How many of the recent commits touched it."),
    ),
    "scopes": _table(
        "One row for each file in each active constraint's scope.",
        constraint_id=_CONSTRAINT,
        path=_PATH,
        examined=("boolean", "Whether that constraint's gate examined its content and gave evidence."),
    ),
    "waivers": _table(
        "One row for each waiver, expired or not.",
        constraint_id=_CONSTRAINT,
        decision=_DECISION,
        paths=("json", "A list of globs."),
        reason=("text", "Why it was granted."),
        owner=("text", "Who answers for it."),
        expires=("text", "The last day that it holds."),
        days_left=("integer", "0 on that day, and negative after it."),
        expired=("boolean", "Whether that day has passed."),
        findings=("integer", "How many of today's findings it covers; null if that is not known."),
    ),
    "runs": _table(
        "One row for each stored run.",
        id=("text", "The run id."),
        project=_PROJECT,
        time=_TIME,
        commit_id=("text", "The commit that was checked out."),
        dirty=("boolean", "Whether the files differed from that commit."),
        complete=("boolean", "Whether it was made with no selection."),
        directive=_DIRECTIVE,
        signer=("text", "The key that the witness names, not verified here; null if it is unsigned."),
        tool=("text", "The version that made it."),
        path=("text", "The witness file."),
    ),
    "verdicts": _table(
        "One row for each constraint in each stored run.",
        run=("text", "The run id."),
        project=_PROJECT,
        time=_TIME,
        constraint_id=_CONSTRAINT,
        decision=_DECISION,
        kind=_KIND,
        verdict=_VERDICT,
        directive=_DIRECTIVE,
        basis=_BASIS,
        proven=_PROVEN,
        files=_FILES,
        findings=("integer", "How many findings there were, covered or not."),
        counts=_COUNTS,
        claim=("text", "The claim id."),
    ),
    "denials": _table(
        "One row for each constraint or grant that made the hook deny an agent's edit on this machine.",
        time=_TIME,
        constraint_id=("text", "The constraint that the edit broke; null if a grant denied it."),
        path=_PATH,
        agent=("text", "The agent's name."),
        conversation=("text", "The id of the conversation."),
        findings=("integer", "How many findings the edit would have added."),
    ),
}


def schema_text() -> str:
    """Return one line for each table, with its name and its columns."""
    return "\n".join(f"{name}({', '.join(c.name for c in table.columns)})" for name, table in TABLES.items())


MAX_SECONDS = 10
MAX_ROWS = 1_000_000
MAX_ANSWER_CHARACTERS = 100_000_000
MAX_VALUE_BYTES = 8_000_000
MAX_MEMORY_BYTES = 512_000_000
MAX_SQL_CHARACTERS = 100_000

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_FUNCTION)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_ONLY_SELECT = "a query can only read these tables: give one SELECT statement"
_STEPS_BETWEEN_CLOCKS = 10_000
_GRACE_SECONDS = 0.5

Rows = Iterable[Sequence[SqlValue]]


class QueryError(AdrError):
    """Raised for a query that is wrong, forbidden or too costly."""


def tables_read(sql: str, schema: Mapping[str, str]) -> list[str]:
    """Return the tables and views that a query reads. `schema` has the script that creates each.

    They are those without which it does not compile. SQLite's authorizer cannot tell this, since it hears
    nothing of a table that is only joined with USING.
    """
    if len(sql) > MAX_SQL_CHARACTERS:
        raise QueryError(f"a query can be at most {MAX_SQL_CHARACTERS:,} characters long")
    if error := _compile_error(sql, schema.values()):
        raise error
    mentioned = [name for name in schema if name in sql.lower()]
    needed = []
    for name in mentioned:
        if _compile_error(sql, [schema[other] for other in mentioned if other != name]):
            needed.append(name)
    return needed


def run_query(
    sql: str, schema: Mapping[str, str], contents: Mapping[str, Rows], seconds: float
) -> QueryResult:
    """Fill a new database with `contents`, and then give the query `seconds` to finish."""
    database = _open_database(schema.values())
    try:
        for table, rows in contents.items():
            placeholders = ",".join("?" for _ in database.execute(f"SELECT * FROM {table}").description)
            database.executemany(f"INSERT INTO {table} VALUES ({placeholders})", map(_storable_row, rows))
        database.commit()
    except MemoryError:
        database.close()
        raise QueryError(f"the tables need more than {MAX_MEMORY_BYTES // 10**6} MB") from None
    _make_read_only(database)
    deadline = time.monotonic() + seconds
    database.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCKS)
    future: Future[QueryResult] = Future()

    def work() -> None:
        try:
            with closing(database):
                result = _fetch_result(database.execute(sql))
            future.set_result(result)
        except Exception as error:
            future.set_exception(error)

    # SQLite looks at no clock inside one function call, and Python hears no Ctrl-C inside SQLite.
    # An executor would wait for such a call at exit, so this is a daemon thread.
    threading.Thread(target=work, daemon=True).start()
    try:
        return future.result(seconds + _GRACE_SECONDS)
    except (TimeoutError, sqlite3.Error, MemoryError) as error:
        was_interrupted = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT
        if was_interrupted or isinstance(error, TimeoutError):
            raise QueryError(
                f"the query took more than {seconds:g} s; narrow it, or raise --timeout"
            ) from None
        raise _query_error(error) from None


def _open_database(scripts: Iterable[str]) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.text_factory = lambda data: data.decode(errors="backslashreplace")
    # A large sort would otherwise spill into a temporary file.
    database.executescript(f"PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = {MAX_MEMORY_BYTES};")
    database.executescript(";".join(scripts))
    return database


def _make_read_only(database: sqlite3.Connection) -> None:
    # The first use of these declares a table, which the authorizer would take for a write.
    database.execute("SELECT * FROM json_each('[]'), json_tree('[]')").fetchall()
    database.execute("PRAGMA query_only = ON")
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    database.set_authorizer(_authorize)


def _authorize(action: int, first: str | None, second: str | None, *place: str | None) -> int:
    is_unsafe = action == sqlite3.SQLITE_FUNCTION and (second or "").lower() in _UNSAFE_FUNCTIONS
    return sqlite3.SQLITE_OK if action in _READING and not is_unsafe else sqlite3.SQLITE_DENY


def _compile_error(sql: str, scripts: Iterable[str]) -> QueryError | None:
    with closing(_open_database(scripts)) as database:
        _make_read_only(database)
        try:
            database.execute(f"EXPLAIN {sql}")
        except (sqlite3.Error, ValueError, MemoryError) as error:
            return _query_error(error)
    return None


def _query_error(error: Exception) -> QueryError:
    """Put an error of SQLite's in words that say what the user can do."""
    message = str(error)
    if isinstance(error, MemoryError):
        return QueryError(f"the query needs more than {MAX_MEMORY_BYTES // 10**6} MB; narrow it")
    if isinstance(error, UnicodeError):
        return QueryError("the query is not valid UTF-8")
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
        return QueryError(f"a value in a query can be at most {MAX_VALUE_BYTES // 10**6} MB")
    # Python's sqlite3 gives some of these refusals no error code of their own.
    is_refusal = any(words in message for words in ("authoriz", "one statement", "readonly", "cannot modify"))
    return QueryError(_ONLY_SELECT if is_refusal else message)


def _fetch_result(cursor: sqlite3.Cursor) -> QueryResult:
    """Read all the rows, and raise QueryError as soon as they pass a limit."""
    if cursor.description is None:
        raise QueryError(_ONLY_SELECT)
    rows, size = list[Sequence[SqlValue]](), 0
    for row in cursor:
        for value in row:
            if type(value) is str:
                size += len(value)
            elif type(value) is bytes or (type(value) is float and math.isinf(value)):
                row = tuple(map(_json_safe, row))
                size += len(str(value))
            else:
                size += 8
        rows.append(row)
        if len(rows) > MAX_ROWS or size > MAX_ANSWER_CHARACTERS:
            limits = f"{MAX_ROWS:,} rows and {MAX_ANSWER_CHARACTERS:,} characters"
            raise QueryError(f"an answer can have at most {limits}; add a WHERE or a LIMIT")
    return QueryResult(_unique_names([column[0] for column in cursor.description]), rows)


def _json_safe(value: SqlValue | bytes) -> SqlValue:
    """Return bytes and infinity as text, since JSON has neither."""
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _unique_names(names: list[str]) -> list[str]:
    """Number the columns that share a name, as a JSON object would keep only the last of them."""
    taken: dict[str, None] = {}
    for name in names:
        candidate, number = name, 1
        while candidate in taken or (number > 1 and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        taken[candidate] = None
    return list(taken)


def _storable_row(row: Sequence[SqlValue]) -> Sequence[SqlValue]:
    """Return the row with its text as valid Unicode, which is all that SQLite takes."""
    return [value if type(value) is not str or value.isascii() else _as_unicode(value) for value in row]


def _as_unicode(text: str) -> str:
    try:
        return well_formed(text)
    except UnicodeError:  # half of a surrogate pair, which JSON can spell
        return text.encode(errors="backslashreplace").decode()
