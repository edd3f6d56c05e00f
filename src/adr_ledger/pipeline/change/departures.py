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

Paths = tuple[str, ...]


class Departures(NamedTuple):
    """All under today's names."""

    held: Paths  # what the old scope takes in today
    dropped: Paths  # of those, what the new one does not
    departed: Paths  # moved out of the old globs, or edited so that `where` no longer keeps them
    exempted: Paths  # edited so that `unless` drops them
    ignored: Paths  # still on disk, and no longer among the project's files
    opaque: Paths  # text at the base, and now binary or a link


class Scopes:
    """Many constraints share a scope, so each pair of scopes is worked out once."""

    def __init__(self, project: Project, base: Base, context: Context) -> None:
        self.project, self.base, self.context = project, base, context
        self._known: dict[str, Departures] = {}

    def origin(self, path: str) -> str | None:
        """What one of today's files was called at the base, if it was there."""
        return self.base.moves.inverse.files.get(path) or (path if path in self.base.project.tree else None)

    def departures(self, old: Constraint, new: Constraint) -> Departures:
        if (key := repr((old.scope, new.scope))) not in self._known:
            self._known[key] = self._work_out(old, new)
        return self._known[key]

    def _work_out(self, old: Constraint, new: Constraint) -> Departures:
        (spec, scope), (new_spec, new_scope) = old.gates[0], new.gates[0]
        by_globs, moved_out = self._by_globs(scope, new_scope)
        held = self._meeting(old, scope, by_globs)
        now = set(prepare(new, new_spec, new_scope, self.context).job.paths)
        was_in = prepare(old, spec, scope, self.base.context, self._changed_at_base).job.paths
        edited = {self.base.moves.files.get(path, path) for path in was_in}
        unmet = sorted(edited.intersection(by_globs).difference(held, now))
        exempted = self._meeting(old, scope._replace(unless=()), tuple(unmet))
        tree = self.context.tree
        return Departures(
            held,
            tuple(path for path in held if path not in now),
            tuple(sorted({*moved_out, *unmet}.difference(exempted))),
            exempted,
            tuple(sorted(p for p in edited if p not in tree and list(tree.stored_under(p)) == [p])),
            self._opaque(tuple(sorted(edited & now))),
        )

    @cached_property
    def _changed_at_base(self) -> list[str]:
        return [path for path in self.base.changed if path in self.base.project.tree]

    def _by_globs(self, scope: Scope, new_scope: Scope) -> tuple[Paths, list[str]]:
        moves, own_then, own_now = self.base.moves, self.base.context.own_folders, self.context.own_folders
        carried, own_carried = moves.scope(scope), tuple(map(moves.path, own_then))
        if not moves and own_then == own_now:
            return expansion_of(scope, self.context).paths, []
        own_prefixes = tuple(folder + "/" for folder in own_carried)
        held, moved_out = set(expand(carried, self.context.tree.paths, own_carried).paths), []
        for origin in expand(scope, sorted(moves.files), own_then).paths:
            if (path := moves.files[origin]) in held:
                continue
            # Moving code to where it belongs is a repair. It is the scope that gave way only if it
            # would not hold the file under its old name either.
            if not covers(new_scope, origin, own_now) or covers(new_scope, path, own_now):
                held.add(path)
            else:
                moved_out.append(path)
        # A ledger that moves into a watched folder does not take its own files out of the scope.
        held -= {path for path in ledger_files(self.project) if not path.startswith(own_prefixes)}
        return tuple(sorted(held)), moved_out

    def _meeting(self, constraint: Constraint, scope: Scope, paths: Paths) -> Paths:
        """Those of the paths that the scope's `where` and `unless` keep."""
        if not paths or not (scope.where or scope.unless):
            return paths
        conditions = EVERYTHING._replace(where=scope.where, unless=scope.unless)
        context = Context(self.context.scanner, ())
        return prepare(constraint, constraint.gates[0][0], conditions, context, paths).job.paths

    def _opaque(self, paths: Paths) -> Paths:
        unread = self.context.scanner.text_evidence(paths).unread
        origins = {self.origin(e.path) or e.path: e.path for e in unread if e.cause in HARMLESS_CAUSES}
        was_text = self.base.context.scanner.text_evidence(tuple(sorted(origins))).digests
        return tuple(sorted(origins[origin] for origin in was_text))
