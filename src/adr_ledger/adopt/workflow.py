"""The GitHub workflow, fitted to one repository."""

import os

from adr_ledger.adopt.packaged import read_resource
from adr_ledger.formats.text import path_text
from adr_ledger.ledger.editing import inline_yaml
from adr_ledger.system import git
from adr_ledger.system.folders import work_tree_top

WORKFLOW_PATH = ".github/workflows/adr-ledger.yml"
PLACEHOLDER = "YOUR_ORG/adr-ledger@main"


def workflow_for(root: str) -> tuple[str, bytes]:
    """Return the folder that WORKFLOW_PATH belongs in, which may be above the root, and its content."""
    top = work_tree_top(root)
    below_top = os.path.relpath(root, top or root).replace(os.sep, "/")
    text = read_resource("templates/github-workflow.yml").replace(
        "root: .\n", f"root: {inline_yaml(below_top)}\n"
    )
    branch = _default_branch(root) if top else "main"
    return top or root, text.replace("branches: [main]", f"branches: {inline_yaml([branch])}").encode()


def _default_branch(root: str) -> str:
    """Return the remote's default branch, or else a usual name, as a feature branch may be checked out."""
    usual = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk")
    listed = path_text(git.run(root, "for-each-ref", "--format=%(refname) %(symref)", *usual))
    targets = {line.split()[0]: line.split()[-1] for line in listed.splitlines()}
    for name in usual:
        if name in targets:
            return targets[name].removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")
    return path_text(git.run(root, "branch", "--show-current")).strip() or "main"
