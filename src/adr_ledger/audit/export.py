"""`adr export`: one constraint's evidence in a folder for an outsider, with a note on how to verify it."""

import json
import os
import shlex
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from adr_ledger.audit.matching import Comparer, folder_tree
from adr_ledger.audit.replay import ReplayProject, declared_in, folders_of
from adr_ledger.audit.stored_runs import read_whole_run
from adr_ledger.audit.verify_report import BASIS_MEANINGS, describe_occasion, describe_verdict
from adr_ledger.formats.text import one_line, path_bytes, printable
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witness import Claim, StoredRun
from adr_ledger.repo import git
from adr_ledger.repo.files import inside
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.repo.tree import TOO_LARGE, Tree, Unreadable, covers
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.baselines import baseline_path
from adr_ledger.run.trust import teams_keys
from adr_ledger.witness import keys, slices, store
from adr_ledger.witness.reader import envelope_of
from adr_ledger.witness.seal import CLAIM_SUBJECT
from adr_ledger.witness.verification import Requirements, verify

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

_SUBFOLDER = "files"  # where the project's files go if one is named like a file of the slice's own


class Exported(NamedTuple):
    """What a slice discloses."""

    run: StoredRun
    claim: Claim
    listed: int  # the files that the manifest names
    contents: list[str]
    names: list[str]  # written as empty files
    files_folder: str


def export(
    root: str,
    name: str,
    output: str,
    *,
    file: str | None,
    trusted: Sequence[TrustedKey] | None,
    with_files: bool,
) -> Exported:
    """Write the slice for a constraint to the folder `output`, which appears whole or not at all."""
    if os.path.lexists(output) and (not os.path.isdir(output) or os.listdir(output)):
        raise AdrError(f"{output} exists and is not an empty folder; nothing is ever written over")
    run, key, envelope = _verified_envelope(root, name, file or _newest_with(root, name), trusted)
    claim = run.claims[name]
    constraint = declared_in(claim)

    project, outcome = ReplayProject(root, WorkTree(root)), Outcome()
    was_judged = constraint.gates and claim["verdict"] != "inactive"
    has_manifest = not slices.FileList(CLAIM_SUBJECT, b"").matches(claim)
    if was_judged and (with_files or has_manifest):
        project, outcome = _find_witnessed_files(root, run, constraint)
    contents, names = _disclosed_paths(project, constraint, claim, outcome) if with_files else ([], [])
    top_names = {path.partition("/")[0].lower() for path in contents + names}
    files_folder = "." if top_names.isdisjoint(map(str.lower, slices.OWN_NAMES)) else _SUBFOLDER

    bundle = {  # Sigstore's, with a key in place of a certificate and no log entry
        "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
        "verificationMaterial": {"publicKey": {"hint": key.keyid}},
        "dsseEnvelope": json.loads(envelope),
    }
    own_files = {
        store.SLICE_NAME: envelope,
        slices.KEY_NAME: keys.public_pem(key.key),
        slices.BUNDLE_NAME: json.dumps(bundle, separators=(",", ":")).encode() + b"\n",
        slices.NOTE_NAME: _slice_note(run, claim, files_folder if with_files else None).encode(),
    }
    for files in slices.lists_of(outcome):
        if files.name == CLAIM_SUBJECT or (with_files and files.data):
            own_files[files.name] = files.data

    with _draft_folder(os.path.realpath(output)) as draft:
        folder = os.path.normpath(os.path.join(draft, files_folder))
        for path in contents:
            _write_exported(folder, path, _read_whole(project.tree, path))
        for path in names:
            _write_exported(folder, path, b"")
        if with_files:
            alone = WorkTree(folder)
            alone.in_git = False
            if cause := _first_difference(ReplayProject(folder, alone), run, name, with_rules=True):
                raise AdrError(
                    f"`{name}` cannot be exported with its files, since they alone do not verify: {cause}"
                )
        for path, content in own_files.items():
            _write_exported(draft, path, content)
    return Exported(run, claim, len(outcome.evidence.digests), contents, names, files_folder)


def _newest_with(root: str, name: str) -> str:
    """Return the path of the project's newest witness that has a verdict on a constraint."""
    seen = set[str]()
    for path in store.project_files(root):
        try:
            run = read_whole_run(path)
        except AdrError as error:  # skipping the file could export an older verdict in place of the newest
            raise AdrError(f"{error}; remove it, or name a witness with --run") from None
        seen.update(run.claims)
        if name in run.claims and run.claims[name]["verdict"] != "skipped":
            return os.path.relpath(run.path)
    hint = did_you_mean(name, seen - {name}) or "; run `adr validate`, or name a witness with --run"
    raise AdrError(f"no witness here holds a verdict on `{name}`{hint}")


