"""`adr watch`."""

import os
import time
from contextlib import suppress

import click

from adr_ledger.cli.options import in_full_option, root_option, text_or_json_option
from adr_ledger.cli.output import emit, progress_line, say, wants_colour
from adr_ledger.model.errors import EXIT_INTERRUPTED, EXIT_OK, AdrError
from adr_ledger.pipeline.query.current import holds_explicit_key
from adr_ledger.pipeline.query.watching import Watcher
from adr_ledger.reports.query.watch_lines import as_json_lines, as_text
from adr_ledger.system.file_events import batches
from adr_ledger.system.folders import cache_folder, find_root, path_below

_STDOUT, _STDERR = 1, 2


@click.command("watch")
@click.option("--run-commands", is_flag=True, help="Also run each command, and again when its scope changes.")
@in_full_option
@text_or_json_option
@root_option
def watch_command(run_commands: bool, in_full: bool, format_name: str, root: str | None) -> int:
    """Check again as files and declarations change, and print only what moved.

    It repairs nothing and writes no witness. Ctrl-C ends it.
    """
    if run_commands and holds_explicit_key():
        raise AdrError("an explicit key never shares a process with commands; unset ADR_SIGNING_KEY")
    watcher = Watcher(find_root(root), run_commands=run_commands)
    if format_name == "text":
        say(f"Watching {watcher.root}. Ctrl-C ends it.")
    had_reader = not _nobody_reads()
    with suppress(KeyboardInterrupt):
        for changed in batches(watcher.root):
            if had_reader and _nobody_reads():
                return EXIT_OK
            if changed:
                changed = {path for path in changed if not _is_our_own_file(watcher.root, path)}
            if not watcher.is_due(changed):
                continue
            with progress_line() as progress:
                update = watcher.check(progress)
            if update and format_name == "json":
                emit(as_json_lines(update))
            elif update:
                emit(as_text(update, time.strftime("%H:%M:%S"), colour=wants_colour(), in_full=in_full))
    if format_name == "text":
        emit("\n")  # the terminal has echoed ^C
    return EXIT_INTERRUPTED


def _is_our_own_file(root: str, path: str) -> bool:
    """Return whether a path is the cache or a log of our output, whose changes would start a loop."""
    full = os.path.join(root, path)
    is_cache = path_below(cache_folder(), full) is not None
    return is_cache or _is_open_as(full, _STDOUT) or _is_open_as(full, _STDERR)


def _nobody_reads() -> bool:
    """Return whether output goes to the null device, as `emit` arranges once a pipe's reader has gone."""
    return _is_open_as(os.devnull, _STDOUT)


def _is_open_as(path: str, descriptor: int) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    return False
