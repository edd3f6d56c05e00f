import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import NO_TODO, Sandbox


@pytest.fixture
def repo(tmp_path):
    return Sandbox(tmp_path / "project", decision=False)


def record(title, status="Accepted", date="2020-01-02"):
    return f"# {title}\n\nDate: {date}\n\n## Status\n\n{status}\n\n## Context\n\nWords.\n"


def imported(repo, *args):
    done = repo.adr("import", *(args or ["adr"]))
    assert done.exit == 0, done.err
    return done.out


def listed(repo, key):
    return {each["id"]: each[key] for each in repo.adr("list", "--format", "json").json["decisions"]}


def snapshot(repo):
    return {path: path.read_bytes() for path in repo.root.rglob("*") if path.suffix in (".yaml", ".json")}


def edit(repo, path, old, new):
    assert old in repo.read(path)
    repo.write({path: repo.read(path).replace(old, new)})


def test_a_folder_with_the_usual_faults(repo):
    repo.write(
        {
            "adr/0001-a.md": b"\xef\xbb\xbf" + record("1. A: yes").replace("\n", "\r\n").encode(),
            "adr/0001-b.md": record("1. B", "On hold", "03/04/2020"),
            "adr/0002-c.md": record("2. C", "Superseded by ADR-0099"),
            "adr/0003-d/README.md": record("D", "Accepted\n\nSupersedes ADR 1"),
            "adr/_superseded/2019-05-06-e.md": "# E\n",
            "adr/0004-f.md": "# F\n",
            "adr/0005-g.md": b"\0\1",
            "adr/index.md": "# All\n",
            "adr/assets/notes.md": "# Notes\n",
        }
    )
    out = imported(repo)
    assert listed(repo, "status") == {
        "2019-05-06-e": "superseded",
        "ADR-0001": "accepted",
        "ADR-0001-b": "proposed",
        "ADR-0002": "superseded",
        "ADR-0003": "accepted",
        "ADR-0004": "accepted",
    }
    assert (listed(repo, "title")["ADR-0001"], listed(repo, "date")["ADR-0001-b"]) == ("A: yes", None)
    for said in (
        *("index.md: index", "notes.md: no number", "g.md: not text", "b.md: On hold", "b.md: 03/04/2020"),
        *("so accepted (1):\n  adr/0004-f.md", "c.md: adr-0099", "README.md: adr 1"),
    ):
        assert said in out
    before = snapshot(repo)
    assert "nothing to change" in imported(repo) and snapshot(repo) == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Superseded by [2. B replaces 3](0002-b.md)", "Accepted"),
        ("Accepted\n\nSuperceded by\nADR-2", "Accepted"),
        ("Superseded by :doc:`0002-b`", "Accepted"),
        ("Superseded by xref:0002-b.md[B]", "Accepted"),
        ("Superseded, see [B](./0002-b.md#top)", "Accepted"),
        ("已被 [ADR-2](0002-b.md) 取代", "Accepted"),
        ("Remplacé par l'ADR 2", "Accepted"),
        ("Accepted", "Accepted\n\nSupersedes [A](0001-a.md). See [C](0003-c.md)"),
        ("Accepted", "Accepted\n\n## Links\n\n- Supersedes 0001"),
    ],
)
def test_supersession_stated_at_either_end(repo, old, new):
    repo.write({"adr/0001-a.md": record("A", old), "adr/0002-b.md": record("B", new), "adr/0003-c.md": "# C"})
    imported(repo)
    assert listed(repo, "superseded_by") == {"ADR-0001": ["ADR-0002"], "ADR-0002": [], "ADR-0003": []}


@pytest.mark.parametrize(
    ("status", "amends"),
    [
        ("Accepted\n\nPartially superseded by ADR 2", ["ADR-0001"]),
        ("Accepted. The clause on retries is\nsuperseded by :doc:`0002-b`", ["ADR-0001"]),
        ("Accepted\n\nAmended by [B](0002-b.md)", ["ADR-0001"]),
        ("Accepted, but may be superseded by ADR 2", []),
        ("Accepted\n\nSuperseded by: N/A", []),
        ("Accepted\n\nSuperseded by: —", []),
    ],
)
def test_what_leaves_a_decision_in_force(repo, status, amends):
    imported(repo.write({"adr/0001-a.md": record("A", status), "adr/0002-b.md": record("B")}))
    assert (listed(repo, "status")["ADR-0001"], listed(repo, "amends")["ADR-0002"]) == ("accepted", amends)


