"""The edit hook builds the import graph only when it must. That must never lose a finding."""

import itertools
from collections import Counter

import pytest
from claude_events import Conversation

from adr_ledger.checks.languages.python_edits import adds_nothing
from adr_ledger.pipeline import proposals
from adr_ledger.pipeline.examining import examine
from adr_ledger.pipeline.project import open_project
from adr_ledger.tree.ignoring import would_be_listed
from adr_ledger.tree.overlay import OverlayTree

LAYERS = {"type": "layers", "layers": ["app.top", "app.low"]}
CHECKS = [
    LAYERS,
    LAYERS | {"transitive": False},
    LAYERS | {"layers": [["app.top", "app.low"], "app.free"]},
    LAYERS | {"layers": ["app.top.new", "app.low"]},
    LAYERS | {"layers": ["types", "app"]},
    LAYERS | {"within": "app", "layers": ["top", "low"], "exhaustive": True, "unlayered": "free"},
    LAYERS | {"within": ["app", "app.top"], "layers": ["top", "low"], "optional": ["top", "low"]},
    {"type": "imports", "forbid": "app.top"},
    {"type": "imports", "forbid": "app"},
    {"type": "imports", "forbid": ["pickle", "app.*.new"]},
    {"type": "imports", "forbid": "pickle", "transitive": True},
    {"type": "imports", "forbid": "$stdlib"},
    {"type": "imports", "allow": ["app", "src"]},
    {"type": "cycles", "among": "app", "transitive": True},
]
FILES = {
    "app/__init__.py": "",
    "app/top/__init__.py": "",
    "app/top/a.py": "",
    "app/low/__init__.py": "",
    "app/low/a.py": "import app.free\nfrom app.top import new\nimport src.app.new\n",
    "app/free.py": "",
    "code.py": "import app.top\nimport pickle\n",
    "helper.py": "import app.top\nimport pickle\n",
    "types.py": "",
}
EDITED = ["app/top/a.py", "app/low/a.py", "app/free.py", "app/top/new.py", "app/low/new.py", "app/new.py"]
ADDED = ["os", "pickle", "code", "types", "helper", "yaml", "app.low.a", "src.app.top"]


@pytest.mark.parametrize("root", ["", "src/"])
def test_no_edit_that_it_spares_has_more_findings(repo, root):
    repo.write({root + path: text for path, text in FILES.items()})
    repo.constraints(*({"id": f"c{n}", "scope": root + "app", "check": c} for n, c in enumerate(CHECKS)))
    project, seen = open_project(str(repo.root)), Counter()
    before, constraints = project.context(), project.ledger.constraints.values()

    def count(constraint, context):
        return len(examine(constraint, *constraint.gates[0], context).findings)

    counts = [count(constraint, before) for constraint in constraints]
    for path, line in itertools.product(EDITED, [*(f"import {m}" for m in ADDED), "from .. import top"]):
        after = before.over(OverlayTree(project.tree, {root + path: (FILES.get(path, "") + line).encode()}))
        for constraint, old in zip(constraints, counts, strict=True):
            new = count(constraint, after)
            earlier = before if path in FILES else None
            is_spared = adds_nothing(constraint.check, root + path, earlier, after, lambda _: True)
            assert not (is_spared and new > old), (path, line, constraint.check)
            seen.update(spared=is_spared, broken=new > old)
    assert min(seen.values()) > 50


def test_common_edits_need_no_graph(repo, monkeypatch):
    repo.write(FILES).constraints({"scope": "app", "check": LAYERS}).commit()
    monkeypatch.setattr(proposals, "_in_the_tree", None)
    claude = Conversation(repo)
    assert claude.write("app/free.py", "import os, yaml") is None
    assert claude.write("app/top/a.py", "from app.low import a") is None
    assert claude.write("app/low/b.py", "from typing import Any") is None
    assert claude.write("app/low/a.py", "") is None


@pytest.mark.parametrize("version", ["2", "4"])
def test_tracked_files_count_whatever_git_ignores(repo, version):
    repo.write({"deep/a.gen": "", "deep/b.gen": ""}).commit()
    repo.write({".gitignore": "*.gen"})
    repo.git("update-index", "--index-version", version)
    paths = ["deep/a.gen", "deep/b.gen", "a.gen", "deep/c.gen"]
    assert [would_be_listed(str(repo.root), path) for path in paths] == [True, True, False, False]
