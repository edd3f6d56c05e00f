"""Giving a decision another id, also when two branches took the same one."""

import posixpath
import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from adr_ledger.authoring.editing import (
    file_stem,
    ids_meant,
    in_style_of,
    next_id,
    path_exists,
    project_after,
)
from adr_ledger.authoring.survey import reserved_ids
from adr_ledger.formats.yaml import entries_in
from adr_ledger.ledger.load import ledger_texts, load_config
from adr_ledger.ledger.reader import parse_yaml_file
from adr_ledger.ledger.validation import LedgerEntry, decision_references
from adr_ledger.ledger.writer import KeyPath, edited_bytes, rewrite_scalars
from adr_ledger.model.errors import AdrError, LedgerError, Problem, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.repo import git
from adr_ledger.repo.transaction import write_all
from adr_ledger.run.project import Project


class DecisionReference(NamedTuple):
    """A place where an entry names a decision."""

    path: str
    line: int
    owner: str  # the id of the entry that holds it
    key: str

    def __str__(self) -> str:
        return f"{self.owner} ({self.path}:{self.line})"


class Renumbered(NamedTuple):
    """What `adr renumber` did."""

    old: str
    new: str
    path: str
    moved: list[DecisionReference]
    left: list[DecisionReference]  # These mean the other decision that had the id


def renumber(
    project: Project, given: str, new: str | None, move: Collection[str], leave: Collection[str]
) -> Renumbered:
    """Give the decision with this id or path a new id, and update the references to it.

    Where two decisions have the id, `move` and `leave` name the entries that mean this one and those
    that mean the other. git's history decides for the rest.
    """
    decision_texts, constraint_texts = ledger_texts(project.tree, load_config(project.tree, project.cache))
    decisions, constraints = _unvalidated_entries(decision_texts), _unvalidated_entries(constraint_texts)
    target = _find_decision(decisions, given)
    old = target.id
    others = [entry for entry in decisions if entry is not target]
    twins = [entry.path for entry in others if entry.id == old]
    free = next_id([entry.id for entry in decisions], reserved_ids(project.tree))
    new = free if new is None else in_style_of(old, new)
    if new == old or any(entry.id.casefold() == new.casefold() for entry in others):
        raise AdrError(f"the id `{new}` is taken; the next free one is {free}")
    if target.path in twins:
        raise AdrError(f"{target.path} holds `{old}` twice; give one of them another id by hand")

    # A decision cannot refer to itself, so its own references to the id mean a twin, and a twin's mean it.
    references = [
        DecisionReference(entry.path, line, entry.id, key)
        for entry, key, name, line in decision_references(others, constraints)
        if name == old
    ]
    if unknown := sorted({*move, *leave} - {reference.owner for reference in references}):
        raise AdrError(f"`{unknown[0]}` does not refer to {old}")
    if leave and not twins:
        raise AdrError(f"--leave is for a doubled id, and only one decision is called {old}")
    moved, left, unsure = [], [], []
    for reference in references:
        if reference.owner in leave:
            left.append(reference)
        elif not twins or reference.owner in (old, *move):
            moved.append(reference)
        elif (meant := _file_meant(project, reference, [target.path, *twins])) is None:
            unsure.append(str(reference))
        elif meant == target.path:
            moved.append(reference)
        else:
            left.append(reference)
    if unsure:
        heading = f"git cannot tell which {old} these mean; give --move ID or --leave ID for each"
        raise AdrError("\n  ".join([heading, *unsure]))

    edits = _id_edits(project, [DecisionReference(target.path, target.raw.line, old, "id"), *moved], old, new)
    path = _renumbered_path(target.path, old, new)
    if path_exists(project, path) or any(entry.path == target.path for entry in others):
        path = target.path
    else:
        edits[path] = edits[target.path]
        edits[target.path] = None
    project_after(project, edits, allow_doubled_ids=True)  # They are fixed one at a time.
    write_all(project.root, edits)
    return Renumbered(old, new, path, moved, left)


def _unvalidated_entries(texts: Mapping[str, str]) -> list[LedgerEntry]:
    """Parse the entries without validating them, since a ledger with a doubled id is invalid."""
    problems: list[Problem] = []
    entries = [
        LedgerEntry(path, raw, None)
        for path, text in texts.items()
        for raw in entries_in(parse_yaml_file(path, text, problems))
    ]
    if problems:
        raise LedgerError(problems)
    return entries


def _find_decision(decisions: list[LedgerEntry], given: str) -> LedgerEntry:
    ids = [entry.id for entry in decisions]
    found = [entry for entry in decisions if nfc(entry.path) == nfc(given)]
    choices = [entry.id for entry in found]
    if not found:
        meant = ids_meant(given, ids)
        found = [entry for entry in decisions if entry.id in meant]
        choices = [entry.path for entry in found]
    if not found:
        raise AdrError(f"no decision has the id or file `{given}`{did_you_mean(given, ids)}")
    if len(found) > 1:
        commands = [f"adr renumber {choice}" for choice in choices]
        raise AdrError("\n  ".join([f"`{given}` names {len(found)} decisions; choose one", *commands]))
    return found[0]


def _file_meant(project: Project, reference: DecisionReference, paths: list[str]) -> str | None:
    """Return which of these decisions' files a reference means, or None if git's history cannot tell.

    It is the only one that existed when the reference was committed, or else the only one added then.
    """

    def present_in(commit: str) -> set[str]:
        return set(git.records(git.run(project.root, "ls-tree", "-z", "--name-only", commit, "--", *paths)))

    line = f"{reference.line},{reference.line}"
    try:
        blame = git.run(
            project.root, "blame", "--porcelain", "--no-textconv", "-L", line, "--", reference.path
        )
        commit = blame.split()[0].decode()
        if not commit.strip("0"):  # The line is not committed yet.
            return None
        candidates = present_in(commit)
        if len(candidates) > 1:  # A rebase or a squash put it on top of the other branch.
            candidates -= present_in(commit + "^")
    except git.GitError:
        return None
    return candidates.pop() if len(candidates) == 1 else None


def _id_edits(
    project: Project, places: list[DecisionReference], old: str, new: str
) -> dict[str, bytes | None]:
    """Return the files' contents with the id replaced in these places."""
    wanted = {(place.path, place.owner, (place.key,)) for place in places}

    def rewrite(path: str, entry_id: str | None, keys: KeyPath, value: str) -> str:
        return new if (path, entry_id, keys) in wanted and nfc(value.strip()) == old else value

    return {
        path: edited_bytes(project.root, path, partial(rewrite_scalars, rewrite=partial(rewrite, path)))
        for path in {place.path for place in places}
    }


def _renumbered_path(path: str, old: str, new: str) -> str:
    """Return a decision's new path, which differs if the file's name starts with the id or its number."""
    folder, name = posixpath.split(path)
    numbers = [each.removeprefix(each.rstrip("0123456789")) for each in (old, new)]
    for before, now in ((file_stem(old), file_stem(new)), numbers):
        start = re.match(rf"(?i){re.escape(before)}(?![^\W_])", name)
        if before and now and start:
            return f"{folder}/{now}{name[start.end() :]}"
    return path
