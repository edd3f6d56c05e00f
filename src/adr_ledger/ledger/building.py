"""Plain data as the model's values. This runs on every start, so it needs no pydantic."""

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

Plain = dict[str, Any]


def build_config(plain: Plain) -> Config:
    agents = plain["agents"] and {name: Grant(**_frozen(grant)) for name, grant in plain["agents"].items()}
    folders = tuple(plain["decisions"]), tuple(plain["constraints"])
    return Config(plain["project"], *folders, plain["max_waiver_days"], agents, plain["keep_witnesses"])


def build_ledger(config: Config, plain: Plain, notices: list[str]) -> Ledger:
    return Ledger(
        config,
        {decision["id"]: Decision(**_frozen(decision)) for decision in plain["decisions"]},
        {constraint["id"]: build_constraint(constraint) for constraint in plain["constraints"]},
        (*notices, *plain["notices"]),
        plain["digest"],
    )


def build_constraint(plain: Plain) -> Constraint:
    fields = _frozen(plain)
    fields["scope"] = _scope(plain["scope"])
    fields["revisions"] = tuple(Revision(**revision) for revision in plain["revisions"])
    if plain["kind"] == "hard":
        examples = plain["examples"] or {}
        fields["examples"] = tuple(Example(kind == "bad", **e) for kind in examples for e in examples[kind])
        fields["waivers"] = tuple(Waiver(**_frozen(waiver)) for waiver in plain["waivers"])
    else:
        poles = plain["poles"].items()
        fields["poles"] = tuple(Pole(name, p["means"], p["measure"], _scope(p["scope"])) for name, p in poles)
        fields["tolerance"] = float(plain["tolerance"])
    return Constraint(**fields)


def _scope(plain: Plain | None) -> Scope | None:
    return Scope(**_frozen(plain)) if plain else None


def _frozen(plain: Plain) -> Plain:
    return {key: tuple(value) if type(value) is list else value for key, value in plain.items()}
