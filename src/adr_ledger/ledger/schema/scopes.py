"""The schema of a constraint's scope, with its conditions and units."""

from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, model_validator

from adr_ledger.ledger.schema.checks import (
    CodeCheck,
    CodePatternField,
    DataCheck,
    DataFormat,
    Expected,
    FilesCheck,
    LanguageName,
    TextCheck,
)
from adr_ledger.ledger.schema.fields import (
    GlobText,
    Many,
    Model,
    OrGlobs,
    PathsModel,
    Pattern,
    Text,
    problems_found_by_type,
    refuse,
)
from adr_ledger.model.ledger import PER_FILE, SpecProblem

_FORMS = "expected `{text: ...}`, `{code: ..., language: ...}`, `{data: ...}` or, in a unit, `{file: ...}`"


class ScopeConditionModel(Model):
    """A test of what a file or a unit contains. It is met if any of its patterns matches."""

    text: Many[Pattern] = Field([], description="RE2 expressions to look for in the text.")
    code: Many[CodePatternField] = Field([], description="ast-grep patterns or rules to look for.")
    language: LanguageName | None = Field(None, description="The language of `code`.")
    data: Text | None = Field(None, description="A JSONPath that must select something.")
    equals: Expected = Field(None, description="A value that `data` must select.")
    one_of: Many[Expected] = Field([], description="Values of which `data` must select one.")
    format: DataFormat | None = Field(None, description="How `data` reads the files.")
    file: Many[GlobText] = Field(
        [], description="The unit's files to look in. On its own, it asks only that one exists."
    )

    def measure(self) -> dict[str, Any]:
        """Return the spec of a measure that counts this condition's matches, with its `file` if any."""
        spec: dict[str, Any]
        if self.text:
            spec = TextCheck.model_construct(type="text", count=self.text).model_dump(mode="json")
        elif self.code:
            check = CodeCheck.model_construct(type="code", language=self.language, count=self.code)
            spec = check.model_dump(mode="json")
        elif self.data:
            spec = DataCheck.model_construct(type="data", count=self.data, format=self.format).model_dump(
                mode="json"
            )
            if wanted := self.one_of + ([] if self.equals is None else [self.equals]):
                spec["only"] = wanted
        else:
            spec = FilesCheck.model_construct(type="files", count=self.file).model_dump(mode="json")
        return spec | {"file": self.file} if self.file else spec

    @model_validator(mode="after")
    def _can_match(self, info: ValidationInfo) -> Self:
        kinds = [key for key in ("text", "code", "data") if getattr(self, key)]
        if len(kinds) > 1 or not (kinds or self.file) or bool(self.code) != bool(self.language):
            raise ValueError(_FORMS)
        if not self.data:
            given = self.model_fields_set
            refuse(((key,), "goes with `data`") for key in ("equals", "one_of", "format") if key in given)
        # The measure has its patterns under `count`, and the author wrote them under another key.
        key = kinds[0] if kinds else "file"
        refuse(
            (tuple(key if step == "count" else step for step in place), message)
            for place, message in problems_found_by_type(self.measure(), info)
        )
        return self


class ScopeModel(PathsModel):
    """The files that a constraint is about."""

    per: Many[GlobText] = Field(
        [], description="Globs for folders to check one by one, or `file` to check each file alone."
    )
    where: Many[ScopeConditionModel] = Field(
        [], description="Keep only files or units that meet all of these."
    )
    unless: Many[ScopeConditionModel] = Field([], description="Drop files or units that meet any of these.")

    @model_validator(mode="after")
    def _fits_its_units(self) -> Self:
        problems: list[SpecProblem] = []
        if PER_FILE in self.per and len(self.per) > 1:
            problems.append((("per",), "`file` stands alone; a folder of that name is `./file`"))
        if self.per in ([], [PER_FILE]):
            for key in ("where", "unless"):
                for index, condition in enumerate(getattr(self, key)):
                    if condition.file:
                        problems.append(
                            ((key, index, "file"), "needs folders as units; add `per` to the scope")
                        )
        refuse(problems)
        return self


ScopeField = Annotated[ScopeModel, OrGlobs()]
