"""Candidates from the imports between the project's own modules: layers, independence and no cycles."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from statistics import median_low
from typing import Any

from adr_ledger.authoring.proposals.candidates import Candidate, ProductCode, Wording, as_list
from adr_ledger.formats.text import counted
from adr_ledger.model.module_graph import ModuleGraph, ModuleImport, reachable
from adr_ledger.source.names import TOP

_MIN_IMPORTS = 5  # Fewer are no evidence of a pattern.
_MIN_IMPORTS_OF_A_PART = 3
_MIN_SIBLINGS = 3
_MIN_FILES_OF_A_SIBLING = 3  # Smaller folders keep apart by chance.
_MAX_PARTS = 14  # A rule with more would be too long to read.
_MAX_EXCEPTIONS = 3
_OUTNUMBERED = 5  # An import may be ignored as an exception if this many times as many go the other way.
_MAX_PARENTS = 40
_INNER_DISCOUNT = 4  # An import inside one module says less than one between the main modules.

# The imports from one part to another. A part is a module with all that is below it.
_Links = Mapping[tuple[str, str], Sequence[ModuleImport]]


def structure_of(code: ProductCode) -> Iterator[Candidate]:
    """Yield candidates for the main package, and for the largest modules in it."""
    graph = code.graph
    root = graph.main_package()
    children = _children_by_parent(graph)
    sizes = Counter(parent for name in graph.modules.values() for parent in graph.lineage(name))
    packages = {name for path, name in graph.modules.items() if path.endswith(("/__init__.py", ".go"))}
    own = [each for each in graph.imports if each.is_own]
    opened: set[str] = set()  # the folders whose children are layers of the main package
    inner = [
        name for name in children if name != root and graph.holds(root, name) and len(children[name]) > 1
    ]
    for parent in [root, *sorted(inner, key=lambda name: (-sizes[name], name))[:_MAX_PARENTS]]:
        imports = [each for each in own if graph.holds(parent, each.importer)]
        # Layers are usually folders, so single files count only where there are hardly any folders.
        folders = [name for name in children.get(parent, []) if name in children or name in packages]
        parts = children.get(parent, []) if parent == root and len(folders) < 3 else folders
        parts = _busiest(graph, parts, imports)
        if parent == root:
            inside = {
                part: [n for n in children.get(part, ()) if n in children or n in packages] for part in parts
            }
            parts = _split_cyclic_parts(graph, parts, inside, imports)
            opened = {part.rpartition(graph.separator)[0] for part in parts}
        layers = _layers(code, parent, parts, children.get(parent, []), imports)
        if layers and parent == root:
            yield layers
        elif layers and parent not in opened and layers.weight >= _INNER_DISCOUNT * _MIN_IMPORTS:
            yield layers._replace(weight=layers.weight // _INNER_DISCOUNT)
        yield from _independent(code, parent, [name for name in folders if sizes[name] > 1], imports)
        if parent == root and graph.language != "go":  # Go's compiler refuses cycles.
            for candidate in _no_cycles(code, parent, children.get(parent, []), imports):
                # Beside layers, only the wording that goes deeper says anything new.
                yield candidate._replace(wordings=candidate.wordings[:1]) if layers else candidate


def _split_cyclic_parts(
    graph: ModuleGraph, parts: list[str], inside: Mapping[str, list[str]], imports: list[ModuleImport]
) -> list[str]:
    """Replace a part that is in a cycle with those inside it, if they are layers with others in between."""
    eager = _eager_imports(imports)
    for part in _in_cycles(_links(graph, parts, imports)):
        finer = _busiest(graph, [name for name in parts if name != part] + inside[part], imports)
        before, after = (_in_cycles(_links(graph, each, eager)) for each in (parts, finer))
        if len(inside[part]) > 1 and len(after) < len(before):
            parts = finer
    return parts


def _layers(
    code: ProductCode, parent: str, parts: list[str], siblings: list[str], imports: list[ModuleImport]
) -> Candidate | None:
    """Return the parts in layers. The other siblings are in none, but a chain through one still counts."""
    graph = code.graph
    settings: dict[str, Any] = {}
    links = _links(graph, parts, imports)
    eager = _links(graph, parts, _eager_imports(imports))
    if len(_in_cycles(eager)) < len(_in_cycles(links)):
        links, settings = eager, {"type_only": "ignore", "lazy": "ignore"}
    if backward := _backward_links(links):
        settings["ignore"] = sorted(
            {f"{e.importer} -> {e.imported}" for pair in backward for e in links[pair]}
        )
        links = {pair: found for pair, found in links.items() if pair not in backward}
    cyclic = _in_cycles(links)
    others = [name for name in siblings if not any(graph.holds(name, part) for part in parts)][:_MAX_PARENTS]
    counted_imports = _eager_imports(imports) if "lazy" in settings else imports
    reach = _transitive_imports(_links(graph, parts + others, counted_imports).keys() - backward)
    linked = {part for pair in links for part in pair}
    chains = {(upper, lower) for upper in linked for lower in reach[upper] & linked if upper != lower}
    levels = _levels(chains if _in_cycles(chains) == cyclic else links)
    height = {part: index for index, level in enumerate(levels) for part in level}
    downward = {pair: found for pair, found in links.items() if height[pair[0]] < height[pair[1]]}
    weight = sum(map(len, downward.values()))
    if weight < _MIN_IMPORTS or 2 * len(cyclic) > len(height):
        return None

    layers: list[object] = []
    phrases = []
    for level in levels:
        names = [code.short(part, parent) for part in level]
        is_open = any(part in cyclic for part in level)
        if is_open:
            layers.append({"open": names})
        else:
            layers.append(names if len(names) > 1 else names[0])
        phrases.append((" + " if is_open else " | ").join(names))
    check = {"type": "layers", "within": parent, "layers": layers, **settings}
    where = f" in `{parent}`" if parent else ""
    rule = f"Imports{where} point down: {' > '.join(phrases)}."
    upper, lower = max(downward, key=lambda pair: len(downward[pair]))
    against = "none points up"
    if backward:
        against = f"{counted(len(settings['ignore']), 'exception')} listed"
    if "lazy" in settings:
        against += ", leaving aside imports for types and inside functions"
    return Candidate(
        "layers",
        parent,
        weight,
        f"{counted(weight, 'import')} point down; {against}",
        code.scope(parent),
        [Wording(rule, check), Wording(rule, check | {"transitive": False})],
        code.file_that_imports(lower, [upper]),
    )


def _independent(
    code: ProductCode, parent: str, parts: list[str], imports: list[ModuleImport]
) -> Iterator[Candidate]:
    """Yield that siblings which are built on the same code do not import one another."""
    if len(parts) < _MIN_SIBLINGS or _links(code.graph, parts, imports):
        return
    users = defaultdict(set)
    for each in imports:
        part = _part_of(code.graph, each.importer, parts)
        if part and not code.graph.holds(part, each.imported):
            users[each.imported].add(part)
    most = max(_MIN_SIBLINGS, len(parts) // 2 + 1)
    if not any(len(found) >= most for found in users.values()):
        return
    names = [code.short(part, parent) for part in parts]
    sizes = [len(code.files_in(part)) for part in parts]
    usual_size = median_low(sizes)  # One large module among small ones is no pattern.
    if usual_size < _MIN_FILES_OF_A_SIBLING:
        return
    files, weight = sum(sizes), len(parts) * usual_size
    subjects = {f"The modules in `{parent or TOP}`": ["*"]}
    if len(names) <= _MAX_PARTS:
        subjects[f"In `{parent or TOP}`, {as_list(names)}"] = names
    wordings = []
    for subject, layer in subjects.items():
        rule = f"{subject} do not import one another."
        check: dict[str, Any] = {"type": "layers", "within": parent, "layers": [layer]}
        wordings += [Wording(rule, check), Wording(rule, check | {"transitive": False})]
    evidence = f"{len(parts)} modules of {files:,} files in all use the same code, and none imports another"
    bad = code.file_that_imports(parts[0], [parts[1]])
    yield Candidate("independent", parent, weight, evidence, code.scope(parent), wordings, bad)


def _no_cycles(
    code: ProductCode, parent: str, parts: list[str], imports: list[ModuleImport]
) -> Iterator[Candidate]:
    """Yield that the parts form no cycle, if they form none and import one another enough to matter."""
    check: dict[str, Any] = {"type": "cycles", "among": parent or TOP}
    links, aside = _links(code.graph, parts, imports), ""
    if _has_cycle(links):
        links = _links(code.graph, parts, _eager_imports(imports))
        check |= {"type_only": "ignore", "lazy": "ignore"}
        aside = ", leaving aside imports for types and inside functions"
    weight = sum(map(len, links.values()))
    if len(links) < 3 or weight < _MIN_IMPORTS or _has_cycle(links):
        return
    upper, lower = max(links, key=lambda pair: len(links[pair]))
    linked = {part for pair in links for part in pair}
    rule = f"The modules in `{parent}` form no cycle" if parent else "The top-level modules form no cycle"
    yield Candidate(
        "no-cycles",
        parent,
        weight // 2,  # Layers say more about the same imports.
        f"{counted(weight, 'import')} between {len(linked)} modules form none{aside}",
        code.scope(parent),
        [
            Wording(f"{rule}, at any depth.", check | {"recursive": True}),
            Wording(f"{rule}.", check),
            Wording(f"{rule}.", check | {"transitive": False}),
        ],
        code.file_that_imports(lower, [upper]),
    )


def _children_by_parent(graph: ModuleGraph) -> dict[str, list[str]]:
    children = defaultdict(list)
    for name in sorted(graph.all_names()):
        children[name.rpartition(graph.separator)[0]].append(name)
    return dict(children)


def _part_of(graph: ModuleGraph, module: str, parts: Collection[str]) -> str | None:
    return next((name for name in graph.lineage(module) if name in parts), None)


def _eager_imports(imports: Iterable[ModuleImport]) -> list[ModuleImport]:
    """Return the imports that run when their module is loaded."""
    return [each for each in imports if not each.lazy and not each.type_only]


def _links(graph: ModuleGraph, parts: Iterable[str], imports: Sequence[ModuleImport]) -> _Links:
    """Group the imports between two different parts by that pair."""
    known = set(parts)
    modules = {name for each in imports for name in (each.importer, each.imported)}
    part_of = {module: _part_of(graph, module, known) for module in modules}
    links = defaultdict(list)
    for each in imports:
        upper, lower = part_of[each.importer], part_of[each.imported]
        if upper and lower and upper != lower:
            links[upper, lower].append(each)
    return dict(links)


def _busiest(graph: ModuleGraph, parts: list[str], imports: Sequence[ModuleImport]) -> list[str]:
    """Return the parts that the most imports start or end in."""
    counts = Counter[str]()
    for pair, found in _links(graph, parts, imports).items():
        counts.update(dict.fromkeys(pair, len(found)))
    return sorted(part for part, count in counts.most_common(_MAX_PARTS) if count >= _MIN_IMPORTS_OF_A_PART)


def _transitive_imports(links: Collection[tuple[str, str]]) -> dict[str, set[str]]:
    """Return the parts that each part imports, directly or not."""
    imported = {part: [lower for upper, lower in links if upper == part] for pair in links for part in pair}
    return {part: reachable(part, imported.__getitem__) for part in imported}


def _in_cycles(links: Collection[tuple[str, str]]) -> list[str]:
    """Return the parts that are in a cycle."""
    return sorted(part for part, found in _transitive_imports(links).items() if part in found)


def _has_cycle(links: _Links) -> bool:
    sorter = TopologicalSorter[str]()
    for upper, lower in links:
        sorter.add(upper, lower)
    try:
        sorter.prepare()
    except CycleError:
        return True
    return False


def _backward_links(links: _Links) -> set[tuple[str, str]]:
    """Return the few links that go against many more, if the order is clearer without them."""
    backward = {
        (upper, lower)
        for (upper, lower), found in links.items()
        if len(links.get((lower, upper), ())) >= _OUTNUMBERED * len(found)
    }
    edges = {(each.importer, each.imported) for pair in backward for each in links[pair]}
    helps = len(_in_cycles(links.keys() - backward)) < len(_in_cycles(links))
    return backward if helps and len(edges) <= _MAX_EXCEPTIONS else set()


def _levels(links: Collection[tuple[str, str]]) -> list[list[str]]:
    """Return the parts by layer, highest first. Each is as low as what it imports lets it be."""
    reach = _transitive_imports(links)
    below = {part: {other for other in found if part not in reach[other]} for part, found in reach.items()}
    levels = []
    while below:
        levels.append(sorted(part for part, found in below.items() if found.isdisjoint(below)))
        below = {part: found for part, found in below.items() if part not in levels[-1]}
    return levels[::-1]
