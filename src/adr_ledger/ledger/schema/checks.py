"""The base of every check type's schema, and the schemas of all but the checks of the import graph."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from adr_ledger.formats.documents import expected_value
from adr_ledger.ledger.schema.fields import (
    Count,
    GlobText,
    Keyword,
    Many,
    MissingKey,
    Model,
    NameText,
    Number,
    PathText,
    Pattern,
    Text,
    keyword,
    problems_found_by_type,
    refuse,
)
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
    # It can be run once for each unit of a scope with `per`.
    takes_units: ClassVar[bool] = True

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


class Limits(Model):
    """The keys that hold a `count` to a limit in a hard constraint.

    A schema that has `count` also derives from this.
    """

    at_least: Count | None = Field(None, description="The lowest count allowed in the scope or unit.")
    at_most: Count | None = Field(None, description="The highest count allowed in the scope or unit.")


_LIMITS = tuple(Limits.model_fields)


def as_check(check: CheckModel) -> CheckModel:
    """Validate that these keys can fail, as a hard constraint's check must."""
    if check.has("count"):
        refuse(_problems_in_count(check))
    else:
        refuse(((key,), MissingKey("goes with `count`")) for key in _LIMITS if check.has(key))
        _require_one_of(check, check.verbs)
    return check


def _problems_in_count(check: CheckModel) -> Iterator[SpecProblem]:
    least, most = (getattr(check, key, None) for key in _LIMITS)
    if not least and most is None:
        yield (
            ("count",),
            MissingKey("needs `at_least` (1 or more) or `at_most`, or belongs in a tension's measure"),
        )
    elif least and most is not None and least > most:
        yield ("at_least",), "is above `at_most`, so the check could never pass"
    for verb in filter(check.has, check.verbs):
        yield (verb.rstrip("_"),), "cannot go with `count`; write two constraints"


def as_measure(measure: CheckModel) -> CheckModel:
    """Validate that these keys count something, as a tension's measure must."""
    refuse(
        ((key,), "a tension's measure cannot fail, so it has no limit") for key in _LIMITS if measure.has(key)
    )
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


class _SearchCheck(Limits, CheckModel):
    verbs: ClassVar[tuple[str, ...]] = ("forbid", "require")

    if TYPE_CHECKING:
        anywhere: bool  # each schema declares it, with a description of its own

    def problems(self) -> Iterator[SpecProblem]:
        if self.anywhere and not self.has("require"):
            yield ("anywhere",), "goes with `require`"


class TextCheck(_SearchCheck):
    """Searches each file's text with RE2 expressions."""

    type: Literal["text"]
    forbid: Many[Pattern] = Field([], description="Each match is a finding.")
    require: Many[Pattern] = Field([], description="Each file that lacks a match is a finding.")
    count: Many[Pattern] = Field([], description="Count the matches.")
    anywhere: bool = Field(False, description="Let one match anywhere in the scope satisfy `require`.")
    multiline: bool = Field(False, description="Let `\\s` and negated classes match line breaks.")
    outside: Many[Pattern] = Field([], description="Patterns for regions to skip, such as comments.")


class FilesCheck(Limits, CheckModel):
    """Matches the names of files against globs. With no scope, it looks at every file."""

    verbs = ("forbid", "require", "allow", "companion")
    needs_scope = False

    type: Literal["files"]
    forbid: Many[GlobText] = Field([], description="Each file that matches is a finding.")
    require: Many[GlobText] = Field([], description="Each of these must match a file.")
    allow: Many[GlobText] = Field([], description="Each file that matches none of these is a finding.")
    companion: Many[GlobText] = Field(
        [],
        description="A file that must exist for each file in the scope, such as `test_{stem}.py`.",
    )
    under: PathText | None = Field(None, description="The folder that `{dir}` and `{path}` are relative to.")
    count: Many[GlobText] = Field([], description="Count the files that match.")
    anywhere: bool = Field(
        False, exclude=True, description="Has no effect, since one match is always enough."
    )

    def problems(self) -> Iterator[SpecProblem]:
        if self.under and not self.companion:
            yield ("under",), "goes with `companion`"


class SizeCheck(Limits, CheckModel):
    """Limits the length of each file."""

    verbs = ("max_lines", "max_bytes")
    counts_findings = True

    type: Literal["size"]
    max_lines: Count | None = Field(None, description="The most lines that a text file may have.")
    max_bytes: Count | None = Field(None, description="The most bytes that any file may have.")
    count: Keyword[Literal["lines", "bytes"]] | None = Field(
        None, description="What to add up over the scope."
    )


def _command_line(value: Any) -> str | list[str]:
    if isinstance(value, str) and value.strip():
        return str(value)
    if isinstance(value, list) and value and all(isinstance(word, str) for word in value) and value[0]:
        return [str(word) for word in value]
    raise ValueError("expected a list of words, or one string for the shell")


