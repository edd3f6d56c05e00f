"""Reading a project's import graphs into plain data, with the imports that break a rule marked."""

import pkgutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import cast

from adr_ledger.checks.base import Context
from adr_ledger.checks.layers import LayersSpec, names_in_layers
from adr_ledger.checks.module_graph import GraphSpec
from adr_ledger.checks.registry import check_type
from adr_ledger.model.coverage import examined_paths
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.model.ledger import EVERYTHING, Constraint
from adr_ledger.model.module_graph import Level, ModuleGraph, ModuleImport
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Result
from adr_ledger.reports.registry import LayeredLevel
from adr_ledger.run.execution import expansion_of, judge_all
from adr_ledger.run.project import Project
from adr_ledger.source.families import scripts_among
from adr_ledger.source.languages.base import Edge, Modules, RootHints, TrackedFiles
from adr_ledger.source.languages.registry import LANGUAGES, import_requests
from adr_ledger.source.names import ARROW, GUESSED, LAZY, STANDARD, TOP, TYPE_ONLY
from adr_ledger.source.scanner import Progress

# The findings on one line of one file, each after the id of its constraint.
_FindingsByLine = dict[tuple[str, int], list[tuple[str, Finding]]]


def module_graphs(
    context: Context, results: Iterable[Result] = (), paths: Sequence[str] | None = None
) -> list[ModuleGraph]:
    """Return a graph for each language, the largest first, marked with the findings in these results.

    `paths` are the sorted files whose imports are read. By default that is all of them.
    """
    if paths is None:
        paths = expansion_of(EVERYTHING, context).paths
    findings: _FindingsByLine = defaultdict(list)
    roots: list[str] = []
    for result in filter(lambda result: _judges_imports(result.constraint), results):
        roots += cast(GraphSpec, result.constraint.gate.spec)["roots"]
        for finding in result.outcome.findings:
            if finding.line:
                findings[finding.path, finding.line].append((result.constraint.id, finding))
    files = TrackedFiles(context.scanner, import_requests)
    all_scripts = scripts_among(tuple(paths), context.scanner)
    graphs = []
    for language in LANGUAGES:
        scripts = [path for path, extension in all_scripts.items() if extension in language.dialects]
        if importers := sorted(language.sources_among(paths) + scripts):
            modules_class: type[Modules] = pkgutil.resolve_name(language.modules_class)
            sources = language.sources_among(context.tree.paths)
            extra_roots = modules_class.extra_roots(files, sources, RootHints(roots, importers, (), False))
            files.load(importers)  # or a language would first read them for their outlines
            modules = modules_class(files, sources, extra_roots)
            modules.add_scripts(scripts)
            name = next(iter(language.dialects.values()))
            names = {path: modules.names[path] for path in importers}
            imports = list(_imports(modules, importers, findings))
            graphs.append(ModuleGraph(name, modules.separator, names, imports))
    return sorted(graphs, key=lambda graph: -len(graph.modules))


def judged_graphs(
    project: Project, progress: Progress | None = None
) -> tuple[list[ModuleGraph], list[Result]]:
    """Run the hard constraints on imports, and return the graphs that they mark, with their results."""
    context = project.context(progress=progress)
    rules = [each for each in project.ledger.constraints.values() if each.active and _judges_imports(each)]
    results = list(judge_all(rules, context, project.today, project.baseline).values())
    graphs = module_graphs(context, results)
    project.store.save()
    return graphs, results


def levels_of(graphs: Sequence[ModuleGraph], name: str | None = None) -> list[Level]:
    """Return the children of a module or a folder, in each language that has it.

    With no name, return those of each language's main package, and every import that breaks a rule.
    """
    if not graphs:
        raise AdrError("there is no source file here in a language whose imports are read")
    if name is None:
        levels = [graph.level(graph.main_package(), marks_everywhere=True) for graph in graphs]
        return [level for level in levels if level.dependencies] or levels[:1]
    name = nfc(name.strip()).removeprefix("./").rstrip("/")
    name = "" if name == TOP else name
    levels = []
    for graph in graphs:
        if any(graph.holds(name, module) for module in graph.modules.values()):
            levels.append(graph.level(name))
        elif inside := [module for path, module in graph.modules.items() if is_under(path, name)]:
            levels.append(graph.level(graph.common_parent(inside)))
    if not levels:
        known = {parent for graph in graphs for parent in graph.all_names()}
        raise AdrError(
            f"no module, and no folder of source files, is called `{name}`{did_you_mean(name, known)}"
        )
    return levels


