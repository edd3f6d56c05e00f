"""The GitHub workflow, fitted to one repository."""

import os

from adr_ledger.adopt.packaged import packaged
from adr_ledger.formats.text import path_text
from adr_ledger.ledger.editing import inline
from adr_ledger.system import git
from adr_ledger.system.folders import work_tree_top

WORKFLOW_PATH = ".github/workflows/adr-ledger.yml"
PLACEHOLDER = "YOUR_ORG/adr-ledger@main"


def workflow_for(root: str) -> tuple[str, bytes]:
    """The folder that WORKFLOW_PATH belongs in, which may be above the root, and the file's content."""
    top = work_tree_top(root)
    below_top = os.path.relpath(root, top or root).replace(os.sep, "/")
    text = packaged("templates/github-workflow.yml").replace("root: .\n", f"root: {inline(below_top)}\n")
    branch = _default_branch(root) if top else "main"
    return top or root, text.replace("branches: [main]", f"branches: {inline([branch])}").encode()


def _default_branch(root: str) -> str:
    """The remote's; or else the first usual name that exists, since a feature branch may be checked out."""
    usual = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk")
    listed = path_text(git.run(root, "for-each-ref", "--format=%(refname) %(symref)", *usual))
    targets = {line.split()[0]: line.split()[-1] for line in listed.splitlines()}
    chosen = next((targets[name] for name in usual if name in targets), None)
    if chosen is None:
        return path_text(git.run(root, "branch", "--show-current")).strip() or "main"
    return chosen.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")
