"""Finding trouble that a run would not show, or would show too late. Nothing is run or changed."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.agents.install import hook_statuses
from adr_ledger.authoring.editing import SCHEMAS_FOLDER, schema_files
from adr_ledger.checks.registry import command_lines, reviewer_role
from adr_ledger.formats.dates import days_until
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import NO_LEDGER, AdrError, LedgerError
from adr_ledger.model.ledger import CURRENT_STATUSES, TRUST_PATH, Constraint, Ledger
from adr_ledger.pipeline import ledger_notices
from adr_ledger.repo.folders import in_ci
from adr_ledger.repo.transaction import unfinished
from adr_ledger.run.project import Project
from adr_ledger.run.trust import project_keys
from adr_ledger.witness import keys

OK, WARNING, ERROR = "ok", "warning", "error"

# What a shell runs itself, so that no program of the name need exist.
_SHELL_WORDS = "! . : [ [[ case cd command echo eval exec exit export false for if set source test true while"


class Remark(NamedTuple):
    """One line of `adr doctor`'s report."""

    area: str
    level: str
    message: str


def diagnose(project: Project, days: int) -> list[Remark]:
    """Check the whole set-up, and warn of whatever expires within `days`."""
    remarks = []
    if unfinished(project.root):
        remarks.append(Remark("ledger", ERROR, "an edit was cut short; run its command again to finish it"))
    try:
        ledger = project.ledger
    except LedgerError as error:
        remarks += _mistakes("ledger", error)
        return [*remarks, *_check_keys(project, [], days), *_check_hooks(project)]
    active = [constraint for constraint in ledger.constraints.values() if constraint.active]
    return [
        *remarks,
        *_check_ledger(project, active),
        *_check_keys(project, active, days),
        *_check_hooks(project),
        *_check_commands(project.root, active),
        *_check_waivers(active, project.today, days),
        *_check_reviews(ledger, project.today, days),
    ]


def _mistakes(area: str, error: LedgerError) -> list[Remark]:
    return [Remark(area, ERROR, str(problem)) for problem in error.problems]


def _check_ledger(project: Project, active: list[Constraint]) -> Iterator[Remark]:
    ledger = project.ledger
    if not ledger.decisions:
        yield Remark("ledger", ERROR, NO_LEDGER)
    elif not any(constraint.gates for constraint in active):
        yield Remark("ledger", ERROR, "no active constraint has a gate, so a run gives no evidence")
    else:
        decisions = counted(len(ledger.decisions), "decision")
        constraints = counted(len(active), "active constraint")
        yield Remark("ledger", OK, f"{decisions} and {constraints}, with no mistake")
    for notice in ledger_notices(project):
        yield Remark("ledger", WARNING, notice)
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
            message = "the editor schemas are not this version's; run `adr schema --write`"
            yield Remark("ledger", WARNING, message)


def _check_keys(project: Project, active: list[Constraint], days: int) -> Iterator[Remark]:
    yield from _check_signing_key()
    try:
        trusted = project_keys(project.tree, project.cache)
    except LedgerError as error:
        yield from _mistakes("keys", error)
        return
    if trusted:
        yield Remark("keys", OK, f"{TRUST_PATH} lists {counted(len(trusted), 'key')}")
    for key in trusted:
        when = _deadline(key.valid_until, project.today, days)
        if when and not key.revoked:
            yield Remark("keys", WARNING, f"the last day of the key {key.name} {when}")
    for constraint in active:
        role = reviewer_role(constraint)
        if role and not any(role in key.roles and not key.revoked for key in trusted):
            message = f"{constraint.id} needs a review by `{role}`, and no key has that role"
            yield Remark("keys", ERROR, message)


def _check_signing_key() -> Iterator[Remark]:
    try:
        signer = explicit = keys.explicit_signer(None)
        if not explicit and not in_ci():
            signer = keys.local_signer()
    except (AdrError, OSError) as error:
        yield Remark("keys", ERROR, str(error))
        return
    path = keys.local_key_path()
    if signer:
        source = keys.KEY_VARIABLE if explicit else path
        yield Remark("keys", OK, f"runs are signed by {signer.keyid}, from {source}")
    elif in_ci():
        yield Remark("keys", WARNING, "there is no key in this job, so its runs are unsigned")
    else:
        yield Remark("keys", OK, "there is no local key yet; the first run makes one")
    if signer and not explicit and sys.platform != "win32" and os.stat(path).st_mode & 0o077:
        yield Remark("keys", ERROR, f"others can read or change the private key; run `chmod 600 {path}`")


def _check_hooks(project: Project) -> Iterator[Remark]:
    for hook, state, detail in hook_statuses(project.root):
        if state == "absent":
            detail = "not installed; `adr hook install` adds it"
        yield Remark("hooks", ERROR if state == "faulty" else OK, f"{hook}: {detail}")


def _check_commands(root: str, active: list[Constraint]) -> Iterator[Remark]:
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
    """Return the program that a shell line starts, or None if only the shell can tell."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        first = next((word for word in words if not re.match(r"(?!PATH=)\w+=", word)), "")
    except ValueError:
        return None
    if re.fullmatch(r"[\w./+-]+", first) and first not in _SHELL_WORDS.split():
        return first
    return None


def _check_waivers(active: list[Constraint], today: str, days: int) -> list[Remark]:
    waivers = [(constraint.id, waiver) for constraint in active for waiver in constraint.waivers]
    remarks = []
    for name, waiver in sorted(waivers, key=lambda pair: pair[1].expires):
        if when := _deadline(waiver.expires, today, days):
            subject = f"the waiver for {', '.join(waiver.paths)} ({waiver.owner})"
            remarks.append(Remark("waivers", WARNING, f"{name}: the last day of {subject} {when}"))
    return remarks or [Remark("waivers", OK, f"none ends within {counted(days, 'day')}")]


def _check_reviews(ledger: Ledger, today: str, days: int) -> list[Remark]:
    remarks = []
    for decision in ledger.decisions.values():
        when = _deadline(decision.review_by, today, days)
        if when and decision.status in CURRENT_STATUSES:
            remarks.append(Remark("decisions", WARNING, f"{decision.id}: its `review_by` {when}"))
    return remarks or [Remark("decisions", OK, f"none is due for review within {counted(days, 'day')}")]


def _deadline(day: str | None, today: str, days: int) -> str | None:
    """Describe a day that has passed or is within `days`, as in `is 2027-01-31, in 3 days`."""
    if day is None:
        return None
    left = days_until(day, today)
    if left < 0:
        return f"was {day}, {counted(-left, 'day')} ago"
    if left > days:
        return None
    return f"is {day}, in {counted(left, 'day')}" if left else f"is {day}, today"
