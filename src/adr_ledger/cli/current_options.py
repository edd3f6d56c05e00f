"""What the commands that report on the current run have in common."""

import click

run_commands_option = click.option(
    "--run-commands", is_flag=True, help="Run the constraints' commands, rather than use their last results."
)

from_option = click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="PATH",
    type=click.Path(exists=True),
    help="Take the stored runs from this witness file or folder, not from the project's own.",
)
