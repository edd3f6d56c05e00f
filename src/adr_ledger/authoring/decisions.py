"""Creating decisions and constraints, and accepting and superseding decisions."""

from collections.abc import Sequence
from functools import partial
from string import Template
from typing import NamedTuple

from adr_ledger.authoring.baseline import Recording, recording_edits, recording_of, why_not_recordable
from adr_ledger.authoring.editing import (
    decision_named,
    editor_header_if_kept,
    file_stem,
    next_id,
    own_decisions,
    project_after,
    read_resource,
    slug,
)
from adr_ledger.authoring.survey import reserved_ids
from adr_ledger.formats.dates import days_after
from adr_ledger.formats.prose import must_sentences
from adr_ledger.formats.text import clipped, one_line, printable
from adr_ledger.ledger.writer import KeyPath, edited_bytes, inline_yaml, rewrite_scalars, set_key
from adr_ledger.model.errors import AdrError
from adr_ledger.model.extensions import is_source
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import CURRENT_STATUSES, Decision, Ledger
from adr_ledger.model.results import Result, Run
from adr_ledger.query.current import document_text, holds_explicit_key
from adr_ledger.repo.transaction import Edits, write_all
from adr_ledger.repo.tree import expand
from adr_ledger.run.execution import judge_all, unjudged
from adr_ledger.run.project import Project
from adr_ledger.source.scanner import Progress

_MAX_SENTENCES = 12
_MAX_SENTENCE = 300


class Created(NamedTuple):
    """The entry that `adr new` wrote."""

    id: str
    path: str
    decision: Decision | None = None  # the one that a new constraint comes from


class Preview(NamedTuple):
    """What accepting a decision would do."""

    decision: Decision
    run: Run  # of its constraints alone
    lapsed: list[str]  # constraints of the decisions that it supersedes

    @property
    def stopping(self) -> list[Result]:
        """The results that would stop the build."""
        return [result for result in self.run.results if result.directive == "stop"]

    @property
    def not_baselinable(self) -> dict[str, str]:
        """The constraints that would stop the build even with a baseline, each with the reason."""
        reasons = {result.constraint.id: why_not_recordable(result) for result in self.stopping}
        return {name: reason for name, reason in reasons.items() if reason}


def new_decision(
    project: Project, title: str, name: str | None, supersedes: Sequence[str], amends: Sequence[str]
) -> Created:
    """Write a proposed decision, with the next free id unless one is given."""
    ledger = project.ledger
    name = next_id(own_decisions(ledger), reserved_ids(project.tree)) if name is None else nfc(name.strip())
    links = ""
    for key, others in (("supersedes", supersedes), ("amends", amends)):
        if others:
            links += f"{key}: {inline_yaml(sorted({decision_named(ledger, other).id for other in others}))}\n"
    path = f"{ledger.config.decisions[0]}/{file_stem(name)}-{slug(title)}".rstrip("-") + ".yaml"
    _write_template(project, path, "decision", id=inline_yaml(name), title=inline_yaml(title), links=links)
    return Created(name, path)


def new_constraint(project: Project, kind: str, rule: str, name: str | None, decision: str | None) -> Created:
    """Write a constraint that has no check yet. `kind` is `constraint` for a hard one, or `tension`.

    It takes its decision's scope. With no `rule`, it takes the decision's next "must" sentence.
    """
    ledger = project.ledger
    source = _default_decision(ledger) if decision is None else decision_named(ledger, decision)
    sentences = _sentences_without_constraint(project, source)
    if not rule and not sentences:
        raise AdrError(
            f'give the constraint a rule: {source.id} has no "must" sentence that lacks a constraint'
        )
    rule = rule or sentences[0]
    if name is not None:
        name = nfc(name.strip())
    elif " " in rule:
        name = slug(rule)
    else:
        name = nfc(rule)
    path = f"{ledger.config.constraints[0]}/{file_stem(name)}.yaml"
    values = {"id": inline_yaml(name), "decision": inline_yaml(source.id), "rule": inline_yaml(rule)}
    values["sentences"] = _as_comment([each for each in sentences if each != rule])
    _write_template(project, path, kind, **values, **_scope_values(project, source))
    return Created(name, path, source)


def supersede(project: Project, old: Decision, new: Decision, *, keep_constraints: bool) -> Ledger:
    """Make `new` supersede `old`, and return the ledger afterwards. The old decision is not edited."""
    if old.id == new.id:
        raise AdrError("a decision cannot supersede itself")
    if new.status not in CURRENT_STATUSES:
        raise AdrError(f"{new.id} is {new.status}, so it can replace nothing")
    if keep_constraints and new.status != "accepted":
        raise AdrError(
            f"the constraints would be inactive under {new.id}, which is proposed; accept it first"
        )
    edits = {}
    if old.id not in new.supersedes:
        names = [*new.supersedes, old.id]
        edits[new.path] = edited_bytes(
            project.root, new.path, lambda text: set_key(text, new.id, "supersedes", names, after="status")
        )
    if keep_constraints:
        kept = project.ledger.constraints_of(old.id)
        ids = {constraint.id for constraint in kept}

        def hand_over(entry_id: str | None, keys: KeyPath, value: str) -> str:
            return new.id if entry_id in ids and keys == ("decision",) else value

        for path in {constraint.path for constraint in kept}:
            edits[path] = edited_bytes(project.root, path, partial(rewrite_scalars, rewrite=hand_over))
    ledger = project_after(project, edits).ledger
    write_all(project.root, edits)
    return ledger


