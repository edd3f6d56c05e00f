"""import-linter's contracts as the ledger's constraints."""

from collections.abc import Iterator

from adr_ledger.adopt.importing.contracts import Options, read_contracts
from adr_ledger.adopt.importing.merging import Merge, Values, free_id
from adr_ledger.adopt.importing.packages import Packages
from adr_ledger.adopt.importing.translating import Gate, Untranslatable, translate
from adr_ledger.adopt.naming import file_stem, slug
from adr_ledger.formats.documents import parse_documents
from adr_ledger.formats.text import printable
from adr_ledger.formats.yaml_values import entries_in
from adr_ledger.ledger.reading import validated
from adr_ledger.ledger.schema.constraint import ConstraintModel
from adr_ledger.model.errors import AdrError, Problem
from adr_ledger.model.ledger import Constraint
from adr_ledger.tree.base import Unreadable

_SOURCE = "contract: "  # what its keys in the memory start with
_DECISION = {
    "id": "import-linter",
    "title": "Imports keep to the contracts first written for import-linter",
    "status": "accepted",
}


def import_contracts(merge: Merge, paths: list[str], decision: str | None) -> int:
    """Returns how many contracts were read."""
    ledger, count = merge.project.ledger, 0
    wanted: dict[str, tuple[str, Values, str]] = {}
    for path in paths:
        try:
            settings, contracts = read_contracts(path, merge.project.tree.text(path))
        except Unreadable as error:
            raise AdrError(f"{path} cannot be read: {error.cause}") from None
        packages = Packages(merge.project.tree, path, settings.many("root_package", "root_packages"))
        count += len(contracts)
        sources: set[str] = set()
        for contract in contracts:
            for name, values, why_ungated in _constraints(merge, contract, settings, packages):
                wanted[f"{_SOURCE}{path}: {free_id([name], sources)}"] = name, values, why_ungated
    known = _known(merge)
    decision = decision or next((known[source].decision for source in wanted if source in known), None)
    taken = {name.casefold() for name in ledger.constraints}
    for source, (name, values, why_ungated) in wanted.items():
        if constraint := known.get(source):
            name = constraint.id
            if why_ungated and constraint.check:
                merge.remark("Not translated; its check is kept", f"{name}: {why_ungated}")
                continue
            merge.update(constraint, _as_written(merge, constraint), merge.memory[source], values)
        else:
            name, decision = free_id([name], taken), decision or _own_decision(merge)
            comment = f"# Not translated: {printable(why_ungated)}.\n" * bool(why_ungated)
            entry = {"id": name, "decision": decision, "kind": "hard", **values}
            merge.add("constraint", file_stem(name), entry, comment)
        if why_ungated:
            merge.remark("Not translated, so ungated", f"{name}: {why_ungated}")
        merge.memory[source] = {"id": name, **values}
    for source, constraint in known.items():
        if source not in wanted and source.startswith(tuple(f"{_SOURCE}{path}: " for path in paths)):
            merge.remark("Contract gone or renamed; the constraint is kept", constraint.id)
    return count


def _constraints(
    merge: Merge, contract: Options, settings: Options, packages: Packages
) -> Iterator[tuple[str, Values, str]]:
    """Each with the id that it would like, and why it has no check if it has none."""
    rule = contract.text("name") or contract.text("id") or f"A `{contract.text('type')}` contract"
    name = slug(contract.text("id")) if not contract.text("id").isdecimal() else ""
    name = name or slug(rule) or "contract"
    common = {"rule": rule, "fix": contract.text("broken_contract_guidance") or None}
    try:
        gates = [(gate.part, _checked(common, gate)) for gate in translate(contract, settings, packages)]
    except Untranslatable as error:
        yield name, common, str(error)
        return
    if gates[0][0] and "*" in "".join(contract.many("source_modules", "protected_modules")):
        merge.remark("Written out for each module there is now; import again when one is added", rule)
    for part, values in gates:
        suffix = "-" + part.replace(" ", "-")[-120:] if part else ""
        yield name + suffix, values | {"rule": f"{rule} ({part})" if part else rule}, ""


def _checked(common: Values, gate: Gate) -> Values:
    scope = gate.scope if gate.scope["exclude"] else gate.scope["include"]
    values = common | {"scope": scope, "check": gate.check}
    problems: list[Problem] = []
    validated(ConstraintModel, {"id": "c", "decision": "d", "kind": "hard", **values}, "", problems)
    if problems:
        raise Untranslatable(problems[0].message)
    return values


def _known(merge: Merge) -> dict[str, Constraint]:
    """The constraint that each contract became: by its id or, if that was changed, by what it says."""
    constraints = merge.project.ledger.constraints
    memory = {source: last for source, last in merge.memory.items() if source.startswith(_SOURCE)}
    known = {
        source: constraints[name]
        for source, last in memory.items()
        if (name := str(last.get("id"))) in constraints
    }
    for key in ("rule", "check"):
        for source in sorted(memory.keys() - known.keys()):
            for constraint in constraints.values():
                if constraint not in known.values() and _as_written(merge, constraint).get(key) == memory[
                    source
                ].get(key, ""):
                    known.setdefault(source, constraint)
    return known


def _as_written(merge: Merge, constraint: Constraint) -> Values:
    documents = parse_documents(merge.project.tree.text(constraint.path), "yaml")
    entries = entries_in(documents)
    return next((entry for entry in entries if str(entry["id"]).strip() == constraint.id), {})


def _own_decision(merge: Merge) -> str:
    name = _DECISION["id"]
    if name not in merge.project.ledger.decisions:
        merge.add("decision", name, _DECISION)
    return name
