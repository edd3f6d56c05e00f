"""The schema of a decision record."""

from typing import Any, Literal

from pydantic import Field, field_validator

from adr_ledger.ledger.schema.fields import Date, Keyword, Many, Model, Name, Path, Text

Status = Literal["proposed", "accepted", "rejected", "deprecated", "superseded"]


class DecisionModel(Model):
    """One architecture decision. Only the constraints of accepted decisions are enforced."""

    id: Name = Field(description="Any short name, kept as typed.")
    title: Text = Field(description="The decision in one line.")
    status: Keyword[Status] = Field(description="Only `accepted` is enforced.")
    date: Date | None = Field(None, description="When it was decided.")
    context: Text | None = Field(None, description="Markdown: what led to it.")
    decision: Text | None = Field(None, description="Markdown: what was decided.")
    consequences: Text | None = Field(None, description="Markdown: what follows from it.")
    alternatives: Many[Text] = Field([], description="What else was considered.")
    deciders: Many[Text] = Field([], description="Who decided.")
    tags: Many[Name] = Field([], description="`--only` takes a tag; its constraints inherit these.")
    supersedes: Many[Name] = Field([], description="Decisions that this one replaces once it is accepted.")
    amends: Many[Name] = Field([], description="Decisions that this one changes and leaves in force.")
    review_by: Date | None = Field(None, description="When it is due for another look.")
    document: Path | None = Field(
        None, description="The Markdown, reStructuredText or AsciiDoc file with its prose."
    )

    may_be_blank = (
        *("date", "context", "decision", "consequences", "alternatives", "deciders"),
        *("tags", "supersedes", "amends", "review_by", "document"),
    )
    refused_keys = {
        "superseded_by": "write `supersedes` in the newer decision; this one then needs no edit",
        "constraints": "constraints have files of their own, each naming its `decision`",
    }

    @field_validator("alternatives", mode="before")
    @classmethod
    def _option_with_reason(cls, value: Any) -> Any:
        """YAML reads `- Redis: too costly` as a mapping, and its author meant a sentence."""
        items = value if isinstance(value, list) else [value]
        return ["; ".join(f"{k}: {v}" for k, v in i.items()) if isinstance(i, dict) else i for i in items]
