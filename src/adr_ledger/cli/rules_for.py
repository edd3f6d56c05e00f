"""`adr for`, apart from its options: agents call it often, and loading click would double its time."""

from collections.abc import Sequence

from adr_ledger.agents.messages import render_rules
from adr_ledger.agents.rules import rules_for_paths
from adr_ledger.cli.output import emit, emit_json, wants_colour
from adr_ledger.model.errors import EXIT_OK
from adr_ledger.run.project import open_project


def print_rules(paths: Sequence[str], format_name: str = "text", root: str | None = None) -> int:
    """Print the rules for some paths, and return the exit status."""
    rules = rules_for_paths(open_project(root), paths)
    if format_name == "json":
        emit_json(rules)
    else:
        emit(render_rules(rules, colour=wants_colour()))
    return EXIT_OK
