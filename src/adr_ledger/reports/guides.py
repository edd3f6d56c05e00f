"""The guides for coding agents, from the ledger alone: neither the clock nor the files can make one stale."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.markdown import code_span
from adr_ledger.formats.text import clipped, one_line, printable
from adr_ledger.model import globs
from adr_ledger.model.ledger import RULES_FOLDER, Constraint, Decision, Ledger, Scope, starters_last

MAX_BLOCK_CHARACTERS = 24_000  # some agents read only the first 32 KiB of AGENTS.md
_MAX_REASON = 240

CLAUDE = "CLAUDE.md"
GENERATED = "<!-- Written by `adr-ledger guide` from the ledger. Edits here are overwritten. -->"

_STEPS = """\
1. Read the finding: it gives the place, the rule and often the fix. `adr-ledger show ID` gives the reasons.
2. Make the smallest change that keeps the rule.
3. Run that one check again: `adr-ledger validate --only ID`.
4. If the rule seems wrong, stop and tell the person. Do not edit a constraint, a waiver or a baseline to
   get past it, and do not hide the code from the check."""

SKILL = f"""\
---
name: adr-ledger
description: Fix a violation of this project's architecture decisions, or turn a decision into checked \
rules. Use when adr-ledger denies an edit or blocks a stop, when `adr-ledger validate` fails, or when \
asked to enforce a decision.
---
{GENERATED}

# Fixing a violation

{_STEPS}

Before writing a file, `adr-ledger for PATH` lists its rules. A tension never fails a run: when one has
drifted, tell the person which way.

# From a decision to constraints

Do this only when the person asks for it.

1. Read the decision with `adr-ledger show ID`. List the sentences that say what code must or must not do.
   One is checkable if a program could point to the file and line that break it.
2. Draft one check for each. `adr-ledger schema constraint` has every key. Prefer the type that understands
   the most: `imports`, `layers`, `cycles`, `dependencies` or `symbols`, then `code` or `data`, then `text`.
3. Try it on the tree, which changes nothing: `adr-ledger try '{{type: imports, forbid: requests}}' src`.
   `adr-ledger try --syntax LANGUAGE 'CODE'` shows the node kinds for a `code` rule, and `--symbols` shows
   what a `symbols` check sees. Over MCP, the tool is `try`.
4. Read every finding, and what was checked, which `--subjects` lists. Mend the check if a finding is a
   false alarm or it checked too little. Report true findings to the person; never narrow a rule to hide them.
5. Start the file with `adr-ledger new constraint RULE --decision ID`, and put the check in it. Add a bad
   example for each thing that it forbids, written as real code would break the rule. Then
   `adr-ledger try FILE` must say `proven`.
6. If no check says what a sentence says, write its constraint with no `check`. It is then reported as
   `ungated`, which is true. A weaker check under the same words would show green for what nothing checks.
"""


def block(ledger: Ledger) -> str:
    """Return the text that stands between the marks in AGENTS.md."""
    entries = list(_block_entries(ledger))
    lines: list[str] = []
    size = 0
    for index, entry in enumerate(entries):
        size += sum(map(len, entry))
        if size > MAX_BLOCK_CHARACTERS:
            left_out = len(entries) - index
            lines += ["", f"This list leaves out {left_out:,} more; `adr-ledger for PATH` has all."]
            break
        lines += entry
    opening = (
        "`adr-ledger for PATH` lists the rules for a file, also one that does not exist yet, and\n"
        "`adr-ledger validate` checks them. When a check fails:"
    )
    closing = lines or ["", "No constraint is in force."]
    return "\n".join([GENERATED, "", "## Architecture rules", "", opening, "", _STEPS, *closing]) + "\n"


def _block_entries(ledger: Ledger) -> Iterator[list[str]]:
    """Yield the lines of each constraint, and of each decision that has a scope and no constraint."""
    bullets: dict[str, list[str]] = {}
    for constraint in _active_constraints(ledger):
        bullets.setdefault(constraint.decision, []).append(_bullet(constraint))
    for decision in _accepted_decisions(ledger):
        items = bullets.get(decision.id, [])
        opening = ["", f"### {_heading(decision)}"]
        if decision.scope:
            opening += ["", _governs(decision, decision.scope)]
        if items:
            yield [*opening, "", items[0]]
            yield from ([item] for item in items[1:])
        elif decision.scope:
            yield opening


def rule_files(ledger: Ledger) -> dict[str, str]:
    """Return Claude Code's path-scoped rules, by path. Those with equal scopes share a file."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for decision in _accepted_decisions(ledger):
        if scope := decision.scope:
            bullet = f"- {_heading(decision).rstrip('.')}. {_governs(decision, scope)}"
            groups.setdefault(_claude_globs([scope]), []).append(bullet)
    for constraint in _active_constraints(ledger):
        if patterns := _claude_globs(constraint.stated_scopes):
            groups.setdefault(patterns, []).append(_bullet(constraint))
    files = {}
    for patterns, bullets in groups.items():
        words = "-".join(re.findall(r"[a-z0-9]+", patterns[0].lower()))[:40] or "all"
        name = f"{words}-{hex_digest(ascii(patterns).encode())[:8]}"
        front = ["---", "paths:", *(f"  - {json.dumps(p, ensure_ascii=False)}" for p in patterns), "---"]
        body = [GENERATED, "", "# Architecture rules for these files", "", *bullets]
        files[f"{RULES_FOLDER}/{name}.md"] = "\n".join([*front, *body]) + "\n"
    return files


