"""A comment inside an expression, such as `run(  # noqa`, is a node that no pattern allows for."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from adr_ledger.checks.languages.parsing import nodes, span, without
from adr_ledger.checks.syntax import parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_COMMENTS = ("comment", "line_comment", "block_comment", "multiline_comment")
_OF_STATEMENTS = ("block", "body", "declaration_list", "statement_list", "compound_statement")


def without_inner_comments(text: str, root: "SgNode", dialect: str) -> str | None:
    """The text with spaces for such comments, if it has any."""
    kinds = _comment_kinds(dialect)
    inner = [span(node) for node in (nodes(root, kinds) if kinds else ()) if _is_inner(node)]
    return without(text, inner) if inner else None


def _is_inner(comment: "SgNode") -> bool:
    parent = comment.parent()
    return bool(parent and parent.parent() and not parent.kind().endswith(_OF_STATEMENTS))


@cache
def _comment_kinds(dialect: str) -> list[str]:
    kinds = []
    for kind in _COMMENTS:
        with suppress(RuntimeError):  # the grammar has no such kind
            parse("", dialect).find(kind=kind)
            kinds.append(kind)
    return kinds
