"""`adr show` of a stored run."""

from forgery import signed_run
from sandbox import NO_TODO


def test_a_run_shows_its_base_its_selection_and_its_loosenings(repo):
    base = repo.write({"src/a.py": "a\n"}).constraints(NO_TODO).commit()
    run = signed_run(repo.constraints(NO_TODO | {"allow_empty": True}), "--base", "HEAD", "--only", "c")
    shown = repo.adr("show", run).out
    assert f"Base       {base}" in shown
    assert 'Selection  {"only": ["c"]}' in shown
    assert "it may now pass with nothing to examine (loosens, not recorded)" in shown
