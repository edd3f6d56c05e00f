"""GitHub's annotations, and then the terminal report for the job's log."""

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import clipped, printable
from adr_ledger.model.results import Run
from adr_ledger.reports import terminal
from adr_ledger.reports.diagnostics import Diagnostic, DiagnosticLevel, diagnostics_of
from adr_ledger.reports.registry import View

MAX_PER_LEVEL = 10  # GitHub drops a step's further annotations without a word
MAX_MESSAGE_CHARACTERS = 4096

_COMMANDS: dict[DiagnosticLevel, str] = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(run: Run, view: View) -> str:
    diagnostics = diagnostics_of(run, view)
    lines = []
    for level, command in _COMMANDS.items():
        chosen = [each for each in diagnostics if each.level == level]
        shown = chosen if len(chosen) <= MAX_PER_LEVEL else chosen[: MAX_PER_LEVEL - 1]
        lines += [_annotation(command, each) for each in shown]
        if left := len(chosen) - len(shown):
            lines.append(f"::{command} title=adr-ledger::{left:,} more {command}s are not annotated.")
    log = terminal.render(run, view)
    # The log quotes source, which could pass for a command, so commands are off until the token.
    # The log cannot turn them on again, since no text can hold its own digest.
    token = hex_digest(log.encode())
    return "\n".join([*lines, f"::stop-commands::{token}", f"{log}::{token}::\n"])


def _annotation(command: str, diagnostic: Diagnostic) -> str:
    topic, column = diagnostic.topic, diagnostic.column
    properties = {
        "title": f"{diagnostic.label}: {topic.id}",
        "file": printable(diagnostic.path),
        "line": diagnostic.line,
        "col": column,
        "endColumn": column + diagnostic.width if column and diagnostic.width else None,
    }
    parts = [diagnostic.message]
    if topic.decision:
        parts += [f"Rule: {topic.rule}", f"Decision: {topic.decision}"]
        if topic.fix and diagnostic.label == "violated":
            parts.append(f"Fix: {topic.fix}")
    message = "\n".join(clipped(printable(part), MAX_MESSAGE_CHARACTERS // 4 - 1) for part in parts)
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items() if v)
    return f"::{command} {listed}::{message.translate(_IN_MESSAGE)}"
