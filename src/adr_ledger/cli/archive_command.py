"""`adr archive`."""

import shlex

import click

from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.past.archiving import archive
from adr_ledger.pipeline.past.stored_runs import files_in
from adr_ledger.system.folders import find_root
from adr_ledger.witness.store import ARCHIVE_BRANCH, project_files


@click.command("archive")
@click.argument("files", nargs=-1, type=click.Path(exists=True))
@click.option(
    "--branch", default=ARCHIVE_BRANCH, show_default=True, metavar="NAME", help="The branch of runs."
)
@root_option
def archive_command(files: tuple[str, ...], branch: str, root: str | None) -> None:
    """Keep signed runs on a branch of their own.

    FILES are witness files or folders of them; with none, all of the project's. The work tree, the index
    and the current branch are not touched, and nothing is pushed.
    """
    root = find_root(root)
    added, already_there, left_out = archive(root, branch, files_in(files) if files else project_files(root))
    if not added and not already_there:
        raise AdrError("\n".join(["there is no signed run to archive", *left_out[:10]]))
    say(*(f"Left out: {reason}" for reason in left_out))
    besides = f"; it had {already_there:,} already" if already_there else ""
    say(f"Added {counted(added, 'run')} to the branch {branch}{besides}.")
    say(f"To publish it: git push origin {shlex.quote(branch)}")
