"""Keeping one comment on a pull request up to date."""

import json
import os
import re
from typing import NamedTuple

from adr_ledger.model.errors import AdrError
from adr_ledger.system.github_api import Forbidden, GitHubApi

MAX_COMMENT_CHARACTERS = 65_536

_WORKFLOW_AUTHOR = "github-actions[bot]"


class PullRequest(NamedTuple):
    """A pull request on GitHub, with a client that may comment on it."""

    api: GitHubApi
    repository: str
    number: int


def find_pull_request(number: int | None) -> PullRequest | None:
    """Return the pull request with this number, or else the one that started the job, if one did."""
    url, repository = _required_variable("GITHUB_API_URL"), _required_variable("GITHUB_REPOSITORY")
    if not re.fullmatch(r"[\w-]+/[\w.-]+", repository, re.ASCII):
        raise AdrError(f"GITHUB_REPOSITORY is `{repository}`; expected OWNER/NAME")
    if not number:
        event_path = _required_variable("GITHUB_EVENT_PATH", "name the pull request with --pull-request")
        number = _pull_request_number(event_path)
    if number is None:
        return None
    token = _required_variable(
        "GITHUB_TOKEN", "in a workflow, pass `${{ github.token }}` in the step's `env`"
    )
    return PullRequest(GitHubApi(url, token), repository, number)


def post_comment(pull_request: PullRequest, report: str, name: str, author: str | None) -> str:
    """Post the report, or update our earlier comment, and return `posted`, `updated` or `unchanged`.

    Raises Forbidden for a read-only token.
    """
    # The name is quoted so that no `-->` in it can end the marker.
    marker = "<!-- adr-ledger " + json.dumps(name).replace(">", "\\u003e") + " -->"
    body = f"{marker}\n{report.strip()}"
    if not report.strip():
        raise AdrError("the report is empty, so there is nothing to post")
    if len(body) > MAX_COMMENT_CHARACTERS:
        raise AdrError(
            f"a comment takes {MAX_COMMENT_CHARACTERS:,} characters; `--format markdown` always fits"
        )
    api, issues = pull_request.api, f"/repos/{pull_request.repository}/issues"
    comments = f"{issues}/{pull_request.number}/comments"
    author = (author or _token_owner(api)).lower()
    for comment in api.paginate(comments):
        if not _text_field(comment, "body").startswith(marker):
            continue
        if _text_field(comment.get("user"), "login").lower() != author:  # anyone can paste the marker
            continue
        if comment["body"] == body:
            return "unchanged"
        api.call("PATCH", f"{issues}/comments/{_text_field(comment, 'id')}", {"body": body})
        return "updated"
    api.call("POST", comments, {"body": body})
    return "posted"


def _token_owner(api: GitHubApi) -> str:
    try:
        return _text_field(api.call("GET", "/user"), "login")
    except Forbidden:  # a workflow's own token may not ask who it is
        return _WORKFLOW_AUTHOR


def _text_field(record: object, key: str) -> str:
    """Return a field of a JSON object as text, which is empty if the field or the object is missing."""
    return str(record.get(key) or "") if isinstance(record, dict) else ""


def _required_variable(name: str, hint: str = "GitHub Actions sets it, and elsewhere you must") -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise AdrError(f"{name} is not set; {hint}")


def _pull_request_number(event_path: str) -> int | None:
    try:
        with open(event_path, "rb") as stream:
            pull_request = json.load(stream).get("pull_request")
        return int(pull_request["number"]) if pull_request else None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise AdrError(f"{event_path} is not an event of GitHub Actions") from None
