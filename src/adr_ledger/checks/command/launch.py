"""Starts a check's command: a list of words as it is, and a script under guards in a POSIX shell."""

import os
import re
import tempfile
from pathlib import Path

from adr_ledger.checks.command.shell import HIDDEN_ERRORS, guard_script
from adr_ledger.repo import process

_CANNOT_START = (126, 127)


def launch(
    command: str | list[str], root: str, timeout: float, *, prints_a_value: bool
) -> tuple[process.Finished, tuple[str, int] | None]:
    """Run a command. Raises OSError or ValueError if it cannot start.

    Returns how it ended, and the text and exit status of a part whose error the script passed over.
    """
    if isinstance(command, list) and not _starts_a_shell(command):
        return process.run(command, root, timeout, keep_apart=prints_a_value), None
    with tempfile.TemporaryDirectory(prefix="adr-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        source = command if isinstance(command, str) else command[2]
        script = guard_script(source.replace("\r\n", "\n"), folder.as_posix(), prints_a_value=prints_a_value)
        if isinstance(command, list):
            words = [*command[:2], script.text, *command[3:]]
        elif os.name == "nt":  # where a command line is short, and its quotes do not reach `sh` unchanged
            (folder / "script").write_bytes(script.text.encode())
            words = [process.posix_shell(), (folder / "script").as_posix()]
        else:
            words = [process.posix_shell(), "-c", script.text]
        finished = process.run(words, root, timeout, keep_apart=prints_a_value)
        # A pipe's file is left only if `set -e` ended the script there.
        for file in (*folder.glob(HIDDEN_ERRORS), *sorted(folder.glob("pipe*"))):
            for line in file.read_text(encoding="ascii").splitlines():
                status, index = map(int, line.split())
                if file.name == HIDDEN_ERRORS or (finished.status and status in _CANNOT_START):
                    return finished, (script.commands[index], status)
    return finished, None


def _starts_a_shell(words: list[str]) -> bool:
    """Return whether a list of words is like `[bash, -c, SCRIPT]`."""
    return len(words) > 2 and bool(re.fullmatch(r"(?:.*/)?(?:ba|da)?sh -[a-z]*c", " ".join(words[:2])))
