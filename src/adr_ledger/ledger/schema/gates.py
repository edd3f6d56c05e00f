"""Which check types may be a hard constraint's check, and which a tension's measure."""

from typing import Annotated

from pydantic import AfterValidator, Field

from adr_ledger.ledger.schema.check_base import as_check, as_measure
from adr_ledger.ledger.schema.code_checks import CodeCheck, DependenciesCheck
from adr_ledger.ledger.schema.data_check import DataCheck
from adr_ledger.ledger.schema.fields import tagged_by
from adr_ledger.ledger.schema.plain_checks import CommandCheck, FilesCheck, SizeCheck, TextCheck
from adr_ledger.ledger.schema.process_checks import ChangesCheck, GuidesCheck, ReviewCheck
from adr_ledger.ledger.schema.structure_checks import CyclesCheck, ImportsCheck, LayersCheck

_Counting = (
    TextCheck
    | CodeCheck
    | FilesCheck
    | SizeCheck
    | DataCheck
    | DependenciesCheck
    | ImportsCheck
    | LayersCheck
    | CyclesCheck
    | CommandCheck
)

Measure = Annotated[_Counting, Field(discriminator="type"), tagged_by("type"), AfterValidator(as_measure)]
Check = Annotated[
    _Counting | ChangesCheck | ReviewCheck | GuidesCheck,
    Field(discriminator="type"),
    tagged_by("type"),
    AfterValidator(as_check),
]
