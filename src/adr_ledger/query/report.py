"""Gathering what a report needs beyond the run, since reports do no I/O."""

import os
import re
from functools import cache, lru_cache

from adr_ledger.model.errors import LedgerError
from adr_ledger.model.results import Run
from adr_ledger.repo.folders import work_tree_top
from adr_ledger.reports.registry import LayeredLevel, PastCounts, View, renderer
from adr_ledger.run.project import Project

# As one list, the lines of a large file would take many times its size in memory.
_LINES_IN_A_BLOCK = 100
_BLOCK = re.compile(rf"(?:.*+\n){{{_LINES_IN_A_BLOCK}}}|(?s:.+)")


def report(
    project: Project,
    run: Run,
    format_name: str,
    *,
    colour: bool = False,
    in_full: bool = False,
    width: int = 0,
) -> str:
    """Render a run in the named format."""
    return renderer(format_name)(run, view_of(project, run, colour=colour, in_full=in_full, width=width))


def view_of(project: Project, run: Run, *, colour: bool, in_full: bool, width: int) -> View:
    """Return a renderer's view of the project's files and history."""

    def text(path: str) -> str | None:
        return project.tree.text_or_none(path) if path in project.tree else None

    @lru_cache(maxsize=64)
    def blocks_of(path: str) -> list[str]:
        return _BLOCK.findall(text(path) or "")

    @lru_cache(maxsize=64)
    def lines_of(path: str, block: int) -> list[str]:
        blocks = blocks_of(path)
        return blocks[block].split("\n") if 0 <= block < len(blocks) else []

    def source_line(path: str, line: int) -> str | None:
        block, index = divmod(line - 1, _LINES_IN_A_BLOCK)
        lines = lines_of(path, block)
        return lines[index] if index < len(lines) else None

    @cache
    def history() -> dict[str, list[PastCounts]]:
        from adr_ledger.query.past_counts import past_counts  # slow to load, and only HTML plots it

        return past_counts(project, run)

    def module_levels() -> list[LayeredLevel]:
        from adr_ledger.query.module_graphs import layered_levels

        return layered_levels(project.context(), run.results)

    return View(
        source_line=source_line,
        colour=colour,
        in_full=in_full,
        width=width,
        prefix=_repository_prefix(project.root),
        files_url=_files_url(run.commit),
        has_file=project.tree.__contains__,
        text=text,
        past_counts=lambda constraint: history().get(constraint, ()),
        module_levels=module_levels,
        signer_name=lambda: _signer_name(project, run),
    )


def _signer_name(project: Project, run: Run) -> str | None:
    """Return the name under which the project's trust file accepts the run's signer, if it does."""
    from adr_ledger.model.trust import WITNESS_ROLE, deciding_entry
    from adr_ledger.run.trust import project_keys

    signer = run.witness.signer if run.witness else None
    try:
        keys = project_keys(project.tree, project.cache)
    except LedgerError:  # `adr verify` would refuse the file too
        return None
    if not signer or all(key.keyid != signer for key in keys):
        return None
    entry = deciding_entry(keys, signer, WITNESS_ROLE, run.time, run.project)
    return None if entry.objection(WITNESS_ROLE, run.time, run.project) else entry.name


def _repository_prefix(root: str) -> str:
    """Return the root's folder in its repository, with a final slash, or "" if it is the top."""
    # A job without git gets its files from an archive, and only the variables tell where its top is.
    top = work_tree_top(root) or os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR")
    top = os.path.join(os.path.realpath(top or root), "")
    folder = os.path.join(root, "")
    return folder.removeprefix(top).replace(os.sep, "/") if folder.startswith(top) else ""


def _files_url(commit: str | None) -> str | None:
    """Return the address at which the forge shows a commit's files, if GitHub's or GitLab's job says.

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
