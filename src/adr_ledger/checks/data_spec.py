"""The keys of a `data` check."""

from typing import Any, Literal, NotRequired, TypedDict

from adr_ledger.model.ledger import Spec


class SameAsSpec(TypedDict):
    path: str
    query: str


class DataSpec(Spec):
    query: str | None
    equals: Any
    one_of: list[Any]
    contains: list[Any]
    matches: list[str]
    not_matches: list[str]
    min: Any
    max: Any
    same_as: SameAsSpec | None
    absent: bool
    optional: bool
    schema: str | None
    format: Literal["json", "yaml", "toml", "xml"] | None
    count: str | None


class DataQuestion(DataSpec):
    """The keys with what they refer to in other files, so that one file's bytes settle the answer."""

    same_value: NotRequired[Any]
    schemas: NotRequired[dict[str, Any]]  # by path
