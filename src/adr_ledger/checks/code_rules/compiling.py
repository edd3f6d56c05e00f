"""A ledger's pattern or rule as the configuration that ast-grep takes."""

import json
import re
from collections.abc import Iterator
from typing import Any

from adr_ledger.checks.code_rules.placing import Reading, readings

Rule = dict[str, Any]
Place = tuple[str | int, ...]

RELATIONS = ("inside", "has", "precedes", "follows")
_SECTIONS = ("constraints", "utils")
_WITH_EITHER_QUOTE = ("dart", "javascript", "lua", "python", "tsx", "typescript")
_STRING = re.compile(r"""(["'])([^"'\\\n]*)\1(?!["'])""")


def as_config(declared: str | Rule) -> Rule:
    """With `rule` spelled out, whichever short form was written."""
    if isinstance(declared, str):
        return {"rule": {"pattern": declared}}
    if "rule" in declared:
        return declared
    rule = {key: value for key, value in declared.items() if key not in _SECTIONS}
    return {"rule": rule} | {key: declared[key] for key in _SECTIONS if key in declared}


def rules_in(config: Rule) -> Iterator[tuple[Place, Rule]]:
    """Every rule at any depth, with the keys that lead to it."""
    yield from rules_below(("rule",), config["rule"])
    for section in _SECTIONS:
        for name, rule in config.get(section, {}).items():
            yield from rules_below((section, name), rule)


def rules_below(place: Place, rule: Rule) -> Iterator[tuple[Place, Rule]]:
    yield place, rule
    for key in (*RELATIONS, "not", "stopBy"):
        if isinstance(rule.get(key), dict):
            yield from rules_below((*place, key), rule[key])
    for key in ("all", "any"):
        for index, member in enumerate(rule.get(key, ())):
            yield from rules_below((*place, key, index), member)
    if isinstance(rule.get("nthChild"), dict) and "ofRule" in rule["nthChild"]:
        yield from rules_below((*place, "nthChild", "ofRule"), rule["nthChild"]["ofRule"])


def pattern_object(pattern: str | Rule) -> Rule:
    return {"context": pattern} if isinstance(pattern, str) else pattern


def readings_of(pattern: str | Rule, dialect: str) -> tuple[Reading, ...]:
    given = pattern_object(pattern)
    spellings = [given["context"]] if "selector" in given else _quotings(given["context"], dialect)
    return tuple(each for text in spellings for each in readings(text, given.get("selector"), dialect))


def _quotings(text: str, dialect: str) -> list[str]:
    """The text with either kind of quote, where the two mean the same."""
    if dialect not in _WITH_EITHER_QUOTE or re.search(r"[\"'\\`]", _STRING.sub("", text)):
        return [text]
    return list(dict.fromkeys([text, _STRING.sub(r"'\2'", text), _STRING.sub(r'"\2"', text)]))


def compiled(declared: str | Rule, dialect: str) -> Rule:
    """Each pattern is put in its context. Raises RuntimeError for a selector that the dialect lacks."""
    config: Rule = json.loads(json.dumps(as_config(declared)))  # a copy
    for _, rule in list(rules_in(config)):
        if "pattern" in rule:
            given = pattern_object(rule.pop("pattern"))
            choices = [{"pattern": given | reading.pattern} for reading in readings_of(given, dialect)]
            if len(choices) == 1:
                rule.update(choices[0])
            else:  # first, as a pattern is, so that it binds its metavariables before the rest uses them
                rule["all"] = [{"any": choices}, *rule.get("all", ())]
    # Alone, a relation such as `has` would give the related node and not the one that matches.
    return config | {"rule": {"all": [config["rule"]]}}
