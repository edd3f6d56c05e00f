"""The schemas of `imports`, `layers` and `cycles`."""

from typing import Literal

from pydantic import Field

from adr_ledger.ledger.schema.check_base import CheckModel
from adr_ledger.ledger.schema.fields import Many, Text


class ImportsCheck(CheckModel):
    """What the files in scope import."""

    verbs = ("forbid", "allow")

    type: Literal["imports"]
    forbid: Many[Text] = Field([], description="Each import of one of these modules is a finding.")


class LayersCheck(CheckModel):
    """An order of modules, highest first."""

    type: Literal["layers"]


class CyclesCheck(CheckModel):
    """Import cycles among a module's children."""

    type: Literal["cycles"]
