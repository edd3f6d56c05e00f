"""Showing the ledger: as tables, one entry in full, or as a graph of decisions."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from adr_ledger.authoring.editing import decision_named, ids_meant
from adr_ledger.formats.text import counted, one_line, printable
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Constraint, Decision, Ledger
from adr_ledger.model.results import Result, Run
from adr_ledger.query.grid import aligned
from adr_ledger.reports import phrases
from adr_ledger.reports.module_diagram import dot_label, mermaid_label
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page
from adr_ledger.run.project import Project
from adr_ledger.source.scanner import Progress

EntryT = TypeVar("EntryT", Decision, Constraint)

_FINDINGS_SHOWN = 5
_LABEL_WIDTH = 36
_FILLS = {"accepted": "#d7f0d7", "proposed": "#fff3c4", "retired": "#e6e6e6", "constraint": "#dce9f9"}


class DiagramNode(NamedTuple):
    """A box in the diagram."""

    name: str  # made up, since an id could be a keyword of either language
    lines: list[str]
    style: str


_Edge = tuple[str, str, str]  # from, to, label


def in_order(entries: Iterable[EntryT]) -> list[EntryT]:
    """Sort by id, with ADR-9 before ADR-10."""
    return sorted(entries, key=lambda entry: re.sub(r"[0-9]+", lambda n: n[0].zfill(20), entry.id.casefold()))


def constraints_by_decision(ledger: Ledger) -> dict[str, list[Constraint]]:
    """Return each decision's constraints, by its id."""
    grouped: dict[str, list[Constraint]] = {name: [] for name in ledger.decisions}
    for constraint in ledger.constraints.values():
        grouped[constraint.decision].append(constraint)
    return grouped


def decision_data(decision: Decision, constraints: Iterable[Constraint]) -> dict[str, object]:
    """Return a decision as `--format json` prints it."""
    data = decision.as_data() | {"constraints": [constraint.id for constraint in constraints]}
    del data["digest"]
    return data


def constraint_data(constraint: Constraint) -> dict[str, object]:
    """Return a constraint as `--format json` prints it."""
    keys = ("id", "decision", "kind", "rule", "fix", "active", "tags", "stages", "controls", "path", "line")
    return {key: getattr(constraint, key) for key in keys} | {
        "gates": constraint.gate_types,
        "declaration": constraint.declaration,
        "waivers": [waiver._asdict() for waiver in constraint.waivers],
    }


def decision_table(page: Page, decisions: Iterable[Decision], ledger: Ledger) -> None:
    """Add a table with a row for each decision."""
    grouped = constraints_by_decision(ledger)
    rows = [
        (d.id, _status_of(d), d.date or "", str(len(grouped[d.id])), one_line(d.title)) for d in decisions
    ]
    _add_table(page, ("ID", "STATUS", "DATE", "CONSTRAINTS", "TITLE"), rows)


