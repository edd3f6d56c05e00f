"""How much of the ledger and of the files a run really watched. Measured from results, not declarations."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from adr_ledger.model.run import Result, Run
from adr_ledger.model.verdict import WITH_EVIDENCE


class Coverage(NamedTuple):
    active: int  # constraints of accepted decisions
    gated: int
    with_evidence: int
    recomputed: int  # this and the next two add up to with_evidence
    asserted: int
    attested: int
    proven: int
    ungated: tuple[str, ...]
    unconstrained_decisions: tuple[str, ...]  # accepted, and no constraint comes from them
    files: int
    examined_files: int


class Filters(NamedTuple):
    """A constraint is counted if each filter that is given has a value that fits it."""

    verdicts: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()  # relative to the root; "" is the root


class BlindSpot(NamedTuple):
    folder: str  # "." for the root
    whole: bool  # nothing below it is examined; otherwise `files` are only those directly in it
    files: list[str]  # the most often changed first
    commits: int  # that touched any of them


# What `--fail-under` can hold to a floor: each is one count of Coverage over another.
SHARES = {
    "gated": ("gated", "active"),
    "evidence": ("with_evidence", "active"),
    "recomputed": ("recomputed", "active"),
    "proven": ("proven", "active"),
    "files": ("examined_files", "files"),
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


def coverage_of(run: Run) -> Coverage:
    active = [result for result in run.results if result.constraint.active]
    bases = Counter(result.basis for result in active if result.verdict in WITH_EVIDENCE)
    constrained = {constraint.decision for constraint in run.ledger.constraints.values()}
    accepted = [decision.id for decision in run.ledger.decisions.values() if decision.status == "accepted"]
    return Coverage(
        active=len(active),
        gated=sum(bool(result.constraint.gates) for result in active),
        with_evidence=bases.total(),
        recomputed=bases["recomputable"],
        asserted=bases["asserted"],
        attested=bases["attested"],
        proven=sum(result.proven for result in active),
        ungated=tuple(result.constraint.id for result in active if not result.constraint.gates),
        unconstrained_decisions=tuple(name for name in accepted if name not in constrained),
        files=len(run.paths),
        examined_files=len(examined_paths(active).intersection(run.paths)),
    )


def examined_paths(results: Iterable[Result]) -> set[str]:
    """Files whose content a gate examined and gave evidence on. A look at a file's name is not that."""
    # Constraints with equal scopes share one mapping, so most of them need not be walked.
    mappings = (result.outcome.evidence.digests for result in results if result.verdict in WITH_EVIDENCE)
    return set[str]().union(*{id(mapping): mapping for mapping in mappings}.values())


def blind_spots(
    paths: Iterable[str], examined: set[str], commits: Sequence[Sequence[str]]
) -> list[BlindSpot]:
    """The files that were not examined, by folder, the most often changed first.

    A folder with nothing examined below it is one entry, however deep it goes.
    """
    watched = {folder for folder in {folder_of(path) for path in examined} for folder in _lineage(folder)}
    homes: dict[str, str] = {}
    home_of: dict[str, str] = {}
    members: dict[str, list[str]] = {}
    for path in paths:
        if path not in examined:
            if (folder := folder_of(path)) not in homes:
                homes[folder] = next((above for above in _lineage(folder) if above not in watched), folder)
            home_of[path] = homes[folder]
            members.setdefault(homes[folder], []).append(path)
    by_file = Counter(path for commit in commits for path in commit)
    by_home = Counter(home for commit in commits for home in set(map(home_of.get, commit)))
    spots = [
        BlindSpot(
            home, home != "." and home not in watched, sorted(files, key=lambda p: -by_file[p]), by_home[home]
        )
        for home, files in members.items()
    ]
    return sorted(spots, key=lambda spot: (-spot.commits, -len(spot.files), spot.folder))


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


def _lineage(folder: str) -> Iterable[str]:
    """A folder and those above it, the highest first."""
    return accumulate(folder.split("/"), "{}/{}".format)
