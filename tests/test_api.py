import re
import subprocess
import sys
from pathlib import Path

import pytest
from sandbox import NO_TODO

from adr_ledger import api


def test_load_validate_and_verify(repo):
    repo.write({"src/a": "TODO"}).constraints(NO_TODO, {"id": "wish"})
    assert api.load(repo.root).constraints["c"].scope.include == ("src",)
    run = api.validate(repo.root)
    assert [(r.constraint.id, r.verdict) for r in run.results] == [("c", "violated"), ("wish", "ungated")]
    assert run.results[0].claim == repo.validate().result()["claim"]
    witness = repo.root / run.witness.path
    assert api.verify(witness, against=repo.root, recheck=True).exit_status == run.exit_status == 1
    repo.write({"src/a": "edited"})
    assert api.verify([witness], only="c", against=repo.root).exit_status == 4


def test_mistakes_are_raised_with_their_places(repo):
    with pytest.raises(api.LedgerError) as raised:
        api.load(repo.constraints({"decision": "nope"}).root)
    assert [problem.path for problem in raised.value.problems] == ["constraints/all.yaml"]
    for options in ({"files": []}, {"files": "x", "recheck": True}):
        with pytest.raises(api.AdrError):
            api.verify(**options)


def test_the_example_in_the_docs_runs(repo):
    page = (Path(__file__).parents[1] / "docs/reference/api.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"(?s)```python\n(.*?)```", page)
    repo.write({"src/a": "TODO"}).constraints(NO_TODO)
    done = subprocess.run([sys.executable, "-c", code], cwd=repo.root, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("c A rule.\nc src/a 1\n1\n", "")


def test_the_types_of_what_it_returns_are_exported(repo):
    repo.write({"src/a": "TODO"}).constraints(NO_TODO)
    run = api.validate(repo.root)
    audit = api.verify(repo.root / run.witness.path)
    [result] = run.results
    returned = [
        *(run, run.witness, result, *result.live_findings),
        *(run.ledger, run.ledger.config, *run.ledger.decisions.values()),
        *(result.constraint, result.constraint.scope),
        *(audit, *audit.verifications),
    ]
    exported = {getattr(api, name) for name in api.__all__}
    assert {type(value) for value in returned} - exported == set()
