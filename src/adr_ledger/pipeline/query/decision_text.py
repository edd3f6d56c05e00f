"""The prose that a decision keeps in a file of its own."""

from adr_ledger.formats.text import is_binary
from adr_ledger.model.ledger import Decision
from adr_ledger.tree.base import Tree


def document_text(tree: Tree, decision: Decision) -> str | None:
    """Return the text of a decision's document, or None unless it is a text file of the project."""
    # Asking the tree first keeps a link among its folders from being followed.
    if not decision.document or list(tree.stored_under(decision.document)) != [decision.document]:
        return None
    text = tree.text_or_none(decision.document)
    if text is None or is_binary(text):
        return None
    return text
