"""`layers`: no module imports one in a higher layer, or an independent sibling."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.inclusion import modules_may_overlap
from adr_ledger.checks.module_graph import GraphCheckType, GraphSpec, ScopeGraphs
from adr_ledger.checks.module_tightening import GRAPH_DIRECTIONS, more_parents, of_modules
from adr_ledger.checks.tightening import Edit, Loss, exempts, goes_with, toward
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.source.graph import ChainFinder, ImportGraph, describe_chain, reported_name
from adr_ledger.source.languages.base import Edge
from adr_ledger.source.languages.registry import import_requests, is_source
from adr_ledger.source.names import ALONE, ModulePattern, child_of, name_below
from adr_ledger.source.scanner import Request

if TYPE_CHECKING:
    from adr_ledger.model.renames import Moves

LayerEntry = str | list[str] | dict[str, list[str]]  # a module, independent siblings, or `open` ones
_LAYER_KEYS = ("layers", "unlayered", "optional")  # their names are relative to `within`, if there is one


class LayersSpec(GraphSpec):
    layers: list[LayerEntry]
    within: list[str]
    optional: list[str]
    exhaustive: bool
    unlayered: list[str]
    transitive: bool


def _stricter_order(edit: Edit) -> Iterator[Loss]:
    """Layers may be added or split, as long as no module may import one that it could not before."""
    before, after = _named_members(edit.before), _named_members(edit.after)
    for name in before:
        if name not in after:
            full_names = [f"{container}.{name}" for container in edit.old["within"]] or [name]
            yield Loss(f"`{name}` is no longer a layer", tuple(full_names))
    for name, other in product([name for name in before if name in after], repeat=2):
        # A name with a wildcard stands for several modules, which can be independent of one another.
        old_other, new_other = before[other], after[other]
        if name == other and "*" in name:
            old_other, new_other = old_other._replace(module=""), new_other._replace(module="")
        if before[name].why_not_import(old_other) and not after[name].why_not_import(new_other):
            yield Loss(f"`{name}` may now import `{other}`")
    for name in [name for name in after if name not in before]:
        if modules_may_overlap(name, [each for each in before if each in after]):
            yield Loss(f"the new layer `{name}` may take modules out of another")
        elif edit.old["exhaustive"] and "*" in name and name not in edit.old["unlayered"]:
            # Giving one module its layer is what `exhaustive` asks for. A wildcard stops it from asking.
            yield Loss(f"the new layer `{name}` takes in modules that `exhaustive` would refuse")


def _fewer_optional(edit: Edit) -> Iterator[Loss]:
    """Only a new layer may be made optional."""
    for name in names_in_layers(edit.old["layers"]):
        if name in edit.after and name not in edit.before:
            yield Loss(f"the layer `{name}` need no longer exist")


class LayersCheckType(GraphCheckType[LayersSpec]):
    module_keys = ("ignore", "within", *_LAYER_KEYS)
    tightens = GRAPH_DIRECTIONS | {
        "layers": _stricter_order,
        "within": more_parents,
        "optional": _fewer_optional,
        "exhaustive": toward(True),
        "unlayered": goes_with("exhaustive", of_modules(partial(exempts, says="no longer needs a layer"))),
    }

    def graphs(self, job: Job[LayersSpec], context: Context) -> ScopeGraphs:
        names = job.spec["within"] or names_in_layers(job.spec["layers"])
        return ScopeGraphs(job, context, names, names_are_own=True)

    def run(self, job: Job[LayersSpec], context: Context) -> Outcome:
        spec = job.spec
        names = names_in_layers(spec["layers"])
        scope = self.graphs(job, context)
        findings: list[Finding] = []
        why_vacuous: str | None = "no file in its scope is in a layer that could break the order"
        inline: list[str] = []
        required: dict[tuple[str, str], str] = {}  # the full name of each layer in each container
        present: set[tuple[str, str]] = set()  # it is enough that one language has the layer
        for graph in scope.graphs:
            for container, paths in _files_by_container(graph, spec).items():
                order = _LayerOrder(graph, spec, container, paths)
                findings += order.violations()
                if spec["exhaustive"]:
                    findings += order.unlayered_children()
                if order.importers or spec["exhaustive"] or spec["optional"]:
                    why_vacuous = None
                for name in names:
                    if name not in spec["optional"] and (container, name) not in present:
                        pattern = order.pattern(name)
                        required[container, name] = pattern.text
                        if graph.modules.exists(pattern):
                            present.add((container, name))
                inline += order.inline_layers()
        if inline:
            why_vacuous = (
                f"`{inline[0]}` has no file of its own, so its imports cannot be told from its parent's"
            )
        missing = [name for name in spec["within"] if not scope.has_module(name)]
        missing += [full_name for layer, full_name in required.items() if layer not in present]
        return scope.outcome(findings, missing, why_vacuous)

    def plan(self, job: Job[LayersSpec]) -> list[Request]:
        """Ask for the imports of the files whose paths suggest that they are in a layer.

        This is a guess, since modules have no names until the tree is known. `run` asks for any others.
        """
        hints = []
        for name in _restricted_names(job.spec["layers"]):
            word = re.split(r"[./:=]", name)[-1].partition("*")[0]
            hints.append(f"/{re.escape(word)}[/.]" if word else "")
        # An expression that is empty as a whole, as for a lone `*`, asks for nothing in advance.
        is_likely = re.compile("|".join(hints) or "(?!)").search
        likely = [path for path in job.paths if is_likely("/" + path)]
        return [(tuple(filter(is_source, job.paths)), ()), *import_requests(likely)]

    def renamed_value(self, spec: LayersSpec, keys: Sequence[str], text: str, moves: "Moves") -> str:
        if keys[0] not in _LAYER_KEYS or not spec["within"]:
            return super().renamed_value(spec, keys, text, moves)
        name = text.removeprefix("=")
        for container in spec["within"]:
            for separator in (".", "/", "::"):
                renamed = moves.module(container + separator + name)
                prefix = moves.module(container) + separator
                if renamed.startswith(prefix) and renamed != prefix + name:
                    return text.removesuffix(name) + renamed.removeprefix(prefix)
        return text


def names_in_layers(layers: Sequence[LayerEntry]) -> list[str]:
    """Return the names of the modules in these layers, highest first."""
    names = []
    for layer in layers:
        if isinstance(layer, str):
            names.append(layer)
        elif isinstance(layer, list):
            names += layer
        else:
            names += layer["open"]
    return names


def _restricted_names(layers: Sequence[LayerEntry]) -> list[str]:
    """Return the names of the modules that could break the order.

    The top layer may import anything, unless it has independent siblings.
    """
    return names_in_layers(layers if isinstance(layers[0], list) else layers[1:])


class _LayerMember(NamedTuple):
    """A module that a layer names."""

    rank: int  # 0 is the highest layer
    module: str
    is_independent: bool

    @property
    def may_import_anything(self) -> bool:
        return self.rank == 0 and not self.is_independent

    def why_not_import(self, other: "_LayerMember") -> str | None:
        """Return why this member must not import another, or None if it may."""
        if other.rank < self.rank:
            return f"`{other.module}` is a layer above `{self.module}`"
        if other.rank == self.rank and self.is_independent and other.module != self.module:
            return f"`{self.module}` and `{other.module}` are independent"
        return None


def _named_members(layers: Sequence[LayerEntry]) -> dict[str, _LayerMember]:
    """Return the members of the layers under their names in the ledger."""
    return {
        name: _LayerMember(rank, name, isinstance(layer, list))
        for rank, layer in enumerate(layers)
        for name in names_in_layers([layer])
    }


class _LayerOrder:
    """The layers inside one container, which is a module that `within` names, or "" without `within`."""

    def __init__(self, graph: ImportGraph, spec: LayersSpec, container: str, paths: Sequence[str]) -> None:
        """`paths` are the container's files that are in the scope."""
        self._graph = graph
        self._spec = spec
        self._container = container
        self._paths = paths
        self._patterns = [
            (rank, self.pattern(text), isinstance(layer, list))
            for rank, layer in enumerate(spec["layers"])
            for text in names_in_layers([layer])
        ]
        self._members: dict[str, _LayerMember] = {}  # by the member's own module
        self._member_of = cache(self._find_member)
        self.importers: dict[str, _LayerMember] = {}  # only these files could break the order
        # Most files are often in the top layer, and a prefix rules them out sooner than a pattern does.
        restricted = map(self.pattern, _restricted_names(spec["layers"]))
        prefixes = tuple(prefix for pattern in restricted for prefix in pattern.prefixes)
        names = graph.modules.names
        for path in paths:
            member = self._member_of(names[path]) if names[path].startswith(prefixes) else None
            if member and not member.may_import_anything:
                self.importers[path] = member

    def pattern(self, text: str) -> ModulePattern:
        """Return what a layer's name means inside the container."""
        if not self._container:
            return self._graph.pattern(text)
        name = self._container + self._graph.separator + text.removeprefix(ALONE)
        return ModulePattern(ALONE + name if text.startswith(ALONE) else name, [name], self._graph.separator)

    def _find_member(self, module: str) -> _LayerMember | None:
        """Return the highest member of a layer that is or holds a module."""
        for rank, pattern, is_independent in self._patterns:
            if name := pattern.match(module):
                return self._members.setdefault(name, _LayerMember(rank, name, is_independent))
        return None

    def violations(self) -> Iterator[Finding]:
        """Yield the imports that break the order, and then those that start a chain which does."""
        graph = self._graph
        starts = []
        for edge in graph.edges_from(self.importers):
            imported = self._member_of(edge.imported)
            if imported and (reason := self.importers[edge.path].why_not_import(imported)):
                module = reported_name(edge, imported.module)
                yield graph.finding(edge, module, f"imports `{module}`, but {reason}")
            elif edge.files and self._spec["transitive"] and self._files_to_follow(edge):
                starts.append(edge)
        finder = ChainFinder(graph, starts, self._members_reached, self._files_to_follow)
        for edge in starts:
            for module, chain in finder.chains_after(edge).items():
                if reason := self.importers[edge.path].why_not_import(self._members[module]):
                    message = f"reaches `{chain.end}`, but {reason}: {describe_chain(graph, edge, chain)}"
                    yield graph.finding(edge, edge.imported, message)

    def _members_reached(self, edge: Edge) -> dict[str, str]:
        member = self._member_of(edge.imported)
        return {member.module: reported_name(edge, member.module)} if member else {}

    def _files_to_follow(self, edge: Edge) -> list[str]:
        member = self._member_of(edge.imported)
        if member and member.may_import_anything:
            return []
        # What another importer reaches is reported there, once.
        return [path for path in edge.files if path not in self.importers]

    def unlayered_children(self) -> Iterator[Finding]:
        """Yield a finding for each child of the container that has files in no layer."""
        modules = self._graph.modules
        excused = [self.pattern(text) for text in self._spec["unlayered"]]
        reported = set()
        for path in self._paths:
            module = modules.names[path]
            child = child_of(self._container, module, modules.separator)
            is_index = name_below(self._container, module, modules.separator) == modules.index_module
            if not child or is_index or child in reported or not modules.is_module(path):
                continue
            if not self._member_of(module) and not any(pattern.covers(module) for pattern in excused):
                reported.add(child)
                message = f"`{child}` is in no layer: add it to `layers` or to `unlayered`"
                yield Finding(path, None, None, message, child)

    def inline_layers(self) -> Iterator[str]:
        """Yield the layers that should be checked, but are declared inside another module's file."""
        modules = self._graph.modules
        for pattern in map(self.pattern, _restricted_names(self._spec["layers"])):
            if not modules.has_files(pattern) and modules.is_inline(pattern):
                yield pattern.text


def _files_by_container(graph: ImportGraph, spec: LayersSpec) -> dict[str, list[str]]:
    """Return the files in the scope that lie in each container."""
    if not spec["within"]:
        return {"": list(graph.scope)}
    containers: dict[str, list[str]] = {}
    for pattern in map(graph.pattern, spec["within"]):
        for path in graph.scope:
            for container in pattern.match_all(graph.modules.names[path]):
                containers.setdefault(container, []).append(path)
    return containers


CHECK = LayersCheckType()
