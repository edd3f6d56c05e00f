"""A witness of a `guides` check outlives the version whose wording the guides have."""

from adr_ledger import api
from adr_ledger.checks.guides import GuidesCheckType
from adr_ledger.run import guides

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
