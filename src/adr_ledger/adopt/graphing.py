"""Drawing the decisions and their links in Mermaid or DOT."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.adopt.listing import in_order
from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.ledger import Ledger

_LABEL_WIDTH = 36
_FILLS = {"accepted": "#d7f0d7", "proposed": "#fff3c4", "retired": "#e6e6e6", "constraint": "#dce9f9"}


class DiagramNode(NamedTuple):
    """A box in the diagram."""

    name: str  # made up, since an id could be a keyword of either language
    lines: list[str]
    style: str


class Diagram(NamedTuple):
    """The boxes and arrows to draw, whatever the format."""

    nodes: list[DiagramNode]
    edges: list[tuple[str, str, str]]  # from, to, label


def graph_of(ledger: Ledger, *, with_constraints: bool) -> Diagram:
    """Return a diagram of which decisions supersede and amend which."""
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
    return Diagram(nodes, edges)


def _mermaid_lines(diagram: Diagram) -> Iterator[str]:
    def escape(line: str) -> str:
        # Mermaid reads HTML, Markdown and its own directives inside quotes.
        return re.sub(r"[^\w ,.()/'-]|\b_|_\b", lambda found: f"#{ord(found[0])};", line)

    yield "flowchart LR"
    for node in diagram.nodes:
        yield f'  {node.name}["{"<br>".join(map(escape, node.lines))}"]:::{node.style}'
    for start, end, label in diagram.edges:
        arrow = "-.->" if label == "amends" else "-->"
        yield f"  {start} {arrow}|{label}| {end}"
    for style, fill in _FILLS.items():
        yield f"  classDef {style} fill:{fill},color:#000"


def _dot_lines(diagram: Diagram) -> Iterator[str]:
    yield "digraph decisions {"
    yield "  rankdir=LR;"
    yield '  node [shape=box, style="rounded,filled"];'
    for node in diagram.nodes:
        text = "\\n".join(re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in node.lines)
        yield f'  {node.name} [label="{text}", fillcolor="{_FILLS[node.style]}"];'
    for start, end, label in diagram.edges:
        style = ", style=dashed" if label == "amends" else ""
        yield f'  {start} -> {end} [label="{label}"{style}];'
    yield "}"


DIAGRAM_FORMATS = {"mermaid": _mermaid_lines, "dot": _dot_lines}
