"""The ids that a shell offers for an argument."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem

from adr_ledger.formats.text import one_line, printable
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import Ledger

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


def _id_completer(entries: Callable[[Ledger], Iterable[tuple[str, str]]]) -> Completer:
    """Return a completer that offers these ids of the ledger, each with its description."""

    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
        from adr_ledger.pipeline.project import open_project

        try:
            ledger = open_project(ctx.params.get("root")).ledger
        except (AdrError, OSError):
            return []
        return [
            CompletionItem(name, help=printable(one_line(description)))
            for name, description in entries(ledger)
            # bash puts a completion on the command line unquoted.
            if name.startswith(typed) and all(c.isalnum() or c in "-_./" for c in name)
        ]

    return complete


def _decision_titles(ledger: Ledger) -> list[tuple[str, str]]:
    return [(decision.id, decision.title) for decision in ledger.decisions.values()]


def _constraint_rules(ledger: Ledger) -> list[tuple[str, str]]:
    return [(constraint.id, constraint.rule) for constraint in ledger.constraints.values()]


decision_ids = _id_completer(_decision_titles)
any_ids = _id_completer(lambda ledger: _decision_titles(ledger) + _constraint_rules(ledger))
