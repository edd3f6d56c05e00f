"""The errors that users can put right, and the exit statuses."""

from collections.abc import Iterable
from typing import NamedTuple

EXIT_OK = 0
EXIT_VIOLATED = 1
EXIT_WRONG_INPUT = 2
EXIT_NO_EVIDENCE = 3
EXIT_UNRELIABLE = 4
EXIT_FAULT = 70
EXIT_INTERRUPTED = 130

NO_LEDGER = "there is no ledger here; `adr init` starts one"


class Problem(NamedTuple):
    """A mistake in a file that a user wrote, and where it is."""

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


class DoubledDecisionId(Problem):
    """Two decisions have one id, which `adr renumber` can put right."""


class AdrError(Exception):
    """An error that the user can put right. Its message says how."""

    exit_status = EXIT_WRONG_INPUT


class PastLimit(AdrError):
    """The project's code is past a stated limit, so a check gives up part of the way through."""


class LedgerError(AdrError):
    """An error that lists every mistake in the ledger's files."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems), key=lambda p: (p.path, p.line or 0, p.message))
        count = len(self.problems)
        heading = "the ledger has 1 mistake" if count == 1 else f"the ledger has {count} mistakes"
        super().__init__("\n  ".join([heading, *map(str, self.problems)]))


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a hint that names the closest choice, to append to a message, or "" if none is close."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f"; did you mean `{by_folded[close[0]]}`?" if close else ""
