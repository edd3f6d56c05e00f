"""What conditions are asked of, the answers that they give, and how a name in the ledger is matched."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from adr_ledger.source.table.symbols import Symbol, Type


class Thing(NamedTuple):
    """A declaration, or what a declaration refers to. One from outside the project has no symbol."""

    name: str  # the simple one; a constructor has none
    symbol: Symbol | None
    type: Type | None = None  # the type that it is, or that has it as a member
    member: str = ""
    arguments: str | None = None  # of an annotation, as they are written

    @classmethod
    def declared(cls, symbol: Symbol) -> "Thing":
        return cls("" if symbol.kind == "constructor" else symbol.name, symbol)

    @classmethod
    def of_type(cls, found: Type, arguments: str | None = None) -> "Thing":
        return cls(
            found.symbol.name if found.symbol else simple_name(found.name), found.symbol, found, "", arguments
        )


def is_anonymous(symbol: Symbol) -> bool:
    return symbol.kind == "class" and not symbol.name


class Doubt(NamedTuple):
    """The answer when the source does not tell whether a condition holds."""

    reason: str
    remedy: str = ""
    supertype: str = ""  # the type that the check's `supertypes` would have to list


Truth = bool | Doubt


def any_of(answers: Iterable[Truth]) -> Truth:
    """Return True if one answer is, and otherwise the first doubt or False."""
    result: Truth = False
    for answer in answers:
        if answer is True:
            return True
        if result is False:
            result = answer
    return result


def all_of(answers: Iterable[Truth]) -> Truth:
    """Return False if one answer is, and otherwise the first doubt or True."""
    result: Truth = True
    for answer in answers:
        if answer is False:
            return False
        if result is True:
            result = answer
    return result


def negated(answer: Truth) -> Truth:
    return not answer if isinstance(answer, bool) else answer


def dotted(name: str) -> str:
    """Return a full name with dots between all its segments, whatever its language puts there."""
    return name.replace("::", ".").replace("/", ".")


def simple_name(name: str) -> str:
    return dotted(name).rpartition(".")[2]


def loose(name: str) -> str:
    """Return a name without letter case and the marks between its words."""
    return re.sub(r"[-_ #]", "", name).casefold()


def fits_glob(text: str, glob: str) -> bool:
    """Return whether a text fits a glob in which `*` is any text and `?` any character."""
    if "*" not in glob and "?" not in glob:  # a placeholder gives each subject a name of its own to compile
        return text == glob
    return _glob_regex(glob).fullmatch(text) is not None


@lru_cache(maxsize=4096)
def _glob_regex(glob: str) -> re.Pattern[str]:
    return re.compile(
        ".*".join(re.escape(part).replace(r"\?", ".") for part in re.split(r"\*+", glob)), re.DOTALL
    )


@lru_cache(maxsize=4096)
def name_regex(name: str, *, covers: bool = False) -> re.Pattern[str]:
    """Compile a simple or full name, to be matched against the whole of a dotted full name.

    A name that starts with a type, as `Logger.warn` does, may leave out the module. With `covers`, the name
    also stands for all that is inside what it names.
    """
    segments = dotted(name).split(".")
    regex = "".join(
        r"(?:[^.]+\.)*" if segment == "**" else "[^.]*".join(map(re.escape, segment.split("*"))) + r"\."
        for segment in segments
    )
    starts_with_type = segments[0].lstrip("*")[:1].isupper()
    if starts_with_type or (len(segments) == 1 and not covers):
        regex = r"(?:[^.]*\.)*" + regex
    return re.compile(regex + (".*" if covers else ""))


def has_name(full_name: str, name: str, *, covers: bool = False) -> bool:
    """Return whether a name in the ledger fits a full name."""
    return name_regex(name, covers=covers).fullmatch(dotted(full_name) + ".") is not None


_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_ARGUMENT_TOKEN = re.compile(_STRING + r"""|[^"',()\[\]{}]+|.""", re.DOTALL)
_NAMED_ARGUMENT = re.compile(r"(\w+)\s*(?:=(?![=>])|:(?!:))\s*(.*)", re.DOTALL)


def arguments_in(text: str, comment: str) -> dict[str, str]:
    """Return an annotation's arguments by name or by position from 1. The first is also `value`.

    `comment` is the regular expression for a comment in its language.
    """
    text = re.sub(f"(?s)({_STRING})|{comment}", lambda found: found[1] or " ", text).strip()
    if re.match(r"\{\s*\w+\s*:", text) and text.endswith("}"):  # a decorator's object of options
        text = text[1:-1]
    pieces, depth = [""], 0
    for token in _ARGUMENT_TOKEN.findall(text):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    found = {}
    for position, piece in enumerate(filter(None, map(str.strip, pieces)), 1):
        named = _NAMED_ARGUMENT.fullmatch(piece)
        found[named[1] if named else str(position)] = named[2] if named else piece
    if first := found.get("1", found.get("value")):
        return {"1": first, "value": first} | found
    return found


def string_in(argument: str) -> str | None:
    """Return the text of an argument that is one string, without its quotes."""
    quoted = re.fullmatch(r"""[@r]?(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')""", argument, re.DOTALL)
    return (quoted[1] or quoted[2] or "") if quoted else None
