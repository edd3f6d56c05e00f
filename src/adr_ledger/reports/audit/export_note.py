"""The note that goes with an exported slice."""

import shlex
import textwrap

from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.witnessed import Claim, StoredRun
from adr_ledger.reports.audit.witness_phrases import BASIS_MEANINGS, describe_occasion, describe_verdict

OPENSSL = r"""work=$(mktemp -d)
sed 's/.*"payload":"\([^"]*\)".*/\1/' witness.json | openssl base64 -d -A > "$work/payload"
sed 's/.*"sig":"\([^"]*\)".*/\1/' witness.json | openssl base64 -d -A > "$work/signature"
printf 'DSSEv1 28 application/vnd.in-toto+json %d ' $(wc -c < "$work/payload") > "$work/message"
cat "$work/payload" >> "$work/message"
openssl pkeyutl -verify -pubin -inkey key.pem -rawin -in "$work/message" -sigfile "$work/signature" &&
  grep -F "\"sha256\":\"$(openssl dgst -sha256 -r scope.b3 | cut -c1-64)\"" "$work/payload"
"""
COSIGN = r"""cosign verify-blob-attestation --key key.pem --signature witness.json \
    --type urn:adr-ledger:witness:v1 --insecure-ignore-tlog scope.b3
"""


def slice_note(run: StoredRun, claim: Claim, files_folder: str | None) -> str:
    """Return the note's text. `files_folder` is where the project's files were put, if they were."""
    only = shlex.quote(f"--only={claim['constraint']}")
    verify = f"adr verify witness.json --key key.pem {printable(only)}"
    if files_folder:
        verify += f" --against {files_folder} --recheck"
    if not files_folder:
        check_hashes = "(cd THE_SOURCE && b3sum --check -) < scope.b3"
    elif files_folder == ".":
        check_hashes = "b3sum --check scope.b3"
    else:
        check_hashes = f"(cd {files_folder} && b3sum --check ../scope.b3)"
    facts = [
        f"Constraint: {claim['constraint']}, from the decision {claim['decision']}",
        f"Rule:       {one_line(claim['declaration']['rule'])}",
        f"Verdict:    {claim['verdict']}: {describe_verdict(claim)}",
        f"Basis:      {BASIS_MEANINGS[claim['basis']]}",
        f"About:      {describe_occasion(run.observed)}",
        f"Signer:     {run.signer}",
    ]
    steps = {
        "Everything, with adr-ledger": verify,
        "The signature, and that it is about scope.b3, with OpenSSL 3 (this prints what was signed)": OPENSSL,
        "The same with cosign": COSIGN,
        "That the files are those in scope.b3 (this cannot notice a file that was added)": check_hashes,
    }
    lines = [
        *map(printable, facts),
        "",
        "This note is not signed; witness.json is. key.pem came with the evidence, so it proves nothing",
        "until you have compared it with a key that you got from the signer by another way.",
    ]
    for title, commands in steps.items():
        lines += ["", f"{title}:", "", textwrap.indent(commands.strip(), "    ")]
    return "\n".join(lines) + "\n"
