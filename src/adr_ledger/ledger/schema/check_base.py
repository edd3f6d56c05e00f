"""What the schemas of all check types share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_args

from pydantic import ValidationInfo, model_validator

from adr_ledger.ledger.schema.fields import MissingKey, Model, problems_found_by_type, refuse
from adr_ledger.model.ledger import SpecProblem

# The schema of each type of check, by the type's name. Defining a subclass of CheckModel adds it.
CHECK_MODELS: dict[str, type["CheckModel"]] = {}


class CheckModel(Model):
    # The keys that make it a check, of which it needs one. Empty if it needs none.
    verbs: ClassVar[tuple[str, ...]] = ()
    # As a measure, it may count what would be its findings.
    counts_findings: ClassVar[bool] = False
    needs_scope: ClassVar[bool] = True
    takes_scope: ClassVar[bool] = True
    # Examples exist only in memory, and only some checks can judge files there.
    takes_examples: ClassVar[bool] = True

    if TYPE_CHECKING:
        type: str  # each schema declares it as the Literal of its name

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "type" in cls.model_fields:
            (name,) = get_args(cls.model_fields["type"].annotation)
            CHECK_MODELS[name] = cls

    @classmethod
    def can_measure(cls) -> bool:
        """Return whether a tension may use this type as a measure."""
        return cls.counts_findings or "count" in cls.model_fields

    def problems(self) -> Iterator[SpecProblem]:
        """Yield the keys that do not fit together, each with the reason."""
        yield from ()

    def has(self, field: str) -> bool:
        """Return whether the author gave this field a value other than null or an empty list."""
        return field in self.model_fields_set and getattr(self, field) not in (None, [])

    def is_left_empty(self, field: str) -> bool:
        """Return whether the author wrote this key and gave it nothing."""
        return field in self.model_fields_set and not self.has(field)

    @model_validator(mode="after")
    def _can_fire(self, info: ValidationInfo) -> Self:
        refuse(self.problems())
        refuse(problems_found_by_type(self.model_dump(mode="json"), info))
        return self


def stray_anywhere(check: CheckModel, anywhere: bool) -> Iterator[SpecProblem]:
    """Yield a problem if `anywhere` is set and there is no `require` for it to apply to."""
    if anywhere and not check.has("require"):
        yield ("anywhere",), "goes with `require`"


def as_check(check: CheckModel) -> CheckModel:
    """Validate that these keys can fail, as a hard constraint's check must."""
    if check.has("count"):
        message = "belongs in a tension's measure; a hard constraint forbids, requires or allows"
        refuse([(("count",), message)])
    _require_one_of(check, check.verbs)
    return check


def as_measure(measure: CheckModel) -> CheckModel:
    """Validate that these keys count something, as a tension's measure must."""
    if measure.counts_findings and not measure.has("count"):
        _require_one_of(measure, measure.verbs)
        return measure
    message = "a tension's measure cannot fail, it only counts: write `count`"
    refuse(((verb,), message) for verb in measure.verbs if measure.has(verb))
    _require_one_of(measure, ("count",))
    return measure


def _require_one_of(check: CheckModel, verbs: tuple[str, ...]) -> None:
    if verbs and not any(map(check.has, verbs)):
        choices = " or ".join(f"`{verb}`" for verb in verbs)
        refuse([((), MissingKey(f"needs {choices}, or it could never fire"))])
