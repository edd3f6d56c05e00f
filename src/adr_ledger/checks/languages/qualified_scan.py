"""What the readers of Java and C# share: the dotted names in code, and the types that a file may mention."""

import re
from collections.abc import Collection, Iterator

from ast_grep_py import SgNode

from adr_ledger.checks.languages.places import Places
from adr_ledger.checks.languages.statements import Place
from adr_ledger.checks.syntax import nodes

NAME = r"[^\W\d][\w$]*+(?:\s*+\.\s*+@?[^\W\d][\w$]*+)*+"

_IN_CODE = re.compile(rf"(\.\s*+|(?<!global)::\s*+)?(?<![\w$])(global::)?({NAME})")
_AS_A_TYPE = re.compile(r"[?\[\]]*+\s*+(?:>|[^\W\d])")
_AFTER_NEW = re.compile(r"(?:\bnew\s+|<\s*)\Z")
_ASSIGNED = re.compile(r"\s*+=(?![=>])")


def squeezed(name: str) -> str:
    return "".join(name.split()).replace("@", "").removeprefix("global::")


def named(root: SgNode, kinds: Collection[str]) -> Iterator[tuple[SgNode, str]]:
    """The declarations of these kinds, each with its name."""
    for node in nodes(root, kinds):
        if name := node.field("name"):
            yield node, name.text().lstrip("@")


def names_in(
    text: str, code: str, variables: Collection[str]
) -> tuple[list[tuple[int, Place, str, bool]], dict[str, Place]]:
    """The first use of each dotted name, and of each word that may be a type.

    A dotted name comes with its offset, and whether it starts like one of the file's variables.
    """
    dotted: dict[str, tuple[int, Place, str, bool]] = {}
    mentions: dict[str, Place] = {}
    places = Places(text)
    for found in _IN_CODE.finditer(code):
        if found[1]:
            continue
        start, end = found.span(3)
        name = squeezed(found[3])
        head, dot, _ = name.partition(".")
        is_variable = head in variables and not found[2]
        if dot and (key := (found[2] or "") + name) not in dotted:
            dotted[key] = start, places.of(start, end), key, is_variable
        if head[0].isupper() and head not in mentions and not _ASSIGNED.match(code, start + len(head)):
            is_type = _AS_A_TYPE.match(code, start + len(head)) or _AFTER_NEW.search(
                code, max(0, start - 9), start
            )
            if is_type or not is_variable:
                mentions[head] = places.of(start, start + len(head))
    return list(dotted.values()), mentions
