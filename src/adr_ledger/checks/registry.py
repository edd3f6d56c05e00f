"""Finds the type of a check. Each type's module is loaded when a ledger first uses it."""

from functools import cache
from importlib import import_module

from adr_ledger.checks.base import CheckType
from adr_ledger.model.ledger import CHECK_TYPES, Constraint, Spec


def check_type(spec: Spec) -> CheckType[Spec]:
    """Return the type of a validated check or measure."""
    name = spec["type"]
    if name not in CHECK_TYPES:
        raise KeyError(name)
    loaded = _load(name)
    if any(dict(spec).get(key) is not None for key in ("at_least", "at_most")):  # not every type has them
        from adr_ledger.checks.counts import with_limits

        return with_limits(loaded)
    return loaded


@cache
def _load(name: str) -> CheckType[Spec]:
    loaded: CheckType[Spec] = import_module(f"adr_ledger.checks.{name}").CHECK
    return loaded


def reviewer_role(constraint: Constraint) -> str | None:
    """Return the role of the reviewers whose judgement a constraint needs, if it needs one."""
    spec = constraint.check
    return check_type(spec).reviewer_role(spec) if spec else None


def command_lines(constraint: Constraint) -> list[str | list[str]]:
    """Return the commands that a constraint's check or measures run."""
    lines = [check_type(spec).command_line(spec) for spec, _ in constraint.gates]
    return [line for line in lines if line]
