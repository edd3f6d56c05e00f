"""Validated models as plain data, which is what the cache keeps and `building` turns into values."""

from typing import Any

from adr_ledger.formats.digests import address_of
from adr_ledger.ledger.reading import adapter_for
from adr_ledger.ledger.references import Entry
from adr_ledger.ledger.schema.constraint import ConstraintModel, HardModel, TensionModel
from adr_ledger.ledger.schema.decision import DecisionModel
from adr_ledger.ledger.schema.scope import ScopeModel
from adr_ledger.model.ledger import CheckTypeLookup

# What a witness says of a constraint. Waivers are added once the clock has said which are live.
_DECLARED = (
    "rule",
    "scope",
    "allow_empty",
    "check",
    "poles",
    "reference",
    "tolerance",
    "min_change",
    "controls",
)


def plain_decision(entry: Entry, superseded_by: list[str]) -> dict[str, Any]:
    model: DecisionModel = entry.model
    status = "superseded" if superseded_by else model.status
    return model.model_dump(mode="json") | {
        "status": status,
        "stated_status": model.status,
        "superseded_by": superseded_by,
        "digest": address_of(model.model_dump(mode="json", exclude_defaults=True) | {"status": status}),
        "path": entry.path,
        "line": entry.typed.line,
    }


def plain_constraint(entry: Entry, decision: dict[str, Any], check_type: CheckTypeLookup) -> dict[str, Any]:
    model: HardModel | TensionModel = entry.model
    stated = _dumped(model, exclude_defaults=True)
    inputs, digest = {"decision": decision["digest"]}, address_of(stated)
    if stated.get("examples"):
        inputs["examples"] = address_of(stated["examples"])
    return _rule(model, stated, check_type) | {
        "active": decision["status"] == "accepted",
        "tags": list(dict.fromkeys([*model.tags, *decision["tags"]])),
        "inputs": inputs,
        "digest": digest,
        "path": entry.path,
        "line": entry.typed.line,
    }


def plain_rule(model: HardModel | TensionModel, check_type: CheckTypeLookup) -> dict[str, Any]:
    """All that follows from the constraint alone."""
    return _rule(model, _dumped(model, exclude_defaults=True), check_type)


def _dumped(model: HardModel | TensionModel, *, exclude_defaults: bool = False) -> dict[str, Any]:
    # The model's own `model_dump` would build the schema of every check type a second time.
    return dict(
        adapter_for(ConstraintModel).dump_python(model, mode="json", exclude_defaults=exclude_defaults)
    )


def _rule(
    model: HardModel | TensionModel, stated: dict[str, Any], check_type: CheckTypeLookup
) -> dict[str, Any]:
    plain = _dumped(model)
    plain["declaration"] = declaration = {key: stated[key] for key in _DECLARED if key in stated}
    _settle_scope(model.scope, plain, declaration)
    if isinstance(model, TensionModel):
        for name, pole in model.poles.items():
            _settle_scope(pole.scope, plain["poles"][name], declaration["poles"][name])
        measures = [pole["measure"] for pole in plain["poles"].values() if pole["measure"]]
        plain["runs_commands"] = any(check_type(measure).runs_commands for measure in measures)
    elif model.check:
        traits = check_type(plain["check"])
        plain["runs_commands"] = traits.runs_commands
        plain["baselinable"] = traits.baselinable
    return plain


def _settle_scope(model: ScopeModel | None, plain: dict[str, Any], declared: dict[str, Any]) -> None:
    if model is not None:
        declared["scope"]["include"] = list(model.include)  # a scope reads as nothing without it
        for key in ("where", "unless"):
            plain["scope"][key] = [condition.measure() for condition in getattr(model, key)]
