"""`changes`: the paths that differ from the base."""

from collections.abc import Iterator, Sequence

from adr_ledger.checks.base import CheckType, Context, EditReach, Job, place_of
from adr_ledger.checks.files import (
    NamesSpec,
    companion_names,
    companion_problems,
    forbidden_within,
    from_unit,
    has_placeholder,
    joined_glob_problems,
    name_findings,
)
from adr_ledger.checks.inclusion import glob_within
from adr_ledger.checks.tightening import allows, forbids, goes_with, requires
from adr_ledger.formats.digests import address
from adr_ledger.formats.text import path_bytes, well_formed
from adr_ledger.model import globs
from adr_ledger.model.ledger import WITNESSES_FOLDER, Scope, SpecProblem
from adr_ledger.model.outcome import Evidence, Finding, Outcome
from adr_ledger.model.renames import Moves
from adr_ledger.model.results import APPROVALS_FOLDER
from adr_ledger.repo.tree import expand

# The files in these folders record a change and are no part of it.
_RECORD_FOLDERS = (APPROVALS_FOLDER + "/", WITNESSES_FOLDER + "/")


class ChangesCheckType(CheckType[NamesSpec]):
    baselinable = "none"
    reads_content = False
    semantics = 2
    needs_base = True
    tightens = {
        "forbid": forbids(forbidden_within, "may now change"),
        "allow": allows(glob_within, "may now change"),
        "companion": requires(glob_within, "need no longer change"),
        "under": goes_with("companion"),
    }

    def run(self, job: Job[NamesSpec], context: Context) -> Outcome:
        if context.changed is None:
            return Outcome(skipped="it compares with a base, and there is no --base")
        spec, tree = job.spec, context.tree
        changed = tuple(path for path in context.changed if not path.startswith(_RECORD_FOLDERS))
        in_scope = _changed_in_scope(job, context, changed)
        findings = []
        for finding in name_findings(in_scope, spec["forbid"], spec["allow"]):
            how = "changed" if finding.path in tree else "deleted"
            findings.append(finding._replace(message=f"was {how}, and {finding.message}"))
        if job.unit and not job.paths:  # a unit that was removed has nothing left to keep in step
            spec = spec | {"companion": []}
        for companion in spec["companion"]:
            if has_placeholder(companion):
                findings += _unchanged_companions(companion, spec["under"] or "", in_scope, changed, context)
                continue
            is_companion = globs.matcher((companion,))
            # Deleting the changelog is no way to keep it up to date.
            if in_scope and not any(is_companion(path) and path in tree for path in changed):
                message = f"must change, since {well_formed(in_scope[0])} did"
                findings.append(Finding(companion, None, None, message, companion))
        under = spec["under"]
        notes = []
        for name in (glob.names for glob in globs.parse_all(spec["forbid"])):
            if name and not globs.exists(name, tree.paths) and not globs.exists(name, changed):
                notes.append(f"`{name}`, which it forbids changes to, does not exist")
        return Outcome(
            Evidence(files=len({*job.paths, *in_scope})),
            sorted(findings, key=place_of),
            inputs={"changes": address(b"".join(path_bytes(path) + b"\0" for path in changed))},
            notes=tuple(notes),
            why_vacuous=globs.why_misread(spec["forbid"]),
            missing=(under,) if under and job.paths and not globs.exists(under, job.paths) else (),
        )

    def problems(self, spec: NamesSpec) -> Iterator[SpecProblem]:
        yield from joined_glob_problems(spec)
        for index, template in enumerate(spec["companion"]):
            if has_placeholder(template):
                yield from companion_problems(index, template)

    def in_unit(self, spec: NamesSpec, name: str, folder: str) -> NamesSpec:
        shared = [each for each in spec["companion"] if not has_placeholder(each)]
        placed = from_unit(spec | {"companion": shared}, ("forbid", "allow", "companion"), folder)
        placed["companion"] += filter(has_placeholder, spec["companion"])
        return super().in_unit(placed, name, folder)

    def for_one_edit(self, spec: NamesSpec) -> NamesSpec:
        return spec | {"companion": []}

    def reach_of_edit(self, spec: NamesSpec, path: str, *, in_scope: bool) -> EditReach:
        # Running the check lists the tree, so first ask whether it objects to this name.
        if in_scope and any(name_findings([path], spec["forbid"], spec["allow"])):
            return "file"
        return "nothing"

    def renamed_value(self, spec: NamesSpec, keys: Sequence[str], text: str, moves: Moves) -> str:
        return moves.glob(text) if keys[0] in ("forbid", "allow", "companion", "under") else text


def _unchanged_companions(
    template: str, under: str, owners: Sequence[str], changed: Sequence[str], context: Context
) -> Iterator[Finding]:
    """Yield a finding for each changed file whose own companion did not change with it."""
    changed_by_name = {globs.nfc(path): path for path in changed}
    for path in owners:
        if not globs.is_under(globs.nfc(path), under):
            continue
        wanted = companion_names(template, globs.nfc(path).removeprefix(under + "/"))
        if path in context.tree:
            is_in_step = any(changed_by_name.get(name, "") in context.tree for name in wanted)
        else:  # a deleted file's companion must be edited, or be gone too
            is_in_step = all(name in changed_by_name or name not in context.tree for name in wanted)
        if not is_in_step:
            yield Finding(path, None, None, f"changed, so {' or '.join(wanted)} must change too", template)


def _changed_in_scope(job: Job[NamesSpec], context: Context, changed: Sequence[str]) -> Sequence[str]:
    """Return the changed paths that the scope takes in. Unlike `job.paths`, they include deleted files."""
    # With no scope, `forbid` may name the ledger's own folders, as an include would.
    scope = job.constraint.scope or Scope(("**", *job.spec["forbid"]))
    if job.unit:
        changed = [path for path in globs.starting_with(job.unit, changed) if globs.is_under(path, job.unit)]
    paths = expand(scope, changed, context.own_folders).paths
    if not scope.where and not scope.unless:
        return paths
    # A condition cannot be put to a file that is gone.
    meeting = set(job.paths)
    return [path for path in paths if path in meeting or path not in context.tree]


CHECK = ChangesCheckType()
