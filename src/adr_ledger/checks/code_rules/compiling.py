"""A ledger's pattern or rule as the configuration that ast-grep takes."""

import json
import re
from collections.abc import Iterator
from typing import Any

from adr_ledger.checks.code_rules.placing import ParsedPattern, parse_pattern

AstGrepRule = dict[str, Any]  # a rule, a pattern object or a whole configuration
RulePath = tuple[str | int, ...]  # the keys that lead to a rule inside another

RELATIONS = ("inside", "has", "precedes", "follows")
_SECTIONS = ("constraints", "utils")
_DIALECTS_WITH_TWO_QUOTES = ("dart", "javascript", "lua", "python", "tsx", "typescript")
_STRING = re.compile(r"""(["'])([^"'\\\n]*)\1(?!["'])""")


def as_config(declared: str | AstGrepRule) -> AstGrepRule:
    """Return a configuration with `rule` spelled out, whichever short form was written."""
    if isinstance(declared, str):
        return {"rule": {"pattern": declared}}
    if "rule" in declared:
        return declared
    rule = {key: value for key, value in declared.items() if key not in _SECTIONS}
    return {"rule": rule} | {key: declared[key] for key in _SECTIONS if key in declared}


def rules_in(config: AstGrepRule) -> Iterator[tuple[RulePath, AstGrepRule]]:
    """Yield every rule of a configuration at any depth, with the keys that lead to it."""
    yield from rules_below(("rule",), config["rule"])
    for section in _SECTIONS:
        for name, rule in config.get(section, {}).items():
            yield from rules_below((section, name), rule)


def rules_below(place: RulePath, rule: AstGrepRule) -> Iterator[tuple[RulePath, AstGrepRule]]:
    """Yield a rule and every rule inside it, each with the keys that lead to it."""
    yield place, rule
    for key in (*RELATIONS, "not", "stopBy"):
        if isinstance(rule.get(key), dict):
            yield from rules_below((*place, key), rule[key])
    for key in ("all", "any"):
        for index, member in enumerate(rule.get(key, ())):
            yield from rules_below((*place, key, index), member)
    if isinstance(rule.get("nthChild"), dict) and "ofRule" in rule["nthChild"]:
        yield from rules_below((*place, "nthChild", "ofRule"), rule["nthChild"]["ofRule"])


def pattern_object(pattern: str | AstGrepRule) -> AstGrepRule:
    """Return a pattern in its long form, with its text under `context`."""
    if isinstance(pattern, str):
        return {"context": pattern}
    return pattern


def parses_of(pattern: str | AstGrepRule, dialect: str) -> tuple[ParsedPattern, ...]:
    """Return every way in which a match may parse, with either kind of quote; none if it does not parse."""
    given = pattern_object(pattern)
    if "selector" in given:
        return parse_pattern(given["context"], given["selector"], dialect)
    spellings = _with_either_quote(given["context"], dialect)
    return tuple(parsed for text in spellings for parsed in parse_pattern(text, None, dialect))


def _with_either_quote(text: str, dialect: str) -> list[str]:
    """Return the text with either kind of quote, where the two mean the same."""
    if dialect not in _DIALECTS_WITH_TWO_QUOTES or re.search(r"[\"'\\`]", _STRING.sub("", text)):
        return [text]
    return list(dict.fromkeys([text, _STRING.sub(r"'\2'", text), _STRING.sub(r'"\2"', text)]))


def compile_rule(declared: str | AstGrepRule, dialect: str) -> AstGrepRule:
    """Return the configuration that ast-grep runs, with each pattern put in the context where it parses.

    Raises RuntimeError for a selector that the dialect lacks.
    """
    config: AstGrepRule = json.loads(
        json.dumps(as_config(declared))
    )  # a copy in which no two parts are shared
    for _, rule in list(rules_in(config)):
        if "pattern" in rule:
            given = pattern_object(rule.pop("pattern"))
            choices = [{"pattern": given | parsed.pattern} for parsed in parses_of(given, dialect)]
            if len(choices) == 1:
                rule.update(choices[0])
            else:  # first, as a pattern is, so that it binds its metavariables before the rest uses them
                rule["all"] = [{"any": choices}, *rule.get("all", ())]
    # Alone, a relation such as `has` would give the related node and not the one that matches.
    return config | {"rule": {"all": [config["rule"]]}}
