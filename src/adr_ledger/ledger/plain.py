"""Dumping validated models as plain data, which is what the cache keeps."""

from adr_ledger.formats.digests import address_of
from adr_ledger.ledger.building import Plain
from adr_ledger.ledger.reading import adapter_for
from adr_ledger.ledger.references import LedgerEntry
from adr_ledger.ledger.schema.constraint import ConstraintModel, HardModel, TensionModel
from adr_ledger.ledger.schema.decision import DecisionModel
from adr_ledger.ledger.schema.scope import ScopeModel
from adr_ledger.model.ledger import CheckTypeLookup

# What a witness says of a constraint. Waivers are added once the clock has said which are live.
_DECLARED_KEYS = (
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


def plain_decision(entry: LedgerEntry, superseded_by: list[str]) -> Plain:
    """Dump a decision, with the status that is in effect, its digest and its place."""
    model: DecisionModel = entry.model
    status = "superseded" if superseded_by else model.status
    return model.model_dump(mode="json") | {
        "status": status,
        "stated_status": model.status,
        "superseded_by": superseded_by,
        "digest": address_of(model.model_dump(mode="json", exclude_defaults=True) | {"status": status}),
        "path": entry.path,
        "line": entry.raw.line,
    }


def plain_constraint(entry: LedgerEntry, decision: Plain, check_type: CheckTypeLookup) -> tuple[Plain, str]:
    """Return a constraint dumped with what follows from its decision, and the digest of what it states."""
    model: HardModel | TensionModel = entry.model
    stated = _dump_constraint(model, exclude_defaults=True)
    inputs = {"decision": decision["digest"]}
    if stated.get("examples"):
        inputs["examples"] = address_of(stated["examples"])
    plain = _plain_rule(model, stated, check_type) | {
        "active": decision["status"] == "accepted",
        "tags": list(dict.fromkeys([*model.tags, *decision["tags"]])),
        "inputs": inputs,
        "path": entry.path,
        "line": entry.raw.line,
    }
    return plain, address_of(stated)


def plain_rule(model: HardModel | TensionModel, check_type: CheckTypeLookup) -> Plain:
    """Dump what follows from a constraint alone, without its decision or its place."""
    return _plain_rule(model, _dump_constraint(model, exclude_defaults=True), check_type)


def _dump_constraint(model: HardModel | TensionModel, *, exclude_defaults: bool = False) -> Plain:
    # The model's own `model_dump` would build the schema of every check type a second time.
    adapter = adapter_for(ConstraintModel)
    return dict(adapter.dump_python(model, mode="json", exclude_defaults=exclude_defaults))


def _plain_rule(model: HardModel | TensionModel, stated: Plain, check_type: CheckTypeLookup) -> Plain:
    plain = _dump_constraint(model)
    plain["declaration"] = declaration = {key: stated[key] for key in _DECLARED_KEYS if key in stated}
    _complete_scope(model.scope, plain, declaration)
    if isinstance(model, TensionModel):
        for name, pole in model.poles.items():
            _complete_scope(pole.scope, plain["poles"][name], declaration["poles"][name])
        measures = [pole["measure"] for pole in plain["poles"].values() if pole["measure"]]
        plain["runs_commands"] = any(check_type(measure).runs_commands for measure in measures)
    elif model.check:
        traits = check_type(plain["check"])
        plain["runs_commands"] = traits.runs_commands
        plain["baselinable"] = traits.baselinable
    return plain


def _complete_scope(model: ScopeModel | None, plain: Plain, declared: Plain) -> None:
    """Turn a dumped scope's conditions into measures, and declare its `include` even if it is the default."""
    if model is not None:
        declared["scope"]["include"] = list(model.include)
        for key in ("where", "unless"):
            plain["scope"][key] = [condition.measure() for condition in getattr(model, key)]