def _verified_envelope(
    root: str, name: str, path: str, trusted: Sequence[TrustedKey] | None
) -> tuple[StoredRun, TrustedKey, bytes]:
    """Verify a witness, and return its run, its signer's key and the envelope of one constraint."""
    data = store.read(path)
    known = teams_keys(WorkTree(root)) if trusted is None else trusted
    verification, run = verify(data, path, Requirements(known, "", (name,)))
    if run and verification.key and verification.reliable:
        return run, verification.key, envelope_of(data, name, verification.key)
    cause = verification.problems[0]
    if verification.distrust and not trusted:
        cause += "; --key gives the signer's public key"
    raise AdrError(f"{path} cannot be exported: {cause}")


def _find_witnessed_files(root: str, run: StoredRun, constraint: Constraint) -> tuple[ReplayProject, Outcome]:
    """Return today's files or the run's commit's, whichever the claim is about, with the check's outcome."""
    work_tree = folder_tree(root, [run.path])
    trees: list[Tree] = [work_tree]
    if run.commit and work_tree.in_git and git.commit_id(root, run.commit):
        trees.append(revision_tree(root, run.commit))
    differences = []
    for tree in trees:
        project = ReplayProject(root, tree)
        difference = _first_difference(project, run, constraint.id, with_rules=False)
        if not difference:
            return project, project.replay(constraint, run.claims[constraint.id]).outcome
        differences.append(difference)
    raise AdrError(
        f"the files that `{constraint.id}` examined are neither here nor in the run's commit "
        f"({differences[0]}); run `adr validate` again"
    )


def _first_difference(project: ReplayProject, run: StoredRun, name: str, *, with_rules: bool) -> str | None:
    comparison = Comparer(project, "", recheck=True).compare(run, [name], with_rules=with_rules)
    if comparison.differences:
        return comparison.differences[0].detail
    return comparison.not_compared.get(name)


def _disclosed_paths(
    project: ReplayProject, constraint: Constraint, claim: Claim, outcome: Outcome
) -> tuple[list[str], list[str]]:
    """Return the files whose content the verdict rests on, and those of which only the name matters."""
    contents = {*outcome.evidence.digests, *outcome.consulted}
    contents.update(file.path for file in outcome.evidence.unreadable)
    if "baseline" in outcome.inputs:
        contents.add(project.baseline_files[baseline_path(constraint.id)])
    for _, scope in constraint.gates:
        if scope.where or scope.unless:  # these read the content, so an empty file could change the scope
            contents.update(path for path in outcome.names if covers(scope, path, folders_of(claim)))
    return sorted(contents), sorted(set(outcome.names) - contents)


def _read_whole(tree: Tree, path: str) -> bytes:
    """Read a file, even one that is too large for a check to read."""
    try:
        return tree.read(path)
    except Unreadable as error:
        if error.cause != TOO_LARGE:
            raise AdrError(f"{path} cannot be exported: {error.cause}") from None
    with tree.open(path) as stream:
        return stream.read()


def _write_exported(folder: str, path: str, content: bytes) -> None:
    full = inside(folder, os.fsdecode(path_bytes(path)))
    os.makedirs(os.path.dirname(full), exist_ok=True)
    with open(full, "xb") as stream:
        stream.write(content)


@contextmanager
def _draft_folder(target: str) -> Iterator[str]:
    """Yield a new folder to fill, which becomes `target` if the block raises nothing."""
    draft = f"{target}.{os.urandom(6).hex()}.tmp"
    os.makedirs(draft)
    try:
        yield draft
        if os.path.isdir(target):  # a shell may be standing in the empty folder, so it is kept
            for entry in os.listdir(draft):
                shutil.move(os.path.join(draft, entry), target)
        else:
            os.rename(draft, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _slice_note(run: StoredRun, claim: Claim, files_folder: str | None) -> str:
    """Return the note's text. `files_folder` is where the project's files were put, if they were."""
    only = shlex.quote(f"--only={claim['constraint']}")
    command = f"adr verify witness.json --key key.pem {printable(only)}"
    if files_folder:
        command += f" --against {files_folder} --recheck"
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
        "Everything, with adr-ledger": command,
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
