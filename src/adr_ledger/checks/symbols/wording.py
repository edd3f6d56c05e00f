"""Says in words why a condition holds of a subject, or why it does not."""

from collections.abc import Iterable, Iterator
from typing import Any

from adr_ledger.checks.symbols.conditions import Judge, used_thing
from adr_ledger.checks.symbols.spec import Condition
from adr_ledger.checks.symbols.things import Doubt, Thing, is_anonymous
from adr_ledger.source.names import join_dotted
from adr_ledger.source.table.model import CONTAINER_KINDS, NEW
from adr_ledger.source.table.symbols import Symbol

# What each key says of a thing if it holds, and if it does not.
_PHRASES = {
    "kind": ("is {}", "is not {}"),
    "visibility": ("is {}", "is not {}"),
    "is": ("is {}", "is not {}"),
    "name": ("is named {}", "is not named {}"),
    "matches": ("has a name that matches {}", "has a name that does not match {}"),
    "in": ("is in {}", "is not in {}"),
    "path": ("is in {}", "is not in {}"),
    "extends": ("extends {}", "does not extend {}"),
    "annotated": ("is annotated with {}", "is not annotated with {}"),
    "with": ("has the arguments {}", "lacks the arguments {}"),
    "type": ("has {} in its type", "does not have {} in its type"),
    "raw_type": ("has the type {}", "does not have the type {}"),
    "of": ("has the type argument {}", "lacks the type argument {}"),
    "parameters": ("has {}", "does not have {}"),
    "owner": ("belongs to {}", "does not belong to {}"),
    "has": ("has {}", "lacks {}"),
    "uses": ("uses {}", "does not use {}"),
}
_ADJECTIVES = {"package": "package-private", "annotation": "an annotation", "init": "init-only"}
_NOUNS = {"annotated": "annotation", "parameters": "parameter", "has": "member", "uses": "declaration"}


def title(symbol: Symbol) -> str:
    """Return a declaration's kind, and its name within its file."""
    if symbol.kind == "file":
        return "top-level code"
    names = [each.name for each in symbol.outwards() if each.kind not in CONTAINER_KINDS and each.name]
    if is_anonymous(symbol):
        return f"anonymous class in `{'.'.join(reversed(names))}`" if names else "anonymous class"
    if symbol.kind == "constructor" and len(names) > 1:
        return f"constructor of `{'.'.join(reversed(names[1:]))}`"
    return f"{symbol.kind} `{'.'.join(reversed(names))}`"


def sentence(judge: Judge, symbol: Symbol, that: Condition | None, condition: Condition) -> str:
    """Return a finding's message: what made the subject one, and what is wrong with it."""
    subject = judge.subject
    picked_by = {key: values for key, values in (that or {}).items() if key in ("extends", "annotated")}
    picked = [_fact(judge, key, values, subject) for key, values in picked_by.items()]
    reasons = list(dict.fromkeys(_reasons(judge, condition, subject)))
    # The title has said what kind of thing it is.
    kinds = [_phrase(None, "kind", [kind], holds=True) for kind in (symbol.kind, "type")]
    wrong = [each for each in reasons if each not in kinds and each not in picked] or reasons
    return f"{title(symbol)} {', and '.join(filter(None, map(' and '.join, (picked, wrong))))}"


def in_words(condition: Condition) -> str:
    """Return what a condition asks of any subject, such as "is a class and extends `Job`"."""
    return _described(None, condition)


def _reasons(judge: Judge, condition: Condition, thing: Thing, only: str = "") -> Iterator[str]:
    """Yield a phrase for each key that makes a condition hold or fail, or for `only` that one."""
    holds = judge.holds(condition, thing)
    for key, values in condition.items():
        if key == "loosely" or only not in ("", key) or judge.key_holds(condition, key, thing) is not holds:
            continue
        if key == "any" and not holds:  # the alternatives that it misses by least say what to do
            misses = [list(_reasons(judge, inner, thing)) for inner in values]
            fewest = min(filter(None, map(len, misses)), default=0)
            yield from (reason for each in misses if len(each) == fewest for reason in each)
        elif key in ("not", "any", "all"):
            for inner in values:
                if judge.holds(inner, thing) is (not holds if key == "not" else holds):
                    yield from _reasons(judge, inner, thing)
        elif holds:
            yield _fact(judge, key, values, thing)
        else:
            yield from _lacks(judge, key, values, thing)


