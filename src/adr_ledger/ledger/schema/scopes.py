"""The schema of a constraint's scope, with its conditions and units."""

from typing import Any

from adr_ledger.ledger.schema.base import Model, Validation, nested, optional, refuse
from adr_ledger.ledger.schema.checks import (
    CODE_PATTERN,
    DATA_FORMAT,
    EXPECTED,
    LANGUAGE,
    CodeCheck,
    DataCheck,
    FilesCheck,
    TextCheck,
)
from adr_ledger.ledger.schema.fields import (
    GLOB,
    PATTERN,
    TEXT,
    PathsModel,
    many,
    or_globs,
    problems_found_by_type,
)
from adr_ledger.model.ledger import PER_FILE, SpecProblem

_FORMS = "expected `{text: ...}`, `{code: ..., language: ...}`, `{data: ...}` or, in a unit, `{file: ...}`"


class ScopeConditionModel(Model):
    """A test of what a file or a unit contains. It is met if any of its patterns matches."""

    text = optional(many(PATTERN), [], "RE2 expressions to look for in the text.")
    code = optional(many(CODE_PATTERN), [], "ast-grep patterns or rules to look for.")
    language = optional(LANGUAGE, None, "The language of `code`.")
    data = optional(TEXT, None, "A JSONPath that must select something.")
    equals = optional(EXPECTED, None, "A value that `data` must select.")
    one_of = optional(many(EXPECTED), [], "Values of which `data` must select one.")
    format = optional(DATA_FORMAT, None, "How `data` reads the files.")
    file = optional(many(GLOB), [], "The unit's files to look in. On its own, it asks only that one exists.")

    def measure(self) -> dict[str, Any]:
        """Return the spec of a measure that counts this condition's matches, with its `file` if any."""
        spec: dict[str, Any]
        if self.text:
            spec = TextCheck(type="text", count=self.text).dump()
        elif self.code:
            spec = CodeCheck(type="code", language=self.language, count=self.code).dump()
        elif self.data:
            spec = DataCheck(type="data", count=self.data, format=self.format).dump()
            if wanted := self.one_of + ([] if self.equals is None else [self.equals]):
                spec["only"] = wanted
        else:
            spec = FilesCheck(type="files", count=self.file).dump()
        return spec | {"file": self.file} if self.file else spec

    def validate(self, validation: Validation) -> None:
        kinds = [key for key in ("text", "code", "data") if getattr(self, key)]
        if len(kinds) > 1 or not (kinds or self.file) or bool(self.code) != bool(self.language):
            raise ValueError(_FORMS)
        if not self.data:
            refuse(
                ((key,), "goes with `data`") for key in ("equals", "one_of", "format") if self.is_given(key)
            )
        # The measure has its patterns under `count`, and the author wrote them under another key.
        key = kinds[0] if kinds else "file"
        refuse(
            (tuple(key if step == "count" else step for step in place), message)
            for place, message in problems_found_by_type(self.measure(), validation)
        )


class ScopeModel(PathsModel):
    """The files that a constraint is about."""

    per = optional(
        many(GLOB), [], "Globs for folders to check one by one, or `file` to check each file alone."
    )
    where = optional(
        many(nested(ScopeConditionModel)), [], "Keep only files or units that meet all of these."
    )
    unless = optional(many(nested(ScopeConditionModel)), [], "Drop files or units that meet any of these.")

    def validate(self, validation: Validation) -> None:
        super().validate(validation)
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


SCOPE = or_globs(nested(ScopeModel))
