"""Making constraints of another tool's rules, and merging them into the ledger."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from adr_ledger.authoring.editing import file_stem
from adr_ledger.authoring.importers.merge import EntryValues, Merge, take_free_id
from adr_ledger.formats.text import one_line, printable
from adr_ledger.ledger.reader import validate_value
from adr_ledger.ledger.schema.constraint import CONSTRAINT
from adr_ledger.model.errors import AdrError, Problem
from adr_ledger.model.ledger import Constraint

WRITTEN_OUT = "Written out for each module there is now; import again when one is added"

_SOURCE_PREFIX = "contract: "  # This tells a rule from a record's path in `Merge.last_import`.


class Translation(NamedTuple):
    """The scope and check of one constraint, as they will be written."""

    part: str  # which modules it is for, where a rule needs several constraints
    scope: dict[str, list[str]]
    check: dict[str, Any]


class ForeignRule(NamedTuple):
    """One rule of another tool, with the checks that together say the same, or why none can."""

    id: str  # the preferred one, which may be taken
    wording: str
    fix: str | None = None
    translations: Sequence[Translation] = ()
    why_ungated: str = ""
    scope: Sequence[str] = ()  # of an ungated rule, if that is known


class RuleFile(NamedTuple):
    """The rules that one file holds for one tool."""

    path: str
    tool: str
    rules: Sequence[ForeignRule]
    decision: str | None = None  # the one that they come from, if that is known


class _Draft(NamedTuple):
    id: str
    values: EntryValues
    why_ungated: str = ""


def import_rules(merge: Merge, files: Sequence[RuleFile]) -> None:
    """Add or update the constraints for the rules in these files."""
    known = _constraints_by_source(merge)
    taken = {name.casefold() for name in merge.project.ledger.constraints}
    sources: set[str] = set()
    for file in files:
        names: set[str] = set()
        drafts = {
            f"{_SOURCE_PREFIX}{file.path}: {take_free_id([draft.id], names)}": draft
            for rule in file.rules
            for draft in _drafts(rule)
        }
        sources |= drafts.keys()
        decision = file.decision or next((known[each].decision for each in drafts if each in known), None)
        for source, (name, values, why_ungated) in drafts.items():
            if constraint := known.get(source):
                name = constraint.id
                if why_ungated and constraint.check:
                    merge.remark("Not translated; its check is kept", f"{name}: {why_ungated}")
                    continue
                merge.update(constraint, merge.as_written(constraint), merge.last_import[source], values)
            else:
                name = take_free_id([name], taken)
                decision = decision or _decision_for(merge, file.tool)
                comment = f"# Not translated: {printable(one_line(why_ungated))}.\n" if why_ungated else ""
                entry = {"id": name, "decision": decision, "kind": "hard", **values}
                merge.add("constraint", file_stem(name), entry, comment)
            if why_ungated:
                merge.remark("Not translated, so ungated", f"{name}: {why_ungated}")
            merge.last_import[source] = {"id": name, **values}
    prefixes = tuple(f"{_SOURCE_PREFIX}{file.path}: " for file in files)
    for source, constraint in known.items():
        if source not in sources and source.startswith(prefixes):
            merge.remark("Contract gone or renamed; the constraint is kept", constraint.id)


def unreadable_config(path: str, error: Exception) -> AdrError:
    """Return the error for another tool's configuration that does not parse."""
    return AdrError(f"{path} cannot be read: {one_line(str(error))[:300]}")


def _decision_for(merge: Merge, tool: str) -> str:
    """Return the id of the decision that a tool's rules share, and add it if it is new."""
    if tool not in merge.project.ledger.decisions and tool not in merge.added:
        title = f"Imports keep to the contracts first written for {tool}"
        merge.add("decision", tool, {"id": tool, "title": title, "status": "accepted"})
    return tool


def _drafts(rule: ForeignRule) -> Iterator[_Draft]:
    """Yield the constraints that say what a rule says, or one with no check if none can."""
    wording: EntryValues = {"rule": rule.wording, "fix": rule.fix}
    why_ungated = rule.why_ungated
    try:
        all_values = [_validated_values(wording, translation) for translation in rule.translations]
    except ValueError as error:
        why_ungated = str(error)
    if why_ungated:
        yield _Draft(rule.id, wording | ({"scope": list(rule.scope)} if rule.scope else {}), why_ungated)
        return
    for (part, _, _), values in zip(rule.translations, all_values, strict=True):
        if part:
            suffix = part.replace(" ", "-").replace("/", "-")[-120:]
            yield _Draft(f"{rule.id}-{suffix}", values | {"rule": f"{rule.wording} ({part})"})
        else:
            yield _Draft(rule.id, values)


def _validated_values(wording: EntryValues, translation: Translation) -> EntryValues:
    """Return a constraint's keys, or raise ValueError if the ledger would refuse them."""
    scope = translation.scope if translation.scope["exclude"] else translation.scope["include"]
    check = {key: value for key, value in translation.check.items() if value or key == "transitive"}
    values = wording | {"scope": scope, "check": check}
    problems: list[Problem] = []
    validate_value(CONSTRAINT, {"id": "c", "decision": "d", "kind": "hard", **values}, "", problems)
    if problems:
        raise ValueError(problems[0].message)
    return values


def _constraints_by_source(merge: Merge) -> dict[str, Constraint]:
    """Find the constraint that each contract became: by its id or, if that was changed, by what it says."""
    constraints = merge.project.ledger.constraints
    imported = {key: last for key, last in merge.last_import.items() if key.startswith(_SOURCE_PREFIX)}
    ids = {source: str(last.get("id")) for source, last in imported.items()}
    known = {source: constraints[name] for source, name in ids.items() if name in constraints}
    for key in ("rule", "check"):
        for source in sorted(imported.keys() - known.keys()):
            wanted = imported[source].get(key, "")
            for constraint in constraints.values():
                if constraint not in known.values() and merge.as_written(constraint).get(key) == wanted:
                    known[source] = constraint
                    break
    return known
