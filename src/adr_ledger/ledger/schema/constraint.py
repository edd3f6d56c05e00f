"""The schemas of hard constraints and tensions. What one kind must not say, its type has no field for."""

from collections.abc import Iterator

from adr_ledger.ledger.schema import (
    graph_checks,  # noqa: F401 - importing it adds to CHECK_MODELS
    symbols_check,  # noqa: F401
    values_check,  # noqa: F401
)
from adr_ledger.ledger.schema.base import (
    MissingKey,
    Model,
    Schema,
    Validation,
    nested,
    optional,
    refuse,
    required,
)
from adr_ledger.ledger.schema.checks import CHECK_MODELS, CheckModel, as_check, as_measure
from adr_ledger.ledger.schema.fields import (
    COUNT,
    DATE,
    GLOB,
    NAME,
    NUMBER,
    PATH,
    SWITCH,
    TEXT,
    VERBATIM,
    keyword,
    literal,
    many,
    mapping,
    tagged_by,
)
from adr_ledger.ledger.schema.scopes import SCOPE, ScopeModel
from adr_ledger.model.ledger import CHECK_TYPES, STAGES, UNIT, SpecProblem

_CHECKS = {name: CHECK_MODELS[name] for name in CHECK_TYPES}
_MEASURES = {name: model for name, model in _CHECKS.items() if model.can_measure()}
_CHECK = tagged_by("type", _CHECKS).after(as_check)
_MEASURE = tagged_by("type", _MEASURES).after(as_measure)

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

    paths = required(many(GLOB, may_be_empty=False), "Globs for the files where the rule may be broken.")
    reason = required(TEXT, "Why the rule is not met here.")
    owner = required(TEXT, "Who will put it right.")
    expires = required(DATE, "The last day on which the waiver counts, in UTC.")


class ExampleModel(Model):
    """A file that is added to the project in memory, to try the check on it."""

    path = required(PATH, "A path inside the scope. The file need not exist.")
    text = optional(VERBATIM, "", "The file's content.")


class Examples(Model):
    """Sample files that show on every run that the check still works."""

    may_be_blank = ("bad", "good")

    bad = optional(many(nested(ExampleModel)), [], "Files that must each raise a finding.")
    good = optional(many(nested(ExampleModel)), [], "Files that must raise no finding.")


class RevisionModel(Model):
    """The record of an edit that made a rule weaker."""

    date = required(DATE, "When the rule was loosened.")
    reason = required(TEXT, "Why the rule was loosened.")
    owner = required(TEXT, "Who is responsible for the edit.")


class _ConstraintFields(Model):
    """The keys that hard constraints and tensions share."""

    may_be_blank = ("fix", "tags", "controls", "revisions", "waivers", "examples", "reference")

    id = required(NAME, "A short name that is unique in the ledger.")
    decision = required(NAME, "The id of the decision that it comes from.")
    rule = required(TEXT, "The rule in a sentence.")
    fix = optional(TEXT, None, "Advice that is shown beside each finding.")
    scope = optional(SCOPE, None, "The files that the rule is about.")
    allow_empty = optional(SWITCH, False, "Do not stop the build when there is nothing to examine.")
    applies_if = optional(
        many(GLOB, may_be_empty=False),
        [],
        "Globs. The rule applies only while some file matches one; until then it is `empty`.",
    )
    tags = optional(many(NAME), [], "Labels by which `--only` can select it.")
    stages = optional(
        many(keyword(*STAGES), may_be_empty=False),
        list[str](STAGES),
        "The stages at which `--stage` selects it.",
    )
    controls = optional(many(NAME), [], "The ids of the audit controls that it serves.")
    revisions = optional(many(nested(RevisionModel)), [], "A record of each edit that loosened the rule.")


def _unit_problems(check: CheckModel, scope: ScopeModel | None) -> Iterator[str]:
    """Yield the reasons why a check and its scope's `per` do not go together."""
    if scope and scope.per:
        if not check.takes_units:
            yield f"a `{check.type}` check runs once for its whole scope, and takes no `per`"
    # In a pattern or a command, these characters may be meant as they are.
    elif check.takes_units and check.type not in ("text", "code", "data") and UNIT in repr(check.dump()):
        yield f"`{UNIT}` needs units; add `per` to the scope"


class HardModel(_ConstraintFields):
    """A rule that fails the build when it is broken."""

    refused_keys = _REFUSED_IN_BOTH | dict.fromkeys(
        ("poles", "reference", "tolerance", "min_change"), _NO_POLES
    )

    kind = required(literal("hard"))
    check = optional(_CHECK, None, "How the rule is checked. Without a check, it is `ungated`.")
    examples = optional(nested(Examples), None, "Sample files that show that the check works.")
    waivers = optional(many(nested(WaiverModel)), [], "Temporary exceptions to the rule.")

    def validate(self, validation: Validation) -> None:
        check = self.check
        if not check:
            return
        problems: list[SpecProblem] = [(("check",), each) for each in _unit_problems(check, self.scope)]
        if check.needs_scope and not self.scope:
            message = MissingKey(f"a `{check.type}` check needs a `scope`; `**` means every file")
            problems.append(((), message))
        if self.scope and not check.takes_scope:
            problems.append((("scope",), f"a `{check.type}` check takes no scope"))
        if self.examples and not check.takes_examples:
            problems.append((("examples",), f"a `{check.type}` check cannot judge files held in memory"))
        refuse(problems)


class PoleModel(Model):
    """One side of a tension."""

    refused_keys = _REFUSED_IN_BOTH | {"check": _NEVER_FAILS}

    means = required(TEXT, "What leaning this way looks like.")
    measure = optional(_MEASURE, None, "A check that counts how far the code leans this way.")
    scope = optional(SCOPE, None, "The files to measure, if not the tension's scope.")


class TensionModel(_ConstraintFields):
    """A balance between two approaches. It reports drift, and never fails the build."""

    refused_keys = _REFUSED_IN_BOTH | dict.fromkeys(("check", "waivers", "examples"), _NEVER_FAILS)

    kind = required(literal("tension"))
    poles = required(mapping(NAME, nested(PoleModel)), "The two sides, by name.")
    reference = optional(
        mapping(NAME, COUNT), None, "Each pole's accepted count, from which drift is measured."
    )
    tolerance = optional(NUMBER, 5, "How far the counts may move, in percent, before it is drift.")
    min_change = optional(COUNT, 0, "A total change in the counts below this is never drift.")

    def validate(self, validation: Validation) -> None:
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


class AdjustmentModel(Model):
    """A project's own additions to a policy's constraint. It is written among the constraints."""

    may_be_blank = ("waivers", "revisions")
    refused_keys = dict.fromkeys(
        ("check", "scope", "kind", "stages", "allow_empty", "applies_if", "enabled", "disabled", "status"),
        "only the policy can change that; add a waiver, or set one of its named scopes in the config",
    )

    adjusts = required(NAME, "The constraint's id, such as `acme/no-pickle`.")
    waivers = optional(many(nested(WaiverModel)), [], "This project's exceptions to a hard constraint.")
    revisions = optional(many(nested(RevisionModel)), [], "A record of each edit that loosened the rule.")
    reference = optional(mapping(NAME, COUNT), None, "A tension's counts in this project.")


CONSTRAINT: Schema[HardModel | TensionModel] = tagged_by("kind", {"hard": HardModel, "tension": TensionModel})
ADJUSTMENT = nested(AdjustmentModel)
