"""`adr schema`. It stands alone because its argument loads the schemas, which is slow."""

import click

from adr_ledger.authoring.editing import SCHEMAS_FOLDER, schema_files
from adr_ledger.cli.options import one_of, root_option
from adr_ledger.cli.output import emit_json, say
from adr_ledger.ledger.json_schemas import SCHEMAS, json_schema
from adr_ledger.repo.folders import find_root
from adr_ledger.repo.transaction import write_all


@click.command("schema")
@click.argument("name", required=False, type=one_of(SCHEMAS))
@click.option("--write", is_flag=True, help=f"Bring the copies in {SCHEMAS_FOLDER} up to date.")
@root_option
def schema_command(name: str | None, write: bool, root: str | None) -> None:
    """Print the JSON Schema of one of the ledger's files, or all of them by name."""
    if write and name:
        raise click.UsageError("--write takes no name: it writes them all")
    if write:
        files = schema_files()
        write_all(find_root(root), files)
        say(*(f"Wrote {path}" for path in files))
    elif name:
        emit_json(json_schema(name), indent=2)
    else:
        emit_json({each: json_schema(each) for each in SCHEMAS}, indent=2)
