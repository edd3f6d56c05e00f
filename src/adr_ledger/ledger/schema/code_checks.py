"""The schemas of `code` and `dependencies`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, ValidationInfo, WithJsonSchema

from adr_ledger.ledger.schema.check_base import CheckModel, stray_anywhere
from adr_ledger.ledger.schema.fields import Keyword, Many, Text
from adr_ledger.model.ledger import SpecProblem


def _pattern_or_rule(value: Any, info: ValidationInfo) -> str | dict[str, Any]:
    if isinstance(value, dict):
        from adr_ledger.ledger.schema.code_rule import WholeRule  # slow to build, and most ledgers have none

        rule = WholeRule.model_validate(value, context=info.context)
        return rule.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, str) and value.strip():
        return str(value).strip()
    raise ValueError("expected a pattern or an ast-grep rule; put a pattern with brackets in quotes")


CodePattern = Annotated[
    Any, PlainValidator(_pattern_or_rule), WithJsonSchema({"type": ["string", "number", "boolean", "object"]})
]
LanguageName = Keyword[Text]


class CodeCheck(CheckModel):
    """ast-grep patterns or rules, so that comments and strings never match."""

    verbs = ("forbid", "require")

    type: Literal["code"]
    language: LanguageName = Field(description="The language of the patterns and of the files to read.")
    forbid: Many[CodePattern] = Field([], description="Each match is a finding.")
    require: Many[CodePattern] = Field([], description="Each file that lacks a match is a finding.")
    count: Many[CodePattern] = Field([], description="In a measure: count the matches.")
    anywhere: bool = Field(False, description="With `require`: one match in the scope is enough.")

    def problems(self) -> Iterator[SpecProblem]:
        return stray_anywhere(self, self.anywhere)


class DependenciesCheck(CheckModel):
    """Declared packages and project references; those of every manifest if there is no scope."""

    verbs = ("forbid", "require", "allow")
    needs_scope = False

    type: Literal["dependencies"]
    forbid: Many[Text] = Field([], description="Each declaration of these is a finding; `*` is any text.")
    require: Many[Text] = Field([], description="Each manifest that lacks one of these is a finding.")
    allow: Many[Text] = Field([], description="Each declaration of anything else is a finding.")
    count: Many[Text] = Field([], description="In a measure: count the declarations of these.")
    anywhere: bool = Field(False, description="With `require`: one manifest in the scope is enough.")
    groups: Many[Keyword[Text]] = Field(
        [],
        description="Only these: runtime, dev, optional, build, peer, indirect, managed, or a named group.",
    )

    def problems(self) -> Iterator[SpecProblem]:
        yield from stray_anywhere(self, self.anywhere)
        if "*" in self.allow:
            yield ("allow",), "`*` allows everything, so this could never fire"
