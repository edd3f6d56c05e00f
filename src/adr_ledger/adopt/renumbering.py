"""Giving a decision another id, also when two branches took the same one."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from adr_ledger.adopt import changing
from adr_ledger.adopt.importing.locating import reserved_ids
from adr_ledger.adopt.naming import file_stem, ids_meant, in_style_of, next_id
from adr_ledger.formats.yaml_values import entries_in
from adr_ledger.ledger.editing import Keys, edited_bytes, rewrite_scalars
from adr_ledger.ledger.loading import ledger_texts, load_config
from adr_ledger.ledger.reading import documents_in
from adr_ledger.ledger.references import Entry
from adr_ledger.model.errors import AdrError, DoubledDecisionId, LedgerError, Problem, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.pipeline.project import Project
from adr_ledger.system import git
from adr_ledger.system.shared_edits import Edits, write_all


class Reference(NamedTuple):
    path: str
    line: int
    owner: str  # the id of the entry that holds it
    key: str

    def __str__(self) -> str:
        return f"{self.owner} ({self.path}:{self.line})"


class Renumbered(NamedTuple):
    old: str
    new: str
    path: str
    moved: list[Reference]
    left: list[Reference]  # they mean the other decision that had the id


def renumber(
    project: Project, given: str, new: str | None, move: Collection[str], leave: Collection[str]
) -> Renumbered:
    """`given` is an id or a file's path. `move` and `leave` say which entries mean it, and which do not."""
    decisions, constraints = map(
        _entries, ledger_texts(project.tree, load_config(project.tree, project.cache))
    )
    target = _chosen(decisions, given)
    old, ids = _id(target), list(map(_id, decisions))
    others = [entry for entry in decisions if entry is not target]
    free = next_id(ids, reserved_ids(project.tree))
    new = free if new is None else in_style_of(old, new)
    if new.casefold() in (_id(entry).casefold() for entry in others) or new == old:
        raise AdrError(f"the id `{new}` is taken; the next free one is {free}")
    if any(entry.path == target.path and _id(entry) == old for entry in others):
        raise AdrError(f"{target.path} holds `{old}` twice; give one of them another id by hand")
    # A decision cannot refer to itself, so a twin's reference means this one, and its own a twin.
    references = [
        *_references(others, old, "supersedes", "amends"),
        *_references(constraints, old, "decision"),
    ]
    if unknown := sorted({*move, *leave} - {reference.owner for reference in references}):
        raise AdrError(f"`{unknown[0]}` does not refer to {old}")
    twins = [entry.path for entry in others if _id(entry) == old]
    if leave and not twins:
        raise AdrError(f"--leave is for a doubled id, and only one decision is called {old}")
    said = dict.fromkeys((old, *move), True) | dict.fromkeys(leave, False)
    follows = {
        r: said[r.owner] if r.owner in said else _came_with(project, r, target.path, twins)
        for r in references
    }
    if unsure := [str(reference) for reference in references if follows[reference] is None]:
        heading = f"git cannot tell which {old} these mean; give --move ID or --leave ID for each"
        raise AdrError("\n  ".join([heading, *unsure]))
    moved = [reference for reference in references if follows[reference]]
    places = [Reference(target.path, target.typed.line, old, "id"), *moved]
    edits: dict[str, bytes | None] = {
        path: edited_bytes(
            project.root, path, partial(_renamed, [p for p in places if p.path == path], old, new)
        )
        for path in {place.path for place in places}
    }
    path = _file_for(target.path, old, new)
    if changing.is_taken(project, path) or any(entry.path == target.path for entry in others):
        path = target.path
    else:
        edits[path], edits[target.path] = edits[target.path], None
    _refuse_other_mistakes(project, edits)
    write_all(project.root, edits)
    return Renumbered(old, new, path, moved, [r for r in references if not follows[r]])


def _entries(texts: Mapping[str, str]) -> list[Entry]:
    problems: list[Problem] = []
    entries = [
        Entry(path, typed, None)
        for path, text in texts.items()
        for typed in entries_in(documents_in(path, text, problems))
    ]
    if problems:
        raise LedgerError(problems)
    return entries


def _id(entry: Entry) -> str:
    return next((name for name, _ in entry.names("id")), "")


def _chosen(decisions: list[Entry], given: str) -> Entry:
    in_file = [entry for entry in decisions if nfc(entry.path) == nfc(given)]
    meant = ids_meant(given, list(map(_id, decisions)))
    found = in_file or [entry for entry in decisions if _id(entry) in meant]
    if not found:
        raise AdrError(f"no decision has the id or file `{given}`{did_you_mean(given, map(_id, decisions))}")
    if len(found) > 1:
        choices = [f"adr renumber {_id(entry) if in_file else entry.path}" for entry in found]
        raise AdrError("\n  ".join([f"`{given}` names {len(found)} decisions; choose one", *choices]))
    return found[0]


def _references(entries: list[Entry], old: str, *keys: str) -> Iterator[Reference]:
    for entry in entries:
        for key in keys:
            yield from (
                Reference(entry.path, line, _id(entry), key) for name, line in entry.names(key) if name == old
            )


def _came_with(project: Project, reference: Reference, path: str, twins: list[str]) -> bool | None:
    """Whether the commit that wrote the reference knew only this decision, or else brought only it in."""
    if not twins:
        return True
    lines = f"{reference.line},{reference.line}"
    try:
        blamed = git.run(
            project.root, "blame", "--porcelain", "--no-textconv", "-L", lines, "--", reference.path
        )
        commit = blamed.split()[0].decode()
        if not commit.strip("0"):
            return None
        candidates = _present(project, commit, [path, *twins])
        if len(candidates) > 1:  # a rebase or a squash put it on top of the other branch
            candidates -= _present(project, commit + "^", [path, *twins])
    except git.GitError:
        return None
    return path in candidates if len(candidates) == 1 else None


def _present(project: Project, commit: str, paths: list[str]) -> set[str]:
    return set(git.records(git.run(project.root, "ls-tree", "-z", "--name-only", commit, "--", *paths)))


def _renamed(places: list[Reference], old: str, new: str, text: str) -> str:
    wanted = {(place.owner, (place.key,)) for place in places}

    def rewrite(name: str | None, keys: Keys, value: str) -> str:
        return new if (name, keys) in wanted and nfc(value.strip()) == old else value

    return rewrite_scalars(text, rewrite)


def _file_for(path: str, old: str, new: str) -> str:
    """A name that starts with the id, or with its number, follows it."""
    folder, name = posixpath.split(path)
    numbers = [name[len(name.rstrip("0123456789")) :] for name in (old, new)]
    for before, now in ((file_stem(old), file_stem(new)), numbers):
        if before and now and (start := re.match(rf"(?i){re.escape(before)}(?![^\W_])", name)):
            return f"{folder}/{now}{name[start.end() :]}"
    return path


def _refuse_other_mistakes(project: Project, edits: Edits) -> None:
    """Two branches may have taken several ids, and those are put right one at a time."""
    try:
        _ = changing.over(project, edits).ledger
    except LedgerError as error:
        if others := [problem for problem in error.problems if not isinstance(problem, DoubledDecisionId)]:
            raise changing.refusal(LedgerError(others)) from None
