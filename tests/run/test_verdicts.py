"""Each rule of the verdicts, at its boundary, with no files involved."""

import pytest
from plain_models import FOUND, HARD, TENSION, TODAY, WHOLE, waiver

from adr_ledger.checks.registry import check_type
from adr_ledger.model.outcome import Evidence, Outcome, Proof, Subjects, Unread
from adr_ledger.model.results import Change, Comparison, Result, Run
from adr_ledger.model.verdict import VERDICTS, WITH_EVIDENCE
from adr_ledger.query.watch import transitions
from adr_ledger.run.baselines import Baseline, baseline_of
from adr_ledger.run.verdicts import judge_hard, judge_tension

READ = Evidence({"src/a.py": "1", "src/b.py": "2"}, 2)
GAP = READ._replace(unread=(Unread("src/c.py", "too large"),))
CLEAN, DIRTY = Outcome(READ), Outcome(READ, [FOUND])


def waiving(*paths, expires=TODAY):
    return HARD._replace(waivers=(waiver(*paths, expires=expires),))


def judged(outcome, constraint=HARD, known=(), blindness=None):
    return judge_hard(constraint, outcome, baseline_of(known), TODAY, Proof(failure=blindness))


@pytest.mark.parametrize(
    ("outcome", "verdict", "if_it_may_be_empty", "reason"),
    [
        (CLEAN, "passed", "passed", ""),
        (DIRTY, "violated", "violated", ""),
        (Outcome(GAP, [FOUND]), "violated", "violated", ""),
        (Outcome(GAP), "unevaluable", "unevaluable", "src/c.py could not be read (too large)"),
        (Outcome(GAP, failure="it broke"), "unevaluable", "unevaluable", "it broke"),
        (Outcome(skipped="not now"), "skipped", "skipped", "not now"),
        (Outcome(), "vacuous", "empty", "no file that it can examine"),
        (Outcome(Evidence(unread=(Unread("a.png", "binary"),))), "vacuous", "empty", "does not read"),
        (Outcome(READ, missing=("a",)), "vacuous", "passed", "`a` does not exist"),
        (Outcome(READ, missing=("a", "b")), "vacuous", "passed", "`a`, `b` do not exist"),
        (Outcome(READ, why_vacuous="nothing fits"), "vacuous", "vacuous", "nothing fits"),
        (Outcome(why_vacuous="nothing fits"), "vacuous", "empty", "nothing fits"),
    ],
)
def test_hard_verdicts(outcome, verdict, if_it_may_be_empty, reason):
    result = judged(outcome)
    assert result.verdict == verdict and reason in (result.reason or "")
    assert judged(outcome, HARD._replace(allow_empty=True)).verdict == if_it_may_be_empty


def test_a_covered_finding_is_evidence_even_with_no_file():
    assert judged(Outcome(findings=[FOUND]), known=[FOUND]).verdict == "waived"


def test_a_real_finding_outranks_a_doubt_about_an_example():
    assert judged(CLEAN, blindness="it missed").verdict == "unevaluable"
    broken = judged(DIRTY, blindness="it missed")
    assert (broken.verdict, broken.proven, broken.outcome.notes) == ("violated", False, ("it missed",))


def test_no_subject_is_no_evidence_unless_that_is_meant():
    none, some = (CLEAN._replace(subjects=Subjects(number, "class", "classes")) for number in (0, 3))
    assert (judged(some).verdict, judged(none).verdict) == ("passed", "vacuous")
    assert "no class to check in 2 files" in judged(none).reason
    assert judged(none, HARD._replace(allow_empty=True)).verdict == "empty"
    assert judge_hard(HARD, none, Baseline(), TODAY, Proof(fired=True)).verdict == "empty"


def test_a_waiver_lasts_through_its_last_day():
    live, ended = waiving("src"), waiving("src", expires="2030-05-09")
    assert (judged(DIRTY, live).verdict, judged(DIRTY, live).waivers) == ("waived", live.waivers)
    result = judged(DIRTY, ended)
    assert (result.verdict, result.waivers, result.outcome.stale) == ("violated", (), ())
    assert "expired on 2030-05-09" in result.outcome.notes[0]
    assert "expired on 2030-05-09" in str(judged(CLEAN, ended).outcome.stale[0])


