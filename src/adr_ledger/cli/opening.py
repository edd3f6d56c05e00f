"""Opening a project for a command that edits its ledger."""

import click

from adr_ledger.cli.output import say
from adr_ledger.formats.text import counted
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.system.folders import find_root
from adr_ledger.system.shared_edits import editing_alone, finish


def open_to_edit(root: str | None, *, dry_run: bool = False) -> Project:
    """Open the project, and keep other commands from editing it until this one ends."""
    if not dry_run:
        click.get_current_context().with_resource(editing_alone(find_root(root)))
        if written := finish(find_root(root)):
            say(f"First finished an edit that was cut short: {counted(len(written), 'file')} had been left.")
    return open_project(root)