@settings(max_examples=12, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(1, 4), st.sampled_from(["Supersedes", "Superseded by", "Amends"]), st.integers(1, 5)
        ),
        min_size=1,
        max_size=7,
    )
)
def test_any_tangle_of_links_validates_and_settles(links):
    with tempfile.TemporaryDirectory() as folder:
        repo = Sandbox(folder, git=False, decision=False)
        for index, (number, verb, other) in enumerate(links):
            repo.write({f"adr/{number:04}-r{index}.md": record("Same", f"Accepted\n\n{verb} ADR-{other}")})
        imported(repo)
        before = snapshot(repo)
        imported(repo)
        assert len(listed(repo, "id")) == len(links) and snapshot(repo) == before


def test_a_circle_loses_its_least_likely_link(repo):
    repo.write({"adr/1.md": record("A", "Supersedes 2"), "adr/2.md": record("B", "Supersedes 1")})
    assert "ADR-1 supersedes ADR-2" in imported(repo)
    assert listed(repo, "superseded_by") == {"ADR-1": ["ADR-2"], "ADR-2": []}


def test_changes_come_in_and_hand_edits_stay(repo):
    imported(repo.write({"adr/0001-a.md": record("A", "Proposed"), "adr/0002-b.md": record("B", "Proposed")}))
    edit(repo, "decisions/ADR-0001-a.yaml", "id: ADR-0001\ntitle: A", "# ours\nid: mine\ntitle: Mine # kept")
    edit(repo, "decisions/ADR-0002-b.yaml", "proposed", "accepted")
    assert "nothing to change" in imported(repo)
    repo.write(
        {"adr/0001-a.md": record("A2", "Accepted", "2021-01-01"), "adr/0002-b.md": record("B2", "Rejected")}
    )
    out = imported(repo)
    assert "mine: title; the source says A2" in out and "ADR-0002: status; the source says rejected" in out
    assert repo.read("decisions/ADR-0001-a.yaml") == (
        "# ours\nid: mine\ntitle: Mine # kept\nstatus: accepted\ndate: 2021-01-01\ndocument: adr/0001-a.md\n"
    )
    assert (listed(repo, "title")["ADR-0002"], listed(repo, "status")["ADR-0002"]) == ("B2", "accepted")


def test_links_follow_the_records_unless_removed_by_hand(repo):
    repo.write(
        {"adr/1.md": record("A"), "adr/2.md": record("B"), "adr/3.md": record("C", "Supersedes 1 and 2")}
    )
    imported(repo)
    edit(repo, "decisions/ADR-3-c.yaml", "[ADR-1, ADR-2]", "[ADR-2]")
    imported(repo, "adr/3.md")
    assert listed(repo, "supersedes")["ADR-3"] == ["ADR-2"]
    imported(repo.write({"adr/3.md": record("C")}))
    assert listed(repo, "supersedes")["ADR-3"] == []


def test_a_moved_record_keeps_its_decision_and_a_lost_one_is_named(repo):
    imported(repo.write({"adr/0001-a.md": record("A"), "adr/0002-b.md": record("B")}))
    repo.write({"adr/0001-a.md": None, "adr/0002-b.md": None, "adr/old/0001-a.md": record("New name")})
    assert "ADR-0002: adr/0002-b.md" in imported(repo)
    assert listed(repo, "document") == {"ADR-0001": "adr/old/0001-a.md", "ADR-0002": "adr/0002-b.md"}
    assert listed(repo, "title")["ADR-0001"] == "New name"


@pytest.mark.parametrize(
    "change", [{"adr/1.md": record("A", "Hmm")}, {"adr/2.md": record("B", "Accepted\n\nSupersedes ADR 1")}]
)
def test_it_says_which_rules_it_switches_off(repo, change):
    imported(repo.write({"adr/1.md": record("A")}))
    before = snapshot(repo.constraints(NO_TODO).write(change))
    said = "NO LONGER ENFORCED (1):\n  c: ADR-1 is now"
    assert said in imported(repo, "adr", "--dry-run") and snapshot(repo) == before
    assert said in imported(repo) and snapshot(repo) != before


