"""Candidates from the imports between the project's own modules: layers, independence and no cycles."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from statistics import median_low
from typing import Any

from adr_ledger.authoring.proposals.candidates import Candidate, Code, Wording, listed
from adr_ledger.formats.text import counted
from adr_ledger.model.module_graph import ModuleGraph, ModuleImport, reachable
from adr_ledger.source.names import TOP

_MIN_IMPORTS = 5  # Fewer bear out nothing.
_MIN_IMPORTS_OF_A_PART = 3
_MIN_SIBLINGS = 3
_MIN_FILES_OF_A_SIBLING = 3  # Smaller folders keep apart by chance.
_MAX_PARTS = 14  # More than that is a list, and not a picture.
_MAX_EXCEPTIONS = 3
_OUTNUMBERED = 5  # An import is a stray if this many times as many go the other way.
_MAX_PARENTS = 40
_INNER_DISCOUNT = 4  # An import inside one module says less than one between the main modules.

# The imports from one part to another. A part is a module with all that is below it.
_Links = Mapping[tuple[str, str], Sequence[ModuleImport]]


def structure_of(code: Code) -> Iterator[Candidate]:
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
        # Architects speak of folders. Single files count only where there are hardly any of those.
        folders = [name for name in children.get(parent, []) if name in children or name in packages]
        parts = children.get(parent, []) if parent == root and len(folders) < 3 else folders
        parts = _busiest(graph, parts, imports)
        if parent == root:
            inside = {
                part: [n for n in children.get(part, ()) if n in children or n in packages] for part in parts
            }
            parts = _untangled(graph, parts, inside, imports)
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


def _untangled(
    graph: ModuleGraph, parts: list[str], inside: Mapping[str, list[str]], imports: list[ModuleImport]
) -> list[str]:
    """Replace a part that is in a cycle with those inside it, if they are layers with others in between."""
    eager = _eager(imports)
    for part in _tangled(_links(graph, parts, imports)):
        finer = _busiest(graph, [name for name in parts if name != part] + inside[part], imports)
        before, after = (_tangled(_links(graph, each, eager)) for each in (parts, finer))
        if len(inside[part]) > 1 and len(after) < len(before):
            parts = finer
    return parts


def _layers(
    code: Code, parent: str, parts: list[str], siblings: list[str], imports: list[ModuleImport]
) -> Candidate | None:
    """Return the parts in layers. The other siblings are in none, but a chain through one still counts."""
    graph = code.graph
    settings: dict[str, Any] = {}
    links = _links(graph, parts, imports)
    if len(_tangled(eager := _links(graph, parts, _eager(imports)))) < len(_tangled(links)):
        links, settings = eager, {"type_only": "ignore", "lazy": "ignore"}
    if strays := _strays(links):
        settings["ignore"] = sorted({f"{e.importer} -> {e.imported}" for pair in strays for e in links[pair]})
        links = {pair: found for pair, found in links.items() if pair not in strays}
    tangled = _tangled(links)
    others = [name for name in siblings if not any(graph.holds(name, part) for part in parts)][:_MAX_PARENTS]
    counted_imports = _eager(imports) if "lazy" in settings else imports
    reach = _reach(_links(graph, parts + others, counted_imports).keys() - strays)
    linked = {part for pair in links for part in pair}
    chains = {(upper, lower) for upper in linked for lower in reach[upper] & linked if upper != lower}
    levels = _levels(chains if _tangled(chains) == tangled else links)
    height = {part: index for index, level in enumerate(levels) for part in level}
    downward = {pair: found for pair, found in links.items() if height[pair[0]] < height[pair[1]]}
    weight = sum(map(len, downward.values()))
    if weight < _MIN_IMPORTS or 2 * len(tangled) > len(height):
        return None

    layers: list[object] = []
    phrases = []
    for level in levels:
        names = [code.short(part, parent) for part in level]
        is_open = any(part in tangled for part in level)
        layers.append({"open": names} if is_open else names if len(names) > 1 else names[0])
        phrases.append((" + " if is_open else " | ").join(names))
    check = {"type": "layers", "within": parent, "layers": layers, **settings}
    rule = f"Imports{f' in `{parent}`' if parent else ''} point down: {' > '.join(phrases)}."
    upper, lower = max(downward, key=lambda pair: len(downward[pair]))
    against = "none points up"
    if strays:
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
    code: Code, parent: str, parts: list[str], imports: list[ModuleImport]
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
    wordings = [
        Wording(
            f"{subject} do not import one another.",
            {"type": "layers", "within": parent, "layers": [layer]} | how,
        )
        for subject, layer in (
            (f"The modules in `{parent or TOP}`", ["*"]),
            (f"In `{parent or TOP}`, {listed(names)}", names),
        )
        if len(layer) <= _MAX_PARTS
        for how in ({}, {"transitive": False})
    ]
    evidence = f"{len(parts)} modules of {files:,} files in all use the same code, and none imports another"
    bad = code.file_that_imports(parts[0], [parts[1]])
    yield Candidate("independent", parent, weight, evidence, code.scope(parent), wordings, bad)


def _no_cycles(code: Code, parent: str, parts: list[str], imports: list[ModuleImport]) -> Iterator[Candidate]:
    check: dict[str, Any] = {"type": "cycles", "among": parent or TOP}
    links, aside = _links(code.graph, parts, imports), ""
    if _has_cycle(links):
        links = _links(code.graph, parts, _eager(imports))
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


def _eager(imports: Iterable[ModuleImport]) -> list[ModuleImport]:
    return [each for each in imports if not each.lazy and not each.type_only]


def _links(graph: ModuleGraph, parts: Iterable[str], imports: Sequence[ModuleImport]) -> _Links:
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


def _reach(links: Collection[tuple[str, str]]) -> dict[str, set[str]]:
    """Return the parts that each part imports, directly or not."""
    imported = {part: [lower for upper, lower in links if upper == part] for pair in links for part in pair}
    return {part: reachable(part, imported.__getitem__) for part in imported}


def _tangled(links: Collection[tuple[str, str]]) -> list[str]:
    """Return the parts that are in a cycle."""
    return sorted(part for part, found in _reach(links).items() if part in found)


def _has_cycle(links: _Links) -> bool:
    sorter = TopologicalSorter[str]()
    for upper, lower in links:
        sorter.add(upper, lower)
    try:
        sorter.prepare()
    except CycleError:
        return True
    return False


def _strays(links: _Links) -> set[tuple[str, str]]:
    """Return the few links that go against many more, if the order is clearer without them."""
    strays = {
        (upper, lower)
        for (upper, lower), found in links.items()
        if len(links.get((lower, upper), ())) >= _OUTNUMBERED * len(found)
    }
    edges = {(each.importer, each.imported) for pair in strays for each in links[pair]}
    helps = len(_tangled(links.keys() - strays)) < len(_tangled(links))
    return strays if helps and len(edges) <= _MAX_EXCEPTIONS else set()


def _levels(links: Collection[tuple[str, str]]) -> list[list[str]]:
    """Return the parts by layer, highest first. Each is as low as what it imports lets it be."""
    reach = _reach(links)
    below = {part: {other for other in found if part not in reach[other]} for part, found in reach.items()}
    levels = []
    while below:
        levels.append(sorted(part for part, found in below.items() if found.isdisjoint(below)))
        below = {part: found for part, found in below.items() if part not in levels[-1]}
    return levels[::-1]
