"""The verdicts, and the one table from which a directive follows."""

from typing import Literal, get_args

# A hard constraint can fail a run. A tension only reports drift.
Kind = Literal["hard", "tension"]

Verdict = Literal[
    "passed",
    "violated",
    "waived",
    "steady",
    "drifted",
    "vacuous",
    "empty",
    "unevaluable",
    "ungated",
    "skipped",
    "inactive",
]

# What the reader of a verdict should do about it.
Directive = Literal["continue", "rectify", "stop"]

# What a verdict rests on: the files alone, a command's exit status, or a reviewer's signature.
Basis = Literal["recomputable", "asserted", "attested"]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

# Test for several verdicts with a typed set, or with `Result.has_verdict`. mypy checks the words in
# those, and does not check the words in `verdict in ("a", "b")`.
NOT_RUN: frozenset[Verdict] = frozenset({"skipped", "inactive"})
NOTHING_EXAMINED: frozenset[Verdict] = frozenset({"vacuous", "empty"})
# The verdicts of a gate that ran and examined something.
WITH_EVIDENCE: frozenset[Verdict] = frozenset({"passed", "violated", "waived", "steady", "drifted"})

# A verdict that a kind cannot have is not in its table.
DIRECTIVES: dict[Kind, dict[Verdict, Directive]] = {
    "hard": {
        "passed": "continue",
        "violated": "stop",
        "waived": "rectify",
        "vacuous": "stop",
        "unevaluable": "stop",
        "empty": "continue",
        "ungated": "rectify",
        "skipped": "continue",
        "inactive": "continue",
    },
    "tension": {
        "steady": "continue",
        "drifted": "rectify",
        "vacuous": "rectify",
        "unevaluable": "rectify",
        "empty": "continue",
        "ungated": "rectify",
        "skipped": "continue",
        "inactive": "continue",
    },
}
