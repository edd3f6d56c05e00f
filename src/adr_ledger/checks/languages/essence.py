"""All that an import graph takes from one file, so that an edit which leaves it equal needs no graph."""

from typing import Any

from adr_ledger.checks.base import Context
from adr_ledger.checks.languages.registry import requests
from adr_ledger.model.ledger import Spec


def essence(spec: Spec, path: str, context: Context) -> object:
    for paths, (probe,) in requests([path]):
        statements, declared, _ = context.scanner.answers(paths, probe).get(path, ((), None, False))
        unread = context.scanner.text_evidence(paths).unread
        # In order, since a statement's meaning can depend on those before it. Each starts with its place.
        return [statement[1:] for statement in statements], _without_places(declared), unread
    return context.scanner.byte_evidence((path,))


def _without_places(declared: Any) -> Any:
    return declared and [sorted(part) if isinstance(part, dict) else part for part in declared]
