"""The schema of `data`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from adr_ledger.formats.expected import expected_value
from adr_ledger.ledger.schema.check_base import CheckModel
from adr_ledger.ledger.schema.fields import Keyword, Many, MissingKey, Model, PathText, Pattern, Text
from adr_ledger.model.ledger import SpecProblem

Expected = Annotated[Any, AfterValidator(expected_value)]

_VALUE_TESTS = ("equals", "one_of", "contains", "matches", "not_matches", "min", "max", "same_as")


class SameAs(Model):
    path: PathText = Field(description="The other file.")
    query: Text = Field(description="The JSONPath of the value in it.")


class DataCheck(CheckModel):
    """Values in JSON, YAML, TOML or XML, chosen by JSONPath."""

    verbs = ("query", "schema_")
    counts_findings = True

    type: Literal["data"]
    query: Text | None = Field(None, description="A JSONPath. Alone, it must select something.")
    equals: Expected = Field(None, description="Each selected value must be this.")
    one_of: Many[Expected] = Field([], description="Each selected value must be one of these.")
    contains: Many[Expected] = Field([], description="Each selected list, mapping or text must hold these.")
    matches: Many[Pattern] = Field([], description="Each selected value must match these RE2 expressions.")
    not_matches: Many[Pattern] = Field([], description="No selected value may match any of these.")
    min: Expected = Field(None, description="The least that a selected number may be.")
    max: Expected = Field(None, description="The most that a selected number may be.")
    same_as: SameAs | None = Field(None, description="Each selected value must equal one in another file.")
    absent: bool = Field(False, description="Each selected value is a finding.")
    optional: bool = Field(False, description="Selecting nothing is no finding.")
    schema_: PathText | None = Field(
        None, alias="schema", description="A JSON Schema that the data must fit."
    )
    format: Keyword[Literal["json", "yaml", "toml", "xml"]] | None = Field(
        None, description="How to read the files, where their names do not tell."
    )
    count: Text | None = Field(None, description="In a measure: count the values that this JSONPath selects.")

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
