"""Importing import-linter's contracts as the ledger's constraints."""

from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.adopt.importing.contracts import LinterOptions, read_contracts
from adr_ledger.adopt.importing.merging import EntryValues, Merge, take_free_id
from adr_ledger.adopt.importing.packages import RootPackages
from adr_ledger.adopt.importing.translating import Translation, Untranslatable, translate_contract
from adr_ledger.adopt.naming import file_stem, slug
from adr_ledger.formats.documents import parse_documents
from adr_ledger.formats.text import printable
from adr_ledger.formats.yaml_values import entries_in
from adr_ledger.ledger.reading import validate_value
from adr_ledger.ledger.schema.constraint import ConstraintModel
from adr_ledger.model.errors import AdrError, Problem
from adr_ledger.model.ledger import Constraint
from adr_ledger.tree.base import Unreadable

_SOURCE_PREFIX = "contract: "  # This tells a contract from a record's path in `Merge.last_import`.
_DEFAULT_DECISION = {
    "id": "import-linter",
    "title": "Imports keep to the contracts first written for import-linter",
    "status": "accepted",
}


class DraftConstraint(NamedTuple):
    """A constraint made from a contract, before it is merged into the ledger."""

    id: str  # the preferred one, which may be taken
    values: EntryValues
    why_ungated: str = ""


def import_contracts(merge: Merge, paths: list[str], decision: str | None) -> int:
    """Add or update a constraint for each contract in these files, and return the number of contracts."""
    count = 0
    drafts: dict[str, DraftConstraint] = {}
    for path in paths:
        try:
            settings, contracts = read_contracts(path, merge.project.tree.text(path))
        except Unreadable as error:
            raise AdrError(f"{path} cannot be read: {error.cause}") from None
        packages = RootPackages(merge.project.tree, path, settings.many("root_package", "root_packages"))
        count += len(contracts)
        names: set[str] = set()
        for contract in contracts:
            for draft in _draft_constraints(merge, contract, settings, packages):
                drafts[f"{_SOURCE_PREFIX}{path}: {take_free_id([draft.id], names)}"] = draft
    known = _constraints_by_source(merge)
    _merge_constraints(merge, drafts, known, decision)
    prefixes = tuple(f"{_SOURCE_PREFIX}{path}: " for path in paths)
    for source, constraint in known.items():
        if source not in drafts and source.startswith(prefixes):
            merge.remark("Contract gone or renamed; the constraint is kept", constraint.id)
    return count


def _merge_constraints(
    merge: Merge, drafts: dict[str, DraftConstraint], known: dict[str, Constraint], decision: str | None
) -> None:
    decision = decision or next((known[source].decision for source in drafts if source in known), None)
    taken = {name.casefold() for name in merge.project.ledger.constraints}
    for source, (name, values, why_ungated) in drafts.items():
        if constraint := known.get(source):
            name = constraint.id
            if why_ungated and constraint.check:
                merge.remark("Not translated; its check is kept", f"{name}: {why_ungated}")
                continue
            merge.update(constraint, _as_written(merge, constraint), merge.last_import[source], values)
        else:
            name = take_free_id([name], taken)
            if not decision:
                decision = _DEFAULT_DECISION["id"]
                if decision not in merge.project.ledger.decisions:
                    merge.add("decision", decision, _DEFAULT_DECISION)
            comment = f"# Not translated: {printable(why_ungated)}.\n" if why_ungated else ""
            entry = {"id": name, "decision": decision, "kind": "hard", **values}
            merge.add("constraint", file_stem(name), entry, comment)
        if why_ungated:
            merge.remark("Not translated, so ungated", f"{name}: {why_ungated}")
        merge.last_import[source] = {"id": name, **values}


def _draft_constraints(
    merge: Merge, contract: LinterOptions, settings: LinterOptions, packages: RootPackages
) -> Iterator[DraftConstraint]:
    """Yield the constraints that say what a contract says, or one with no check if none can."""
    contract_id = contract.text("id")
    rule = contract.text("name") or contract_id or f"A `{contract.text('type')}` contract"
    name = slug(contract_id)
    if not name or contract_id.isdecimal():
        name = slug(rule) or "contract"
    wording = {"rule": rule, "fix": contract.text("broken_contract_guidance") or None}
    try:
        translations = translate_contract(contract, settings, packages)
        all_values = [_validated_values(wording, translation) for translation in translations]
    except Untranslatable as error:
        yield DraftConstraint(name, wording, str(error))
        return
    if translations[0].part and "*" in "".join(contract.many("source_modules", "protected_modules")):
        merge.remark("Written out for each module there is now; import again when one is added", rule)
    for (part, _, _), values in zip(translations, all_values, strict=True):
        if part:
            suffix = part.replace(" ", "-")[-120:]
            yield DraftConstraint(f"{name}-{suffix}", values | {"rule": f"{rule} ({part})"})
        else:
            yield DraftConstraint(name, values)


def _validated_values(wording: EntryValues, translation: Translation) -> EntryValues:
    """Return a constraint's keys, or raise Untranslatable if the ledger would refuse them."""
    scope = translation.scope if translation.scope["exclude"] else translation.scope["include"]
    values = wording | {"scope": scope, "check": translation.check}
    problems: list[Problem] = []
    validate_value(ConstraintModel, {"id": "c", "decision": "d", "kind": "hard", **values}, "", problems)
    if problems:
        raise Untranslatable(problems[0].message)
    return values


def _constraints_by_source(merge: Merge) -> dict[str, Constraint]:
    """Find the constraint that each contract became: by its id or, if that was changed, by what it says."""
    constraints = merge.project.ledger.constraints
    imported = {key: last for key, last in merge.last_import.items() if key.startswith(_SOURCE_PREFIX)}
    known = {}
    for source, last in imported.items():
        if str(last.get("id")) in constraints:
            known[source] = constraints[str(last.get("id"))]
    for key in ("rule", "check"):
        for source in sorted(imported.keys() - known.keys()):
            wanted = imported[source].get(key, "")
            for constraint in constraints.values():
                if constraint not in known.values() and _as_written(merge, constraint).get(key) == wanted:
                    known[source] = constraint
                    break
    return known


def _as_written(merge: Merge, constraint: Constraint) -> EntryValues:
    """Return a constraint's keys as its file has them, with no defaults filled in."""
    entries = entries_in(parse_documents(merge.project.tree.text(constraint.path), "yaml"))
    return next((entry for entry in entries if str(entry["id"]).strip() == constraint.id), {})
