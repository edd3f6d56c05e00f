"""`adr verify`: finding the witnesses, and putting each through the verifier."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.audit.commits import runs_in_period, verify_source
from adr_ledger.audit.steps import Step, steps_of
from adr_ledger.audit.stored_runs import WitnessSource, files_in, source_with_id, sources_of
from adr_ledger.model.audit import Question
from adr_ledger.model.verdict import NOT_RUN
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.witness import slices, store
from adr_ledger.witness.verification import Audit, Requirements, Verification, unrecorded

if TYPE_CHECKING:
    from adr_ledger.audit.matching import Comparer
    from adr_ledger.source.scanner import Progress


class ComparedFiles(NamedTuple):
    """The files to compare with: a folder, or a commit of the repository in it."""

    folder: str
    label: str
    rev: str | None = None
    recheck: bool = False


def verify_files(
    places: Sequence[str],
    root: str,
    required: Requirements,
    trusted: str,
    against: ComparedFiles | None,
    progress: "Progress",
) -> Audit:
    """Verify the witnesses in these files and folders, or with these ids; with none, the project's newest."""
    sources = sources_at(places, root) if places else sources_of(_default_witness(root))
    files = [source.name for source in sources]
    gaps = [f"there is no witness in {place}" for place in places if not store.files_at(place)]
    if not places and not files:
        gaps.append("there is no witness here; name a file, or make one with `adr validate`")
    comparer = against and _files_comparer(against, files, progress)
    verifications = []
    for done, source in enumerate(sources):
        progress("Verifying witnesses", done, len(files))
        verifications.append(verify_source(source, required, comparer))
    return Audit(trusted, verifications, [*gaps, *_missing_verdicts(required.only, verifications)])


def verify_commits(
    span: str,
    sources: Iterable[WitnessSource],
    root: str,
    required: Requirements,
    trusted: str,
    recheck: bool,
    progress: "Progress",
) -> Audit:
    """Verify that each first-parent commit in a range has a reliable run, and loosens nothing unrecorded."""
    evidence = runs_in_period(root, Question(span, recheck=recheck), sources, required, progress)
    steps = {step.commit: step for step in steps_of(root, evidence, required.keys)}
    kept, set_aside, gaps = list(evidence.strays), list[Verification](), []
    if not evidence.commits:
        gaps.append(f"there is no commit in {span}, so nothing was verified")
    for commit, reliable, unreliable in evidence.commits:
        named = f"commit {commit.id[:12]} ({commit.subject[:60]})"
        if reliable:
            kept += _with_unrecorded_loosenings(steps[commit], required.only)
            set_aside += unreliable
            gaps += [f"for {named}, {gap}" for gap in _missing_verdicts(required.only, reliable)]
        elif unreliable:
            kept += unreliable
            gaps.append(f"{named} has no run that verifies")
        else:
            gaps.append(f"{named} has no run")
    is_compared = all(step.is_compared for step in steps.values())
    return Audit(trusted, kept, gaps, len(evidence.commits), set_aside, is_first_compared=is_compared)


def sources_at(places: Sequence[str], root: str) -> list[WitnessSource]:
    """Return the witnesses in these files and folders. A name that is neither may be a run's id."""
    by_id = {place: source_with_id(root, place) for place in places if not os.path.lexists(place)}
    files = files_in(place for place in places if not by_id.get(place))
    return [*sources_of(files), *(found[1] for found in by_id.values() if found)]


def _with_unrecorded_loosenings(step: Step, only: Sequence[str]) -> list[Verification]:
    """Return a commit's runs, with a stop added to the first for each loosening that has no record.

    A loosening that a later commit of its push put on record no longer says stop.
    """
    settled = {
        unrecorded(name, edit.detail)
        for name, edits in step.edits.items()
        for edit in edits
        if edit.recorded_in
    }
    first, *others = (
        run._replace(stops=tuple(stop for stop in run.stops if stop not in settled)) for run in step.runs
    )
    stops = [
        unrecorded(name, edit.detail)
        for name, edits in step.edits.items()
        for edit in edits
        if edit.stops and (not only or name in only)
    ]
    return [first._replace(stops=tuple(dict.fromkeys([*first.stops, *stops]))), *others]


def _default_witness(root: str) -> list[str]:
    """Return the slice in the current folder, or else the project's newest witness, if there is one."""
    if os.path.isfile(store.SLICE_NAME) and os.path.isfile(slices.NOTE_NAME):
        return [store.SLICE_NAME]
    return [os.path.relpath(path) for path in store.project_files(root)[:1]]


def _missing_verdicts(only: Sequence[str], verifications: Sequence[Verification]) -> Iterator[str]:
    """Yield a gap for each constraint that was asked about and that no witness judged."""
    if only and verifications and all(each.reliable for each in verifications):
        claims = (claim for each in verifications for _, claim in each.claims)
        judged = {claim["constraint"] for claim in claims if claim["verdict"] not in NOT_RUN}
        yield from (f"no witness holds a verdict on `{name}`" for name in only if name not in judged)


def _files_comparer(against: ComparedFiles, files: Sequence[str], progress: "Progress") -> "Comparer":
    # The checks are slow to load, and a plain `adr verify` needs none of them.
    from adr_ledger.audit.matching import Comparer, folder_tree
    from adr_ledger.audit.replay import ReplayProject

    folder = against.folder
    if against.rev is None:
        exported = [os.path.dirname(file) for file in files if os.path.basename(file) == store.SLICE_NAME]
        slice_files = [os.path.join(parent, name) for parent in exported for name in slices.OWN_NAMES]
        project = ReplayProject(folder, folder_tree(folder, (*files, *slice_files)))
    else:
        project = ReplayProject(folder, revision_tree(folder, against.rev))
    return Comparer(project, against.label, recheck=against.recheck, progress=progress)
