"""What GitHub Actions and GitLab CI say of the repository that a job has checked out."""

import os

from adr_ledger.repo.folders import work_tree_top


def repository_prefix(root: str) -> str:
    """Return the root's folder in its repository, with a final slash, or "" if it is the top."""
    # A job without git gets its files from an archive, and only the variables tell where its top is.
    top = work_tree_top(root) or os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR")
    top = os.path.join(os.path.realpath(top or root), "")
    folder = os.path.join(root, "")
    return folder.removeprefix(top).replace(os.sep, "/") if folder.startswith(top) else ""


def files_url(commit: str | None) -> str | None:
    """Return the address at which the forge shows a commit's files, if the job's variables give one.

    A git remote is never asked, since its URL can hold a credential.
    """
    server, repository = os.environ.get("GITHUB_SERVER_URL"), os.environ.get("GITHUB_REPOSITORY")
    if server and repository:
        url = f"{server}/{repository}/blob"
    else:
        url = f"{os.environ.get('CI_PROJECT_URL')}/-/blob"
    if not commit or not url.startswith(("https://", "http://")):
        return None
    from urllib.parse import quote

    return quote(f"{url}/{commit}/", safe=":/%")
