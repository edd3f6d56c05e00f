"""The ledger's decisions and constraints as tables, and as plain data."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.ledger import Constraint, Decision, Ledger
from adr_ledger.reports.style import Page

Named = TypeVar("Named", Decision, Constraint)

_WIDEST_PADDING = 40


def in_order(entries: Iterable[Named]) -> list[Named]:
    """By id, with ADR-9 before ADR-10."""
    return sorted(entries, key=lambda entry: re.sub(r"[0-9]+", lambda n: n[0].zfill(20), entry.id.casefold()))


def constraints_by_decision(ledger: Ledger) -> dict[str, list[Constraint]]:
    grouped: dict[str, list[Constraint]] = {name: [] for name in ledger.decisions}
    for constraint in ledger.constraints.values():
        grouped[constraint.decision].append(constraint)
    return grouped


def decision_data(decision: Decision, constraints: Iterable[Constraint]) -> dict[str, Any]:
    data = decision._asdict() | {"constraints": [constraint.id for constraint in constraints]}
    del data["digest"]
    return data


def constraint_data(constraint: Constraint) -> dict[str, Any]:
    keys = ("id", "decision", "kind", "rule", "fix", "active", "tags", "stages", "controls", "path", "line")
    return {key: getattr(constraint, key) for key in keys} | {
        "gates": constraint.gate_types,
        "declaration": constraint.declaration,
        "waivers": [waiver._asdict() for waiver in constraint.waivers],
    }


def status_of(decision: Decision) -> str:
    return f"superseded by {', '.join(decision.superseded_by)}" if decision.superseded_by else decision.status


def decision_table(page: Page, decisions: Iterable[Decision], ledger: Ledger) -> None:
    grouped = constraints_by_decision(ledger)
    rows = [(d.id, status_of(d), d.date or "", str(len(grouped[d.id])), one_line(d.title)) for d in decisions]
    table(page, ("ID", "STATUS", "DATE", "CONSTRAINTS", "TITLE"), rows)


def constraint_table(page: Page, constraints: Iterable[Constraint]) -> None:
    rows = [
        (c.id, c.decision + " (inactive)" * (not c.active), c.kind, _gate_of(c), one_line(c.rule))
        for c in constraints
    ]
    table(page, ("ID", "DECISION", "KIND", "GATE", "RULE"), rows)


def _gate_of(constraint: Constraint) -> str:
    return ", ".join(dict.fromkeys(constraint.gate_types)) or "none"


def table(page: Page, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [min(_WIDEST_PADDING, max(map(_width, column))) for column in zip(headings, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True))
        return "  ".join(padded).rstrip()

    page.add(("bold", line(headings)))
    for row in rows:
        page.add(line(row))


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in printable(text))
