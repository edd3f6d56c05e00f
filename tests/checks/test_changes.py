import pytest
from change_sandbox import BROKEN, against_base, change, loosenings, start

FILES = {"migrations/1.sql": "one\n", "migrations/2.sql": "two\n", "CHANGES.md": "None\n"}


def rule(scope=None, **check):
    return {"check": {"type": "changes"} | check} | ({"scope": scope} if scope else {})


@pytest.mark.parametrize(
    ("constraint", "edits", "places"),
    [
        (rule(forbid="migrations"), BROKEN, []),
        (rule(forbid="migrations"), {}, []),
        (rule(forbid="migrations"), {"migrations/1.sql": None, "moved.sql": "one\n"}, ["migrations/1.sql"]),
        (rule(forbid="migrations"), {"migrations/3.sql": "x\n"}, ["migrations/3.sql"]),
        (rule("migrations", forbid="*.sql"), {"migrations/1.sql": None, "x.sql": "x"}, ["migrations/1.sql"]),
        (rule(allow="src"), BROKEN | {"decisions/notes.md": "x\n", "a.md": "x\n"}, ["a.md"]),
        (rule(["**", "decisions"], allow="src"), {"decisions/notes.md": "x\n"}, ["decisions/notes.md"]),
        (rule(forbid="decisions"), {"decisions/notes.md": "x\n"}, ["decisions/notes.md"]),
        (rule("src", companion="CHANGES.md"), BROKEN, ["CHANGES.md"]),
        (rule("src", companion="CHANGES.md"), {"src/a.py": None, "CHANGES.md": None}, ["CHANGES.md"]),
        (rule("src", companion="CHANGES.md"), BROKEN | {"CHANGES.md": "Some\n"}, []),
        (rule("src", companion="CHANGES.md"), {"migrations/3.sql": "x\n"}, []),
    ],
)
def test_findings(repo, constraint, edits, places):
    done = against_base(start(repo, constraint, FILES).write(edits))
    assert (done.places(), done.result()["verdict"]) == (places, "violated" if places else "passed")


def test_it_is_skipped_without_a_base_and_has_no_baseline(repo):
    assert start(repo, rule(allow="src")).validate().result()["verdict"] == "skipped"
    assert repo.adr("baseline", "c").exit == 2


def test_a_slip_in_a_name_is_pointed_out(repo):
    assert "`migrashuns`" in against_base(start(repo, rule(forbid="migrashuns"))).result()["notes"][0]


def test_other_changed_paths_give_another_claim(repo):
    first = against_base(start(repo, rule(allow="src")).write(BROKEN)).result()["claim"]
    assert against_base(repo.write({"src/b.py": "x\n"})).result()["claim"] != first


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (rule(allow="src"), rule(allow=["src", "migrations", "constraints"])),
        (rule(forbid="migrations"), rule(forbid="migrations/2.sql")),
        (rule("migrations", forbid="*.sql"), rule("migrations/2.sql", forbid="*.sql")),
        (rule("migrations", companion="CHANGES.md"), rule("migrations", companion="constraints")),
    ],
)
def test_a_change_cannot_widen_its_own_bounds(repo, before, after):
    done = change(start(repo, before, FILES), after, {"migrations/1.sql": None})
    assert (done.exit, loosenings(done)["findings-lost"]) == (1, False)
