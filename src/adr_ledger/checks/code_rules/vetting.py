"""Why a code pattern or rule could never fire."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from adr_ledger.checks.code_rules.compiling import (
    RELATIONS,
    Rule,
    as_config,
    compiled,
    pattern_object,
    readings_of,
    rules_below,
    rules_in,
)
from adr_ledger.checks.code_rules.grammars import GRAMMARS, dialects_of
from adr_ledger.checks.code_rules.placing import Reading, literal_leaves
from adr_ledger.checks.syntax import parse
from adr_ledger.formats.text import one_line
from adr_ledger.model.ledger import SpecProblem

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_CODE_PATTERN_LENGTH = 2000
MAX_RULES_IN_A_PATTERN = 1000

_METAVARIABLES = "`$NAME`, in capitals, stands for one node and `$$$` for any number"
_CPP_FUNCTION = "; write a function as `void $F($$$) { $$$ }`, and its name under `constraints`"


def flaws_in(declared: str | Rule, language: str) -> list[SpecProblem]:
    """One dialect may lack what a rule asks for (JSX in `.ts`), if the rule then plainly cannot match."""
    by_dialect = {dialect: flaws_in_dialect(declared, dialect) for dialect in dialects_of(language)}
    flawed = {dialect: flaws for dialect, flaws in by_dialect.items() if flaws}
    if len(flawed) in (0, len(by_dialect)):
        return next(iter(flawed.values()), [])
    config = as_config(declared)
    has_choices = any(rule.keys() & {"any", "not", "stopBy"} - _fixed(rule) for _, rule in rules_in(config))
    if not has_choices and config.keys() == {"rule"}:
        return []
    hint = "give that part a pattern of its own, or write `language: tsx` for .tsx files alone"
    return [(at, f"{said} (in {name} only: {hint})") for name in flawed for at, said in flawed[name]]


def _fixed(rule: Rule) -> set[str]:
    return {"stopBy"} if isinstance(rule.get("stopBy"), str) else set()


def flaws_in_dialect(declared: str | Rule, dialect: str) -> list[SpecProblem]:
    config = as_config(declared)
    rules = list(rules_in(config))
    if len(rules) > MAX_RULES_IN_A_PATTERN:
        return [((), f"a rule can have at most {MAX_RULES_IN_A_PATTERN:,} parts")]
    try:
        flaws = [(place, said) for place, rule in rules for said in _flaws_of_one(rule, dialect)]
        flaws += _endless_utilities(config.get("utils", {}))
        if not flaws:
            _empty_file(dialect).find(compiled(declared, dialect))  # type: ignore[call-overload]
    except RuntimeError as error:
        causes = str(error).partition("Stack backtrace")[0].strip()
        cause = re.split(r"\n +\d+: |Caused by:", causes)[-1]
        return [((), f"ast-grep refuses this for {dialect}: {one_line(cause)}")]
    return flaws


@cache
def _empty_file(dialect: str) -> "SgNode":
    return parse("", dialect)


def _flaws_of_one(rule: Rule, dialect: str) -> Iterator[str]:
    if "\b" in rule.get("regex", ""):
        yield "`regex` holds a backspace; put it in single quotes, where `\\b` is a word boundary"
    if "pattern" not in rule:
        return
    given = pattern_object(rule["pattern"])
    text = given["context"].strip()
    if len(text) > MAX_CODE_PATTERN_LENGTH:
        yield f"a code pattern can be at most {MAX_CODE_PATTERN_LENGTH:,} characters long"
    elif not (readings := readings_of(given, dialect)):
        what = f"has no whole `{given['selector']}`" if "selector" in given else "does not parse"
        yield (
            f"`{one_line(text)[:80]}` {what} in {dialect}; a pattern is one whole expression, "
            f"statement or declaration, in which {_METAVARIABLES}"
        ) + _CPP_FUNCTION * (dialect == "cpp" and text.endswith("}"))
    elif flaw := _literal_by_mistake(readings[0], dialect, is_bare=isinstance(rule["pattern"], str)):
        yield flaw
    elif _kinds_conflict(rule, readings, dialect):
        yield f"`{text[:80]}` is a `{readings[0].node.kind()}`, so it is never a `{rule['kind']}`"


def _kinds_conflict(rule: Rule, readings: tuple[Reading, ...], dialect: str) -> bool:
    if not rule.get("kind", "").isidentifier() or pattern_object(rule["pattern"]).get("strictness"):
        return False
    is_literal = any(literal_leaves(readings[0].node, dialect)) and "selector" in readings[0].pattern
    return is_literal and not any(reading.node.matches(kind=rule["kind"]) for reading in readings)


def _literal_by_mistake(reading: Reading, dialect: str, *, is_bare: bool) -> str | None:
    sigil = GRAMMARS[dialect].sigil
    for leaf in literal_leaves(reading.node, dialect):
        parent, text = leaf.parent(), leaf.text()
        is_an_argument = parent is not None and parent.kind() == "argument_list"
        if is_bare and leaf.kind() == "ellipsis" and is_an_argument:
            return (
                f"`...` would match only a literal `...`; {_METAVARIABLES}. "
                "If the literal is meant, write `{pattern: {context: THE PATTERN}}`"
            )
        # Where `$` is kept, it is at home in a string, and with `{context: ...}` also in a name.
        can_be_literal = sigil == "$" and not (is_bare and leaf.kind().endswith("identifier"))
        found = re.search(rf"{re.escape(sigil)}+([A-Z_][A-Z_0-9]*|(?<={re.escape(sigil * 3)}))", text)
        written = found and "$" * (len(found[0]) - len(found[1])) + found[1]
        if written and not can_be_literal and written in reading.pattern["context"]:
            return (
                f"`{written}` is only part of a name or a string, and a metavariable stands for a whole "
                "node; match the node with `$NAME`, and its text with `constraints: {NAME: {regex: ...}}`"
            )
    return None


def _endless_utilities(utils: dict[str, Rule]) -> Iterator[SpecProblem]:
    """One that comes back to itself must always move the same way, or ast-grep overflows its stack."""
    moves = {*RELATIONS, "nthChild"}
    uses = {
        name: [(r["matches"], moves.intersection(at)) for at, r in rules_below((), rule) if "matches" in r]
        for name, rule in utils.items()
    }
    reach = {name: {used for used, _ in uses[name] if used in uses} for name in uses}
    for through in uses:
        for reached in reach.values():
            reached |= reach[through] if through in reached else set()
    for name in uses:
        loop = {other for other in reach[name] if name in reach[other]}
        ways = {way for other in loop for used, steps in uses[other] if used in loop for way in steps}
        if len(ways) > 1 or "nthChild" in ways:
            yield ("utils", name), f"refers to itself through {' and '.join(sorted(ways))}, so may never end"
