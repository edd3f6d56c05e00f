"""`adr watch`: checks a work tree again as its files change, and reports only what changed."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adr_ledger.formats.text import one_line
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Result, Run
from adr_ledger.query.current import command_results, current_run, validate_without_commands, with_results
from adr_ledger.query.last_results import dry_run
from adr_ledger.repo.folders import project_spelling
from adr_ledger.reports import phrases
from adr_ledger.reports.json_report import finding_data
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page
from adr_ledger.run.baselines import gone_from, known_findings, not_in_baseline
from adr_ledger.run.execution import judge_all
from adr_ledger.run.project import Project, open_project
from adr_ledger.source.scanner import Progress

_MAX_COMMAND_ATTEMPTS = 2  # for a command whose scope changes while commands run
_SCOPE_KEEPS_CHANGING = "files in its scope change each time that the commands run"

_MAX_FINDINGS = 10
_MAX_TRANSITIONS = 30
_INDENT = " " * 10

_QUIET_MILLISECONDS = 100  # an editor's save, or a checkout, is one batch
_LONGEST_BATCH_MILLISECONDS = 2000
_TICK_MILLISECONDS = 200


class Transition(NamedTuple):
    """How one constraint's result changed between two checks."""

    constraint: str
    before: Result | None  # None for a constraint that is new
    after: Result | None  # None for one that was removed
    new: Sequence[Finding] = ()
    fixed: Sequence[Finding] = ()


class WatchUpdate(NamedTuple):
    """The outcome of one check: a run and what changed in it, or the error that prevented it."""

    time: str
    run: Run | None = None
    transitions: Sequence[Transition] = ()
    notices: Sequence[str] = ()  # those that the previous check did not have
    error: str | None = None


