"""Reading what can be read of an invalid ledger, such as the one that a change repairs."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from adr_ledger.formats.yaml import entries_in
from adr_ledger.ledger.adjustments import adjustment_problems, is_adjustment
from adr_ledger.ledger.build import Plain, build_config, build_ledger
from adr_ledger.ledger.policies import read_copies, scopes_for
from adr_ledger.ledger.reader import parse_yaml_file
from adr_ledger.ledger.schema.base import Schema, Validation
from adr_ledger.ledger.schema.constraint import CONSTRAINT
from adr_ledger.ledger.schema.files import DECISION
from adr_ledger.ledger.validation import (
    LedgerEntry,
    plain_constraint,
    plain_decision,
    split_adjustments,
    validate_config,
    validated_entry,
)
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.ledger import (
    ADOPTED_STATUSES,
    CONFIG_PATHS,
    YAML_ENDINGS,
    CheckTypeLookup,
    Config,
    Ledger,
)
from adr_ledger.model.policy import EXTENDS_FOLDER, policy_of
from adr_ledger.model.results import InvalidEntry
from adr_ledger.repo.tree import Tree

# A constraint whose decision cannot be read may have been in force, so it is taken to be.
_UNKNOWN_DECISION = {"digest": "", "status": "accepted", "tags": []}


def salvage(tree: Tree, current: Config, check_type: CheckTypeLookup) -> tuple[Ledger, list[InvalidEntry]]:
    """Return a ledger of the entries that are valid by themselves, and the other entries.

    A doubled constraint id gets its place added. `current` is the config of the work tree.
    The copies of policies are taken as they are, whatever their digests and the config say.
    """
    config = _salvage_config(tree, current)
    validation = Validation(check_type, config.scopes)
    copies = read_copies(tree, [])
    decision_files = [(_texts_in(tree, config.decisions), validation)]
    constraint_files = [(_texts_in(tree, config.constraints), validation)]
    for name, copy in copies.items():
        validation = Validation(check_type, scopes_for(name, config, copies))
        decision_files.append((copy.entry_files(copy.settings.decisions), validation))
        constraint_files.append((copy.entry_files(copy.settings.constraints), validation))

    entries, invalid = _salvage_entries(decision_files, DECISION)
    in_effect = [entry.model for entry in entries if entry.model.status in ADOPTED_STATUSES]
    decisions: dict[str, Plain] = {}
    for entry in entries:
        decision = plain_decision(entry, [other.id for other in in_effect if entry.id in other.supersedes])
        if entry.id in decisions:
            invalid.append(InvalidEntry(entry.path, _text_or_nul(tree, entry.path), entry.id))
        if entry.id not in decisions or decision["status"] == "accepted":
            decisions[entry.id] = decision
    invalid = [each._replace(is_decision=True) for each in invalid]

    entries, invalid_constraints = _salvage_entries(constraint_files, CONSTRAINT)
    for path, text in _texts_in(tree, [EXTENDS_FOLDER]).items():
        if policy_of(path) not in copies:  # its lock is damaged or gone
            invalid_constraints.append(InvalidEntry(path, text, None))
    entries, adjustments = split_adjustments(entries)
    inherited = {entry.id: entry.model for entry in entries if policy_of(entry.path)}
    adjustments = [each for each in adjustments if not any(adjustment_problems([each], inherited))]
    constraints: dict[str, Plain] = {}
    for entry in entries:
        plain, _ = plain_constraint(
            entry, decisions.get(entry.model.decision, _UNKNOWN_DECISION), check_type, adjustments
        )
        if entry.id in constraints:
            plain["id"] += f" ({entry.path}:{entry.raw.line})"
        constraints[plain["id"]] = plain
    plain = {
        "decisions": decisions.values(),
        "constraints": constraints.values(),
        "notices": [],
        "digest": "",
    }
    return build_ledger(
        config, plain, [], tuple(copy.pin for copy in copies.values())
    ), invalid + invalid_constraints


def _salvage_config(tree: Tree, current: Config) -> Config:
    """Return the tree's config or, if that is invalid, one with the current and the default folders."""
    default = build_config(validate_config("", ""))
    path = next((path for path in CONFIG_PATHS if path in tree), None)
    if path is None:
        return default
    with suppress(LedgerError):
        return build_config(validate_config(path, _text_or_nul(tree, path)))
    return default._replace(
        decisions=tuple(dict.fromkeys(current.decisions + default.decisions)),
        constraints=tuple(dict.fromkeys(current.constraints + default.constraints)),
    )


def _text_or_nul(tree: Tree, path: str) -> str:
    """Return a file's text. An unreadable file gives a NUL, so that it is invalid as a binary file is."""
    text = tree.text_or_none(path)
    return "\0" if text is None else text


def _texts_in(tree: Tree, folders: Iterable[str]) -> dict[str, str]:
    """Return the text of each YAML file in these folders."""
    paths = [path for folder in folders for path in tree.stored_under(folder)]
    return {path: _text_or_nul(tree, path) for path in paths if path.lower().endswith(YAML_ENDINGS)}


def _salvage_entries(
    groups: Iterable[tuple[Mapping[str, str], Validation]], schema: Schema[Any]
) -> tuple[list[LedgerEntry], list[InvalidEntry]]:
    """Return the valid entries in these files, and the invalid ones that could have failed a run."""
    valid, invalid = [], []
    files = [(path, text, validation) for texts, validation in groups for path, text in texts.items()]
    for path, text, validation in files:
        problems: list[Problem] = []
        documents = parse_yaml_file(path, text, problems)
        if problems:  # Even a doubled key hides one of its values.
            invalid.append(InvalidEntry(path, text, None))
        for raw in entries_in(documents):
            entry = validated_entry(path, raw, schema, validation, [])
            if entry.model:
                valid.append(entry)
            elif not is_adjustment(raw) and [kind for kind, _ in entry.ids_under("kind")] != ["tension"]:
                invalid.append(InvalidEntry(path, text, entry.id or None))
    return valid, invalid
