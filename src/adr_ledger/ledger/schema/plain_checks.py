"""The schemas of `text`, `files`, `size` and `command`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from adr_ledger.ledger.schema.check_base import CheckModel, stray_anywhere
from adr_ledger.ledger.schema.fields import Count, GlobText, Keyword, Many, Number, PathText, Pattern
from adr_ledger.model.ledger import SpecProblem


class TextCheck(CheckModel):
    """RE2 expressions over each file's text."""

    verbs = ("forbid", "require")

    type: Literal["text"]
    forbid: Many[Pattern] = Field([], description="Each match is a finding.")
    require: Many[Pattern] = Field([], description="Each file that lacks a match is a finding.")
    count: Many[Pattern] = Field([], description="In a measure: count the matches.")
    anywhere: bool = Field(False, description="With `require`: one match in the scope is enough.")
    multiline: bool = Field(False, description="Let `\\s` and negated classes match line breaks.")

    def problems(self) -> Iterator[SpecProblem]:
        return stray_anywhere(self, self.anywhere)


class FilesCheck(CheckModel):
    """File names; those of all files if there is no scope."""

    verbs = ("forbid", "require", "allow", "companion")
    needs_scope = False

    type: Literal["files"]
    forbid: Many[GlobText] = Field([], description="Each file that matches is a finding.")
    require: Many[GlobText] = Field([], description="Each of these must match a file.")
    allow: Many[GlobText] = Field([], description="Each file that matches none of these is a finding.")
    companion: Many[GlobText] = Field(
        [], description="A file that must exist for each one in scope: {dir}, {stem}, {name}, {path}."
    )
    under: PathText | None = Field(None, description="The folder that {dir} and {path} start below.")
    count: Many[GlobText] = Field([], description="In a measure: count the files that match.")
    anywhere: bool = Field(False, exclude=True, description="Changes nothing: one match always does.")

    def problems(self) -> Iterator[SpecProblem]:
        if self.under and not self.companion:
            yield ("under",), "goes with `companion`"


class SizeCheck(CheckModel):
    """Each file's length."""

    verbs = ("max_lines", "max_bytes")
    counts_findings = True

    type: Literal["size"]
    max_lines: Count | None = Field(None, description="The most lines that a text file may have.")
    max_bytes: Count | None = Field(None, description="The most bytes that any file may have.")
    count: Keyword[Literal["lines", "bytes"]] | None = Field(None, description="In a measure: add these up.")


def _command_line(value: Any) -> str | list[str]:
    if isinstance(value, str) and value.strip():
        return str(value)
    if isinstance(value, list) and value and all(isinstance(word, str) for word in value) and value[0]:
        return [str(word) for word in value]
    raise ValueError("expected a list of words, or one string for the shell")


class CommandCheck(CheckModel):
    """A program's exit status; as a measure, the whole number that it prints."""

    counts_findings = True
    takes_examples = False

    type: Literal["command"]
    run: Annotated[
        Any, PlainValidator(_command_line, json_schema_input_type=str | bool | list[str | float | bool])
    ] = Field(description="A list of words, or one string for the shell. It runs in the root.")
    evidence: Pattern | None = Field(None, description="A pass is vacuous unless the output matches this.")
    timeout: Number = Field(600, description="Seconds until it and its children are ended.")
    violated_on: Many[Annotated[int, Field(ge=1, le=255)]] = Field(
        [], description="The exit statuses that mean violated; any other but 0 is unevaluable."
    )
    output: Keyword[Literal["text", "sarif"]] = Field(
        "text", description="With `sarif`, each result on standard output is a finding."
    )

    def problems(self) -> Iterator[SpecProblem]:
        if self.timeout == 0:
            yield ("timeout",), "must be above 0"
        if self.is_left_empty("violated_on"):
            yield ("violated_on",), "is empty, so nothing would be a violation"
