"""The edit hook judges a `symbols` rule on what the edited file declares."""

import pytest
from claude_events import Conversation

from adr_ledger.agents import edits

NO_BANNED_BASE = {"type": "symbols", "forbid": {"extends": "Banned"}}


@pytest.mark.parametrize(
    ("files", "path", "harmless", "breaking"),
    [
        (
            {"s/base.py": "class Banned: pass\nclass Middle(Banned): pass\n", "s/a.py": "class A: pass\n"},
            "s/a.py",
            "from s.base import Middle\nclass A: x: Middle\n",
            "from s.base import Middle\nclass A(Middle): pass\n",
        ),
        (
            {"s/A.cs": "partial class A {}", "s/Base.cs": "class Banned {}", "s/Z.cs": "partial class A {}"},
            "s/Z.cs",
            "partial class A { Banned b; }",
            "partial class A : Banned {}",
        ),
    ],
)
def test_a_new_finding_is_denied(repo, files, path, harmless, breaking):
    repo.write(files).constraints({"scope": "s", "check": NO_BANNED_BASE}).commit()
    claude = Conversation(repo)
    assert claude.write(path, harmless) is None
    assert claude.write(path, breaking) == "deny"
    assert "Banned" in claude.reason


def test_an_edit_that_adds_nothing_to_its_file_runs_no_check_on_the_tree(repo, monkeypatch):
    files = {"s/top.py": "class Banned: pass\n", "s/low.py": "import os\n"}
    layers = {"type": "layers", "layers": ["s.top", "s.low"]}
    repo.write(files).constraints(
        {"id": "bases", "scope": "s", "check": NO_BANNED_BASE}, {"id": "order", "scope": "s", "check": layers}
    ).commit()
    examined, examine = set(), edits.examine

    def recording(constraint, *rest):
        examined.add(constraint.id)
        return examine(constraint, *rest)

    monkeypatch.setattr(edits, "examine", recording)
    claude = Conversation(repo)
    assert claude.write("s/low.py", "\nimport os\nclass A: pass\n") is None
    assert not examined
    assert claude.write("s/low.py", "import os\nimport s.top\n") == "deny"
    assert examined == {"order"}
