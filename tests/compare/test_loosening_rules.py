"""What is a loosening, what records one, and what an approver's signature is bound to."""

import pytest
from plain_models import FOUND, HARD, TENSION, TODAY, WHOLE, decision, ledger, waiver

from adr_ledger.compare.base import ConstraintPair, former_decision, pair_constraints
from adr_ledger.compare.ledgers import config_edits, constraint_edits, decision_edits
from adr_ledger.compare.loosening import Impact, Records, covers_all, first_few, loosenings, widened_waivers
from adr_ledger.model.ledger import Example, Revision, Scope
from adr_ledger.model.renames import Moves
from adr_ledger.model.results import InvalidEntry
from adr_ledger.run.baselines import baseline_of

STILL = Moves({}, {})
FIRST, AMENDMENT = decision("ADR-1"), decision("ADR-2", amends=("ADR-1",))
REVISION = Revision(TODAY, "It caught too much", "core")
REVISED, LOST, NOTHING = HARD._replace(revisions=(REVISION,)), Impact(lost_findings=[FOUND]), Impact()
COMMAND = {"type": "command", "run": "lint src", "evidence": None, "output": "text"}


def records(before=(), after=(), broken=(), new=HARD):
    return Records(ledger([FIRST, *before], [HARD]), ledger([FIRST, *after], [new]), STILL, broken, TODAY)


def loosened(new=HARD, impact=NOTHING, old=HARD, **ledgers):
    return loosenings(old, old, new, impact, records(**ledgers))


def digest(*arguments, **more):
    return loosened(*arguments, **more)[0].digest


@pytest.mark.parametrize(
    "edit",
    [
        {"id": "d"},
        {"declaration": {"check": "other"}},
        {"stages": ("ci",)},
        {"waivers": (waiver("src", expires="2001-01-01"),)},
        {"revisions": (REVISION,)},
        {"inputs": {"examples": "other"}},
    ],
)
def test_an_approval_is_bound_to_the_rule_before_and_after(edit):
    other = HARD._replace(**edit)
    assert len({digest(HARD, LOST), digest(other, LOST), digest(HARD, LOST, other)}) == 3


def test_an_approval_is_bound_to_its_record_and_not_to_wording():
    assert digest(HARD, LOST) != digest(HARD, LOST, after=[AMENDMENT])
    first, second = (HARD._replace(declaration=each) for each in ({"a": 1, "b": 2}, {"b": 2, "a": 1}))
    reworded = first._replace(declaration=first.declaration | {"rule": "Other.", "controls": ["A.1"]})
    assert digest(first, LOST) == digest(second, LOST) == digest(reworded, LOST)
    both = loosened(HARD, LOST._replace(lost_examples=[Example(True, "src/x.py", "")]))
    assert len({each.digest for each in both}) == 2


@pytest.mark.parametrize(
    "trial_of",
    [
        lambda path: Impact(lost_findings=[FOUND], edited_inputs={path: ["1", "2"]}),
        lambda path: Impact(lost_examples=[Example(True, "src/x.py", "")], edited_inputs={path: ["1", "2"]}),
        lambda path: Impact(has_own_reviewer=True, edited_inputs={path: ["1", "2"]}),
        lambda path: Impact(left_scope=[path]),
        lambda path: Impact(hidden=[path]),
        lambda path: Impact(baseline_growth=baseline_of([FOUND._replace(path=path)])),
    ],
)
def test_an_approval_is_bound_to_what_the_rules_do_not_say(trial_of):
    assert digest(HARD, trial_of("a")) != digest(HARD, trial_of("b"))


def test_an_approved_scope_stays_approved_when_files_are_added():
    narrower = HARD._replace(scope=Scope(("src",)))
    assert digest(narrower, Impact(left_scope=["a"])) == digest(narrower, Impact(left_scope=["a", "b"]))


def test_each_waiver_needs_its_own_approval_and_a_long_one_a_decision():
    new = REVISED._replace(waivers=(waiver("a", expires="2030-06-09"), waiver("b", expires="2030-06-10")))
    short, long = loosened(new)
    assert short.digest != long.digest
    assert (short.recorded, short.remedy, "more than" in short.detail) == (True, "", False)
    assert not long.recorded and "more than 30 days" in long.detail and "2030-06-09" in long.remedy


def test_a_revision_does_not_record_a_retirement_or_a_waiver_over_everything():
    assert not loosened(REVISED._replace(check=None))[0].recorded
    whole, impact = REVISED._replace(waivers=(waiver("src"),)), Impact(scope_files=["src/a.py"])
    assert [(each.change, each.recorded) for each in loosened(whole, impact)] == [("waived-whole", False)]
    wider = whole._replace(waivers=(*whole.waivers, waiver("lib")))
    assert [each.change for each in loosened(wider, impact, whole)] == ["waiver-added"]
    assert not covers_all(whole, [], TODAY)


