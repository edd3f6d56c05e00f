"""Questions, which are put only to someone at a terminal."""

import sys

import click

from adr_ledger.system.folders import in_ci


def agrees(question: str) -> bool:
    """Ask a question at the terminal, and return the answer. With nobody there, the answer is no."""
    is_attended = not in_ci() and all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    return is_attended and click.confirm(question, default=False)