class CommandCheck(CheckModel):
    """Runs a program and judges its exit status. As a measure, it takes the number that is printed."""

    counts_findings = True
    takes_examples = False
    takes_units = False

    type: Literal["command"]
    run: Annotated[
        Any, PlainValidator(_command_line, json_schema_input_type=str | bool | list[str | float | bool])
    ] = Field(description="A list of words, or one string for the shell. It runs in the root.")
    evidence: Pattern | None = Field(
        None, description="A pattern that the output must match for a pass to count."
    )
    timeout: Number = Field(600, description="How many seconds the command may run.")
    violated_on: Many[Annotated[int, Field(ge=1, le=255)]] = Field(
        [], description="The exit statuses that mean `violated`. Any other failure is `unevaluable`."
    )
    output: Keyword[Literal["text", "sarif"]] = Field(
        "text", description="What the command prints. Each result in SARIF is a finding."
    )

    def problems(self) -> Iterator[SpecProblem]:
        if self.timeout == 0:
            yield ("timeout",), "must be above 0"
        if self.is_left_empty("violated_on"):
            yield ("violated_on",), "is empty, so nothing would be a violation"


class ChangesCheck(CheckModel):
    """Judges which paths differ from `--base`. It is skipped in a run that has no base."""

    verbs = ("forbid", "allow", "companion")
    needs_scope = False
    takes_examples = False

    type: Literal["changes"]
    forbid: Many[GlobText] = Field([], description="Each changed path that matches is a finding.")
    allow: Many[GlobText] = Field(
        [], description="Each changed path that matches none of these is a finding."
    )
    companion: Many[GlobText] = Field(
        [],
        description="A file that must change when the scope does. It may use `{stem}` and the like.",
    )
    under: PathText | None = Field(None, description="The folder that `{dir}` and `{path}` are relative to.")

    def problems(self) -> Iterator[SpecProblem]:
        if self.under and not self.companion:
            yield ("under",), "goes with `companion`"


class ReviewCheck(CheckModel):
    """Requires a reviewer's signed statement about exactly the files in the scope."""

    takes_examples = False
    takes_units = False

    type: Literal["review"]
    by: Keyword[NameText] = Field(description="The role that the reviewer's key must have in the trust file.")


class GuidesCheck(CheckModel):
    """Requires that the guides which `adr guide` writes are up to date. It has no further keys."""

    needs_scope = False
    takes_scope = False
    takes_examples = False

    type: Literal["guides"]


class DependenciesCheck(_SearchCheck):
    """Judges the packages and projects that manifests declare. With no scope, it reads every manifest."""

    verbs = ("forbid", "require", "allow")
    needs_scope = False

    type: Literal["dependencies"]
    forbid: Many[Text] = Field([], description="Each declaration of one of these packages is a finding.")
    require: Many[Text] = Field([], description="Each manifest that lacks one of these is a finding.")
    allow: Many[Text] = Field([], description="Each declaration of anything else is a finding.")
    count: Many[Text] = Field([], description="Count the declarations of these.")
    anywhere: bool = Field(False, description="Let one manifest in the scope satisfy `require`.")
    groups: Many[Keyword[Text]] = Field(
        [],
        description="Look only at these groups of dependencies, such as `runtime` or `dev`.",
    )

    def problems(self) -> Iterator[SpecProblem]:
        yield from super().problems()
        if "*" in self.allow:
            yield ("allow",), "`*` allows everything, so this could never fire"


_Position = Annotated[int, Field(ge=0, le=2**31 - 1)]

# Which member of a union was meant is plain from its shape, so only that member's mistakes are told.
_BY_SHAPE = Discriminator(lambda value: "<mapping>" if isinstance(value, dict | Model) else "<text>")
_TEXT, _MAPPING = Tag("<text>"), Tag("<mapping>")
_Formula = Annotated[Text, BeforeValidator(lambda value: str(value) if isinstance(value, int) else value)]


class PatternObjectModel(Model):
    context: Text
    selector: Text | None = None
    strictness: Keyword[Literal["cst", "smart", "ast", "relaxed", "signature", "template"]] | None = None


class PointModel(Model):
    line: _Position
    column: _Position


class RangeModel(Model):
    start: PointModel
    end: PointModel


class NthChildModel(Model):
    position: _Formula
    reverse: bool = False
    of_rule: "RuleModel | None" = Field(None, alias="ofRule")


_PatternText = Annotated[Text, _TEXT]
_NthChild = Annotated[_Formula, _TEXT] | Annotated[NthChildModel, _MAPPING]


class _Matchers(Model):
    pattern: Annotated[_PatternText | Annotated[PatternObjectModel, _MAPPING], _BY_SHAPE] | None = None
    kind: Text | None = None
    regex: Pattern | None = None
    nth_child: Annotated[_NthChild, _BY_SHAPE] | None = Field(None, alias="nthChild")
    range: RangeModel | None = None
    inside: "RelationModel | None" = None
    has: "RelationModel | None" = None
    precedes: "RelationModel | None" = None
    follows: "RelationModel | None" = None
    all: "Many[RuleModel]" = Field([], min_length=1)
    any: "Many[RuleModel]" = Field([], min_length=1)
    not_: "RuleModel | None" = Field(None, alias="not")
    matches: Text | None = None

    @property
    def has_a_matcher(self) -> bool:
        return any(getattr(self, name) for name in _Matchers.model_fields)


