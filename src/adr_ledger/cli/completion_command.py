"""`adr completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from adr_ledger.cli.output import emit

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and ids in a shell.

    \b
    bash, in ~/.bashrc:  eval "$(adr completion bash)"
    zsh, in ~/.zshrc:    eval "$(adr completion zsh)"
    fish:                adr completion fish > ~/.config/fish/completions/adr.fish
    """
    top = ctx.find_root()
    # Only for the name that it was called by, since other tools install an `adr` too.
    program = "adr-ledger" if (top.info_name or "").startswith("adr-ledger") else "adr"
    variable = f"_{program.replace('-', '_').upper()}_COMPLETE"
    emit(_SHELLS[shell](top.command, {}, program, variable).source().rstrip("\n") + "\n")
