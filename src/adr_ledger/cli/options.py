"""Options that several commands take."""

import click


def _root_given_anywhere(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """Return `--root` from after the command's name or, failing that, from before it."""
    return value if value is not None else ctx.find_root().params.get("root")


root_option = click.option(
    "--root",
    metavar="DIR",
    callback=_root_given_anywhere,
    help="The project's root, where it is not found from here.",
)

signing_key_option = click.option(
    "--key",
    "key_file",
    metavar="FILE",
    help="Sign with this private key, as ADR_SIGNING_KEY does with its text.",
)

text_or_json_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    help="For people, or for programs.",
)
in_full_option = click.option("--all", "in_full", is_flag=True, help="Cut no list short.")
witness_dir_option = click.option(
    "--witness-dir", metavar="DIR", help="Write the witness here, not to .adr/witnesses."
)
