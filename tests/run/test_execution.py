import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.model.ledger import Constraint, Pole
from adr_ledger.model.outcome import Evidence, Outcome
from adr_ledger.run.verdicts import judge_tension

CLEAN, DIRTY = {"src/a.py": "x\n"}, {"src/a.py": "# TODO\n"}
BAD, GOOD = {"path": "src/x.py", "text": "# TODO"}, {"path": "src/x.py", "text": "done"}


def waiver(paths="src/a.py", days=0):
    expires = time.strftime("%Y-%m-%d", time.gmtime(time.time() + days * 86400))
    return {"waivers": [{"paths": paths, "reason": "r", "owner": "o", "expires": expires}]}


@pytest.mark.parametrize(
    ("files", "keys", "verdict", "directive", "status"),
    [
        (CLEAN, {}, "passed", "continue", 0),
        (DIRTY, {}, "violated", "stop", 1),
        (DIRTY, waiver(), "waived", "rectify", 0),
        (DIRTY, waiver(days=-1), "violated", "stop", 1),
        (DIRTY, waiver("src/b.py"), "violated", "stop", 1),
        ({}, {}, "vacuous", "stop", 3),
        ({"src/a.png": b"\0"}, {}, "vacuous", "stop", 3),
        (CLEAN, {"scope": ["src", "tolos/**"]}, "vacuous", "stop", 3),
        (DIRTY, {"scope": ["src", "tolos"]} | waiver(), "vacuous", "stop", 3),
        (DIRTY, {"scope": ["src", "tolos"]}, "violated", "stop", 1),
        (CLEAN, {"scope": ["src", "*.rs"]}, "passed", "continue", 0),
        (CLEAN, {"scope": {"include": "src", "exclude": "*.py"}}, "vacuous", "stop", 3),
        ({}, {"allow_empty": True}, "empty", "continue", 0),
        (CLEAN, {"scope": ["src", "later"], "allow_empty": True}, "passed", "continue", 0),
        (CLEAN, {"examples": {"bad": GOOD}}, "unevaluable", "stop", 3),
        (CLEAN, {"examples": {"good": BAD}}, "unevaluable", "stop", 3),
        (CLEAN, {"examples": {"good": GOOD | {"path": "lib/x.py"}}}, "unevaluable", "stop", 3),
        ({}, {"examples": {"bad": BAD}}, "vacuous", "stop", 3),
    ],
)
def test_verdicts_of_a_hard_constraint(repo, files, keys, verdict, directive, status):
    done = repo.judge(NO_TODO | keys, files)
    assert (done.result()["verdict"], done.result()["directive"], done.exit) == (verdict, directive, status)
    assert done.json["directive"] == directive


@pytest.mark.parametrize(
    ("files", "examples", "proven"),
    [
        (CLEAN, {"bad": BAD, "good": GOOD}, True),
        (CLEAN, {"good": GOOD}, False),
        (CLEAN, {"bad": [BAD, GOOD]}, False),
        (DIRTY, {"bad": BAD, "good": GOOD}, True),
        (DIRTY, {"bad": BAD | {"path": "src/a.py"}}, True),
    ],
)
def test_a_bad_example_must_raise_a_finding_of_its_own(repo, files, examples, proven):
    result = repo.judge(NO_TODO | {"examples": examples}, files).result()
    assert (result["proven"], result["scope"]["files"]) == (proven, 1)
    assert not (repo.root / "src/x.py").exists()


def test_a_waiver_does_not_hide_an_example(repo):
    assert repo.judge(NO_TODO | waiver("src") | {"examples": {"bad": BAD}}, CLEAN).result()["proven"]


def test_a_waiver_that_matches_nothing_is_stale_and_does_not_fail(repo):
    done = repo.judge(NO_TODO | waiver(), CLEAN)
    assert (done.exit, done.result()["stale"]) == (0, ["the waiver for src/a.py (o) matches no finding"])


def test_a_violation_outranks_a_lack_of_evidence(repo):
    assert repo.write(DIRTY).constraints(NO_TODO, NO_TODO | {"id": "d", "scope": "gone"}).validate().exit == 1


def test_a_ledger_with_no_active_gate_is_no_evidence(repo):
    assert repo.write(CLEAN).constraints(NO_TODO, {"id": "wish"}).validate().exit == 0
    assert repo.constraints({"id": "wish"}).validate().exit == 3
    repo.constraints(NO_TODO).write({"decisions/1.yaml": "id: ADR-1\ntitle: t\nstatus: proposed\n"})
    assert (repo.validate().exit, repo.validate().result()["verdict"]) == (3, "inactive")


@pytest.mark.parametrize(("status", "verdict"), [("accepted", "inactive"), ("proposed", "violated")])
def test_only_an_accepted_decision_supersedes(repo, status, verdict):
    repo.write({"decisions/2.yaml": f"id: ADR-2\ntitle: t\nstatus: {status}\nsupersedes: ADR-1\n"})
    assert repo.judge(NO_TODO, DIRTY).result()["verdict"] == verdict


