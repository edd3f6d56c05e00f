"""The tables that `adr query` offers, the form of an answer, and the limits on a query."""

from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple

from adr_ledger.model.errors import AdrError

MAX_SECONDS = 10
MAX_ROWS = 1_000_000
MAX_ANSWER_CHARACTERS = 100_000_000
MAX_VALUE_BYTES = 8_000_000
MAX_MEMORY_BYTES = 512_000_000
MAX_SQL_CHARACTERS = 100_000

SqlValue = str | int | float | None
Rows = Iterable[Sequence[SqlValue]]
ColumnType = Literal["text", "integer", "real", "boolean", "json"]  # SQLite holds 0 or 1, and JSON as text


class QueryError(AdrError):
    """Raised for a query that is wrong, forbidden or too costly."""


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
        scope=("json", "Its own `include` and `exclude`; null if it states no scope."),
    ),
    "enforcement": _table(
        "One row for each accepted decision, with today's evidence.",
        decision=("text", "The decision's id."),
        constraints=("integer", "How many constraints come from it."),
        enforced=("boolean", "Whether one of them gave evidence."),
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
        source=("boolean", "Whether its extension is that of a programming language."),
        targeted=("boolean", "Whether it is a source file that a targeted constraint examined."),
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
