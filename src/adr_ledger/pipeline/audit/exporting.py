"""`adr export`: one constraint's evidence, in a folder for an outsider."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from adr_ledger.formats.text import path_bytes
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.pipeline.audit.matching import Comparer, folder_tree
from adr_ledger.pipeline.audit.replaying import Scene, declared_in, folders_of
from adr_ledger.pipeline.past.stored_runs import each_run, project_files
from adr_ledger.pipeline.trusting import teams_keys
from adr_ledger.reports.audit.export_note import note
from adr_ledger.system import git
from adr_ledger.system.files import inside
from adr_ledger.tree.base import TOO_LARGE, Tree, Unreadable
from adr_ledger.tree.scopes import covers
from adr_ledger.tree.stored import revision_tree
from adr_ledger.tree.work import WorkTree
from adr_ledger.verdicts.baselines import baseline_path
from adr_ledger.witness import keys, slices, store
from adr_ledger.witness.claims import Claim
from adr_ledger.witness.envelope import CLAIM_SUBJECT
from adr_ledger.witness.reading import envelope_of
from adr_ledger.witness.verification import Policy, verify

_APART = "files"  # where the files go when one of them is named like a file of the slice's own


class Exported(NamedTuple):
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
    """The folder appears whole or not at all."""
    if os.path.lexists(output) and (not os.path.isdir(output) or os.listdir(output)):
        raise AdrError(f"{output} exists and is not an empty folder; nothing is ever written over")
    path = file or _newest_with(root, name)
    data = store.read(path)
    known = teams_keys(WorkTree(root)) if trusted is None else trusted
    verification, run = verify(data, path, Policy(known, "", (name,)))
    if not (run and verification.key and verification.reliable):
        cause = verification.damage or verification.distrust or verification.unmet[0]
        hint = "; --key gives the signer's public key" * bool(verification.distrust and not trusted)
        raise AdrError(f"{path} cannot be exported: {cause}{hint}")
    claim = run.claims[name]
    constraint = declared_in(claim)
    scene, outcome = Scene(root, WorkTree(root)), Outcome()
    was_judged = constraint.gates and claim["verdict"] != "inactive"
    if was_judged and (with_files or not slices.FileList(CLAIM_SUBJECT, b"").is_that_of(claim)):
        scene, outcome = _as_witnessed(root, run, constraint)
    contents, names = _disclosed(scene, constraint, claim, outcome) if with_files else ([], [])
    clashes = {each.partition("/")[0].lower() for each in contents + names} & set(
        map(str.lower, slices.OWN_NAMES)
    )
    files_folder = _APART if clashes else "."
    envelope = envelope_of(data, name, verification.key)
    own = {
        store.SLICE_NAME: envelope,
        slices.KEY_NAME: keys.public_pem(verification.key.key),
        slices.BUNDLE_NAME: slices.bundle(json.loads(envelope), verification.key.keyid),
        slices.NOTE_NAME: note(run, claim, files_folder if with_files else None).encode(),
        **{
            each.name: each.data
            for each in slices.lists_of(outcome)
            if each.name == CLAIM_SUBJECT or (with_files and each.data)
        },
    }
    target = os.path.realpath(output)
    draft = f"{target}.{os.urandom(6).hex()}.tmp"
    os.makedirs(draft)
    try:
        folder = os.path.normpath(os.path.join(draft, files_folder))
        for each, content in chain(_read(scene.tree, contents), dict.fromkeys(names, b"").items()):
            _write(folder, each, content)
        if with_files and (
            trouble := _mismatch(Scene(folder, _plain_tree(folder)), run, name, with_rules=True)
        ):
            raise AdrError(
                f"`{name}` cannot be exported with its files, since they alone do not verify: {trouble}"
            )
        for each, content in own.items():
            _write(draft, each, content)
        _publish(draft, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Exported(run, claim, len(outcome.evidence.digests), contents, names, files_folder)


def _newest_with(root: str, name: str) -> str:
    def refuse(why: str) -> None:  # or an older verdict would go out in place of the newest
        raise AdrError(f"{why}; remove it, or name a witness with --run")

    seen = set[str]()
    for run in each_run(project_files(root), left_out=refuse):
        seen.update(run.claims)
        if name in run.claims and run.claims[name]["verdict"] != "skipped":
            return os.path.relpath(run.path)
    hint = did_you_mean(name, seen - {name}) or "; run `adr validate`, or name a witness with --run"
    raise AdrError(f"no witness here holds a verdict on `{name}`{hint}")


def _as_witnessed(root: str, run: StoredRun, constraint: Constraint) -> tuple[Scene, Outcome]:
    """Today's files, or else the witnessed commit's, whichever the claim is about."""
    claim, trees = run.claims[constraint.id], list[Tree]([work_tree := folder_tree(root, [run.path])])
    if run.commit and work_tree.in_git and git.commit_id(root, run.commit):
        trees.append(revision_tree(root, run.commit))
    troubles = []
    for scene in (Scene(root, tree) for tree in trees):
        if not (trouble := _mismatch(scene, run, constraint.id, with_rules=False)):
            return scene, scene.replay(constraint, claim).outcome
        troubles.append(trouble)
    raise AdrError(
        f"the files that `{constraint.id}` examined are neither here nor in the run's commit "
        f"({troubles[0]}); run `adr validate` again"
    )


def _mismatch(scene: Scene, run: StoredRun, name: str, *, with_rules: bool) -> str | None:
    currency = Comparer(scene, "", recheck=True).compare(run, [name], with_rules=with_rules)
    return next(chain((each.detail for each in currency.differences), currency.not_compared.values()), None)


def _disclosed(
    scene: Scene, constraint: Constraint, claim: Claim, outcome: Outcome
) -> tuple[list[str], list[str]]:
    """The files whose content the verdict rests on, and those whose name alone it does."""
    contents = {*outcome.evidence.digests, *outcome.consulted, *(e.path for e in outcome.evidence.unreadable)}
    if "baseline" in outcome.inputs:
        contents.add(scene.baseline_files[baseline_path(constraint.id)])
    for _, scope in constraint.gates:
        if scope.where or scope.unless:  # an empty file would meet other conditions
            contents.update(path for path in outcome.names if covers(scope, path, folders_of(claim)))
    return sorted(contents), sorted(set(outcome.names) - contents)


def _read(tree: Tree, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        try:
            yield path, tree.read(path)
        except Unreadable as error:
            if error.cause != TOO_LARGE:
                raise AdrError(f"{path} cannot be exported: {error.cause}") from None
            with tree.open(path) as stream:
                yield path, stream.read()


def _plain_tree(folder: str) -> WorkTree:
    tree = WorkTree(folder)
    tree.in_git = False
    return tree


def _write(folder: str, path: str, content: bytes) -> None:
    full = inside(folder, os.fsdecode(path_bytes(path)))
    os.makedirs(os.path.dirname(full), exist_ok=True)
    with open(full, "xb") as stream:
        stream.write(content)


def _publish(draft: str, target: str) -> None:
    if not os.path.isdir(target):
        os.rename(draft, target)
        return
    for entry in os.listdir(draft):  # a shell may be standing in the empty folder, so it is kept
        shutil.move(os.path.join(draft, entry), target)
