"""`adr key`."""

import click

from adr_ledger.cli.options import signing_key_option
from adr_ledger.cli.output import emit, say
from adr_ledger.model.errors import AdrError
from adr_ledger.system.folders import in_ci
from adr_ledger.witness import keys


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
    signer = keys.explicit_signer(key_file)
    if signer is None and in_ci():
        raise AdrError(f"no key is in use: in CI none is made; pass --key or set {keys.KEY_VARIABLE}")
    emit(keys.public_pem((signer or keys.local_signer_or_new()).key.public_key()).decode())
