"""The source lines that a pull request comment may quote.

A comment is mailed out, and outlives a rewritten branch, so it must not carry a secret that a rule found.
"""

import re
from collections import defaultdict

from adr_ledger.model.extensions import is_source
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Result, Run
from adr_ledger.reports.registry import View
from adr_ledger.reports.style import excerpt_of

_CUT = "…"
_WORD = re.compile(r"\w+")
# A string that does not end on its line runs to the end of it.
_STRING = re.compile(r"""("{3}|'{3}|["'`])((?:\\.?|(?!\1).)*)(\1|$)""")
# A quotation mark, or a long word with a digit in it.
_MAY_BE_A_VALUE = re.compile(r"""["'`]|\b(?=\w{12})\w*\d""")


class Quotes:
    """Quotes the lines of a run's findings."""

    def __init__(self, run: Run, view: View) -> None:
        self._view = view
        self._text_findings: dict[str, list[Finding]] = defaultdict(list)  # by path
        for result in run.results:
            if result.constraint.looks_at == "text":
                for finding in result.outcome.findings:
                    self._text_findings[finding.path].append(finding)

    def line_of(self, result: Result, finding: Finding) -> str:
        """Return as much of a finding's line as is safe to show, which may be nothing."""
        if not finding.line or not (line := self._view.source_line(finding.path, finding.line)):
            return ""
        # Whichever rule is being shown, a check of text may have found a secret on the same line.
        starts = []
        for other in self._text_findings[finding.path]:
            if other.line == finding.line:
                starts.append((other.column or 1) - 1)
            elif other.line and 0 < finding.line - other.line <= other.match.count("\n"):
                starts.append(0)
        if starts:
            shown = _up_to_unknown_word(line, min(starts), finding)
        elif result.constraint.looks_at == "syntax":
            shown = _STRING.sub(lambda string: _emptied(string, finding.message), line)
        else:
            shown = line
        if not _WORD.search(shown):
            return ""
        if shown != line:
            finding = finding._replace(column=None, width=0)
        return "".join(excerpt_of(shown, finding)).strip()


def _up_to_unknown_word(line: str, start: int, finding: Finding) -> str:
    """Cut a line at the first word from `start` on that the finding's message does not already give.

    What stands before `start` is kept only in a source file, and only up to its first value.
    """
    before, rest = line[:start], line[start:]
    if before.strip() and not is_source(finding.path):
        before = _CUT
    elif value := _MAY_BE_A_VALUE.search(before):
        before = before[: value.start()] + _CUT
    for word in _WORD.finditer(rest):
        if word[0] not in finding.message:
            return (before + rest[: word.start()]).removesuffix(_CUT) + _CUT
    return before + rest


def _emptied(string: re.Match[str], message: str) -> str:
    """Return a string literal without its content, unless the message gives that anyway."""
    opening, content, closing = string.groups()
    return string[0] if content in message else f"{opening}{_CUT}{closing}"
