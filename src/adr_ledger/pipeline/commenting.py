"""Keeping one comment on a pull request up to date."""

import json
import os
import re
from typing import Any, NamedTuple

from adr_ledger.model.errors import AdrError
from adr_ledger.system.github_api import Api, Forbidden

MAX_COMMENT_CHARACTERS = 65_536

_WORKFLOW_AUTHOR = "github-actions[bot]"


class Thread(NamedTuple):
    api: Api
    repository: str
    number: int


def thread_of(number: int | None) -> Thread | None:
    """The pull request that was named, or else the one that started this job, if one did."""
    url, repository = _variable("GITHUB_API_URL"), _variable("GITHUB_REPOSITORY")
    if not re.fullmatch(r"[\w-]+/[\w.-]+", repository, re.ASCII):
        raise AdrError(f"GITHUB_REPOSITORY is `{repository}`; expected OWNER/NAME")
    number = number or _number_in(_variable("GITHUB_EVENT_PATH", "name the pull request with --pull-request"))
    if number is None:
        return None
    token = _variable("GITHUB_TOKEN", "in a workflow, pass `${{ github.token }}` in the step's `env`")
    return Thread(Api(url, token), repository, number)


def post(thread: Thread, report: str, name: str, author: str | None) -> str:
    """Says what was done: `posted`, `updated` or `unchanged`. Raises Forbidden for a read-only token."""
    # The name is quoted so that no `-->` in it can end the marker.
    marker = "<!-- adr-ledger " + json.dumps(name).replace(">", "\\u003e") + " -->"
    body = f"{marker}\n{report.strip()}"
    if not report.strip():
        raise AdrError("the report is empty, so there is nothing to post")
    if len(body) > MAX_COMMENT_CHARACTERS:
        raise AdrError(
            f"a comment takes {MAX_COMMENT_CHARACTERS:,} characters; `--format markdown` always fits"
        )
    api, issues = thread.api, f"/repos/{thread.repository}/issues"
    comments = f"{issues}/{thread.number}/comments"
    author = (author or _token_owner(api)).lower()
    # Anyone can paste the marker, so the author must match too.
    ours = (c for c in api.each(comments) if _field(c, "body").startswith(marker) and _login(c) == author)
    if (comment := next(ours, None)) is None:
        api.call("POST", comments, {"body": body})
        return "posted"
    if comment["body"] == body:
        return "unchanged"
    api.call("PATCH", f"{issues}/comments/{_field(comment, 'id')}", {"body": body})
    return "updated"


def _token_owner(api: Api) -> str:
    try:
        return _field(api.call("GET", "/user"), "login")
    except Forbidden:  # a workflow's own token may not ask who it is
        return _WORKFLOW_AUTHOR


def _login(comment: dict[str, Any]) -> str:
    return _field(comment.get("user"), "login").lower()


def _field(record: Any, key: str) -> str:
    return str(record.get(key) or "") if isinstance(record, dict) else ""


def _variable(name: str, hint: str = "GitHub Actions sets it, and elsewhere you must") -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise AdrError(f"{name} is not set; {hint}")


def _number_in(event_path: str) -> int | None:
    try:
        with open(event_path, "rb") as stream:
            pull_request = json.load(stream).get("pull_request")
        return int(pull_request["number"]) if pull_request else None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise AdrError(f"{event_path} is not an event of GitHub Actions") from None