def layered_levels(context: Context, results: Sequence[Result]) -> list[LayeredLevel]:
    """Return the level that each `layers` check orders or, in a language with none, the main package.

    Only the files that the checks on imports examined are read, so that nothing is parsed for a picture.
    """
    results = [result for result in results if _judges_imports(result.constraint)]
    paths = sorted(path for path in examined_paths(results) if path in context.tree)
    layered = [each.constraint for each in results if each.constraint.gate_types == ["layers"]]
    levels = []
    for graph in module_graphs(context, results, paths) if paths else ():
        found: list[LayeredLevel] = []
        for constraint in filter(lambda constraint: constraint.active, layered):
            if layers := _declared_layers(graph, cast(LayersSpec, constraint.gate.spec)):
                level = graph.level(graph.common_parent(layers), marks_everywhere=not found, apart=layers)
                found.append(LayeredLevel(level, constraint.id, layers))
        levels += found or [LayeredLevel(graph.level(graph.main_package(), marks_everywhere=True), None, {})]
    return [each for each in levels if each.level.dependencies]


def _declared_layers(graph: ModuleGraph, spec: LayersSpec) -> dict[str, int]:
    """Return the number of the layer of each module that a `layers` check names."""
    modules = graph.all_names()
    separator = graph.separator
    layers: dict[str, int] = {}
    for number, entry in enumerate(spec["layers"], 1):
        for name in names_in_layers([entry]):
            for pattern in [parent + separator + name for parent in spec["within"]] or [name]:
                as_deep = (each for each in modules if each.count(separator) == pattern.count(separator))
                layers |= {each: number for each in as_deep if fnmatchcase(each, pattern)}
    return layers


def _judges_imports(constraint: Constraint) -> bool:
    return constraint.check is not None and check_type(constraint.check).finds_imports


def _imports(modules: Modules, paths: Sequence[str], findings: _FindingsByLine) -> Iterator[ModuleImport]:
    modules.files.load(paths)
    marked_lines = defaultdict(list)
    for path, line in findings:
        marked_lines[path].append(line)
    for path in paths:
        by_line: dict[int, list[ModuleImport]] = defaultdict(list)
        for edge in modules.edges(path):
            if edge.files != (path,) and (edge.files or not edge.kinds & GUESSED):
                by_line[edge.place[0]].append(_plain_import(modules, edge))
        for line in marked_lines[path]:
            for constraint, finding in findings[path, line]:
                _mark(by_line[line], modules, constraint, finding, line)
        for line in sorted(by_line):
            yield from dict.fromkeys(by_line[line])


def _plain_import(modules: Modules, edge: Edge) -> ModuleImport:
    return ModuleImport(
        modules.names[edge.path],
        edge.imported,
        edge.path,
        edge.place[0],
        is_own=bool(edge.files) or modules.contains(edge.imported),
        is_standard=bool(edge.kinds & STANDARD),
        type_only=bool(edge.kinds & TYPE_ONLY),
        lazy=bool(edge.kinds & LAZY),
        declared_in=modules.names.get(edge.files[0], "") if edge.files else "",
    )


def _mark(
    imports: list[ModuleImport], modules: Modules, constraint: str, finding: Finding, line: int
) -> None:
    """Mark the imports on a line that a finding is about. A use with no statement is added to them."""
    named = finding.match.rpartition(f" {ARROW} ")[2]
    exact = [index for index, each in enumerate(imports) if each.imported == named]
    below = [
        index for index, each in enumerate(imports) if each.imported.startswith(named + modules.separator)
    ]
    if not exact and not below:
        exact = [len(imports)]
        importer = modules.names[finding.path]
        imports.append(ModuleImport(importer, named, finding.path, line, modules.is_own(named)))
    for index in exact or below:
        each = imports[index]
        if finding.covered:
            imports[index] = each._replace(excused=tuple(sorted({*each.excused, constraint})))
        else:
            imports[index] = each._replace(breaks=tuple(sorted({*each.breaks, constraint})))