def constraint_table(page: Page, constraints: Iterable[Constraint]) -> None:
    """Add a table with a row for each constraint."""
    rows = []
    for constraint in constraints:
        decision = constraint.decision if constraint.active else f"{constraint.decision} (inactive)"
        gates = ", ".join(dict.fromkeys(constraint.gate_types)) or "none"
        rows.append((constraint.id, decision, constraint.kind, gates, one_line(constraint.rule)))
    _add_table(page, ("ID", "DECISION", "KIND", "GATE", "RULE"), rows)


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
    # `adr list` and `adr graph` run nothing, and start faster without these.
    from adr_ledger.pipeline import validate
    from adr_ledger.query.current import command_results, with_results
    from adr_ledger.query.last_results import last_results
    from adr_ledger.run.selection import Selection

    names = tuple(entry.id for entry in (decision, constraint) if entry)
    run = validate(project, Selection(only=names, skip_commands=True), progress=progress)
    results = [
        result
        for result in run.results
        if result.constraint is constraint or (decision and result.constraint.decision == decision.id)
    ]
    run = run._replace(results=results)
    if waiting := command_results(run):
        return with_results(run, last_results(project, waiting))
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
        ("status", _status_of(decision)),
        ("date", decision.date),
        ("deciders", ", ".join(decision.deciders)),
        ("tags", ", ".join(decision.tags)),
        ("supersedes", ", ".join(decision.supersedes)),
        ("amends", ", ".join(decision.amends)),
        ("amended by", ", ".join(amended_by)),
        ("review by", decision.review_by),
        ("file", f"{decision.path}:{decision.line}"),
        ("document", document_path),
        ("governs", ", ".join(decision.scope.include) if decision.scope else None),
        ("except", ", ".join(decision.scope.exclude) if decision.scope else None),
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
    from adr_ledger.ledger.writer import inline_yaml  # ruamel.yaml is slow to load.

    decision = ledger.decisions[constraint.decision]
    declared = {key: value for key, value in constraint.declaration.items() if key != "rule"}
    poles = declared.pop("poles", {})
    page.add(("bold", f"{constraint.id}  {one_line(constraint.rule)}"))
    _add_facts(
        page,
        ("kind", constraint.kind),
        ("decision", f"{decision.id} {decision.title} ({_status_of(decision)})"),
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


def diagram_lines(ledger: Ledger, format_name: str, *, with_constraints: bool) -> Iterator[str]:
    """Return the lines of a diagram of which decisions supersede and amend which."""
    nodes, edges = [], []
    decisions = in_order(ledger.decisions.values())
    names = {decision.id: f"d{index}" for index, decision in enumerate(decisions)}
    for decision in decisions:
        name = names[decision.id]
        title = textwrap.wrap(printable(one_line(decision.title)), _LABEL_WIDTH)
        style: str = decision.status if decision.status in _FILLS else "retired"
        nodes.append(DiagramNode(name, [f"{decision.id} ({decision.status})", *title], style))
        edges += [(name, names[old], "supersedes") for old in decision.supersedes]
        edges += [(name, names[old], "amends") for old in decision.amends]
    if with_constraints:
        for index, constraint in enumerate(in_order(ledger.constraints.values())):
            style = "constraint" if constraint.active else "retired"
            nodes.append(DiagramNode(f"c{index}", [constraint.id], style))
            edges.append((names[constraint.decision], f"c{index}", constraint.kind))
    return DIAGRAM_FORMATS[format_name](nodes, edges)


def _status_of(decision: Decision) -> str:
    """Return a decision's status, naming its successors if it has any."""
    if decision.superseded_by:
        return f"superseded by {', '.join(decision.superseded_by)}"
    return decision.status


def _add_table(page: Page, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    heading, *lines = aligned(headings, rows)
    page.add(("bold", heading))
    for line in lines:
        page.add(line)


def _add_facts(page: Page, *facts: tuple[str, str | None]) -> None:
    for label, value in facts:
        if value:
            page.add(("blue", f"  {label:<12}"), value.replace("\n", " "))


def _mermaid_lines(nodes: list[DiagramNode], edges: list[_Edge]) -> Iterator[str]:
    yield "flowchart LR"
    for node in nodes:
        yield f"  {node.name}[{mermaid_label(node.lines)}]:::{node.style}"
    for start, end, label in edges:
        arrow = "-.->" if label == "amends" else "-->"
        yield f"  {start} {arrow}|{label}| {end}"
    for style, fill in _FILLS.items():
        yield f"  classDef {style} fill:{fill},color:#000"


def _dot_lines(nodes: list[DiagramNode], edges: list[_Edge]) -> Iterator[str]:
    yield "digraph decisions {"
    yield "  rankdir=LR;"
    yield '  node [shape=box, style="rounded,filled"];'
    for node in nodes:
        yield f'  {node.name} [label={dot_label(node.lines)}, fillcolor="{_FILLS[node.style]}"];'
    for start, end, label in edges:
        style = ", style=dashed" if label == "amends" else ""
        yield f'  {start} -> {end} [label="{label}"{style}];'
    yield "}"


DIAGRAM_FORMATS = {"mermaid": _mermaid_lines, "dot": _dot_lines}
