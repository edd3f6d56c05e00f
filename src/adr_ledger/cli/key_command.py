"""`adr key`."""

import os
from collections.abc import Callable

import click

from adr_ledger.cli.options import root_option, signing_key_option
from adr_ledger.cli.output import emit, say
from adr_ledger.formats.dates import parse_date
from adr_ledger.formats.public_keys import fingerprint
from adr_ledger.formats.text import decode
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import TRUST_PATH
from adr_ledger.model.trust import WITNESS_ROLE, TrustedKey
from adr_ledger.system.files import inside, write_atomically
from adr_ledger.system.folders import find_root
from adr_ledger.system.shared_edits import editing_alone
from adr_ledger.witness import keys, store

_trust_option = click.option(
    "--trust", "trust_file", metavar="FILE", help=f"Edit this file, not {TRUST_PATH}."
)


def _date(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    try:
        return None if value is None else parse_date(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _name(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("is empty")
    return value and nfc(value.strip())


@click.group("key")
def command() -> None:
    """Make, show, trust and revoke keys."""


@command.command()
@click.argument("file", type=click.Path(readable=False))
def generate(file: str) -> None:
    """Write a new private key to FILE, and its public half to FILE.pub."""
    signer = keys.generate_pair(file)
    say(f"Wrote {file} (keep it secret, and out of git) and {file}.pub", f"Fingerprint: {signer.keyid}")


@command.command()
@signing_key_option
def show(key_file: str | None) -> None:
    """Print the public half of the key in use, as PEM."""
    emit(keys.public_pem(keys.signer_in_use(key_file).public).decode())


@command.command()
@click.argument("public_key", metavar="PUB", type=click.Path(readable=False))
@click.option("--name", callback=_name, help="Whose key it is.  [default: the file's name]")
@click.option(
    "--role",
    "roles",
    multiple=True,
    default=[WITNESS_ROLE],
    show_default=True,
    help="`witness`, `approver`, or a role that a `review` check names.",
)
@click.option("--project", metavar="NAME", callback=_name, help="Trust it for this project only.")
@click.option("--valid-from", metavar="DATE", callback=_date, help="The first day on which it may sign.")
@click.option("--valid-until", metavar="DATE", callback=_date, help="The last day on which it may sign.")
@_trust_option
@root_option
def trust(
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
    from adr_ledger.ledger.trust_editing import with_key

    key = keys.public_key_in(public_key)
    given = tuple(nfc(role.strip().lower()) for each in roles for role in each.split(","))
    wanted = TrustedKey(name or "", key, fingerprint(key), given, project, valid_from, valid_until)
    stem = nfc(os.path.basename(public_key).strip(". ").partition(".")[0].strip())
    path, entry = _edit(trust_file, root, lambda path, text: with_key(path, text, wanted, stem))
    limits = {"for the project": entry.project, "from": entry.valid_from, "until": entry.valid_until}
    limited = "".join(f", {words} {value}" for words, value in limits.items() if value)
    say(f"{path} trusts {entry.label} as {', '.join(entry.roles)}{limited}.")


@command.command()
@click.argument("key")
@_trust_option
@root_option
def revoke(key: str, trust_file: str | None, root: str | None) -> None:
    """Revoke KEY, given by name, fingerprint or public key file. Nothing that it ever signed will count.

    To retire a key that was not lost, and keep what it signed, use `adr key trust PUB --valid-until DATE`.
    """
    from adr_ledger.ledger.trust_editing import with_revocation

    is_file = key.lower().endswith((".pub", ".pem")) and os.path.isfile(key)
    wanted = fingerprint(keys.public_key_in(key)) if is_file else nfc(key)
    path, entry = _edit(trust_file, root, lambda path, text: with_revocation(path, text, wanted))
    say(f"{path} has {entry.label} as revoked: nothing that it signed counts, whatever its date.")


def _edit(
    trust_file: str | None, root: str | None, edit: Callable[[str, str], tuple[str, TrustedKey]]
) -> tuple[str, TrustedKey]:
    from adr_ledger.ledger.editing import edit_file

    shown = TRUST_PATH if trust_file is None else trust_file
    full = os.path.realpath(inside(find_root(root), TRUST_PATH) if trust_file is None else trust_file)
    with editing_alone(find_root(root) if trust_file is None else os.path.dirname(full)):
        exists = os.path.exists(full)
        text, entry = edit(shown, decode(store.read(full)) if exists else "")
        if exists:
            edit_file(*os.path.split(full), lambda old: edit(shown, old)[0])
        else:
            write_atomically(full, text.encode())
    return shown, entry
