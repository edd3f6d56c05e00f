"""The schema of `.adr/config.yaml`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from adr_ledger.ledger.schema.fields import Count, GlobText, Many, Model, NameText, PathText, refuse
from adr_ledger.model.globs import is_under


class GrantModel(Model):
    """What one coding agent may edit. Deny beats ask, ask beats edit, and the rest is denied."""

    may_be_blank = ("edit", "ask", "deny")

    edit: Many[GlobText] = Field([], description="Paths that it may edit.")
    ask: Many[GlobText] = Field([], description="Paths where a person must agree.")
    deny: Many[GlobText] = Field([], description="Paths that it may never edit.")


class ConfigModel(Model):
    """Optional settings for a project."""

    may_be_blank = ("project",)

    project: NameText | None = Field(
        None, description="The name in witnesses; the root folder's if left out."
    )
    decisions: Many[PathText] = Field(
        ["decisions"], min_length=1, description="The folders of the decisions."
    )
    constraints: Many[PathText] = Field(
        ["constraints"], min_length=1, description="The folders of the constraints."
    )
    max_waiver_days: Count = Field(365, description="The longest that a new waiver may run unrecorded.")
    keep_witnesses: Annotated[Count, Field(ge=1)] | None = Field(
        None,
        description="After a local run, remove the everyday witnesses beyond this many. None if left out.",
    )
    agents: dict[NameText, GrantModel] | None = Field(None, description="Grants, by agent name.")

    @model_validator(mode="after")
    def _folders_are_apart(self) -> Self:
        folders = [(key, folder) for key in ("decisions", "constraints") for folder in getattr(self, key)]
        problems = []
        for index, (key, folder) in enumerate(folders):
            others = folders[:index] + folders[index + 1 :]
            if not folder or any(is_under(folder, other) for _, other in others):
                problems.append(
                    ((key,), "each folder of the ledger is below the root and outside the others")
                )
        refuse(problems)
        return self
