"""The read-only SQLite database that runs one query within the limits."""

import math
import sqlite3
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing

from adr_ledger.formats.text import well_formed
from adr_ledger.query import tables
from adr_ledger.query.tables import QueryError, QueryResult, Rows, SqlValue

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_FUNCTION)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_ONLY_SELECT = "a query can only read these tables: give one SELECT statement"
_STEPS_BETWEEN_CLOCKS = 10_000
_GRACE_SECONDS = 0.5


def tables_read(sql: str, schema: Mapping[str, str]) -> list[str]:
    """Return the tables and views that a query reads. `schema` has the script that creates each.

    They are those without which it does not compile. SQLite's authorizer cannot tell this, since it is
    not called for a table that is only joined with USING.
    """
    if len(sql) > tables.MAX_SQL_CHARACTERS:
        raise QueryError(f"a query can be at most {tables.MAX_SQL_CHARACTERS:,} characters long")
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
        raise QueryError(f"the tables need more than {tables.MAX_MEMORY_BYTES // 10**6} MB") from None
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

    # One long call of an SQL function escapes both the deadline and Ctrl-C, so the query gets a thread.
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
    database.executescript(f"PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = {tables.MAX_MEMORY_BYTES};")
    database.executescript(";".join(scripts))
    return database


def _make_read_only(database: sqlite3.Connection) -> None:
    # The first use of these declares a table, which the authorizer would take for a write.
    database.execute("SELECT * FROM json_each('[]'), json_tree('[]')").fetchall()
    database.execute("PRAGMA query_only = ON")
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, tables.MAX_VALUE_BYTES)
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
        return QueryError(f"the query needs more than {tables.MAX_MEMORY_BYTES // 10**6} MB; narrow it")
    if isinstance(error, UnicodeError):
        return QueryError("the query is not valid UTF-8")
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
        return QueryError(f"a value in a query can be at most {tables.MAX_VALUE_BYTES // 10**6} MB")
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
        if len(rows) > tables.MAX_ROWS or size > tables.MAX_ANSWER_CHARACTERS:
            limits = f"{tables.MAX_ROWS:,} rows and {tables.MAX_ANSWER_CHARACTERS:,} characters"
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
