"""The schema of a scope."""

from typing import Annotated, Any, Self

from pydantic import Field, GetJsonSchemaHandler, ValidationInfo, model_validator

from adr_ledger.ledger.schema.code_checks import CodeCheck, CodePattern, LanguageName
from adr_ledger.ledger.schema.fields import GlobText, Many, Model, Pattern, problems_found_by_type, refuse
from adr_ledger.ledger.schema.plain_checks import TextCheck


class Condition(Model):
    """Something that a file holds: a match of any of these patterns."""

    text: Many[Pattern] = Field([], description="RE2 expressions.")
    code: Many[CodePattern] = Field([], description="ast-grep patterns or rules.")
    language: LanguageName | None = Field(None, description="The language of `code`.")

    def measure(self) -> dict[str, Any]:
        """Return the spec of a measure that counts this condition's matches."""
        if self.text:
            return TextCheck.model_construct(type="text", count=self.text).model_dump(mode="json")
        check = CodeCheck.model_construct(type="code", language=self.language, count=self.code)
        return check.model_dump(mode="json")

    @model_validator(mode="after")
    def _can_match(self, info: ValidationInfo) -> Self:
        if bool(self.text) == bool(self.code) or bool(self.code) != bool(self.language):
            raise ValueError("expected `{text: ...}` or `{code: ..., language: ...}`")
        key = "text" if self.text else "code"
        # The measure has its patterns under `count`, and the author wrote them under `key`.
        refuse(
            (tuple(key if step == "count" else step for step in place), message)
            for place, message in problems_found_by_type(self.measure(), info)
        )
        return self


class ScopeModel(Model):
    """The files that a constraint is about."""

    may_be_blank = ("exclude",)

    include: Many[GlobText] = Field(["**"], min_length=1, description="Globs; every file if left out.")
    exclude: Many[GlobText] = Field([], description="Globs to take out again.")
    where: Many[Condition] = Field([], description="Keep only files that meet all of these.")
    unless: Many[Condition] = Field([], description="Drop files that meet any of these.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if value == {}:
            raise ValueError("is empty; `**` means every file")
        return value if isinstance(value, dict) else {"include": value}


class _OrGlobs:
    """Lets the JSON Schema of a scope also accept a glob or a list of them."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        glob = {"type": ["string", "number", "boolean"]}
        return {"anyOf": [glob, {"type": "array", "items": glob}, handler(schema)]}


ScopeField = Annotated[ScopeModel, _OrGlobs()]
