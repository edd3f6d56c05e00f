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
    """A temporary exception. It excuses the findings under its paths until it expires."""

    paths: Many[GlobText] = Field(
        min_length=1, description="Globs for the files where the rule may be broken."
    )
    reason: Text = Field(description="Why the rule is not met here.")
    owner: Text = Field(description="Who will put it right.")
    expires: Date = Field(description="The last day on which the waiver counts, in UTC.")


class ExampleModel(Model):
    """A file that is added to the project in memory, to try the check on it."""

    path: PathText = Field(description="A path inside the scope. The file need not exist.")
    text: Verbatim = Field("", description="The file's content.")


class Examples(Model):
    """Sample files that show on every run that the check still works."""

    may_be_blank = ("bad", "good")

    bad: Many[ExampleModel] = Field([], description="Files that must each raise a finding.")
    good: Many[ExampleModel] = Field([], description="Files that must raise no finding.")


class RevisionModel(Model):
    """The record of an edit that made a rule weaker."""

    date: Date = Field(description="When the rule was loosened.")
    reason: Text = Field(description="Why the rule was loosened.")
    owner: Text = Field(description="Who is responsible for the edit.")


class _ConstraintFields(Model):
    """The keys that hard constraints and tensions share."""

    may_be_blank = ("fix", "tags", "controls", "revisions", "waivers", "examples", "reference")

    id: NameText = Field(description="A short name that is unique in the ledger.")
    decision: NameText = Field(description="The id of the decision that it comes from.")
    rule: Text = Field(description="The rule in a sentence.")
    fix: Text | None = Field(None, description="Advice that is shown beside each finding.")
    scope: ScopeField | None = Field(None, description="The files that the rule is about.")
    allow_empty: bool = Field(False, description="Do not stop the build when there is nothing to examine.")
    applies_if: Many[GlobText] = Field(
        [],
        min_length=1,
        description="Globs. The rule applies only while some file matches one; until then it is `empty`.",
    )
    tags: Many[NameText] = Field([], description="Labels by which `--only` can select it.")
    stages: Many[Keyword[Stage]] = Field(
        list(STAGES), min_length=1, description="The stages at which `--stage` selects it."
    )
    controls: Many[NameText] = Field([], description="The ids of the audit controls that it serves.")
    revisions: Many[RevisionModel] = Field([], description="A record of each edit that loosened the rule.")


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
    check: Check | None = Field(
        None, description="How the rule is checked. Without a check, it is `ungated`."
    )
    examples: Examples | None = Field(None, description="Sample files that show that the check works.")
    waivers: Many[WaiverModel] = Field([], description="Temporary exceptions to the rule.")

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
    measure: Measure | None = Field(None, description="A check that counts how far the code leans this way.")
    scope: ScopeField | None = Field(None, description="The files to measure, if not the tension's scope.")


class TensionModel(_ConstraintFields):
    """A balance between two approaches. It reports drift, and never fails the build."""

    refused_keys = _REFUSED_IN_BOTH | dict.fromkeys(("check", "waivers", "examples"), _NEVER_FAILS)

    kind: Literal["tension"]
    poles: dict[NameText, PoleModel] = Field(description="The two sides, by name.")
    reference: dict[NameText, Count] | None = Field(
        None, description="Each pole's accepted count, from which drift is measured."
    )
    tolerance: Number = Field(5, description="How far the counts may move, in percent, before it is drift.")
    min_change: Count = Field(0, description="A total change in the counts below this is never drift.")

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
    """A project's own additions to a policy's constraint. It is written among the constraints."""

    may_be_blank = ("waivers", "revisions")
    refused_keys = dict.fromkeys(
        ("check", "scope", "kind", "stages", "allow_empty", "applies_if", "enabled", "disabled", "status"),
        "only the policy can change that; add a waiver, or set one of its named scopes in the config",
    )

    adjusts: NameText = Field(description="The constraint's id, such as `acme/no-pickle`.")
    waivers: Many[WaiverModel] = Field([], description="This project's exceptions to a hard constraint.")
    revisions: Many[RevisionModel] = Field([], description="A record of each edit that loosened the rule.")
    reference: dict[NameText, Count] | None = Field(None, description="A tension's counts in this project.")


ConstraintModel = Annotated[HardModel | TensionModel, Field(discriminator="kind"), tagged_by("kind")]
