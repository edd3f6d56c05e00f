"""The names that lead to no module: those in a rule that match nothing, and those that a chain ends in."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from adr_ledger.checks import near_names
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.extensions import FAMILIES
from adr_ledger.model.outcome import NOT_ITS_KIND, ON_A_CHAIN, Unread
from adr_ledger.source.families import extension_of
from adr_ledger.source.graph import ImportGraph, match_edge
from adr_ledger.source.languages import stdlib
from adr_ledger.source.languages.base import FileRead
from adr_ledger.source.languages.registry import is_source
from adr_ledger.source.names import ALONE, STANDARD

_STANDARD_NAMES = {
    "python": stdlib.PYTHON,
    "javascript": stdlib.NODE,
    "go": stdlib.GO,
    "rust": stdlib.RUST,
    "jvm": frozenset({"java", "javax", "kotlin"}),
    "dotnet": frozenset({"System", "Microsoft"}),
}
# Where outside names start with their owner's, as in `org.slf4j`, which people leave out. Elsewhere
# `requests` and `starlette.requests` have nothing to do with each other.
_WITH_OWNERS = ("go", "jvm", "dotnet")


class NameDoubt(NamedTuple):
    """Why a name is taken for a mistake."""

    hint: str | None  # what follows the name in the verdict's reason
    is_provable: bool  # it may be from outside the project, which a bad example would show


def doubt_about(
    name: str, imported: Mapping[ImportGraph, Collection[str]], *, is_sought: bool
) -> NameDoubt | None:
    """Return why a name of no module in the project seems a mistake, or None if it may be an outside one.

    `imported` has the modules that the scope imports in each language. A name that `is_sought` is forbidden
    or counted. One that only permits something can hide nothing, and is held to less.
    """
    bare = name.removeprefix(ALONE)
    possible = [graph for graph in imported if graph.modules.is_possible_name(bare)]
    owners = [graph for graph in possible if all(map(graph.modules.is_own, graph.pattern(name).expansions))]
    if possible and not owners and (not is_sought or any(_is_standard(bare, graph) for graph in possible)):
        return None
    near = next(filter(None, (_near_module(bare, graph, names) for graph, names in imported.items())), None)
    if possible and not owners and not near:
        return None
    if any(_is_imported_anywhere(name, graph) for graph in possible):
        return None
    if possible and not owners and _is_declared(bare, possible[0]):
        return None

    is_provable = bool(possible) and all(_may_be_shared(bare, graph) for graph in owners)
    if not near:
        return NameDoubt(
            next(filter(None, (spelling_hint(name, graph) for graph in owners)), None), is_provable
        )
    hint = f"names nothing that the project has or imports; did you mean `{near}`?"
    if is_provable:
        hint += " A bad example that imports it would show that it is from outside."
    return NameDoubt(hint, is_provable)


def spelling_hint(name: str, graph: ImportGraph) -> str | None:
    """Return what to say of a name that should be of one of the project's modules, if any is like it."""
    bare, separator = name.removeprefix(ALONE), graph.separator
    if near := _near_module(bare, graph, ()):
        return f"does not exist; did you mean `{near}`?"
    parent, _, last = bare.rpartition(separator)
    start = parent + separator if parent else ""
    below = (module[len(start) :] for module in graph.modules.index if module.startswith(start))
    hint = did_you_mean(last, sorted({module.partition(separator)[0] for module in below}))
    return "does not exist" + hint.replace("`", "`" + start, 1) if hint else None


