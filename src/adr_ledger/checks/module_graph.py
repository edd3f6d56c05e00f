"""What the checks on imports share: their common keys and traits, their graphs, and their outcome."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from adr_ledger.checks.base import CheckType, Context, EditReach, Job, place_of
from adr_ledger.checks.module_names import spelling_hint, unread_on_chains
from adr_ledger.model import globs
from adr_ledger.model.extensions import FAMILIES
from adr_ledger.model.ledger import Spec
from adr_ledger.model.outcome import HARMLESS_CAUSES, ON_A_CHAIN, Finding, Outcome, StaleEntry, Unread
from adr_ledger.source.families import by_extension, extension_of, scripts_among
from adr_ledger.source.graph import ImportGraph
from adr_ledger.source.languages.base import FileInput, FileRead, RootHints
from adr_ledger.source.languages.registry import LANGUAGES, affects_imports, import_requests, is_source
from adr_ledger.source.languages.shared import SharedModules
from adr_ledger.source.names import LAZY, TYPE_ONLY
from adr_ledger.source.scanner import Paths, Request

if TYPE_CHECKING:
    from adr_ledger.model.renames import Moves


class GraphSpec(Spec):
    """The keys that say how the import graph is built, which every check on it has."""

    ignore: list[str]
    type_only: Literal["include", "ignore"]
    lazy: Literal["include", "ignore"]
    roots: list[str]


GraphSpecT = TypeVar("GraphSpecT", bound=GraphSpec)

_FAMILIES_READ = {family for extension, family in FAMILIES.items() if is_source(extension)}


class GraphCheckType(CheckType[GraphSpecT]):
    """A type of check on the import graph.

    It is never `per_file`: a new module or an edited tsconfig changes what other files' imports mean.
    """

    semantics = 3
    finds_imports = True
    looks_at = "names"
    # The keys whose values name modules or edges.
    module_keys: tuple[str, ...]

    def plan(self, job: Job[GraphSpecT]) -> list[Request]:
        return [*import_requests(job.paths)]

    def families(self, job: Job[GraphSpecT]) -> set[str]:
        """Return the families with a file that is read, and any that is not read and outnumbers them."""
        read, unread = Counter[str](), Counter[str]()
        for extension, paths in by_extension(job.paths).items():
            if FAMILIES.get(extension) in _FAMILIES_READ:
                counts = read if is_source(extension) else unread
                counts[FAMILIES[extension]] += len(paths)
        return {*read, *(family for family, count in unread.items() if count > read.total())}

    def reads(self, spec: GraphSpecT, path: str) -> bool:
        return is_source(path) and extension_of(path) in FAMILIES

    def named_targets(self, spec: GraphSpecT) -> list[str]:
        """Return the names in the check that may stand for files other than source, such as styles."""
        return spec["roots"]

    def consults(self, spec: GraphSpecT, path: str) -> bool:
        # Any source file can be an import's target or lie on a chain, wherever the scope is.
        if affects_imports(path):
            return True
        for name in self.named_targets(spec):
            last_part = name.strip("=/*").rpartition("/")[2].partition("*")[0]
            if "/" + last_part in "/" + path:
                return True
        return False

    def reach_of_edit(self, spec: GraphSpecT, path: str, *, in_scope: bool) -> EditReach:
        return "tree" if self.consults(spec, path) else "nothing"

    @abstractmethod
    def graphs(self, job: Job[GraphSpecT], context: Context) -> "ScopeGraphs":
        """Return the graphs that the check runs on."""

    def share_of_file(self, job: Job[GraphSpecT], context: Context, path: str) -> Outcome | None:
        """Return a finding for the file's module and for each of its imports, since any may be on a chain."""
        if not is_source(path):
            return None
        scope = self.graphs(job, context)
        scope.narrow_to(path)
        findings = []
        for graph in scope.graphs:
            findings.append(Finding(path, None, None, "", graph.modules.names[path]))
            for edge in graph.edges_from(graph.scope):
                findings.append(graph.finding(edge, repr(edge._replace(place=(0, 0, 0))), ""))
        return scope.outcome(findings, ())

    def renamed_value(self, spec: GraphSpecT, keys: Sequence[str], text: str, moves: "Moves") -> str:
        if keys[0] == "roots":
            return moves.plain_glob(text)
        return moves.module(text) if keys[0] in self.module_keys else text


class _Inputs(NamedTuple):
    """The files that a check depended on, by the part that each played."""

    examined: Paths
    consulted: Paths  # those that were read and are not in the scope
    read: set[str]
    named: set[str]  # those whose existence mattered
    unread: list[Unread]


@lru_cache(maxsize=16)  # most checks share a few scopes, and in some languages each reads every file
def _sort_inputs(scope: Paths, inputs: frozenset[FileInput]) -> _Inputs:
    read = {each.path for each in inputs if isinstance(each, FileRead)}
    named = {each for each in inputs if isinstance(each, str)}.union(scope)
    unread = sorted(each for each in inputs if isinstance(each, Unread))
    return _Inputs(tuple(sorted(scope)), tuple(sorted(read.difference(scope))), read, named, unread)


