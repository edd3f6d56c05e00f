"""Which of today's files a scope at the base would have held, and how any of them got out."""

from functools import cached_property
from typing import NamedTuple

from adr_ledger.checks.base import Context
from adr_ledger.model.ledger import EVERYTHING, Constraint, Scope
from adr_ledger.model.outcome import HARMLESS_CAUSES
from adr_ledger.pipeline.change.base import Base, ledger_files
from adr_ledger.pipeline.examining import expansion_of, prepare
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.scopes import covers, expand


class Departures(NamedTuple):
    """The files of a constraint's old scope, by what became of them. All are under today's names."""

    held: tuple[str, ...]  # what the old scope takes in today
    dropped: tuple[str, ...]  # of those, what the new one does not
    departed: tuple[str, ...]  # moved out of the old globs, or edited so that `where` no longer keeps them
    exempted: tuple[str, ...]  # edited so that `unless` drops them
    ignored: tuple[str, ...]  # still on disk, and no longer among the project's files
    no_longer_text: tuple[str, ...]  # text at the base, and now binary or a link


class Scopes:
    """Compares scopes at the base with today's. Many constraints share one, so the answers are kept."""

    def __init__(self, project: Project, base: Base, context: Context) -> None:
        self.project = project
        self.base = base
        self.context = context
        self._known: dict[str, Departures] = {}

    def origin(self, path: str) -> str | None:
        """Return what one of today's files was called at the base, or None if it is new."""
        if origin := self.base.moves.inverse.files.get(path):
            return origin
        return path if path in self.base.project.tree else None

    def departures(self, old: Constraint, new: Constraint) -> Departures:
        """Return what became of the files in the old constraint's scope."""
        key = repr((old.scope, new.scope))
        if key not in self._known:
            self._known[key] = self._find_departures(old, new)
        return self._known[key]

    def _find_departures(self, old: Constraint, new: Constraint) -> Departures:
        old_check, old_scope = old.gate
        new_check, new_scope = new.gate
        by_globs, moved_out = self._by_globs(old_scope, new_scope)
        held = self._meeting_conditions(old, old_scope, by_globs)
        in_new_scope = set(prepare(new, new_check, new_scope, self.context).job.paths)
        # Only a file that the change touched can have left by its own doing.
        edited_at_base = prepare(
            old, old_check, old_scope, self.base.context, self._changed_at_base
        ).job.paths
        edited = {self.base.moves.files.get(path, path) for path in edited_at_base}
        unmet = sorted(edited.intersection(by_globs).difference(held, in_new_scope))
        exempted = self._meeting_conditions(old, old_scope._replace(unless=()), tuple(unmet))
        return Departures(
            held=held,
            dropped=tuple(path for path in held if path not in in_new_scope),
            departed=tuple(sorted({*moved_out, *unmet}.difference(exempted))),
            exempted=exempted,
            ignored=tuple(sorted(filter(self._is_ignored, edited))),
            no_longer_text=self._no_longer_text(tuple(sorted(edited & in_new_scope))),
        )

    def _is_ignored(self, path: str) -> bool:
        tree = self.context.tree
        return path not in tree and list(tree.stored_under(path)) == [path]

    @cached_property
    def _changed_at_base(self) -> list[str]:
        return [path for path in self.base.changed if path in self.base.project.tree]

    def _by_globs(self, scope: Scope, new_scope: Scope) -> tuple[tuple[str, ...], list[str]]:
        """Return today's files that the old scope's globs stand for, and those that were moved out."""
        moves = self.base.moves
        own_then, own_now = self.base.context.own_folders, self.context.own_folders
        if not moves and own_then == own_now:
            return expansion_of(scope, self.context).paths, []
        own_renamed = tuple(map(moves.path, own_then))
        held = set(expand(moves.scope(scope), self.context.tree.paths, own_renamed).paths)
        moved_out = []
        for origin in expand(scope, sorted(moves.files), own_then).paths:
            path = moves.files[origin]
            if path in held:
                continue
            # Moving code to where it belongs is a repair. It is the scope that gave way only if it
            # would not hold the file under its old name either.
            if not covers(new_scope, origin, own_now) or covers(new_scope, path, own_now):
                held.add(path)
            else:
                moved_out.append(path)
        # A ledger that moves into a watched folder does not take its own files out of the scope.
        own_prefixes = tuple(folder + "/" for folder in own_renamed)
        held -= {path for path in ledger_files(self.project) if not path.startswith(own_prefixes)}
        return tuple(sorted(held)), moved_out

    def _meeting_conditions(
        self, constraint: Constraint, scope: Scope, paths: tuple[str, ...]
    ) -> tuple[str, ...]:
        """Return those of the paths that the scope's `where` and `unless` keep."""
        if not paths or not (scope.where or scope.unless):
            return paths
        conditions = EVERYTHING._replace(where=scope.where, unless=scope.unless)
        context = Context(self.context.scanner, (), self.context.services)
        return prepare(constraint, constraint.gate.spec, conditions, context, paths).job.paths

    def _no_longer_text(self, paths: tuple[str, ...]) -> tuple[str, ...]:
        """Return those of the files that were text at the base, and are now binary or links."""
        unread = self.context.scanner.text_evidence(paths).unread
        not_text = [entry.path for entry in unread if entry.cause in HARMLESS_CAUSES]
        origins = {self.origin(path) or path: path for path in not_text}
        was_text = self.base.context.scanner.text_evidence(tuple(sorted(origins))).digests
        return tuple(sorted(origins[origin] for origin in was_text))
