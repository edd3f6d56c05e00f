"""Patterns for HCL blocks with `$$$` in their bodies, where that grammar allows no bare name."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from adr_ledger.source.syntax import has_syntax_error, parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_ANY_ITEMS = re.compile(r"(?:(?<=\{)|^)[ \t]*\$\$\$\w*[ \t]*(?=\}|$)", re.MULTILINE)
_SIGIL = "µ"


@lru_cache(maxsize=1024)
def open_block_rule(pattern: str) -> dict[str, Any] | None:
    """Return the rule for a block that holds at least the pattern's items, in any order.

    Return None for any other pattern.
    """
    text, count = _ANY_ITEMS.subn("\n", pattern)
    root = parse(re.sub(r"\$(?=[A-Z_$])|(?<=\$\$)\$", _SIGIL, text) + "\n", "hcl")
    block = root.find(kind="block")
    if not count or not block or has_syntax_error(root) or block.text() != root.text().strip():
        return None
    return _block_rule(block)


def _block_rule(block: "SgNode") -> dict[str, Any]:
    parts: list[dict[str, Any]] = []
    for position, child in enumerate(block.named_children(), 1):
        text = child.text()
        if child.kind() == "body":
            items = [_item_rule(item) for item in child.named_children() if item.kind() != "comment"]
            parts += [{"has": {"kind": "body", "has": item}} for item in items]
        elif text.startswith(_SIGIL):
            label = {"pattern": text.replace(_SIGIL, "$"), "not": {"kind": "block_start"}}
            parts.append({"has": {"nthChild": position, **label}})
        elif child.kind() in ("identifier", "string_lit"):  # a label means the same with or without quotes
            name = re.escape(text.strip('"')).replace("\\ ", " ")
            parts.append({"has": {"nthChild": position, "regex": f'^"?{name}"?$'}})
    return {"kind": "block", "all": parts}


def _item_rule(item: "SgNode") -> dict[str, Any]:
    if item.kind() == "block":
        return _block_rule(item)
    return {"pattern": {"context": item.text().replace(_SIGIL, "$"), "selector": "attribute"}}
