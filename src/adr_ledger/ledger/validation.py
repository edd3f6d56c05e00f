"""Validating the text of the ledger's files into plain data, or finding every mistake in them.

Links between entries are read from the raw YAML, so that a wrong one is reported with the other mistakes.
"""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from adr_ledger.formats.digests import address_of
from adr_ledger.formats.yaml import Scalar, Value, entries_in
from adr_ledger.ledger.adjustments import Adjustment, adjusted, adjustment_problems, is_adjustment
from adr_ledger.ledger.build import Plain, build_constraint
from adr_ledger.ledger.policies import Copy, NamedScopes
from adr_ledger.ledger.reader import parse_yaml_file, validate_file, validate_value
from adr_ledger.ledger.schema.base import Schema, Validation
from adr_ledger.ledger.schema.constraint import (
    ADJUSTMENT,
    CONSTRAINT,
    AdjustmentModel,
    HardModel,
    TensionModel,
)
from adr_ledger.ledger.schema.files import DECISION, ConfigModel, DecisionModel
from adr_ledger.ledger.schema.scopes import ScopeModel
from adr_ledger.model.errors import DoubledDecisionId, LedgerError, Problem, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import ADOPTED_STATUSES, CheckTypeLookup, Constraint
from adr_ledger.model.policy import folder_of, looks_like_a_policys_id, policy_of

# What a witness says of a constraint. Waivers are added once the clock has said which are live.
_DECLARED_KEYS = (
    "rule",
    "scope",
    "allow_empty",
    "applies_if",
    "check",
    "poles",
    "reference",
    "tolerance",
    "min_change",
    "controls",
)


class LedgerEntry(NamedTuple):
    """A decision or a constraint, as it was read from its file."""

    path: str
    raw: Value
    model: Any  # its schema model, or None if it has mistakes or was not validated

    @property
    def id(self) -> str:
        """Its id, or "" if it has none."""
        return next((name for name, _ in self.ids_under("id")), "")

    def ids_under(self, key: str) -> list[tuple[str, int]]:
        """Return the ids under a key, each with its line."""
        value = self.raw.get(key) if isinstance(self.raw, dict) else None
        if key in ("supersedes", "amends") and isinstance(value, Scalar) and value.is_null:
            return []
        items = value if isinstance(value, list) else [value]
        found = [
            (nfc(item.strip()), item.line) for item in items if isinstance(item, Scalar) and item.strip()
        ]
        policy = policy_of(self.path)
        if policy is None or key == "kind":
            return found
        # A reference with a prefix of its own is to a policy that this one extends.
        return [
            (name if key != "id" and looks_like_a_policys_id(name) else f"{policy}/{name}", line)
            for name, line in found
        ]


def validated_entry(
    path: str, raw: Value, schema: Schema[Any], validation: Validation, problems: list[Problem]
) -> LedgerEntry:
    """Validate one entry. A policy's takes the prefix on its ids, and names files in the copy."""
    if schema is CONSTRAINT and is_adjustment(raw):
        schema = ADJUSTMENT
    entry = LedgerEntry(path, raw, validate_value(schema, raw, path, problems, validation))
    model, policy = entry.model, policy_of(path)
    if model is None or policy is None:
        return entry
    update: dict[str, Any] = {}
    if isinstance(model, AdjustmentModel):
        update["adjusts"] = entry.ids_under("adjusts")[0][0]
    elif isinstance(model, DecisionModel):
        update = {key: [name for name, _ in entry.ids_under(key)] for key in ("supersedes", "amends")}
        update |= {"id": entry.id, "document": model.document and f"{folder_of(policy)}/{model.document}"}
    else:
        update = {"id": entry.id, "decision": entry.ids_under("decision")[0][0]}
        if file := getattr(getattr(model, "check", None), "schema_", None):
            update["check"] = model.check.replace(schema_=f"{folder_of(policy)}/{file}")
    return entry._replace(model=model.replace(**update))