@pytest.mark.parametrize(
    ("outcome", "paths", "verdict"),
    [
        (CLEAN, "src", "waived"),
        (CLEAN, "src/a.py", "violated"),
        (CLEAN, "lib", "violated"),
        (Outcome(Evidence(files=1), names=("src/a.py",)), "src", "waived"),
        (Outcome(), "**", "violated"),
    ],
)
def test_a_finding_about_the_whole_scope_needs_a_waiver_over_all_of_it(outcome, paths, verdict):
    assert judged(outcome._replace(findings=[WHOLE]), waiving(paths)).verdict == verdict


def test_an_exception_is_stale_only_if_everything_was_examined():
    assert "matches no finding" in str(judged(CLEAN, waiving("src")).outcome.stale[0])
    assert "1 baselined finding is gone" in str(judged(CLEAN, known=[FOUND]).outcome.stale[0])
    assert not judged(DIRTY, known=[FOUND]).outcome.stale
    assert not judged(Outcome(GAP), waiving("src"), [FOUND]).outcome.stale


def test_a_claim_depends_on_the_baseline_and_a_waiver_comes_first():
    once, twice = (judged(DIRTY, known=[FOUND] * count).outcome.inputs["baseline"] for count in (1, 2))
    assert once != twice and not judged(DIRTY, waiving("src")).outcome.inputs
    assert judged(DIRTY, waiving("src"), [FOUND]).outcome.findings[0].covered == "waiver"


@pytest.mark.parametrize(
    ("kind", "finding", "verdict"),
    [
        ("changes", FOUND, "violated"),
        ("review", FOUND, "violated"),
        ("guides", FOUND, "violated"),
        ("command", WHOLE, "violated"),
        ("command", FOUND, "waived"),
        ("text", WHOLE, "waived"),
    ],
)
def test_what_a_baseline_can_cover(kind, finding, verdict):
    constraint = HARD._replace(check={"type": kind}, baselinable=check_type({"type": kind}).baselinable)
    assert judged(Outcome(READ, [finding]), constraint, [finding]).verdict == verdict


def counting(*counts):
    return {name: Outcome(READ, measured=count) for name, count in zip("ab", counts, strict=False)}


@pytest.mark.parametrize(
    ("counts", "settings", "expected"),
    [
        ((6, 4), {}, ("steady", 10, None)),
        ((61, 39), {}, ("drifted", 11, "a")),
        ((3, 7), {"min_change": 4}, ("drifted", 20, "b")),
        ((3, 7), {"min_change": 5}, ("steady", 20, None)),
        ((0, 7), {"reference": {"a": 0, "b": 1}}, ("steady", 0, None)),
        ((0, 0), {}, ("vacuous", None, None)),
        ((0, 0), {"allow_empty": True}, ("empty", None, None)),
        ((1, 1), {"reference": None}, ("unevaluable", None, None)),
        ((1, 1), {"reference": {"a": 0, "b": 0}}, ("unevaluable", None, None)),
        ((11,), {"reference": {"a": 10}}, ("steady", 10, None)),
        ((0,), {"reference": {"a": 10}}, ("drifted", 100, "b")),
        ((0,), {"reference": {"a": 0}}, ("steady", 0, None)),
        ((1,), {"reference": {"a": 0}}, ("drifted", None, "a")),
    ],
)
def test_tension_verdicts(counts, settings, expected):
    result = judge_tension(TENSION._replace(**settings), counting(*counts))
    assert (result.verdict, result.reading.drift, result.reading.toward) == expected


@pytest.mark.parametrize(
    ("second", "verdict"),
    [
        (Outcome(GAP), "unevaluable"),
        (Outcome(failure="it broke"), "unevaluable"),
        (Outcome(skipped="not now"), "skipped"),
        (Outcome(READ, missing=("a",)), "vacuous"),
        (Outcome(READ, why_vacuous="nothing fits"), "vacuous"),
    ],
)
def test_a_gap_in_either_pole_is_the_tensions(second, verdict):
    assert judge_tension(TENSION, {"a": DIRTY, "b": second}).verdict == verdict


def test_a_tension_keeps_the_evidence_of_both_poles():
    first = Outcome(READ, [FOUND], consulted={"x": "1"}, names=("n",), inputs={"i": "2"}, stale=("s",))
    second = Outcome(Evidence(files=1), [FOUND], names=("src/c.py",), notes=("note",), output="said")
    for pair in ((first, second), (second, first)):
        assert judge_tension(TENSION, dict(zip("ab", pair, strict=True))).outcome == first._replace(
            evidence=READ._replace(files=3),
            findings=(),
            names=("n", "src/c.py"),
            notes=("note",),
            output="said",
        )
    no_files = Outcome(names=("n",))
    assert judge_tension(TENSION, {"a": DIRTY, "b": no_files}).outcome.evidence.files == 2


