"""Standard output and standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from adr_ledger.formats.text import printable, printable_lines

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


def emit(text: str, stream: TextIO | None = None) -> None:
    """Write text as it is. A reader that has gone, such as `head`, does not change the exit status."""
    stream = stream or sys.stdout
    if stream is None:  # the process was started with it closed
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError) and stream is not sys.stderr:
            raise


def emit_json(value: object, *, indent: int | None = None) -> None:
    """Print a value as JSON."""
    import json  # most commands print text, and start sooner without it

    emit(json.dumps(value, indent=indent) + "\n")


def say(*lines: str) -> None:
    """Print lines, escaping whatever in users' text could steer a terminal."""
    emit("".join(printable(line) + "\n" for line in lines))


def note(*notices: str) -> None:
    """Print notes on standard error, where they stay out of output that a program reads."""
    emit("".join(f"note: {printable(notice)}\n" for notice in notices), sys.stderr)


def complain(message: str) -> None:
    """Print an error on standard error."""
    emit(f"error: {printable_lines(message)}\n", sys.stderr)


def terminal_width() -> int:
    """Return the terminal's columns, or 0 for a file or a pipe, where lines are left whole."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns
    except (OSError, ValueError, AttributeError):
        return 0


def wants_colour() -> bool:
    """Return whether to colour standard output, by NO_COLOR, FORCE_COLOR and whether it is a terminal."""
    if os.environ.get("NO_COLOR"):
        return False
    return os.environ.get("FORCE_COLOR", "0") not in ("", "0") or _is_terminal(sys.stdout)


@contextmanager
def progress_line() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function that reports progress. It draws only on a terminal, and only for slow work."""
    started = time.monotonic()
    next_draw = started + _QUIET_SECONDS
    visible = _is_terminal(sys.stderr)
    drawn = False

    def show(doing: str, done: int, total: int) -> None:
        nonlocal next_draw, drawn
        now = time.monotonic()
        if visible and now >= next_draw:
            next_draw, drawn = now + _REDRAW_SECONDS, True
            emit(f"\r{doing}: {done:,} of {total:,} ({now - started:.0f} s)\x1b[K", sys.stderr)

    try:
        yield show
    finally:
        if drawn:
            emit("\r\x1b[K", sys.stderr)


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
