"""`adr comment`."""

from typing import BinaryIO

import click

from adr_ledger.cli.output import say
from adr_ledger.formats.text import decode
from adr_ledger.repo.github import MAX_COMMENT_CHARACTERS, Forbidden, find_pull_request, post_comment


@click.command("comment")
@click.argument("report", type=click.File("rb"))
@click.option(
    "--pull-request",
    "number",
    type=click.IntRange(1),
    metavar="N",
    help="If not the one that started the job.",
)
@click.option("--name", default="", metavar="NAME", help="Keeps several ledgers' comments apart.")
@click.option("--author", metavar="LOGIN", help="Who a GitHub App's token posts as, such as `my-app[bot]`.")
def comment_command(report: BinaryIO, number: int | None, name: str, author: str | None) -> None:
    """Post a Markdown report on the pull request, or update the comment posted before.

    REPORT is a file from `adr validate --output markdown=FILE`, or `-` for standard input.
    It reads GITHUB_TOKEN, GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_EVENT_PATH.

    A job that has no pull request, or only a read-only token, posts nothing and exits 0.
    """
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
