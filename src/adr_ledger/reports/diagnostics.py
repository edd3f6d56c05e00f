"""A run as a flat list of things said at a place, for the formats that know nothing else.

Such a format shows an empty list as success, so all that keeps a run from being green is in it.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import one_line
from adr_ledger.model.change import Change
from adr_ledger.model.ledger import CONFIG_PATHS
from adr_ledger.model.outcome import WHOLE_SCOPE
from adr_ledger.model.run import Result, Run
from adr_ledger.reports import phrases, since_base
from adr_ledger.reports.standing import by_urgency
from adr_ledger.reports.view import View


class Topic(NamedTuple):
    """What a diagnostic is about: a constraint, or the run itself."""

    id: str
    rule: str
    fix: str = ""
    decision: str = ""


LOOSENING = Topic(
    "adr-ledger/loosening",
    "A change does not weaken a hard constraint without a record.",
    "Undo the edit, or record it as the message says.",
)
EVIDENCE = Topic(
    "adr-ledger/evidence",
    "A run checks every constraint, and at least one has a gate.",
    "Give a constraint a check, and run `adr validate` with no selection.",
)


class Diagnostic(NamedTuple):
    topic: Topic
    level: str  # `error` for all that fails the run, and nothing else; `warning`; `note`
    label: str  # a verdict, or what stands in for one
    message: str
    path: str  # from the top of the repository
    line: int = 1
    column: int | None = None
    width: int = 0
    identity: str = ""  # what stays the same when lines move or counts change


def diagnostics_of(run: Run, view: View) -> list[Diagnostic]:
    """The most pressing first. Constraints take turns, so that a list cut short still names each."""
    said = [_loosening(run, view, change) for change in since_base.changes(run) if change.loosens]
    level, label = ("warning", "incomplete") if run.has_gate else ("error", "no evidence")
    path, line = _ledger_place(run)
    said += [
        Diagnostic(EVIDENCE, level, label, text, view.prefix + path, line) for text in phrases.caveats(run)
    ]
    each = [_of_result(run, view, result) for result in by_urgency(run.results)]
    several = [group for group in each if len(group) > 1]
    said += [group[0] for group in each if group]
    return said + [d for d in chain.from_iterable(zip_longest(*(group[1:] for group in several))) if d]


def topic_of(run: Run, result: Result) -> Topic:
    constraint = result.constraint
    rule, fix = one_line(constraint.rule), one_line(constraint.fix or "")
    return Topic(constraint.id, rule, fix, phrases.decision(run, result))


def fingerprints(diagnostics: list[Diagnostic]) -> Iterator[str]:
    """One each, all different, and free of line numbers."""
    seen = Counter[str]()
    for each in diagnostics:
        key = f"{each.topic.id}\0{each.label}\0{each.path}\0{each.identity}"
        seen[key] += 1
        yield hex_digest(f"{key}\0{seen[key]}".encode(errors="surrogatepass"))[:32]


def _of_result(run: Run, view: View, result: Result) -> list[Diagnostic]:
    topic, constraint = topic_of(run, result), result.constraint
    home = (view.prefix + constraint.path, constraint.line)
    said = []
    if result.verdict != "violated" and result.directive != "continue":
        level = "note" if result.verdict in ("waived", "ungated") else "warning"
        level = "error" if result.directive == "stop" else level
        said.append(Diagnostic(topic, level, result.verdict, phrases.gist(result), *home))
    for path, line, column, message, match, width, *_ in since_base.new_first(run, result)[0]:
        if line:
            said.append(
                Diagnostic(
                    topic, "error", "violated", message, view.prefix + path, line, column, width, match
                )
            )
        else:
            # A file that is missing or deleted has nowhere to show a finding.
            place = (view.prefix + path, 1) if view.has_file(path) else home
            message = message if path == WHOLE_SCOPE else f"{path} {message}"
            said.append(Diagnostic(topic, "error", "violated", message, *place, identity=f"{path}\0{match}"))
    return said


def _loosening(run: Run, view: View, change: Change) -> Diagnostic:
    path, line = (change.path, change.line or 1) if view.has_file(change.path) else _ledger_place(run)
    message = f"{since_base.subject(change)}: {since_base.detail(change)}."
    if remedy := since_base.remedy(change):
        message += f" To record it: {remedy}"
    level, identity = "error" if change.stops else "note", f"{change.constraint}\0{change.change}"
    label = since_base.label(change)
    return Diagnostic(LOOSENING, level, label, message, view.prefix + path, line, identity=identity)


def _ledger_place(run: Run) -> tuple[str, int]:
    records = run.ledger.constraints or run.ledger.decisions
    return next((record.path for record in records.values()), CONFIG_PATHS[0]), 1