def test_the_default_status_is_remembered(repo):
    imported(repo.write({"adr/1.md": "# A"}), "adr", "--status", "Proposed")
    imported(repo)
    assert listed(repo, "status") == {"ADR-1": "proposed"}


def test_a_wide_path_takes_only_records(repo):
    repo.write({"docs/adr/1.md": "# A", "docs/01-intro.md": "# Intro", "docs/x/02-b.md": record("B")})
    assert "intro" not in imported(repo, ".")
    assert list(listed(repo, "title").values()) == ["A", "B"]


def test_with_no_path_it_takes_what_init_points_out(repo):
    repo.write({".adr-dir": "design\n", "design/1.md": "# A", "app/adrs/2.md": "# B"})
    assert repo.adr("import", cwd="app").exit == 0 and len(listed(repo, "id")) == 2


def test_wrong_input_is_refused_and_nothing_is_written(repo, tmp_path):
    (tmp_path / "1.md").write_text("# A")
    repo.write({"adr/README.md": "# All", "a.txt": "words", ".gitignore": "out\n", "out/1.md": "# A"})
    for path, said in {
        "nope": "no file or folder",
        "../1.md": "outside the project",
        "adr": "README.md: index",
        "a.txt": "neither",
        "out": "git ignores it",
    }.items():
        done = repo.adr("import", path)
        assert done.exit == 2 and said in done.err
    assert not snapshot(repo)
    done = repo.write({"adr/1.md": "# A", ".adr/imported.json": "<<<<<<<"}).adr("import", "adr")
    assert done.exit == 2 and "imported.json" in done.err


@pytest.mark.parametrize(
    ("older", "newer", "status"),
    [
        ("Accepted", "Accepted. Supersedes ADR-0001 in part.", "accepted"),
        ("Accepted", "Accepted\n\nSupersedes: ADR-0001 (partially)", "accepted"),
        ("Accepted", "Accepted\n\nSupersedes the retry section of [1](0001-a.md)", "accepted"),
        ("Accepted", "Accepted\n\nSupersedes: ADR-0001 §3", "accepted"),
        ("Accepted", "Accepted\n\nSupersedes: none, but see [1](0001-a.md)", "accepted"),
        ("Accepted", "Accepted\n\nSupersedes: ADR-0001 D1–D3 (layers)", "accepted"),
        ("Accepted", "Accepted\n\nSupersedes: ADR-0001's retries", "accepted"),
        ("Accepted", "Accepted\n\nSupersedes: ADR-0001 **only** for images", "accepted"),
        ("Accepted", "Accepted\n\nSupersedes: 0005 (reads only) and 0001 (the loop)", "superseded"),
        ("Accepted (§3 superseded by ADR-0002)", "Accepted", "accepted"),
        ("Accepted — retries superseded by ADR-0002", "Accepted", "accepted"),
        ("Accepted\n\nSuperseded by: — · Related: [2](0002-b.md)", "Accepted", "accepted"),
        ("Accepted 4 March 2020 and later superseded by ADR-0002", "Accepted", "superseded"),
        ("Accepted", "Accepted\n\nSupersedes [1. Parts and sections](0001-a.md)", "superseded"),
    ],
)
def test_only_superseding_all_of_a_record_ends_it(repo, older, newer, status):
    imported(repo.write({"adr/0001-a.md": record("A", older), "adr/0002-b.md": record("B", newer)}))
    assert listed(repo, "status")["ADR-0001"] == status


def test_a_tag_in_the_title_names_the_successor(repo):
    imported(repo.write({"adr/0001-a.md": "# A (Superseded by ADR 2)\n", "adr/0002-b.md": record("B")}))
    assert (listed(repo, "title")["ADR-0001"], listed(repo, "superseded_by")["ADR-0001"]) == (
        "A",
        ["ADR-0002"],
    )


def test_a_new_decision_leaves_the_numbers_of_records_to_them(repo):
    repo.write(
        {"adr/0001-a.md": record("A"), "adr/0002-b.md": record("B"), "adr/2020-01-02-c.md": record("C")}
    )
    assert "ADR-0003 is proposed" in repo.adr("new", "Early").out
    assert "already taken" not in imported(repo)