def split_adjustments(entries: Sequence[LedgerEntry]) -> tuple[list[LedgerEntry], list[Adjustment]]:
    """Return the constraints among these entries, and the valid adjustments with the project's own last."""
    adjustments = [
        Adjustment(entry.path, entry.raw.line, entry.model)
        for entry in sorted(entries, key=lambda entry: policy_of(entry.path) is None)
        if isinstance(entry.model, AdjustmentModel)
    ]
    return [entry for entry in entries if not is_adjustment(entry.raw)], adjustments


def validate_config(path: str, text: str) -> Plain:
    """Return the config as plain data, or raise LedgerError."""
    return validate_file(ConfigModel, path, text, "the config").dump()


def validate_ledger(
    decision_files: Mapping[str, str],
    constraint_files: Mapping[str, str],
    check_type: CheckTypeLookup,
    problems: list[Problem],
    scopes: Mapping[str, Any] | None = None,
    policies: Sequence[tuple[Copy, NamedScopes]] = (),
) -> Plain:
    """Return the ledger as plain data, or raise LedgerError with its mistakes and those in `problems`.

    Each policy comes with the values that its named scopes have in this project.
    """
    notices: list[str] = []
    validation = Validation(check_type, scopes)
    before = len(problems)
    decisions = _validate_entries(decision_files, DECISION, validation, problems, notices)
    # A decision in a file that does not parse may be the very one that a constraint names.
    all_parsed = {problem.path for problem in problems[before:]} <= {entry.path for entry in decisions}
    constraints = _validate_entries(constraint_files, CONSTRAINT, validation, problems, notices)
    for copy, values in policies:
        validation, settings = Validation(check_type, values), copy.settings
        decisions += _validate_entries(
            copy.entry_files(settings.decisions), DECISION, validation, problems, []
        )
        constraints += _validate_entries(
            copy.entry_files(settings.constraints), CONSTRAINT, validation, problems, []
        )
    constraints, adjustments = split_adjustments(constraints)
    policy_digests = {copy.name: copy.pin.digest for copy, _ in policies}
    problems += _reference_problems(decisions, constraints, all_decisions_known=all_parsed)
    problems += _borrowed_prefixes([*decisions, *constraints], policy_digests)
    inherited = {entry.id: entry.model for entry in constraints if policy_of(entry.path)}
    problems += adjustment_problems(adjustments, inherited)
    if problems:
        raise LedgerError(problems)
    successors = _successors([entry.model for entry in decisions])
    plain_decisions = {entry.id: plain_decision(entry, successors[entry.id]) for entry in decisions}
    uncopied = {copy.name: copy.settings.uncopied for copy, _ in policies}
    plain_constraints, constraint_digests = [], {}
    for entry in constraints:
        plain, digest = plain_constraint(
            entry, plain_decisions[entry.model.decision], check_type, adjustments
        )
        if policy := policy_of(entry.path):
            plain["inputs"]["policy"] = policy_digests[policy]
            plain["uncopied"] = uncopied[policy].get(entry.id.removeprefix(f"{policy}/"), [])
            names = entry.model.scope.named if entry.model.scope else []
            plain["named_scopes"] = [f"{policy}/{name}" for name in names]
        plain_constraints.append(plain)
        constraint_digests[entry.id] = digest
    decision_digests = {name: decision["digest"] for name, decision in plain_decisions.items()}
    digests = {"decisions": decision_digests, "constraints": constraint_digests}
    if policy_digests:
        digests["policies"] = policy_digests
    return {
        "decisions": list(plain_decisions.values()),
        "constraints": plain_constraints,
        "notices": [*notices, *_overruled(plain_decisions)],
        "digest": address_of(digests),
    }


def decision_references(
    decisions: list[LedgerEntry], constraints: list[LedgerEntry]
) -> list[tuple[LedgerEntry, str, str, int]]:
    """Return the entry, key, id and line of each place that names a decision."""
    links = [(entry, key) for entry in decisions for key in ("supersedes", "amends")]
    links += [(entry, "decision") for entry in constraints]
    return [(entry, key, name, line) for entry, key in links for name, line in entry.ids_under(key)]


