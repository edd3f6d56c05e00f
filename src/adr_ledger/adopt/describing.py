"""One decision or constraint in full, for a terminal."""

from collections.abc import Iterable
from typing import Any

from adr_ledger.adopt.changing import decision_named
from adr_ledger.adopt.listing import status_of
from adr_ledger.adopt.naming import ids_meant
from adr_ledger.checks.scanner import Progress
from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Constraint, Decision, Ledger
from adr_ledger.model.run import Result, Run
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.query.current import replacing, with_commands
from adr_ledger.pipeline.selection import Selection
from adr_ledger.pipeline.validating import validate
from adr_ledger.reports import phrases
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page

_FINDINGS_SHOWN = 5


def entries_named(ledger: Ledger, name: str) -> tuple[Decision | None, Constraint | None]:
    """A decision and a constraint may have the same id."""
    typed = nfc(name.strip()).casefold()
    constraint = next((each for each in ledger.constraints.values() if each.id.casefold() == typed), None)
    return decision_named(ledger, name) if ids_meant(name, ledger.decisions) else None, constraint


def run_of(
    project: Project, decision: Decision | None, constraint: Constraint | None, progress: Progress
) -> Run:
    """With the results of this constraint and of this decision's constraints, and no others."""
    names = tuple(entry.id for entry in (decision, constraint) if entry)
    run = validate(project, Selection(only=names, skip_commands=True), progress=progress)
    results = [
        result
        for result in run.results
        if result.constraint is constraint or (decision and result.constraint.decision == decision.id)
    ]
    run = run._replace(results=results)
    if waiting := with_commands(run):
        from adr_ledger.pipeline.query.last_results import last_results

        return replacing(run, last_results(project, waiting))
    return run


def describe_decision(page: Page, decision: Decision, ledger: Ledger, document: str | None) -> None:
    page.add(("bold", f"{decision.id}  {one_line(decision.title)}"))
    amended_by = [other.id for other in ledger.decisions.values() if decision.id in other.amends]
    _facts(
        page,
        ("status", status_of(decision)),
        ("date", decision.date),
        ("deciders", ", ".join(decision.deciders)),
        ("tags", ", ".join(decision.tags)),
        ("supersedes", ", ".join(decision.supersedes)),
        ("amends", ", ".join(decision.amends)),
        ("amended by", ", ".join(amended_by)),
        ("review by", decision.review_by),
        ("file", f"{decision.path}:{decision.line}"),
        ("document", decision.document and decision.document + " (cannot be read)" * (document is None)),
    )
    for heading, prose in (
        ("Context", decision.context),
        ("Decision", decision.decision),
        ("Consequences", decision.consequences),
        ("Alternatives", "\n".join(f"- {option}" for option in decision.alternatives)),
        ("Document", document),
    ):
        if prose:
            page.gap()
            page.add(("bold", heading))
            for line in prose.strip("\n").split("\n"):
                page.add("  ", line)


def describe_constraint(page: Page, constraint: Constraint, ledger: Ledger) -> None:
    from adr_ledger.ledger.editing import inline

    decision = ledger.decisions[constraint.decision]
    declared: dict[str, Any] = {key: value for key, value in constraint.declaration.items() if key != "rule"}
    poles = declared.pop("poles", {})
    page.add(("bold", f"{constraint.id}  {one_line(constraint.rule)}"))
    _facts(
        page,
        ("kind", constraint.kind),
        ("decision", f"{decision.id} {decision.title} ({status_of(decision)})"),
        *((key.replace("_", " "), inline(value)) for key, value in declared.items()),
        *(("pole", f"{name}: {inline(pole)}") for name, pole in poles.items()),
        ("fix", constraint.fix),
        ("tags", ", ".join(constraint.tags)),
        ("stages", ", ".join(constraint.stages)),
        *(
            ("waiver", f"{', '.join(w.paths)} until {w.expires}: {w.reason} ({w.owner})")
            for w in constraint.waivers
        ),
        *(("revision", f"{r.date}: {r.reason} ({r.owner})") for r in constraint.revisions),
        ("file", f"{constraint.path}:{constraint.line}"),
    )


def describe_results(page: Page, results: Iterable[Result]) -> None:
    for result in results:
        constraint, findings = result.constraint, result.live_findings
        page.add(
            (DIRECTIVE_COLOURS[result.directive], f"  {result.verdict:<12}"),
            ("bold", constraint.id),
            f": {one_line(constraint.rule)}",
        )
        details = [
            findings and counted(len(findings), "finding"),
            phrases.reading(result),
            phrases.covered(result),
            result.reason or phrases.examined(result),
        ]
        page.add(" " * 14, ("dim", "; ".join(detail for detail in details if detail)))
        for finding in page.first(findings, _FINDINGS_SHOWN):
            page.add(" " * 14, f"{phrases.place(finding)}: {finding.message}")
        page.rest(findings, _FINDINGS_SHOWN, "findings", indent=" " * 14)


def _facts(page: Page, *facts: tuple[str, str | None]) -> None:
    for label, value in facts:
        if value:
            page.add(("blue", f"  {label:<12}"), value.replace("\n", " "))
