"""`adr mcp`."""

import click

from adr_ledger.agents.grants import DEFAULT_AGENT
from adr_ledger.cli.options import root_option
from adr_ledger.model.errors import AdrError
from adr_ledger.system.folders import find_root


@click.command("mcp")
@click.option(
    "--agent", metavar="NAME", default=DEFAULT_AGENT, help="Whose grant a proposed edit is held to."
)
@root_option
def mcp_command(agent: str, root: str | None) -> None:
    """Serve the ledger over the Model Context Protocol, on standard input and output.

    Its tools only read: none changes a file of the project or runs one of its commands.
    """
    root = find_root(root)
    try:
        from adr_ledger.agents.mcp_server import build_server
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        raise AdrError("`adr mcp` needs the `mcp` extra: install `adr-ledger[mcp]`") from None
    build_server(root, agent).run("stdio")
