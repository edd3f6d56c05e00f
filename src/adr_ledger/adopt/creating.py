"""A new decision, constraint or tension, from a commented template."""

from collections.abc import Sequence
from string import Template
from typing import NamedTuple

from adr_ledger.adopt import changing
from adr_ledger.adopt.importing.locating import reserved_ids
from adr_ledger.adopt.naming import file_stem, next_id, slug
from adr_ledger.adopt.packaged import packaged
from adr_ledger.adopt.schema_files import editor_header, schema_path
from adr_ledger.formats.dates import days_after
from adr_ledger.ledger.editing import inline
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Decision, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import write_all


class Created(NamedTuple):
    id: str
    path: str
    decision: Decision | None = None  # that of a constraint


def new_decision(
    project: Project, title: str, name: str | None, supersedes: Sequence[str], amends: Sequence[str]
) -> Created:
    ledger = project.ledger
    name = next_id(ledger.decisions, reserved_ids(project.tree)) if name is None else nfc(name.strip())
    links = "".join(
        f"{key}: {inline(sorted({changing.decision_named(ledger, other).id for other in others}))}\n"
        for key, others in (("supersedes", supersedes), ("amends", amends))
        if others
    )
    path = f"{ledger.config.decisions[0]}/{file_stem(name)}-{slug(title)}".rstrip("-") + ".yaml"
    _create(project, path, "decision", id=inline(name), title=inline(title), links=links)
    return Created(name, path)


def new_constraint(project: Project, kind: str, rule: str, name: str | None, decision: str | None) -> Created:
    """`kind` is `constraint` for a hard one, or `tension`."""
    ledger = project.ledger
    source = _only_candidate(ledger) if decision is None else changing.decision_named(ledger, decision)
    name = nfc(name.strip()) if name is not None else slug(rule) if " " in rule else nfc(rule)
    path = f"{ledger.config.constraints[0]}/{file_stem(name)}.yaml"
    _create(project, path, kind, id=inline(name), decision=inline(source.id), rule=inline(rule))
    return Created(name, path, source)


def _only_candidate(ledger: Ledger) -> Decision:
    everything = list(ledger.decisions.values())
    candidates = [decision for decision in everything if decision.status == "proposed"] or everything
    if not candidates:
        raise AdrError(
            "a constraint comes from a decision, and there is none; start one with `adr new TITLE`"
        )
    if len(candidates) > 1:
        raise AdrError("say which decision it comes from with --decision ID; `adr list` shows them")
    return candidates[0]


def _create(project: Project, path: str, template: str, **values: str) -> None:
    text = Template(packaged(f"templates/{template}.yaml")).substitute(
        values, next_quarter=days_after(project.today, 90), next_year=days_after(project.today, 365)
    )
    schema = "decision" if template == "decision" else "constraint"
    header = editor_header(schema, path) if changing.is_taken(project, schema_path(schema)) else ""
    edits = {path: (header + text).encode()}
    changing.after(project, edits)
    write_all(project.root, edits, new=True)
