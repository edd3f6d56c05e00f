"""The schema of an ast-grep rule. ast-grep itself passes over a key that it does not know."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from adr_ledger.ledger.schema.fields import Keyword, Many, MissingKey, Model, Pattern, Text, keyword, refuse

Position = Annotated[int, Field(ge=0, le=2**31 - 1)]

# Which member of a union was meant is plain from its shape, so only that member's mistakes are told.
_BY_SHAPE = Discriminator(lambda value: "<mapping>" if isinstance(value, dict | Model) else "<text>")
_TEXT, _MAPPING = Tag("<text>"), Tag("<mapping>")
_Formula = Annotated[Text, BeforeValidator(lambda value: str(value) if isinstance(value, int) else value)]


class PatternObject(Model):
    context: Text
    selector: Text | None = None
    strictness: Keyword[Literal["cst", "smart", "ast", "relaxed", "signature", "template"]] | None = None


class Point(Model):
    line: Position
    column: Position


class Range(Model):
    start: Point
    end: Point


class NthChild(Model):
    position: _Formula
    reverse: bool = False
    of_rule: "Rule | None" = Field(None, alias="ofRule")


class _Matchers(Model):
    pattern: Annotated[Annotated[Text, _TEXT] | Annotated[PatternObject, _MAPPING], _BY_SHAPE] | None = None
    kind: Text | None = None
    regex: Pattern | None = None
    nth_child: Annotated[Annotated[_Formula, _TEXT] | Annotated[NthChild, _MAPPING], _BY_SHAPE] | None = (
        Field(None, alias="nthChild")
    )
    range: Range | None = None
    inside: "Relation | None" = None
    has: "Relation | None" = None
    precedes: "Relation | None" = None
    follows: "Relation | None" = None
    all: "Many[Rule]" = Field([], min_length=1)
    any: "Many[Rule]" = Field([], min_length=1)
    not_: "Rule | None" = Field(None, alias="not")
    matches: Text | None = None

    @property
    def has_a_matcher(self) -> bool:
        return any(getattr(self, name) for name in _Matchers.model_fields)


class Rule(_Matchers):
    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"pattern": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.has_a_matcher:
            refuse([((), MissingKey("needs a `pattern`, a `kind`, a `regex` or another rule"))])
        return self


_Stop = Annotated[Literal["neighbor", "end"], BeforeValidator(keyword), _TEXT]


class Relation(Rule):
    stop_by: Annotated[_Stop | Annotated[Rule, _MAPPING], _BY_SHAPE] | None = Field(None, alias="stopBy")
    field: Text | None = None


class WholeRule(_Matchers):
    """A rule, bare or under `rule`, with what it refers to."""

    refused_keys = {
        **dict.fromkeys(("id", "message", "note", "severity", "fix"), "the constraint says that"),
        **dict.fromkeys(("files", "ignores"), "the constraint's `scope` says that"),
        **dict.fromkeys(("transform", "rewriters"), "a check rewrites nothing"),
        "language": "it goes beside `type`",
    }

    rule: Rule | None = None
    constraints: dict[str, Rule] = {}
    utils: dict[str, Rule] = {}

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if self.has_a_matcher == bool(self.rule):
            raise ValueError("expected either `rule` or a rule's own keys, such as `pattern` and `kind`")
        return self
