"""What can go wrong that is not a fault of ours, and the exit status of each outcome."""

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
    """Something to tell the author of a file, with its place."""

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


class AdrError(Exception):
    """The user can put this right, and the message says how."""

    exit_status = EXIT_WRONG_INPUT


class LedgerError(AdrError):
    """Every mistake in the files that users write."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems), key=lambda p: (p.path, p.line or 0, p.message))
        count = len(self.problems)
        heading = f"the ledger has {count} mistake{'s' * (count != 1)}"
        super().__init__("\n  ".join([heading, *map(str, self.problems)]))


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A hint to append to a message, or nothing when no choice is close."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f"; did you mean `{by_folded[close[0]]}`?" if close else ""
