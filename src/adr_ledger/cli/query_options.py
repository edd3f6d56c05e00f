"""What the commands that report on the current run have in common."""

import os

import click


class ManySources(click.Command):
    """A command whose `--from` takes several paths, as a shell makes of `--from runs/*`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        for arg in args:
            if expanded[-2:-1] == ["--from"] and not arg.startswith("-") and os.path.exists(arg):
                expanded.append("--from")
            expanded.append(arg)
        return super().parse_args(ctx, expanded)


run_commands_option = click.option(
    "--run-commands", is_flag=True, help="Run the constraints' commands, rather than use their last results."
)

from_option = click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="PATH...",
    type=click.Path(exists=True),
    help="Take the stored runs from these witness files or folders, not from the project's own.",
)
