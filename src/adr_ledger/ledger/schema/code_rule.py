"""The schema of an ast-grep rule. ast-grep itself passes over a key that it does not know."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from adr_ledger.ledger.schema.fields import Keyword, Many, MissingKey, Model, Pattern, Text, keyword, refuse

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


class _Matchers(Model):
    pattern: Annotated[Annotated[Text, _TEXT] | Annotated[PatternObjectModel, _MAPPING], _BY_SHAPE] | None = (
        None
    )
    kind: Text | None = None
    regex: Pattern | None = None
    nth_child: (
        Annotated[Annotated[_Formula, _TEXT] | Annotated[NthChildModel, _MAPPING], _BY_SHAPE] | None
    ) = Field(None, alias="nthChild")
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
