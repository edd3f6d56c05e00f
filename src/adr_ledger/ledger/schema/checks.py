"""The base of every check type's schema, and the schemas of all but the checks of the import graph."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pydantic_core import core_schema

from adr_ledger.formats.documents import expected_value
from adr_ledger.ledger.schema.base import (
    Key,
    MissingKey,
    Model,
    Schema,
    Validation,
    nested,
    optional,
    refuse,
    required,
)
from adr_ledger.ledger.schema.fields import (
    ANY,
    COUNT,
    GLOB,
    NAME,
    NUMBER,
    PATH,
    PATTERN,
    STRING,
    SWITCH,
    TEXT,
    any_case,
    any_of,
    keyword,
    literal,
    many,
    mapping,
    problems_found_by_type,
    text_or_mapping,
    whole_number,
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

    type: Key[str]  # each schema declares it as the `literal` of its name

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "type" in cls.declared:
            (name,) = cls.declared["type"].schema.core["expected"]
            CHECK_MODELS[name] = cls

    @classmethod
    def can_measure(cls) -> bool:
        """Return whether a tension may use this type as a measure."""
        return cls.counts_findings or "count" in cls.declared

    def problems(self) -> Iterator[SpecProblem]:
        """Yield the keys that do not fit together, each with the reason."""
        yield from ()

    def has(self, field: str) -> bool:
        """Return whether the author gave this field a value other than null or an empty list."""
        return self.is_given(field) and getattr(self, field) not in (None, [])

    def is_left_empty(self, field: str) -> bool:
        """Return whether the author wrote this key and gave it nothing."""
        return self.is_given(field) and not self.has(field)

    def validate(self, validation: Validation) -> None:
        refuse(self.problems())
        refuse(problems_found_by_type(self.dump(), validation))


class Limits(Model):
    """The keys that hold a `count` to a limit in a hard constraint.

    A schema that has `count` also derives from this.
    """

    at_least = optional(COUNT, None, "The lowest count allowed in the scope or unit.")
    at_most = optional(COUNT, None, "The highest count allowed in the scope or unit.")


_LIMITS = tuple(Limits.declared)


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

    anywhere: Key[bool]  # each schema declares it, with a description of its own

    def problems(self) -> Iterator[SpecProblem]:
        if self.anywhere and not self.has("require"):
            yield ("anywhere",), "goes with `require`"


class TextCheck(_SearchCheck):
    """Searches each file's text with RE2 expressions."""

    type = required(literal("text"))
    forbid = optional(many(PATTERN), [], "Each match is a finding.")
    require = optional(many(PATTERN), [], "Each file that lacks a match is a finding.")
    count = optional(many(PATTERN), [], "Count the matches.")
    anywhere = optional(SWITCH, False, "Let one match anywhere in the scope satisfy `require`.")
    multiline = optional(SWITCH, False, "Let `\\s` and negated classes match line breaks.")
    outside = optional(many(PATTERN), [], "Patterns for regions to skip, such as comments.")


class FilesCheck(Limits, CheckModel):
    """Matches the names of files against globs. With no scope, it looks at every file."""

    verbs = ("forbid", "require", "allow", "companion")
    needs_scope = False

    type = required(literal("files"))
    forbid = optional(many(GLOB), [], "Each file that matches is a finding.")
    require = optional(many(GLOB), [], "Each of these must match a file.")
    allow = optional(many(GLOB), [], "Each file that matches none of these is a finding.")
    companion = optional(
        many(GLOB), [], "A file that must exist for each file in the scope, such as `test_{stem}.py`."
    )
    under = optional(PATH, None, "The folder that `{dir}` and `{path}` are relative to.")
    count = optional(many(GLOB), [], "Count the files that match.")
    anywhere = optional(SWITCH, False, "Has no effect, since one match is always enough.", is_dumped=False)

    def problems(self) -> Iterator[SpecProblem]:
        if self.under and not self.companion:
            yield ("under",), "goes with `companion`"


class SizeCheck(Limits, CheckModel):
    """Limits the length of each file."""

    verbs = ("max_lines", "max_bytes")
    counts_findings = True

    type = required(literal("size"))
    max_lines = optional(COUNT, None, "The most lines that a text file may have.")
    max_bytes = optional(COUNT, None, "The most bytes that any file may have.")
    count = optional(keyword("lines", "bytes"), None, "What to add up over the scope.")


def _command_line(value: Any) -> str | list[str]:
    if isinstance(value, str) and value.strip():
        return str(value)
    if isinstance(value, list) and value and all(isinstance(word, str) for word in value) and value[0]:
        return [str(word) for word in value]
    raise ValueError("expected a list of words, or one string for the shell")


_WORD = any_of(STRING.json, {"type": "number"}, SWITCH.json)
_COMMAND_LINE = ANY.after(_command_line).shown_as(
    any_of(STRING.json, SWITCH.json, {"type": "array", "items": _WORD})
)


