from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.model.outcome import Finding
from adr_ledger.reports.style import Page, cells, excerpt_of

COLOUR = {"FORCE_COLOR": "1"}
GREEN = "\x1b[1;32m"


def test_a_finding_shows_its_line_between_its_neighbours(repo):
    repo.write({"src/a.py": "one\n\t長 = TODO\nthree\nfour\n"}).constraints(NO_TODO)
    assert repo.adr("validate").out.split("\n")[2:6] == [
        "      1 | one",
        "      2 |     長 = TODO",
        "        |          ^^^^",
        "      3 | three",
    ]


def test_with_a_base_loosenings_come_first_and_then_what_moved(repo):
    poles = {"a": {"means": "A", "measure": {"type": "text", "count": "sql"}}, "b": {"means": "B"}}
    tension = {"id": "t", "kind": "tension", "scope": "src", "poles": poles, "reference": {"a": 1}}
    repo.write({"src/a.py": "sql TODO\n", "src/b.py": "b\n"})
    repo.constraints(NO_TODO, tension, NO_TODO | {"id": "gone"}).commit()
    repo.write({"src/a.py": "sql sql\n", "src/b.py": "b\nTODO\n"}).constraints(NO_TODO, tension)
    out = repo.adr("validate", "--base", "main").out
    first, second = out.split("\n")[:2]
    assert first.startswith("unrecorded loosening gone: ") and second.startswith("  to record it: ")
    assert "  new src/b.py:2:1" in out and "2 of 2 gated (was 3 of 3)" in out
    assert "c: 1 new finding, 1 finding fixed" in out and "t: was steady, now drifted, a 1 → 2" in out


def test_the_last_word_is_green_only_for_a_complete_run(repo):
    repo.write({"src/a.py": ""}).constraints(NO_TODO, NO_TODO | {"id": "d"})
    assert f"{GREEN}OK:" in repo.adr("validate", env=COLOUR).out
    assert "\x1b[1;33mIncomplete:" in repo.adr("validate", "--only", "c", env=COLOUR).out


def test_prose_wraps_below_itself_and_breaks_no_path():
    page = Page(colour=False, width=24)
    page.hanging(("blue", "fix: "), text="move it to src/a-very/long/path/name.py at once")
    assert page.text() == "fix: move it to\n     src/a-very/long/path/name.py\n     at once\n"


@given(st.text("a 長\t\x1b", max_size=200), st.text("a 長", max_size=200), st.integers(30, 120))
def test_an_excerpt_fits_and_keeps_its_match(before, after, room):
    excerpt = excerpt_of(f"{before}TODO{after}", Finding("p", 1, len(before) + 1, "m", width=4), room)
    assert excerpt.match == "TODO" and cells("".join(excerpt)) <= room
    assert excerpt.carets == " " * cells(excerpt.before) + "^^^^"


def test_an_inactive_constraint_shows_the_status_of_its_decision(repo):
    repo.write({"src/a.py": "", "decisions/2.yaml": "{id: ADR-2, title: Later, status: proposed}"})
    repo.constraints(NO_TODO, NO_TODO | {"id": "d", "decision": "ADR-2"})
    assert "inactive    d  its decision, ADR-2, is proposed" in repo.adr("validate").out
