"""The schemas of hard constraints and tensions. What one kind must not say, its type has no field for."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from adr_ledger.ledger.schema import (
    graph_checks,  # noqa: F401 - importing it adds to CHECK_MODELS
    symbols_check,  # noqa: F401
    values_check,  # noqa: F401
)
from adr_ledger.ledger.schema.checks import (
    CHECK_MODELS,
    CheckModel,
    as_check,
    as_measure,
)
from adr_ledger.ledger.schema.fields import (
    Count,
    Date,
    GlobText,
    Keyword,
    Many,
    MissingKey,
    Model,
    NameText,
    Number,
    PathText,
    Text,
    Verbatim,
    refuse,
    tagged_by,
)
from adr_ledger.ledger.schema.scopes import ScopeField, ScopeModel
from adr_ledger.model.ledger import CHECK_TYPES, STAGES, UNIT, SpecProblem, Stage

if TYPE_CHECKING:
    _AnyCheck = CheckModel
    _AnyMeasure = CheckModel
else:
    _REGISTERED = [CHECK_MODELS[name] for name in CHECK_TYPES]
    _AnyCheck = reduce(or_, _REGISTERED)
    _AnyMeasure = reduce(or_, [model for model in _REGISTERED if model.can_measure()])

Check = Annotated[_AnyCheck, Field(discriminator="type"), tagged_by("type"), AfterValidator(as_check)]
Measure = Annotated[_AnyMeasure, Field(discriminator="type"), tagged_by("type"), AfterValidator(as_measure)]


_NOT_CHOSEN = (
    "no author chooses that: a hard constraint stops the build when it is violated, "
    "and a tension only reports drift. The directive follows from `kind` and the verdict"
)
_NEVER_FAILS = "a tension can never fail, so it has `poles` with measures; to fail the build use `kind: hard`"
_NO_POLES = "a hard constraint passes or fails by its `check`; to watch a balance use `kind: tension`"
_REFUSED_IN_BOTH = dict.fromkeys(("severity", "directive", "level"), _NOT_CHOSEN) | dict.fromkeys(
    ("enabled", "disabled", "status"), "a constraint is in force while its decision is accepted"
)


class WaiverModel(Model):
    """Covers the findings under its paths through the day it expires (UTC)."""

    paths: Many[GlobText] = Field(min_length=1, description="Globs.")
    reason: Text = Field(description="Why the rule is not met here.")
    owner: Text = Field(description="Who will put it right.")
    expires: Date = Field(description="The last day on which it counts.")


class ExampleModel(Model):
    """A file laid over the real tree, in memory."""

    path: PathText = Field(description="Inside the scope; it need not exist.")
    text: Verbatim = Field("", description="Its content.")


class Examples(Model):
    """Proof that the check is not blind."""

    may_be_blank = ("bad", "good")

    bad: Many[ExampleModel] = Field([], description="Each must raise a finding.")
    good: Many[ExampleModel] = Field([], description="None may raise a finding.")


class RevisionModel(Model):
    """The record of a loosening."""

    date: Date = Field(description="When it was loosened.")
    reason: Text = Field(description="Why.")
    owner: Text = Field(description="Who answers for it.")


class _ConstraintFields(Model):
    may_be_blank = ("fix", "tags", "controls", "revisions", "waivers", "examples", "reference")

    id: NameText = Field(description="Any short name, kept as typed.")
    decision: NameText = Field(description="The id of the decision that it comes from.")
    rule: Text = Field(description="The rule in a sentence.")
    fix: Text | None = Field(None, description="Shown beside each finding.")
    scope: ScopeField | None = Field(None, description="A glob, a list of them, or include and exclude.")
    allow_empty: bool = Field(False, description="It is meant to stand guard even over nothing.")
    applies_if: Many[GlobText] = Field(
        [], min_length=1, description="Globs. In a project where no file matches one, it is `empty`."
    )
    tags: Many[NameText] = Field([], description="`--only` takes a tag.")
    stages: Many[Keyword[Stage]] = Field(
        list(STAGES), min_length=1, description="The stages at which `--stage` chooses it."
    )
    controls: Many[NameText] = Field([], description="An auditor's control ids.")
    revisions: Many[RevisionModel] = Field([], description="A new entry records a loosening.")


def _unit_problems(check: CheckModel, scope: ScopeModel | None) -> Iterator[str]:
    """Yield the reasons why a check and its scope's `per` do not go together."""
    if scope and scope.per:
        if not check.takes_units:
            yield f"a `{check.type}` check runs once for its whole scope, and takes no `per`"
    # In a pattern or a command, these characters may be meant as they are.
    elif check.takes_units and check.type not in ("text", "code", "data") and UNIT in repr(check):
        yield f"`{UNIT}` needs units; add `per` to the scope"


