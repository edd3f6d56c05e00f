"""Describing one decision or constraint in full, for a terminal."""

from collections.abc import Iterable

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
    """Return the decision and the constraint that a typed id means, since they may share one."""
    typed = nfc(name.strip()).casefold()
    constraint = next((each for each in ledger.constraints.values() if each.id.casefold() == typed), None)
    decision = decision_named(ledger, name) if ids_meant(name, ledger.decisions) else None
    return decision, constraint


def run_of(
    project: Project, decision: Decision | None, constraint: Constraint | None, progress: Progress
) -> Run:
    """Run this constraint and this decision's constraints. Commands give their last witnessed result."""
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
    """Add a decision's facts and prose to the page, with the text of its document if that was read."""
    page.add(("bold", f"{decision.id}  {one_line(decision.title)}"))
    amended_by = [other.id for other in ledger.decisions.values() if decision.id in other.amends]
    document_path = decision.document
    if document_path and document is None:
        document_path += " (cannot be read)"
    _add_facts(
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
        ("document", document_path),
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
    """Add a constraint's declaration, waivers and revisions to the page."""
    from adr_ledger.ledger.editing import inline_yaml  # ruamel.yaml is slow to load.

    decision = ledger.decisions[constraint.decision]
    declared = {key: value for key, value in constraint.declaration.items() if key != "rule"}
    poles = declared.pop("poles", {})
    page.add(("bold", f"{constraint.id}  {one_line(constraint.rule)}"))
    _add_facts(
        page,
        ("kind", constraint.kind),
        ("decision", f"{decision.id} {decision.title} ({status_of(decision)})"),
        *((key.replace("_", " "), inline_yaml(value)) for key, value in declared.items()),
        *(("pole", f"{name}: {inline_yaml(pole)}") for name, pole in poles.items()),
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
    """Add each result's verdict and first findings to the page."""
    for result in results:
        constraint, findings = result.constraint, result.live_findings
        page.add(
            (DIRECTIVE_COLOURS[result.directive], f"  {result.verdict:<12}"),
            ("bold", constraint.id),
            f": {one_line(constraint.rule)}",
        )
        details = [
            counted(len(findings), "finding") if findings else "",
            phrases.reading(result),
            phrases.covered(result),
            result.reason or phrases.examined(result),
        ]
        page.add(" " * 14, ("dim", "; ".join(filter(None, details))))
        for finding in page.first(findings, _FINDINGS_SHOWN):
            page.add(" " * 14, f"{phrases.place(finding)}: {finding.message}")
        page.rest(findings, _FINDINGS_SHOWN, "findings", indent=" " * 14)


def _add_facts(page: Page, *facts: tuple[str, str | None]) -> None:
    for label, value in facts:
        if value:
            page.add(("blue", f"  {label:<12}"), value.replace("\n", " "))
