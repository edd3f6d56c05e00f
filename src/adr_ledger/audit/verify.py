"""`adr verify`: finding the witnesses, and putting each through the verifier."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.audit.stored_runs import WitnessSource, files_in, sources_of
from adr_ledger.model.errors import AdrError
from adr_ledger.repo import git
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.witness import slices, store
from adr_ledger.witness.envelope import Refusal
from adr_ledger.witness.reader import unverified_commit
from adr_ledger.witness.verification import Audit, Policy, Verification, verify

if TYPE_CHECKING:
    from adr_ledger.audit.freshness import Comparer
    from adr_ledger.source.scanner import Progress


class ComparedFiles(NamedTuple):
    """The files to compare with: a folder, or a commit of the repository in it."""

    folder: str
    label: str
    rev: str | None = None
    recheck: bool = False


def audit_files(
    places: Sequence[str],
    root: str,
    policy: Policy,
    trusted: str,
    against: ComparedFiles | None,
    progress: "Progress",
) -> Audit:
    """Verify the witnesses in these files and folders; with none, the project's newest."""
    files = files_in(places) if places else _default_witness(root)
    gaps = [f"there is no witness in {place}" for place in places if not store.files_at(place)]
    if not places and not files:
        gaps.append("there is no witness here; name a file, or make one with `adr validate`")
    comparer = against and _files_comparer(against, files, progress)
    verifications = []
    for done, source in enumerate(sources_of(files)):
        progress("Verifying witnesses", done, len(files))
        verifications.append(_verify_source(source, policy, comparer))
    return Audit(trusted, verifications, [*gaps, *_missing_verdicts(policy.only, verifications)])


def audit_commits(
    span: str,
    sources: Iterable[WitnessSource],
    root: str,
    policy: Policy,
    trusted: str,
    recheck: bool,
    progress: "Progress",
) -> Audit:
    """Verify that each first-parent commit in a range has a reliable run. If it has several, all count."""
    commits = _first_parents(root, span)
    by_commit: defaultdict[str | None, list[WitnessSource]] = defaultdict(list)
    kept, set_aside = list[Verification](), list[Verification]()
    for source in sources:
        try:
            by_commit[store.commit_in_name(source.name) or unverified_commit(source.read())].append(source)
        except (Refusal, OSError):  # it could be the run of any commit, and the one that says stop
            kept.append(_verify_source(source, policy, None))
    gaps = []
    if not commits:
        gaps.append(f"there is no commit in {span}, so nothing was verified")
    if recheck:
        from adr_ledger.audit.freshness import Comparer  # the checks are slow to load
        from adr_ledger.audit.replay import MemoryCache, ReplayProject

        cache = MemoryCache()
    for done, (commit, subject) in enumerate(commits):
        progress("Verifying commits", done, len(commits))
        comparer = None
        if recheck and by_commit[commit]:
            project = ReplayProject(root, revision_tree(root, commit), cache)
            comparer = Comparer(project, f"commit {commit[:12]}", recheck=True)
        commit_policy = policy._replace(commit=commit)
        tried = [_verify_source(source, commit_policy, comparer) for source in by_commit[commit]]
        # A run may be both in the project and on the archive branch, and counts once.
        reliable = list({each.run or each.path: each for each in tried if each.reliable}.values())
        named = f"commit {commit[:12]} ({subject[:60]})"
        if reliable:
            kept += reliable
            set_aside += [each for each in tried if not each.reliable]
            gaps += [f"for {named}, {gap}" for gap in _missing_verdicts(policy.only, reliable)]
        elif tried:
            kept += tried
            gaps.append(f"{named} has no run that verifies")
        else:
            gaps.append(f"{named} has no run")
    return Audit(trusted, kept, gaps, len(commits), set_aside)


def _default_witness(root: str) -> list[str]:
    """Return the slice in the current folder, or else the project's newest witness, if there is one."""
    if os.path.isfile(store.SLICE_NAME) and os.path.isfile(slices.NOTE_NAME):
        return [store.SLICE_NAME]
    return [os.path.relpath(path) for path in store.project_files(root)[:1]]


def _verify_source(source: WitnessSource, policy: Policy, comparer: "Comparer | None") -> Verification:
    try:
        data = source.read()
    except OSError as error:
        return Verification(source.name, damage=f"it cannot be read ({error.strerror})")
    verification, run = verify(data, source.name, policy)
    # An untrusted witness has failed already, and its declarations should not be run.
    if comparer and run and not verification.distrust:
        return verification._replace(currency=comparer.compare(run, policy.only))
    return verification


def _missing_verdicts(only: Sequence[str], verifications: Sequence[Verification]) -> Iterator[str]:
    """Yield a gap for each constraint that was asked about and that no witness judged."""
    if only and verifications and all(each.reliable for each in verifications):
        claims = (claim for each in verifications for _, claim in each.claims)
        judged = {claim["constraint"] for claim in claims if claim["verdict"] != "skipped"}
        yield from (f"no witness holds a verdict on `{name}`" for name in only if name not in judged)


def _files_comparer(against: ComparedFiles, files: Sequence[str], progress: "Progress") -> "Comparer":
    # The checks are slow to load, and a plain `adr verify` needs none of them.
    from adr_ledger.audit.freshness import Comparer, folder_tree
    from adr_ledger.audit.replay import ReplayProject

    folder = against.folder
    if against.rev is None:
        exported = [os.path.dirname(file) for file in files if os.path.basename(file) == store.SLICE_NAME]
        slice_files = [os.path.join(parent, name) for parent in exported for name in slices.OWN_NAMES]
        project = ReplayProject(folder, folder_tree(folder, (*files, *slice_files)))
    else:
        project = ReplayProject(folder, revision_tree(folder, against.rev))
    return Comparer(project, against.label, recheck=against.recheck, progress=progress)


def _first_parents(root: str, span: str) -> list[tuple[str, str]]:
    """Return the id and the subject of each first-parent commit in a range, oldest first."""
    start, dots, end = span.partition("..")
    if not span or end.startswith("."):
        raise AdrError("--commits takes A..B, for the commits after A up to B; or B, for all up to B")
    if dots:
        bounds = [_resolve_commit(root, end or "HEAD"), "^" + _resolve_commit(root, start or "HEAD")]
    else:
        bounds = [_resolve_commit(root, start)]
    options = "--first-parent", "--reverse", "--format=%x00%H%x00%P%x00%s%x00"
    fields = git.records(git.run(root, "rev-list", *options, *bounds, "--"))
    commits, parents, subjects = fields[1::4], fields[2::4], fields[3::4]
    starts_at_a_root = bool(parents) and not parents[0]
    if starts_at_a_root and git.run(root, "rev-parse", "--is-shallow-repository").strip() == b"true":
        raise AdrError(
            "this clone is shallow, so commits are missing from that range; run `git fetch --unshallow`"
        )
    return list(zip(commits, subjects, strict=True))


def _resolve_commit(root: str, name: str) -> str:
    if commit := git.commit_id(root, name):
        return commit
    raise AdrError(
        f"`{name}` names no commit in this repository; a shallow clone needs `git fetch --unshallow`"
    )
