"""A tension over its runs: up is toward its first measured pole, and the band is its tolerance."""

from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.model.ledger import Constraint, Pole
from adr_ledger.reports.view import PastCounts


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


def plot_tension(tension: Constraint, runs: Sequence[PastCounts]) -> Plot | None:
    """Lay out a tension's runs, of which the last is today's, or return None if none has a value.

    Runs are spaced evenly and not by their time, since they come in bursts.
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
    if reference is None:
        return Plot(upper, lower, points, None, "", None)
    band = (y(reference + tolerance_span), round(200 * tolerance_span / span, 2))
    return Plot(upper, lower, points, y(reference), shown(reference), band)