def unread_on_chains(graph: ImportGraph) -> Iterator[Unread]:
    """Yield the files that imports lead into, and whose language is of the family and is not read."""
    family = _family_of(graph)
    unread = tuple(end for end, each in FAMILIES.items() if each == family and not is_source(end))
    paths = [path for path in graph.modules.files.tree.paths if path.endswith(unread)] if unread else []
    if not paths:
        return
    edges = (edge for edge in graph.edges_met() if not edge.files and not edge.kinds & STANDARD)
    ends = {f"/{edge.imported.replace(graph.separator, '/')}/" for edge in edges}
    segments = {segment for end in ends for segment in end.split("/")}
    for path in paths:
        stem = path.rpartition(".")[0]
        if stem.rpartition("/")[2] in segments and _leads_to(stem, ends):
            yield Unread(path, ON_A_CHAIN[NOT_ITS_KIND])


def _leads_to(path: str, imported: Collection[str]) -> bool:
    """Return whether an imported name, written `/a/b/`, has a path's last name after its folder's."""
    tail = "/".join(path.replace(".", "/").split("/")[-2:])
    return any(f"/{tail}/" in name for name in imported)


def _family_of(graph: ImportGraph) -> str:
    return next(filter(None, (FAMILIES.get(extension_of(path)) for path in graph.scope)), "")


def _is_standard(name: str, graph: ImportGraph) -> bool:
    return name.partition(graph.separator)[0] in _STANDARD_NAMES.get(_family_of(graph), ())


def _near_module(name: str, graph: ImportGraph, imported: Collection[str]) -> str | None:
    """Return the project's or the imported module that a name nearly names."""
    family, separator = _family_of(graph), graph.separator
    if family == "python" and (module := near_names.module_of_distribution(name)):
        return module
    for find in (near_names.respelled, near_names.with_root_added, near_names.with_root_dropped):
        # `contains` makes the module one of the claim's inputs.
        if (own := find(name, graph.modules.index, separator)) and graph.modules.contains(own):
            return own
    near = near_names.respelled(name, imported, separator)
    if not near and family in _WITH_OWNERS:
        near = near_names.with_root_added(name, imported, separator)
    return None if near == name else near


def _is_imported_anywhere(name: str, graph: ImportGraph) -> bool:
    """Return whether any file imports a name. Only the first that does becomes an input of the claim."""
    modules, files, pattern = graph.modules, graph.modules.files, graph.pattern(name)
    word = name.strip("=*./:").rpartition(graph.separator)[2].partition("*")[0]

    def imports_it(path: str) -> bool:
        is_likely = word in repr(files.statements(path))  # resolving takes much longer
        return is_likely and any(match_edge(edge, pattern) for edge in modules.edges(path))

    files.load(modules.sources)
    for path in modules.sources:
        found, inputs = files.track(imports_it, path)
        if found:
            files.inputs.update(each for each in inputs if not isinstance(each, Unread))
            return True
    return False


def _is_declared(name: str, graph: ImportGraph) -> bool:
    """Return whether a manifest declares the package that a name is in."""
    from adr_ledger.source.manifests.files import ManifestFiles
    from adr_ledger.source.manifests.registry import kind_of
    from adr_ledger.source.manifests.resolve import DependencyReader

    # A .NET project is declared by its file's name, which is often the last segment of its namespace.
    if near_names.module_of_distribution(name) or _family_of(graph) == "dotnet":
        return False
    files = graph.modules.files
    reader = DependencyReader(ManifestFiles(files.scanner))
    for path in files.tree.paths:
        kind = kind_of(path)
        for dependency in reader.read(path, kind) if kind else ():
            package = dependency.name
            spellings = (package, package.lower().replace("-", "_"))
            is_match = any((name + graph.separator).startswith(each + graph.separator) for each in spellings)
            # `Django` is how the distribution is spelled, and no import has it.
            if is_match and not dependency.origin and (name.islower() or _family_of(graph) != "python"):
                files.inputs.add(FileRead(path))
                return True
    return False


def _may_be_shared(name: str, graph: ImportGraph) -> bool:
    """Return whether an outside package could add this name to a namespace of the project."""
    family = _family_of(graph)
    if family == "python":  # only to one that has no `__init__.py`
        return name.partition(".")[0] not in graph.modules.index
    return family in _WITH_OWNERS
