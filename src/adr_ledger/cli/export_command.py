"""`adr export`."""

import os

import click

from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.formats.text import counted
from adr_ledger.model.globs import nfc
from adr_ledger.pipeline.trusting import auditors_keys
from adr_ledger.reports.audit.witness_phrases import describe_occasion, short_id
from adr_ledger.system.folders import find_root
from adr_ledger.witness.slices import NOTE_NAME

_MAX_EXPORTED_FILES_LISTED = 20


@click.command("export")
@click.argument("constraint", metavar="ID")
@click.option("--output", required=True, metavar="DIR", help="A new or empty folder.")
@click.option(
    "--run",
    "file",
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE",
    help="The witness to take it from.  [default: the newest that judged it]",
)
@click.option(
    "--with-files", is_flag=True, help="Also copy the files and inputs, so that it can be checked again."
)
@click.option("--key", "key_files", multiple=True, metavar="PUB", help="The signer's public key.")
@click.option(
    "--trust", "trust_files", multiple=True, metavar="FILE", help="A trust file that holds that key."
)
@root_option
def export_command(
    constraint: str,
    output: str,
    file: str | None,
    with_files: bool,
    key_files: tuple[str, ...],
    trust_files: tuple[str, ...],
    root: str | None,
) -> None:
    """Write one constraint's evidence for an outsider, and say what that discloses.

    The signer's public key is looked for in the project's trust file and among this user's own keys.
    """
    from adr_ledger.pipeline.audit.exporting import export

    if not output:
        raise click.UsageError("--output needs a folder's name")
    trusted = auditors_keys(key_files, trust_files)[0] if key_files or trust_files else None
    exported = export(
        find_root(root), nfc(constraint), output, file=file, trusted=trusted, with_files=with_files
    )
    occasion = describe_occasion(exported.run.observed)
    origin = f" from run {short_id(exported.run.id)}" if exported.run.id else ""
    listed = counted(exported.listed, "file")
    folder = os.path.normpath(os.path.join(output, exported.files_folder))
    say(
        f"Exported {constraint} ({exported.claim['verdict']}){origin} to {output}",
        "It discloses:",
        f"  the project, commit and time ({occasion}), and the signer's public key",
        f"  the verdict, and the constraint's {', '.join(exported.claim['declaration'])}",
        f"  the names and digests of {listed}, and the names of any that were not read",
    )
    for what, paths in (("the whole content of", exported.contents), ("only the names of", exported.names)):
        if paths:
            say(
                f"  {what} {counted(len(paths), 'file')}:",
                *(f"    {path}" for path in paths[:_MAX_EXPORTED_FILES_LISTED]),
            )
        if len(paths) > _MAX_EXPORTED_FILES_LISTED:
            say(f"    ... and {len(paths) - _MAX_EXPORTED_FILES_LISTED:,} more, in {folder}")
    if not with_files:
        say("It holds no source. --with-files adds what an outsider needs to check the verdict again.")
    say(f"{os.path.join(output, NOTE_NAME)} says how to verify it.")
