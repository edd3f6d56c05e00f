"""`adr key`: makes keys, and edits the trust file."""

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
from adr_ledger.repo.files import inside, write_atomically
from adr_ledger.repo.folders import find_root
from adr_ledger.repo.transaction import editing_alone
from adr_ledger.witness import keys, store

_trust_file_option = click.option(
    "--trust", "trust_file", metavar="FILE", help=f"Edit this file, not {TRUST_PATH}."
)


def _parse_day(value: str) -> str:
    try:
        return parse_date(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _parse_name(value: str) -> str:
    if not value.strip():
        raise click.BadParameter("is empty")
    return nfc(value.strip())


@click.group("key")
def key_command() -> None:
    """Make, show, trust and revoke keys."""


@key_command.command("generate")
@click.argument("file", type=click.Path(readable=False))
@click.option("--ecdsa", is_flag=True, help="Make an ECDSA P-256 key, not an Ed25519 one.")
@click.option("--encrypt", is_flag=True, help="Protect it with a passphrase, typed or in ADR_KEY_PASSPHRASE.")
def key_generate(file: str, ecdsa: bool, encrypt: bool) -> None:
    """Write a new private key to FILE, and its public half to FILE.pub."""
    signer = keys.generate_pair(file, ecdsa=ecdsa, encrypted=encrypt)
    say(f"Wrote {file} (keep it secret, and out of git) and {file}.pub", f"Fingerprint: {signer.keyid}")


@key_command.command("show")
@signing_key_option
def key_show(key_file: str | None) -> None:
    """Print the public half of the key in use, as PEM."""
    emit(keys.public_pem(keys.signer_in_use(key_file).public).decode())


@key_command.command("trust")
@click.argument("public_key", metavar="PUB", type=click.Path(readable=False))
@click.option("--name", metavar="TEXT", type=_parse_name, help="Whose key it is.  [default: the file's name]")
@click.option(
    "--role",
    "roles",
    multiple=True,
    default=[WITNESS_ROLE],
    show_default=True,
    help="`witness`, `approver`, or a role that a `review` check names.",
)
@click.option("--project", metavar="NAME", type=_parse_name, help="Trust it for this project only.")
@click.option("--valid-from", metavar="DATE", type=_parse_day, help="The first day on which it may sign.")
@click.option("--valid-until", metavar="DATE", type=_parse_day, help="The last day on which it may sign.")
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