def plain_decision(entry: LedgerEntry, superseded_by: list[str]) -> Plain:
    """Dump a decision, with the status that is in effect, its digest and its place."""
    model: DecisionModel = entry.model
    status = "superseded" if superseded_by else model.status
    return model.dump() | {
        "status": status,
        "stated_status": model.status,
        "superseded_by": superseded_by,
        "digest": address_of(model.dump(defaults=False) | {"status": status}),
        "path": entry.path,
        "line": entry.raw.line,
    }


def plain_constraint(
    entry: LedgerEntry, decision: Plain, check_type: CheckTypeLookup, adjustments: Sequence[Adjustment] = ()
) -> tuple[Plain, str]:
    """Return a constraint dumped with what follows from its decision, and the digest of what it states."""
    own = [each for each in adjustments if each.model.adjusts == entry.id]
    model = adjusted(entry.model, own)
    stated = model.dump(defaults=False)
    digest = address_of(stated)  # now, since `_plain_rule` rewrites the scopes inside it
    inputs = {"decision": decision["digest"]}
    if stated.get("examples"):
        inputs["examples"] = address_of(stated["examples"])
    plain = _plain_rule(model, stated, check_type) | {
        "active": decision["status"] == "accepted",
        "tags": list(dict.fromkeys([*model.tags, *decision["tags"]])),
        "inputs": inputs,
        "adjusted_in": [each.path for each in own],
        "path": entry.path,
        "line": entry.raw.line,
    }
    return plain, digest


def constraint_from_claim(claim: dict[str, Any], check_type: CheckTypeLookup) -> Constraint:
    """Return the constraint that a claim declares, or raise LedgerError.

    It has no examples and no inputs, since a witness holds only their digests.
    """
    raw = {
        **claim["declaration"],
        "id": claim["constraint"],
        "decision": claim["decision"],
        "kind": claim["kind"],
    }
    problems: list[Problem] = []
    model = validate_value(CONSTRAINT, raw, "the witness", problems, Validation(check_type))
    if problems:
        raise LedgerError(problems)
    plain = _plain_rule(model, model.dump(defaults=False), check_type)
    return build_constraint(plain | {"active": True, "inputs": {}, "path": "", "line": 1})


def _reference_problems(
    decisions: list[LedgerEntry], constraints: list[LedgerEntry], *, all_decisions_known: bool
) -> Iterator[Problem]:
    """Yield the mistakes between entries. An unknown id is one only if every decision could be read."""
    yield from map(DoubledDecisionId._make, _doubled_ids(decisions, "decision"))
    yield from _doubled_ids(constraints, "constraint")
    known = {name: entry for entry in decisions for name, _ in entry.ids_under("id")}
    yield from _supersession_cycles(known)
    for entry, key, name, line in decision_references(decisions, constraints):
        # The record of dropping a policy names a decision that has gone with it.
        may_be_gone = key != "decision" and looks_like_a_policys_id(name)
        if name not in known and all_decisions_known and not may_be_gone:
            message = f"{key}: no decision has the id `{name}`{did_you_mean(name, known)}"
            yield Problem(entry.path, line, message)
        elif key == "amends" and known.get(name) is entry:
            yield Problem(entry.path, line, "amends: a decision cannot amend itself")


def _borrowed_prefixes(entries: list[LedgerEntry], policies: Mapping[str, str]) -> Iterator[Problem]:
    """Yield a mistake for each entry of the project's own that would pass for a policy's."""
    for entry in entries:
        prefix, slash, _ = entry.id.casefold().partition("/")
        if slash and prefix in policies and not policy_of(entry.path):
            message = f"id: `{prefix}/` is for that policy's ids; add to one of its rules with `adjusts`"
            yield Problem(entry.path, entry.raw.line, message)


