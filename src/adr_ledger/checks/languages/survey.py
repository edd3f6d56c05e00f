"""The graphs of the languages in a scope, and an outcome that lists all that was used to build them."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from adr_ledger.checks.base import CheckType, Context, EditReach, Job
from adr_ledger.checks.languages.base import Modules, Named, Question
from adr_ledger.checks.languages.files import Files
from adr_ledger.checks.languages.graph import Graph, GraphSpec
from adr_ledger.checks.languages.registry import LANGUAGES, Language, affects_imports, requests
from adr_ledger.checks.occurrences import place_of
from adr_ledger.checks.scanner import Request
from adr_ledger.model import globs
from adr_ledger.model.outcome import HARMLESS_CAUSES, Finding, Outcome, Unread

if TYPE_CHECKING:
    from adr_ledger.model.moves import Moves

GraphSpecT = TypeVar("GraphSpecT", bound=GraphSpec)


class GraphCheckType(CheckType[GraphSpecT]):
    """A type of check on the import graph.

    It is never `per_file`: a new module or an edited tsconfig changes what other files' imports mean.
    """

    semantics = 2
    finds_imports = True
    # The keys whose values name modules or edges.
    module_keys: tuple[str, ...]

    def plan(self, job: Job[GraphSpecT]) -> list[Request]:
        return [*requests(job.paths)]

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

    def renamed_value(self, spec: GraphSpecT, keys: Sequence[str], text: str, moves: "Moves") -> str:
        if keys[0] == "roots":
            return moves.plain_glob(text)
        return moves.module(text) if keys[0] in self.module_keys else text


class Survey:
    def __init__(
        self, job: Job[GraphSpecT], context: Context, named: Named, sought: Sequence[str] = ()
    ) -> None:
        self.spec: GraphSpec = job.spec
        self.context = context
        if Files not in context.memo:
            context.memo[Files] = Files(context.scanner)
        self.files: Files = context.memo[Files]
        self.files.needs = set()
        self.graphs = [
            Graph(self._modules(language, Question(scope, named, job.spec["roots"])), scope, job.spec, sought)
            for language in LANGUAGES
            if (scope := language.among(job.paths))
        ]

    def _modules(self, language: Language, question: Question) -> Modules:
        memo = self.context.memo
        kind: type[Modules] = import_module(f"{__package__}.{language.name}").MODULES
        if kind not in memo:
            memo[kind] = language.among(self.context.tree.paths)
        settings = kind.settings(self.files, memo[kind], question)
        if (kind, settings) not in memo:
            memo[kind, settings] = self.files.noting(kind, self.files, memo[kind], settings)
        modules: Modules = memo[kind, settings][0]
        self.files.needs |= memo[kind, settings][1]
        return modules

    def exists(self, text: str) -> bool:
        return any(graph.modules.exists(graph.name(text)) for graph in self.graphs)

    def outcome(
        self, findings: Iterable[Finding], missing: Iterable[str], why_vacuous: str | None = None
    ) -> Outcome:
        """Every file in scope is evidence, parsed or not, so that a witness shows its edits."""
        scanner, spec = self.context.scanner, self.spec
        missing = [*missing, *(root for root in spec["roots"] if not self._has_folder(root))]
        needs, examined = (
            self.files.needs,
            tuple(sorted(path for graph in self.graphs for path in graph.scope)),
        )
        read = {need[0] for need in needs if type(need) is tuple}
        evidence = scanner.text_evidence(examined)
        beyond = scanner.text_evidence(tuple(sorted(read.difference(examined))))
        followed = {path for graph in self.graphs for path in graph.followed}
        unread = {entry.path: entry for entry in sorted(n for n in needs if isinstance(n, Unread))}
        for entry in (*evidence.unread, *beyond.unread):
            if entry.cause not in HARMLESS_CAUSES:
                unread[entry.path] = entry
            elif entry.path in followed:
                unread[entry.path] = Unread(entry.path, f"{entry.cause}, on a chain")
            else:
                unread.setdefault(entry.path, entry)
        scans = self.files.scans
        names = {need for need in needs if type(need) is str}.union(examined)
        used = {text for graph in self.graphs for text in graph.used_ignores}
        return Outcome(
            evidence._replace(
                unread=tuple(sorted(unread.values())),
                partial=tuple(sorted(path for path in read if path in scans and scans[path][2])),
            ),
            sorted(dict.fromkeys(findings), key=place_of),
            consulted=beyond.digests,
            names=tuple(sorted(names.difference(evidence.digests, beyond.digests))),
            missing=tuple(dict.fromkeys(missing)) if self.graphs else (),
            why_vacuous=why_vacuous if self.graphs else None,
            stale=tuple(
                f"the ignored edge `{text}` matches no import that it looked at"
                for text in spec["ignore"]
                if text not in used
            ),
        )

    def _has_folder(self, folder: str) -> bool:
        return not folder or bool(self.files.first(globs.starting_with(folder + "/", self.files.tree.paths)))
