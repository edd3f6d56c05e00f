"""Starts a check's command: a list of words as it is, and a script under guards in a POSIX shell."""

import os
import re
import shlex
import tempfile
from pathlib import Path
from typing import NamedTuple

from adr_ledger.checks.command.runners import commands_of_find
from adr_ledger.checks.command.shell import (
    ENDED_JOBS,
    HIDDEN_ERRORS,
    STARTED_JOBS,
    guard_script,
    index_of_script,
)
from adr_ledger.repo import process

_CANNOT_START = (126, 127)
_KILLED = (137, 143)  # by SIGKILL or SIGTERM


class HiddenError(NamedTuple):
    """A part of a script whose failure would not show in the script's exit status."""

    command: str
    status: int | None  # None for a job that was left to run, so that nobody knows how it ended


def launch(
    command: str | list[str], root: str, timeout: float, *, prints_a_value: bool
) -> tuple[process.Finished, HiddenError | None]:
    """Run a command, and return how it ended and any error that it hid. Raises OSError or ValueError."""
    if isinstance(command, list) and Path(command[0]).name == "find" and any(commands_of_find(command, 1)):
        command = shlex.join(command)  # only a guard can tell how the commands of its `-exec` ended
    index = index_of_script(command) if isinstance(command, list) else 0
    if isinstance(command, list) and not index:
        return process.run(command, root, timeout, keep_apart=prints_a_value), None
    with tempfile.TemporaryDirectory(prefix="adr-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        source = command if isinstance(command, str) else command[index]
        script = guard_script(source.replace("\r\n", "\n"), folder.as_posix(), prints_a_value=prints_a_value)
        if isinstance(command, list):
            words = [*command[:index], script.text, *command[index + 1 :]]
        elif os.name == "nt":  # where a command line is short, and its quotes do not reach `sh` unchanged
            (folder / "script").write_bytes(script.text.encode())
            words = [process.posix_shell(), (folder / "script").as_posix()]
        else:
            words = [process.posix_shell(), "-c", script.text]
        finished = process.run(words, root, timeout, keep_apart=prints_a_value)
        hidden = _error_passed_over(folder, script.commands, finished.status)
        if hidden is None and finished.status == 0:
            hidden = _neglected_job(folder, script.commands)
    return finished, hidden


def _error_passed_over(folder: Path, commands: list[str], script_status: int | None) -> HiddenError | None:
    """Return the first error that the script took for an answer, or a program in a pipe that is missing."""
    for status, index in _numbers_in(folder / HIDDEN_ERRORS):
        return HiddenError(commands[index], status)
    # A pipe's file is left only if `set -e` ended the script there.
    for file in sorted(folder.glob("pipe*")):
        for status, index in _numbers_in(file):
            if script_status and status in _CANNOT_START:
                return HiddenError(commands[index], status)
    return None


def _neglected_job(folder: Path, commands: list[str]) -> HiddenError | None:
    """Return the first `&` job that was neither waited for nor killed, or that failed before the kill."""
    statuses: dict[int, int] = {}
    for process_id, *status in _numbers_in(folder / ENDED_JOBS):
        statuses.setdefault(process_id, status[0] if status else 0)
    for process_id, index in _numbers_in(folder / STARTED_JOBS):
        if statuses.get(process_id) not in (0, *_KILLED):
            return HiddenError(commands[index], statuses.get(process_id))
    return None


def _numbers_in(file: Path) -> list[list[int]]:
    """Return the lines of numbers in a file that a guard may have written."""
    lines = file.read_bytes().splitlines() if file.exists() else []
    return [list(map(int, line.split())) for line in lines if re.fullmatch(rb"\d[\d ]*", line)]
