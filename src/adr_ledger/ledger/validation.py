"""From the text of the ledger's files to plain data, or to every mistake in them."""

from collections.abc import Mapping
from typing import Any

from adr_ledger.formats.digests import address_of
from adr_ledger.formats.yaml_values import entries_in
from adr_ledger.ledger.plain import plain_constraint, plain_decision
from adr_ledger.ledger.reading import documents_in, validated, validated_file
from adr_ledger.ledger.references import Entry, reference_problems
from adr_ledger.ledger.schema.config import ConfigModel
from adr_ledger.ledger.schema.constraint import ConstraintModel
from adr_ledger.ledger.schema.decision import DecisionModel
from adr_ledger.ledger.schema.fields import Validation
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.ledger import CheckTypeLookup


def validate_config(path: str, text: str) -> dict[str, Any]:
    model: ConfigModel = validated_file(ConfigModel, path, text, "the config")
    return model.model_dump(mode="json")


def validate_ledger(
    decision_files: Mapping[str, str],
    constraint_files: Mapping[str, str],
    check_type: CheckTypeLookup,
    problems: list[Problem],
) -> dict[str, Any]:
    """`problems` are those already found in reading the files."""
    notices: list[str] = []
    validation = Validation(check_type)
    before = len(problems)
    decisions = _entries(decision_files, DecisionModel, validation, problems, notices)
    # A decision in a file that does not parse may be the very one that a constraint names.
    all_parsed = {problem.path for problem in problems[before:]} <= {entry.path for entry in decisions}
    constraints = _entries(constraint_files, ConstraintModel, validation, problems, notices)
    problems += reference_problems(decisions, constraints, all_decisions_known=all_parsed)
    if problems:
        raise LedgerError(problems)
    replaced_by = _successors([entry.model for entry in decisions])
    plain_decisions = {e.model.id: plain_decision(e, replaced_by.get(e.model.id, [])) for e in decisions}
    plain_constraints = [
        plain_constraint(e, plain_decisions[e.model.decision], check_type) for e in constraints
    ]
    digests = {
        "decisions": {name: decision["digest"] for name, decision in plain_decisions.items()},
        "constraints": {constraint["id"]: constraint.pop("digest") for constraint in plain_constraints},
    }
    return {
        "decisions": list(plain_decisions.values()),
        "constraints": plain_constraints,
        "notices": notices,
        "digest": address_of(digests),
    }


def _successors(decisions: list[DecisionModel]) -> dict[str, list[str]]:
    statuses = {decision.id: decision.status for decision in decisions}
    successors: dict[str, list[str]] = {}
    for newer in decisions:
        for old in newer.supersedes:
            # One that was accepted and is superseded in turn does not bring back what it replaced.
            has_force = newer.status in ("accepted", "superseded")
            if has_force or (statuses[old] == "superseded" and newer.status != "rejected"):
                successors.setdefault(old, []).append(newer.id)
    return successors


def _entries(
    files: Mapping[str, str], schema: Any, validation: Validation, problems: list[Problem], notices: list[str]
) -> list[Entry]:
    entries = []
    for path, text in files.items():
        before = len(problems)
        documents = documents_in(path, text, problems)
        if not documents and len(problems) == before:
            notices.append(f"{path} holds nothing")
        for typed in entries_in(documents):
            entries.append(Entry(path, typed, validated(schema, typed, path, problems, validation)))
    return entries
