"""Reading a draft: one check, or one constraint, that is in no ledger."""

from collections.abc import Sequence
from typing import Any

from adr_ledger.formats.yaml import entries_in
from adr_ledger.ledger.build import build_constraint
from adr_ledger.ledger.reader import parse_yaml_file, validate_value
from adr_ledger.ledger.schema.base import Validation
from adr_ledger.ledger.schema.checks import CHECK_MODELS
from adr_ledger.ledger.schema.constraint import CONSTRAINT
from adr_ledger.ledger.validation import LedgerEntry, plain_constraint
from adr_ledger.model.errors import AdrError, Problem
from adr_ledger.model.ledger import CheckTypeLookup, Config, Constraint

DRAFT_ID = "draft"
_COUNTED = "count"  # the pole of a check that only counts
_DECISION = {"digest": "", "status": "accepted", "tags": ()}
_EXAMPLE = "{type: imports, forbid: requests}"


def read_draft(
    source: str, text: str, include: Sequence[str], config: Config, check_type: CheckTypeLookup
) -> Constraint:
    """Return a draft as a constraint that is in force, or raise AdrError with every mistake in it.

    `source` is what to call the text, and `include` takes the place of the globs that its scope includes.
    A check that counts and has no limit becomes a tension, with the check as its one measure.
    """
    problems: list[Problem] = []
    entries = entries_in(parse_yaml_file(source, text, problems))
    if not problems:
        if len(entries) > 1:
            raise AdrError(f"{source} has {len(entries)} entries, and only one can be tried at a time")
        if not entries or not isinstance(entries[0], dict):
            raise AdrError(f"expected a check in YAML, such as '{_EXAMPLE}', or a file that holds one")
        raw = _as_constraint(entries[0], include)
        model = validate_value(CONSTRAINT, raw, source, problems, Validation(check_type, config.scopes))
    if problems:
        raise AdrError("\n".join(dict.fromkeys(map(str, problems))))
    plain, _ = plain_constraint(LedgerEntry(source, entries[0], model), _DECISION, check_type)
    return build_constraint(plain)


def _as_constraint(entry: dict[str, Any], include: Sequence[str]) -> dict[str, Any]:
    """Fill in the keys of a constraint that a draft may leave out."""
    if "type" not in entry and not entry.keys().isdisjoint(("check", "poles", "rule")):
        raw = dict(entry)
    else:
        raw = {"check": {key: value for key, value in entry.items() if key != "scope"}}
        raw |= {key: value for key, value in entry.items() if key == "scope"}
    check = raw["check"] if isinstance(raw.get("check"), dict) else {}
    model = CHECK_MODELS.get(str(check.get("type")).lower())
    if include:
        scope = raw.get("scope")
        raw["scope"] = (scope if isinstance(scope, dict) else {}) | {"include": list(include)}
        raw["scope"].pop("named", None)
    elif model and model.needs_scope:
        raw.setdefault("scope", "**")
    if "count" in check and check.keys().isdisjoint(("at_least", "at_most")) and "kind" not in raw:
        raw["poles"] = {
            _COUNTED: {"means": "More.", "measure": raw.pop("check")},
            "rest": {"means": "Fewer."},
        }
    kind = "tension" if "poles" in raw else "hard"
    return {"id": DRAFT_ID, "decision": DRAFT_ID, "kind": kind, "rule": "A draft."} | raw
