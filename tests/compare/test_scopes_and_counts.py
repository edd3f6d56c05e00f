"""Named scopes, units and counts loosen like any other part of a rule."""

import pytest
from change_sandbox import OTHER, against_base, assert_free, assert_stopped, change, start
from sandbox import NO_TODO

UNITS = {"parts/a/x.py": "def main(): ...\n", "parts/b/x.py": "def main(): ...\n"}


def scopes(core):
    return {".adr/config.yaml": f"scopes: {{core: {core}}}\n"}


def counting(scope="src", pattern="TODO", **limits):
    return {"scope": scope, "check": {"type": "text", "count": pattern} | limits}


def test_a_named_scope_is_compared_by_what_it_stands_for(repo):
    start(repo, NO_TODO | {"scope": {"named": "core"}}, scopes("src"))
    assert_free(against_base(repo.write(scopes("'**'"))))
    assert_stopped(against_base(repo.write(scopes("'src/*.py'"))), "scope-narrowed")
    assert_free(change(repo, NO_TODO))


def test_a_count_may_only_tighten(repo):
    start(repo, counting(at_most=3))
    assert_free(change(repo, counting(at_most=2)))
    assert_stopped(change(repo, counting(at_most=4)), "check-weakened")


@pytest.mark.parametrize(
    ("after", "word"),
    [
        (counting("parts", "main", at_least=1), "scope-narrowed"),
        (counting({"per": "parts/*"}, ["main", "def"], at_least=1), "check-weakened"),
    ],
)
def test_a_least_count_is_easier_without_units_or_with_more_patterns(repo, after, word):
    assert_stopped(change(start(repo, counting({"per": "parts/*"}, "main", at_least=1), UNITS), after), word)


def test_a_baselined_count_may_not_rise(repo):
    start(repo, counting(at_most=1), {"src/a.py": "TODO\nTODO\n"}, baseline=True)
    assert repo.write({"src/a.py": "TODO\nTODO\nTODO\n"}).validate().exit == 1
    repo.constraints(counting(at_most=1), OTHER).adr("baseline", "c")
    assert_stopped(against_base(repo), "baseline-grown")
