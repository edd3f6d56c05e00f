"""The import graph as a diagram that can be read, in Mermaid or DOT, or in full as JSON."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from adr_ledger.formats.text import abridged, counted, printable
from adr_ledger.model.module_graph import Dependency, Level

# Beyond these, a diagram no longer fits a screen.
MAX_BOXES = 30
MAX_ARROWS = 40
_MAX_RULES_NAMED = 3

Mark = Literal["plain", "breaks", "excused"]
_COLOURS: dict[Mark, str] = {"plain": "#7a869a", "breaks": "#cf222e", "excused": "#b35900"}
_FILLS = {"child": "#dce9f9", "other": "#f0f0f0"}


class Box(NamedTuple):
    name: str  # made up, since a module's name could be a keyword of either language
    lines: list[str]
    style: str  # a key of _FILLS


class Arrow(NamedTuple):
    start: str
    end: str
    lines: list[str]
    mark: Mark
    width: int


class Diagram(NamedTuple):
    """One language's level, cut down to what can be read. Its caption says what was left out."""

    caption: list[str]
    boxes: list[Box]
    arrows: list[Arrow]


def diagram_of(level: Level, prefix: str, *, in_full: bool) -> Diagram:
    """Choose the boxes and arrows to draw. Nothing that breaks a rule is left out.

    `prefix` starts the name of each box, which keeps the diagrams in one file apart.
    """
    caption = [f"{level.parent or 'top level'} ({level.language})"]
    shown = {group.name for group in level.groups} if in_full else busiest_groups(level)
    between = [each for each in level.dependencies if each.importer in shown and each.imported in shown]
    drawn = between if in_full else heaviest_dependencies(between)
    left_out = []
    if hidden := len(level.groups) - len(shown):
        left_out.append(f"{counted(hidden, 'module')} with the fewest imports")
    if light := len(level.dependencies) - len(drawn):
        total = sum(each.statements for each in level.dependencies)
        rest = total - sum(each.statements for each in drawn)
        left_out.append(f"{counted(light, 'arrow')} with {rest:,} of the {total:,} imports")
    if left_out:
        caption.append(f"not drawn: {', and '.join(left_out)}")
    boxes: dict[str, Box] = {}
    for group in level.groups:
        if group.name in shown:
            label = group.name
            if group.is_child and level.parent:
                label = label.removeprefix(level.parent + level.separator)
            size = counted(group.files, "file") if group.files else "outside"
            boxes[group.name] = Box(
                f"{prefix}{len(boxes)}", [label, size], "child" if group.is_child else "other"
            )
    arrows = [_arrow(each, boxes[each.importer].name, boxes[each.imported].name) for each in drawn]
    return Diagram(caption, list(boxes.values()), arrows)


def as_data(levels: Sequence[Level]) -> dict[str, Any]:
    """Return the `adr.graph/1` document, which leaves nothing out."""
    graphs = [
        {
            "language": level.language,
            "module": level.parent or ".",
            "nodes": [{"name": g.name, "files": g.files, "child": g.is_child} for g in level.groups],
            "edges": [_edge_data(each) for each in level.dependencies],
        }
        for level in levels
    ]
    return {"schema": "adr.graph/1", "graphs": graphs}


def mermaid_lines(diagrams: Sequence[Diagram]) -> Iterator[str]:
    yield "flowchart TB"
    for index, diagram in enumerate(diagrams):
        # Mermaid leaves room for only one line of a subgraph's title.
        yield f"  subgraph g{index}[{mermaid_label(['; '.join(diagram.caption)])}]"
        yield "    direction TB"
        yield from (f"    {box.name}[{mermaid_label(box.lines)}]:::{box.style}" for box in diagram.boxes)
        for arrow in diagram.arrows:
            line = "-.->" if arrow.mark == "excused" else "-->"
            yield f"    {arrow.start} {line}|{mermaid_label(arrow.lines)}| {arrow.end}"
        yield "  end"
        yield f"  style g{index} fill:none,stroke:none"
    styles = defaultdict(list)
    for index, arrow in enumerate(arrow for diagram in diagrams for arrow in diagram.arrows):
        styles[f"stroke:{_COLOURS[arrow.mark]},stroke-width:{arrow.width}px"].append(str(index))
    yield from (f"  linkStyle {','.join(indexes)} {style}" for style, indexes in styles.items())
    yield from (f"  classDef {style} fill:{fill},color:#000" for style, fill in _FILLS.items())


