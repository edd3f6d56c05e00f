"""Opening a project for a command that edits its ledger."""

from adr_ledger.adopt import changing
from adr_ledger.cli.output import say
from adr_ledger.formats.text import counted
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.system.folders import find_root


def open_to_edit(root: str | None, *, dry_run: bool = False) -> Project:
    if not dry_run and (written := changing.finish(find_root(root))):
        say(f"First finished an edit that was cut short: {counted(len(written), 'file')} had been left.")
    return open_project(root)