def test_a_constraint_that_had_no_check_cannot_be_loosened():
    ungated = HARD._replace(check=None)
    assert loosened(ungated, old=ungated) == []


def test_a_loss_says_where():
    impact = Impact(lost_findings=[FOUND, WHOLE, FOUND._replace(line=None)])
    assert loosened(HARD, impact)[0].detail.endswith("src/a.py:3, the whole scope, src/a.py")
    assert "after the edit to s.json" in loosened(HARD, LOST._replace(edited_inputs={"s.json": []}))[0].detail
    assert first_few(list("abcd")) == "a, b, c and 1 more"


@pytest.mark.parametrize(
    ("before", "after", "is_wider"),
    [
        ("src/*.py", "src/*.py", False),
        ("src/*.py", "src/a.py", False),
        ("src", "src/deep/*.py", False),
        ("src/*.py", "src/deep", True),
        ("src/*", "src/deep", True),
        ("src/*.d", "src/a.d/**", True),
    ],
)
def test_a_waiver_is_wider_if_it_could_match_a_file_that_the_old_did_not(before, after, is_wider):
    old, new = (HARD._replace(waivers=(w,)) for w in (waiver(before), waiver(after)._replace(owner="web")))
    assert widened_waivers(old, old, new, STILL, TODAY) == list(new.waivers) * is_wider


def test_a_waiver_that_stays_or_is_reworded_is_no_wider_for_files_that_move_in():
    moves, old = Moves({"lib/a.py": "src/a.py"}, {}), HARD._replace(waivers=(waiver("src"),))
    assert not widened_waivers(
        old, old, old._replace(waivers=(waiver("src")._replace(owner="web"),)), moves, TODAY
    )


def with_status(status, **more):
    return AMENDMENT._replace(stated_status=status, **more)


@pytest.mark.parametrize(
    ("before", "after", "counts"),
    [
        ([], AMENDMENT, True),
        ([with_status("proposed")], AMENDMENT, True),
        ([with_status("rejected")], AMENDMENT, True),
        ([with_status("deprecated", title="Other")], AMENDMENT, False),
        ([], with_status("superseded"), False),
        ([], with_status("superseded", superseded_by=("ADR-3",)), True),
        ([], with_status("proposed", superseded_by=("ADR-3",)), False),
        ([], AMENDMENT._replace(title=FIRST.title.upper()), False),
        ([], AMENDMENT._replace(title=FIRST.title, date=TODAY), True),
    ],
)
def test_which_decisions_are_newly_accepted(before, after, counts):
    assert records(before, [after]).decisions_on(HARD) == ["ADR-2"] * counts


@pytest.mark.parametrize(
    ("text", "is_decision", "counts"),
    [(AMENDMENT.title, True, False), (AMENDMENT.title, False, True), ("other words", True, True)],
)
def test_a_decision_that_the_base_could_not_read_is_not_new(text, is_decision, counts):
    broken = [InvalidEntry("x.yaml", text, None, is_decision)]
    assert bool(records(after=[AMENDMENT], broken=broken).newly_accepted) == counts


def test_the_latest_new_revision_is_the_record():
    later = REVISION._replace(date="2031-01-01", reason="Later")
    both, broken = HARD._replace(revisions=(REVISION, later)), [InvalidEntry("x.yaml", REVISION.reason, None)]
    assert records().new_revision(HARD, both) == records(broken=broken).new_revision(REVISED, both) == later


def test_a_broken_entry_is_covered_only_by_its_successor_or_a_decision():
    revised = records(new=REVISED._replace(id="no-todo"))
    assert revised.accounts_for(InvalidEntry("x.yaml", "id: no-todo", None))
    assert not revised.accounts_for(InvalidEntry("x.yaml", "id: other", None))
    assert not revised.accounts_for(InvalidEntry("x.yaml", "id: other, id: no-todo", "other"))
    assert records(after=[decision("ADR-2", supersedes=("ADR-1",))]).accounts_for(
        InvalidEntry("x", "", "other")
    )
    assert not records(after=[decision("ADR-2")]).accounts_for(InvalidEntry("x", "", "other"))


@pytest.mark.parametrize(
    ("edit", "keeps_the_old", "is_the_same"),
    [
        ({"title": FIRST.title}, False, True),
        ({"title": FIRST.title}, True, False),
        ({"path": FIRST.path}, False, True),
        ({"path": FIRST.path, "line": 9}, False, False),
        ({}, False, False),
    ],
)
def test_a_renumbered_decision_is_known_by_its_words_or_its_place(edit, keeps_the_old, is_the_same):
    new = decision("ADR-9")._replace(**edit)
    former = former_decision(new, ledger([FIRST]), ledger([new, *[FIRST] * keeps_the_old]), STILL)
    assert former == (FIRST if is_the_same else None)


