"""A tension over its runs: up is toward its first measured pole, and the band is its tolerance."""

from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.model.ledger import Constraint, Pole
from adr_ledger.reports.view import PastCounts


class Point(NamedTuple):
    x: float  # in percent of the plot, as is y, from the top left
    y: float
    run: PastCounts
    value: str


class Plot(NamedTuple):
    upper: Pole
    lower: Pole
    points: list[Point]
    reference: float | None  # its y
    reference_value: str
    band: tuple[float, float] | None  # its top and its height


def plot(tension: Constraint, runs: Sequence[PastCounts]) -> Plot | None:
    """The last of `runs` is today's. Runs are spaced evenly, since they come in bursts."""
    upper, lower = sorted(tension.poles, key=lambda pole: not pole.measure)
    is_share = bool(lower.measure)

    def value_of(counts: dict[str, int] | None) -> float | None:
        if not counts or upper.name not in counts:
            return None
        if not is_share:
            return counts[upper.name]
        return 100 * counts[upper.name] / total if (total := sum(counts.values())) else None

    def shown(value: float) -> str:
        return f"{value:.1f}% {upper.name}" if is_share else f"{value:,.0f} {upper.name}"

    known = [(run, value) for run in runs if (value := value_of(run.counts)) is not None]
    if not known:
        return None
    values, reference = [value for _, value in known], value_of(tension.reference)
    slack = tension.tolerance if is_share else tension.tolerance * (reference or 0) / 100
    if reference is not None:
        values += [reference - slack, reference + slack]
    margin = (max(values) - min(values)) / 4 or 1
    high, span = max(values) + margin, max(values) - min(values) + 2 * margin

    def y(value: float) -> float:
        return round(100 * (high - value) / span, 2)

    last = len(known) - 1
    points = [
        Point(round(96 - 92 * (last - index) / (last or 1), 2), y(value), run, shown(value))
        for index, (run, value) in enumerate(known)
    ]
    if reference is None:
        return Plot(upper, lower, points, None, "", None)
    band = (y(reference + slack), round(200 * slack / span, 2))
    return Plot(upper, lower, points, y(reference), shown(reference), band)
