"""Trouble that a run would not show, or would show too late. Nothing is run and nothing is changed."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.adopt.schema_files import SCHEMAS_FOLDER, schema_files
from adr_ledger.agents.installing import hook_statuses
from adr_ledger.checks.registry import command_lines, reviewer_role
from adr_ledger.formats.dates import days_until
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import NO_LEDGER, AdrError, LedgerError
from adr_ledger.model.ledger import TRUST_PATH, Constraint, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.trusting import project_keys
from adr_ledger.pipeline.validating import ledger_notices
from adr_ledger.system.folders import in_ci
from adr_ledger.system.shared_edits import unfinished
from adr_ledger.witness import keys

OK, WARNING, ERROR = "ok", "warning", "error"

# What a shell runs itself, so that no program of the name need exist.
_SHELL_WORDS = "! . : [ [[ case cd command echo eval exec exit export false for if set source test true while"


class Remark(NamedTuple):
    area: str
    level: str
    message: str


def diagnose(project: Project, days: int) -> list[Remark]:
    """`days` is how near an end must be to get a warning."""
    said = "an edit was cut short; run its command again to finish it"
    cut_short = [Remark("ledger", ERROR, said)] if unfinished(project.root) else []
    try:
        ledger = project.ledger
    except LedgerError as error:
        return [*cut_short, *_mistakes("ledger", error), *_keys(project, [], days), *_hooks(project)]
    active = [constraint for constraint in ledger.constraints.values() if constraint.active]
    return [
        *cut_short,
        *_ledger(project, active),
        *_keys(project, active, days),
        *_hooks(project),
        *_commands(project.root, active),
        *_waivers(active, project.today, days),
        *_reviews(ledger, project.today, days),
    ]


def _mistakes(area: str, error: LedgerError) -> list[Remark]:
    return [Remark(area, ERROR, str(problem)) for problem in error.problems]


def _ledger(project: Project, active: list[Constraint]) -> Iterator[Remark]:
    ledger = project.ledger
    if not ledger.decisions:
        yield Remark("ledger", ERROR, NO_LEDGER)
    elif not any(constraint.gates for constraint in active):
        yield Remark("ledger", ERROR, "no active constraint has a gate, so a run gives no evidence")
    else:
        sizes = counted(len(ledger.decisions), "decision"), counted(len(active), "active constraint")
        yield Remark("ledger", OK, "{} and {}, with no mistake".format(*sizes))
    yield from (Remark("ledger", WARNING, notice) for notice in ledger_notices(project))
    for constraint in active:
        try:
            project.baseline(constraint.id)
        except LedgerError as error:
            yield from _mistakes("ledger", error)
        if not constraint.gates:
            yield Remark("ledger", WARNING, f"{constraint.id} is ungated: nothing checks it")
    if kept := project.tree.stored_under(SCHEMAS_FOLDER):
        wanted = schema_files()
        if any(project.tree.text_or_none(path) != wanted[path].decode() for path in kept if path in wanted):
            yield Remark(
                "ledger", WARNING, "the editor schemas are not this version's; run `adr schema --write`"
            )


def _keys(project: Project, active: list[Constraint], days: int) -> Iterator[Remark]:
    yield from _signing_key()
    try:
        trusted = project_keys(project.tree, project.cache)
    except LedgerError as error:
        yield from _mistakes("keys", error)
        return
    if trusted:
        yield Remark("keys", OK, f"{TRUST_PATH} lists {counted(len(trusted), 'key')}")
    for key in trusted:
        if key.valid_until and not key.revoked and (when := _if_near(key.valid_until, project.today, days)):
            yield Remark("keys", WARNING, f"the last day of the key {key.name} {when}")
    for constraint in active:
        role = reviewer_role(constraint)
        if role and not any(role in key.roles and not key.revoked for key in trusted):
            yield Remark(
                "keys", ERROR, f"{constraint.id} needs a review by `{role}`, and no key has that role"
            )


def _signing_key() -> Iterator[Remark]:
    try:
        explicit = keys.explicit_signer(None)
        signer = explicit or (None if in_ci() else keys.local_signer())
    except (AdrError, OSError) as error:
        yield Remark("keys", ERROR, str(error))
        return
    path = keys.local_key_path()
    if signer:
        yield Remark(
            "keys", OK, f"runs are signed by {signer.keyid}, from {keys.KEY_VARIABLE if explicit else path}"
        )
    elif in_ci():
        yield Remark("keys", WARNING, "there is no key in this job, so its runs are unsigned")
    else:
        yield Remark("keys", OK, "there is no local key yet; the first run makes one")
    if signer and not explicit and sys.platform != "win32" and os.stat(path).st_mode & 0o077:
        yield Remark("keys", ERROR, f"others can read or change the private key; run `chmod 600 {path}`")


def _hooks(project: Project) -> Iterator[Remark]:
    for hook, state, detail in hook_statuses(project.root):
        said = "not installed; `adr hook install` adds it" if state == "absent" else detail
        yield Remark("hooks", ERROR if state == "faulty" else OK, f"{hook}: {said}")


def _commands(root: str, active: list[Constraint]) -> Iterator[Remark]:
    lines = [(constraint.id, line) for constraint in active for line in command_lines(constraint)]
    for name, line in lines:
        program = _first_program(line) if isinstance(line, str) else line[0]
        if program is None:
            yield Remark("commands", OK, f"{name}: left to the shell, so only a run can tell if it starts")
        elif shutil.which(os.path.join(root, program) if "/" in program else program):
            yield Remark("commands", OK, f"{name}: `{program}` is there")
        else:
            exists = "/" in program and os.path.isfile(os.path.join(root, program))
            cause = "is not executable" if exists else "was not found"
            yield Remark("commands", ERROR, f"{name} cannot start: `{program}` {cause}")


def _first_program(line: str) -> str | None:
    """None where that depends on what the shell makes of the line."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        first = next((word for word in words if not re.match(r"(?!PATH=)\w+=", word)), "")
    except ValueError:
        return None
    return first if re.fullmatch(r"[\w./+-]+", first) and first not in _SHELL_WORDS.split() else None


def _waivers(active: list[Constraint], today: str, days: int) -> list[Remark]:
    waivers = sorted(((w, c.id) for c in active for w in c.waivers), key=lambda pair: pair[0].expires)
    near = [
        Remark(
            "waivers",
            WARNING,
            f"{name}: the last day of the waiver for {', '.join(w.paths)} ({w.owner}) {when}",
        )
        for w, name in waivers
        if (when := _if_near(w.expires, today, days))
    ]
    return near or [Remark("waivers", OK, f"none ends within {counted(days, 'day')}")]


def _reviews(ledger: Ledger, today: str, days: int) -> list[Remark]:
    due = [
        Remark("decisions", WARNING, f"{decision.id}: its `review_by` {when}")
        for decision in ledger.decisions.values()
        if decision.status in ("accepted", "proposed") and decision.review_by
        if (when := _if_near(decision.review_by, today, days))
    ]
    return due or [Remark("decisions", OK, f"none is due for review within {counted(days, 'day')}")]


def _if_near(day: str, today: str, days: int) -> str | None:
    left = days_until(day, today)
    if left < 0:
        return f"was {day}, {counted(-left, 'day')} ago"
    return f"is {day}, {'in ' + counted(left, 'day') if left else 'today'}" if left <= days else None
