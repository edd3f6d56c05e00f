"""`adr validate`, and `adr comment`, which posts its report."""

import os
import re
from typing import BinaryIO

import click

from adr_ledger.cli.options import (
    in_full_option,
    one_of,
    root_option,
    signing_key_option,
    timestamp_option,
    witness_dir_option,
)
from adr_ledger.cli.output import emit, progress_line, say, terminal_width, wants_colour
from adr_ledger.formats.text import decode
from adr_ledger.model.ledger import STAGES
from adr_ledger.repo.files import write_atomically
from adr_ledger.reports.registry import FORMATS
from adr_ledger.run.project import open_project


def _parse_shard(value: str) -> tuple[int, int]:
    given = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", value)
    if not given or not 1 <= int(given[1]) <= int(given[2]):
        raise click.BadParameter("expected a shard and how many there are, such as 1/4")
    return int(given[1]), int(given[2])


def _parse_outputs(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, str]]:
    """Return the format and the file of each `--output`."""
    outputs = []
    for value in values:
        name, _, file = value.partition("=")
        if name.lower() not in FORMATS or not file:
            raise click.BadParameter(f"expected FORMAT=FILE, where FORMAT is one of {', '.join(FORMATS)}")
        if file == "-" or os.path.isdir(file):
            raise click.BadParameter(f"`{file}` is not a file; --format says what goes to standard output")
        outputs.append((name.lower(), file))
    if len({os.path.abspath(file) for _, file in outputs}) < len(outputs):
        raise click.BadParameter("two reports cannot go to one file")
    return outputs


@click.command("validate")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--only", multiple=True, metavar="NAME", help="Run only this constraint, decision or tag.")
@click.option("--changed", is_flag=True, help="Run only what the changed files could affect.")
@click.option("--stage", type=one_of(STAGES), help="Run only this stage's constraints.")
@click.option("--shard", metavar="N/M", type=_parse_shard, help="Run only the Nth of M parts.")
@click.option("--skip-commands", is_flag=True, help="Run only the built-in checks.")
@click.option(
    "--base",
    metavar="REF",
    help="Also show what was loosened, broken and fixed since the merge base with REF.",
)
@click.option("--rev", metavar="COMMIT", help="Judge a commit, straight from git. Commands are skipped.")
@click.option("--staged", is_flag=True, help="Judge the index, straight from git. Commands are skipped.")
@click.option(
    "--format", "format_name", type=one_of(FORMATS), default="text", help="The report on standard output."
)
@click.option(
    "--output",
    "outputs",
    multiple=True,
    metavar="FORMAT=FILE",
    callback=_parse_outputs,
    help="Also write a report to a file.",
)
@in_full_option
@click.option("--fresh", is_flag=True, help="Use no cache, and always write a new witness.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="How many commands may run at once.")
@signing_key_option
@timestamp_option
@click.option("--require-signature", is_flag=True, help="Fail rather than leave the run unsigned.")
@witness_dir_option
@root_option
def validate_command(
    paths: tuple[str, ...],
    only: tuple[str, ...],
    changed: bool,
    stage: str | None,
    shard: tuple[int, int] | None,
    skip_commands: bool,
    base: str | None,
    rev: str | None,
    staged: bool,
    format_name: str,
    outputs: list[tuple[str, str]],
    in_full: bool,
    fresh: bool,
    jobs: int | None,
    key_file: str | None,
    timestamp_url: str | None,
    require_signature: bool,
    witness_dir: str | None,
    root: str | None,
) -> int:
    """Run the checks, report the verdicts and coverage, and record them in a witness.

    With PATHS, it runs only the constraints that those files could affect, each over its whole scope.

    \b
    Exit 0: no constraint fails the run.
    Exit 1: a hard constraint is violated, or was loosened with no record.
    Exit 2: the ledger or the command line is wrong.
    Exit 3: a hard constraint examined nothing or could not be checked, or no constraint has a check.
    """
    if rev is not None and staged:
        raise click.UsageError("--rev and --staged each say what to judge; give one")
    project = open_project(root, rev=rev, staged=staged, fresh=fresh)
    project.tree.start_listing()  # git works while the rest is loaded
    from adr_ledger.pipeline import signing_for, validate, witness
    from adr_ledger.query.report import report
    from adr_ledger.run.selection import Selection, path_in_project
    from adr_ledger.witness import store

    signing = signing_for(key_file, required=require_signature, timestamp_url=timestamp_url)
    has_explicit_key = signing.explicit is not None
    if has_explicit_key:  # what such a key signs must not rest on a cache that anyone could have written
        project = project.uncached()
    chosen_paths = tuple(path_in_project(project.root, path) for path in paths)
    selection = Selection(chosen_paths, only, changed, stage, shard, skip_commands)
    with progress_line() as progress:
        run = validate(
            project, selection, base=base, holds_explicit_key=has_explicit_key, jobs=jobs, progress=progress
        )
    run = witness(run, project.root, signing, witness_dir)
    if not witness_dir:
        run = store.prune_after_run(run, project.root)
    for name, file in outputs:
        _write_report(file, report(project, run, name, in_full=in_full))
    emit(report(project, run, format_name, colour=wants_colour(), in_full=in_full, width=terminal_width()))
    return run.exit_status


def _write_report(file: str, text: str) -> None:
    """Write a report to a file. A pipe, a device or a link such as /dev/stdout is not replaced."""
    data = text.encode(errors="backslashreplace")
    is_special = os.path.exists(file) and not os.path.isfile(file)
    if is_special or os.path.abspath(file).startswith(("/dev/", "/proc/")):
        with open(file, "ab") as stream:
            stream.write(data)
    else:
        write_atomically(file, data, durable=False)


@click.command("comment")
@click.argument("report", type=click.File("rb"))
@click.option(
    "--pull-request",
    "number",
    type=click.IntRange(1),
    metavar="N",
    help="The pull request, if not the job's own.",
)
@click.option("--name", default="", metavar="NAME", help="A name that keeps several ledgers' comments apart.")
@click.option("--author", metavar="LOGIN", help="Who a GitHub App's token posts as, such as `my-app[bot]`.")
def comment_command(report: BinaryIO, number: int | None, name: str, author: str | None) -> None:
    """Post a Markdown report on the pull request, or update the comment posted before.

    REPORT is a file from `adr validate --output markdown=FILE`, or `-` for standard input.
    It reads GITHUB_TOKEN, GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_EVENT_PATH.

    A job that has no pull request, or only a read-only token, posts nothing and exits 0.
    """
    from adr_ledger.repo.github import MAX_COMMENT_CHARACTERS, Forbidden, find_pull_request, post_comment

    # No encoding takes more than four bytes for a character, so a report cut here is still too long.
    text = decode(report.read(4 * MAX_COMMENT_CHARACTERS + 4))
    pull_request = find_pull_request(number)
    if pull_request is None:
        say("No comment: no pull request started this job.")
        return
    try:
        outcome = post_comment(pull_request, text, name, author)
        say(f"The comment on pull request {pull_request.number} is {outcome}.")
    except Forbidden as refusal:
        say(
            f"No comment: {refusal}.",
            "The token of a fork's or Dependabot's pull request is read-only. "
            "Any other job needs `permissions: pull-requests: write`.",
        )
