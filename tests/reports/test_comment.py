"""With a base, the Markdown report is about the change."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_models import HARD, decision, ledger
from sandbox import NO_TODO

from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.model.results import Result, Run
from adr_ledger.reports.quotes import Quotes
from adr_ledger.reports.registry import View

FINE = {"id": "fine", "scope": "src", "check": {"type": "size", "max_lines": 99}}
NO_EVAL = {
    "id": "no-eval",
    "scope": "src",
    "check": {"type": "code", "language": "python", "forbid": "eval($$$)"},
}
WAIVER = {"paths": "src", "reason": "r", "owner": "o", "expires": "2999-01-01"}
POLES = {"todo": {"means": "A", "measure": {"type": "text", "count": "TODO"}}, "done": {"means": "B"}}
TENSION = {"id": "t", "kind": "tension", "scope": "src", "poles": POLES, "reference": {"todo": 1}}


def comment(repo):
    """Return the exit status, the headline, and what a reviewer sees with every fold closed."""
    done = repo.adr("validate", "--base", "main", "--format", "markdown")
    shown = re.sub(r"(?s)</summary>.*?</details>", "", done.out)
    return done.exit, shown.partition("\n")[0].removeprefix("### "), shown


def test_it_tells_what_the_change_did_and_leaves_old_findings_out(repo):
    repo.write({"src/a.py": "eval(old)\n", "src/z.py": "z\n"}).constraints(NO_EVAL, FINE).commit()
    repo.write({"src/z.py": "z\nprice = eval(text)\n"})
    repo.constraints(NO_EVAL | {"fix": "Parse it."}, {"id": "bare"})
    status, headline, shown = comment(repo)
    assert (status, headline) == (1, "❌ 1 new violation, 1 rule loosened with no record")
    assert re.findall("^#### (.*)", shown, re.MULTILINE) == [
        "Loosenings (1)",
        "New violations",
        "Decisions that govern the changed files",
        "What moved",
    ]
    assert "price = eval(text)" in shown and "**Fix:** Parse it." in shown and "src/a.py" not in shown
    assert "1 of 2 constraints gated (was 2 of 2)" in shown
    assert "Standing debt: 1 violation, 1 ungated rule." in shown


@pytest.mark.parametrize(
    ("debt", "status", "counted"),
    [
        (NO_TODO, 1, "2 violations"),
        (NO_TODO | {"scope": "gone"}, 3, "1 rule lacking evidence"),
        (NO_TODO | {"waivers": [WAIVER]}, 0, "2 waived findings"),
        (TENSION, 0, "1 drifted tension"),
        ({"id": "wish"}, 0, "1 ungated rule"),
    ],
)
def test_a_change_that_adds_no_debt_is_green(repo, debt, status, counted):
    repo.write({"src/a.py": "TODO\nTODO\n"}).constraints(FINE, debt).commit()
    repo.write({"src/b.py": "b\n"})
    exit_status, headline, shown = comment(repo)
    assert (exit_status, headline) == (status, "✅ No new findings")
    assert f"Standing debt: {counted}." in shown
    assert ("already had" in shown) == bool(status)


@pytest.mark.parametrize(
    ("rule", "files", "headline"),
    [
        (NO_TODO, {"src/b.py": "TODO\n"}, "❌ 1 new violation"),
        (
            NO_TODO | {"waivers": [WAIVER]},
            {"src/b.py": "TODO\n"},
            "⚠️ No new violations; 1 rule with new waived findings",
        ),
        (
            TENSION | {"reference": {"todo": 3}},
            {"src/b.py": "TODO\n"},
            "⚠️ No new violations; 1 tension drifted",
        ),
        (TENSION, {"src/b.py": "TODO\n"}, "✅ No new findings"),
        (NO_EVAL, {"src/b.py": "eval(((\n"}, "❌ 1 rule lacking evidence"),
        ({"check": {"type": "changes", "forbid": "src"}}, {"src/b.py": ""}, "❌ 1 new violation"),
        (
            {"scope": "src", "check": {"type": "command", "run": "exit 1"}},
            {"src/b.py": ""},
            "❌ 1 failing check",
        ),
    ],
)
def test_the_headline_names_what_a_change_adds_to_old_debt(repo, rule, files, headline):
    repo.write({"src/a.py": "TODO\nTODO\nTODO\n"}).constraints(FINE, rule).commit()
    assert comment(repo.write(files))[1] == headline


def test_a_second_unread_file_is_this_changes_doing(repo):
    repo.write({"src/a.py": "eval(((\n"}).constraints(NO_EVAL, FINE).commit()
    assert comment(repo.write({"src/b.py": "b\n"}))[1] == "✅ No new findings"
    assert comment(repo.write({"src/b.py": "eval(((\n"}))[1] == "❌ 1 rule lacking evidence"


def test_a_waived_finding_is_named_beside_old_violations(repo):
    rule = NO_TODO | {"waivers": [WAIVER | {"paths": "src/legacy"}]}
    repo.write({"src/a.py": "TODO\n"}).constraints(rule).commit()
    _, headline, shown = comment(repo.write({"src/legacy/b.py": "TODO\n"}))
    assert headline.endswith("1 rule with new waived findings") and "src/legacy/b.py:1" in shown


def test_taking_a_waiver_away_makes_new_violations(repo):
    repo.write({"src/a.py": "TODO\n"}).constraints(NO_TODO | {"waivers": [WAIVER]}).commit()
    assert comment(repo.constraints(NO_TODO))[:2] == (1, "❌ 1 new violation")


def test_the_decisions_of_changed_files_come_narrowest_first(repo):
    def record(name, scope, status="accepted"):
        text = f"id: {name}\ntitle: T\nstatus: {status}\ncontext: As {name} says.\nscope: {scope}\n"
        return {f"decisions/{name}.yaml": text}

    repo.write({"src/pay/a.py": "", "src/pay/old.py": "", "src/b.py": "", "web/c.py": ""})
    repo.write(record("pay", "src/pay") | record("web", "web") | record("idea", "src", "proposed"))
    repo.write(record("starter-x", "src/pay/old.py")).constraints(NO_TODO).commit()
    (repo.root / "src/pay/old.py").unlink()
    base = repo.adr("validate", "--base", "main", "--format", "json").json["base"]
    assert base["touched_decisions"] == ["pay", "ADR-1", "starter-x"]
    assert (base["coverage"]["enforced_decisions"], base["coverage"]["decisions"]) == (1, 4)
    shown = comment(repo)[2]
    assert "**not enforced** · `src/pay/old.py`<br><sub>As pay says." in shown and "starter-x" not in shown


def test_a_secret_reaches_no_comment_through_any_rule_on_its_line(repo):
    secrets = {
        "id": "secrets",
        "scope": "**",
        "check": {"type": "text", "forbid": ["AKIA", r"password\W+\w+"]},
    }
    repo.write({"src/a.py": ""}).constraints(secrets, NO_EVAL).commit()
    lines = 'eval(login(key, "AKIAHUNTER"))\nkey = "AKIAHUNTER"\neval("HUNTER")\n'
    repo.write({"src/a.py": lines, "app.ini": "user=HUNTER password: HUNTER\n"})
    for args in (["--base", "main"], []):
        text = repo.adr("validate", "--format", "markdown", *args).out
        assert "HUNTER" not in text and "app.ini:1" in text and 'eval("…")' in text


@given(
    st.text(" =:\"'#(x", max_size=6),
    st.text(" =:\"'(", max_size=3),
    st.text("QZ79", min_size=1),
    st.booleans(),
)
def test_nothing_from_a_text_match_onward_is_quoted_unless_the_pattern_spells_it(
    before, gap, secret, matched
):
    line = f"{before}token{gap}{secret}"
    match = line[len(before) :] if matched else "token"
    finding = Finding("a.py", 1, len(before) + 1, "matches `token`", match, len(match))
    result = Result(HARD, "violated", outcome=Outcome(findings=[finding]))
    run = Run("p", ledger([decision("ADR-1")]), [result], [], "", None, False, {}, False)
    quote = Quotes(run, View(lambda path, number: line)).line_of(result, finding)
    assert set(quote).isdisjoint("QZ79")
    assert "token" in quote or not gap
