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
    """Where to find values. It takes one of `text`, `code`, `data`, `keys`, `path` and `content`."""

    refused_keys = {"scope": "the values of `each` come from the constraint's own `scope`"}

    text: Many[Pattern] = Field(
        [], description="RE2 expressions. Each match gives its first group, or else all of itself."
    )
    multiline: bool = Field(False, description="Let `\\s` and negated classes in `text` cross lines.")
    outside: Many[Pattern] = Field(
        [], description="Patterns for regions that `text` skips, such as comments."
    )
    code: Many[CodePatternField] = Field(
        [], description="ast-grep patterns. Each match gives `$VALUE`, or the items of `$$$VALUE`."
    )
    language: LanguageName | None = Field(None, description="The language of `code`.")
    data: Text | None = Field(None, description="A JSONPath. It gives what it selects, or a list's items.")
    keys: Text | None = Field(None, description="A JSONPath. It gives the keys of the mappings it selects.")
    format: DataFormat | None = Field(None, description="How to read the files, if their names do not tell.")
    path: Many[Text] = Field([], description="Globs. Each path that fits gives what `{value}` stands for.")
    content: bool = Field(False, description="Each whole file is a value.")
    extract: Pattern | None = Field(
        None, description="An RE2 expression that cuts each value down to its first group."
    )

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
        None, description="The files to read, if not those of `each`."
    )


class ValuesCheck(CheckModel):
    """Compares the values in one place with those in another."""

    verbs = ("in_", "not_in", "same_as", "unique")
    counts_findings = True

    type: Literal["values"]
    each: ValueSourceModel = Field(description="The values to check, in the constraint's scope.")
    in_: SecondSource | None = Field(None, alias="in", description="Each value must be among these.")
    not_in: SecondSource | None = Field(None, description="No value may be among these.")
    same_as: SecondSource | None = Field(None, description="Both sources must give the same values.")
    unique: bool = Field(False, description="No value may be written twice.")
    loosely: bool = Field(False, description="Ignore letter case, `-`, `_`, `/` and spaces.")

    def problems(self) -> Iterator[SpecProblem]:
        if not (self.in_ or self.not_in or self.same_as or self.unique):
            yield (), MissingKey("needs `in`, `not_in`, `same_as` or `unique: true`, or it could never fire")
