"""`adr schema`."""

import json

import click

from adr_ledger.adopt.schema_files import SCHEMAS_FOLDER, schema_files
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import emit, say
from adr_ledger.ledger.json_schemas import SCHEMAS, json_schema
from adr_ledger.system.folders import find_root
from adr_ledger.system.shared_edits import write_all


@click.command("schema")
@click.argument("name", required=False, type=click.Choice(list(SCHEMAS), case_sensitive=False))
@click.option("--write", is_flag=True, help=f"Bring the copies in {SCHEMAS_FOLDER} up to date.")
@root_option
def command(name: str | None, write: bool, root: str | None) -> None:
    """Print the JSON Schema of one of the ledger's files, or all of them by name."""
    if write and name:
        raise click.UsageError("--write takes no name: it writes them all")
    if write:
        write_all(find_root(root), files := schema_files())
        say(*(f"Wrote {path}" for path in files))
    else:
        schemas = json_schema(name) if name else {each: json_schema(each) for each in SCHEMAS}
        emit(json.dumps(schemas, indent=2) + "\n")
