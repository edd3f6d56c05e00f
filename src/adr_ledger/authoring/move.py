"""Making the ledger follow a file or folder that has been renamed."""

import posixpath
from collections.abc import Iterator
from functools import partial

from adr_ledger.authoring.baseline import stored_path
from adr_ledger.authoring.editing import project_with_edits
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import counted
from adr_ledger.formats.yaml import NULLS
from adr_ledger.ledger.writer import KeyPath, edited_bytes, rewrite_scalars
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import CONFIG_PATHS, PER_FILE, Constraint
from adr_ledger.model.policy import policy_of
from adr_ledger.model.renames import Moves
from adr_ledger.repo.transaction import write_all
from adr_ledger.repo.tree import expand
from adr_ledger.run.baselines import baseline_text, renamed_baseline
from adr_ledger.run.execution import examine
from adr_ledger.run.project import Project

_SCOPE_KEYS = (("scope",), ("scope", "include"), ("scope", "exclude"))
_GLOB_KEYS = (*_SCOPE_KEYS, ("waivers", "paths"), ("applies_if",))  # of a constraint


def move(project: Project, old: str, new: str) -> tuple[list[str], list[str]]:
    """Update every path in the ledger and its baselines, and return a line for each edit and warning."""
    moves = _find_moves(project, old, new)
    edits, report = _ledger_edits(project, moves)
    after = project_with_edits(project, dict(edits)) if edits else project
    context = after.context()  # This raises, before anything is written, if the edited ledger is invalid.
    for name, constraint in project.ledger.constraints.items():
        baseline = project.baseline(name)
        edited = after.ledger.constraints.get(name, constraint)
        # A baselined import names modules, so today's findings are needed to tell their new names.
        follows_imports = baseline and edited.check and check_type(edited.check).finds_imports
        findings = examine(edited, *edited.gates[0], context).findings if follows_imports else ()
        moved = renamed_baseline(baseline, moves, findings)
        if moved != baseline:
            path = stored_path(project, name)
            edits[path] = baseline_text(moved).encode()
            report.append(f"{path}: {counted((moved - baseline).total(), 'finding')} moved")
    warnings = list(_left_behind(project, after, moves))
    write_all(project.root, edits)
    return report, warnings


def _ledger_edits(project: Project, moves: Moves) -> tuple[dict[str, bytes | None], list[str]]:
    """Return the new content of each YAML file that names a moved path, and a line for each change."""
    ledger = project.ledger
    constraint_files = {
        path for each in ledger.constraints.values() for path in (each.path, *each.adjusted_in)
    }
    decision_files = {
        decision.path for decision in ledger.decisions.values() if decision.document or decision.scope
    }
    report: list[str] = []

    def rewrite(path: str, entry_id: str | None, keys: KeyPath, value: str) -> str:
        if value.strip() in NULLS:
            return value
        moved = value
        if path in CONFIG_PATHS:
            if keys[0] in ("scopes", "other_ledgers") or (keys[0] == "agents" and len(keys) == 3):
                moved = moves.glob(value)
        elif path in constraint_files and entry_id in ledger.constraints:
            moved = _moved_value(ledger.constraints[entry_id], keys, value, moves)
        elif keys in _SCOPE_KEYS:
            moved = moves.glob(value)
        elif keys == ("document",):
            document = value.removeprefix("./")
            if moves.path(document) != document:
                moved = moves.path(document)
        if moved != value:
            owner = f"{entry_id} " if entry_id else ""
            report.append(f"{path}: {owner}{'.'.join(keys)}: {value} -> {moved}")
        return moved

    edits: dict[str, bytes | None] = {}
    config_files = filter(project.tree.stored_under, CONFIG_PATHS)
    for path in sorted({*constraint_files, *decision_files, *config_files}):
        if policy_of(path):
            continue
        before = len(report)
        data = edited_bytes(project.root, path, partial(rewrite_scalars, rewrite=partial(rewrite, path)))
        if len(report) > before:
            edits[path] = data
    return edits, list(dict.fromkeys(report))


def _find_moves(project: Project, old: str, new: str) -> Moves:
    """Return the old and new path of each moved file, or raise AdrError if there was no such move."""
    paths = project.tree.paths
    if not old or not new or globs.is_under(new, old):
        raise AdrError("OLD and NEW are two files or folders below the root, and NEW is not inside OLD")
    if globs.exists(globs.nfc(old), paths):
        raise AdrError(f"{old} is still there; rename it first, as with `git mv {old} {new}`")
    if not globs.exists(globs.nfc(new), paths):
        raise AdrError(f"{new} is not among the project's files")
    if any(mark in new for mark in "*?{}\\") or new.startswith("!"):
        raise AdrError(f"{new} would read as a pattern, so the ledger must be edited by hand")
    # As for `git mv`, a folder given for a file is where the file went.
    name = posixpath.basename(old)
    if "." in name and f"{new}/{name}" in project.tree:
        new = f"{new}/{name}"
    arrived = [path for path in paths if globs.is_under(globs.nfc(path), globs.nfc(new))]
    files = {old + globs.nfc(path).removeprefix(globs.nfc(new)): path for path in arrived}
    return Moves(files, {} if old in files else {old: new})


def _moved_value(constraint: Constraint, keys: KeyPath, value: str, moves: Moves) -> str:
    """Return what one value of a constraint becomes after the move."""
    spec = constraint.check
    if keys[0] == "poles" and len(keys) > 2:
        spec = next((pole.measure for pole in constraint.poles if pole.name == keys[1].strip()), None)
        keys = keys[2:]
    if keys in _GLOB_KEYS or (keys == ("scope", "per") and value != PER_FILE):
        return moves.glob(value)
    if keys[0] == "examples" and keys[-1] == "path":
        return moves.glob(value) if "{" not in value else moves.path(value)
    if spec and keys[0] in ("check", "measure") and len(keys) > 1:
        return check_type(spec).renamed_value(spec, keys[1:], value, moves)
    return value


def _left_behind(before: Project, after: Project, moves: Moves) -> Iterator[str]:
    """Yield a warning for each scope that held moved files through a wildcard or a folder above them."""
    own_folders = before.ledger.config.own_folders
    origins, arrivals = sorted(moves.files), sorted(moves.inverse.files)
    for name, constraint in before.ledger.constraints.items():
        edited = after.ledger.constraints.get(name, constraint)
        for (_, scope), (_, new_scope) in zip(constraint.gates, edited.gates, strict=True):
            held = {moves.files[path] for path in expand(scope, origins, own_folders).paths}
            if left := sorted(held.difference(expand(new_scope, arrivals, own_folders).paths)):
                files = counted(len(left), "moved file")
                yield f"{name}: its scope no longer holds {files}, such as {left[0]}"