def run_of(*results, changes=None):
    comparison = changes and Comparison("main", "0", changes, {}, 1, 1)
    return Run("shop", None, results, (), TODAY, None, False, {}, True, comparison=comparison)


@pytest.mark.parametrize(
    ("constraint", "verdicts", "status", "directive"),
    [
        (HARD, "passed empty skipped inactive", 0, "continue"),
        (HARD, "waived ungated", 0, "rectify"),
        (HARD, "violated", 1, "stop"),
        (HARD, "vacuous unevaluable", 3, "stop"),
        (TENSION, "steady empty skipped inactive", 0, "continue"),
        (TENSION, "drifted vacuous unevaluable ungated", 0, "rectify"),
    ],
)
def test_exit_status_and_directive(constraint, verdicts, status, directive):
    for verdict in verdicts.split():
        run = run_of(Result(HARD, "passed"), result := Result(constraint, verdict))
        assert (run.exit_status, run.directive, result.directive) == (status, directive, directive)
        assert sum(run.summary.values()) == 2


def test_a_run_with_no_gate_is_no_evidence():
    assert run_of(Result(HARD._replace(active=False), "inactive")).exit_status == 3
    assert run_of(Result(HARD._replace(check=None), "ungated")).exit_status == 3
    assert run_of(Result(HARD, "passed"), Result(HARD._replace(check=None), "ungated")).exit_status == 0


def test_only_an_unrecorded_loosening_stops_a_run():
    listed, loosening = Change("c", "edited", ""), Change("c", "removed", "", loosens=True)
    assert run_of(Result(HARD, "passed"), changes=(listed, loosening)).exit_status == 1
    assert (
        run_of(Result(HARD, "passed"), changes=(listed, loosening._replace(recorded=True))).exit_status == 0
    )


def test_which_verdicts_have_evidence():
    without = {"vacuous", "empty", "unevaluable", "ungated", "skipped", "inactive"}
    assert set(VERDICTS) - WITH_EVIDENCE == without


def moved(before, after):
    return [
        (list(move.new), list(move.fixed)) for move in transitions(before and run_of(before), run_of(after))
    ]


def test_a_finding_is_fixed_only_if_it_was_looked_for():
    broken, unread = judged(DIRTY), Outcome(READ._replace(unread=(Unread(FOUND.path, "binary"),)))
    other = FOUND._replace(match="other")
    assert moved(broken, judged(CLEAN)) == [([], [FOUND])]
    assert moved(broken, judged(Outcome(), HARD._replace(allow_empty=True))) == [([], [FOUND])]
    assert moved(broken, judged(Outcome(READ, [other]), known=[other])) == [([], [FOUND])]
    assert moved(judged(Outcome(READ, [FOUND, other])), broken) == [([], [other])]
    assert moved(broken, judged(Outcome(READ, [FOUND, other]))) == [([other], [])]
    for after in (judged(unread), judged(Outcome(GAP)), judged(CLEAN)._replace(claim="id")):
        assert moved(broken, after) == [([], [])]
    assert moved(broken._replace(claim="id"), judged(CLEAN)) == [([], [])]
    assert moved(broken, judged(Outcome(READ, [FOUND._replace(line=9)]))) == []
    assert (moved(None, broken), moved(None, judged(CLEAN))) == ([([FOUND], [])], [])


def test_an_empty_baseline_covers_nothing():
    assert judge_hard(HARD, DIRTY, Baseline(), TODAY).live_findings == [FOUND]


@pytest.mark.parametrize(
    ("kind", "text", "reason"),
    [
        ("bad", "done", "the check is blind: the bad example src/x raises no finding"),
        ("good", "TODO", "the good example src/x raises a finding: matches `TODO`"),
    ],
)
def test_only_a_check_that_misses_its_bad_example_is_called_blind(repo, kind, text, reason):
    check, examples = {"type": "text", "forbid": "TODO"}, {kind: {"path": "src/x", "text": text}}
    result = repo.judge({"scope": "src", "check": check, "examples": examples}, {"src/a": "a"}).result()
    assert (result["verdict"], result["reason"]) == ("unevaluable", reason)
