"""Checking a work tree again and again, and reporting only what changed. It writes nothing there."""

import os

from adr_ledger.checks.scanner import Progress
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.run import Result, Run
from adr_ledger.model.watch import WatchUpdate
from adr_ledger.pipeline.judging import judge_all
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.pipeline.query.current import current_run, replacing, validate_without_commands, with_commands
from adr_ledger.verdicts.transitions import transitions

_MAX_COMMAND_ATTEMPTS = 2  # for a command whose scope changes while commands run
_SCOPE_KEEPS_CHANGING = "files in its scope change each time that the commands run"


class Watcher:
    """Remembers the last check of a project, to tell when another is due and what it changed."""

    def __init__(self, root: str, *, run_commands: bool = False) -> None:
        self.root = root
        self.run_commands = run_commands
        self._run: Run | None = None  # the last that could be made
        self._error: str | None = None
        self._project: Project | None = None  # as it was last checked
        self._command_results: dict[str, Result] = {}
        self._command_grounds: dict[str, str] = {}  # the DryRun.grounds that each result is for

    def is_due(self, changed: set[str] | None) -> bool:
        """Return whether these paths, or the date, could have changed a verdict. None stands for any path."""
        if changed is None or self._project is None:
            return True
        now = open_project(self.root)
        if now.today != self._project.today:  # waivers expire at midnight
            return True
        paths = [globs.nfc(path) for path in changed if ".git" not in path.split("/") or path == ".git/index"]
        witnesses = {path for path in paths if globs.is_under(path, WITNESSES_FOLDER)}
        if witnesses and not self.run_commands and self._run and with_commands(self._run):
            return True  # `adr validate` may have given a command a result
        paths = [path for path in paths if path not in witnesses]
        if not paths:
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

    def check(self, progress: Progress | None = None) -> WatchUpdate | None:
        """Check the project, and return what changed since the last check, or None if nothing did."""
        if not os.path.isdir(self.root):
            raise AdrError(f"{self.root} is gone")
        self._project = project = open_project(self.root)
        try:
            if self.run_commands:
                run = self._run_with_commands(progress)
            else:
                run = current_run(project, progress=progress)
        except (AdrError, OSError) as error:
            if str(error) == self._error:
                return None
            self._error = str(error)
            return WatchUpdate(project.now, error=self._error)
        before, was_broken = self._run, self._error is not None
        self._run, self._error = run, None
        moved = list(transitions(before, run))
        notices = [notice for notice in run.notices if not before or notice not in before.notices]
        if moved or notices or was_broken or not before or before.directive != run.directive:
            return WatchUpdate(run.time, run, moved, notices)
        return None

    def _run_with_commands(self, progress: Progress | None) -> Run:
        """Validate the project, running only the commands whose scope or declaration changed.

        So a command that writes outside its scope starts no loop, and one that writes inside is given up.
        """
        from adr_ledger.pipeline.query.last_results import dry_run

        for attempt in range(_MAX_COMMAND_ATTEMPTS + 1):
            self._project = project = open_project(self.root)
            run = validate_without_commands(project, progress)
            commands = {dry.skipped.constraint.id: dry for dry in dry_run(project, with_commands(run))}
            due = {
                name: dry for name, dry in commands.items() if self._command_grounds.get(name) != dry.grounds
            }
            if not due:
                break
            if attempt < _MAX_COMMAND_ATTEMPTS:
                constraints = [dry.skipped.constraint for dry in due.values()]
                context = project.context(progress=progress)
                self._command_results |= judge_all(constraints, context, project.today, project.baseline)
            else:
                for name, dry in due.items():
                    given_up = dry.skipped._replace(verdict="unevaluable", reason=_SCOPE_KEEPS_CHANGING)
                    self._command_results[name] = given_up
            self._command_grounds |= {name: dry.grounds for name, dry in due.items()}
        results = [
            self._command_results[name]._replace(constraint=dry.skipped.constraint)
            for name, dry in commands.items()
        ]
        return replacing(run, results)
