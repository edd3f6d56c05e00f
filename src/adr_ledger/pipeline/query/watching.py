"""Checking a work tree again and again, and telling only what moved. It writes nothing in the project."""

import os
from collections.abc import Iterable, Iterator

from adr_ledger.checks.scanner import Progress
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.run import Result, Run
from adr_ledger.model.watch import Round
from adr_ledger.pipeline.judging import judge_all
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.pipeline.query.current import current_run, replacing, with_commands, without_commands
from adr_ledger.verdicts.transitions import transitions

_TRIES = 2  # for a command whose scope changes while commands run
_RESTLESS = "files in its scope change each time that the commands run"


class Watcher:
    def __init__(self, root: str, *, run_commands: bool = False) -> None:
        self.root = root
        self.run_commands = run_commands
        self._run: Run | None = None  # the last that could be made
        self._error: str | None = None
        self._project: Project | None = None  # as it was last checked
        self._commands: dict[str, tuple[str, Result]] = {}  # each result, with the grounds that it is for

    def is_due(self, changed: set[str] | None) -> bool:
        """Whether these paths, or the date, could have moved a verdict."""
        if changed is None or self._project is None:
            return True
        now = open_project(self.root)
        if now.today != self._project.today:  # waivers expire at midnight
            return True
        paths = [globs.nfc(path) for path in changed if ".git" not in path.split("/") or path == ".git/index"]
        witnesses = {path for path in paths if globs.is_under(path, WITNESSES_FOLDER)}
        if witnesses and not self.run_commands and self._run and with_commands(self._run):
            return True  # `adr validate` may have given a command a result
        if not (paths := [path for path in paths if path not in witnesses]):
            return False
        if self._error:
            return True
        own, before = self._project.ledger.config.own_folders, self._project.tree.paths
        if any(globs.is_under(p, f) or globs.is_under(f, p) for p in paths for f in own):
            return True
        try:
            return any(globs.exists(path, before) for path in paths) or now.tree.paths != before
        except AdrError:
            return True

    def check(self, progress: Progress | None = None) -> Round | None:
        """None if nothing moved."""
        if not os.path.isdir(self.root):
            raise AdrError(f"{self.root} is gone")
        self._project = project = open_project(self.root)
        try:
            if self.run_commands:
                run = self._with_commands_run(progress)
            else:
                run = current_run(project, progress=progress)
        except (AdrError, OSError) as error:
            is_news, self._error = str(error) != self._error, str(error)
            return Round(project.now, error=self._error) if is_news else None
        before, was_broken = self._run, self._error is not None
        self._run, self._error = run, None
        moved = list(transitions(before, run))
        notices = [notice for notice in run.notices if not before or notice not in before.notices]
        if moved or notices or was_broken or not before or before.directive != run.directive:
            return Round(run.time, run, moved, notices)
        return None

    def _with_commands_run(self, progress: Progress | None) -> Run:
        """A command runs again only once its grounds change, so what it writes elsewhere starts no loop."""
        from adr_ledger.pipeline.query.last_results import unrun

        tries = 0
        while True:
            self._project = project = open_project(self.root)
            run = without_commands(project, progress)
            waiting = {each.skipped.constraint.id: each for each in unrun(project, with_commands(run))}
            due = [e for name, e in waiting.items() if self._commands.get(name, ("",))[0] != e.grounds]
            if due and tries < _TRIES:
                context = project.context(progress=progress)
                judged = judge_all(
                    (e.skipped.constraint for e in due), context, project.today, project.baseline
                )
            else:
                judged = _unevaluable(each.skipped for each in due)
            self._commands |= {name: (waiting[name].grounds, result) for name, result in judged.items()}
            if not due or tries == _TRIES:
                return replacing(run, self._kept(each.skipped for each in waiting.values()))
            tries += 1

    def _kept(self, skipped: Iterable[Result]) -> Iterator[Result]:
        return (self._commands[r.constraint.id][1]._replace(constraint=r.constraint) for r in skipped)


def _unevaluable(skipped: Iterable[Result]) -> dict[str, Result]:
    return {r.constraint.id: r._replace(verdict="unevaluable", reason=_RESTLESS) for r in skipped}
