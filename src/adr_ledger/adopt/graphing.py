"""The decisions and their links, in Mermaid or DOT."""

import re
import textwrap
from typing import NamedTuple

from adr_ledger.adopt.listing import in_order
from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.ledger import Ledger

_LABEL_WIDTH = 36
_FILLS = {"accepted": "#d7f0d7", "proposed": "#fff3c4", "retired": "#e6e6e6", "constraint": "#dce9f9"}


class Node(NamedTuple):
    name: str  # our own, since an id could be a keyword of either language
    lines: list[str]
    style: str


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[tuple[str, str, str]]  # from, to, label


def graph_of(ledger: Ledger, *, with_constraints: bool) -> Graph:
    graph, decisions = Graph([], []), in_order(ledger.decisions.values())
    names = {decision.id: f"d{index}" for index, decision in enumerate(decisions)}
    for decision in decisions:
        name = names[decision.id]
        style: str = decision.status if decision.status in _FILLS else "retired"
        graph.nodes.append(Node(name, _label(f"{decision.id} ({decision.status})", decision.title), style))
        graph.edges.extend((name, names[old], "supersedes") for old in decision.supersedes)
        graph.edges.extend((name, names[old], "amends") for old in decision.amends)
    for index, constraint in enumerate(in_order(ledger.constraints.values()) if with_constraints else ()):
        style = "constraint" if constraint.active else "retired"
        graph.nodes.append(Node(f"c{index}", [constraint.id], style))
        graph.edges.append((names[constraint.decision], f"c{index}", constraint.kind))
    return graph


def _label(heading: str, title: str) -> list[str]:
    return [heading, *textwrap.wrap(printable(one_line(title)), _LABEL_WIDTH)]


def mermaid(graph: Graph) -> list[str]:
    def escaped(line: str) -> str:
        # Mermaid reads HTML, Markdown and its own directives inside quotes.
        return re.sub(r"[^\w ,.()/'-]|\b_|_\b", lambda odd: f"#{ord(odd[0])};", line)

    return [
        "flowchart LR",
        *(f'  {node.name}["{"<br>".join(map(escaped, node.lines))}"]:::{node.style}' for node in graph.nodes),
        *(
            f"  {start} {'-.->' if label == 'amends' else '-->'}|{label}| {end}"
            for start, end, label in graph.edges
        ),
        *(f"  classDef {style} fill:{fill},color:#000" for style, fill in _FILLS.items()),
    ]


def dot(graph: Graph) -> list[str]:
    def label(node: Node) -> str:
        return "\\n".join(re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in node.lines)

    return [
        "digraph decisions {",
        "  rankdir=LR;",
        '  node [shape=box, style="rounded,filled"];',
        *(
            f'  {node.name} [label="{label(node)}", fillcolor="{_FILLS[node.style]}"];'
            for node in graph.nodes
        ),
        *(
            f'  {start} -> {end} [label="{said}"{", style=dashed" * (said == "amends")}];'
            for start, end, said in graph.edges
        ),
        "}",
    ]


FORMATS = {"mermaid": mermaid, "dot": dot}
