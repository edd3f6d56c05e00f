"""A decision's `scope` brings it up wherever the rules for a path are listed."""

import pytest
from sandbox import NO_TODO

from adr_ledger.agents.messages import briefing_message
from adr_ledger.run.project import open_project

MONEY = """\
id: use-cents
title: Money is whole cents
status: accepted
context: Floats lost a cent in March.
document: docs/money.md
scope: {include: src/billing, exclude: src/billing/legacy}
"""
STARTER = "id: starter-python\ntitle: Tidy code\nstatus: accepted\n"


@pytest.fixture
def shop(repo):
    files = {"decisions/a.yaml": STARTER, "decisions/z.yaml": MONEY, "docs/money.md": "# Money\n"}
    repo.write(files | {"src/billing/tax.py": "", "src/web.py": ""})
    return repo.constraints(NO_TODO | {"decision": "starter-python"})


def decisions_for(repo, path):
    return [each["id"] for each in repo.adr("for", path, "--format", "json").json["decisions"]]


@pytest.mark.parametrize("path", ["src/billing/tax.py", "src/billing/new.py", "src", "src/billing/"])
def test_a_decision_with_no_constraint_is_listed_before_the_starter_ones(shop, path):
    assert decisions_for(shop, path) == ["use-cents", "starter-python"]
    text = shop.adr("for", path).out
    assert "why: Floats lost a cent in March." in text and "read: docs/money.md" in text


@pytest.mark.parametrize("path", ["src/web.py", "src/billing/legacy/old.py"])
def test_it_is_not_listed_outside_its_scope(shop, path):
    assert decisions_for(shop, path) == ["starter-python"]


def test_the_reason_of_an_imported_decision_comes_from_its_document(shop):
    shop.write({"decisions/z.yaml": MONEY.replace("context: Floats lost a cent in March.\n", "")})
    shop.write({"docs/money.md": "# Money\r\n\r\n## Context\r\n\r\nAuditors count cents.\r\n"}).commit()
    shop.write({"src/billing/tax.py": "x\n"})
    assert "why: Auditors count cents." in shop.adr("for", "src/billing").out
    assert "Auditors count cents." in shop.adr("validate", "--base", "main", "--format", "markdown").out


def test_a_scope_that_names_nothing_gets_a_notice(shop):
    shop.write({"decisions/z.yaml": MONEY.replace("include: src/billing", "include: src/biling")})
    assert "the scope of use-cents names src/biling, which does not exist" in shop.validate().json["notices"]


def test_only_an_accepted_decision_governs(shop):
    shop.write({"decisions/z.yaml": MONEY.replace("accepted", "proposed")})
    assert decisions_for(shop, "src/billing/tax.py") == ["starter-python"]


def test_an_ungated_rule_with_no_scope_reaches_as_far_as_its_decision(shop):
    shop.constraints({"id": "round-up", "decision": "use-cents"})
    assert decisions_for(shop, "src/billing/tax.py") == ["use-cents"]
    assert decisions_for(shop, "src/web.py") == []


def test_the_guides_and_the_briefing_give_its_reason_and_document(shop):
    shop.adr("guide", "--rules")
    guide = shop.read("AGENTS.md")
    assert guide.index("use-cents") < guide.index("starter-python")
    [rule_file] = (shop.root / ".claude/rules/adr-ledger").glob("src-billing-*.md")
    briefing = briefing_message(open_project(str(shop.root)), "claude", [])
    for text in (guide, rule_file.read_text(), briefing):
        assert "Floats lost a cent" in text and "docs/money.md" in text and "src/billing/legacy" in text


def test_a_rule_is_listed_only_where_its_applies_if_is_met_or_would_be(repo):
    repo.write({"src/a.py": ""}).constraints(NO_TODO | {"applies_if": "*.go"})
    assert decisions_for(repo, "src/a.py") == decisions_for(repo, "src") == []
    assert decisions_for(repo, "src/new.go") == ["ADR-1"]
    assert decisions_for(repo.write({"cmd/main.go": ""}), "src/a.py") == ["ADR-1"]


def test_the_guide_says_when_a_rule_applies(repo):
    repo.constraints(NO_TODO | {"applies_if": ["go.mod", "*.go"]}).adr("guide")
    assert "(`src`; only if the project has one of `go.mod`, `*.go`)" in repo.read("AGENTS.md")
