"""`adr audit`: whether each control held through a period."""

import os
import shlex
from functools import partial

import click

from adr_ledger.audit.fleet import PolicySource, audit_each, with_policies_checked
from adr_ledger.audit.period import audit_repository, unmatched
from adr_ledger.cli.options import (
    in_full_option,
    one_of,
    root_option,
    timestamp_cert_option,
    trust_file_option,
    trusted_key_option,
)
from adr_ledger.cli.output import emit, progress_line, terminal_width, wants_colour
from adr_ledger.formats.dates import parse_date
from adr_ledger.model.audit import PeriodAudit, Question
from adr_ledger.model.globs import nfc
from adr_ledger.repo.folders import find_root
from adr_ledger.reports.audit import data, terminal
from adr_ledger.reports.style import Page
from adr_ledger.run.project import utc_now
from adr_ledger.run.trust import auditors_keys
from adr_ledger.witness.store import ARCHIVE_BRANCH
from adr_ledger.witness.timestamps import authorities_in
from adr_ledger.witness.verification import Requirements


@click.command("audit")
@click.argument("repositories", nargs=-1, type=click.Path(readable=False))
@trusted_key_option
@trust_file_option
@timestamp_cert_option
@click.option("--from", "since", type=parse_date, metavar="DATE", help="The period's first day, in UTC.")
@click.option("--to", "until", type=parse_date, metavar="DATE", help="The period's last day, in UTC.")
@click.option(
    "--commits",
    "span",
    default="HEAD",
    metavar="A..B",
    help="Audit the first-parent commits after A, up to B, or all of one branch.",
)
@click.option(
    "--control",
    "controls",
    multiple=True,
    metavar="ID",
    help="Audit only the constraints that serve this control.",
)
@click.option("--only", multiple=True, metavar="ID", help="Audit only this constraint.")
@click.option("--recheck", is_flag=True, help="Also run the built-in checks again, on each commit.")
@click.option(
    "--policy",
    "policy_paths",
    multiple=True,
    metavar="[NAME=]PATH",
    help="Require this policy, and check each copy's digest against it.",
)
@click.option("--project", metavar="NAME", help="Take the runs of the project with this name.")
@click.option(
    "--branch",
    default=ARCHIVE_BRANCH,
    show_default=True,
    metavar="NAME",
    help="The branch where runs are archived.",
)
@click.option(
    "--format",
    "format_name",
    type=one_of(["text", "html", "csv", "json"]),
    default="text",
    help="The output format.",
)
@in_full_option
@root_option
@click.pass_context
def audit_command(
    ctx: click.Context,
    repositories: tuple[str, ...],
    key_files: tuple[str, ...],
    trust_files: tuple[str, ...],
    certificate_files: tuple[str, ...],
    since: str | None,
    until: str | None,
    span: str,
    controls: tuple[str, ...],
    only: tuple[str, ...],
    recheck: bool,
    policy_paths: tuple[str, ...],
    project: str | None,
    branch: str,
    format_name: str,
    in_full: bool,
    root: str | None,
) -> int:
    """Show whether each control held through a period, and who allowed each exception.

    REPOSITORIES are clones, projects' folders in clones, or bare mirrors; with none, this project. It
    verifies each commit's signed runs as `adr verify` does, and never runs a constraint's command.
    Over several, it also shows them side by side: their rules, versions of policies and waivers.

    \b
    Exit 0: every chosen constraint held at every commit since it was introduced.
    Exit 1: the evidence shows a failure, a lapse or a loosening with no record.
    Exit 2: the command line, a key or a trust file is wrong.
    Exit 4: a commit lacks reliable evidence, a repository cannot be read, or the choice matches nothing.
    """
    if since and until and since > until:
        raise click.UsageError(f"--from {since} is later than --to {until}")
    question = Question(span, since, until, tuple(map(nfc, controls)), tuple(map(nfc, only)), recheck)
    keys, trusted = auditors_keys(key_files, trust_files)
    required = Requirements(
        keys, utc_now(), project=project and nfc(project), authorities=authorities_in(certificate_files)
    )
    sources = list(map(PolicySource, policy_paths))
    chosen = list(dict.fromkeys(repositories or [os.path.relpath(find_root(root))]))
    with progress_line() as progress:
        audit_one = partial(audit_repository, question=question, required=required, branch=branch)
        projects, releases = with_policies_checked(audit_each(chosen, audit_one, progress), sources)
    problems = list(unmatched(question, projects))
    audit = PeriodAudit(question, projects, problems, trusted, _command_line(ctx), required.now, releases)
    if format_name == "html":
        from adr_ledger.reports.audit import page  # the templates are slow to load

        emit(page.render(audit))
    elif format_name == "csv":
        emit(data.render_csv(audit))
    elif format_name == "json":
        emit(data.render_json(audit))
    else:
        emit(terminal.render(audit, Page(colour=wants_colour(), in_full=in_full, width=terminal_width())))
    return audit.exit_status


def _command_line(ctx: click.Context) -> str:
    """Return the command that was given, as a shell takes it."""
    words = ["adr", "audit"]
    for parameter in ctx.command.params:
        value = ctx.params.get(parameter.name or "")
        if not value or value == parameter.default:
            continue
        flag = parameter.opts[:1] if isinstance(parameter, click.Option) else []
        for each in value if isinstance(value, tuple) else [value]:
            words += flag if each is True else [*flag, each]
    return shlex.join(words)
