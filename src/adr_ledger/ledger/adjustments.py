"""Adjustments: what a project adds to a policy's constraint without touching the copy."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from adr_ledger.ledger.schema.constraint import AdjustmentModel, HardModel, TensionModel
from adr_ledger.model.errors import Problem, did_you_mean


class Adjustment(NamedTuple):
    """An `adjusts` entry, and where it stands."""

    path: str
    line: int
    model: AdjustmentModel


def is_adjustment(raw: object) -> bool:
    return isinstance(raw, dict) and "adjusts" in raw


def adjustment_problems(
    adjustments: Sequence[Adjustment], inherited: Mapping[str, HardModel | TensionModel | None]
) -> Iterator[Problem]:
    """Yield the mistakes in adjustments. `inherited` has the policies' constraints, with None if invalid."""
    for path, line, model in adjustments:
        name, target = model.adjusts, inherited.get(model.adjusts)
        if name not in inherited:
            yield Problem(
                path, line, f"adjusts: no policy has a constraint `{name}`{did_you_mean(name, inherited)}"
            )
        elif isinstance(target, HardModel) and model.reference is not None:
            yield Problem(path, line, f"reference: {name} is a hard constraint, which has none")
        elif isinstance(target, TensionModel):
            measured = [pole for pole, each in target.poles.items() if each.measure]
            if model.waivers:
                yield Problem(path, line, f"waivers: {name} is a tension, which can never fail")
            if model.reference is not None and set(model.reference) != set(measured):
                yield Problem(path, line, f"reference: expected a count for {' and '.join(measured)}")


def adjusted(model: HardModel | TensionModel, adjustments: Sequence[Adjustment]) -> HardModel | TensionModel:
    """Return a constraint with its adjustments' waivers and revisions, and the last one's reference."""
    for _, _, adjustment in adjustments:
        update: dict[str, object] = {"revisions": [*model.revisions, *adjustment.revisions]}
        if isinstance(model, HardModel):
            update["waivers"] = [*model.waivers, *adjustment.waivers]
        elif adjustment.reference is not None:
            update["reference"] = adjustment.reference
        model = model.replace(**update)
    return model
