import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO, Sandbox

from adr_ledger.model.coverage import blind_spots
from adr_ledger.query.coverage import coverage_report, percent
from adr_ledger.query.current import current_run
from adr_ledger.run.project import open_project


@pytest.fixture
def shop(repo):
    repo.write(
        {
            "decisions/2.yaml": "id: ADR-2\ntitle: Nothing follows\nstatus: accepted\n",
            "decisions/3.yaml": "id: ADR-3\ntitle: Not yet\nstatus: proposed\n",
            "src/a.py": "x\n",
            "src/logo.png": b"\0",
            "scripts/ci/deploy.sh": "x\n",
            "docs/a.md": "x\n",
            "docs/b.md": "x\n",
        }
    )
    return repo.constraints(
        NO_TODO | {"tags": "style", "examples": {"bad": [{"path": "src/x.py", "text": "TODO"}]}},
        {"id": "names", "check": {"type": "files", "forbid": "*.pem"}},
        {"id": "slip", "scope": ["docs", "gone"], "check": {"type": "size", "max_lines": 9}},
        {"id": "wish", "scope": "scripts", "rule": "Be \x1b[2J kind."},
        NO_TODO | {"id": "later", "decision": "ADR-3", "scope": "scripts"},
    )


def coverage(repo, *args):
    return repo.adr("coverage", "--format", "json", *args).json


def test_only_what_gave_evidence_counts(shop):
    report = coverage(shop)
    counts = (
        "active",
        "gated",
        "with_evidence",
        "recomputed",
        "attested",
        "proven",
        "files",
        "examined_files",
    )
    assert [report[key] for key in counts] == [4, 3, 2, 2, 0, 1, 5, 1]
    assert (report["ungated"], report["unconstrained_decisions"]) == (["wish"], ["ADR-2"])
    assert not (shop.root / ".adr").exists()


def test_a_decision_is_enforced_only_by_evidence(shop):
    shop.write({"decisions/4.yaml": "id: ADR-4\ntitle: Docs\nstatus: accepted\nscope: docs\n"})
    shop.constraints(NO_TODO, NO_TODO | {"id": "slip", "decision": "ADR-2", "scope": "gone"})

    def decisions(*args):
        report = coverage(shop, *args)
        return report["enforced_decisions"], report["decisions"], sorted(report["unenforced_decisions"])

    assert decisions() == (1, 3, ["ADR-2", "ADR-4"])
    assert decisions("docs") == (0, 1, ["ADR-4"])
    assert decisions("--decision", "ADR-1") == (1, 1, [])
    answer = shop.adr("query", "--format", "json", "SELECT decision FROM enforcement WHERE enforced").json
    assert answer == [{"decision": "ADR-1"}]


@pytest.mark.parametrize("name", ["text", "markdown", "github", "badge", "oscal"])
def test_every_format_for_people_counts_the_decisions(shop, name):
    shop.constraints(NO_TODO)
    assert "1 of 2 decisions enforced" in shop.adr("validate", "--format", name).out


@pytest.mark.parametrize(
    ("rule", "targeted"),
    [
        ({"scope": "**"}, []),
        ({"scope": "*.py"}, []),
        ({"scope": {"include": "**/*.{py,md}", "exclude": "web"}}, []),
        ({"scope": "core"}, ["core/a.py"]),
        ({"scope": "**/core/*.py"}, ["core/a.py"]),
        ({"scope": ["*.py", "web/b.py"]}, ["web/b.py"]),
        ({"scope": "*.py", "check": {"type": "imports", "forbid": "pickle"}}, ["core/a.py", "web/b.py"]),
    ],
)
def test_a_sweep_hides_no_blind_spot(repo, rule, targeted):
    repo.write({"core/a.py": "import os\n", "web/b.py": "y = 1\n", "core/README.md": "hello\n"})
    report = coverage(repo.constraints(NO_TODO | rule))
    assert (report["source_files"], report["targeted_files"]) == (2, len(targeted))
    blind = [path for spot in report["blind_spots"] for path in spot["files"]]
    assert sorted(blind + targeted) == ["core/a.py", "web/b.py"]
    rows = repo.adr("query", "--format", "json", "SELECT path FROM files WHERE targeted").json
    assert [row["path"] for row in rows] == targeted


def test_the_text_names_every_gap_and_steers_no_terminal(shop):
    done = shop.adr("coverage", "--by", "decision")
    assert done.exit == 0
    assert "\x1b" not in done.out
    for said in (
        "wish",
        "slip  vacuous",
        "ADR-2  no constraint  Nothing follows",
        "attested by a reviewer  0",
        "scripts/**",
    ):
        assert said in done.out


def test_attested_is_never_counted_as_recomputed(shop):
    project = open_project(str(shop.root))
    run = current_run(project)
    results = [r._replace(basis="attested") if r.constraint.id == "c" else r for r in run.results]
    report = coverage_report(project, run._replace(results=results), by="kind")
    for counts in (report, *report["groups"]):
        assert (counts["with_evidence"], counts["recomputed"], counts["attested"]) == (2, 1, 1)


def test_no_ungated_constraint_is_cut_from_the_list(repo):
    out = repo.constraints(*({"id": f"wish-{n}"} for n in range(40))).adr("coverage").out
    assert all(f"wish-{n} " in out for n in range(40))


def test_blind_spots_come_most_often_changed_first(shop):
    shop.write({"docs/a.py": "x\n", "docs/b.py": "x\n"}).commit()
    shop.write({"scripts/ci/deploy.sh": "y\n", "docs/b.py": "y\n"}).commit()
    shop.write({"scripts/ci/deploy.sh": "z\n"}).commit()
    assert [tuple(spot.values()) for spot in coverage(shop)["blind_spots"]] == [
        ("scripts", True, ["scripts/ci/deploy.sh"], 3),
        ("docs", True, ["docs/b.py", "docs/a.py"], 2),
    ]


