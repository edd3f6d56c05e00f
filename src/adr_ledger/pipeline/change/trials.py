"""Putting a constraint's old check and its new one to today's files. No command is ever run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.globs import starting_with
from adr_ledger.model.ledger import MODULE_CHECKS, NAME_CHECKS, TRUST_PATH, Constraint, Example
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.model.review import REVIEWS_FOLDER
from adr_ledger.pipeline.change.base import Base
from adr_ledger.pipeline.change.departures import Departures, Scopes
from adr_ledger.pipeline.examining import examine, prepare
from adr_ledger.pipeline.examples import misbehaviour
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.base import Tree, Unreadable
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.verdicts.baselines import Baseline, followed
from adr_ledger.verdicts.finding_edits import lost_findings
from adr_ledger.verdicts.loosening import Trial

# What these make of a file is not ours to work out.
_OPAQUE = ("command", "review")


class Trials:
    def __init__(self, project: Project, base: Base, context: Context) -> None:
        self.project, self.base, self.context = project, base, context
        self.scopes = Scopes(project, base, context)

    def of(self, old: Constraint, carried: Constraint, new: Constraint) -> Trial:
        """All three are hard and have a check."""
        kind = old.gate_types[0]
        if kind == "changes":  # its paths are the change itself, so it follows no rename
            carried = old
        moved = self.scopes.departures(old, new)
        inputs = self._edited_inputs(old)
        hidden, departed = self._hidden(carried, new, moved)
        watched = self._watched(new) if new.waivers != old.waivers else []
        trial = Trial(
            left=[path for path in moved.dropped if kind in _OPAQUE or self.scopes.origin(path)],
            hidden=hidden,
            departed=departed,
            watched=watched,
            watched_before=sorted(set(watched).intersection(moved.held)) if watched else (),
            grown=self._grown(old, new),
            consulted={
                path: [
                    None if side is None else hex_digest(side)
                    for side in (data, _bytes(self.context.tree, path))
                ]
                for path, data in inputs.items()
            },
        )
        if kind == "review" and inputs and old.check == new.check:
            return self._with_old_reviews(trial, new, inputs)
        if kind in _OPAQUE:
            return trial
        if carried.gates == new.gates and not moved.dropped and not inputs:
            return trial
        return self._with_checks_run(trial, carried, new, moved.held, self._with_old(inputs))

    def _with_old_reviews(self, trial: Trial, new: Constraint, inputs: Mapping[str, bytes | None]) -> Trial:
        """A change may neither appoint its own reviewer nor delete a rejection."""
        after = self._outcome(new)
        try:
            before = examine(new, *new.gates[0], self._with_old(inputs))
        except LedgerError:
            before = Outcome(failure="the base's trust file cannot be read")
        return trial._replace(
            lost=lost_findings(before.findings, after.findings),
            has_own_reviewer=TRUST_PATH in inputs and bool(before.failure) and not after.failure,
        )

    def _with_checks_run(
        self, trial: Trial, old: Constraint, new: Constraint, held: tuple[str, ...], context: Context
    ) -> Trial:
        before, after = _run(old, held, context), self._outcome(new)
        unjudged = {entry.path for entry in before.evidence.unreadable}
        unjudged -= {entry.path for entry in after.evidence.unread} | after.evidence.digests.keys()
        # A file also leaves when the check stops reading its kind, as with another `language`.
        is_comparable = new.gate_types[0] not in (*NAME_CHECKS, *_OPAQUE) and not after.failure
        seen = {entry.path for entry in after.evidence.unreadable}.union(after.evidence.digests)
        unread = [path for path in before.evidence.digests if is_comparable and path not in seen]
        # Leaving out a file that the old check never read, such as a picture, loses nothing.
        read_all = before.failure or old.gate_types[0] in NAME_CHECKS
        left = [path for path in trial.left if read_all or path in before.evidence.digests]
        return trial._replace(
            lost=lost_findings(before.findings, after.findings),
            left=sorted({*left, *unjudged, *filter(self.scopes.origin, unread)}),
            blind=[
                each for each in old.examples if each.bad and self._is_lost(each, old, new, context, after)
            ],
        )

    def _is_lost(
        self, example: Example, old: Constraint, new: Constraint, context: Context, after: Outcome
    ) -> bool:
        runs = new.gate_types[0] not in _OPAQUE
        if runs and not misbehaviour(example, new, self.context, after):
            return False
        # One that did not fire before either is a mistake that this change may be repairing.
        return not misbehaviour(example, old, context, examine(old, *old.gates[0], context))

    def _outcome(self, new: Constraint) -> Outcome:
        return Outcome() if new.runs_commands else examine(new, *new.gates[0], self.context)

    def _hidden(self, old: Constraint, new: Constraint, moved: Departures) -> tuple[list[str], list[str]]:
        """The files that were put out of its sight, and those that left with nothing to hide."""
        kind = old.gate_types[0]
        # Taking a file out of git is how a finding about its name is repaired.
        hidden = set() if kind in NAME_CHECKS else set(moved.ignored)
        if hidden and kind not in _OPAQUE:
            hidden.intersection_update(_run(old, moved.ignored, self.base.context).evidence.digests)
        if moved.no_longer_text and kind not in NAME_CHECKS:
            reads_bytes = kind in _OPAQUE or new.runs_commands
            scanner = self.context.scanner
            evidence = (
                scanner.byte_evidence(moved.no_longer_text)
                if reads_bytes
                else _run(new, moved.no_longer_text, self.context).evidence
            )
            hidden.update(entry.path for entry in evidence.unread if entry.path in moved.no_longer_text)
        if moved.exempted:
            found = () if kind in _OPAQUE else _run(old, moved.exempted, self.context).findings
            hidden.update(
                moved.exempted if kind in _OPAQUE else {f.path for f in found} & set(moved.exempted)
            )
        return sorted(hidden), sorted({*moved.departed, *moved.exempted} - hidden)

    def _watched(self, new: Constraint) -> list[str]:
        """A file added beside the waivers, or an empty one, does not make them any narrower."""
        digests = self._outcome(new).evidence.digests
        files = [path for path, digest in digests.items() if digest != hex_digest(b"")]
        files = files or list(prepare(new, *new.gates[0], self.context).job.paths)
        return list(filter(self.scopes.origin, files)) or files

    def _grown(self, old: Constraint, new: Constraint) -> Baseline:
        after, moves = self.project.baseline(new.id), self.base.moves
        if not after or not after - (before := self.base.baseline(old.id)):
            return Baseline()
        has_edges = moves and new.gate_types[0] in MODULE_CHECKS
        edges: Sequence[Finding] = self._outcome(new).findings if has_edges else ()
        return followed(after, moves, edges) - followed(before, moves, edges)

    def _edited_inputs(self, old: Constraint) -> dict[str, bytes | None]:
        """Files that are part of the rule and not of the code, as the base had them, under today's names."""
        spec, then = old.gates[0][0], self.base.project.tree
        paths: list[str] = []
        if spec["type"] == "review":
            statements = starting_with(REVIEWS_FOLDER + "/", self.base.changed)
            paths = [TRUST_PATH, *(path for path in statements if path not in self.context.tree)]
        if spec["type"] == "data" and spec["schema"]:
            # The value in `same_as` is meant to change together with those that must equal it.
            alone = spec | {"same_as": None}
            paths = [spec["schema"], *check_type(spec).run(Job(old, alone, ()), self.base.context).consulted]
        renamed = self.base.moves.files if spec["type"] == "data" else {}
        before = {renamed.get(path, path): _bytes(then, path) for path in paths}
        return {path: data for path, data in before.items() if data != _bytes(self.context.tree, path)}

    def _with_old(self, inputs: Mapping[str, bytes | None]) -> Context:
        if not inputs:
            return self.context
        project = self.project.over(OverlayTree(self.project.tree, inputs))
        project.ledger = self.project.ledger
        return project.context(changed=self.context.changed)


def _run(constraint: Constraint, paths: tuple[str, ...], context: Context) -> Outcome:
    spec = constraint.gates[0][0]
    return check_type(spec).run(Job(constraint, spec, paths), context)


def _bytes(tree: Tree, path: str) -> bytes | None:
    with suppress(Unreadable):
        return tree.read(path)
    return None