class HardModel(_ConstraintFields):
    """A rule that fails the build when it is broken."""

    refused_keys = _REFUSED_IN_BOTH | dict.fromkeys(
        ("poles", "reference", "tolerance", "min_change"), _NO_POLES
    )

    kind: Literal["hard"]
    check: Check | None = Field(None, description="Leave it out and the constraint is ungated.")
    examples: Examples | None = Field(None, description="Proof that the check is not blind.")
    waivers: Many[WaiverModel] = Field([], description="Exceptions, each with an owner and an end.")

    @model_validator(mode="after")
    def _fits_its_check(self) -> Self:
        check = self.check
        if not check:
            return self
        problems: list[SpecProblem] = [(("check",), each) for each in _unit_problems(check, self.scope)]
        if check.needs_scope and not self.scope:
            message = MissingKey(f"a `{check.type}` check needs a `scope`; `**` means every file")
            problems.append(((), message))
        if self.scope and not check.takes_scope:
            problems.append((("scope",), f"a `{check.type}` check takes no scope"))
        if self.examples and not check.takes_examples:
            problems.append((("examples",), f"a `{check.type}` check cannot judge files held in memory"))
        refuse(problems)
        return self


class PoleModel(Model):
    """One side of a tension."""

    refused_keys = _REFUSED_IN_BOTH | {"check": _NEVER_FAILS}

    means: Text = Field(description="What leaning this way looks like.")
    measure: Measure | None = Field(None, description="What to count.")
    scope: ScopeField | None = Field(None, description="In place of the tension's scope.")


class TensionModel(_ConstraintFields):
    """Two poles held open on purpose. It reports drift and direction, and can never fail."""

    refused_keys = _REFUSED_IN_BOTH | dict.fromkeys(("check", "waivers", "examples"), _NEVER_FAILS)

    kind: Literal["tension"]
    poles: dict[NameText, PoleModel] = Field(description="Exactly two; one or both have a measure.")
    reference: dict[NameText, Count] | None = Field(None, description="The counts last accepted.")
    tolerance: Number = Field(5, description="Percent of movement that is not yet drift.")
    min_change: Count = Field(0, description="A move of fewer than this many is not drift.")

    @model_validator(mode="after")
    def _fits_its_poles(self) -> Self:
        problems: list[SpecProblem] = []
        if len(self.poles) != 2:
            problems.append((("poles",), f"a tension has exactly two poles, not {len(self.poles)}"))
        for name, pole in self.poles.items():
            if pole.measure:
                messages = _unit_problems(pole.measure, pole.scope or self.scope)
                problems += [(("poles", name), each) for each in messages]
            if pole.measure and pole.measure.needs_scope and not (pole.scope or self.scope):
                message = MissingKey("a measure needs a `scope`, on the tension or on its pole")
                problems.append((("poles", name), message))
        measured = [name for name, pole in self.poles.items() if pole.measure]
        if self.reference and set(self.reference) != set(measured):
            wanted = " and ".join(f"`{name}`" for name in measured) or "none has one"
            problems.append((("reference",), f"expected a count for each pole that has a measure: {wanted}"))
        refuse(problems)
        return self


class AdjustmentModel(Model):
    """What a project adds to a constraint of a policy that it extends. It stands among the constraints."""

    may_be_blank = ("waivers", "revisions")
    refused_keys = dict.fromkeys(
        ("check", "scope", "kind", "stages", "allow_empty", "applies_if", "enabled", "disabled", "status"),
        "only the policy can change that; add a waiver, or set one of its named scopes in the config",
    )

    adjusts: NameText = Field(description="The constraint's id, such as `acme/no-pickle`.")
    waivers: Many[WaiverModel] = Field([], description="This project's exceptions to a hard constraint.")
    revisions: Many[RevisionModel] = Field([], description="A new entry records a loosening.")
    reference: dict[NameText, Count] | None = Field(None, description="A tension's counts in this project.")


ConstraintModel = Annotated[HardModel | TensionModel, Field(discriminator="kind"), tagged_by("kind")]
