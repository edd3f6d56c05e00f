"""The commands that sign, and that manage keys."""

import os
from collections.abc import Callable

import click

from adr_ledger.audit.attest import attest
from adr_ledger.audit.stored_runs import files_in
from adr_ledger.cli.options import root_option, signing_key_option, witness_dir_option
from adr_ledger.cli.output import emit, progress_line, say
from adr_ledger.formats.dates import parse_date
from adr_ledger.formats.public_keys import fingerprint
from adr_ledger.formats.text import counted, decode
from adr_ledger.model.errors import EXIT_OK, EXIT_VIOLATED, AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import TRUST_PATH
from adr_ledger.model.results import Change
from adr_ledger.model.trust import WITNESS_ROLE, TrustedKey
from adr_ledger.repo.files import inside, write_atomically
from adr_ledger.repo.folders import find_root
from adr_ledger.repo.transaction import editing_alone
from adr_ledger.reports import phrases
from adr_ledger.run.project import open_project
from adr_ledger.witness import keys, store
from adr_ledger.witness.keys import signer_in_use


@click.command("approve")
@click.option("--base", "ref", metavar="REF", required=True, help="The branch that the change is for.")
@signing_key_option
@root_option
def approve_command(ref: str, key_file: str | None, root: str | None) -> int:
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
    approval = approve(project, base, waiting, signer)
    say(f"{approval.approver} approved {counted(len(waiting), 'loosening')}:", *map(_loosening_line, waiting))
    say(f"Commit {approval.path} with the change.")
    return EXIT_OK


def _loosening_line(change: Change) -> str:
    return f"  {change.constraint}: {change.detail}" if change.constraint else f"  {change.detail}"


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
    from adr_ledger.audit.sign import sign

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


_trust_file_option = click.option(
    "--trust", "trust_file", metavar="FILE", help=f"Edit this file, not {TRUST_PATH}."
)


def _parse_date_option(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    try:
        return None if value is None else parse_date(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _parse_name_option(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    if not value.strip():
        raise click.BadParameter("is empty")
    return nfc(value.strip())


@click.group("key")
def key_command() -> None:
    """Make, show, trust and revoke keys."""


@key_command.command("generate")
@click.argument("file", type=click.Path(readable=False))
def key_generate(file: str) -> None:
    """Write a new private key to FILE, and its public half to FILE.pub."""
    signer = keys.generate_pair(file)
    say(f"Wrote {file} (keep it secret, and out of git) and {file}.pub", f"Fingerprint: {signer.keyid}")


@key_command.command("show")
@signing_key_option
def key_show(key_file: str | None) -> None:
    """Print the public half of the key in use, as PEM."""
    emit(keys.public_pem(keys.signer_in_use(key_file).public).decode())


@key_command.command("trust")
@click.argument("public_key", metavar="PUB", type=click.Path(readable=False))
@click.option("--name", callback=_parse_name_option, help="Whose key it is.  [default: the file's name]")
@click.option(
    "--role",
    "roles",
    multiple=True,
    default=[WITNESS_ROLE],
    show_default=True,
    help="`witness`, `approver`, or a role that a `review` check names.",
)
@click.option(
    "--project", metavar="NAME", callback=_parse_name_option, help="Trust it for this project only."
)
@click.option(
    "--valid-from", metavar="DATE", callback=_parse_date_option, help="The first day on which it may sign."
)
@click.option(
    "--valid-until", metavar="DATE", callback=_parse_date_option, help="The last day on which it may sign."
)
@_trust_file_option
@root_option
def key_trust(
    public_key: str,
    name: str | None,
    roles: tuple[str, ...],
    project: str | None,
    valid_from: str | None,
    valid_until: str | None,
    trust_file: str | None,
    root: str | None,
) -> None:
    """Add the public key in PUB to the trust file, or give a listed key more roles or other dates."""
    from adr_ledger.ledger.trust import with_key

    key = keys.public_key_in(public_key)
    given = tuple(nfc(role.strip().lower()) for each in roles for role in each.split(","))
    wanted = TrustedKey(name or "", key, fingerprint(key), given, project, valid_from, valid_until)
    stem = nfc(os.path.basename(public_key).strip(". ").partition(".")[0].strip())
    path, entry = _edit_trust_file(trust_file, root, lambda path, text: with_key(path, text, wanted, stem))
    limits = {"for the project": entry.project, "from": entry.valid_from, "until": entry.valid_until}
    limited = "".join(f", {words} {value}" for words, value in limits.items() if value)
    say(f"{path} trusts {entry.label} as {', '.join(entry.roles)}{limited}.")


@key_command.command("revoke")
@click.argument("key")
@_trust_file_option
@root_option
def key_revoke(key: str, trust_file: str | None, root: str | None) -> None:
    """Revoke KEY, given by name, fingerprint or public key file. Nothing that it ever signed will count.

    To retire a key that was not lost, and keep what it signed, use `adr key trust PUB --valid-until DATE`.
    """
    from adr_ledger.ledger.trust import with_revocation

    is_file = key.lower().endswith((".pub", ".pem")) and os.path.isfile(key)
    wanted = fingerprint(keys.public_key_in(key)) if is_file else nfc(key)
    path, entry = _edit_trust_file(trust_file, root, lambda path, text: with_revocation(path, text, wanted))
    say(f"{path} has {entry.label} as revoked: nothing that it signed counts, whatever its date.")


def _edit_trust_file(
    trust_file: str | None, root: str | None, edit: Callable[[str, str], tuple[str, TrustedKey]]
) -> tuple[str, TrustedKey]:
    """Edit the trust file, creating it if need be, and return its name and the key that changed.

    `edit` takes the file's name and text, and returns the new text and that key.
    """
    from adr_ledger.ledger.writer import edit_file

    if trust_file is None:
        shown, folder = TRUST_PATH, find_root(root)
        full = os.path.realpath(inside(folder, TRUST_PATH))
    else:
        shown, full = trust_file, os.path.realpath(trust_file)
        folder = os.path.dirname(full)
    with editing_alone(folder):
        exists = os.path.exists(full)
        text, entry = edit(shown, decode(store.read(full)) if exists else "")
        if exists:
            edit_file(*os.path.split(full), lambda old: edit(shown, old)[0])
        else:
            write_atomically(full, text.encode())
    return shown, entry
