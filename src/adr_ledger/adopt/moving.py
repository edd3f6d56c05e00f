"""Making the ledger follow a file or folder that has been renamed."""

import posixpath
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from adr_ledger.adopt.baselining import stored_path
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import counted
from adr_ledger.ledger.editing import Keys, edited_bytes, rewrite_scalars
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import CONFIG_PATHS, Constraint
from adr_ledger.model.moves import Moves
from adr_ledger.pipeline.examining import examine
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import write_all
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.tree.scopes import expand
from adr_ledger.verdicts.baselines import baseline_text, followed

_SCOPE_KEYS = (("scope",), ("scope", "include"), ("scope", "exclude"))
_NULL = ("", "~", "null", "Null", "NULL")


class Moved(NamedTuple):
    edits: list[str]  # one line each
    warnings: list[str]


def move(project: Project, old: str, new: str) -> Moved:
    """Edits every file that needs it, or raises AdrError and edits none."""
    moves, ledger = _moves(project, old, new), project.ledger
    edits: dict[str, None] = {}
    contents: dict[str, bytes | None] = {}

    def rewrite(path: str, entry: str | None, keys: Keys, value: str) -> str:
        if value.strip() in _NULL:
            return value
        if path in CONFIG_PATHS:
            moved = moves.glob(value) if keys[0] == "agents" and len(keys) == 3 else value
        elif path in declaring and entry in ledger.constraints:
            moved = _in_constraint(ledger.constraints[entry], keys, value, moves)
        else:
            moved = moves.path(value.removeprefix("./")) if keys == ("document",) else value
            moved = value if moved == value.removeprefix("./") else moved
        if moved != value:
            edits[f"{path}: {f'{entry} ' if entry else ''}{'.'.join(keys)}: {value} -> {moved}"] = None
        return moved

    declaring = {constraint.path for constraint in ledger.constraints.values()}
    documented = {decision.path for decision in ledger.decisions.values() if decision.document}
    for path in sorted({*declaring, *documented, *filter(project.tree.stored_under, CONFIG_PATHS)}):
        before = len(edits)
        data = edited_bytes(project.root, path, partial(rewrite_scalars, rewrite=partial(rewrite, path)))
        if len(edits) > before:
            contents[path] = data
    after = project.over(OverlayTree(project.tree, dict(contents))) if contents else project
    context = after.context()  # raises, before anything is written, if the edited ledger does not validate
    for name, constraint in ledger.constraints.items():
        baseline, edited = project.baseline(name), after.ledger.constraints.get(name, constraint)
        has_edges = baseline and edited.check and check_type(edited.check).finds_imports
        carried = followed(
            baseline, moves, examine(edited, *edited.gates[0], context).findings if has_edges else ()
        )
        if carried != baseline:
            contents[path := stored_path(project, name)] = baseline_text(carried).encode()
            edits[f"{path}: {counted((carried - baseline).total(), 'finding')} moved"] = None
    warnings = list(_left_behind(project, after, moves))
    write_all(project.root, contents)
    return Moved(list(edits), warnings)


def _moves(project: Project, old: str, new: str) -> Moves:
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
    if "." in (name := posixpath.basename(old)) and f"{new}/{name}" in project.tree:
        new = f"{new}/{name}"
    named = {path: name for path in paths if globs.is_under(name := globs.nfc(path), globs.nfc(new))}
    files = {old + name.removeprefix(globs.nfc(new)): path for path, name in named.items()}
    return Moves(files, {} if old in files else {old: new})


def _in_constraint(constraint: Constraint, keys: Keys, value: str, moves: Moves) -> str:
    spec = constraint.check
    if keys[0] == "poles" and len(keys) > 2:
        spec = next((pole.measure for pole in constraint.poles if pole.name == keys[1].strip()), None)
        keys = keys[2:]
    if keys in (*_SCOPE_KEYS, ("waivers", "paths")):
        return moves.glob(value)
    if keys[0] == "examples" and keys[-1] == "path":
        return moves.glob(value) if "{" not in value else moves.path(value)
    if spec and keys[0] in ("check", "measure") and len(keys) > 1:
        return check_type(spec).renamed_value(spec, keys[1:], value, moves)
    return value


def _left_behind(before: Project, after: Project, moves: Moves) -> Iterator[str]:
    """A scope that reached the old name through a wildcard or a folder above has nothing to rewrite."""
    own_folders, origins, arrivals = (
        before.ledger.config.own_folders,
        *map(sorted, (moves.files, moves.inverse.files)),
    )
    for name, constraint in before.ledger.constraints.items():
        edited = after.ledger.constraints.get(name, constraint)
        for (_, scope), (_, new_scope) in zip(constraint.gates, edited.gates, strict=True):
            held = {moves.files[path] for path in expand(scope, origins, own_folders).paths}
            if left := sorted(held.difference(expand(new_scope, arrivals, own_folders).paths)):
                files = counted(len(left), "moved file")
                yield f"{name}: its scope no longer holds {files}, such as {left[0]}"
