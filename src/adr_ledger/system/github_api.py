"""Requests to GitHub's REST API. The token goes to the address that was given, and to no other."""

import json
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from adr_ledger import __version__
from adr_ledger.model.errors import AdrError

MAX_PAGES = 100

_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 30
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class Forbidden(AdrError):
    """Raised when the token is valid but lacks the permission."""


class _NoRedirects(HTTPRedirectHandler):
    """Refuses redirects, on which urllib would pass the token on and turn a POST into a GET."""

    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


class GitHubApi:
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
        for page in range(1, MAX_PAGES + 1):
            elements = self.call("GET", f"{path}?per_page={_PAGE_SIZE}&page={page}")
            if not isinstance(elements, list):
                raise AdrError(f"the answer to GET {path} is not a list; is GITHUB_API_URL right?")
            yield from elements
            if len(elements) < _PAGE_SIZE:
                return
        raise AdrError(f"{path} has more than {MAX_PAGES} pages")


def _api_error(error: HTTPError, request_line: str) -> AdrError:
    try:
        with error:
            message = str(json.load(error)["message"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        message = error.reason
    # A spent rate limit is a 403 too.
    kind = Forbidden if error.code == 403 and "rate limit" not in message.lower() else AdrError
    return kind(f"GitHub answered {request_line} with {error.code}: {message}")
