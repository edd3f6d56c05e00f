"""`adr backlog` for a terminal."""

from collections import Counter
from collections.abc import Sequence

from adr_ledger.formats.text import counted
from adr_ledger.model.backlog import BacklogItem
from adr_ledger.reports.style import Page

_INDENT = " " * 12


def render_backlog(items: Sequence[BacklogItem], notices: Sequence[str], *, colour: bool) -> str:
    """Return each item with its action and command, and then the totals."""
    page = Page(colour=colour)
    for item in items:
        since = f"since {item.since}" if item.since else "no date on record"
        page.add(("yellow", f"{item.kind:<12}"), ("bold", item.id), ("dim", f"  {since}"))
        page.add(_INDENT, item.what)
        page.add(_INDENT, item.action, ("dim", f" ({item.path}:{item.line})"))
        page.add(_INDENT, ("blue", f"$ {item.command}"))
        page.gap()
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(i.kind for i in items).most_common())
    page.add(("bold", f"{counted(len(items), 'item')}: {kinds}" if items else "The backlog is empty."))
    for notice in notices:
        page.add(("yellow", "note: "), notice)
    return page.text()
