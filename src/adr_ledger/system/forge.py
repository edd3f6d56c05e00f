"""What GitHub Actions and GitLab CI say of the repository that a job has checked out."""

import os

from adr_ledger.system.folders import work_tree_top


def prefix_of(root: str) -> str:
    """The root's folder in its repository, with a final slash; nothing if it is the top."""
    # A job without git gets its files from an archive, and only the variables tell where its top is.
    top = work_tree_top(root) or os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR")
    top, folder = os.path.join(os.path.realpath(top or root), ""), os.path.join(root, "")
    return folder.removeprefix(top).replace(os.sep, "/") if folder.startswith(top) else ""


def files_url(commit: str | None) -> str | None:
    """Where a commit's files can be browsed. A git remote is never asked: its URL can hold a credential."""
    variable = os.environ.get
    if variable("GITHUB_SERVER_URL") and variable("GITHUB_REPOSITORY"):
        url = f"{variable('GITHUB_SERVER_URL')}/{variable('GITHUB_REPOSITORY')}/blob"
    else:
        url = f"{variable('CI_PROJECT_URL')}/-/blob"
    if not commit or not url.startswith(("https://", "http://")):
        return None
    from urllib.parse import quote

    return quote(f"{url}/{commit}/", safe=":/%")
