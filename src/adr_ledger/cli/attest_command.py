"""`adr attest`."""

import click

from adr_ledger.cli.options import root_option, signing_key_option
from adr_ledger.cli.output import say
from adr_ledger.formats.text import counted
from adr_ledger.pipeline.attesting import attest
from adr_ledger.pipeline.project import open_project
from adr_ledger.witness.keys import signer_in_use

_MAX_REVIEWED_FILES_LISTED = 20


@click.command("attest")
@click.argument("constraint", metavar="ID")
@click.option(
    "--accept/--reject", "accepts", default=True, help="Whether the files keep the rule.  [default: accept]"
)
@click.option("--note", default="", metavar="TEXT", help="The reasons. They are signed and committed too.")
@click.option("--model", metavar="NAME", help="The judgement is this model's, not a person's.")
@signing_key_option
@root_option
def attest_command(
    constraint: str, accepts: bool, note: str, model: str | None, key_file: str | None, root: str | None
) -> None:
    """Sign a review of exactly the files now in a constraint's scope.

    The statement goes into .adr/reviews, to be committed. It counts while those files and the rule stay
    as they are, and the trust file gives its key the role that the `review` check names.
    """
    if model is not None and not model.strip():
        raise click.UsageError("--model needs the model's name")
    signer = signer_in_use(key_file)
    project = open_project(root, fresh=True)
    path, files, warning = attest(project, constraint, signer, accepts=accepts, note=note, model=model)
    say(
        f"Signed: {constraint} is {'accepted' if accepts else 'rejected'}, for {counted(len(files), 'file')}."
    )
    say(*(f"  {file}" for file in files[:_MAX_REVIEWED_FILES_LISTED]))
    if len(files) > _MAX_REVIEWED_FILES_LISTED:
        say(f"  ... and {len(files) - _MAX_REVIEWED_FILES_LISTED:,} more")
    say(f"Commit {path}")
    if warning:
        say(f"It does not count yet: {warning}")
