"""The rules for some paths, for a reader in a hurry."""

from collections.abc import Mapping
from typing import Any

from adr_ledger.formats.text import one_line
from adr_ledger.reports.agent_messages import brief
from adr_ledger.reports.style import Page


def render(rules: Mapping[str, Any], *, colour: bool) -> str:
    page = Page(colour=colour)
    by_decision: dict[str, list[Mapping[str, Any]]] = {}
    for constraint in rules["constraints"]:
        by_decision.setdefault(constraint["decision"], []).append(constraint)
    for decision in rules["decisions"]:
        page.gap()
        page.add(("bold", f"{decision['id']} {one_line(decision['title'])}"))
        if decision["reason"]:
            page.add(("blue", "  why: "), brief(decision["reason"]))
        for constraint in by_decision[decision["id"]]:
            _constraint(page, constraint, rules["paths"])
    ruled = {path for constraint in rules["constraints"] for path in constraint["paths"]}
    if free := [path for path in rules["paths"] if path not in ruled]:
        page.gap()
        page.add(f"No constraint is for {', '.join(free)}.")
    return page.text()


def _constraint(page: Page, constraint: Mapping[str, Any], paths: list[str]) -> None:
    notes = ["a tension"] * bool(constraint["poles"]) + ["not checked"] * (not constraint["gated"])
    notes += ["depending on content"] * constraint["depends_on_content"]
    if len(constraint["paths"]) < len(paths):
        notes.append(f"for {', '.join(constraint['paths'])}")
    aside = f" ({'; '.join(notes)})" if notes else ""
    page.add("  - ", ("bold", constraint["id"]), ("dim", aside), f": {one_line(constraint['rule'])}")
    for name, means in constraint["poles"].items():
        page.add(("blue", f"    {name}: "), one_line(means))
    if constraint["fix"]:
        page.add(("blue", "    fix: "), one_line(constraint["fix"]))
    for waiver in constraint["waivers"]:
        said = f"{', '.join(waiver['paths'])} until {waiver['expires']}: {one_line(waiver['reason'])}"
        page.add(("blue", "    waived: "), said)