class RuleModel(_Matchers):
    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"pattern": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.has_a_matcher:
            refuse([((), MissingKey("needs a `pattern`, a `kind`, a `regex` or another rule"))])
        return self


_Stop = Annotated[Literal["neighbor", "end"], BeforeValidator(keyword), _TEXT]


class RelationModel(RuleModel):
    stop_by: Annotated[_Stop | Annotated[RuleModel, _MAPPING], _BY_SHAPE] | None = Field(None, alias="stopBy")
    field: Text | None = None


class WholeRule(_Matchers):
    """A rule, bare or under `rule`, with what it refers to."""

    refused_keys = {
        **dict.fromkeys(("id", "message", "note", "severity", "fix"), "the constraint says that"),
        **dict.fromkeys(("files", "ignores"), "the constraint's `scope` says that"),
        **dict.fromkeys(("transform", "rewriters"), "a check rewrites nothing"),
        "language": "it goes beside `type`",
    }

    rule: RuleModel | None = None
    constraints: dict[str, RuleModel] = {}
    utils: dict[str, RuleModel] = {}

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if self.has_a_matcher == bool(self.rule):
            raise ValueError("expected either `rule` or a rule's own keys, such as `pattern` and `kind`")
        return self


def _pattern_or_rule(value: Any, info: ValidationInfo) -> str | dict[str, Any]:
    if isinstance(value, dict):
        rule = WholeRule.model_validate(value, context=info.context)
        return rule.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, str) and value.strip():
        return str(value).strip()
    raise ValueError("expected a pattern or an ast-grep rule; put a pattern with brackets in quotes")


CodePatternField = Annotated[
    Any, PlainValidator(_pattern_or_rule), WithJsonSchema({"type": ["string", "number", "boolean", "object"]})
]
LanguageName = Keyword[Text]


class CodeCheck(_SearchCheck):
    """Searches syntax trees with ast-grep patterns or rules, so comments and strings never match."""

    type: Literal["code"]
    language: LanguageName = Field(description="The language of the patterns and of the files to read.")
    forbid: Many[CodePatternField] = Field([], description="Each match is a finding.")
    require: Many[CodePatternField] = Field([], description="Each file that lacks a match is a finding.")
    count: Many[CodePatternField] = Field([], description="Count the matches.")
    anywhere: bool = Field(False, description="Let one match anywhere in the scope satisfy `require`.")


Expected = Annotated[Any, AfterValidator(expected_value)]
DataFormat = Keyword[Literal["json", "yaml", "toml", "xml", "hcl"]]

_VALUE_TESTS = ("equals", "one_of", "contains", "matches", "not_matches", "min", "max", "same_as")


class SameAs(Model):
    """The value that `same_as` compares with in a `data` check."""

    path: PathText = Field(description="The other file.")
    query: Text = Field(description="The JSONPath of the value in it.")


class DataCheck(Limits, CheckModel):
    """Tests the values that a JSONPath selects in JSON, YAML, TOML, XML or Terraform."""

    verbs = ("query", "schema_")
    counts_findings = True

    type: Literal["data"]
    query: Text | None = Field(
        None, description="The JSONPath of the values to test. It must select something."
    )
    equals: Expected = Field(None, description="Each selected value must be this.")
    one_of: Many[Expected] = Field([], description="Each selected value must be one of these.")
    contains: Many[Expected] = Field([], description="Each selected list, mapping or text must hold these.")
    matches: Many[Pattern] = Field([], description="Each selected value must match these RE2 expressions.")
    not_matches: Many[Pattern] = Field([], description="No selected value may match any of these.")
    min: Expected = Field(None, description="The lowest number or version allowed.")
    max: Expected = Field(None, description="The highest number or version allowed.")
    same_as: SameAs | None = Field(None, description="Each selected value must equal one in another file.")
    absent: bool = Field(False, description="Each selected value is a finding.")
    optional: bool = Field(False, description="Let a file pass if the query selects nothing in it.")
    schema_: PathText | None = Field(
        None, alias="schema", description="The path of a JSON Schema that the data must fit."
    )
    format: DataFormat | None = Field(None, description="How to read the files, if their names do not tell.")
    count: Text | None = Field(None, description="Count the values that this JSONPath selects.")

    def problems(self) -> Iterator[SpecProblem]:
        tests = [key for key in _VALUE_TESTS if self.has(key)]
        if not self.query:
            for key in filter(self.has, (*tests, "absent", "optional")):
                yield (key,), MissingKey("needs a `query`")
        if self.absent:
            for key in tests:
                yield (key,), "cannot go with `absent`"
            if self.optional:
                yield ("optional",), "cannot go with `absent`"
            if self.schema_:
                yield ("schema",), "cannot go with `absent`"
        elif self.optional and not tests and not self.schema_:
            yield ("optional",), "with nothing to test, the check could never fire"
        for key in filter(self.is_left_empty, ("one_of", "contains", "matches", "not_matches")):
            yield (key,), "is empty"
