"""An ast-grep rule in words, for the messages of its findings."""

from typing import Any

from adr_ledger.formats.text import clipped, one_line

_MAX_PATTERN = 100
_MAX_ALTERNATIVES = 3
_MAX_DEPTH = 3  # deeper conditions make a sentence that nobody can follow; the ledger has them
# How a relation reads, and how it reads under `not`.
_RELATIONS = {
    "has": ("with", "without"),
    "inside": ("inside", "outside"),
    "follows": ("after", "not after"),
    "precedes": ("before", "not before"),
}

_Rule = dict[str, Any]


def in_words(pattern: str | _Rule) -> str:
    """Return what a pattern or a rule matches, such as "a call expression outside `try { $$$ }`"."""
    if isinstance(pattern, str):
        return _quoted(pattern)
    return _phrase(pattern.get("rule", pattern), 1)


def _phrase(rule: _Rule, depth: int) -> str:
    """Return what the rule is about, followed by its conditions."""
    parts = _conjuncts(rule)
    nouns = (_noun(part, key, depth) for key in ("pattern", "kind", "any", "matches") for part in parts)
    words = [next(filter(None, nouns), "code")]
    for part in parts:
        if "regex" in part:
            words.append(f"matching {_quoted(part['regex'])}")
    if depth < _MAX_DEPTH:
        words.append(", ".join(condition for part in parts for condition in _conditions(part, depth)))
    return " ".join(filter(None, words))


def _conjuncts(rule: _Rule) -> list[_Rule]:
    """Return the rule and, at any depth, those under its `all`."""
    return [rule, *(part for each in rule.get("all", ()) for part in _conjuncts(each))]


def _noun(rule: _Rule, key: str, depth: int) -> str:
    """Return what one key says that the rule is about, or "" if the rule lacks it."""
    if key not in rule:
        return ""
    value = rule[key]
    if key == "pattern":
        return _quoted(value if isinstance(value, str) else value["context"])
    if key == "kind":
        kind = value.replace("_", " ").strip()
        return f"an {kind}" if kind.startswith(tuple("aeio")) else f"a {kind}"
    if key == "matches":
        return f"what the rule calls {_quoted(value)}"
    options = list(dict.fromkeys(_phrase(option, depth) for option in value))
    if len(options) > _MAX_ALTERNATIVES + 1:
        options[_MAX_ALTERNATIVES:] = [f"{len(options) - _MAX_ALTERNATIVES} more forms"]
    return " or ".join(options)


def _conditions(rule: _Rule, depth: int) -> list[str]:
    """Return the rule's relations to other code, and what it excepts."""
    conditions = [
        f"{word} {_phrase(rule[key], depth + 1)}" for key, (word, _) in _RELATIONS.items() if key in rule
    ]
    if excepted := rule.get("not"):
        key = next(iter(excepted))
        if len(excepted) == 1 and key in _RELATIONS:
            conditions.append(f"{_RELATIONS[key][1]} {_phrase(excepted[key], depth + 1)}")
        else:
            conditions.append(f"other than {_phrase(excepted, depth + 1)}")
    return conditions


def _quoted(text: object) -> str:
    return f"`{clipped(one_line(str(text)), _MAX_PATTERN)}`"
