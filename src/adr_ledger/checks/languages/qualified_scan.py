"""What the scanners of Java and C# share: the dotted names in code, and the words that may be types."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from adr_ledger.checks.languages.places import PlaceFinder
from adr_ledger.checks.languages.statements import NAME_IN_CODE, SHADOWED_NAME, ImportPlace
from adr_ledger.checks.syntax import nodes

DOTTED_NAME = r"[^\W\d][\w$]*+(?:\s*+\.\s*+@?[^\W\d][\w$]*+)*+"

_NAME_USE = re.compile(
    rf"(?P<member>\.\s*+|(?<!global)::\s*+)?(?<![\w$])(?P<global>global::)?(?P<name>{DOTTED_NAME})"
)
_AFTER_A_TYPE = re.compile(r"[?\[\]]*+\s*+(?:>|[^\W\d])")
_BEFORE_A_TYPE = re.compile(r"(?:\bnew\s+|<\s*)\Z")
_ASSIGNMENT = re.compile(r"\s*+=(?![=>])")


class DottedName(NamedTuple):
    """The first use of a dotted name in code."""

    name: str
    offset: int
    place: ImportPlace
    form: int  # NAME_IN_CODE or SHADOWED_NAME


def plain_name(written: str) -> str:
    """Return a dotted name without white space, and without C#'s `@` and `global::`."""
    return "".join(written.split()).replace("@", "").removeprefix("global::")


def named_nodes(root: SgNode, kinds: Collection[str]) -> Iterator[tuple[SgNode, str]]:
    """Yield the declarations of these kinds, each with its name."""
    for node in nodes(root, kinds):
        if name := node.field("name"):
            yield node, name.text().lstrip("@")


def find_names(
    text: str, code: str, variables: Collection[str]
) -> tuple[list[DottedName], dict[str, ImportPlace]]:
    """Return the first use of each dotted name, and of each word that may be a type.

    `code` is the text with its comments, strings and imports blanked.
    """
    dotted: dict[str, DottedName] = {}
    mentions: dict[str, ImportPlace] = {}
    places = PlaceFinder(text)
    for use in _NAME_USE.finditer(code):
        if use["member"]:
            continue
        start, end = use.span("name")
        name = plain_name(use["name"])
        word, dot, _ = name.partition(".")
        is_variable = word in variables and not use["global"]
        if use["global"]:
            name = "global::" + name
        if dot and name not in dotted:
            form = SHADOWED_NAME if is_variable else NAME_IN_CODE
            dotted[name] = DottedName(name, start, places.find(start, end), form)
        word_end = start + len(word)
        if not word[0].isupper() or word in mentions or _ASSIGNMENT.match(code, word_end):
            continue
        if not is_variable or _is_used_as_type(code, start, word_end):
            mentions[word] = places.find(start, word_end)
    return list(dotted.values()), mentions


def _is_used_as_type(code: str, start: int, end: int) -> bool:
    return bool(_AFTER_A_TYPE.match(code, end) or _BEFORE_A_TYPE.search(code, max(0, start - 9), start))
