"""`adr prune`."""

import os

import click

from adr_ledger.cli.asking import agrees
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.formats.text import counted
from adr_ledger.pipeline import pruning
from adr_ledger.system.folders import find_root
from adr_ledger.witness.keys import local_signer


@click.command("prune")
@click.option(
    "--keep", type=click.IntRange(1), default=50, show_default=True, help="Keep this many of the newest."
)
@click.option("--all-kinds", is_flag=True, help="Also remove fresh runs, and those that another key signed.")
@click.option("--yes", is_flag=True, help="Remove them without asking.")
@root_option
def prune_command(keep: int, all_kinds: bool, yes: bool, root: str | None) -> None:
    """Remove old witnesses from .adr/witnesses.

    Without --all-kinds, only everyday runs are removed: those that used the cache and that this user's
    local key signed. `adr archive` keeps runs for good.
    """
    signer = local_signer()
    paths = pruning.prunable_files(
        find_root(root), keep, signer.keyid if signer else None, of_any_kind=all_kinds
    )
    if not paths:
        say("There is nothing to remove.")
        return
    megabytes = sum(map(os.path.getsize, paths)) / 1e6
    what = f"{counted(len(paths), 'witness', 'witnesses')} ({megabytes:.1f} MB)"
    if yes or agrees(f"Remove {what} for good?"):
        pruning.remove(paths)
        say(f"Removed {what}.")
    else:
        say(f"Nothing was removed. With --yes, {what} would be.")
