"""Finds the files that a check stops reading after a change, and the findings that this hides."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.registry import check_type
from adr_ledger.compare.base import Base
from adr_ledger.model import globs
from adr_ledger.model.ledger import EVERYTHING, Constraint, Scope, Spec
from adr_ledger.model.outcome import HARMLESS_CAUSES, Finding, Outcome
from adr_ledger.model.renames import Moves
from adr_ledger.repo.tree import OverlayTree, covers, expand
from adr_ledger.run.execution import examine, expansion_of, prepare
from adr_ledger.run.project import Project
from adr_ledger.run.verdicts import apply_exceptions
from adr_ledger.source.languages.registry import affects_imports, is_source, names_modules


class Departures(NamedTuple):
    """The files of a constraint's old scope, by what became of them. All are under today's names."""

    in_old_scope: tuple[str, ...]  # what the old scope takes in today
    dropped: tuple[str, ...]  # of those, what the new one does not
    departed: tuple[str, ...]  # moved out of the old globs, or edited so that `where` no longer keeps them
    exempted: tuple[str, ...]  # edited so that `unless` drops them
    ignored: tuple[str, ...]  # now ignored by git, or behind a link or a submodule
    no_longer_text: tuple[str, ...]  # text at the base, and now binary or a link
    renamed: tuple[str, ...]  # in the old scope under another name, wherever they are now


class DepartureFinder:
    """Follows the files of each constraint's old scope through a change."""

    def __init__(self, project: Project, base: Base, context: Context) -> None:
        self.project = project
        self.base = base
        self.context = context
        self._known: dict[str, Departures] = {}  # many constraints share a scope
        self._overlays: dict[object, Context] = {}

    def departures(self, old: Constraint, new: Constraint) -> Departures:
        """Return what became of the files in the old constraint's scope."""
        key = repr((old.scope, new.scope))
        if key not in self._known:
            self._known[key] = self._find_departures(old, new)
        return self._known[key]

    def hidden_files(self, old: Constraint, new: Constraint, files: Departures) -> set[str]:
        """Return the files that the change hid from the check without editing its scope."""
        hidden: set[str] = set()
        # A check of names is exempt: taking a file out of git is how its findings are repaired.
        reads_content = type_of(old).reads_content
        if files.ignored and reads_content:
            hidden.update(files.ignored)
            if not is_opaque(old):
                hidden.intersection_update(run_check(old, files.ignored, self.base.context).evidence.digests)
        if files.no_longer_text and reads_content:
            if is_opaque(old) or new.runs_commands:
                evidence = self.context.scanner.byte_evidence(files.no_longer_text)
            else:
                evidence = run_check(new, files.no_longer_text, self.context).evidence
            hidden.update(entry.path for entry in evidence.unread if entry.path in files.no_longer_text)
        if files.exempted:
            exempted = set(files.exempted)
            if not is_opaque(old):  # only a file with a finding has something to hide
                exempted &= {each.path for each in run_check(old, files.exempted, self.context).findings}
            hidden |= exempted
        return hidden

    def escaped_findings(
        self, old: Constraint, renamed_old: Constraint, new: Constraint, files: Departures
    ) -> list[Finding]:
        """Judge the files that a rename or edited module settings hid, as if nothing had moved them.

        Return the findings that no waiver or baseline of the base would then cover, under today's names.
        """
        # A check of names is exempt: renaming a file is how its findings are repaired.
        if is_opaque(old) or is_opaque(new) or not type_of(old).reads_content:
            return []
        findings = [
            *self._findings_if_not_renamed(renamed_old, files),
            *self._findings_if_not_rerooted(new, files),
        ]
        if not findings:
            return []
        origins = self.base.moves.inverse.files
        as_before = [each._replace(path=origins.get(each.path, each.path)) for each in findings]
        judged = apply_exceptions(
            old, Outcome(findings=as_before), self.base.baseline(old.id), self.project.today
        )
        return [each for each, then in zip(findings, judged.findings, strict=True) if not then.covered]

    def _findings_if_not_renamed(self, old: Constraint, files: Departures) -> Iterator[Finding]:
        origins = self.base.moves.inverse.files
        in_old_scope = set(files.in_old_scope)
        unseen = {path for path in files.renamed if path not in in_old_scope and path in files.departed}
        # In the scope, a check picks its files by their own names, whatever their folders.
        with_new_names = tuple(
            path
            for path in files.renamed
            if path in in_old_scope and posixpath.basename(path) != posixpath.basename(origins[path])
        )
        if with_new_names:
            unseen.update(
                set(with_new_names).difference(run_check(old, with_new_names, self.context).evidence.digests)
            )

        folders = Moves({}, self.base.moves.folders)
        stayed: dict[str, str] = {}  # today's name, by the one that it would have had
        edits: dict[str, bytes | None] = {}
        for path in sorted(unseen):
            place = folders.path(origins[path])
            if place in self.context.tree or not covers(old.gate.scope, place, self.context.own_folders):
                place = origins[path]
            stayed[place] = path
            edits |= {path: None, place: self.context.tree.read_or_none(path)}
        if not stayed:
            return
        context = self._context_with(edits)
        places = tuple(sorted(place for place in stayed if place in context.tree))
        paths = set(self._meeting_conditions(old, old.gate.scope._replace(unless=()), places, context))
        if not type_of(old).per_file(old.gate.spec):
            paths |= in_old_scope - unseen
        for finding in run_check(old, tuple(sorted(paths)), context).findings:
            if finding.path in stayed:
                yield finding._replace(path=stayed[finding.path])

    def _findings_if_not_rerooted(self, new: Constraint, files: Departures) -> list[Finding]:
        """Return the findings that are lost because a file such as `setup.cfg` came, went or was edited.

        Such a file says where a project starts or what an alias means, and so gives modules other names.
        """
        if not _reads_modules(new):
            return []
        before = []
        if markers := [path for path in self.base.changed if self._is_new_root(path, files.in_old_scope)]:
            folders = tuple(posixpath.dirname(path) + "/" for path in markers)
            found = self._findings_with_old(markers, new)
            before += [each for each in found if each.path.startswith(folders)]
        if edited := self._edited_settings(new):
            # By the old settings a new alias names an outside package, which `allow` would refuse.
            spec = new.gate.spec
            rule = new._replace(check=cast(Spec, {**spec, "allow": []})) if "allow" in spec else new
            found = self._findings_with_old([*markers, *edited], rule)
            before += [each for each in found if each not in before]
        if not before:
            return []
        # A finding that is still there goes by its module's new name.
        places = {(each.path, each.line) for each in examine(new, *new.gate, self.context).findings}
        return [each for each in before if (each.path, each.line) not in places]

    def rerooted_files(self, new: Constraint, files: Departures) -> list[str]:
        """Return the files that stayed where they were, and that changed settings put in another module."""
        if not _reads_modules(new):
            return []
        markers = [path for path in self.base.changed if self._is_new_root(path, files.in_old_scope)]
        settings = [*markers, *self._edited_settings(new)]
        if not settings:
            return []
        before = _module_names(new, files.in_old_scope, self._context_with_old(settings))
        after = _module_names(new, files.in_old_scope, self.context)
        return sorted(
            path for path in before if before[path] != after[path] and path in self.base.project.tree
        )

    def _context_with_old(self, paths: Sequence[str]) -> Context:
        """Return the context of today's tree with these files as the base had them."""
        return self._context_with({path: self.base.project.tree.read_or_none(path) for path in paths})

    def _findings_with_old(self, paths: Sequence[str], rule: Constraint) -> Sequence[Finding]:
        return examine(rule, *rule.gate, self._context_with_old(paths)).findings

    def _edited_settings(self, new: Constraint) -> list[str]:
        """Return the edited settings that the check reads, and those that came or went at the root."""
        base, today = self.base.project.tree, self.context.tree
        settings = [path for path in self.base.changed if names_modules(path)]
        if not settings:
            return []
        read = examine(new, *new.gate, self.context).consulted
        edited = [path for path in settings if path in read and (path in base or "/" not in path)]
        return edited + [path for path in settings if path not in today and "/" not in path]

    def _is_new_root(self, path: str, scope: tuple[str, ...]) -> bool:
        """Return whether a file that steers imports came or went, in or below a folder that had code."""
        moves, folder = self.base.moves, posixpath.dirname(path)
        if not folder or not affects_imports(path) or is_source(path):
            return False
        was_there, is_there = path in self.base.project.tree, path in self.context.tree
        if was_there == is_there or path in moves.files or path in moves.inverse.files:
            return False
        if not any(map(is_source, globs.starting_with(folder + "/", scope))):
            return False
        in_same_top_folder = globs.starting_with(path.partition("/")[0] + "/", self.base.project.tree.paths)
        return any(
            is_source(each) and globs.is_under(folder, posixpath.dirname(each)) for each in in_same_top_folder
        )

    def _context_with(self, edits: Mapping[str, bytes | None]) -> Context:
        key = tuple(edits.items())
        if key not in self._overlays:
            self._overlays[key] = self.context.over(OverlayTree(self.context.tree, edits))
        return self._overlays[key]

    def _find_departures(self, old: Constraint, new: Constraint) -> Departures:
        old_scope, new_scope = old.gate.scope, new.gate.scope
        by_globs, moved_out = self._by_globs(old_scope, new_scope)
        in_old_scope = self._meeting_conditions(old, old_scope, by_globs, self.context)
        in_new_scope = set(prepare(new, *new.gate, self.context).job.paths)
        # Only a file that the change touched can have left by its own doing.
        edited_at_base = prepare(old, *old.gate, self.base.context, self.base.changed_at_base).job.paths
        edited = {self.base.moves.files.get(path, path) for path in edited_at_base}
        unmet = sorted(edited.intersection(by_globs).difference(in_old_scope, in_new_scope))
        exempted = self._meeting_conditions(old, old_scope._replace(unless=()), tuple(unmet), self.context)
        unlisted = sorted(path for path in edited if path not in self.context.tree)
        return Departures(
            in_old_scope=in_old_scope,
            dropped=tuple(path for path in in_old_scope if path not in in_new_scope),
            departed=tuple(sorted({*moved_out, *unmet}.difference(exempted))),
            exempted=exempted,
            ignored=tuple(filter(self._is_out_of_reach, unlisted)),
            no_longer_text=self._no_longer_text(tuple(sorted(edited & in_new_scope))),
            renamed=tuple(sorted(edited.intersection(self.base.moves.inverse.files))),
        )

    def _is_out_of_reach(self, path: str) -> bool:
        """Return whether a file that the tree no longer lists is ignored, or behind a link or a submodule."""
        tree, folder = self.context.tree, path
        while folder := posixpath.dirname(folder):
            if folder in tree:
                return tree.read_or_none(folder) is None
        return list(tree.stored_under(path)) == [path]

    def _by_globs(self, scope: Scope, new_scope: Scope) -> tuple[tuple[str, ...], list[str]]:
        """Return today's files that the old scope's globs stand for, and those that were moved out."""
        moves = self.base.moves
        own_then, own_now = self.base.context.own_folders, self.context.own_folders
        if not moves and own_then == own_now:
            return expansion_of(scope, self.context).paths, []
        own_renamed = tuple(map(moves.path, own_then))
        in_old_scope = set(expand(moves.scope(scope), self.context.tree.paths, own_renamed).paths)
        moved_out = []
        for origin in expand(scope, sorted(moves.files), own_then).paths:
            path = moves.files[origin]
            if path in in_old_scope:
                continue
            # Moving code to where it belongs is a repair. It counts as narrowing the scope only if the
            # new scope would not take in the file under its old name either.
            if not covers(new_scope, origin, own_now) or covers(new_scope, path, own_now):
                in_old_scope.add(path)
            else:
                moved_out.append(path)
        # A ledger that moves into a watched folder does not take its own files out of the scope.
        own_prefixes = tuple(folder + "/" for folder in own_renamed)
        in_old_scope -= {path for path in self.project.ledger_files() if not path.startswith(own_prefixes)}
        return tuple(sorted(in_old_scope)), moved_out

    def _meeting_conditions(
        self, constraint: Constraint, scope: Scope, paths: tuple[str, ...], context: Context
    ) -> tuple[str, ...]:
        """Return those of the paths that the scope's `where` and `unless` keep."""
        if not paths or not (scope.where or scope.unless):
            return paths
        conditions = scope if scope.per else EVERYTHING._replace(where=scope.where, unless=scope.unless)
        context = Context(context.scanner, (), context.services)
        return prepare(constraint, constraint.gate.spec, conditions, context, paths).job.paths

    def _no_longer_text(self, paths: tuple[str, ...]) -> tuple[str, ...]:
        """Return those of the files that were text at the base, and are now binary or links."""
        unread = self.context.scanner.text_evidence(paths).unread
        not_text = [entry.path for entry in unread if entry.cause in HARMLESS_CAUSES]
        origins = {self.base.origin(path) or path: path for path in not_text}
        was_text = self.base.context.scanner.text_evidence(tuple(sorted(origins))).digests
        return tuple(sorted(origins[origin] for origin in was_text))


