"""Each part of a claim that a signer could misstate, and that comparing or rechecking must notice."""

import pytest
from forgery import key_pair, resigned, saved, sealed, signed_run, statements, verify
from sandbox import NO_TODO

PROVEN = {
    "scope": "src",
    "check": {"type": "text", "forbid": ["TODO", "FIXME"]},
    "examples": {"bad": {"path": "src/x.py", "text": "TODO"}},
}
IMPORTS = {"scope": "src", "check": {"type": "imports", "forbid": "pickle"}}


@pytest.fixture
def shop(repo):
    return repo.write({"src/a.py": "import os\n", "src/b.py": "import re\n"})


def claim_in(run):
    return statements(run)[0]["predicate"]["claim"]


def difference(repo, run, *options):
    done = verify(repo, run, "--format", "json", *options)
    assert done.exit == 4, done.out
    (found,) = done.json["witnesses"][0]["comparison"]["differences"]
    return found["detail"]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"subjects": 99}, "another number of subjects than the witness's 99"),
        ({"files": 99}, "it examined 99 files, and would now examine 2"),
        ({"missing": ["lib"]}, "`lib` was missing, and is there now"),
        ({"partial": ["src/a.py"]}, "what could be parsed or found is not the same"),
    ],
)
def test_a_misstated_scope_does_not_verify(shop, scope, expected):
    run = signed_run(shop.constraints(IMPORTS))
    assert verify(shop, run, "--recheck").exit == 0
    forged = resigned(shop, run, claim={"scope": claim_in(run)["scope"] | scope})
    assert expected in difference(shop, forged, "--recheck")


def test_a_claim_cannot_say_that_more_patterns_were_proven(shop):
    run = signed_run(shop.constraints(PROVEN))
    assert claim_in(run)["proof"] == {"proven": 1, "patterns": 2}
    forged = resigned(shop, run, claim={"proven": True, "proof": {"proven": 2, "patterns": 2}})
    assert "examples do not prove" in difference(shop, forged, "--recheck")


def test_the_subject_that_other_tools_check_must_be_the_claims_manifest(shop):
    first, *others = statements(signed_run(shop.constraints(NO_TODO)))
    first["subject"][0]["digest"]["sha256"] = "0" * 64
    forged = saved(shop, [sealed(each, key_pair(shop)) for each in (first, *others)])
    assert "subject is not the manifest" in difference(shop, forged, "--against", ".")


def test_a_pass_with_no_subject_is_refused_without_the_files(shop):
    run = signed_run(shop.constraints(IMPORTS))
    done = verify(shop, resigned(shop, run, claim={"scope": claim_in(run)["scope"] | {"subjects": 0}}))
    assert (done.exit, "without having a subject" in done.out) == (4, True)
