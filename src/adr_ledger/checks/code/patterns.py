"""A ledger's code patterns and rules as ast-grep runs them, and the reasons why one could never match."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from adr_ledger.checks.code.grammars import GRAMMARS, HOLE, PAIR_CONTEXTS, dialects_of
from adr_ledger.checks.code.hcl import open_block_rule
from adr_ledger.checks.code.spellings import PLAIN_STRING, WITH_TWO_QUOTES, equivalents
from adr_ledger.formats.text import one_line
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.source.syntax import for_grammar, is_syntax_error, parse, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode


MAX_CODE_PATTERN_LENGTH = 2000
MAX_RULES_IN_A_PATTERN = 1000

METAVARIABLE = r"\${1,3}[A-Z_][A-Z_0-9]*|\$\$\$"
RELATIONS = ("inside", "has", "precedes", "follows")
CAPTURE = "capture"  # beside `rule`: a metavariable whose nodes are the hits. A ledger cannot write it.
_SECTIONS = ("constraints", "utils")
_MOVES = frozenset({*RELATIONS, "nthChild"})
_DOLLARS = re.compile(r"\$+(?=[A-Z_])|(?<!\$)\$\$\$(?!\$)")
_TYPE_NAME = re.compile(r"\w[\w.:]*(?:<.*>)?")
_PAIR = re.compile(r"""["']?[\w$]+["']?\s*(?::(?![:=])|=(?![=>]))""")
_METAVARIABLES = "`$NAME`, in capitals, stands for one node and `$$$` for any number"
_CPP_FUNCTION = "; write a function as `void $F($$$) { $$$ }`, and its name under `constraints`"

AstGrepRule = dict[str, Any]  # a rule, a pattern object or a whole configuration
_RulePath = tuple[str | int, ...]  # the keys that lead to a rule inside another


class ParsedPattern(NamedTuple):
    """One way to parse a pattern."""

    pattern: dict[str, Any]  # ast-grep's pattern object
    node: "SgNode"


def compile_rule(
    declared: str | AstGrepRule, dialect: str, spellings: Mapping[str, Sequence[str]] | None = None
) -> AstGrepRule:
    """Return the configuration that ast-grep runs, with each pattern put in the context where it parses.

    `spellings` gives the other ways in which one file may write each pattern's text.
    Raises RuntimeError for a selector that the dialect lacks.
    """
    # A copy in which no two parts are shared.
    config: AstGrepRule = json.loads(json.dumps(as_config(declared)))
    config.pop(CAPTURE, None)
    for _, rule in list(_rules_in(config)):
        if "pattern" in rule:
            given = pattern_object(rule.pop("pattern"))
            choices = _choices(given, dialect, (spellings or {}).get(given["context"], ()))
            if len(choices) == 1 and "pattern" in choices[0]:
                rule.update(choices[0])
            else:  # first, as a pattern is, so that it binds its metavariables before the rest uses them
                rule["all"] = [{"any": choices}, *rule.get("all", ())]
        _negate_last(rule)
    # Alone, a relation such as `has` would give the related node and not the one that matches.
    return config | {"rule": {"all": [config["rule"]]}}


def _choices(given: AstGrepRule, dialect: str, spellings: Sequence[str]) -> list[AstGrepRule]:
    """Return a rule for each way in which the code that a pattern means may be written and parsed."""
    if block := open_block(given, dialect):
        return [block]
    choices = []
    for text in (given["context"], *spellings):
        for parsed in parses_of(given | {"context": text}, dialect):
            choices.append({"pattern": given | parsed.pattern})
    return choices


def open_block(given: AstGrepRule, dialect: str) -> AstGrepRule | None:
    """Return the rule for an HCL block with `$$$` in it, which that grammar cannot parse as a pattern."""
    return open_block_rule(given["context"]) if dialect == "hcl" and "selector" not in given else None


def _negate_last(rule: AstGrepRule) -> None:
    """Move `not` behind the keys that ast-grep would try after it, so that it knows what they bind."""
    later = [key for key in ("matches", *RELATIONS) if key in rule]
    if "not" in rule and later:
        keys = [key for key in ("any", *later, "not") if key in rule]
        rule["all"] = [*rule.get("all", ()), *({key: rule.pop(key)} for key in keys)]


def patterns_in(declared: str | AstGrepRule) -> list[AstGrepRule]:
    """Return every pattern of a rule, at any depth and in its long form."""
    return [
        pattern_object(rule["pattern"]) for _, rule in _rules_in(as_config(declared)) if "pattern" in rule
    ]


def as_config(declared: str | AstGrepRule) -> AstGrepRule:
    """Return a configuration with `rule` spelled out, whichever short form was written."""
    if isinstance(declared, str):
        return {"rule": {"pattern": declared}}
    if "rule" in declared:
        return declared
    rule = {key: value for key, value in declared.items() if key not in _SECTIONS}
    return {"rule": rule} | {key: declared[key] for key in _SECTIONS if key in declared}


def pattern_object(pattern: str | AstGrepRule) -> AstGrepRule:
    """Return a pattern in its long form, with its text under `context`."""
    if isinstance(pattern, str):
        return {"context": pattern}
    return pattern


def _rules_in(config: AstGrepRule) -> Iterator[tuple[_RulePath, AstGrepRule]]:
    """Yield every rule of a configuration at any depth, with the keys that lead to it."""
    yield from _rules_below(("rule",), config["rule"])
    for section in _SECTIONS:
        for name, rule in config.get(section, {}).items():
            yield from _rules_below((section, name), rule)


def _rules_below(place: _RulePath, rule: AstGrepRule) -> Iterator[tuple[_RulePath, AstGrepRule]]:
    """Yield a rule and every rule inside it, each with the keys that lead to it."""
    yield place, rule
    for key in (*RELATIONS, "not", "stopBy"):
        if isinstance(rule.get(key), dict):
            yield from _rules_below((*place, key), rule[key])
    for key in ("all", "any"):
        for index, member in enumerate(rule.get(key, ())):
            yield from _rules_below((*place, key, index), member)
    if isinstance(rule.get("nthChild"), dict) and "ofRule" in rule["nthChild"]:
        yield from _rules_below((*place, "nthChild", "ofRule"), rule["nthChild"]["ofRule"])


def parses_of(pattern: str | AstGrepRule, dialect: str) -> tuple[ParsedPattern, ...]:
    """Return every way in which a match may parse, the written one first; none if that does not parse."""
    given = pattern_object(pattern)
    text, selector = given["context"], given.get("selector")
    written = _parse_pattern(text, selector, dialect)
    if not written:
        return ()
    spellings = [text]
    if not selector and dialect in WITH_TWO_QUOTES and not re.search(r"[\"'\\`]", PLAIN_STRING.sub("", text)):
        spellings += PLAIN_STRING.sub(r"'\2'", text), PLAIN_STRING.sub(r'"\2"', text)
    if given.get("strictness") != "cst":
        spellings = [same for each in dict.fromkeys(spellings) for same in equivalents(each, dialect)]
    return tuple(way for each in dict.fromkeys(spellings) for way in _parse_pattern(each, selector, dialect))


@lru_cache(maxsize=4096)
def _parse_pattern(text: str, selector: str | None, dialect: str) -> tuple[ParsedPattern, ...]:
    """Return every way in which a match of the pattern may parse; none if the pattern does not."""
    text = for_grammar(text, dialect)
    if selector:
        node = parse(_with_sigils(text, dialect), dialect).find(kind=selector)
        if node and _parses_cleanly(node, dialect):
            return (ParsedPattern({"context": text, "selector": selector}, node),)
        return ()
    text = text.strip()
    if re.fullmatch(METAVARIABLE, text):
        return (ParsedPattern({"context": text}, parse("", dialect)),)
    for context in GRAMMARS[dialect].contexts:
        if first := _parse_in(context, text, dialect):
            # A parse in another context counts too, if its nodes are of other kinds.
            others = [_parse_in(*each, dialect) for each in _other_contexts(first.node.kind(), text, dialect)]
            by_shape: dict[tuple[str, ...], ParsedPattern] = {}
            for each in filter(None, [first, *others]):
                by_shape.setdefault(tuple(part.kind() for part in each.node.find_all(regex="")), each)
            return tuple(by_shape.values())
    if dialect == "cpp":
        return _parse_cpp_function(text)
    return ()


def _other_contexts(kind: str, text: str, dialect: str) -> list[tuple[str, str]]:
    """Return the other contexts where a pattern of this kind means the same, each with its text there."""
    grammar = GRAMMARS[dialect]
    if grammar.as_type and _TYPE_NAME.fullmatch(text):
        return [(grammar.as_type, text)]
    if _PAIR.match(text) and dialect in PAIR_CONTEXTS and not text.endswith(";"):
        pairs = [(context, text) for context in PAIR_CONTEXTS[dialect]]
        if "declaration" not in kind:
            return pairs
        return pairs + [(context, text) for context in grammar.as_member]
    if dialect == "kotlin" and "::" in text:  # `A::b` is another kind of node as an argument
        return [("f(…)\n", text)]
    if kind == "collection_expression":  # C#'s `[Obsolete]`
        return [("… class C {}", text)]
    if kind == "statement_block" and _PAIR.match(text[1:].lstrip()):
        return [("(…)", text)]  # an object
    if kind in ("binary_expression", "throw_expression") and "…;" in grammar.contexts:
        return [("…;", text)]  # `T *x = y` is also a declaration, and `throw x` a statement
    if not re.search("declaration|definition|local_function", kind):
        return []
    if dialect == "css":  # the last declaration of a block needs no `;`
        return [(context, text.rstrip(";")) for context in grammar.as_member]
    if text.endswith(("}", ";")):
        return [(context.replace("…;", HOLE), text) for context in grammar.as_member]
    return [(context, text) for context in grammar.as_member]


def _parse_cpp_function(text: str) -> tuple[ParsedPattern, ...]:
    """Parse `void $F() { $$$ }` with its body left open, which matches any body."""
    head = re.fullmatch(r"(.*\{)\s*\$\$\$\w*\s*\}", text, re.DOTALL)
    if not head:
        return ()
    node = parse(_with_sigils(head[1], "cpp"), "cpp").child(0)
    if not node or node.kind() != "function_definition" or node.find(kind="ERROR"):
        return ()
    declarator = node.find(kind="function_declarator")
    name = declarator and declarator.field("declarator")
    if name and name.kind() == "identifier" and any(literal_leaves(name, "cpp")):
        return ()  # a literal name would match a function's and never a method's
    return (ParsedPattern({"context": head[1], "selector": node.kind()}, node),)


def literal_leaves(node: "SgNode", dialect: str) -> Iterator["SgNode"]:
    """Yield the tokens of a pattern that are not metavariables."""
    return (each for each in _literal_nodes(node, dialect) if each.is_leaf())


def _literal_nodes(node: "SgNode", dialect: str) -> Iterator["SgNode"]:
    metavariable = re.compile(METAVARIABLE.replace(r"\$", re.escape(GRAMMARS[dialect].sigil)))
    pending = [node]
    while pending:
        node = pending.pop()
        if not metavariable.fullmatch(node.text()):
            yield node
            pending += reversed(node.children())


def _with_sigils(text: str, dialect: str) -> str:
    """Return a pattern as ast-grep parses it, with the dialect's sigil for each metavariable's `$`."""
    return _DOLLARS.sub(lambda dollars: GRAMMARS[dialect].sigil * len(dollars[0]), text)


def _parses_cleanly(node: "SgNode", dialect: str) -> bool:
    """Return whether ast-grep takes this as a pattern: it allows a missing `;`, and `$$$` anywhere."""
    any_number = GRAMMARS[dialect].sigil * 3
    skipped = node.find_all(kind="ERROR")
    if not all(re.fullmatch(re.escape(any_number) + r"\w*", each.text()) for each in skipped):
        return False
    return not any(is_syntax_error(each) and each.kind() != ";" for each in _literal_nodes(node, dialect))


def _takes_a_body_for_a_value(node: "SgNode") -> bool:
    """Return whether the body of `f() { $$$ }` was parsed as a list of values, as C++ and Zig prefer."""
    for braces in node.find_all(regex=r"^\{"):
        if braces.kind() == "initializer_list":
            before = braces.prev()
            if before and before.kind() in ("function_declarator", "function_signature"):
                return True
    return False


def _parse_in(context: str, text: str, dialect: str) -> ParsedPattern | None:
    """Parse a pattern in one context. Return None unless it is exactly one node there."""
    before, _, after = context.partition(HOLE)
    wanted = _with_sigils(text, dialect)
    root = parse(before + wanted + after, dialect)
    if not _parses_cleanly(root, dialect) or _takes_a_body_for_a_value(root):
        return None
    spellings = [wanted]
    if after.startswith(";"):
        spellings.append(wanted + ";")
    for spelling in spellings:
        # The innermost is the most general. A selector takes the first node of its kind, so that must be it.
        for node in _nodes_spelling(root, len(before), spelling):
            first = root.find(kind=node.kind())
            if first and span(first) == span(node):
                return ParsedPattern({"context": before + text + after, "selector": node.kind()}, first)
    return None


def _nodes_spelling(node: "SgNode", start: int, text: str) -> Iterator["SgNode"]:
    """Yield the named nodes below this one that are exactly the text at `start`, innermost first."""
    for child in node.children():
        child_start, child_end = span(child)
        if child_start <= start and start + len(text) <= child_end:
            yield from _nodes_spelling(child, start, text)
            if child.is_named() and child.kind() != "ERROR" and child.text().strip() == text:
                yield child
            return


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
    for _, rule in _rules_in(config):
        if "any" in rule or "not" in rule or not isinstance(rule.get("stopBy", ""), str):
            return False
    return config.keys() == {"rule"}


def problems_in_dialect(declared: str | AstGrepRule, dialect: str) -> list[SpecProblem]:
    """Return the reasons why a pattern or rule could never match in one grammar."""
    config = as_config(declared)
    rules = list(_rules_in(config))
    if len(rules) > MAX_RULES_IN_A_PATTERN:
        return [((), f"a rule can have at most {MAX_RULES_IN_A_PATTERN:,} parts")]
    try:
        problems = [(place, message) for place, rule in rules for message in _own_problems(rule, dialect)]
        problems += _endless_utilities(config.get("utils", {}))
        if not problems:
            parse("", dialect).find(compile_rule(declared, dialect))  # type: ignore[call-overload]
    except RuntimeError as error:
        causes = str(error).partition("Stack backtrace")[0].strip()
        cause = re.split(r"\n +\d+: |Caused by:", causes)[-1]
        return [((), f"ast-grep refuses this for {dialect}: {one_line(cause)}")]
    return problems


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
    if open_block(given, dialect):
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
    escaped = re.escape(sigil)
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
        found = re.search(f"({escaped}+)([A-Z_][A-Z_0-9]*|(?<={escaped * 3}))", leaf.text())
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
        for place, rule in _rules_below((), utility):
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
