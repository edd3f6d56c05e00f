"""Finds the type of a check. Each type's module is loaded when a ledger first uses it."""

from importlib import import_module
from typing import TYPE_CHECKING

from adr_ledger.checks.base import CheckType
from adr_ledger.model.ledger import CHECK_TYPES, Constraint, Spec

if TYPE_CHECKING:
    from adr_ledger.model.results import Weakening


def check_type(spec: Spec) -> CheckType[Spec]:
    """Return the type of a validated check or measure."""
    name = spec["type"]
    if name not in CHECK_TYPES:
        raise KeyError(name)
    loaded: CheckType[Spec] = import_module(f"adr_ledger.checks.{name}").CHECK
    return loaded


def weakening(old: Spec, new: Spec) -> "Weakening | None":
    """Return how the old check's type judges an edit to its keys, if it calls that a loosening."""
    return check_type(old).weakening(old, new if new["type"] == old["type"] else None)


def reviewer_role(constraint: Constraint) -> str | None:
    """Return the role of the reviewers whose judgement a constraint needs, if it needs one."""
    spec = constraint.check
    return check_type(spec).reviewer_role(spec) if spec else None


def command_lines(constraint: Constraint) -> list[str | list[str]]:
    """Return the commands that a constraint's check or measures run."""
    lines = [check_type(spec).command_line(spec) for spec, _ in constraint.gates]
    return [line for line in lines if line]
