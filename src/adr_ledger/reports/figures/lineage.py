"""Decisions that supersede or amend one another, laid out from the older to the newer."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from adr_ledger.model.ledger import Decision

BOX_WIDTH, BOX_HEIGHT = 200, 50
_STEP_X, _STEP_Y, _MARGIN = 296, 72, 14


class DecisionBox(NamedTuple):
    decision: Decision
    x: int
    y: int


class Arrow(NamedTuple):
    relation: str
    curve: str  # an SVG path, from the newer decision to the older
    x: int  # of its label
    y: int


class Family(NamedTuple):
    """The drawing of some decisions that amend or supersede one another, in pixels."""

    boxes: list[DecisionBox]
    arrows: list[Arrow]
    width: int
    height: int


def families(decisions: Mapping[str, Decision]) -> list[Family]:
    """Lay out each group of decisions that are connected by `amends` or `supersedes`."""
    older = {}  # for each decision, how it relates to each that it amends or supersedes
    for name, decision in decisions.items():
        relations = dict.fromkeys(decision.amends, "amends") | dict.fromkeys(
            decision.supersedes, "supersedes"
        )
        older[name] = {other: relation for other, relation in relations.items() if other in decisions}
    family_of = {name: {name} for name in decisions}
    for name, others in older.items():
        for other in others:
            smaller, larger = sorted((family_of[name], family_of[other]), key=len)
            larger |= smaller
            family_of |= dict.fromkeys(smaller, larger)
    groups: dict[int, list[Decision]] = {}
    for name, decision in decisions.items():
        groups.setdefault(id(family_of[name]), []).append(decision)
    return [_lay_out_family(members, older) for members in groups.values() if len(members) > 1]


def _lay_out_family(members: list[Decision], older: Mapping[str, Mapping[str, str]]) -> Family:
    """Put each decision in the first column that is to the right of all that it refers to."""
    boxes: dict[str, DecisionBox] = {}
    rows, waiting, column = Counter[int](), members, 0
    while waiting:
        # Decisions that amend each other have no order, so the first of them goes first.
        ready = [each for each in waiting if boxes.keys() >= older[each.id].keys()] or waiting[:1]
        for each in ready:
            boxes[each.id] = DecisionBox(each, 1 + column * _STEP_X, _MARGIN + rows[column] * _STEP_Y)
            rows[column] += 1
        waiting, column = [each for each in waiting if each.id not in boxes], column + 1
    arrows = [
        _arrow(relation, box, boxes[other])
        for name, box in boxes.items()
        for other, relation in older[name].items()
    ]
    width = (column - 1) * _STEP_X + BOX_WIDTH + 2
    height = (max(rows.values()) - 1) * _STEP_Y + BOX_HEIGHT + 2 * _MARGIN
    return Family(list(boxes.values()), arrows, width, height)


def _arrow(relation: str, newer: DecisionBox, old: DecisionBox) -> Arrow:
    x1, y1 = newer.x, newer.y + BOX_HEIGHT // 2
    x2, y2 = old.x + BOX_WIDTH + 2, old.y + BOX_HEIGHT // 2
    if newer.x - old.x == _STEP_X:
        middle = (x1 + x2) // 2
        curve = f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"
        return Arrow(relation, curve, middle, (y1 + y2) // 2 - 6)
    lane = max(newer.y, old.y) + BOX_HEIGHT + 10  # between two rows, so that it passes behind no box
    curve = f"M{x1} {y1 + 12}h-20V{lane}H{x2 + 20}V{y2 + 12}h-20"
    return Arrow(relation, curve, x1 - 56, lane - 4)
