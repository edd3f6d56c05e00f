"""A comment inside an expression, such as `run(  # noqa`, is a node that no pattern allows for."""

from typing import TYPE_CHECKING

from adr_ledger.checks.syntax import nodes

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Where a grammar has other kinds than `comment`. Asking ast-grep for a kind that it lacks is slow.
_COMMENT_KINDS = {
    "dart": ("comment", "block_comment"),
    "java": ("line_comment", "block_comment"),
    "kotlin": ("line_comment", "multiline_comment"),
    "markdown": (),
    "rust": ("line_comment", "block_comment"),
    "scala": ("comment", "block_comment"),
    "swift": ("comment", "multiline_comment"),
}
# How the kinds of the nodes that hold statements end.
_BLOCK_KINDS = ("block", "body", "declaration_list", "statement_list", "compound_statement")


def comment_kinds(dialect: str) -> tuple[str, ...]:
    return _COMMENT_KINDS.get(dialect, ("comment",))


def inner_comments(root: "SgNode", dialect: str) -> list["SgNode"]:
    """Return the comments that stand inside a statement, and not between two."""
    kinds = comment_kinds(dialect)
    if not kinds:
        return []
    return [node for node in nodes(root, kinds) if _is_within_a_statement(node.parent())]


def code_around(comments: list["SgNode"]) -> bytes:
    """Return all the text that a pattern with no block in it could match across one of these comments."""
    statements = {}
    for comment in comments:
        node = comment.parent()
        # Such a pattern has no node with a block for a child, as a `def` with a comment after its colon is.
        if node and not any(child.kind().endswith(_BLOCK_KINDS) for child in node.children()):
            while (parent := node.parent()) and _is_within_a_statement(parent):
                node = parent
            statements[node.range().start.index] = node
    return "\n".join(node.text() for node in statements.values()).encode()


def _is_within_a_statement(node: "SgNode | None") -> bool:
    return bool(node and node.parent() and not node.kind().endswith(_BLOCK_KINDS))
