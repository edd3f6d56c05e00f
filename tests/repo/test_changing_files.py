"""Files that are long, or that change while they are read."""

import pytest
from sandbox import NO_TODO

from adr_ledger.repo.work_tree import WorkTree

CHECKS = {
    "text": {"type": "text", "forbid": "pickle"},
    "code": {"type": "code", "language": "python", "forbid": "import pickle"},
    "imports": {"type": "imports", "forbid": "pickle"},
}
BAD, GOOD = "import pickle\n", "import select\n"


@pytest.mark.parametrize("kind", CHECKS)
@pytest.mark.parametrize(("read", "left", "statuses"), [(GOOD, BAD, (0, 1)), (BAD, GOOD, (1, 0))])
def test_an_edit_just_after_the_read_is_seen_by_the_next_run(repo, monkeypatch, kind, read, left, statuses):
    def read_and_edit(tree, path):
        data = plain_read(tree, path)
        if path == "src/a.py":
            repo.write({path: left})
        return data

    repo.write({"src/a.py": read}).constraints({"scope": "src", "check": CHECKS[kind]})
    plain_read = WorkTree.read
    with monkeypatch.context() as patch:
        patch.setattr(WorkTree, "read", read_and_edit)
        first = repo.adr("validate")
    assert (first.exit, repo.adr("validate").exit) == statuses


@pytest.mark.parametrize("line", [1, 999, 1000, 1001, 2000, 2001])
def test_the_line_shown_is_the_right_one_anywhere_in_a_long_file(repo, line):
    lines = [f"line{number}" + " TODO" * (number == line) for number in range(1, 2002)]
    shown = repo.write({"src/a.txt": "\n".join(lines)}).constraints(NO_TODO).adr("validate").out
    assert f"{line} | line{line} TODO" in shown
