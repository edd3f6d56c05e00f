"""Building the model's values from cached plain data. This runs on every start, so it avoids the schemas."""

from typing import Any

from adr_ledger.model.ledger import (
    Config,
    Constraint,
    Decision,
    Example,
    Grant,
    Ledger,
    Pole,
    Revision,
    Scope,
    Waiver,
)
from adr_ledger.model.policy import Pin, PolicyOrigin

Plain = dict[str, Any]  # a validated schema model, dumped into a form that the cache can keep


def build_config(plain: Plain) -> Config:
    """Build the config from what `validate_config` returned."""
    fields = _with_tuples(plain)
    if plain["agents"]:
        fields["agents"] = {name: Grant(**_with_tuples(grant)) for name, grant in plain["agents"].items()}
    fields["extends"] = tuple(PolicyOrigin(**source) for source in plain["extends"])
    return Config(**{name: fields[name] for name in Config._fields})


def build_ledger(config: Config, plain: Plain, notices: list[str], policies: tuple[Pin, ...] = ()) -> Ledger:
    """Build the ledger from what `validate_ledger` returned."""
    return Ledger(
        config,
        {decision["id"]: build_decision(decision) for decision in plain["decisions"]},
        {constraint["id"]: build_constraint(constraint) for constraint in plain["constraints"]},
        (*notices, *plain["notices"]),
        plain["digest"],
        policies,
    )


def build_decision(plain: Plain) -> Decision:
    """Build a decision from its plain data."""
    fields = _with_tuples(plain)
    fields["scope"] = _build_scope(plain["scope"])
    return Decision(**fields)


def build_constraint(plain: Plain) -> Constraint:
    """Build a hard constraint or a tension from its plain data."""
    fields = _with_tuples(plain)
    fields["scope"] = _build_scope(plain["scope"])
    fields["revisions"] = tuple(Revision(**revision) for revision in plain["revisions"])
    if plain["kind"] == "hard":
        examples = plain["examples"] or {}
        fields["examples"] = tuple(Example(kind == "bad", **e) for kind in examples for e in examples[kind])
        fields["waivers"] = tuple(Waiver(**_with_tuples(waiver)) for waiver in plain["waivers"])
    else:
        poles = plain["poles"].items()
        fields["poles"] = tuple(
            Pole(name, p["means"], p["measure"], _build_scope(p["scope"])) for name, p in poles
        )
        fields["tolerance"] = float(plain["tolerance"])
    return Constraint(**fields)


def _build_scope(plain: Plain | None) -> Scope | None:
    return Scope(**_with_tuples(plain)) if plain else None


def _with_tuples(plain: Plain) -> Plain:
    return {key: tuple(value) if type(value) is list else value for key, value in plain.items()}
