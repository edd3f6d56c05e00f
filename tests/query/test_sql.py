import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO, Sandbox

from adr_ledger.model.errors import AdrError
from adr_ledger.query import grid, past_runs, tables
from adr_ledger.query.denials import Denial, record
from adr_ledger.query.sql import query
from adr_ledger.query.tables import TABLES, QueryResult
from adr_ledger.run.project import open_project

PAGE = (Path(__file__).parents[2] / "docs/reference/coverage.md").read_text(encoding="utf-8")
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture
def shop(repo):
    waiver = {"reason": "Old", "owner": "core"}
    repo.write({"src/a.py": "# TODO\n", "src/old.PY": "TODO TODO\n", "src/i.png": b"\0", "README": "x"})
    repo.constraints(
        NO_TODO
        | {
            "controls": "AC-1",
            "waivers": [
                waiver | {"paths": "src/old.PY", "expires": "2999-01-01"},
                waiver | {"paths": "src", "expires": "2020-01-01"},
            ],
        },
        {"id": "wish", "scope": {"include": "src", "where": {"text": "#"}}},
        {
            "id": "t",
            "kind": "tension",
            "scope": "src/a.py",
            "poles": {"a": {"means": "a", "measure": {"type": "text", "count": "O"}}, "b": {"means": "b"}},
            "reference": {"a": 1},
        },
    ).commit()
    record(str(repo.root), [Denial("2027-01-02T10:00:00Z", "c", "src/a.py", "main", "one", 2)])
    return repo


def objects(repo, sql, *args, **options):
    return repo.adr("query", sql, "--format", "json", *args, **options).json


def rows(repo, sql, *args, **options):
    return [tuple(row.values()) for row in objects(repo, sql, *args, **options)]


def test_todays_tables(shop):
    assert rows(shop, "SELECT id, title, status, tags, path FROM decisions") == [
        ("ADR-1", "A decision", "accepted", "[]", "decisions/1.yaml")
    ]
    columns = (
        "id, decision, kind, verdict, directive, basis, check_type, files, findings, covered, drift, toward"
    )
    assert rows(shop, f"SELECT {columns} FROM constraints ORDER BY id") == [
        ("c", "ADR-1", "hard", "violated", "stop", "recomputable", "text", 2, 1, 2, None, None),
        ("t", "ADR-1", "tension", "drifted", "rectify", "recomputable", "text", 1, 0, 0, 100.0, "a"),
        ("wish", "ADR-1", "hard", "ungated", "rectify", None, None, 0, 0, 0, None, None),
    ]
    assert rows(shop, "SELECT path, line, column, waived, covered_by FROM findings") == [
        ("src/a.py", 1, 3, 0, None),
        ("src/old.PY", 1, 1, 1, "waiver"),
        ("src/old.PY", 1, 6, 1, "waiver"),
    ]
    assert rows(shop, "SELECT * FROM files ORDER BY path") == [
        ("README", ".", "", 0, 1, 0, 0),
        ("src/a.py", "src", "py", 2, 1, 1, 1),
        ("src/i.png", "src", "png", 0, 1, 0, 0),
        ("src/old.PY", "src", "py", 1, 1, 1, 1),
    ]
    assert rows(shop, "SELECT * FROM scopes ORDER BY 1, 2") == [
        ("c", "src/a.py", 1),
        ("c", "src/i.png", 0),
        ("c", "src/old.PY", 1),
        ("t", "src/a.py", 1),
        ("wish", "src/a.py", 0),
    ]
    assert rows(shop, "SELECT paths, owner, expired, findings FROM waivers") == [
        ('["src/old.PY"]', "core", 0, 2),
        ('["src"]', "core", 1, 0),
    ]
    assert rows(shop, "SELECT * FROM denials") == [
        ("2027-01-02T10:00:00Z", "c", "src/a.py", "main", "one", 2)
    ]


def test_history_is_what_the_witness_says(shop):
    report = shop.validate().json
    witness = report["witness"]
    assert rows(
        shop, "SELECT id, project, commit_id, dirty, complete, directive, signer, path FROM runs"
    ) == [(witness["run"], "project", report["commit"], 0, 1, "stop", witness["signer"], witness["path"])]
    assert rows(shop, "SELECT constraint_id, verdict, files, findings, claim FROM verdicts") == [
        (r["constraint"], r["verdict"], r["scope"]["files"], len(r["findings"]), r["claim"])
        for r in report["results"]
    ]


@pytest.mark.parametrize("worth_workers", [0, 10**9])
def test_history_from_many_projects_needs_no_ledger(shop, tmp_path, monkeypatch, worth_workers):
    monkeypatch.setattr(past_runs, "_WORTH_WORKERS_BYTES", worth_workers)
    kept = tmp_path / "kept"
    shop.validate("--witness-dir", kept / "a")
    Sandbox(tmp_path / "other").constraints({}).validate("--witness-dir", kept / "b")
    shutil.copytree(kept / "a", kept / "copy")
    (kept / "cut.intoto.jsonl").write_text("{")
    desk = Sandbox(tmp_path / "desk", git=False).write({"decisions/1.yaml": "broken: ["})
    for _ in ("read", "cached"):
        done = desk.adr("query", "SELECT project FROM runs ORDER BY 1", "--from", kept, "--format", "csv")
        assert done.out == "project\nother\nproject\n"
        assert "cut.intoto.jsonl is not an intact witness" in done.err
    for source in (kept / "cut.intoto.jsonl", desk.root, kept / "missing"):
        assert desk.adr("query", "SELECT * FROM runs", "--from", source).exit == 2


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT count(*) FROM FINDINGS", 3),
        ("SELECT count(*) FROM findings JOIN files USING (path)", 3),
        ("SELECT count(*) FROM findings NATURAL JOIN scopes", 3),
        ('SELECT count(*) FROM main."files" WHERE EXISTS (SELECT 1 FROM [waivers]);', 4),
        ("SELECT count(*) FROM scopes_files", 3),
        ("/* é */ WITH files AS (SELECT 1) SELECT count(*) FROM files", 1),
    ],
)
def test_a_table_is_filled_however_it_is_read(shop, sql, count):
    assert rows(shop, sql) == [(count,)]


