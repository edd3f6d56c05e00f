"""The schema of `data`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from adr_ledger.formats.expected import expected_value
from adr_ledger.ledger.schema.check_base import CheckModel
from adr_ledger.ledger.schema.fields import Keyword, Many, MissingKey, Model, Path, Pattern, Text
from adr_ledger.model.ledger import SpecProblem

Expected = Annotated[Any, AfterValidator(expected_value)]

_TESTS = ("equals", "one_of", "contains", "matches", "not_matches", "min", "max", "same_as")


class SameAs(Model):
    path: Path = Field(description="The other file.")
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
    schema_: Path | None = Field(None, alias="schema", description="A JSON Schema that the data must fit.")
    format: Keyword[Literal["json", "yaml", "toml", "xml"]] | None = Field(
        None, description="How to read the files, where their names do not tell."
    )
    count: Text | None = Field(None, description="In a measure: count the values that this JSONPath selects.")

    def flaws(self) -> list[SpecProblem]:
        tests = [key for key in _TESTS if self.has(key)]
        flaws: list[SpecProblem] = []
        if not self.query:
            flaws += [
                ((key,), MissingKey("needs a `query`"))
                for key in (*tests, "absent", "optional")
                if self.has(key)
            ]
        if self.absent:
            others = [*tests, *["optional"] * self.optional, *["schema"] * bool(self.schema_)]
            flaws += [((key,), "cannot go with `absent`") for key in others]
        elif self.optional and not (tests or self.schema_):
            flaws.append((("optional",), "with nothing to test, the check could never fire"))
        lists = ("one_of", "contains", "matches", "not_matches")
        return flaws + [
            ((key,), "is empty") for key in lists if key in self.model_fields_set and key not in tests
        ]
