"""Baselines and an approval that the first release wrote. The files are frozen, and never made again."""

import json
from pathlib import Path

import pytest
from change_sandbox import against_base, assert_free, branch, listed

FROZEN = json.loads((Path(__file__).parent / "fixtures/first_release.json").read_text())
BASELINED = ("no-eval", "short", "no-cycles", "grown")


@pytest.fixture
def project(repo):
    return branch(repo.write(FROZEN["base"]))


def test_its_baselines_still_cover_and_are_not_stale(project):
    done = project.validate()
    assert [done.result(name)["verdict"] for name in BASELINED] == ["waived"] * 4
    assert project.adr("baseline", "--prune").out.count("(unchanged)") == 4


def test_rewriting_its_baselines_is_no_loosening_and_then_they_cover_nothing_worse(project):
    worse = {
        "src/a.ts": "import './b';\nimport './c';\neval(body);\n// TODO\n",
        "src/c.ts": "import './b';\n",
    }
    recorded = project.adr("baseline", *BASELINED)
    assert recorded.out.count("(0 added, 0 dropped, 1 updated)") == 4 and "revisions" not in recorded.out
    assert_free(done := against_base(project))
    assert listed(done) == {"baseline-edited"}
    done = project.write(worse).validate()
    assert [done.result(name)["verdict"] for name in BASELINED] == ["violated"] * 3 + ["waived"]


def test_going_back_to_its_form_is_a_loosening(project):
    project.adr("baseline", "short")
    project.commit()
    project.git("branch", "-f", "main")
    assert [each["change"] for each in against_base(project.write(FROZEN["base"])).json["changes"]] == [
        "baseline-grown"
    ]


def test_its_approval_covers_all_that_is_now_said_of_the_same_edits(project):
    done = against_base(project.write(FROZEN["change"]))
    loosened = [each for each in done.json["changes"] if each["loosens"]]
    assert (done.exit, len(loosened), {each["approved_by"] for each in loosened}) == (0, 8, {"ann"})
    ledger = project.read("constraints/all.yaml").replace("forbid: [BBB]", "forbid: [CCC]")
    assert against_base(project.write({"constraints/all.yaml": ledger})).exit == 1
