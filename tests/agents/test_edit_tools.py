"""What a patch would write. A wrong answer here makes the hook judge a file that never exists."""

import pytest

from adr_ledger.agents.edit_tools import files_after
from adr_ledger.model.errors import AdrError

OLD = "a\nx\nb\nx\n"


def patched(folder, hunks):
    (folder / "f").write_bytes(OLD.encode())
    (content,) = files_after(
        f"*** Begin Patch\n*** Update File: f\n{hunks}*** End Patch", str(folder)
    ).values()
    return content.decode()


@pytest.mark.parametrize(
    ("hunks", "expected"),
    [
        ("@@\n-x\n+y\n", "a\ny\nb\nx\n"),
        ("@@ b\n-x\n+y\n", "a\nx\nb\ny\n"),
        ("@@\n-x\n+y\n*** End of File\n", "a\nx\nb\ny\n"),
        ("@@\n-x\n+y\n\n", "a\ny\nb\nx\n"),
        ("@@\n+z\n", OLD + "z\n"),
    ],
)
def test_a_hunk_lands_where_the_tools_put_it(tmp_path, hunks, expected):
    assert patched(tmp_path, hunks) == expected


@pytest.mark.parametrize(
    ("hunks", "cause"),
    [
        ("@@ nowhere\n-x\n+y\n", "the line after an `@@`"),
        ("@@\n-q\n+y\n", "the lines that the patch replaces"),
        ("@@\nx\n", "starts with `x`"),
    ],
)
def test_a_hunk_that_does_not_fit_is_an_error_and_no_guess(tmp_path, hunks, cause):
    with pytest.raises(AdrError, match=cause):
        patched(tmp_path, hunks)
