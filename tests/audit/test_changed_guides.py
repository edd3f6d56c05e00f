"""A witness of a `guides` check outlives the version whose wording the guides have."""

from pathlib import Path

import pytest
from sandbox import Sandbox

from adr_ledger import api
from adr_ledger.checks.guides import GuidesCheckType
from adr_ledger.reports import guides as texts
from adr_ledger.run import guides

FIRST_SKILL = (Path(__file__).parent / "fixtures/skill-0.1.0.txt").read_text()
CONSTRAINT = "id: g\ndecision: ADR-1\nkind: hard\nrule: The guides are current.\ncheck: {type: guides}\n"


def test_it_matches_the_same_files_and_no_other_ledger(repo, monkeypatch):
    repo.write({"constraints/g.yaml": CONSTRAINT})
    repo.adr("guide")
    repo.commit()
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(GuidesCheckType, "semantics", 1)
        earlier_version.setattr(guides, "address", lambda text: "blake3:" + "0" * 64)
        witness = repo.root / api.validate(repo.root).witness.path

    assert api.verify(witness, against=repo.root, recheck=True).exit_status == 0
    repo.write({"constraints/h.yaml": CONSTRAINT.replace("id: g", "id: h")})
    assert api.verify(witness, against=repo.root, only="g").exit_status == 4


@pytest.mark.parametrize(
    ("edited", "status"), [(None, 0), ("AGENTS.md", 4), (".claude/skills/adr-ledger/SKILL.md", 4)]
)
def test_the_guides_of_the_first_release_are_rechecked(tmp_path, monkeypatch, edited, status):
    """That release had another skill, and did not list the starter decisions last."""
    shop = Sandbox(tmp_path / "shop", git=False).write(
        {
            "decisions/2.yaml": "{id: starter-a, title: Starter, status: accepted}",
            "decisions/3.yaml": "{id: z, title: Own, status: accepted}",
            "constraints/g.yaml": CONSTRAINT.replace("ADR-1", "z"),
            "constraints/s.yaml": "{id: s, decision: starter-a, kind: hard, rule: A rule.}",
        }
    )
    with monkeypatch.context() as first_release:
        first_release.setattr(GuidesCheckType, "semantics", 1)
        first_release.setattr(texts, "SKILL", FIRST_SKILL)
        first_release.setattr(texts, "starters_last", list)
        shop.adr("guide", "--skill")
        if edited:  # its signer claims a pass for a guide that says something else
            shop.write({edited: shop.read(edited).replace("rule", "wish")})
            first_release.setattr(guides, "_problem_with", lambda *_: None)
        run = api.validate(shop.root)
    assert run.summary["passed"] == 1
    assert api.verify(shop.root / run.witness.path, against=shop.root, recheck=True).exit_status == status
    assert shop.validate().places("g") == [".claude/skills/adr-ledger/SKILL.md", "AGENTS.md"]
