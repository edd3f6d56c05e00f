"""The check types, each loaded when a ledger first uses it."""

from functools import cache
from importlib import import_module

from adr_ledger.checks.base import CheckType
from adr_ledger.model.ledger import Spec, SpecProblem

# Each is also the name of its module.
TYPES = (
    "text",
    "code",
    "files",
    "size",
    "data",
    "dependencies",
    "imports",
    "layers",
    "cycles",
    "command",
    "changes",
    "review",
    "guides",
)


def check_type(spec: Spec) -> CheckType:
    return _load(spec["type"])


def vet(spec: Spec) -> list[SpecProblem]:
    return list(check_type(spec).vet(spec))


@cache
def _load(name: str) -> CheckType:
    if name not in TYPES:
        raise KeyError(name)
    loaded: CheckType = import_module(f"adr_ledger.checks.{name}").CHECK
    return loaded
