"""The schemas of `code` and `dependencies`."""

from typing import Any, Literal

from pydantic import Field

from adr_ledger.ledger.schema.check_base import CheckModel
from adr_ledger.ledger.schema.fields import Keyword, Many, Text

CodePattern = Any
Language = Keyword[Text]


class CodeCheck(CheckModel):
    """ast-grep patterns or rules, so that comments and strings never match."""

    verbs = ("forbid", "require")

    type: Literal["code"]
    language: Language = Field(description="The language of the patterns and of the files to read.")
    forbid: Many[CodePattern] = Field([], description="Each match is a finding.")
    require: Many[CodePattern] = Field([], description="Each file that lacks a match is a finding.")
    count: Many[CodePattern] = Field([], description="In a measure: count the matches.")
    anywhere: bool = Field(False, description="With `require`: one match in the scope is enough.")


class DependenciesCheck(CheckModel):
    """Declared packages and project references."""

    verbs = ("forbid", "require", "allow")
    needs_scope = False

    type: Literal["dependencies"]
