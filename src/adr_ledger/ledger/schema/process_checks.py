"""The schemas of the checks on how a project is worked on: `changes`, `review` and `guides`."""

from typing import Literal

from pydantic import Field

from adr_ledger.ledger.schema.check_base import CheckModel
from adr_ledger.ledger.schema.fields import GlobText, Keyword, Many, NameText


class ChangesCheck(CheckModel):
    """The paths that differ from `--base`; skipped without one."""

    verbs = ("forbid", "allow", "companion")
    needs_scope = False
    takes_examples = False

    type: Literal["changes"]
    forbid: Many[GlobText] = Field([], description="Each changed path that matches is a finding.")
    allow: Many[GlobText] = Field(
        [], description="Each changed path that matches none of these is a finding."
    )
    companion: Many[GlobText] = Field(
        [], description="If anything in the scope changed, so must each of these."
    )


class ReviewCheck(CheckModel):
    """A reviewer's signed statement about exactly the files in scope."""

    takes_examples = False

    type: Literal["review"]
    by: Keyword[NameText] = Field(
        description="The role, in the trust file, of the keys whose statements count."
    )


class GuidesCheck(CheckModel):
    """The generated agent guides still agree with the ledger."""

    needs_scope = False
    takes_scope = False
    takes_examples = False

    type: Literal["guides"]
