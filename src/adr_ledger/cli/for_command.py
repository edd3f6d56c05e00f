"""`adr for`."""

import click

from adr_ledger.cli.options import root_option, text_or_json_option
from adr_ledger.cli.rules_for import print_rules


@click.command("for")
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@text_or_json_option
@root_option
def for_command(paths: tuple[str, ...], format_name: str, root: str | None) -> int:
    """Show the rules, fixes, reasons and tensions for files or folders. They need not exist yet."""
    return print_rules(paths, format_name, root)
