"""The geometry of the HTML report's module graph: one column of modules, with imports as arcs beside it.

Allowed imports are on the left and those that break a rule on the right, so no arc crosses a name.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from adr_ledger.model.module_graph import Dependency, Group
from adr_ledger.reports.module_diagram import busiest_groups, heaviest_dependencies
from adr_ledger.reports.registry import LayeredLevel

WIDTH, LEFT, BOX_WIDTH, ROW = 624, 130, 360, 34
_LEAST_REACH, _MOST_REACH = 20, 130


class ModuleRow(NamedTuple):
    group: Group
    label: str
    y: int  # of its top


class LayerBand(NamedTuple):
    number: int  # from 1 at the top
    y: int
    height: int


class Arc(NamedTuple):
    dependency: Dependency
    mark: str  # its CSS class
    curve: str  # an SVG path
    imports: int


class ModuleFigure(NamedTuple):
    source: LayeredLevel
    rows: list[ModuleRow]
    bands: list[LayerBand]
    arcs: list[Arc]  # those that break a rule come last, and so lie on top
    height: int
    left_out: int  # modules for which there was no room


def module_figure(source: LayeredLevel) -> ModuleFigure:
    """Order a level's modules by their declared layers, and otherwise importers first."""
    level, layers = source.level, source.layers
    shown = busiest_groups(level)
    between = [each for each in level.dependencies if each.importer in shown and each.imported in shown]
    # A module in no layer and with no arrow, such as a package's empty `__init__`, says nothing.
    relevant = {name for each in level.dependencies for name in (each.importer, each.imported)} | set(layers)
    groups = _importers_first([group for group in level.groups if group.name in shown & relevant], between)
    no_layer = max(layers.values(), default=0) + 1
    groups.sort(key=lambda group: (layers.get(group.name, no_layer), not group.is_child))
    rows = [ModuleRow(group, _label(source, group), index * ROW) for index, group in enumerate(groups)]
    bands = []
    for number, members in groupby(rows, lambda row: layers.get(row.group.name)):
        tops = [row.y for row in members]
        if number:
            bands.append(LayerBand(number, tops[0], len(tops) * ROW))
    middles = {row.group.name: row.y + ROW // 2 for row in rows}
    drawn = sorted(heaviest_dependencies(between), key=lambda each: (bool(each.breaks), each.is_marked))
    arcs = [_arc(each, middles) for each in drawn]
    return ModuleFigure(source, rows, bands, arcs, len(rows) * ROW, len(relevant - shown))


def _label(source: LayeredLevel, group: Group) -> str:
    level = source.level
    label = group.name.removeprefix(level.parent + level.separator)
    holds_a_layer = any(name.startswith(group.name + level.separator) for name in source.layers)
    return f"{label} (the rest)" if holds_a_layer else label


def _importers_first(groups: Sequence[Group], dependencies: Sequence[Dependency]) -> list[Group]:
    """Order the groups so that each is the one that the groups after it import least."""
    allowed = [each for each in dependencies if not each.is_marked]
    waiting = {group.name: group for group in groups}
    ordered = []
    while waiting:
        incoming = Counter[str]()
        for each in allowed:
            if each.importer in waiting:
                incoming[each.imported] += len(each.imports)
        ordered.append(waiting.pop(min(waiting, key=incoming.__getitem__)))
    return ordered


def _arc(dependency: Dependency, middles: dict[str, int]) -> Arc:
    start, end = middles[dependency.importer] + 5, middles[dependency.imported] - 5
    reach = _LEAST_REACH + _MOST_REACH * abs(end - start) // (len(middles) * ROW)
    x, bend = (LEFT + BOX_WIDTH, reach) if dependency.is_marked else (LEFT, -reach)
    mark = "allowed"
    if dependency.is_marked:
        mark = "breaks" if dependency.breaks else "excused"
    curve = f"M{x} {start}C{x + bend} {start} {x + bend} {end} {x} {end}"
    return Arc(dependency, mark, curve, dependency.statements)