def test_constraints_are_paired_by_the_surest_sign():
    other_scope, other_check = {"scope": Scope(("lib",))}, {"check": {"type": "size"}}
    new, likes = (
        HARD._replace(id="new"),
        [
            {"id": "new", "rule": "Other."} | other_check,
            {"id": "same"},
            {"id": "gates", "rule": "Other."},
            {"id": "check", "rule": "Other."} | other_scope,
            {"id": "words"} | other_check,
        ],
    )
    for start, like in enumerate(likes):
        old = [HARD._replace(**each) for each in reversed(likes[start:])]
        pairs = pair_constraints(ledger([], old), ledger([], [new]), STILL.constraint)
        assert (pairs[0].old.id, len(pairs)) == (like["id"], len(old))
    first, second = (HARD._replace(id=name, rule=name, check=None) for name in "ab")
    assert pair_constraints(ledger([], [first]), ledger([], [second]), STILL.constraint)[0].old is None


def edits(old, new, scripts=(), loosened=False):
    found = constraint_edits(ConstraintPair(old, new, old), NOTHING, scripts, loosened=loosened)
    return {each.change: each.detail for each in found}


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ({"forbid": ["a", "b"]}, {"forbid": ["b", "c"]}, "forbid lost `a` and gained `c`"),
        ({"forbid": ["a", "b"]}, {"forbid": ["a"]}, "forbid lost `b`"),
        ({"forbid": ["a", "b"]}, {"forbid": ["b", "a"]}, "forbid was reordered"),
        ({"forbid": ["é"]}, {}, 'forbid went from `["é"]` to `null`'),
        ({}, {"forbid": ["a"]}, 'forbid went from `null` to `["a"]`'),
        ({"a": "x" * 60}, {"a": "x" * 61}, f"a went from `{'x' * 60}` to `{'x' * 59}…`"),
        ({}, {"type": "size"}, "a `text` check became a `size` check"),
    ],
)
def test_a_reviewer_is_told_how_a_check_was_edited(before, after, said):
    old, new = (HARD._replace(check=HARD.check | each) for each in (before, after))
    assert edits(old, new) == {"edited": f"edited: `check` ({said})"}


def test_an_edited_command_is_never_quoted_and_only_an_edited_script_is_named():
    old, new = (
        HARD._replace(check=COMMAND | {"run": f"sh ci/a.sh {word}"}, runs_commands=True)
        for word in ("secret", "b")
    )
    assert edits(old, new) == {"edited": "edited: `check`"}
    assert list(edits(new, new, ["ci/a.sh"])) == ["script-edited"]


def test_other_edits_are_listed_once():
    inactive, scoped = HARD._replace(active=False), HARD._replace(scope=Scope(("src",)))
    assert edits(HARD, HARD) == edits(HARD, None, loosened=True) == edits(HARD, inactive, loosened=True) == {}
    assert [*edits(HARD, inactive), *edits(inactive, HARD)] == ["made-inactive", "made-active"]
    assert edits(HARD, scoped) == edits(scoped, HARD) == {"edited": "edited: `scope`"}
    assert "include lost `src`" in edits(scoped, HARD._replace(scope=Scope(("lib",))))["edited"]
    assert "tolerance went from `10` to `50`" in edits(TENSION, TENSION._replace(tolerance=50))["edited"]
    assert list(edits(HARD, TENSION)) == ["edited"] and "went" not in edits(HARD, TENSION)["edited"]
    assert "from none to a 5, b 5" in edits(TENSION._replace(reference=None), TENSION)["reference-edited"]


def test_edits_to_decisions_and_the_config_are_listed():
    def listed(before, after, changed=()):
        return [each.detail for each in decision_edits(records(before, after), changed)]

    documented, config = AMENDMENT._replace(document="a.md"), ledger([]).config
    assert listed([documented], [documented]) == list(config_edits(config, config, "")) == []
    assert listed([documented], [documented], ["a.md"]) == ["ADR-2 was edited while accepted: a.md"]
    assert listed([], [AMENDMENT]) == ["ADR-2 is new and accepted, and amends ADR-1"]
    assert listed([AMENDMENT], []) == ["ADR-2, which was accepted, was removed"]
    assert listed([AMENDMENT._replace(status="proposed")], [AMENDMENT]) == [
        "ADR-2 went from proposed to accepted"
    ]
