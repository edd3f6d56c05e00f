"""`adr verify`: finding the witnesses, and putting each through the verifier."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.model.audit import Audit, Verification
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.past.stored_runs import WitnessSource, files_in, project_files, sources_of
from adr_ledger.system import git
from adr_ledger.witness import slices, store
from adr_ledger.witness.reading import commit_said
from adr_ledger.witness.strict import Refusal
from adr_ledger.witness.verification import Policy, verify

if TYPE_CHECKING:
    from adr_ledger.checks.scanner import Progress
    from adr_ledger.pipeline.audit.matching import Comparer


class Against(NamedTuple):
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
    against: Against | None,
    progress: "Progress",
) -> Audit:
    """The witnesses in these files and folders; with none, the project's newest."""
    files = files_in(places) if places else _newest(root)
    gaps = [f"there is no witness in {place}" for place in places if not store.files_at(place)]
    if not places and not files:
        gaps.append("there is no witness here; name a file, or make one with `adr validate`")
    comparer = against and _comparer(against, files, progress)
    verifications = []
    for done, source in enumerate(sources_of(files)):
        progress("Verifying witnesses", done, len(files))
        verifications.append(_verified(source, policy, comparer))
    return Audit(trusted, verifications, [*gaps, *_never_judged(policy.only, verifications)])


def audit_commits(
    span: str,
    sources: Iterable[WitnessSource],
    root: str,
    policy: Policy,
    trusted: str,
    recheck: bool,
    progress: "Progress",
) -> Audit:
    """Every first-parent commit needs a reliable run. If it has several, they all count."""
    commits = _first_parents(root, span)
    by_commit: defaultdict[str | None, list[WitnessSource]] = defaultdict(list)
    kept, set_aside = list[Verification](), list[Verification]()
    for source in sources:
        try:
            by_commit[store.commit_in_name(source.name) or commit_said(source.read())].append(source)
        except (Refusal, OSError):  # it could be the run of any commit, and the one that says stop
            kept.append(_verified(source, policy, None))
    gaps = [] if commits else [f"there is no commit in {span}, so nothing was verified"]
    comparer_at = _rechecker(root) if recheck else None
    for done, (commit, subject) in enumerate(commits):
        progress("Verifying commits", done, len(commits))
        comparer = comparer_at(commit) if comparer_at and by_commit[commit] else None
        tried = [_verified(source, policy._replace(commit=commit), comparer) for source in by_commit[commit]]
        reliable = list({each.run or each.path: each for each in tried if each.reliable}.values())
        kept += reliable or tried
        set_aside += [each for each in tried if reliable and not each.reliable]
        named = f"commit {commit[:12]} ({subject[:60]})"
        if not reliable:
            gaps.append(f"{named} has no {'run that verifies' if tried else 'run'}")
        gaps += [f"for {named}, {gap}" for gap in _never_judged(policy.only, reliable)]
    return Audit(trusted, kept, gaps, len(commits), set_aside)


def _newest(root: str) -> list[str]:
    if os.path.isfile(store.SLICE_NAME) and os.path.isfile(slices.NOTE_NAME):
        return [store.SLICE_NAME]
    return [os.path.relpath(path) for path in project_files(root)[:1]]


def _verified(source: WitnessSource, policy: Policy, comparer: "Comparer | None") -> Verification:
    try:
        data = source.read()
    except OSError as error:
        return Verification(source.name, damage=f"it cannot be read ({error.strerror})")
    verification, run = verify(data, source.name, policy)
    # A stranger's declaration is not worth running, and one that is not trusted has failed already.
    if comparer and run and not verification.distrust:
        return verification._replace(currency=comparer.compare(run, policy.only))
    return verification


def _never_judged(only: Sequence[str], verifications: Sequence[Verification]) -> Iterator[str]:
    if only and verifications and all(each.reliable for each in verifications):
        claims = (claim for each in verifications for _, claim in each.claims)
        judged = {claim["constraint"] for claim in claims if claim["verdict"] != "skipped"}
        yield from (f"no witness holds a verdict on `{name}`" for name in only if name not in judged)


def _comparer(against: Against, files: Sequence[str], progress: "Progress") -> "Comparer":
    from adr_ledger.pipeline.audit.matching import Comparer, folder_tree
    from adr_ledger.pipeline.audit.replaying import Scene
    from adr_ledger.tree.stored import revision_tree

    exported = [os.path.dirname(file) for file in files if os.path.basename(file) == store.SLICE_NAME]
    beside = [os.path.join(folder, name) for folder in exported for name in slices.OWN_NAMES]
    folder = against.folder
    if against.rev is None:
        scene = Scene(folder, folder_tree(folder, (*files, *beside)))
    else:
        scene = Scene(folder, revision_tree(folder, against.rev))
    return Comparer(scene, against.label, recheck=against.recheck, progress=progress)


def _rechecker(root: str) -> Callable[[str], "Comparer"]:
    from adr_ledger.pipeline.audit.matching import Comparer
    from adr_ledger.pipeline.audit.replaying import MemoryCache, Scene
    from adr_ledger.tree.stored import revision_tree

    memory = MemoryCache()
    return lambda commit: Comparer(
        Scene(root, revision_tree(root, commit), memory), f"commit {commit[:12]}", recheck=True
    )


def _first_parents(root: str, span: str) -> list[tuple[str, str]]:
    """Oldest first, each with its subject."""
    start, dots, end = span.partition("..")
    if not span or end.startswith("."):
        raise AdrError("--commits takes A..B, for the commits after A up to B; or B, for all up to B")
    names = [end or "HEAD", start or "HEAD"] if dots else [start]
    ids = [git.commit_id(root, name) for name in names]
    for name, found in zip(names, ids, strict=True):
        if found is None:
            raise AdrError(
                f"`{name}` names no commit in this repository; a shallow clone needs `git fetch --unshallow`"
            )
    bounds = [str(ids[0]), *(f"^{each}" for each in ids[1:])]
    listed = git.run(
        root, "rev-list", "--first-parent", "--reverse", "--format=%x00%H%x00%P%x00%s%x00", *bounds, "--"
    )
    fields = git.records(listed)
    is_cut_off = len(fields) > 2 and not fields[2]
    if is_cut_off and git.run(root, "rev-parse", "--is-shallow-repository").strip() == b"true":
        raise AdrError(
            "this clone is shallow, so commits are missing from that range; run `git fetch --unshallow`"
        )
    return list(zip(fields[1::4], fields[3::4], strict=True))
