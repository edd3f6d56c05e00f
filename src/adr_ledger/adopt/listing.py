"""Listing the ledger's decisions and constraints, as tables and as data for JSON."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeVar

from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.ledger import Constraint, Decision, Ledger
from adr_ledger.reports.style import Page

EntryT = TypeVar("EntryT", Decision, Constraint)

_WIDEST_PADDING = 40


def in_order(entries: Iterable[EntryT]) -> list[EntryT]:
    """Sort by id, with ADR-9 before ADR-10."""
    return sorted(entries, key=lambda entry: re.sub(r"[0-9]+", lambda n: n[0].zfill(20), entry.id.casefold()))


def constraints_by_decision(ledger: Ledger) -> dict[str, list[Constraint]]:
    """Return each decision's constraints, by its id."""
    grouped: dict[str, list[Constraint]] = {name: [] for name in ledger.decisions}
    for constraint in ledger.constraints.values():
        grouped[constraint.decision].append(constraint)
    return grouped


def decision_data(decision: Decision, constraints: Iterable[Constraint]) -> dict[str, object]:
    """Return a decision as `--format json` prints it."""
    data = decision._asdict() | {"constraints": [constraint.id for constraint in constraints]}
    del data["digest"]
    return data


def constraint_data(constraint: Constraint) -> dict[str, object]:
    """Return a constraint as `--format json` prints it."""
    keys = ("id", "decision", "kind", "rule", "fix", "active", "tags", "stages", "controls", "path", "line")
    return {key: getattr(constraint, key) for key in keys} | {
        "gates": constraint.gate_types,
        "declaration": constraint.declaration,
        "waivers": [waiver._asdict() for waiver in constraint.waivers],
    }


def status_of(decision: Decision) -> str:
    """Return a decision's status, naming its successors if it has any."""
    if decision.superseded_by:
        return f"superseded by {', '.join(decision.superseded_by)}"
    return decision.status


def decision_table(page: Page, decisions: Iterable[Decision], ledger: Ledger) -> None:
    """Add a table with a row for each decision."""
    grouped = constraints_by_decision(ledger)
    rows = [(d.id, status_of(d), d.date or "", str(len(grouped[d.id])), one_line(d.title)) for d in decisions]
    _add_table(page, ("ID", "STATUS", "DATE", "CONSTRAINTS", "TITLE"), rows)


def constraint_table(page: Page, constraints: Iterable[Constraint]) -> None:
    """Add a table with a row for each constraint."""
    rows = []
    for constraint in constraints:
        decision = constraint.decision if constraint.active else f"{constraint.decision} (inactive)"
        gates = ", ".join(dict.fromkeys(constraint.gate_types)) or "none"
        rows.append((constraint.id, decision, constraint.kind, gates, one_line(constraint.rule)))
    _add_table(page, ("ID", "DECISION", "KIND", "GATE", "RULE"), rows)


def _add_table(page: Page, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [min(_WIDEST_PADDING, max(map(_width, column))) for column in zip(headings, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True))
        return "  ".join(padded).rstrip()

    page.add(("bold", line(headings)))
    for row in rows:
        page.add(line(row))


def _width(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in printable(text))
