"""The keys of a `symbols` check, and the mistakes in them that the schema cannot see."""

import re
from collections.abc import Iterator
from typing import Any

from adr_ledger.formats.regex import compile_regex, problem_in_regex
from adr_ledger.model.ledger import UNIT, Spec, SpecProblem

Condition = dict[str, Any]  # only the keys that were given; each but `loosely` and `with` holds a list
ConditionPlace = tuple[str | int, ...]

# The keys whose values name other declarations, by a name or by a condition.
REFERENCE_KEYS = ("extends", "annotated", "type", "raw_type", "of", "owner", "uses")
LOGICAL_KEYS = ("not", "any", "all")
# `{2}` alone is a repeat in an expression, so groups are `{$2}`.
PLACEHOLDER = re.compile(r"\{(name|Name|owner|type|\$[1-9]|@\w+)\}")

# The keys that only say something of what another key found.
_ONLY_IN = {"with": ("annotated",), "of": ("extends", "type", "raw_type", "of")}


class SymbolsSpec(Spec):
    that: Condition | None
    must: Condition | None
    forbid: list[Condition]
    count: list[Condition]
    supertypes: dict[str, list[str]]
    roots: list[str]


def conditions_in(spec: SymbolsSpec) -> Iterator[tuple[ConditionPlace, Condition]]:
    """Yield every condition of a check, nested ones too, each after its place."""
    pending: list[tuple[ConditionPlace, Any]] = [(("that",), spec["that"]), (("must",), spec["must"])]
    pending += [(("forbid", index), each) for index, each in enumerate(spec["forbid"])]
    pending += [(("count", index), each) for index, each in enumerate(spec["count"])]
    for place, condition in pending:  # the list grows as it is read
        if isinstance(condition, dict):
            yield place, condition
            for key, values in condition.items():
                if isinstance(values, list):
                    pending += [((*place, key, index), each) for index, each in enumerate(values)]


def is_about_anonymous_classes(spec: SymbolsSpec) -> bool:
    """Return whether a check picks or forbids its subjects by their supertypes, or for being anonymous."""
    return any(
        "extends" in condition or "anonymous" in condition.get("is", ())
        for place, condition in conditions_in(spec)
        if place[0] != "must" and all(step in ("any", "all") for step in place[1:] if isinstance(step, str))
    )


def texts_under(spec: SymbolsSpec, *keys: str) -> list[str]:
    """Return the texts that these keys hold anywhere in a check, but for those with a placeholder."""
    values = (each for _, condition in conditions_in(spec) for key in keys for each in condition.get(key, ()))
    return list(dict.fromkeys(each for each in values if isinstance(each, str) and "{" not in each))


def problems_in(spec: SymbolsSpec) -> Iterator[SpecProblem]:
    """Yield the keys that stand where they mean nothing, bad expressions and bad placeholders."""
    groups = 0
    for place, condition in conditions_in(spec):
        around = next(step for step in reversed(place) if isinstance(step, str) and step not in LOGICAL_KEYS)
        for key, allowed in _ONLY_IN.items():
            if key in condition and around not in allowed:
                yield (
                    (*place, key),
                    f"goes inside `{allowed[0]}`, as in `{allowed[0]}: {{name: X, {key}: ...}}`",
                )
        for index, pattern in enumerate(condition.get("matches", ())):
            plain = PLACEHOLDER.sub("x", pattern)
            problem = problem_in_regex(plain, in_a_value=True)
            if problem:
                yield (*place, "matches", index), problem
            elif place == ("that",):
                groups = max(groups, compile_regex(plain, groups=True).groups)
        for key in ("in", *REFERENCE_KEYS):
            if "$stdlib" in condition.get(key, ()):
                yield (*place, key), "`$stdlib` is a name only in an `imports` check"
        for key in ("name", "matches", "with", *REFERENCE_KEYS):
            values = condition.get(key, {})
            for text in values.values() if key == "with" else values:
                if isinstance(text, str) and (problem := _problem_in_text(text, key, place[0], groups)):
                    yield (*place, key), problem


def _problem_in_text(text: str, key: str, verb: str | int, groups: int) -> str | None:
    for name in PLACEHOLDER.findall(text):
        if verb == "that":
            return f"`{{{name}}}` stands for something of the subject, so it cannot help to pick the subjects"
        if name[0] == "$" and int(name[1]) > groups:
            return f"`{{{name}}}` needs a `matches` in `that` with that many groups"
    if key not in ("matches", "with") and re.search("[{}]", PLACEHOLDER.sub("", text.replace(UNIT, ""))):
        known = "{name}, {Name}, {owner}, {type}, {$1} and {@argument}"
        return f"`{text}`: the placeholders are {known}; put several names in a list"
    return None