def test_commits_are_counted_from_a_root_below_the_top(repo):
    repo.write({"app/é x.py": "1", "other.py": "1"}).commit()
    repo.write({"other.py": "2"}).commit()
    inner = Sandbox(repo.root / "app", git=False)
    spot = {"folder": ".", "whole": False, "files": ["é x.py"], "commits": 1}
    assert coverage(inner, "--root", ".")["blind_spots"] == [spot]


def test_a_shallow_clone_says_so_and_no_git_is_no_trouble(shop, tmp_path):
    shop.commit()
    shop.commit()
    shop.git("clone", "-q", "--depth=1", shop.root.as_uri(), str(tmp_path / "clone"))
    assert "--unshallow" in Sandbox(tmp_path / "clone", git=False).adr("coverage").out
    assert coverage(Sandbox(tmp_path / "bare", git=False).write({"a": "x"}))["files"] == 1


@pytest.mark.parametrize(
    ("args", "chosen"),
    [
        (["--verdict", "UNGATED", "--verdict", "vacuous"], ["slip", "wish"]),
        (["--kind", "tension"], []),
        (["--decision", "ADR-3"], ["later"]),
        (["--tag", "style"], ["c"]),
        (["--tag", "style", "--verdict", "ungated"], []),
        (["scripts"], ["later", "names", "wish"]),
        (["src/logo.png"], ["names"]),
        (["."], ["c", "later", "names", "slip", "wish"]),
    ],
)
def test_filters(shop, args, chosen):
    assert sorted(each["id"] for each in coverage(shop, *args)["constraints"]) == chosen


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--tag", "stile"], "did you mean `style`"),
        (["--decision", "ADR-9"], "no decision"),
        (["nowhere"], "nowhere"),
        (["../out"], "outside the project"),
        *((["--fail-under", value], "percentage") for value in ("101", "nan", "-1", "lines=5", "")),
    ],
)
def test_a_slip_is_an_error(shop, args, said):
    done = shop.adr("coverage", *args)
    assert (done.exit, said in done.err) == (2, True)


def test_breakdowns(shop):
    by_check = {
        g["name"]: (g["active"], g["with_evidence"]) for g in coverage(shop, "--by", "check")["groups"]
    }
    assert by_check == {"(none)": (1, 0), "files": (1, 1), "size": (1, 0), "text": (1, 1)}
    by_folder = [tuple(group.values()) for group in coverage(shop, "--by", "folder")["groups"]]
    assert by_folder == [("docs", 2, 0, 0, 0), ("scripts", 1, 0, 1, 0), ("src", 2, 1, 1, 1)]
    assert "scripts/ci" in shop.adr("coverage", "scripts", "--by", "folder").out


@pytest.mark.parametrize(
    ("floor", "status"),
    [
        ("50", 0),
        ("50.1%", 1),
        ("gated=75", 0),
        ("gated=76", 1),
        ("Files=20", 0),
        ("files=21", 1),
        ("proven=26", 1),
        ("decisions=50", 0),
        ("decisions=51", 1),
        ("targeted=50", 0),
        ("targeted=51", 1),
    ],
)
def test_fail_under(shop, floor, status):
    done = shop.adr("coverage", "--fail-under", floor, "--fail-under", "0")
    assert (done.exit, "failed: " in done.out) == (status, bool(status))


def test_nothing_to_measure_is_under_any_floor(repo):
    assert repo.adr("coverage", "--fail-under", "1").exit == 1


def test_nearly_all_is_not_shown_as_all():
    assert (percent(99_999, 100_000), percent(3, 3)) == ("99.9%", "100%")


@given(st.dictionaries(st.from_regex(r"([ab]/){0,3}[xy]", fullmatch=True), st.booleans()))
def test_each_unexamined_file_is_in_one_blind_spot(files):
    examined = {path for path, seen in files.items() if seen}
    spots = blind_spots(files, examined, [])
    assert sorted(path for spot in spots for path in spot.files) == sorted(files.keys() - examined)
    for spot in spots:
        if spot.folder != ".":
            assert spot.whole == (not any(path.startswith(spot.folder + "/") for path in examined))


def test_a_review_counts_as_attested_while_it_holds(repo):
    def counts():
        report = repo.adr("coverage", "--format", "json").json
        return report["with_evidence"], report["attested"], report["examined_files"]

    repo.write({"src/a.py": "a"}).constraints({"scope": "src", "check": {"type": "review", "by": "security"}})
    repo.adr("key", "generate", key := repo.root.parent / "key")
    repo.adr("key", "trust", f"{key}.pub", "--role", "security")
    assert counts() == (0, 0, 0)
    assert repo.adr("attest", "c", "--key", key).exit == 0
    assert counts() == (1, 1, 1)
    repo.write({"src/a.py": "b"})
    assert counts() == (0, 0, 0)


def test_a_changes_check_gives_evidence_with_a_base(repo):
    repo.write({"src/a.py": "a"}).constraints({"check": {"type": "changes", "forbid": "src"}}).commit()
    assert repo.adr("coverage", "--fail-under", "100").exit == 1
    assert repo.adr("coverage", "--fail-under", "100", "--base", "main").exit == 0


def test_a_filter_does_not_say_that_no_gate_examined_a_watched_file(shop):
    assert "that no targeted rule examined" in shop.adr("coverage").out
    assert "that no targeted rule of these examined" in shop.adr("coverage", "--verdict", "ungated").out
