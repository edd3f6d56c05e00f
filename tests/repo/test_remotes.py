"""The spellings of a repository's address. Nothing here is fetched."""

import pytest

from adr_ledger.repo import remotes


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ("https://example.com/org/team.git", "https://example.com/org/base.git"),
        ("git@example.com:org/team.git", "git@example.com:org/base.git"),
        ("file:///srv/team.git", "file:///srv/base.git"),
    ],
)
def test_a_relative_address_is_beside_the_one_that_names_it(beside, expected):
    assert remotes.resolved("../base.git", beside) == expected
    assert remotes.is_on_this_machine(expected) == expected.startswith("file:")


def test_the_usual_spellings_are_one_repository():
    same = "https://example.com/org/p", "git@example.com:org/p.git", "ssh://git@example.com/org/p.git/"
    assert {remotes.identity(each) for each in same} == {"example.com/org/p"}
