"""The schema of the `values` check and of its sources."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from adr_ledger.ledger.schema.checks import CheckModel, CodePatternField, DataFormat, LanguageName
from adr_ledger.ledger.schema.fields import (
    Many,
    MissingKey,
    Model,
    OrGlobs,
    PathsModel,
    Pattern,
    Text,
    refuse,
)
from adr_ledger.model.ledger import SpecProblem

_KINDS = ("text", "code", "data", "keys", "path", "content")


class ValueSourceModel(Model):
    """Where values are written."""

    refused_keys = {"scope": "the values of `each` come from the constraint's own `scope`"}

    text: Many[Pattern] = Field([], description="RE2 expressions; each match gives its first group.")
    multiline: bool = Field(False, description="With `text`: let `\\s` and negated classes cross lines.")
    outside: Many[Pattern] = Field([], description="With `text`: pass over values inside a match of these.")
    code: Many[CodePatternField] = Field(
        [], description="ast-grep patterns; each gives what `$VALUE` matched."
    )
    language: LanguageName | None = Field(None, description="The language of `code`.")
    data: Text | None = Field(None, description="A JSONPath; it gives what it selects, or a list's items.")
    keys: Text | None = Field(None, description="A JSONPath; it gives the keys of the mappings it selects.")
    format: DataFormat | None = Field(None, description="How to read data, where names do not tell.")
    path: Many[Text] = Field([], description="Globs; each gives what `{value}` stands for in a path.")
    content: bool = Field(False, description="Each whole file is a value.")
    extract: Pattern | None = Field(None, description="Keep only values that match this, as its first group.")

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        refuse(self._problems())
        return self

    def _problems(self) -> Iterator[SpecProblem]:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            yield (), MissingKey(f"needs exactly one of {', '.join(f'`{kind}`' for kind in _KINDS)}")
        if bool(self.code) != bool(self.language):
            yield (), MissingKey("`code` and `language` go together")
        for key in ("multiline", "outside"):
            if getattr(self, key) and not self.text:
                yield (key,), "goes with `text`"
        if self.extract and self.content:
            yield ("extract",), "cannot go with `content`; use `text`"
        if self.format and not (self.data or self.keys):
            yield ("format",), "goes with `data` or `keys`"


class SecondSource(ValueSourceModel):
    """The values to compare with."""

    refused_keys = {}

    scope: Annotated[PathsModel, OrGlobs()] | None = Field(
        None, description="Its files; those of `each` if left out."
    )


class ValuesCheck(CheckModel):
    """Values in one place that must agree with those in another."""

    verbs = ("in_", "not_in", "same_as", "unique")
    counts_findings = True

    type: Literal["values"]
    each: ValueSourceModel = Field(description="The values to check, in the constraint's scope.")
    in_: SecondSource | None = Field(None, alias="in", description="Each must be among these.")
    not_in: SecondSource | None = Field(None, description="None may be among these.")
    same_as: SecondSource | None = Field(None, description="Each must be among these, and the reverse.")
    unique: bool = Field(False, description="No value may be written twice.")
    loosely: bool = Field(False, description="Ignore letter case, `-`, `_`, `/` and spaces.")

    def problems(self) -> Iterator[SpecProblem]:
        if not (self.in_ or self.not_in or self.same_as or self.unique):
            yield (), MissingKey("needs `in`, `not_in`, `same_as` or `unique: true`, or it could never fire")
