"""Keeps one comment on a GitHub pull request up to date, through the REST API."""

import json
import os
import re
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from adr_ledger import __version__
from adr_ledger.model.errors import AdrError

MAX_COMMENT_CHARACTERS = 65_536

_WORKFLOW_AUTHOR = "github-actions[bot]"
_MAX_PAGES = 100
_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 30
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class Forbidden(AdrError):
    """Raised when the token is valid but lacks the permission."""


class _NoRedirects(HTTPRedirectHandler):
    """Refuses redirects, on which urllib would pass the token on and turn a POST into a GET."""

    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


class _GitHubApi:
    """A client for one server and one token. Every failure is raised as an AdrError."""

    def __init__(self, url: str, token: str) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:
            parts = urlsplit("")
        is_local = parts.hostname in _LOOPBACK
        is_private = parts.scheme == "https" or (parts.scheme == "http" and is_local)
        if not parts.hostname or not is_private:
            raise AdrError("GITHUB_API_URL must be an https:// address, since it is sent the token")
        if not (token.isascii() and token.isprintable()):
            raise AdrError("GITHUB_TOKEN holds a character that no token has")
        self._url = url.rstrip("/")
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if is_local else None))
        self._headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": f"adr-ledger/{__version__}",
        }

    def call(self, method: str, path: str, body: object = None) -> Any:
        """Send one request, and return the JSON of the response."""
        data = None if body is None else json.dumps(body).encode()
        try:
            request = Request(self._url + path, data, self._headers, method=method)
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except HTTPError as error:
            raise _api_error(error, f"{method} {path}") from None
        except json.JSONDecodeError:
            raise AdrError(f"the answer to {method} {path} is not JSON; is GITHUB_API_URL right?") from None
        except (OSError, HTTPException, ValueError) as error:
            raise AdrError(f"GitHub could not be reached: {getattr(error, 'reason', error)}") from None

    def paginate(self, path: str) -> Iterator[Any]:
        """Yield every element of a list, through all its pages."""
        for page in range(1, _MAX_PAGES + 1):
            elements = self.call("GET", f"{path}?per_page={_PAGE_SIZE}&page={page}")
            if not isinstance(elements, list):
                raise AdrError(f"the answer to GET {path} is not a list; is GITHUB_API_URL right?")
            yield from elements
            if len(elements) < _PAGE_SIZE:
                return
        raise AdrError(f"{path} has more than {_MAX_PAGES} pages")


class PullRequest(NamedTuple):
    """A pull request on GitHub, with a client that may comment on it."""

    api: _GitHubApi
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
    hint = "in a workflow, pass `${{ github.token }}` in the step's `env`"
    return PullRequest(_GitHubApi(url, _required_variable("GITHUB_TOKEN", hint)), repository, number)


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


def _api_error(error: HTTPError, request_line: str) -> AdrError:
    try:
        with error:
            message = str(json.load(error)["message"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        message = error.reason
    # A spent rate limit is a 403 too.
    kind = Forbidden if error.code == 403 and "rate limit" not in message.lower() else AdrError
    return kind(f"GitHub answered {request_line} with {error.code}: {message}")


def _token_owner(api: _GitHubApi) -> str:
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