def dot_lines(diagrams: Sequence[Diagram]) -> Iterator[str]:
    yield "digraph imports {"
    yield "  graph [labeljust=l, fontname=Helvetica, nodesep=0.2, ranksep=0.3];"
    yield '  node [shape=box, style="rounded,filled", fontname=Helvetica];'
    yield "  edge [fontname=Helvetica, fontsize=11];"
    for index, diagram in enumerate(diagrams):
        yield f"  subgraph cluster_{index} {{"
        yield f'    graph [label={dot_label(diagram.caption)}, color="#d0d7de"];'
        for box in diagram.boxes:
            yield f'    {box.name} [label={dot_label(box.lines)}, fillcolor="{_FILLS[box.style]}"];'
        for arrow in diagram.arrows:
            colour = _COLOURS[arrow.mark]
            looks = f'color="{colour}", fontcolor="{colour}", penwidth={arrow.width}'
            looks += ", style=dashed" if arrow.mark == "excused" else ""
            ends = f"{arrow.start} -> {arrow.end}"
            if arrow.mark != "plain":  # it points upward, so that the lower layer is still drawn lower
                ends, looks = f"{arrow.end} -> {arrow.start}", f"{looks}, dir=back"
            yield f"    {ends} [label={dot_label([' ' + line for line in arrow.lines])}, {looks}];"
        yield "  }"
    yield "}"


def mermaid_label(lines: Sequence[str]) -> str:
    """Return the lines as a quoted label. Mermaid reads HTML, Markdown and directives even inside quotes."""
    special = re.compile(r"[^\w ,.()/'-]|\b_|_\b")
    escaped = (special.sub(lambda found: f"#{ord(found[0])};", printable(line)) for line in lines)
    return '"' + "<br>".join(escaped) + '"'


def dot_label(lines: Sequence[str]) -> str:
    """Return the lines as a quoted label in DOT."""
    escaped = (re.sub(r'["\\]', r"\\\g<0>", printable(line)).replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def _edge_data(dependency: Dependency) -> dict[str, object]:
    return {
        "from": dependency.importer,
        "to": dependency.imported,
        "count": dependency.statements,
        "breaks": dependency.breaks,
        "excused": dependency.excused,
        "imports": [each._asdict() for each in dependency.imports],
    }


def _arrow(dependency: Dependency, start: str, end: str) -> Arrow:
    count = dependency.statements
    if not dependency.is_marked:
        return Arrow(start, end, [f"{count:,}"], "plain", min(3, len(str(count))))
    among = "inside" if start == end else f"of {count:,}"
    lines = []
    if breaking := {(each.path, each.line) for each in dependency.imports if each.breaks}:
        lines += [f"{len(breaking):,} {among} against", abridged(dependency.breaks, _MAX_RULES_NAMED)]
    if excused := {(each.path, each.line) for each in dependency.imports if each.excused}:
        lines += [
            f"{len(excused):,} {among} excused from",
            abridged(dependency.excused, _MAX_RULES_NAMED),
        ]
    return Arrow(start, end, lines, "breaks" if breaking else "excused", 3 if breaking else 2)


def busiest_groups(level: Level) -> set[str]:
    """Return the groups at either end of a marked import, and as many of the busiest others as fit."""
    traffic = Counter[str]()
    shown: set[str] = set()
    for each in level.dependencies:
        traffic.update(dict.fromkeys((each.importer, each.imported), each.statements))
        if each.is_marked:
            shown |= {each.importer, each.imported}
    for group in sorted(level.groups, key=lambda group: (-traffic[group.name], -group.files)):
        if len(shown) < MAX_BOXES:
            shown.add(group.name)
    return shown


def heaviest_dependencies(dependencies: Sequence[Dependency]) -> list[Dependency]:
    """Return the marked arrows, each box's heaviest one in and out, and the heaviest others that fit."""
    by_weight = sorted(dependencies, key=lambda each: each.statements, reverse=True)
    kept: set[tuple[str, str]] = set()
    importers, imported = set[str](), set[str]()
    for each in by_weight:
        if each.is_marked or each.importer not in importers or each.imported not in imported:
            kept.add((each.importer, each.imported))
        if not each.is_marked:
            importers.add(each.importer)
            imported.add(each.imported)
    for each in by_weight:
        if len(kept) < MAX_ARROWS:
            kept.add((each.importer, each.imported))
    return [each for each in dependencies if (each.importer, each.imported) in kept]
