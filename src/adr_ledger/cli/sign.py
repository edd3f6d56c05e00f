"""The commands that sign: an approval, a review, and runs made without the key."""

import click

from adr_ledger.cli.options import root_option, signing_key_option, timestamp_option, witness_dir_option
from adr_ledger.cli.output import progress_line, say
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import EXIT_OK, EXIT_VIOLATED, AdrError
from adr_ledger.model.results import Change
from adr_ledger.repo.folders import find_root
from adr_ledger.reports import phrases
from adr_ledger.run.project import open_project
from adr_ledger.witness import keys

_MAX_FILES_LISTED = 20


@click.command("approve")
@click.option("--base", "ref", metavar="REF", required=True, help="The branch that the change is for.")
@signing_key_option
@timestamp_option
@root_option
def approve_command(ref: str, key_file: str | None, timestamp_url: str | None, root: str | None) -> int:
    """Sign this change's loosenings, as an approver named in the base's trust file.

    Read them first, with `adr validate --base REF --skip-commands`. This runs no constraint's command.
    """
    from adr_ledger.compare.approvals import approve, approvers_at
    from adr_ledger.compare.base import open_base
    from adr_ledger.compare.ledgers import compare

    project = open_project(root, fresh=True)
    base = open_base(project, ref)
    if not approvers_at(base):
        raise AdrError("the trust file at the base names no approver, so nothing needs approval")
    with progress_line() as progress:
        context = project.context(changed=base.changed, progress=progress)
        changes = compare(project, base, context).comparison.changes
    if unrecorded := [change for change in changes if change.stops and not change.awaits_approval]:
        say("Nothing was signed: an approval covers a loosening and its record, and these have none.")
        for change in unrecorded:
            say(_loosening_line(change), f"    {change.remedy}")
        return EXIT_VIOLATED
    waiting = [change for change in changes if change.awaits_approval]
    if not waiting:
        say("No loosening awaits approval.")
        return EXIT_OK
    signer = keys.explicit_signer(key_file) or keys.local_signer()
    if not signer:
        raise AdrError(f"there is no key to sign with; pass --key or set {keys.KEY_VARIABLE}")
    approval = approve(project, base, waiting, keys.with_timestamps(signer, timestamp_url))
    say(f"{approval.approver} approved {counted(len(waiting), 'loosening')}:", *map(_loosening_line, waiting))
    say(f"Commit {approval.path} with the change.")
    return EXIT_OK


def _loosening_line(change: Change) -> str:
    return f"  {change.constraint}: {change.detail}" if change.constraint else f"  {change.detail}"


@click.command("attest")
@click.argument("constraint", metavar="ID")
@click.option(
    "--accept/--reject", "accepts", default=True, help="Whether the files keep the rule.  [default: accept]"
)
@click.option("--note", default="", metavar="TEXT", help="The reasons. They are signed and committed too.")
@click.option("--model", metavar="NAME", help="Record that this model, and not a person, made the review.")
@signing_key_option
@timestamp_option
@root_option
def attest_command(
    constraint: str,
    accepts: bool,
    note: str,
    model: str | None,
    key_file: str | None,
    timestamp_url: str | None,
    root: str | None,
) -> None:
    """Sign a review of exactly the files now in a constraint's scope.

    The statement goes into .adr/reviews, to be committed. It counts while those files and the rule stay
    as they are, and the trust file gives its key the role that the `review` check names.
    """
    from adr_ledger.audit.attest import attest

    if model is not None and not model.strip():
        raise click.UsageError("--model needs the model's name")
    signer = keys.signer_in_use(key_file, timestamp_url)
    project = open_project(root, fresh=True)
    path, files, warning = attest(project, constraint, signer, accepts=accepts, note=note, model=model)
    say(
        f"Signed: {constraint} is {'accepted' if accepts else 'rejected'}, for {counted(len(files), 'file')}."
    )
    say(*(f"  {file}" for file in files[:_MAX_FILES_LISTED]))
    if len(files) > _MAX_FILES_LISTED:
        say(f"  ... and {len(files) - _MAX_FILES_LISTED:,} more")
    say(f"Commit {path}")
    if warning:
        say(f"It does not count yet: {warning}")


@click.command("sign")
@click.argument("runs", nargs=-1, required=True, type=click.Path(exists=True))
@signing_key_option
@timestamp_option
@click.option("--base", metavar="REF", help="Compare with this base, whatever the runs say theirs was.")
@witness_dir_option
@root_option
def sign_command(
    runs: tuple[str, ...],
    key_file: str | None,
    timestamp_url: str | None,
    base: str | None,
    witness_dir: str | None,
    root: str | None,
) -> int:
    """Recompute runs of this commit, join them, and sign them as one complete run.

    RUNS are witness files, or folders of them, from `adr validate` in a job without the key. Nothing from
    the repository is executed: built-in checks are run again, and commands' results are signed as asserted
    once their scopes are found to be the same.

    It exits as `adr validate` would, or with 2 if it refuses to sign.
    """
    from adr_ledger.audit.sign import sign
    from adr_ledger.audit.stored_runs import files_in

    signer = keys.signer_in_use(key_file, timestamp_url)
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
    say("Every built-in check was run again.")
    if asserted:
        say(f"Commands were not run again, so {counted(asserted, 'result')} came from the unsigned runs.")
    if run.dirty and run.commit:
        say("The files differed from the commit, here or in a run, so this is no evidence about that commit.")
    say(f"Witness: {run.witness.path}", f"Signed by {signer.keyid}")
    return run.exit_status
