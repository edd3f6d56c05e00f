"""The guides for coding agents, from the ledger alone: neither the clock nor the files can make one stale."""

import json
import re
from collections.abc import Iterable, Sequence

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import one_line, printable
from adr_ledger.model import globs
from adr_ledger.model.ledger import RULES_FOLDER, Constraint, Ledger, Scope

MAX_BLOCK_CHARACTERS = 24_000  # some agents read only the first 32 KiB of AGENTS.md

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
description: Fix a violation of this project's architecture decisions. Use when adr-ledger denies an edit or \
blocks a stop, or when `adr-ledger validate` fails.
---
{GENERATED}

# Fixing a violation

{_STEPS}

Before writing a file, `adr-ledger for PATH` lists its rules. A tension never fails a run: when one has
drifted, tell the person which way.
"""


def block(ledger: Ledger) -> str:
    """What stands between the marks in AGENTS.md."""
    lines, size, active = list[str](), 0, _active(ledger)
    for index, constraint in enumerate(active):
        entry = [_bullet(constraint)]
        if not index or constraint.decision != active[index - 1].decision:
            title = ledger.decisions[constraint.decision].title
            entry = ["", f"### {_prose(constraint.decision)}: {_prose(title)}", "", *entry]
        if (size := size + sum(map(len, entry))) > MAX_BLOCK_CHARACTERS:
            lines += [
                "",
                f"This list leaves out {len(active) - index:,} more; `adr-ledger for PATH` has all.",
            ]
            break
        lines += entry
    opening = (
        "`adr-ledger for PATH` lists the rules for a file, also one that does not exist yet, and\n"
        "`adr-ledger validate` checks them. When a check fails:"
    )
    closing = lines or ["", "No constraint is in force."]
    return "\n".join([GENERATED, "", "## Architecture rules", "", opening, "", _STEPS, *closing]) + "\n"


def rule_files(ledger: Ledger) -> dict[str, str]:
    """Claude Code's path-scoped rules, by path: a file for each set of paths."""
    groups: dict[tuple[str, ...], list[Constraint]] = {}
    for constraint in _active(ledger):
        if patterns := _patterns(scopes_of(constraint)):
            groups.setdefault(patterns, []).append(constraint)
    files = {}
    for patterns, constraints in groups.items():
        words = "-".join(re.findall(r"[a-z0-9]+", patterns[0].lower()))[:40] or "all"
        name = f"{words}-{hex_digest(ascii(patterns).encode())[:8]}"
        front = ["---", "paths:", *(f"  - {json.dumps(p, ensure_ascii=False)}" for p in patterns), "---"]
        body = [GENERATED, "", "# Architecture rules for these files", "", *map(_bullet, constraints)]
        files[f"{RULES_FOLDER}/{name}.md"] = "\n".join([*front, *body]) + "\n"
    return files


def scopes_of(constraint: Constraint) -> list[Scope]:
    """Those that it states; none for a rule about the whole project."""
    stated = [pole.scope or constraint.scope for pole in constraint.poles] or [constraint.scope]
    return list(filter(None, stated))


def _active(ledger: Ledger) -> list[Constraint]:
    # Sorted, so that moving a constraint to another file changes nothing.
    return sorted((c for c in ledger.constraints.values() if c.active), key=lambda c: (c.decision, c.id))


def _bullet(constraint: Constraint) -> str:
    scopes = scopes_of(constraint)
    notes = ["a tension"] * bool(constraint.poles)
    if scopes:
        notes.append(_codes(glob for scope in scopes for glob in scope.include))
        if excluded := _codes(glob for scope in scopes for glob in scope.exclude):
            notes.append(f"except {excluded}")
        notes += ["depending on content"] * any(scope.where or scope.unless for scope in scopes)
    notes += ["not checked"] * (not constraint.gates)
    where = f" ({'; '.join(notes)})" if notes else ""
    parts = [f"- {_code(constraint.id)}{where}:", _prose(constraint.rule)]
    if constraint.poles:
        poles = (f"{_prose(pole.name)} ({_prose(pole.means)})" for pole in constraint.poles)
        parts.append(f"Weigh {' against '.join(poles)}.")
    return " ".join(parts + [f"Fix: {_prose(constraint.fix or '')}"] * bool(constraint.fix))


def _patterns(scopes: Sequence[Scope]) -> tuple[str, ...]:
    """Our globs in the common dialect, where a name means only itself and brackets are special."""
    patterns = set()
    for glob in (part for scope in scopes for text in scope.include for part in globs.parse(text)):
        name = "/".join(segment for segment in glob.text.split("/") if segment not in ("", "."))
        text = re.sub(r"[\[\]]", r"\\\g<0>", name)
        if name != glob.names and "/" not in glob.text.rstrip("/") and name != "**":
            text = f"**/{text}"
        is_wild = any(mark in name.rpartition("/")[2] for mark in "*?") and not glob.text.endswith("/")
        patterns |= {text} if is_wild else {text, f"{text}/**"} if text else {"**"}
    return tuple(sorted(patterns))


def _codes(texts: Iterable[str]) -> str:
    return ", ".join(map(_code, dict.fromkeys(texts)))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{printable(text)}{fence}" if fence == "`" else f"{fence} {printable(text)} {fence}"


def _prose(text: str) -> str:
    """Outside code spans, `<` could open HTML, and Claude Code reads `@path` as a file to load."""

    def harmless(found: re.Match[str]) -> str:
        token = found[0]
        return token if found[1] else _code(token) if token[0] == "@" else "\\" + token

    spans_and_marks = r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|(?<!\S)@[^\s`]*[^\s`.,;:]|[<`\\]"
    return re.sub(spans_and_marks, harmless, printable(one_line(text)))
