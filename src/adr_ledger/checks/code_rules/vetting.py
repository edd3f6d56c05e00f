"""Why a code pattern or rule could never fire."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from adr_ledger.checks.code_rules.compiling import (
    RELATIONS,
    AstGrepRule,
    as_config,
    compile_rule,
    parses_of,
    pattern_object,
    rules_below,
    rules_in,
)
from adr_ledger.checks.code_rules.grammars import GRAMMARS, dialects_of
from adr_ledger.checks.code_rules.placing import ParsedPattern, literal_leaves
from adr_ledger.checks.syntax import parse
from adr_ledger.formats.text import one_line
from adr_ledger.model.ledger import SpecProblem

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_CODE_PATTERN_LENGTH = 2000
MAX_RULES_IN_A_PATTERN = 1000

_MOVES = frozenset({*RELATIONS, "nthChild"})
_METAVARIABLES = "`$NAME`, in capitals, stands for one node and `$$$` for any number"
_CPP_FUNCTION = "; write a function as `void $F($$$) { $$$ }`, and its name under `constraints`"


def problems_in_rule(declared: str | AstGrepRule, language: str) -> list[SpecProblem]:
    """Return the reasons why a pattern or rule could never match in a language.

    One dialect may lack what a rule asks for (JSX in `.ts`), if the rule then plainly cannot match there.
    """
    by_dialect = {dialect: problems_in_dialect(declared, dialect) for dialect in dialects_of(language)}
    if all(by_dialect.values()):
        return next(iter(by_dialect.values()))
    if not any(by_dialect.values()) or _needs_every_part(as_config(declared)):
        return []
    hint = "give that part a pattern of its own, or write `language: tsx` for .tsx files alone"
    return [
        (place, f"{message} (in {dialect} only: {hint})")
        for dialect, problems in by_dialect.items()
        for place, message in problems
    ]


def _needs_every_part(config: AstGrepRule) -> bool:
    """Return whether a rule matches nothing as soon as one of its parts matches nothing."""
    for _, rule in rules_in(config):
        if "any" in rule or "not" in rule or not isinstance(rule.get("stopBy", ""), str):
            return False
    return config.keys() == {"rule"}


def problems_in_dialect(declared: str | AstGrepRule, dialect: str) -> list[SpecProblem]:
    """Return the reasons why a pattern or rule could never match in one grammar."""
    config = as_config(declared)
    rules = list(rules_in(config))
    if len(rules) > MAX_RULES_IN_A_PATTERN:
        return [((), f"a rule can have at most {MAX_RULES_IN_A_PATTERN:,} parts")]
    try:
        problems = [(place, message) for place, rule in rules for message in _own_problems(rule, dialect)]
        problems += _endless_utilities(config.get("utils", {}))
        if not problems:
            _empty_file(dialect).find(compile_rule(declared, dialect))  # type: ignore[call-overload]
    except RuntimeError as error:
        causes = str(error).partition("Stack backtrace")[0].strip()
        cause = re.split(r"\n +\d+: |Caused by:", causes)[-1]
        return [((), f"ast-grep refuses this for {dialect}: {one_line(cause)}")]
    return problems


@cache
def _empty_file(dialect: str) -> "SgNode":
    return parse("", dialect)


def _own_problems(rule: AstGrepRule, dialect: str) -> Iterator[str]:
    """Yield the problems of a rule's own `regex` and `pattern`, leaving out the rules inside it."""
    if "\b" in rule.get("regex", ""):
        yield "`regex` holds a backspace; put it in single quotes, where `\\b` is a word boundary"
    if "pattern" not in rule:
        return
    given = pattern_object(rule["pattern"])
    text = given["context"].strip()
    if len(text) > MAX_CODE_PATTERN_LENGTH:
        yield f"a code pattern can be at most {MAX_CODE_PATTERN_LENGTH:,} characters long"
        return
    parses = parses_of(given, dialect)
    if not parses:
        what = f"has no whole `{given['selector']}`" if "selector" in given else "does not parse"
        hint = _CPP_FUNCTION if dialect == "cpp" and text.endswith("}") else ""
        yield (
            f"`{one_line(text)[:80]}` {what} in {dialect}; a pattern is one whole expression, "
            f"statement or declaration, in which {_METAVARIABLES}{hint}"
        )
    elif problem := _literal_by_mistake(parses[0], dialect, is_bare=isinstance(rule["pattern"], str)):
        yield problem
    elif _kinds_conflict(rule, parses, dialect):
        yield f"`{text[:80]}` is a `{parses[0].node.kind()}`, so it is never a `{rule['kind']}`"


def _kinds_conflict(rule: AstGrepRule, parses: tuple[ParsedPattern, ...], dialect: str) -> bool:
    """Return whether a rule asks for a `kind` that its pattern never has."""
    if not rule.get("kind", "").isidentifier() or pattern_object(rule["pattern"]).get("strictness"):
        return False
    is_literal = any(literal_leaves(parses[0].node, dialect)) and "selector" in parses[0].pattern
    return is_literal and not any(parsed.node.matches(kind=rule["kind"]) for parsed in parses)


def _literal_by_mistake(parsed: ParsedPattern, dialect: str, *, is_bare: bool) -> str | None:
    """Return a message if what was meant as a wildcard would be matched letter for letter."""
    sigil = GRAMMARS[dialect].sigil
    for leaf in literal_leaves(parsed.node, dialect):
        parent = leaf.parent()
        if is_bare and leaf.kind() == "ellipsis" and parent and parent.kind() == "argument_list":
            return (
                f"`...` would match only a literal `...`; {_METAVARIABLES}. "
                "If the literal is meant, write `{pattern: {context: THE PATTERN}}`"
            )
        # Where `$` is kept, it is at home in a string, and with `{context: ...}` also in a name.
        if sigil == "$" and not (is_bare and leaf.kind().endswith("identifier")):
            continue
        found = re.search(
            rf"({re.escape(sigil)}+)([A-Z_][A-Z_0-9]*|(?<={re.escape(sigil * 3)}))", leaf.text()
        )
        if not found:
            continue
        written = "$" * len(found[1]) + found[2]
        if written in parsed.pattern["context"]:
            return (
                f"`{written}` is only part of a name or a string, and a metavariable stands for a whole "
                "node; match the node with `$NAME`, and its text with `constraints: {NAME: {regex: ...}}`"
            )
    return None


def _endless_utilities(utils: dict[str, AstGrepRule]) -> Iterator[SpecProblem]:
    """Yield a problem for each utility that would overflow ast-grep's stack.

    One that comes back to itself ends only if it always moves the same way through the tree.
    """
    # For each utility, the ways in which it moves on its way to each one that it uses.
    uses: dict[str, dict[str, set[str]]] = {name: {} for name in utils}
    for name, utility in utils.items():
        for place, rule in rules_below((), utility):
            if rule.get("matches") in utils:
                uses[name].setdefault(rule["matches"], set()).update(_MOVES.intersection(place))

    reachable = {name: set(uses[name]) for name in utils}
    for through in utils:  # the transitive closure
        for reached in reachable.values():
            if through in reached:
                reached |= reachable[through]

    for name in utils:
        loop = {other for other in reachable[name] if name in reachable[other]}
        ways: set[str] = set()
        for user in loop:
            ways.update(*(moves for used, moves in uses[user].items() if used in loop))
        if len(ways) > 1 or "nthChild" in ways:
            yield ("utils", name), f"refers to itself through {' and '.join(sorted(ways))}, so may never end"
