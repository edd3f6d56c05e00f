"""Creating a decision, constraint or tension from a commented template."""

from collections.abc import Sequence
from string import Template
from typing import NamedTuple

from adr_ledger.adopt.changing import (
    decision_named,
    project_after,
)
from adr_ledger.adopt.importing.locating import reserved_ids
from adr_ledger.adopt.naming import file_stem, next_id, slug
from adr_ledger.adopt.packaged import read_resource
from adr_ledger.adopt.schema_files import editor_header_if_kept
from adr_ledger.formats.dates import days_after
from adr_ledger.ledger.editing import inline_yaml
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Decision, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import write_all


class Created(NamedTuple):
    """The entry that `adr new` wrote."""

    id: str
    path: str
    decision: Decision | None = None  # the one that a new constraint comes from


def new_decision(
    project: Project, title: str, name: str | None, supersedes: Sequence[str], amends: Sequence[str]
) -> Created:
    """Write a proposed decision, with the next free id unless one is given."""
    ledger = project.ledger
    name = next_id(ledger.decisions, reserved_ids(project.tree)) if name is None else nfc(name.strip())
    links = ""
    for key, others in (("supersedes", supersedes), ("amends", amends)):
        if others:
            links += f"{key}: {inline_yaml(sorted({decision_named(ledger, other).id for other in others}))}\n"
    path = f"{ledger.config.decisions[0]}/{file_stem(name)}-{slug(title)}".rstrip("-") + ".yaml"
    _write_template(project, path, "decision", id=inline_yaml(name), title=inline_yaml(title), links=links)
    return Created(name, path)


def new_constraint(project: Project, kind: str, rule: str, name: str | None, decision: str | None) -> Created:
    """Write a constraint that has no check yet. `kind` is `constraint` for a hard one, or `tension`."""
    ledger = project.ledger
    source = _default_decision(ledger) if decision is None else decision_named(ledger, decision)
    if name is not None:
        name = nfc(name.strip())
    elif " " in rule:
        name = slug(rule)
    else:
        name = nfc(rule)
    path = f"{ledger.config.constraints[0]}/{file_stem(name)}.yaml"
    _write_template(
        project, path, kind, id=inline_yaml(name), decision=inline_yaml(source.id), rule=inline_yaml(rule)
    )
    return Created(name, path, source)


def _default_decision(ledger: Ledger) -> Decision:
    """Return the only proposed decision, or else the only decision."""
    everything = list(ledger.decisions.values())
    candidates = [decision for decision in everything if decision.status == "proposed"] or everything
    if not candidates:
        raise AdrError(
            "a constraint comes from a decision, and there is none; start one with `adr new TITLE`"
        )
    if len(candidates) > 1:
        raise AdrError("say which decision it comes from with --decision ID; `adr list` shows them")
    return candidates[0]


def _write_template(project: Project, path: str, template: str, **values: str) -> None:
    text = Template(read_resource(f"templates/{template}.yaml")).substitute(
        values, next_quarter=days_after(project.today, 90), next_year=days_after(project.today, 365)
    )
    schema = "decision" if template == "decision" else "constraint"
    header = editor_header_if_kept(project.root, schema, path)
    edits = {path: (header + text).encode()}
    project_after(project, edits)
    write_all(project.root, edits, new=True)