class CommandCheck(CheckModel):
    """Runs a program and judges its exit status. As a measure, it takes the number that is printed."""

    counts_findings = True
    takes_examples = False
    takes_units = False

    type = required(literal("command"))
    run = required(_COMMAND_LINE, "A list of words, or one string for the shell. It runs in the root.")
    evidence = optional(PATTERN, None, "A pattern that the output must match for a pass to count.")
    timeout = optional(NUMBER, 600, "How many seconds the command may run.")
    violated_on = optional(
        many(whole_number(1, 255)),
        [],
        "The exit statuses that mean `violated`. Any other failure is `unevaluable`.",
    )
    output = optional(
        keyword("text", "sarif"), "text", "What the command prints. Each result in SARIF is a finding."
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

    type = required(literal("changes"))
    forbid = optional(many(GLOB), [], "Each changed path that matches is a finding.")
    allow = optional(many(GLOB), [], "Each changed path that matches none of these is a finding.")
    companion = optional(
        many(GLOB), [], "A file that must change when the scope does. It may use `{stem}` and the like."
    )
    under = optional(PATH, None, "The folder that `{dir}` and `{path}` are relative to.")

    def problems(self) -> Iterator[SpecProblem]:
        if self.under and not self.companion:
            yield ("under",), "goes with `companion`"


class ReviewCheck(CheckModel):
    """Requires a reviewer's signed statement about exactly the files in the scope."""

    takes_examples = False
    takes_units = False

    type = required(literal("review"))
    by = required(any_case(NAME), "The role that the reviewer's key must have in the trust file.")


class GuidesCheck(CheckModel):
    """Requires that the guides which `adr guide` writes are up to date. It has no further keys."""

    needs_scope = False
    takes_scope = False
    takes_examples = False

    type = required(literal("guides"))


class DependenciesCheck(_SearchCheck):
    """Judges the packages and projects that manifests declare. With no scope, it reads every manifest."""

    verbs = ("forbid", "require", "allow")
    needs_scope = False

    type = required(literal("dependencies"))
    forbid = optional(many(TEXT), [], "Each declaration of one of these packages is a finding.")
    require = optional(many(TEXT), [], "Each manifest that lacks one of these is a finding.")
    allow = optional(many(TEXT), [], "Each declaration of anything else is a finding.")
    count = optional(many(TEXT), [], "Count the declarations of these.")
    anywhere = optional(SWITCH, False, "Let one manifest in the scope satisfy `require`.")
    groups = optional(
        many(any_case(TEXT)), [], "Look only at these groups of dependencies, such as `runtime` or `dev`."
    )

    def problems(self) -> Iterator[SpecProblem]:
        yield from super().problems()
        if "*" in self.allow:
            yield ("allow",), "`*` allows everything, so this could never fire"


_POSITION = whole_number(0, 2**31 - 1)
_FORMULA = TEXT.before(lambda value: str(value) if isinstance(value, int) else value)
_RULE: Schema["RuleModel"] = nested("RuleModel")
_RELATION: Schema["RelationModel"] = nested("RelationModel")


class PatternObjectModel(Model):
    context = required(TEXT)
    selector = optional(TEXT, None)
    strictness = optional(keyword("cst", "smart", "ast", "relaxed", "signature", "template"), None)


class PointModel(Model):
    line = required(_POSITION)
    column = required(_POSITION)


class RangeModel(Model):
    start = required(nested(PointModel))
    end = required(nested(PointModel))


class NthChildModel(Model):
    position = required(_FORMULA)
    reverse = optional(SWITCH, False)
    of_rule = optional(_RULE, None, name="ofRule")


class _Matchers(Model):
    pattern = optional(text_or_mapping(TEXT, nested(PatternObjectModel)), None)
    kind = optional(TEXT, None)
    regex = optional(PATTERN, None)
    nth_child = optional(text_or_mapping(_FORMULA, nested(NthChildModel)), None, name="nthChild")
    range = optional(nested(RangeModel), None)
    inside = optional(_RELATION, None)
    has = optional(_RELATION, None)
    precedes = optional(_RELATION, None)
    follows = optional(_RELATION, None)
    all = optional(many(_RULE, may_be_empty=False), [])
    any = optional(many(_RULE, may_be_empty=False), [])
    not_ = optional(_RULE, None)
    matches = optional(TEXT, None)

    @property
    def has_a_matcher(self) -> bool:
        return any(getattr(self, key.attribute) for key in _Matchers.declared.values())


class RuleModel(_Matchers):
    @classmethod
    def prepare(cls, value: Any) -> Any:
        return {"pattern": value} if isinstance(value, str) else value

    def validate(self, validation: Validation) -> None:
        if not self.has_a_matcher:
            refuse([((), MissingKey("needs a `pattern`, a `kind`, a `regex` or another rule"))])


class RelationModel(RuleModel):
    stop_by = optional(text_or_mapping(keyword("neighbor", "end"), _RULE), None, name="stopBy")
    field = optional(TEXT, None)


class WholeRule(_Matchers):
    """A rule, bare or under `rule`, with what it refers to."""

    refused_keys = {
        **dict.fromkeys(("id", "message", "note", "severity", "fix"), "the constraint says that"),
        **dict.fromkeys(("files", "ignores"), "the constraint's `scope` says that"),
        **dict.fromkeys(("transform", "rewriters"), "a check rewrites nothing"),
        "language": "it goes beside `type`",
    }

    rule = optional(_RULE, None)
    constraints = optional(mapping(STRING, _RULE), {})
    utils = optional(mapping(STRING, _RULE), {})

    def validate(self, validation: Validation) -> None:
        if self.has_a_matcher == bool(self.rule):
            raise ValueError("expected either `rule` or a rule's own keys, such as `pattern` and `kind`")


_WHOLE_RULE = nested(WholeRule)


def _pattern_or_rule(value: Any, info: Any) -> str | dict[str, Any]:
    if isinstance(value, dict):
        return _WHOLE_RULE.validate(value, info.context).dump(defaults=False)
    if isinstance(value, str) and value.strip():
        return str(value).strip()
    raise ValueError("expected a pattern or an ast-grep rule; put a pattern with brackets in quotes")


CODE_PATTERN: Schema[str | dict[str, Any]] = Schema(
    core_schema.with_info_plain_validator_function(_pattern_or_rule),
    {"type": ["string", "number", "boolean", "object"]},
)
LANGUAGE = any_case(TEXT)


class CodeCheck(_SearchCheck):
    """Searches syntax trees with ast-grep patterns or rules, so comments and strings never match."""

    type = required(literal("code"))
    language = required(LANGUAGE, "The language of the patterns and of the files to read.")
    forbid = optional(many(CODE_PATTERN), [], "Each match is a finding.")
    require = optional(many(CODE_PATTERN), [], "Each file that lacks a match is a finding.")
    count = optional(many(CODE_PATTERN), [], "Count the matches.")
    anywhere = optional(SWITCH, False, "Let one match anywhere in the scope satisfy `require`.")


EXPECTED = ANY.after(expected_value)
DATA_FORMAT = keyword("json", "yaml", "toml", "xml", "hcl")

_VALUE_TESTS = ("equals", "one_of", "contains", "matches", "not_matches", "min", "max", "same_as")


class SameAs(Model):
    """The value that `same_as` compares with in a `data` check."""

    path = required(PATH, "The other file.")
    query = required(TEXT, "The JSONPath of the value in it.")


class DataCheck(Limits, CheckModel):
    """Tests the values that a JSONPath selects in JSON, YAML, TOML, XML or Terraform."""

    verbs = ("query", "schema_")
    counts_findings = True

    type = required(literal("data"))
    query = optional(TEXT, None, "The JSONPath of the values to test. It must select something.")
    equals = optional(EXPECTED, None, "Each selected value must be this.")
    one_of = optional(many(EXPECTED), [], "Each selected value must be one of these.")
    contains = optional(many(EXPECTED), [], "Each selected list, mapping or text must hold these.")
    matches = optional(many(PATTERN), [], "Each selected value must match these RE2 expressions.")
    not_matches = optional(many(PATTERN), [], "No selected value may match any of these.")
    min = optional(EXPECTED, None, "The lowest number or version allowed.")
    max = optional(EXPECTED, None, "The highest number or version allowed.")
    same_as = optional(nested(SameAs), None, "Each selected value must equal one in another file.")
    absent = optional(SWITCH, False, "Each selected value is a finding.")
    optional_ = optional(SWITCH, False, "Let a file pass if the query selects nothing in it.")
    schema_ = optional(PATH, None, "The path of a JSON Schema that the data must fit.")
    format = optional(DATA_FORMAT, None, "How to read the files, if their names do not tell.")
    count = optional(TEXT, None, "Count the values that this JSONPath selects.")

    def problems(self) -> Iterator[SpecProblem]:
        tests = [key for key in _VALUE_TESTS if self.has(key)]
        if not self.query:
            for key in filter(self.has, (*tests, "absent", "optional_")):
                yield (key.removesuffix("_"),), MissingKey("needs a `query`")
        if self.absent:
            for key in tests:
                yield (key,), "cannot go with `absent`"
            if self.optional_:
                yield ("optional",), "cannot go with `absent`"
            if self.schema_:
                yield ("schema",), "cannot go with `absent`"
        elif self.optional_ and not tests and not self.schema_:
            yield ("optional",), "with nothing to test, the check could never fire"
        for key in filter(self.is_left_empty, ("one_of", "contains", "matches", "not_matches")):
            yield (key,), "is empty"
