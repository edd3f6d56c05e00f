"""The rules for some paths, for a reader in a hurry."""

from typing import Any, TypedDict

from adr_ledger.formats.text import one_line
from adr_ledger.reports.agent_messages import shortened
from adr_ledger.reports.style import Page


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
