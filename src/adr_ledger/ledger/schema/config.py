"""The schema of `.adr/config.yaml`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from adr_ledger.ledger.schema.fields import Count, Glob, Many, Model, Name, Path, refuse
from adr_ledger.model.globs import is_under


class GrantModel(Model):
    """What one coding agent may edit. Deny beats ask, ask beats edit, and the rest is denied."""

    may_be_blank = ("edit", "ask", "deny")

    edit: Many[Glob] = Field([], description="Paths that it may edit.")
    ask: Many[Glob] = Field([], description="Paths where a person must agree.")
    deny: Many[Glob] = Field([], description="Paths that it may never edit.")


class ConfigModel(Model):
    """Optional settings for a project."""

    may_be_blank = ("project",)

    project: Name | None = Field(None, description="The name in witnesses; the root folder's if left out.")
    decisions: Many[Path] = Field(["decisions"], min_length=1, description="The folders of the decisions.")
    constraints: Many[Path] = Field(
        ["constraints"], min_length=1, description="The folders of the constraints."
    )
    max_waiver_days: Count = Field(365, description="The longest that a new waiver may run unrecorded.")
    keep_witnesses: Annotated[Count, Field(ge=1)] | None = Field(
        None,
        description="After a local run, remove the everyday witnesses beyond this many. None if left out.",
    )
    agents: dict[Name, GrantModel] | None = Field(None, description="Grants, by agent name.")

    @model_validator(mode="after")
    def _folders_are_apart(self) -> Self:
        folders = [(key, folder) for key in ("decisions", "constraints") for folder in getattr(self, key)]
        refuse(
            ((key,), "each folder of the ledger is below the root and outside the others")
            for index, (key, folder) in enumerate(folders)
            if not folder
            or any(is_under(folder, other) for _, other in folders[:index] + folders[index + 1 :])
        )
        return self