def _overruled(decisions: Mapping[str, Plain]) -> Iterator[str]:
    """Yield a notice for each decision of a policy that one from outside that policy has switched off."""
    for name, decision in decisions.items():
        policy = policy_of(decision["path"])
        others = [each for each in decision["superseded_by"] if policy_of(decisions[each]["path"]) != policy]
        if policy and others:
            yield f"{others[0]} supersedes {name}, so that part of the policy is not enforced here"


def _doubled_ids(entries: list[LedgerEntry], noun: str) -> Iterator[Problem]:
    first_place: dict[str, str] = {}
    for entry in entries:
        for name, line in entry.ids_under("id"):
            folded = name.casefold()  # Ids name files, and some file systems ignore letter case.
            if folded in first_place:
                message = f"the {noun} id `{name}` is doubled; it is also at {first_place[folded]}"
                yield Problem(entry.path, line, message)
            else:
                first_place[folded] = f"{entry.path}:{line}"


def _supersession_cycles(known: dict[str, LedgerEntry]) -> Iterator[Problem]:
    graph = {name: [old for old, _ in entry.ids_under("supersedes")] for name, entry in known.items()}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1][::-1]
        entry = known[cycle[0]]
        _, line = entry.ids_under("supersedes")[0]
        yield Problem(entry.path, line, f"supersession cycle: {' supersedes '.join(cycle)}")
        graph[cycle[0]] = []  # Break this cycle, to find the next.


def _plain_rule(model: HardModel | TensionModel, stated: Plain, check_type: CheckTypeLookup) -> Plain:
    """Dump what follows from a constraint alone. `stated` is its dump without the defaults."""
    plain = model.dump()
    plain["declaration"] = declaration = {key: stated[key] for key in _DECLARED_KEYS if key in stated}
    _complete_scope(model.scope, plain, declaration)
    if isinstance(model, TensionModel):
        for name, pole in model.poles.items():
            _complete_scope(pole.scope, plain["poles"][name], declaration["poles"][name])
        measures = [pole["measure"] for pole in plain["poles"].values() if pole["measure"]]
        plain["runs_commands"] = any(check_type(measure).runs_commands for measure in measures)
        if any(check_type(measure).looks_at == "names" for measure in measures):
            plain["looks_at"] = "names"
    elif model.check:
        traits = check_type(plain["check"])
        plain["runs_commands"] = traits.runs_commands
        plain["baselinable"] = traits.baselinable
        plain["looks_at"] = traits.looks_at
    return plain


def _complete_scope(model: ScopeModel | None, plain: Plain, declared: Plain) -> None:
    """Turn a dumped scope's conditions into measures, and declare its `include` even if it is the default."""
    if model is not None:
        declared["scope"]["include"] = list(model.include)
        for key in ("where", "unless"):
            plain["scope"][key] = [condition.measure() for condition in getattr(model, key)]


def _successors(decisions: list[DecisionModel]) -> dict[str, list[str]]:
    """Return the ids of the decisions that have superseded each decision."""
    statuses = {decision.id: decision.status for decision in decisions}
    successors: dict[str, list[str]] = {decision.id: [] for decision in decisions}
    for newer in decisions:
        for old in filter(statuses.__contains__, newer.supersedes):
            # One that was accepted and is superseded in turn does not bring back what it replaced.
            has_force = newer.status in ADOPTED_STATUSES
            if has_force or (statuses[old] == "superseded" and newer.status != "rejected"):
                successors[old].append(newer.id)
    return successors


def _validate_entries(
    files: Mapping[str, str],
    schema: Schema[Any],
    validation: Validation,
    problems: list[Problem],
    notices: list[str],
) -> list[LedgerEntry]:
    entries = []
    for path, text in files.items():
        before = len(problems)
        documents = parse_yaml_file(path, text, problems)
        if not documents and len(problems) == before:
            notices.append(f"{path} holds nothing")
        for raw in entries_in(documents):
            entries.append(validated_entry(path, raw, schema, validation, problems))
    return entries