def _fact(judge: Judge, key: str, values: Any, thing: Thing) -> str:
    """Return what a key that holds says, with the very thing that it found."""
    symbol = thing.symbol
    values = _filled(judge, key, values)
    if key in ("kind", "visibility", "is", "name", "in", "path"):
        values = [each for each in values if judge.key_holds({key: [each]}, key, thing) is True] or values
    elif key not in ("matches", "with"):
        for other in judge.related(key, thing):
            for value in values:
                if not isinstance(value, int) and judge.fits(key, other, value) is True:
                    fact = _PHRASES[key][0].format(_shown(key, other)) + _how(judge, key, symbol, other)
                    return fact + _why(judge, value, other)
    return _phrase(judge, key, values, holds=True)


def _why(judge: Judge, value: str | Condition, other: Thing) -> str:
    """Return a clause on how something meets a condition, beyond the kind and name that were shown."""
    if isinstance(value, str):
        return ""
    reasons = [
        reason
        for key in value
        if key not in ("kind", "name", "matches", "loosely", "in", "owner")
        for reason in _reasons(judge, value, other, only=key)
    ]
    return f", which {' and '.join(reasons)}" if reasons else ""


def _shown(key: str, other: Thing) -> str:
    if key in ("has", "parameters") and other.symbol:
        return f"the {other.symbol.kind} `{other.name}`" if other.name else "such a constructor"
    if key == "uses" and other.type:
        return f"`{join_dotted(other.type.name, '' if other.member == NEW else other.member)}`"
    return f"`{other.name}`"


def _how(judge: Judge, key: str, symbol: Symbol | None, other: Thing) -> str:
    if key == "uses" and symbol:
        return f" (line {next(line for use, line in judge.uses(symbol) if used_thing(use) == other)})"
    if key == "extends" and symbol:
        ancestors = judge.names.ancestors(Thing.declared(symbol))
        through = next(through for each, through in ancestors if each == other.type)
        if through and through is not symbol:
            return f" (through `{through.name}`)"
    return ""


def _lacks(judge: Judge, key: str, values: Any, thing: Thing) -> Iterator[str]:
    """Yield what a key that fails says."""
    owners = list(judge.related("owner", thing)) if key == "owner" else []
    if owners and len(values) == 1 and isinstance(values[0], dict):
        yield f"belongs to `{owners[0].name}`, which " + " and ".join(_reasons(judge, values[0], owners[0]))
    elif key == "visibility" and thing.symbol:
        wanted = _or(_value(judge, key, each) for each in values)
        yield f"is {_value(judge, key, judge.visibility(thing.symbol))} rather than {wanted}"
    else:
        yield _phrase(judge, key, _filled(judge, key, values), holds=False)


def _filled(judge: Judge | None, key: str, values: Any) -> Any:
    filled = judge.filled(key, values) if judge else values
    return values if isinstance(filled, Doubt) or "\\x00" in repr(filled) else filled


def _phrase(judge: Judge | None, key: str, values: Any, *, holds: bool) -> str:
    if key == "name" and len(values) == 1 and values[0].count("*") == 1 and "?" not in values[0]:
        start, _, end = values[0].partition("*")
        if bool(start) != bool(end):
            verb = ("starts with", "does not start with") if start else ("ends in", "does not end in")
            return f"has a name that {verb[not holds]} `{start or end}`"
    if key == "with":
        return _PHRASES[key][not holds].format(
            ", ".join(f"`{name} = {text}`" for name, text in values.items())
        )
    phrase = _PHRASES[key][not holds]
    if key == "raw_type" and isinstance(values[0], dict):  # a condition brings its own noun
        phrase = phrase.replace("the type ", "")
    return phrase.format(_or(_value(judge, key, each) for each in values))


def _value(judge: Judge | None, key: str, value: str | int | Condition) -> str:
    if isinstance(value, int):
        return f"{value} parameter{'' if value == 1 else 's'}"
    if isinstance(value, str):
        if key == "kind":
            return _with_article(value)
        return _ADJECTIVES.get(value, value) if key in ("visibility", "is") else f"`{value}`"
    noun = _or(value.get("kind") or [_NOUNS.get(key, "type")])
    rest = _described(judge, {each: values for each, values in value.items() if each != "kind"})
    return _with_article(f"{noun} that {rest}" if rest else noun)


def _described(judge: Judge | None, condition: Condition, *, holds: bool = True) -> str:
    """Return what a condition asks, or its opposite, without looking at any declaration."""
    phrases = []
    for key, values in condition.items():
        if key in ("not", "any", "all"):
            inner = [_described(judge, each, holds=holds != (key == "not")) for each in values]
            phrases.append((" or " if (key == "any") == holds else " and ").join(inner))
        elif key != "loosely":
            phrases.append(_phrase(judge, key, _filled(judge, key, values), holds=holds))
    return (" and " if holds else " or ").join(phrases)


def _or(words: Iterable[str]) -> str:
    return " or ".join(words)


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