def _accepted_decisions(ledger: Ledger) -> list[Decision]:
    # Sorted, so that moving an entry to another file changes nothing.
    return starters_last(sorted(ledger.accepted, key=lambda decision: decision.id))


def _active_constraints(ledger: Ledger) -> list[Constraint]:
    active = (constraint for constraint in ledger.constraints.values() if constraint.active)
    return sorted(active, key=lambda c: (ledger.decisions[c.decision].is_starter, c.decision, c.id))


def _heading(decision: Decision) -> str:
    return f"{_escaped_prose(decision.id)}: {_escaped_prose(decision.title)}"


def _governs(decision: Decision, scope: Scope) -> str:
    """Return the paths that a decision governs, its reason and its document, as one paragraph."""
    excepted = f", except {_code_spans(scope.exclude)}" if scope.exclude else ""
    parts = [f"It governs {_code_spans(scope.include)}{excepted}."]
    if decision.document:
        parts.append(f"Read {code_span(decision.document)}.")
    if decision.reason:
        parts.append(f"Why: {_escaped_prose(clipped(one_line(decision.reason), _MAX_REASON))}")
    return " ".join(parts)


def _bullet(constraint: Constraint) -> str:
    """Return a constraint as one item of a Markdown list."""
    scopes = constraint.stated_scopes
    notes = []
    if constraint.poles:
        notes.append("a tension")
    if scopes:
        notes.append(_code_spans(glob for scope in scopes for glob in scope.include))
        if excluded := _code_spans(glob for scope in scopes for glob in scope.exclude):
            notes.append(f"except {excluded}")
    if any(scope.where or scope.unless for scope in scopes):
        notes.append("depending on content")
    if constraint.applies_if:
        notes.append(f"only if the project has one of {_code_spans(constraint.applies_if)}")
    if not constraint.gates:
        notes.append("not checked")
    where = f" ({'; '.join(notes)})" if notes else ""
    parts = [f"- {code_span(constraint.id)}{where}:", _escaped_prose(constraint.rule)]
    if constraint.poles:
        poles = (f"{_escaped_prose(pole.name)} ({_escaped_prose(pole.means)})" for pole in constraint.poles)
        parts.append(f"Weigh {' against '.join(poles)}.")
    if constraint.fix:
        parts.append(f"Fix: {_escaped_prose(constraint.fix)}")
    return " ".join(parts)


def _claude_globs(scopes: Sequence[Scope]) -> tuple[str, ...]:
    """Translate our globs to Claude Code's, where a name means only itself and brackets are special."""
    patterns = set()
    for glob in (part for scope in scopes for text in scope.include for part in globs.parse(text)):
        name = "/".join(segment for segment in glob.text.split("/") if segment not in ("", "."))
        text = re.sub(r"[\[\]]", r"\\\g<0>", name)
        if name != glob.names and "/" not in glob.text.rstrip("/") and name != "**":
            text = f"**/{text}"
        is_wild = any(mark in name.rpartition("/")[2] for mark in "*?") and not glob.text.endswith("/")
        patterns.add(text or "**")
        if text and not is_wild:  # it may name a folder
            patterns.add(f"{text}/**")
    return tuple(sorted(patterns))


def _code_spans(texts: Iterable[str]) -> str:
    return ", ".join(map(code_span, dict.fromkeys(texts)))


def _escaped_prose(text: str) -> str:
    """Escape text outside its code spans: `<` could open HTML, and Claude Code loads an `@path`."""

    def escape(found: re.Match[str]) -> str:
        if found[1]:  # a code span
            return found[0]
        if found[0].startswith("@"):
            return code_span(found[0])
        return "\\" + found[0]

    spans_and_marks = r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|(?<!\S)@[^\s`]*[^\s`.,;:]|[<`\\]"
    return re.sub(spans_and_marks, escape, printable(one_line(text)))
