"""Where the process starts, and the one boundary at which errors become messages and exit statuses."""

import atexit
import gc
import io
import os
import signal
import sys

from adr_ledger.cli.output import complain, emit, wants_colour
from adr_ledger.model.errors import EXIT_FAULT, EXIT_INTERRUPTED, EXIT_OK, EXIT_WRONG_INPUT, AdrError

_AGENTS = ("claude", "cursor", "codex", "gemini", "copilot")


def main() -> None:
    """Set the process up, run the command line, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(3_000_000)  # a run makes many small tuples and almost no cycles
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled job ends its commands
    statuses: list[int] = []
    atexit.register(_exit_without_freeing, statuses)  # before any other, so that it runs after them all
    status = exit_status_of(sys.argv[1:])
    if _is_hook(sys.argv[1:]):  # its answer is flushed, and an agent is waiting while Python tidies up
        os._exit(status)
    statuses.append(status)
    sys.exit(status)


def _exit_without_freeing(statuses: list[int]) -> None:
    """End the process, if the command gave a status. Freeing every object takes a twentieth of a run."""
    if statuses:
        os._exit(statuses[0])  # no output is waiting, since `emit` and click flush what they write


def exit_status_of(arguments: list[str]) -> int:
    """Run a command line and return its exit status. Any error becomes a message on standard error."""
    try:
        return _dispatch(arguments)
    except AdrError as error:
        complain(str(error))
        return error.exit_status
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        complain(f"{place}{error.strerror or error}")
        return EXIT_WRONG_INPUT
    except KeyboardInterrupt:
        complain("interrupted")
        return EXIT_INTERRUPTED
    except SystemExit:
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        _report_fault(error)
        return EXIT_FAULT


def _is_hook(arguments: list[str]) -> bool:
    is_answer = len(arguments) > 1 and arguments[0] == "hook" and arguments[1] in _AGENTS
    return is_answer and "--help" not in arguments


def _dispatch(arguments: list[str]) -> int:
    """Run a command. The two that agents call all the time do without click, which is slow to load."""
    if _is_hook(arguments):
        from adr_ledger.agents.hook import respond

        return respond(arguments[1], arguments[2:])
    if arguments[:1] == ["for"] and arguments[1:] and not any(word.startswith("-") for word in arguments):
        from adr_ledger.agents.rules import render_rules, rules_for_paths
        from adr_ledger.run.project import open_project

        emit(render_rules(rules_for_paths(open_project(None), arguments[1:]), colour=wants_colour()))
        return EXIT_OK
    from adr_ledger.cli.group import run_command

    return run_command(arguments)


def _report_fault(error: BaseException) -> None:
    import traceback

    if os.environ.get("ADR_DEBUG"):
        traceback.print_exception(error)
    complain(
        f"a fault in adr itself, so nothing was decided: {type(error).__name__}: {error}\n"
        "Run it again with ADR_DEBUG=1 for the details, and please report it."
    )
