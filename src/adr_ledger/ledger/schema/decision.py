"""The schema of a decision record."""

from typing import Any

from pydantic import Field, field_validator

from adr_ledger.ledger.schema.fields import Date, Keyword, Many, Model, NameText, PathText, Text, as_list
from adr_ledger.model.ledger import Status


class DecisionModel(Model):
    """One architecture decision. Only the constraints of accepted decisions are enforced."""

    id: NameText = Field(description="Any short name, kept as typed.")
    title: Text = Field(description="The decision in one line.")
    status: Keyword[Status] = Field(description="Only `accepted` is enforced.")
    date: Date | None = Field(None, description="When it was decided.")
    context: Text | None = Field(None, description="Markdown: what led to it.")
    decision: Text | None = Field(None, description="Markdown: what was decided.")
    consequences: Text | None = Field(None, description="Markdown: what follows from it.")
    alternatives: Many[Text] = Field([], description="What else was considered.")
    deciders: Many[Text] = Field([], description="Who decided.")
    tags: Many[NameText] = Field([], description="`--only` takes a tag; its constraints inherit these.")
    supersedes: Many[NameText] = Field(
        [], description="Decisions that this one replaces once it is accepted."
    )
    amends: Many[NameText] = Field([], description="Decisions that this one changes and leaves in force.")
    review_by: Date | None = Field(None, description="When it is due for another look.")
    document: PathText | None = Field(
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
        """Turn an item such as `- Redis: too costly`, which YAML reads as a mapping, back into a sentence."""
        alternatives = []
        for item in as_list(value):
            if isinstance(item, dict):
                item = "; ".join(f"{option}: {reason}" for option, reason in item.items())
            alternatives.append(item)
        return alternatives
