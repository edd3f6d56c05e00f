"""The verdicts, and the one table from which a directive follows."""

VERDICTS = (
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
)

# The verdicts of a gate that ran and examined something.
WITH_EVIDENCE = frozenset({"passed", "violated", "waived", "steady", "drifted"})

_EITHER_KIND = {"empty": "continue", "ungated": "rectify", "skipped": "continue", "inactive": "continue"}

# A verdict that a kind cannot have is not in its table.
DIRECTIVES = {
    "hard": {
        "passed": "continue",
        "violated": "stop",
        "waived": "rectify",
        "vacuous": "stop",
        "unevaluable": "stop",
        **_EITHER_KIND,
    },
    "tension": {
        "steady": "continue",
        "drifted": "rectify",
        "vacuous": "rectify",
        "unevaluable": "rectify",
        **_EITHER_KIND,
    },
}
