"""An SQLite database in memory that answers one question, and can read and write nothing else."""

import math
import sqlite3
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing

from adr_ledger.formats.text import well_formed
from adr_ledger.model.errors import AdrError
from adr_ledger.model.tables import Answer, Value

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

Rows = Iterable[Sequence[Value]]


class QueryError(AdrError):
    pass


def names_read(sql: str, schema: Mapping[str, str]) -> list[str]:
    """The tables and views without which the query does not compile. `schema` has each one's script.

    The authorizer cannot tell this: it hears nothing of a table that is only joined with USING.
    """
    if len(sql) > MAX_SQL_CHARACTERS:
        raise QueryError(f"a query can be at most {MAX_SQL_CHARACTERS:,} characters long")
    if error := _compile(sql, schema.values()):
        raise error
    mentioned = [name for name in schema if name in sql.lower()]
    return [name for name in mentioned if _compile(sql, (schema[n] for n in mentioned if n != name))]


def answer(sql: str, schema: Mapping[str, str], contents: Mapping[str, Rows], seconds: float) -> Answer:
    """The time limit starts once the tables are filled."""
    database = _open(schema.values())
    try:
        for table, rows in contents.items():
            width = len(database.execute(f"SELECT * FROM {table}").description)
            database.executemany(
                f"INSERT INTO {table} VALUES ({','.join('?' * width)})", map(_storable, rows)
            )
        database.commit()
    except MemoryError:
        database.close()
        raise QueryError(f"the tables need more than {MAX_MEMORY_BYTES // 10**6} MB") from None
    _lock(database)
    deadline, ended = time.monotonic() + seconds, list[Answer | Exception]()
    database.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCKS)

    def work() -> None:
        with closing(database):
            try:
                ended.append(_fetch(database.execute(sql)))
            except Exception as error:
                ended.append(error)

    # SQLite looks at no clock inside one function call, and Python hears no Ctrl-C inside SQLite.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds + _GRACE_SECONDS)
    if ended and isinstance(ended[0], Answer):
        return ended[0]
    if not ended or getattr(ended[0], "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
        raise QueryError(f"the query took more than {seconds:g} s; narrow it, or raise --timeout")
    error = ended[0]
    assert isinstance(error, Exception)
    raise _explained(error) if isinstance(error, sqlite3.Error | MemoryError) else error


def _open(scripts: Iterable[str]) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.text_factory = lambda data: data.decode(errors="backslashreplace")
    # A large sort would otherwise spill into a temporary file.
    database.executescript(f"PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = {MAX_MEMORY_BYTES};")
    database.executescript(";".join(scripts))
    return database


def _lock(database: sqlite3.Connection) -> None:
    # The first use of these declares a table, which the authorizer would take for a write.
    database.execute("SELECT * FROM json_each('[]'), json_tree('[]')").fetchall()
    database.execute("PRAGMA query_only = ON")
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    database.set_authorizer(_authorize)


def _authorize(action: int, first: str | None, second: str | None, *place: str | None) -> int:
    is_unsafe = action == sqlite3.SQLITE_FUNCTION and (second or "").lower() in _UNSAFE_FUNCTIONS
    return sqlite3.SQLITE_OK if action in _READING and not is_unsafe else sqlite3.SQLITE_DENY


def _compile(sql: str, scripts: Iterable[str]) -> QueryError | None:
    with closing(_open(scripts)) as database:
        _lock(database)
        try:
            database.execute(f"EXPLAIN {sql}")
        except (sqlite3.Error, ValueError, MemoryError) as error:
            return _explained(error)
    return None


def _explained(error: Exception) -> QueryError:
    said = str(error)
    if isinstance(error, MemoryError):
        return QueryError(f"the query needs more than {MAX_MEMORY_BYTES // 10**6} MB; narrow it")
    if isinstance(error, UnicodeError):
        return QueryError("the query is not valid UTF-8")
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
        return QueryError(f"a value in a query can be at most {MAX_VALUE_BYTES // 10**6} MB")
    is_refusal = any(words in said for words in ("authoriz", "one statement", "readonly", "cannot modify"))
    return QueryError(_ONLY_SELECT if is_refusal else said)


def _fetch(cursor: sqlite3.Cursor) -> Answer:
    if cursor.description is None:
        raise QueryError(_ONLY_SELECT)
    rows, size = list[Sequence[Value]](), 0
    for row in cursor:
        for value in row:
            if type(value) is str:
                size += len(value)
            elif type(value) is bytes or (type(value) is float and math.isinf(value)):
                row = tuple(map(_plain, row))
                size += len(str(value))
            else:
                size += 8
        rows.append(row)
        if len(rows) > MAX_ROWS or size > MAX_ANSWER_CHARACTERS:
            limits = f"{MAX_ROWS:,} rows and {MAX_ANSWER_CHARACTERS:,} characters"
            raise QueryError(f"an answer can have at most {limits}; add a WHERE or a LIMIT")
    return Answer(_distinct([column[0] for column in cursor.description]), rows)


def _plain(value: Value | bytes) -> Value:
    """JSON has neither bytes nor infinity."""
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, and an object would keep only the last."""
    taken: dict[str, None] = {}
    for name in names:
        candidate, number = name, 1
        while candidate in taken or (number > 1 and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        taken[candidate] = None
    return list(taken)


def _storable(row: Sequence[Value]) -> Sequence[Value]:
    return [value if type(value) is not str or value.isascii() else _as_unicode(value) for value in row]


def _as_unicode(text: str) -> str:
    try:
        return well_formed(text)
    except UnicodeError:  # half of a surrogate pair, which JSON can spell
        return text.encode(errors="backslashreplace").decode()
