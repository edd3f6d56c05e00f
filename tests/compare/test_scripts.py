"""An edit to what a command runs is named."""

import json

import pytest

from adr_ledger.compare.scripts import edited_scripts
from adr_ledger.repo.tree import OverlayTree
from adr_ledger.repo.work_tree import WorkTree

MAKEFILE = """\
include rules.mk
TOOL := tools/lint.py
all: lint
lint: prepare
\t@python $(TOOL) \\
\t  --strict
prepare: ; sh ci/run.sh
docs:
\tpython tools/docs.py
"""
SCRIPTS = {"lint": "npm run lint:js", "lint:js": "node tools/lint.js", "docs": "node tools/docs.js"}
FILES = {
    "Makefile": MAKEFILE,
    "package.json": json.dumps({"version": "1", "scripts": SCRIPTS}),
    "ci/run.sh": "# not tools/docs.py\npython -m checker\nsh ci/run.sh\n",
    "web/Makefile": "lint:\n\tnode lint.js\n",
    **dict.fromkeys(("tools/lint.py", "tools/docs.py", "tools/lint.js", "tools/docs.js", "rules.mk"), ""),
    **dict.fromkeys(("src/checker/__main__.py", "src/checker/rules.py", "web/lint.js"), ""),
}
CHECKER = ["src/checker/__main__.py", "src/checker/rules.py"]
BY_MAKE = ["Makefile", "ci/run.sh", "rules.mk", *CHECKER, "tools/lint.py"]


def named(repo, command, edits, changed):
    texts = (FILES, FILES | edits)
    trees = (
        OverlayTree(WorkTree(str(repo.root)), {k: v.encode() for k, v in each.items()}) for each in texts
    )
    return edited_scripts([command], *trees, changed)


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("python3 -B -m tools.lint", ["tools/lint.py"]),
        (["python", "-m", "checker"], CHECKER),
        ("pytest ./tools/lint.py::test_all", ["tools/lint.py"]),
        ("make lint", BY_MAKE),
        ("make", BY_MAKE),
        ("make -C web lint", ["web/Makefile", "web/lint.js"]),
        ("cd web && node lint.js", ["web/lint.js"]),
        ("npm run lint", ["tools/lint.js"]),
        ("ruff check src", []),
    ],
)
def test_the_files_behind_a_command(repo, command, paths):
    assert named(repo, command, {}, FILES) == paths


def test_a_package_file_is_named_only_for_the_scripts_that_run(repo):
    def with_scripts(**edits):
        text = json.dumps({"version": "2", "scripts": SCRIPTS | edits})
        return named(repo, "yarn lint", {"package.json": text}, ["package.json"])

    assert with_scripts(docs="true") == []
    assert with_scripts(**{"lint:js": "true"}) == with_scripts(prelint="rm -r src") == ["package.json"]
