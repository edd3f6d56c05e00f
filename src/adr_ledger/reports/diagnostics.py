"""A run as a flat list of messages at places, for the formats that can hold nothing else.

Such a format shows an empty list as success, so all that keeps a run from being green is in it.
"""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from typing import Literal, NamedTuple

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import one_line
from adr_ledger.model.ledger import CONFIG_PATHS
from adr_ledger.model.outcome import WHOLE_SCOPE
from adr_ledger.model.results import Change, Result, Run
from adr_ledger.reports import phrases, summary
from adr_ledger.reports.registry import View

# `error` is for all that fails the run, and for nothing else.
DiagnosticLevel = Literal["error", "warning", "note"]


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
    """One message at one place in the repository."""

    topic: Topic
    level: DiagnosticLevel
    label: str  # a verdict, or what stands in for one
    message: str
    path: str  # from the top of the repository
    line: int = 1
    column: int | None = None
    width: int = 0
    identity: str = ""  # what stays the same when lines move or counts change


def diagnostics_of(run: Run, view: View) -> list[Diagnostic]:
    """Return the run's diagnostics, the most urgent first.

    Each constraint's first diagnostic comes before any second one, so a list cut short names them all.
    """
    diagnostics = [_loosening_diagnostic(run, view, change) for change in summary.loosenings(run)]
    level: DiagnosticLevel = "warning" if run.has_gate else "error"
    label = "incomplete" if run.has_gate else "no evidence"
    for caveat in phrases.caveats(run):
        diagnostics.append(Diagnostic(EVIDENCE, level, label, caveat, view.prefix + _ledger_path(run)))
    by_turn: list[tuple[int, Diagnostic]] = []
    for result in summary.by_urgency(run.results):
        by_turn.extend(enumerate(_result_diagnostics(run, view, result)))
    by_turn.sort(key=itemgetter(0))
    return diagnostics + [diagnostic for _, diagnostic in by_turn]


def topic_of(run: Run, result: Result) -> Topic:
    constraint = result.constraint
    rule, fix = one_line(constraint.rule), one_line(constraint.fix or "")
    return Topic(constraint.id, rule, fix, phrases.decision(run, result))


def fingerprints(diagnostics: list[Diagnostic]) -> Iterator[str]:
    """Yield a distinct id for each diagnostic, which stays the same when lines move."""
    seen = Counter[str]()
    for each in diagnostics:
        key = f"{each.topic.id}\0{each.label}\0{each.path}\0{each.identity}"
        seen[key] += 1
        yield hex_digest(f"{key}\0{seen[key]}".encode(errors="surrogatepass"))[:32]


def _result_diagnostics(run: Run, view: View, result: Result) -> Iterator[Diagnostic]:
    topic = topic_of(run, result)
    declared_at = (view.prefix + result.constraint.path, result.constraint.line)
    if result.verdict != "violated" and result.directive != "continue":
        yield Diagnostic(topic, _level(result), result.verdict, phrases.explanation(result), *declared_at)
    findings, _ = summary.new_first(run, result)
    for finding in findings:
        path, message = view.prefix + finding.path, finding.message
        if finding.line:
            place = (path, finding.line, finding.column, finding.width)
            yield Diagnostic(topic, "error", "violated", message, *place, identity=finding.match)
            continue
        if finding.path != WHOLE_SCOPE:
            message = f"{finding.path} {message}"
        # A file that is missing or deleted has nowhere to show a finding.
        path, line = (path, 1) if view.has_file(finding.path) else declared_at
        identity = f"{finding.path}\0{finding.match}"
        yield Diagnostic(topic, "error", "violated", message, path, line, identity=identity)


def _level(result: Result) -> DiagnosticLevel:
    if result.directive == "stop":
        return "error"
    return "note" if result.has_verdict("waived", "ungated") else "warning"


def _loosening_diagnostic(run: Run, view: View, change: Change) -> Diagnostic:
    path, line = change.path, change.line or 1
    if not view.has_file(path):
        path, line = _ledger_path(run), 1
    message = f"{summary.change_subject(change)}: {summary.change_detail(change)}."
    if remedy := summary.change_remedy(change):
        message += f" To record it: {remedy}"
    level: DiagnosticLevel = "error" if change.stops else "note"
    identity = f"{change.constraint}\0{change.change}"
    label = summary.change_label(change)
    return Diagnostic(LOOSENING, level, label, message, view.prefix + path, line, identity=identity)


def _ledger_path(run: Run) -> str:
    """Return some file of the ledger, at which to show what is about no file."""
    records = run.ledger.constraints or run.ledger.decisions
    return next((record.path for record in records.values()), CONFIG_PATHS[0])