def test_a_table_that_is_only_mentioned_is_not_filled(shop):
    shop.write({"decisions/1.yaml": "broken: ["})
    assert rows(shop, "SELECT count(*) AS files, 'constraints' FROM denials") == [(1, "constraints")]
    assert shop.adr("query", "SELECT * FROM files").exit == 2


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH 'out.db' AS out",
        "VACUUM INTO 'out.db'",
        "VACUUM",
        "PRAGMA temp_store_directory = '.'",
        "PRAGMA hard_heap_limit = 1",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('out')",
        "CREATE TEMP TABLE t (x)",
        "DELETE FROM decisions RETURNING id",
        "WITH x AS (SELECT 1) INSERT INTO decisions (id) SELECT * FROM x",
        "BEGIN",
        "SELECT 1; VACUUM INTO 'out.db'",
    ],
)
def test_a_query_can_only_read_the_tables(repo, sql):
    done = repo.adr("query", sql)
    assert (done.exit, done.out) == (2, "")
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "decisions"]
    assert rows(repo, "SELECT count(*) FROM decisions") == [(1,)]


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("SELECT verdit FROM constraints", "did you mean `verdict`"),
        ("SELECT * FROM finding", "did you mean `findings`"),
        ("SELECT constraint FROM findings", "`constraint_id`"),
        (" ; ", "empty"),
        ("SELECT ?", "bindings"),
        ("SELECT '\0'", "null character"),
        ("SELECT '\udcff'", "UTF-8"),
        ("SELECT json('{')", "malformed JSON"),
        ("SELECT 1" + " " * tables.MAX_SQL_CHARACTERS, "at most 100,000 characters"),
        ("SELECT zeroblob(9000000)", "at most 8 MB"),
        (ENDLESS + "SELECT i FROM n", "at most 50 rows"),
        (ENDLESS + "SELECT hex(zeroblob(2000000)) FROM n LIMIT 40", "100,000,000 characters"),
        (ENDLESS + "SELECT zeroblob(7000000) || i AS b FROM n ORDER BY b", "512 MB"),
    ],
    ids=lambda value: ascii(value[-30:]),
)
def test_a_wrong_or_huge_query_gets_a_reason(repo, monkeypatch, sql, said):
    monkeypatch.setattr(tables, "MAX_ROWS", 50)
    done = repo.adr("query", sql)
    assert (done.exit, done.out) == (2, "")
    assert said in done.err


def test_an_endless_query_is_ended(repo):
    with pytest.raises(AdrError, match="took more than"):
        query(open_project(str(repo.root)), ENDLESS + "SELECT count(*) FROM n", seconds=0.05)


def test_odd_values_and_names_survive(repo):
    repo.write({"caf\udce9": ""})
    sql = "\ufeffSELECT x'ff' AS a, 1e999 AS a,\r\n CAST(x'ff' AS TEXT) AS a_2, path FROM files\r\n"
    assert objects(repo, "-", stdin=sql) == [{"a": "ff", "a_3": "inf", "a_2": "\\xff", "path": "caf\\xe9"}]


def test_the_table_is_aligned():
    answer = QueryResult(["name", "n"], [["数据", 5], ["a\nb", 100], [None, None]])
    assert grid.as_table(answer, colour=False) == "name    n\n数据    5\na\\nb  100\n\n(3 rows)\n"


def test_csv_keeps_numbers_and_plain_text():
    answer = QueryResult(["=a", "b"], [[-1, 'x, "y"\nz'], ["-1+1", None]])
    assert grid.as_csv(answer) == '\'=a,b\n-1,"x, ""y""\nz"\n\'-1+1,\n'


@given(st.text("=+-@;,\"' \t\r\n\x1b\x9b\u202ea"))
def test_text_is_never_a_formula_or_an_escape(text):
    answer = QueryResult(["a", "b"], [[text, 1]])
    written = grid.as_csv(answer)
    _, (cell, _) = csv.reader(io.StringIO(written))
    assert not any(part.strip().startswith(tuple("=+-@")) for part in cell.split(";"))
    assert not re.search("[\r\x1b\x9b\u202e]", written + grid.as_table(answer, colour=False))
    assert json.loads(grid.as_json(answer)) == [{"a": text, "b": 1}]


def test_each_table_has_the_columns_that_are_described(repo):
    for name, table in TABLES.items():
        heading = repo.adr("query", f"SELECT * FROM {name} LIMIT 0", "--format", "csv").out
        assert heading == ",".join(column.name for column in table.columns) + "\n"
    assert len(repo.adr("query", "--tables", "--format", "json").json) == sum(
        len(table.columns) for table in TABLES.values()
    )


def test_every_example_on_the_page_finds_something(shop):
    shop.validate()
    examples = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL) + re.findall(
        r'adr query .*"(SELECT.*)"', PAGE
    )
    assert len(examples) > 7
    for sql in examples:
        assert rows(shop, sql), sql
