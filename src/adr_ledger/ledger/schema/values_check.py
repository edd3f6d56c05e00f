"""The schema of the `values` check and of its sources."""

from collections.abc import Iterator

from adr_ledger.ledger.schema.base import MissingKey, Model, Validation, nested, optional, refuse, required
from adr_ledger.ledger.schema.checks import CODE_PATTERN, DATA_FORMAT, LANGUAGE, CheckModel
from adr_ledger.ledger.schema.fields import PATHS, PATTERN, SWITCH, TEXT, literal, many
from adr_ledger.model.ledger import SpecProblem

_KINDS = ("text", "code", "data", "keys", "path", "content")


class ValueSourceModel(Model):
    """Where to find values. It takes one of `text`, `code`, `data`, `keys`, `path` and `content`."""

    refused_keys = {"scope": "the values of `each` come from the constraint's own `scope`"}

    text = optional(
        many(PATTERN), [], "RE2 expressions. Each match gives its first group, or else all of itself."
    )
    multiline = optional(SWITCH, False, "Let `\\s` and negated classes in `text` cross lines.")
    outside = optional(many(PATTERN), [], "Patterns for regions that `text` skips, such as comments.")
    code = optional(
        many(CODE_PATTERN), [], "ast-grep patterns. Each match gives `$VALUE`, or the items of `$$$VALUE`."
    )
    language = optional(LANGUAGE, None, "The language of `code`.")
    data = optional(TEXT, None, "A JSONPath. It gives what it selects, or a list's items.")
    keys = optional(TEXT, None, "A JSONPath. It gives the keys of the mappings it selects.")
    format = optional(DATA_FORMAT, None, "How to read the files, if their names do not tell.")
    path = optional(many(TEXT), [], "Globs. Each path that fits gives what `{value}` stands for.")
    content = optional(SWITCH, False, "Each whole file is a value.")
    extract = optional(PATTERN, None, "An RE2 expression that cuts each value down to its first group.")

    def validate(self, validation: Validation) -> None:
        refuse(self._problems())

    def _problems(self) -> Iterator[SpecProblem]:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            yield (), MissingKey(f"needs exactly one of {', '.join(f'`{kind}`' for kind in _KINDS)}")
        if bool(self.code) != bool(self.language):
            yield (), MissingKey("`code` and `language` go together")
        for key in ("multiline", "outside"):
            if getattr(self, key) and not self.text:
                yield (key,), "goes with `text`"
        if self.extract and self.content:
            yield ("extract",), "cannot go with `content`; use `text`"
        if self.format and not (self.data or self.keys):
            yield ("format",), "goes with `data` or `keys`"


class SecondSource(ValueSourceModel):
    """The values to compare with."""

    refused_keys = {}

    scope = optional(PATHS, None, "The files to read, if not those of `each`.")


class ValuesCheck(CheckModel):
    """Compares the values in one place with those in another."""

    verbs = ("in_", "not_in", "same_as", "unique")
    counts_findings = True

    type = required(literal("values"))
    each = required(nested(ValueSourceModel), "The values to check, in the constraint's scope.")
    in_ = optional(nested(SecondSource), None, "Each value must be among these.")
    not_in = optional(nested(SecondSource), None, "No value may be among these.")
    same_as = optional(nested(SecondSource), None, "Both sources must give the same values.")
    unique = optional(SWITCH, False, "No value may be written twice.")
    loosely = optional(SWITCH, False, "Ignore letter case, `-`, `_`, `/` and spaces.")

    def problems(self) -> Iterator[SpecProblem]:
        if not (self.in_ or self.not_in or self.same_as or self.unique):
            yield (), MissingKey("needs `in`, `not_in`, `same_as` or `unique: true`, or it could never fire")
