"""`adr new`."""

import shlex

import click

from adr_ledger.adopt.creating import new_constraint, new_decision
from adr_ledger.cli.ids import decision_ids
from adr_ledger.cli.opening import open_to_edit
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.formats.text import one_line

_ENTRY_KINDS = ("decision", "constraint", "tension")


@click.command("new")
@click.argument(
    "words",
    nargs=-1,
    metavar="[decision|constraint|tension] TEXT...",
    shell_complete=lambda ctx, param, typed: [kind for kind in _ENTRY_KINDS if kind.startswith(typed)],
)
@click.option("--id", "name", metavar="ID", help="In place of the next number, or a name made of the rule.")
@click.option(
    "--decision",
    metavar="ID",
    shell_complete=decision_ids,
    help="The decision that a constraint comes from; needless while only one is proposed.",
)
@click.option(
    "--supersedes", multiple=True, metavar="ID", shell_complete=decision_ids, help="A decision to replace."
)
@click.option(
    "--amends", multiple=True, metavar="ID", shell_complete=decision_ids, help="A decision to amend."
)
@root_option
def new_command(
    words: tuple[str, ...],
    name: str | None,
    decision: str | None,
    supersedes: tuple[str, ...],
    amends: tuple[str, ...],
    root: str | None,
) -> None:
    """Start a decision, a constraint or a tension from a commented template.

    TEXT is a decision's title, or a constraint's rule.

    \b
    adr new "The domain knows nothing of storage"
    adr new constraint "Domain code never imports infrastructure" --decision ADR-0001
    """
    kind = "decision"
    if words and words[0].lower() in _ENTRY_KINDS:
        kind, words = words[0].lower(), words[1:]
    # An argument that is not UTF-8 holds surrogates, which no file can.
    text = one_line(" ".join(words)).encode(errors="replace").decode()
    if not text:
        raise click.UsageError(f"give the {kind} a {'title' if kind == 'decision' else 'rule'}")
    if (kind == "decision" and decision is not None) or (kind != "decision" and (supersedes or amends)):
        raise click.UsageError("--decision is for constraints; --supersedes and --amends are for decisions")
    project = open_to_edit(root)
    if kind == "decision":
        created = new_decision(project, text, name, supersedes, amends)
        quoted = shlex.quote(created.id)
        say(
            f"Wrote {created.path}: {created.id} is proposed.",
            f"Next: `adr new constraint RULE --decision {quoted}`, then `adr accept {quoted}`.",
        )
        return
    created = new_constraint(project, kind, text, name, decision)
    source = f", from {created.decision.id} ({created.decision.status})" if created.decision else ""
    gate = "a check" if kind == "constraint" else "a measure"
    say(f"Wrote {created.path}: {created.id}{source}.", f"It is ungated until you give it {gate} there.")