def lapsed(before: Ledger, after: Ledger) -> list[str]:
    """Return the ids of the constraints that were enforced, and no longer are."""
    return [
        name for name, old in before.constraints.items() if old.active and not after.constraints[name].active
    ]


def preview_acceptance(
    project: Project, decision: Decision, *, skip_commands: bool, progress: Progress
) -> Preview:
    """Run a decision's constraints as if it were accepted, without changing any file."""
    if decision.superseded_by:
        raise AdrError(
            f"{decision.id} is superseded by {', '.join(decision.superseded_by)}, which stays in force"
        )
    ledger = project_after(project, _acceptance_edits(project, decision, [])).ledger
    constraints = ledger.constraints_of(decision.id)
    why_skipped = None
    if skip_commands:
        why_skipped = "left out by --skip-commands"
    elif any(constraint.runs_commands for constraint in constraints) and holds_explicit_key():
        why_skipped = "a command never runs beside an explicit key"
    chosen = [constraint for constraint in constraints if not (why_skipped and constraint.runs_commands)]
    judged = judge_all(chosen, project.context(progress=progress), project.today, project.baseline)
    project.store.save()
    results = [judged.get(c.id) or unjudged(c, project.today, why_skipped) for c in constraints]
    run = Run(project.name, ledger, results, (), project.now, None, False, {}, False)
    return Preview(decision, run, lapsed(project.ledger, ledger))


def accept(project: Project, preview: Preview, *, with_baseline: bool) -> list[Recording]:
    """Accept the decision. `with_baseline` also records its violations, and any missing references."""
    recordings = []
    for result in preview.run.results:
        lacks_reference = result.reading and not result.reading.reference
        needs_recording = result.verdict == "violated" or lacks_reference
        if with_baseline and needs_recording and not why_not_recordable(result):
            recordings.append(recording_of(project, result))
    edits = _acceptance_edits(project, preview.decision, recordings)
    project_after(project, edits)
    write_all(project.root, edits)
    return recordings


def _default_decision(ledger: Ledger) -> Decision:
    """Return the only proposed decision, or else the only decision."""
    everything = list(own_decisions(ledger).values())
    candidates = [decision for decision in everything if decision.status == "proposed"] or everything
    if not candidates:
        raise AdrError(
            "a constraint comes from a decision, and there is none; start one with `adr new TITLE`"
        )
    if len(candidates) > 1:
        raise AdrError("say which decision it comes from with --decision ID; `adr list` shows them")
    return candidates[0]


def _sentences_without_constraint(project: Project, decision: Decision) -> list[str]:
    """Return the decision's sentences that oblige or forbid, and are not yet the rule of a constraint."""
    texts = decision.decision, decision.consequences, document_text(project.tree, decision)
    taken = {one_line(constraint.rule) for constraint in project.ledger.constraints_of(decision.id)}
    sentences = (sentence for text in texts for sentence in must_sentences(text or ""))
    return [sentence for sentence in dict.fromkeys(sentences) if sentence not in taken]


def _as_comment(sentences: list[str]) -> str:
    if not sentences:
        return ""
    lines = ["", "# The decision also says this, and no constraint has it as its rule:"]
    lines += [f"#   * {printable(clipped(each, _MAX_SENTENCE))}" for each in sentences[:_MAX_SENTENCES]]
    if len(sentences) > _MAX_SENTENCES:
        lines.append(f"#   and {len(sentences) - _MAX_SENTENCES:,} more")
    return "".join(line + "\n" for line in lines)


def _scope_values(project: Project, decision: Decision) -> dict[str, str]:
    """Return the parts of a template that follow from the decision's scope, or from its having none."""
    scope = decision.scope
    if scope is None:
        return {"scope": "", "scope_hint": "# scope: src\n", "example": "src/example.txt"}
    globs = {"include": scope.include, "exclude": scope.exclude} if scope.exclude else scope.include
    files = expand(scope, project.tree.paths, project.ledger.config.own_folders).paths
    example = next(filter(is_source, files), files[0] if files else "a/file/in/the/scope")
    return {"scope": f"scope: {inline_yaml(globs)}\n", "scope_hint": "", "example": inline_yaml(example)}


def _write_template(project: Project, path: str, template: str, **values: str) -> None:
    text = Template(read_resource(f"templates/{template}.yaml")).substitute(
        values, next_quarter=days_after(project.today, 90), next_year=days_after(project.today, 365)
    )
    schema = "decision" if template == "decision" else "constraint"
    edits = {path: (editor_header_if_kept(project, schema, path) + text).encode()}
    project_after(project, edits)
    write_all(project.root, edits, new=True)


def _acceptance_edits(project: Project, decision: Decision, recordings: list[Recording]) -> Edits:
    def accepted(text: str) -> str:
        text = set_key(text, decision.id, "status", "accepted")
        return text if decision.date else set_key(text, decision.id, "date", project.today, after="status")

    edits = recording_edits(project, recordings)
    return edits | {decision.path: edited_bytes(project.root, decision.path, accepted)}