def _reads_modules(constraint: Constraint) -> bool:
    """Return whether its check knows files by their modules' names, as every check with `roots` does."""
    return "roots" in constraint.gate.spec


def _module_names(constraint: Constraint, paths: tuple[str, ...], context: Context) -> dict[str, str]:
    """Return the module of each source file among these."""
    from adr_ledger.checks.module_graph import GraphSpec, ScopeGraphs

    roots = cast(GraphSpec, constraint.gate.spec)["roots"]
    spec = GraphSpec(type="imports", ignore=[], type_only="include", lazy="include", roots=roots)
    graphs = ScopeGraphs(Job(constraint, spec, paths), context, (), names_are_own=False).graphs
    return {path: graph.modules.names[path] for graph in graphs for path in graph.scope}


def type_of(constraint: Constraint) -> CheckType[Spec]:
    return check_type(constraint.gate.spec)


def is_opaque(constraint: Constraint) -> bool:
    """Return whether its check rests on a program or a reviewer, whose findings cannot be worked out here."""
    return type_of(constraint).basis != "recomputable"


def run_check(constraint: Constraint, paths: tuple[str, ...], context: Context) -> Outcome:
    """Run a constraint's check over these files, whatever its scope.

    `PastLimit` is left to end the comparison, since a check that gave up would seem to have lost no findings.
    """
    spec, scope = constraint.gate
    if scope.per:
        return examine(constraint, spec, EVERYTHING._replace(per=scope.per), context, paths)
    return type_of(constraint).run(Job(constraint, spec, paths), context)
