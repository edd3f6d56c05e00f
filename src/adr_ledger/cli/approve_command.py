"""`adr approve`."""

import click

from adr_ledger.cli.options import root_option, signing_key_option
from adr_ledger.cli.output import progress_line, say
from adr_ledger.formats.text import counted
from adr_ledger.model.change import Change
from adr_ledger.model.errors import EXIT_OK, EXIT_VIOLATED, AdrError
from adr_ledger.pipeline.project import open_project
from adr_ledger.witness import keys


@click.command("approve")
@click.option("--base", "ref", metavar="REF", required=True, help="The branch that the change is for.")
@signing_key_option
@root_option
def approve_command(ref: str, key_file: str | None, root: str | None) -> int:
    """Sign this change's loosenings, as an approver named in the base's trust file.

    Read them first, with `adr validate --base REF --skip-commands`. This runs no constraint's command.
    """
    from adr_ledger.pipeline.change.approvals import approve, approvers_at
    from adr_ledger.pipeline.change.base import open_base
    from adr_ledger.pipeline.change.comparing import compare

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
    approval = approve(project, base, waiting, signer)
    say(f"{approval.approver} approved {counted(len(waiting), 'loosening')}:", *map(_loosening_line, waiting))
    say(f"Commit {approval.path} with the change.")
    return EXIT_OK


def _loosening_line(change: Change) -> str:
    return f"  {change.constraint}: {change.detail}" if change.constraint else f"  {change.detail}"
