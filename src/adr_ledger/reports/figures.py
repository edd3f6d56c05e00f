"""The geometry of the HTML report's pictures. The templates draw them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from adr_ledger.model.ledger import ADOPTED_STATUSES, Constraint, Decision, Pole
from adr_ledger.model.module_graph import reachable
from adr_ledger.reports.registry import PastCounts

MAX_TILES = 36

_ALWAYS_OPENED_DEPTH = 3
_WORTH_OPENING = 1 / 50  # of all the files
_WORTH_SHOWING = 1 / 4  # of a folder's files must be in the subfolders that there is room for

BOX_WIDTH, BOX_HEIGHT = 200, 50
_STEP_X, _STEP_Y, _MARGIN = 316, 72, 14


class _Folder(NamedTuple):
    path: str  # with a final slash; empty for the root
    files: Sequence[str]
    rest: bool = False  # what is left of it beside the subfolders that have tiles


class Tile(NamedTuple):
    """One folder on the map, with its files by how closely they are watched."""

    folder: str
    rest: bool
    files: Mapping[str, list[str]]  # under `violating`, `unwatched`, `swept` and `targeted`
    total: int
    targeted: int  # with those that violate a rule, as is the next
    examined: int


class DecisionBox(NamedTuple):
    decision: Decision
    x: int
    y: int


class Arrow(NamedTuple):
    relation: str
    is_adopted: bool  # otherwise the newer decision only proposes it
    curve: str  # an SVG path, from the newer decision to the older
    x: int  # of its label
    y: int


class Family(NamedTuple):
    """The drawing of some decisions that amend or supersede one another, in pixels."""

    boxes: list[DecisionBox]
    arrows: list[Arrow]
    width: int
    height: int


class PlotPoint(NamedTuple):
    x: float  # in percent of the plot, as is y, from the top left
    y: float
    run: PastCounts
    value: str


class Plot(NamedTuple):
    """A tension's runs as points between its two poles, with its reference and its tolerance."""

    upper: Pole
    lower: Pole
    points: list[PlotPoint]
    reference: float | None  # its y
    reference_value: str
    band: tuple[float, float] | None  # its top and its height
    scale: list[tuple[float, str]]  # the y and the label of the highest and the lowest value

    @property
    def dated(self) -> list[PlotPoint]:
        """The points whose dates are written under the plot: the first, the middle one and the last."""
        last = len(self.points) - 1
        return [self.points[index] for index in sorted({0, last // 2, last})]


def tiles(paths: Sequence[str], examined: set[str], targeted: set[str], violating: set[str]) -> list[Tile]:
    """Divide the files among at most MAX_TILES folders."""
    result = []
    for folder, files, rest in sorted(_choose_folders(paths, targeted), key=lambda folder: folder.path):
        sound = set(files) - violating
        kinds = {
            "violating": violating.intersection(files),
            "unwatched": sound - examined,
            "swept": (sound & examined) - targeted,
            "targeted": sound & targeted,
        }
        listed = {kind: sorted(members) for kind, members in kinds.items() if members}
        counts = len(files), len(targeted.intersection(files)), len(examined.intersection(files))
        result.append(Tile(folder, rest, listed, *counts))
    return result


def _choose_folders(paths: Sequence[str], targeted: set[str]) -> list[_Folder]:
    """Split the largest folder into its subfolders for as long as there is room for more tiles.

    A folder with nothing targeted is one blind spot, so it stays whole, as does a deep one with no gap.
    """
    unopened = [_Folder("", paths)]
    final: list[_Folder] = []
    while unopened and (room := MAX_TILES - len(unopened) - len(final)) > 0:
        unopened.sort(key=lambda folder: len(folder.files))
        folder = unopened.pop()
        is_small = len(folder.files) < len(paths) * _WORTH_OPENING
        is_uniform = folder.path.count("/") >= _ALWAYS_OPENED_DEPTH and targeted.issuperset(folder.files)
        if folder.path and (is_small or is_uniform or targeted.isdisjoint(folder.files)):
            final.append(folder)
            continue
        below: dict[str, list[str]] = {}
        for path in folder.files:
            below.setdefault(path[: path.find("/", len(folder.path)) + 1], []).append(path)
        left = below.pop("", [])
        ranked = sorted(below, key=lambda name: -len(below[name]))
        kept = ranked[: max(1, room // 2)]
        if folder.path and sum(len(below[name]) for name in kept) < len(folder.files) * _WORTH_SHOWING:
            kept = []
        unopened += [_Folder(name, below[name]) for name in kept]
        for name in ranked[len(kept) :]:
            left += below[name]
        if left:
            final.append(_Folder(folder.path, left, rest=bool(kept)))
    return unopened + final


def families(decisions: Mapping[str, Decision]) -> list[Family]:
    """Lay out each group of decisions that are connected by `amends` or `supersedes`."""
    older = {}  # for each decision, how it relates to each that it amends or supersedes
    for name, decision in decisions.items():
        relations = dict.fromkeys(decision.amends, "amends")
        relations |= dict.fromkeys(decision.supersedes, "supersedes")
        older[name] = {other: relation for other, relation in relations.items() if other in decisions}
    related = {name: set(others) for name, others in older.items()}
    for name, others in older.items():
        for other in others:
            related[other].add(name)
    drawings = []
    drawn: set[str] = set()
    for name in decisions:
        if name not in drawn and related[name] - {name}:
            family = reachable(name, related.__getitem__)
            drawn |= family
            drawings.append(_lay_out_family([decisions[each] for each in decisions if each in family], older))
    return drawings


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
    is_adopted = newer.decision.status in ADOPTED_STATUSES
    x1, y1 = newer.x, newer.y + BOX_HEIGHT // 2
    x2, y2 = old.x + BOX_WIDTH + 2, old.y + BOX_HEIGHT // 2
    if newer.x - old.x == _STEP_X:
        middle = (x1 + x2) // 2
        curve = f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"
        return Arrow(relation, is_adopted, curve, middle, (y1 + y2) // 2 - 6)
    lane = max(newer.y, old.y) + BOX_HEIGHT + 10  # between two rows, so that it passes behind no box
    curve = f"M{x1} {y1 + 12}h-20V{lane}H{x2 + 20}V{y2 + 12}h-20"
    return Arrow(relation, is_adopted, curve, x1 - 56, lane - 4)


def plot_tension(tension: Constraint, runs: Sequence[PastCounts]) -> Plot | None:
    """Lay out a tension's runs, of which the last is today's, or return None if none has a value.

    Runs are spaced evenly and not by their time, since they come in bursts. Runs in a row with the
    same commit and counts are one point.
    """
    upper, lower = sorted(tension.poles, key=lambda pole: not pole.measure)
    is_share = bool(lower.measure)

    def value_of(counts: dict[str, int] | None) -> float | None:
        if not counts or upper.name not in counts:
            return None
        if not is_share:
            return counts[upper.name]
        total = sum(counts.values())
        return 100 * counts[upper.name] / total if total else None

    def shown(value: float) -> str:
        return f"{value:.1f}% {upper.name}" if is_share else f"{value:,.0f} {upper.name}"

    runs = [list(same)[-1] for _, same in groupby(runs, lambda run: (run.commit, run.counts))]
    known = [(run, value) for run in runs if (value := value_of(run.counts)) is not None]
    if not known:
        return None
    values = [value for _, value in known]
    reference = value_of(tension.reference)
    tolerance_span = tension.tolerance if is_share else tension.tolerance * (reference or 0) / 100
    if reference is not None:
        values += [reference - tolerance_span, reference + tolerance_span]
    margin = (max(values) - min(values)) / 4 or 1
    high = max(values) + margin
    span = max(values) - min(values) + 2 * margin

    def y(value: float) -> float:
        return round(100 * (high - value) / span, 2)

    last = len(known) - 1
    points = [
        PlotPoint(round(96 - 92 * (last - index) / (last or 1), 2), y(value), run, shown(value))
        for index, (run, value) in enumerate(known)
    ]
    ends = sorted({min(values), max(values)})
    scale = [(y(end), f"{end:.1f}%" if is_share else f"{end:,.0f}") for end in ends]
    if reference is None:
        return Plot(upper, lower, points, None, "", None, scale)
    band = (y(reference + tolerance_span), round(200 * tolerance_span / span, 2))
    return Plot(upper, lower, points, y(reference), shown(reference), band, scale)