class Watcher:
    """Remembers the last check of a project, to tell when another is due and what it changed."""

    def __init__(self, root: str, *, run_commands: bool = False) -> None:
        self.root = root
        self.run_commands = run_commands
        self._run: Run | None = None  # the last that could be made
        self._error: str | None = None
        self._project: Project | None = None  # as it was last checked
        self._command_results: dict[str, Result] = {}
        self._command_digests: dict[str, str] = {}  # the DryRun.inputs_digest that each result is for

    def is_due(self, changed: set[str] | None) -> bool:
        """Return whether these paths, or the date, could have changed a verdict. None stands for any path."""
        if changed is None or self._project is None:
            return True
        now = open_project(self.root)
        if now.today != self._project.today:  # waivers expire at midnight
            return True
        paths = [globs.nfc(path) for path in changed if ".git" not in path.split("/") or path == ".git/index"]
        witnesses = {path for path in paths if globs.is_under(path, WITNESSES_FOLDER)}
        if witnesses and not self.run_commands and self._run and command_results(self._run):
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

        A command that keeps writing to its own scope would run for ever, so it becomes `unevaluable`.
        """
        for attempt in range(_MAX_COMMAND_ATTEMPTS + 1):
            self._project = project = open_project(self.root)
            run = validate_without_commands(project, progress)
            commands = {dry.skipped.constraint.id: dry for dry in dry_run(project, command_results(run))}
            due = {
                name: dry
                for name, dry in commands.items()
                if self._command_digests.get(name) != dry.inputs_digest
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
            self._command_digests |= {name: dry.inputs_digest for name, dry in due.items()}
        results = [
            self._command_results[name]._replace(constraint=dry.skipped.constraint)
            for name, dry in commands.items()
        ]
        return with_results(run, results)


def batches(root: str) -> Iterator[set[str] | None]:
    """Yield each set of paths that changed, relative to the root, and an empty set while all is quiet.

    None means that anything may have changed. It comes first, once no later change can be missed.
    """
    from watchfiles import watch

    prefix = os.path.join(root, "")
    while True:
        listening = False
        try:
            for changes in watch(
                root,
                watch_filter=None,
                debounce=_LONGEST_BATCH_MILLISECONDS,
                step=_QUIET_MILLISECONDS,
                rust_timeout=_TICK_MILLISECONDS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                names = {project_spelling(path.removeprefix(prefix)) for _, path in changes}
                yield names if listening else None
                listening = True
        except (OSError, UnicodeError, RuntimeError) as error:
            # One name that is not UTF-8 ends the library's watch, so start another.
            if not listening:
                advice = "With WATCHFILES_FORCE_POLLING=1 it polls, and needs no notifications."
                raise AdrError(f"{root} cannot be watched: {error}\n{advice}") from None


def transitions(before: Run | None, after: Run) -> Iterator[Transition]:
    """Yield the results that differ between two runs or, with no run before, those that need attention.

    A finding that only changed its line is no difference.
    """
    earlier = {result.constraint.id: result for result in before.results} if before else {}
    for result in after.results:
        old = earlier.pop(result.constraint.id, None)
        if old is None:
            if before or result.directive != "continue":
                yield Transition(result.constraint.id, None, result, result.live_findings)
            continue
        new, fixed = _new_and_fixed(old, result)
        if new or fixed or _watched_state(old) != _watched_state(result):
            yield Transition(result.constraint.id, old, result, new, fixed)
    for name, removed in earlier.items():
        yield Transition(name, removed, None)


def _new_and_fixed(old: Result, result: Result) -> tuple[list[Finding], list[Finding]]:
    """Return the findings that appeared, and those that were fixed.

    A finding that is now waived, or that nobody looked for this time, has not been fixed.
    """
    if old.outcome.findings == result.outcome.findings:
        return [], []
    new = not_in_baseline(result.live_findings, known_findings(old.live_findings))
    is_from_stored_run = result.claim or old.claim
    if is_from_stored_run or not result.has_verdict("passed", "waived", "violated", "empty"):
        return new, []
    unread = {entry.path for entry in result.outcome.evidence.unread}
    gone = gone_from(old.live_findings, result.outcome.findings)
    return new, [finding for finding in gone if finding.path not in unread]


def _watched_state(result: Result) -> tuple[object, ...]:
    # The reason of a command's last result names its run, and a later run that agrees is no news.
    reason = None if result.claim or result.verdict == "skipped" else result.reason
    return result.verdict, reason, result.reading


def as_json_lines(update: WatchUpdate) -> str:
    """Return a `moved` event for each transition and then a `checked` event, or else one `error` event."""
    run = update.run
    if run is None:
        events: list[dict[str, object]] = [{"event": "error", "message": update.error}]
    else:
        events = [_transition_data(transition) for transition in update.transitions]
        standing = {"directive": run.directive, "complete": run.complete, "summary": run.summary}
        events.append({"event": "checked", **standing, "notices": _notices(update)})
    return "".join(json.dumps({"time": update.time, **event}) + "\n" for event in events)


def as_text(update: WatchUpdate, clock: str, *, colour: bool, in_full: bool) -> str:
    """Return the lines for one check, each headed by the time on the `clock`."""
    page = Page(colour=colour, in_full=in_full)
    timestamp = ("dim", f"{clock}  ")
    run = update.run
    if run is None:
        first, *rest = (update.error or "").split("\n")
        page.add(timestamp, ("red", "not checked: "), first)
        for line in rest:
            page.add(_INDENT, line)
        return page.text()
    for transition in page.first(update.transitions, _MAX_TRANSITIONS):
        _add_transition(page, timestamp, transition)
    page.rest(update.transitions, _MAX_TRANSITIONS, "constraints", _INDENT)
    for notice in _notices(update):
        page.add(timestamp, ("yellow", "note: "), notice)
    directive = (DIRECTIVE_COLOURS[run.directive], run.directive)
    incomplete = "" if run.complete else ("yellow", " (incomplete: a command has no current result)")
    page.add(timestamp, directive, f": {phrases.summary(run)}", incomplete)
    return page.text()


def _notices(update: WatchUpdate) -> Sequence[str]:
    if update.run and not update.run.has_gate:
        return [*phrases.caveats(update.run), *update.notices]
    return update.notices


def _transition_data(transition: Transition) -> dict[str, object]:
    before, after = transition.before, transition.after
    return {
        "event": "moved",
        "constraint": transition.constraint,
        "before": before and before.verdict,
        "verdict": after and after.verdict,
        "directive": after and after.directive,
        "reason": after and after.reason,
        "reading": after and after.reading and after.reading._asdict(),
        "new": list(map(finding_data, transition.new)),
        "fixed": list(map(finding_data, transition.fixed)),
    }


def _add_transition(page: Page, timestamp: tuple[str, str], transition: Transition) -> None:
    before, after = transition.before, transition.after
    if after is None:
        page.add(timestamp, ("bold", transition.constraint), ("yellow", " was removed from the ledger"))
        return
    was = f"{before.verdict} -> " if before and before.verdict != after.verdict else ""
    if transition.new:
        detail = one_line(after.constraint.rule)
    else:
        detail = "; ".join(filter(None, [after.reason, phrases.reading(after), phrases.covered(after)]))
    verdict = (DIRECTIVE_COLOURS[after.directive], after.verdict)
    page.add(timestamp, ("bold", transition.constraint), f" {was}", verdict, f": {detail}" if detail else "")
    lists = [(("red", "+ "), "new", transition.new), (("green", "- "), "fixed", transition.fixed)]
    for sign, noun, findings in lists:
        for finding in page.first(findings, _MAX_FINDINGS):
            page.add(_INDENT, sign, f"{phrases.place(finding)}: {finding.message}")
        page.rest(findings, _MAX_FINDINGS, noun, _INDENT)
    if after.directive != "continue":
        for line in after.outcome.output.splitlines():
            page.add(_INDENT, ("blue", "| "), line)
    if transition.new and after.constraint.fix:
        page.add(_INDENT, ("blue", "fix: "), one_line(after.constraint.fix))
