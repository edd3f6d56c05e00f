"""`adr sign`."""

import click

from adr_ledger.cli.options import root_option, signing_key_option, witness_dir_option
from adr_ledger.cli.output import progress_line, say
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.past.stored_runs import files_in
from adr_ledger.reports import phrases
from adr_ledger.system.folders import find_root
from adr_ledger.witness.keys import signer_in_use


@click.command("sign")
@click.argument("runs", nargs=-1, required=True, type=click.Path(exists=True))
@signing_key_option
@click.option("--base", metavar="REF", help="Compare with this base, whatever the runs say theirs was.")
@witness_dir_option
@root_option
def sign_command(
    runs: tuple[str, ...], key_file: str | None, base: str | None, witness_dir: str | None, root: str | None
) -> int:
    """Recompute runs of this commit, join them, and sign them as one complete run.

    RUNS are witness files, or folders of them, from `adr validate` in a job without the key. Nothing from
    the repository is executed: built-in checks are run again, and commands' results are signed as asserted
    once their scopes are found to be the same.

    It exits as `adr validate` would, or with 2 if it refuses to sign.
    """
    from adr_ledger.pipeline.audit.signing import sign

    signer = signer_in_use(key_file)
    files = files_in(runs)
    if not files:
        raise AdrError(f"nothing was signed: there is no witness in {', '.join(runs)}")
    with progress_line() as progress:
        run = sign(find_root(root), files, signer, base=base, folder=witness_dir, progress=progress)
    if run.witness is None:
        raise AdrError("nothing was signed: there is no ledger here")
    asserted = sum(result.constraint.active and result.constraint.runs_commands for result in run.results)
    for result in run.results:
        if result.directive == "stop":
            say(f"{result.verdict}: {result.constraint.id}")
    for change in run.comparison.changes if run.comparison else ():
        if change.stops:
            say(f"loosened with no record: {change.constraint or 'the ledger'}: {change.detail}")
    say(f"Joined {counted(len(files), 'run')}: {phrases.summary(run)}.", *phrases.caveats(run))
    say(f"Every built-in check was recomputed; taken as asserted: {counted(asserted, 'command result')}.")
    if run.dirty and run.commit:
        say("The files differed from the commit, here or in a run, so this is no evidence about that commit.")
    say(f"Witness: {run.witness.path}", f"Signed by {signer.keyid}")
    return run.exit_status
