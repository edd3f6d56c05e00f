import shlex
from datetime import UTC, datetime, timedelta

from sandbox import DECISION, NO_TODO, Sandbox

from adr_ledger.pipeline import signing_for, validate, witness
from adr_ledger.query.denials import Denial, record
from adr_ledger.run.project import open_project
from adr_ledger.run.selection import Selection

POLES = {"a": {"means": "a", "measure": {"type": "text", "count": "x"}}, "b": {"means": "b"}}
TENSION = {"kind": "tension", "scope": "src", "poles": POLES}


def items(repo, *args):
    return repo.adr("backlog", "--format", "json", *args).json["items"]


def gist(repo, *args):
    return [(item["kind"], item["id"], item["since"]) for item in items(repo, *args)]


def store_run(repo, day, **selection):
    project = open_project(str(repo.root), fresh=True)
    project.now = f"{day}T12:00:00Z"
    witness(validate(project, Selection(**selection)), project.root, signing_for())


def waiver(paths, expires):
    return {"paths": paths, "reason": "r", "owner": "o", "expires": expires}


def test_it_lists_what_to_rectify_and_only_counts_what_stops(repo):
    repo.write({"src/a.py": "x TODO", "decisions/1.yaml": DECISION + "review_by: 2021-05-01\n"})
    repo.write({"decisions/2.yaml": "id: B\ntitle: t\nstatus: rejected\nreview_by: 2021-05-01\n"})
    repo.write({"decisions/3.yaml": "id: C\ntitle: t\nstatus: accepted\nreview_by: 2999-05-01\n"})
    waivers = [waiver("src", "2999-01-01"), waiver("src", "2020-02-29"), waiver("lib", "2999-01-01")]
    repo.constraints(
        NO_TODO | {"waivers": waivers},
        NO_TODO | {"id": "broken"},
        NO_TODO | {"id": "off", "decision": "B", "waivers": waivers},
        {"id": "wish", "rule": "\x1b[2J"},
        TENSION | {"id": "lost", "scope": "gone"},
    )
    assert gist(repo) == [
        ("stale", "c", "2020-03-01"),
        ("review", "ADR-1", "2021-05-01"),
        ("stale", "c", None),
        ("ungated", "wish", None),
        ("vacuous", "lost", None),
        ("waived", "c", None),
    ]
    done = repo.adr("backlog")
    assert (done.exit, "\x1b" in done.out) == (0, False)
    assert "1 constraint whose directive is stop" in done.out
    assert not (repo.root / ".adr").exists()


def test_its_commands_settle_it(repo):
    repo.write({"src/a.py": "x TODO"}).constraints(
        NO_TODO, TENSION | {"id": "-it's new"}, TENSION | {"id": "t", "reference": {"a": 9}}
    )
    repo.adr("baseline", "c")
    repo.write({"src/a.py": "x"})
    assert gist(repo) == [("drifted", "t", None), ("stale", "c", None), ("unevaluable", "-it's new", None)]
    for item in items(repo):
        done = repo.adr(*shlex.split(item["command"])[1:])
        assert done.exit == 0, done.err
    assert repo.adr("backlog").out == "The backlog is empty.\n"


def test_since_is_the_start_of_the_latest_streak(repo, tmp_path):
    repo.constraints(TENSION | {"reference": {"a": 1}}, {"id": "wish"})
    for day, text in (("01", "xx"), ("02", "x"), ("04", "xx"), ("06", "xxx")):
        store_run(repo.write({"src/a.py": text}), f"2026-01-{day}")
    store_run(repo, "2026-01-03", only=("wish",))
    store_run(repo, "2026-01-05", only=("wish",))
    expected = [("ungated", "wish", "2026-01-01"), ("drifted", "c", "2026-01-04")]
    assert gist(repo) == expected
    other = Sandbox(tmp_path / "other").constraints({"id": "wish"})
    store_run(other, "2025-01-01")
    assert gist(repo, "--from", tmp_path) == expected


def test_rules_that_agents_keep_tripping_over(repo):
    def denied(name, days_ago):
        time = (datetime.now(UTC) - timedelta(days_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")
        return Denial(time, name, "src/a.py", "main", f"talk-{days_ago}", 1)

    repo.write({"src/a.py": "x"}).constraints(NO_TODO, NO_TODO | {"id": "rare"})
    often = [denied(name, days) for days in (9, 2, 1) for name in ("c", "removed", None)]
    record(str(repo.root), [*(denied("rare", days) for days in (40, 2, 1)), *often])
    assert gist(repo) == [("tripped", "c", often[0].time[:10])]
    assert "3 edits in 3 conversations" in items(repo)[0]["what"]


def test_no_ledger_is_not_a_clean_bill(tmp_path):
    assert "no ledger" in Sandbox(tmp_path / "empty", decision=False).adr("backlog").out
