"""How much of the ledger and of the files a run checked, measured from its results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from adr_ledger.model import globs
from adr_ledger.model.extensions import is_source
from adr_ledger.model.results import Result, Run
from adr_ledger.model.verdict import WITH_EVIDENCE


class Coverage(NamedTuple):
    """The counts of a run's decisions, constraints and files, by how well they were checked."""

    decisions: int  # that are accepted
    enforced_decisions: int  # a constraint of theirs gave evidence
    active: int  # constraints of accepted decisions
    gated: int
    with_evidence: int
    recomputed: int  # this and the next two add up to with_evidence
    asserted: int
    attested: int
    proven: int
    ungated: tuple[str, ...]
    unconstrained_decisions: tuple[str, ...]  # accepted, and no constraint comes from them
    unenforced_decisions: tuple[str, ...]  # those, and the ones whose constraints gave no evidence
    files: int
    examined_files: int
    source_files: int
    targeted_files: int  # source files that a targeted constraint examined


class Filters(NamedTuple):
    """What narrows a coverage report. A constraint counts if it fits every filter that is given."""

    verdicts: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()  # relative to the root; "" is the root


class BlindSpot(NamedTuple):
    """A folder with source files that no targeted constraint examined."""

    folder: str  # "." for the root
    whole: bool  # nothing below it was examined; otherwise `files` are only those directly in it
    files: list[str]  # the most often changed first
    commits: int  # that touched any of them


# The shares that `--fail-under` takes. Each is one field of Coverage divided by another.
SHARES = {
    "decisions": ("enforced_decisions", "decisions"),
    "gated": ("gated", "active"),
    "evidence": ("with_evidence", "active"),
    "recomputed": ("recomputed", "active"),
    "proven": ("proven", "active"),
    "files": ("examined_files", "files"),
    "targeted": ("targeted_files", "source_files"),
}

# The groups that a result is in, for each way of breaking coverage down by constraint.
GROUPS: dict[str, Callable[[Result], Iterable[str]]] = {
    "decision": lambda result: [result.constraint.decision],
    "kind": lambda result: [result.constraint.kind],
    "verdict": lambda result: [result.verdict],
    "tag": lambda result: set(result.constraint.tags),
    "check": lambda result: set(result.constraint.gate_types),
    "control": lambda result: set(result.constraint.controls),
}


def coverage_of(run: Run, among: Collection[str] | None = None) -> Coverage:
    """Count what the run enforced, gated, proved and examined. `among` narrows the decisions, by id."""
    active = [result for result in run.results if result.constraint.active]
    bases = Counter(result.basis for result in active if result.verdict in WITH_EVIDENCE)
    constrained = {constraint.decision for constraint in run.ledger.constraints.values()}
    accepted = [decision.id for decision in run.ledger.accepted if among is None or decision.id in among]
    enforced = {result.constraint.decision for result in active if result.verdict in WITH_EVIDENCE}
    sources = list(filter(is_source, run.paths))
    return Coverage(
        decisions=len(accepted),
        enforced_decisions=len(enforced),
        active=len(active),
        gated=sum(bool(result.constraint.gates) for result in active),
        with_evidence=bases.total(),
        recomputed=bases["recomputable"],
        asserted=bases["asserted"],
        attested=bases["attested"],
        proven=sum(result.proven for result in active),
        ungated=tuple(result.constraint.id for result in active if not result.constraint.gates),
        unconstrained_decisions=tuple(name for name in accepted if name not in constrained),
        unenforced_decisions=tuple(name for name in accepted if name not in enforced),
        files=len(run.paths),
        examined_files=len(examined_paths(active).intersection(run.paths)),
        source_files=len(sources),
        targeted_files=len(targeted_paths(active).intersection(sources)),
    )


def examined_paths(results: Iterable[Result]) -> set[str]:
    """Return the files whose content, and not only whose name, a gate examined and gave evidence on."""
    # Constraints with equal scopes share one mapping, so most of them need not be walked.
    mappings = (result.outcome.evidence.digests for result in results if result.verdict in WITH_EVIDENCE)
    distinct = {id(mapping): mapping for mapping in mappings}
    return set[str]().union(*distinct.values())


def targeted_paths(results: Iterable[Result]) -> set[str]:
    """Return the files that a rule aimed at them examined.

    That is a check of imports or symbols, or any check whose glob names a file or folder, unlike `*.py`.
    """
    targeted: set[str] = set()
    seen = set()
    for result in results:
        constraint, examined = result.constraint, result.outcome.evidence.digests
        includes = globs.parse_all(glob for _, scope in constraint.gates for glob in scope.include)
        key = id(examined), constraint.looks_at, includes
        if result.verdict not in WITH_EVIDENCE or key in seen:
            continue
        seen.add(key)
        named = tuple(glob.text for glob in includes if not glob.is_sweep)
        if constraint.looks_at == "names" or len(named) == len(includes):
            targeted.update(examined)
        elif named:
            targeted.update(filter(globs.matcher(named), examined))
    return targeted


def blind_spots(
    paths: Iterable[str], examined: set[str], commits: Sequence[Sequence[str]]
) -> list[BlindSpot]:
    """Group the files that were not examined by folder, the most often changed first.

    A folder with nothing examined below it is one blind spot, however deep it goes.
    """
    watched = {above for folder in set(map(folder_of, examined)) for above in _folders_down_to(folder)}

    @cache
    def highest_unwatched(folder: str) -> str:
        return next((above for above in _folders_down_to(folder) if above not in watched), folder)

    spot_of = {path: highest_unwatched(folder_of(path)) for path in paths if path not in examined}
    commits_by_file = Counter(path for commit in commits for path in commit)
    commits_by_spot = Counter(spot for commit in commits for spot in set(map(spot_of.get, commit)))
    files_by_spot = defaultdict(list)
    for path in sorted(spot_of, key=lambda path: -commits_by_file[path]):
        files_by_spot[spot_of[path]].append(path)
    spots = [
        BlindSpot(folder, folder != "." and folder not in watched, files, commits_by_spot[folder])
        for folder, files in files_by_spot.items()
    ]
    return sorted(spots, key=lambda spot: (-spot.commits, -len(spot.files), spot.folder))


def folder_of(path: str) -> str:
    """Return the folder that a file is in, which is `.` for the root."""
    return path.rpartition("/")[0] or "."


def _folders_down_to(folder: str) -> Iterable[str]:
    """Yield `a`, `a/b` and `a/b/c` for the folder `a/b/c`."""
    return accumulate(folder.split("/"), "{}/{}".format)
