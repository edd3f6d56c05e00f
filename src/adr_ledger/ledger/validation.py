"""Validating the text of the ledger's files into plain data, or finding every mistake in them."""

from collections.abc import Mapping

from adr_ledger.formats.digests import address_of
from adr_ledger.formats.yaml_values import entries_in
from adr_ledger.ledger.building import Plain
from adr_ledger.ledger.plain import plain_constraint, plain_decision
from adr_ledger.ledger.reading import parse_yaml_file, validate_file, validate_value
from adr_ledger.ledger.references import LedgerEntry, reference_problems
from adr_ledger.ledger.schema.config import ConfigModel
from adr_ledger.ledger.schema.constraint import ConstraintModel
from adr_ledger.ledger.schema.decision import DecisionModel
from adr_ledger.ledger.schema.fields import Validation
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.ledger import ADOPTED_STATUSES, CheckTypeLookup


def validate_config(path: str, text: str) -> Plain:
    """Return the config as plain data, or raise LedgerError."""
    model: ConfigModel = validate_file(ConfigModel, path, text, "the config")
    return model.model_dump(mode="json")


def validate_ledger(
    decision_files: Mapping[str, str],
    constraint_files: Mapping[str, str],
    check_type: CheckTypeLookup,
    problems: list[Problem],
) -> Plain:
    """Return the ledger as plain data, or raise LedgerError with its mistakes and those in `problems`."""
    notices: list[str] = []
    validation = Validation(check_type)
    before = len(problems)
    decisions = _validate_entries(decision_files, DecisionModel, validation, problems, notices)
    # A decision in a file that does not parse may be the very one that a constraint names.
    all_parsed = {problem.path for problem in problems[before:]} <= {entry.path for entry in decisions}
    constraints = _validate_entries(constraint_files, ConstraintModel, validation, problems, notices)
    problems += reference_problems(decisions, constraints, all_decisions_known=all_parsed)
    if problems:
        raise LedgerError(problems)
    successors = _successors([entry.model for entry in decisions])
    plain_decisions = {entry.id: plain_decision(entry, successors[entry.id]) for entry in decisions}
    plain_constraints, constraint_digests = [], {}
    for entry in constraints:
        plain, digest = plain_constraint(entry, plain_decisions[entry.model.decision], check_type)
        plain_constraints.append(plain)
        constraint_digests[entry.id] = digest
    decision_digests = {name: decision["digest"] for name, decision in plain_decisions.items()}
    return {
        "decisions": list(plain_decisions.values()),
        "constraints": plain_constraints,
        "notices": notices,
        "digest": address_of({"decisions": decision_digests, "constraints": constraint_digests}),
    }


def _successors(decisions: list[DecisionModel]) -> dict[str, list[str]]:
    """Return the ids of the decisions that have superseded each decision."""
    statuses = {decision.id: decision.status for decision in decisions}
    successors: dict[str, list[str]] = {decision.id: [] for decision in decisions}
    for newer in decisions:
        for old in newer.supersedes:
            # One that was accepted and is superseded in turn does not bring back what it replaced.
            has_force = newer.status in ADOPTED_STATUSES
            if has_force or (statuses[old] == "superseded" and newer.status != "rejected"):
                successors[old].append(newer.id)
    return successors


def _validate_entries(
    files: Mapping[str, str],
    schema: object,
    validation: Validation,
    problems: list[Problem],
    notices: list[str],
) -> list[LedgerEntry]:
    entries = []
    for path, text in files.items():
        before = len(problems)
        documents = parse_yaml_file(path, text, problems)
        if not documents and len(problems) == before:
            notices.append(f"{path} holds nothing")
        for raw in entries_in(documents):
            entries.append(LedgerEntry(path, raw, validate_value(schema, raw, path, problems, validation)))
    return entries
