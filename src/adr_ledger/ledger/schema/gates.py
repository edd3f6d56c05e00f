"""The schemas of a hard constraint's check and a tension's measure: any registered type that fits."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

# Importing these fills CHECK_MODELS.
from adr_ledger.ledger.schema import (  # noqa: F401
    code_checks,
    data_check,
    plain_checks,
    process_checks,
    structure_checks,
)
from adr_ledger.ledger.schema.check_base import CHECK_MODELS, CheckModel, as_check, as_measure
from adr_ledger.ledger.schema.fields import tagged_by
from adr_ledger.model.ledger import CHECK_TYPES

if TYPE_CHECKING:
    _AnyCheck = CheckModel
    _AnyMeasure = CheckModel
else:
    _REGISTERED = [CHECK_MODELS[name] for name in CHECK_TYPES]
    _AnyCheck = reduce(or_, _REGISTERED)
    _AnyMeasure = reduce(or_, [model for model in _REGISTERED if model.can_measure()])

Check = Annotated[_AnyCheck, Field(discriminator="type"), tagged_by("type"), AfterValidator(as_check)]
Measure = Annotated[_AnyMeasure, Field(discriminator="type"), tagged_by("type"), AfterValidator(as_measure)]