def tension(reference=None, measured=("orm", "sql"), **keys):
    poles = {pole: {"means": "m"} for pole in ("orm", "sql")}
    for pole in measured:
        poles[pole]["measure"] = {"type": "text", "count": pole}
    return {"kind": "tension", "scope": "src", "poles": poles, "reference": reference, **keys}


@pytest.mark.parametrize(
    ("constraint", "orm", "sql", "verdict", "drift", "toward"),
    [
        (tension({"orm": 3, "sql": 1}), 1, 3, "drifted", 50, "sql"),
        (tension({"orm": 3, "sql": 1}), 6, 2, "steady", 0, None),
        (tension({"orm": 3, "sql": 1}), 4, 1, "steady", 5, None),
        (tension({"orm": 3, "sql": 1}, tolerance="4.5%"), 4, 1, "drifted", 5, "orm"),
        (tension({"orm": 3, "sql": 1}, min_change=5), 1, 3, "steady", 50, None),
        (tension({"orm": 3, "sql": 1}, min_change=4), 1, 3, "drifted", 50, "sql"),
        (tension({"sql": 20}, ["sql"]), 0, 21, "steady", 5, None),
        (tension({"sql": 20}, ["sql"]), 0, 22, "drifted", 10, "sql"),
        (tension({"sql": 20}, ["sql"]), 0, 0, "drifted", 100, "orm"),
        (tension({"sql": 0}, ["sql"], tolerance=500), 0, 1, "drifted", None, "sql"),
        (tension({"sql": 0}, ["sql"]), 0, 0, "steady", 0, None),
        (tension({"orm": 3, "sql": 1}), 0, 0, "vacuous", None, None),
        (tension({"orm": 0, "sql": 0}), 1, 0, "unevaluable", None, None),
        (tension(), 2, 1, "unevaluable", None, None),
    ],
)
def test_drift_and_direction(repo, constraint, orm, sql, verdict, drift, toward):
    done = repo.judge(constraint, {"src/a": "orm\n" * orm + "sql\n" * sql})
    reading = done.result()["reading"]
    assert (done.exit, done.result()["verdict"], reading["drift"], reading["toward"]) == (
        0,
        verdict,
        drift,
        toward,
    )
    assert reading["counts"]["sql"] == sql


def test_a_tension_with_no_measure_is_ungated(repo):
    assert repo.judge(tension(measured=()), CLEAN).result()["verdict"] == "ungated"


@pytest.mark.parametrize(
    ("measure", "count"),
    [
        ({"type": "files", "count": "*.json"}, 2),
        ({"type": "size", "count": "lines"}, 4),
        ({"type": "size", "max_lines": 1}, 1),
        ({"type": "data", "count": "$.a[*]"}, 3),
        ({"type": "command", "run": "echo 7; echo noise >&2"}, 7),
        ({"type": "command", "run": "grep -c nothing lib/a.json"}, 0),
        ({"type": "command", "run": "echo seven"}, None),
        ({"type": "command", "run": "echo 7; exit 1"}, None),
    ],
)
def test_each_measure_counts_over_its_poles_own_scope(repo, measure, count):
    constraint = tension({"sql": 1}, ())
    constraint["poles"]["sql"] |= {"measure": measure, "scope": "lib"}
    done = repo.judge(
        constraint, {"lib/a.json": '{"a":\n[1,\n2]}\n', "lib/b.json": '{"a": [3]}', "src/c.json": "{}"}
    )
    reading = done.result()["reading"]
    assert (done.exit, reading and reading["counts"]["sql"]) == (0, count)


_COUNTS = st.fixed_dictionaries({"a": st.integers(0, 50), "b": st.integers(0, 50)})


@given(_COUNTS, _COUNTS, st.integers(0, 30))
def test_a_tension_never_stops_and_the_order_of_its_poles_does_not_matter(counts, reference, tolerance):
    def judged(order):
        blank = Constraint(*[None] * 16, poles=tuple(Pole(name, "m", {}, None) for name in order))
        constraint = blank._replace(kind="tension", reference=reference, tolerance=tolerance)
        return judge_tension(
            constraint, {name: Outcome(Evidence(files=1), measured=counts[name]) for name in order}
        )

    forward, backward = judged("ab"), judged("ba")
    assert forward.directive != "stop"
    assert (forward.verdict, forward.reading) == (backward.verdict, backward.reading)


def test_a_file_that_a_command_adds_to_a_scope_is_not_passed_unseen(repo):
    generate = {"id": "gen", "scope": "docs", "check": {"type": "command", "run": "echo TODO > src/new.py"}}
    repo.write({"src/a.py": "a\n", "docs/a.md": "a\n"}).constraints(NO_TODO, generate)
    done = repo.validate()
    assert (done.exit, done.result()["verdict"], done.result("gen")["verdict"]) == (
        3,
        "unevaluable",
        "passed",
    )
    assert "src/new.py was added to its scope" in done.result()["reason"]
