"""What the hook says to an agent. It is read at the cost of its context, so lists are cut short."""

from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from adr_ledger.formats.text import counted, one_line, printable
from adr_ledger.model.ledger import Constraint, Ledger
from adr_ledger.model.outcome import Finding
from adr_ledger.reports.phrases import place
from adr_ledger.reports.style import Page

MAX_CONSTRAINTS = 8
MAX_FINDINGS = 5
MAX_SENTENCE = 400

Violations = Sequence[tuple[Constraint, Sequence[Finding]]]


def denial_message(ledger: Ledger, broken: Violations) -> str:
    """Return why an edit was denied, and how to put it right."""
    return "\n".join(
        [
            f"This edit would break {counted(len(broken), 'hard constraint')}, so it was not made.",
            *_details(ledger, broken),
            "Change the edit so that it keeps the rule. If the rule is wrong here, tell the person.",
        ]
    )


def unfinished_message(ledger: Ledger, broken: Violations) -> str:
    """Return why the agent may not stop yet."""
    return "\n".join(
        [
            f"The work in this conversation leaves {counted(len(broken), 'hard constraint')} broken.",
            *_details(ledger, broken),
            "Make the smallest fix, then run `adr-ledger validate --only ID` for that constraint. "
            "If a finding is not from your work, or the rule is wrong here, tell the person.",
        ]
    )


def briefing_message(ledger: Ledger, agent: str, broken: Violations) -> str:
    """Return what an agent is told at the start: how rules are kept, its grant, and what is broken."""
    kinds = [constraint.kind for constraint in ledger.constraints.values() if constraint.active]
    if not kinds:
        return "adr-ledger found no active constraint in this project, so it will check nothing."
    hard = counted(kinds.count("hard"), "hard constraint")
    tensions = counted(kinds.count("tension"), "tension")
    lines = [
        f"adr-ledger keeps this project true to its architecture decisions, with {hard} and {tensions}.",
        "Before you write a file, run `adr-ledger for PATH` to see its rules. An edit that breaks a hard "
        "constraint is denied, and new violations must be fixed before you stop.",
        f"The ledger ({', '.join(ledger.config.own_folders)}) is changed only with a person's agreement.",
    ]
    if ledger.config.agents is not None:
        grant = ledger.config.agents.get(agent)
        granted = grant._asdict() if grant else {}
        parts = [f"{verb} {', '.join(paths)}" for verb, paths in granted.items() if paths]
        lines.append(f"Your grant as `{agent}`: {'; '.join(parts) or 'nothing'}. Other paths are denied.")
    if broken:
        lines.append("Already broken; you need not fix what you did not cause:")
        lines += [
            f"- {constraint.id}: {counted(len(findings), 'finding')}, the first at {_located(findings[0])}"
            for constraint, findings in broken[:MAX_CONSTRAINTS]
        ]
        lines += _left_out_line(len(broken) - MAX_CONSTRAINTS, "constraint", "")
    return "\n".join(lines)


def shortened(text: str) -> str:
    """Return the text on one line, cut to MAX_SENTENCE characters."""
    text = one_line(text)
    return text if len(text) <= MAX_SENTENCE else text[: MAX_SENTENCE - 3].rstrip() + "..."


def _details(ledger: Ledger, broken: Violations) -> Iterator[str]:
    """Yield each constraint's rule, first findings, fix and decision."""
    for constraint, findings in broken[:MAX_CONSTRAINTS]:
        yield f"- {constraint.id}: {shortened(constraint.rule)}"
        yield from (f"  {_located(finding)}" for finding in findings[:MAX_FINDINGS])
        yield from _left_out_line(len(findings) - MAX_FINDINGS, "finding", "  ")
        if constraint.fix:
            yield f"  fix: {shortened(constraint.fix)}"
        yield f"  decision: {constraint.decision} {shortened(ledger.decisions[constraint.decision].title)}"
    yield from _left_out_line(len(broken) - MAX_CONSTRAINTS, "constraint", "")


def _located(finding: Finding) -> str:
    return f"{printable(place(finding))}: {shortened(finding.message)}"


def _left_out_line(left: int, noun: str, indent: str) -> list[str]:
    return [f"{indent}... and {counted(left, f'more {noun}')}"] if left > 0 else []


class PathRule(TypedDict):
    """A constraint, with those of the given paths that it is for."""

    id: str
    kind: str
    decision: str
    rule: str
    fix: str | None
    gated: bool
    depends_on_content: bool
    poles: dict[str, str]  # what each one means, by name
    paths: list[str]
    waivers: list[dict[str, Any]]


class DecisionSummary(TypedDict):
    id: str
    title: str
    reason: str | None
    path: str


class PathRules(TypedDict):
    """The rules for some paths, as `adr for --format json` prints them."""

    schema: str
    paths: list[str]
    constraints: list[PathRule]
    decisions: list[DecisionSummary]


def render_rules(rules: PathRules, *, colour: bool) -> str:
    """Return the rules as text, grouped by decision."""
    page = Page(colour=colour)
    by_decision: dict[str, list[PathRule]] = {}
    for constraint in rules["constraints"]:
        by_decision.setdefault(constraint["decision"], []).append(constraint)
    for decision in rules["decisions"]:
        page.gap()
        page.add(("bold", f"{decision['id']} {one_line(decision['title'])}"))
        if decision["reason"]:
            page.add(("blue", "  why: "), shortened(decision["reason"]))
        for constraint in by_decision[decision["id"]]:
            _add_rule(page, constraint, rules["paths"])
    with_rules = {path for constraint in rules["constraints"] for path in constraint["paths"]}
    if without_rules := [path for path in rules["paths"] if path not in with_rules]:
        page.gap()
        page.add(f"No constraint is for {', '.join(without_rules)}.")
    return page.text()


def _add_rule(page: Page, constraint: PathRule, paths: list[str]) -> None:
    notes = []
    if constraint["poles"]:
        notes.append("a tension")
    if not constraint["gated"]:
        notes.append("not checked")
    if constraint["depends_on_content"]:
        notes.append("depending on content")
    if len(constraint["paths"]) < len(paths):
        notes.append(f"for {', '.join(constraint['paths'])}")
    aside = f" ({'; '.join(notes)})" if notes else ""
    page.add("  - ", ("bold", constraint["id"]), ("dim", aside), f": {one_line(constraint['rule'])}")
    for name, means in constraint["poles"].items():
        page.add(("blue", f"    {name}: "), one_line(means))
    if constraint["fix"]:
        page.add(("blue", "    fix: "), one_line(constraint["fix"]))
    for waiver in constraint["waivers"]:
        summary = f"{', '.join(waiver['paths'])} until {waiver['expires']}: {one_line(waiver['reason'])}"
        page.add(("blue", "    waived: "), summary)
