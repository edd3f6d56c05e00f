"""What the schemas of all check types share."""

from typing import ClassVar, Self

from pydantic import ValidationInfo, model_validator

from adr_ledger.ledger.schema.fields import MissingKey, Model, problems_found_by_type, refuse
from adr_ledger.model.ledger import SpecProblem


class CheckModel(Model):
    # The keys that make it a check, of which it needs one. Empty if it needs none.
    verbs: ClassVar[tuple[str, ...]] = ()
    # As a measure, it may count what would be its findings.
    counts_findings: ClassVar[bool] = False
    needs_scope: ClassVar[bool] = True
    takes_scope: ClassVar[bool] = True
    # Examples exist only in memory, and only some checks can judge files there.
    takes_examples: ClassVar[bool] = True

    def flaws(self) -> list[SpecProblem]:
        """Keys that do not fit together."""
        return []

    def stray_anywhere(self) -> list[SpecProblem]:
        is_stray = getattr(self, "anywhere", False) and not self.has("require")
        return [(("anywhere",), "goes with `require`")] if is_stray else []

    def has(self, key: str) -> bool:
        value = getattr(self, key, None)
        return key in self.model_fields_set and value is not None and value != []

    @model_validator(mode="after")
    def _can_fire(self, info: ValidationInfo) -> Self:
        refuse(self.flaws())
        refuse(problems_found_by_type(self.model_dump(mode="json"), info))
        return self


def as_check(check: CheckModel) -> CheckModel:
    if check.has("count"):
        refuse(
            [(("count",), "belongs in a tension's measure; a hard constraint forbids, requires or allows")]
        )
    _needs_a_verb(check, check.verbs)
    return check


def as_measure(measure: CheckModel) -> CheckModel:
    given = [verb for verb in measure.verbs if measure.has(verb)]
    if measure.counts_findings and not measure.has("count"):
        _needs_a_verb(measure, measure.verbs)
        return measure
    refuse(((verb,), "a tension's measure cannot fail, it only counts: write `count`") for verb in given)
    _needs_a_verb(measure, ("count",))
    return measure


def _needs_a_verb(check: CheckModel, verbs: tuple[str, ...]) -> None:
    if verbs and not any(map(check.has, verbs)):
        choices = " or ".join(f"`{verb}`" for verb in verbs)
        refuse([((), MissingKey(f"needs {choices}, or it could never fire"))])
