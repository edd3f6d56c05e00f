"""What can be read of a ledger that does not validate, such as the one that a change repairs."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from adr_ledger.formats.yaml_values import entries_in
from adr_ledger.ledger.building import build_config, build_ledger
from adr_ledger.ledger.plain import plain_constraint, plain_decision
from adr_ledger.ledger.reading import documents_in, validated
from adr_ledger.ledger.references import Entry
from adr_ledger.ledger.schema.constraint import ConstraintModel
from adr_ledger.ledger.schema.decision import DecisionModel
from adr_ledger.ledger.schema.fields import Validation
from adr_ledger.ledger.validation import validate_config
from adr_ledger.model.change import InvalidEntry
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.ledger import CONFIG_PATHS, YAML_ENDINGS, CheckTypeLookup, Config, Ledger
from adr_ledger.tree.base import Tree, Unreadable

# A constraint whose decision cannot be read may have been in force, so it is taken to be.
_UNKNOWN_DECISION = {"digest": "", "status": "accepted", "tags": []}


def salvage(tree: Tree, todays: Config, check_type: CheckTypeLookup) -> tuple[Ledger, list[InvalidEntry]]:
    """The entries that validate alone, and the rest. A doubled constraint id gets its place added."""
    config, broken = _config(tree, todays), list[InvalidEntry]()
    entries = list(_entries(tree, config.decisions, DecisionModel, Validation(check_type), broken))
    broken = [each._replace(is_decision=True) for each in broken]
    in_effect = [entry.model for entry in entries if entry.model.status in ("accepted", "superseded")]
    decisions: dict[str, dict[str, Any]] = {}
    for entry in entries:
        name = entry.model.id
        decision = plain_decision(entry, [other.id for other in in_effect if name in other.supersedes])
        if name in decisions:
            broken.append(InvalidEntry(entry.path, _text(tree, entry.path), name, is_decision=True))
        if name not in decisions or decision["status"] == "accepted":
            decisions[name] = decision
    constraints: dict[str, Any] = {}
    for entry in _entries(tree, config.constraints, ConstraintModel, Validation(check_type), broken):
        plain = plain_constraint(entry, decisions.get(entry.model.decision, _UNKNOWN_DECISION), check_type)
        del plain["digest"]
        if plain["id"] in constraints:
            plain["id"] += f" ({entry.path}:{plain['line']})"
        constraints[plain["id"]] = plain
    whole = {
        "decisions": decisions.values(),
        "constraints": constraints.values(),
        "notices": [],
        "digest": "",
    }
    return build_ledger(config, whole, []), broken


def _config(tree: Tree, todays: Config) -> Config:
    path = next(filter(tree.__contains__, CONFIG_PATHS), None)
    with suppress(LedgerError):
        return build_config(validate_config(path or "", _text(tree, path) if path else ""))
    default = build_config(validate_config("", ""))
    # Its folders are unknown: look in today's, and in the usual ones.
    return default._replace(
        decisions=tuple(dict.fromkeys(todays.decisions + default.decisions)),
        constraints=tuple(dict.fromkeys(todays.constraints + default.constraints)),
    )


def _text(tree: Tree, path: str) -> str:
    try:
        return tree.text(path)
    except Unreadable:
        return "\0"  # reads as a file that is not text


def _entries(
    tree: Tree, folders: Iterable[str], schema: Any, validation: Validation, broken: list[InvalidEntry]
) -> Iterator[Entry]:
    for path in dict.fromkeys(path for folder in folders for path in tree.stored_under(folder)):
        if not path.lower().endswith(YAML_ENDINGS):
            continue
        text, problems = _text(tree, path), list[Problem]()
        documents = documents_in(path, text, problems)
        if problems:  # a doubled key hides one of its values
            broken.append(InvalidEntry(path, text, None))
        for typed in entries_in(documents):
            entry = Entry(path, typed, validated(schema, typed, path, [], validation))
            if entry.model:
                yield entry
            elif [kind for kind, _ in entry.names("kind")] != ["tension"]:  # which could fail no run
                broken.append(InvalidEntry(path, text, next((name for name, _ in entry.names("id")), None)))
