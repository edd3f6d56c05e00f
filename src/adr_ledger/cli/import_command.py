"""`adr import`."""

from typing import TYPE_CHECKING, get_args

import click

from adr_ledger.cli.ids import decision_ids
from adr_ledger.cli.opening import open_to_edit
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.formats.text import counted
from adr_ledger.model.ledger import Status

if TYPE_CHECKING:
    from adr_ledger.adopt.importing.running import Imported


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option(
    "--status",
    type=click.Choice(get_args(Status), case_sensitive=False),
    help="For records that state none.  [default: accepted]",
)
@click.option(
    "--decision", metavar="ID", shell_complete=decision_ids, help="The decision that new contracts come from."
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@root_option
def import_command(
    paths: tuple[str, ...], status: str | None, decision: str | None, dry_run: bool, root: str | None
) -> None:
    """Bring in decision records or import-linter contracts.

    PATH is a folder of records, one record, or import-linter's configuration. With no PATH, the
    usual places are tried. Importing again picks up what has changed and keeps hand edits.

    \b
    adr import docs/adr
    adr import pyproject.toml
    """
    from adr_ledger.adopt.importing.running import run_import

    imported = run_import(
        open_to_edit(root, dry_run=dry_run), paths, status=status, decision=decision, write=not dry_run
    )
    sections = {
        "Updated": [f"{name}: {'; '.join(changes)}" for name, changes in imported.updated.items()],
        **imported.remarks,
        "NO LONGER ENFORCED": imported.lapsed,
    }
    say(_import_summary(imported))
    for heading, lines in sections.items():
        if lines:
            say("", f"{heading} ({len(lines):,}):", *(f"  {line}" for line in lines))
    if dry_run:
        say("", "Nothing was written, as this was a dry run.")
    elif imported.added:
        say("", f"Next: `adr {'validate' if imported.contracts else 'list'}`.")


def _import_summary(imported: "Imported") -> str:
    counts = {"record": imported.records, "contract": imported.contracts}
    read = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    if not imported.added and not imported.updated:
        return f"Read {read}: nothing to change."
    added = counted(len(imported.added), "entry", "entries")
    return f"Read {read}: {added} added, {len(imported.updated):,} updated."
