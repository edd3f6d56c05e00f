"""Running one of the repository's commands: no input, bounded output, and an end to all its children."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, NamedTuple

from adr_ledger.repo.git import SECRET_VARIABLES
from adr_ledger.repo.programs import windows_program

MAX_OUTPUT_BYTES = 32 * 1024 * 1024  # per stream; beyond it only the start and the end are kept

# Inside a git hook, git's variables would send a test suite's own `git commit` to the real repository.
_NOT_PASSED_ON = (*SECRET_VARIABLES, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")

_running: set["subprocess.Popen[bytes]"] = set()


class Finished(NamedTuple):
    """How a command ended, and what it printed."""

    status: int | None  # negative for a signal; None if it timed out
    stdout: bytes
    stderr: bytes  # empty unless the streams were kept apart
    cut: bool  # part of standard output was dropped


def run(words: list[str], folder: str, timeout: float, *, keep_apart: bool) -> Finished:
    """Run a program, and end its children with it. Raises OSError if it cannot start.

    Unless the streams are kept apart, standard error goes to standard output.
    """
    if sys.platform == "win32":
        words = [windows_program(words[0], folder), *words[1:]]
    process = subprocess.Popen(
        words,
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if keep_apart else subprocess.STDOUT,
        start_new_session=True,
    )
    _running.add(process)
    stdout, stderr = _Capture(process.stdout), _Capture(process.stderr)
    try:
        status = process.wait(timeout)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        _kill_group(process)
        process.wait()
        _running.discard(process)
    deadline = time.monotonic() + 2  # a daemon that left the group may hold the pipes for ever
    return Finished(status, stdout.result(deadline), stderr.result(deadline), stdout.cut)


def posix_shell() -> str:
    """Return the path of `sh`. On Windows it is the one that comes with git. Raises OSError."""
    return shell_of_git_for_windows() if sys.platform == "win32" else "/bin/sh"


def shell_of_git_for_windows() -> str:
    """Return the `sh.exe` of the git on PATH, which may be in `cmd`, `bin` or `mingw64/bin`."""
    above = os.path.dirname(os.path.dirname(windows_program("git", "")))
    for home in (above, os.path.dirname(above)):
        # The one in `bin` puts grep, sed and the rest on PATH.
        shell = os.path.join(home, "bin", "sh.exe")
        if os.path.isfile(shell):
            return shell
    raise FileNotFoundError(errno.ENOENT, "it needs the `sh` of Git for Windows, or `run` as a list of words")


def end_all() -> None:
    """Kill every running command. They have sessions of their own, so Ctrl-C does not reach them."""
    for process in list(_running):
        _kill_group(process)


def _kill_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
            process.kill()  # or, had taskkill failed, we would wait for the command for ever
        else:
            os.killpg(process.pid, signal.SIGKILL)


class _Capture:
    """Reads a stream in a thread, and keeps its start and its end."""

    def __init__(self, stream: IO[bytes] | None) -> None:
        self.head = bytearray()
        self.tail = bytearray()
        self.cut = False
        self.thread = threading.Thread(target=self._drain, args=(stream,), daemon=True)
        self.thread.start()

    def _drain(self, stream: IO[bytes] | None) -> None:
        if stream is None:
            return
        half = MAX_OUTPUT_BYTES // 2
        with stream:
            while block := os.read(stream.fileno(), 1 << 16):
                kept = self.head if len(self.head) < half else self.tail
                kept += block
                if len(self.tail) > half:
                    del self.tail[:-half]
                    self.cut = True

    def result(self, deadline: float) -> bytes:
        """Return what was kept, waiting until the deadline for the stream to close."""
        self.thread.join(max(0, deadline - time.monotonic()))
        gap = b"\n[...]\n" if self.cut else b""
        return bytes(self.head) + gap + bytes(self.tail)