class ScopeGraphs:
    """An import graph for each language in a check's scope, and the record of what was read for them."""

    def __init__(
        self,
        job: Job[GraphSpecT],
        context: Context,
        names: Sequence[str],
        *,
        names_are_own: bool,
        sought: Sequence[str] = (),
    ) -> None:
        """`names` are the modules that the check speaks of, and `sought` those whose uses it reports."""
        self._spec = spec = job.spec
        self._context = context
        shared = context.modules = context.modules or SharedModules(context.scanner)
        self._files = shared.files
        self._files.inputs = set()  # checks share what was read, but each has a record of its own
        ignored_kinds = 0
        if spec["type_only"] == "ignore":
            ignored_kinds |= TYPE_ONLY
        if spec["lazy"] == "ignore":
            ignored_kinds |= LAZY
        self.graphs: list[ImportGraph] = []
        all_scripts = scripts_among(job.paths, context.scanner)
        for language in LANGUAGES:
            scripts = [path for path, extension in all_scripts.items() if extension in language.dialects]
            if scope := sorted(language.sources_among(job.paths) + scripts):
                modules = shared.of(language, RootHints(spec["roots"], scope, names, names_are_own))
                modules.add_scripts(scripts)
                graph = ImportGraph(
                    modules, scope, ignored_kinds=ignored_kinds, ignored_edges=spec["ignore"], sought=sought
                )
                self.graphs.append(graph)

    def narrow_to(self, path: str) -> None:
        """Start from one file alone, with names resolved as for the whole scope."""
        self.graphs = [graph for graph in self.graphs if path in graph.modules.names]
        for graph in self.graphs:
            graph.scope = [path]

    def has_module(self, name: str) -> bool:
        """Return whether a name in the ledger covers any of the project's modules, in any language."""
        return any(graph.has(graph.pattern(name)) for graph in self.graphs)

    def outcome(
        self, findings: Iterable[Finding], missing: Iterable[str], why_vacuous: str | None = None
    ) -> Outcome:
        """Return the check's outcome, which lists every file that the graphs depended on.

        Each file in the scope is evidence, parsed or not, so that a witness shows its edits.
        """
        scanner, files = self._context.scanner, self._files
        missing = [*missing, *(root for root in self._spec["roots"] if not self._has_folder(root))]
        if not self.graphs:
            missing, why_vacuous = [], None
        follows_chains = bool(self._spec.get("transitive"))
        hints: dict[str, str] = {}
        partial: set[str] = set()
        for graph in self.graphs:
            files.inputs.update(list(graph.dead_ends(follows_chains=follows_chains)))
            if follows_chains:
                files.inputs.update(unread_on_chains(graph))
            hints |= {name: hint for name in missing if (hint := spelling_hint(name, graph))}
            partial |= graph.partly_parsed()
        inputs = _sort_inputs(tuple(chain(*(graph.scope for graph in self.graphs))), frozenset(files.inputs))
        evidence = scanner.text_evidence(inputs.examined)
        consulted = scanner.text_evidence(inputs.consulted)
        used_ignores = {text for graph in self.graphs for text in graph.used_ignores}
        stale = [
            StaleEntry("unused", f"the ignored edge `{text}` matches no import that it looked at")
            for text in self._spec["ignore"]
            if text not in used_ignores
        ]
        return Outcome(
            evidence._replace(
                unread=self._unread_files(inputs.unread, [*evidence.unread, *consulted.unread]),
                partial=tuple(sorted(partial & inputs.read)),
            ),
            sorted(dict.fromkeys(findings), key=place_of),
            consulted=consulted.digests,
            names=tuple(sorted(inputs.named.difference(evidence.digests, consulted.digests))),
            missing=tuple(dict.fromkeys(missing)),
            hints=hints,
            why_vacuous=why_vacuous,
            stale=tuple(stale),
        )

    def _unread_files(self, from_languages: list[Unread], from_scanner: list[Unread]) -> tuple[Unread, ...]:
        """Return the gravest cause for each file that the scanner or a language could not read."""
        unread = {entry.path: entry for entry in reversed(from_languages)}
        for entry in from_scanner:
            if entry.cause not in HARMLESS_CAUSES:
                unread[entry.path] = entry
            elif any(entry.path in graph.followed for graph in self.graphs):
                unread[entry.path] = Unread(entry.path, ON_A_CHAIN[entry.cause])
            else:
                unread.setdefault(entry.path, entry)
        return tuple(sorted(unread.values()))

    def _has_folder(self, folder: str) -> bool:
        if not folder:
            return True
        return bool(self._files.first_existing(globs.starting_with(folder + "/", self._files.tree.paths)))
