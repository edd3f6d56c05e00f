"""The findings in a SARIF log that a command printed."""

import os
import posixpath
from typing import Any
from urllib.parse import unquote, urlsplit

from adr_ledger.checks.base import place_of
from adr_ledger.formats.documents import decode_json
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding

_SarifObject = dict[str, Any]


def sarif_findings(text: str, root: str) -> list[Finding]:
    """Return the findings in a SARIF log. Raises ValueError unless it logs runs that all succeeded."""
    findings = []
    try:
        runs = decode_json(text)["runs"]
        invocations = (each for run in runs or () for each in run.get("invocations", ()))
        if not runs or any(each.get("executionSuccessful") is False for each in invocations):
            raise ValueError("it holds no run that succeeded")
        for run in runs:
            findings += [_sarif_finding(each, run, root) for each in run["results"] if _is_failure(each)]
    except (LookupError, TypeError, AttributeError):
        raise ValueError("it is JSON, but not a list of runs with results") from None
    return sorted(findings, key=place_of)


def _is_failure(result: _SarifObject) -> bool:
    """Return whether a result reports a failure that nobody has suppressed."""
    if any(each.get("status", "accepted") == "accepted" for each in result.get("suppressions") or ()):
        return False
    return result.get("kind", "fail") == "fail" and result.get("level") != "none"


def _sarif_finding(result: _SarifObject, run: _SarifObject, root: str) -> Finding:
    location = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    artifact = location.get("artifactLocation", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    region = location.get("region", {})
    line = _sarif_position(region.get("startLine"))
    column = _sarif_position(region.get("startColumn")) if line else None
    message = " ".join(filter(None, [result.get("ruleId"), result["message"].get("text")])) or "a result"
    return Finding(_sarif_path(_whole_uri(artifact, run), root), line, column, message, message)


def _whole_uri(artifact: _SarifObject, run: _SarifObject) -> str:
    """Return a location's URI, joined to those of its base ids. A base with no URI is the project's root."""
    uri: str = artifact.get("uri", "")
    bases = dict(run.get("originalUriBaseIds") or {})
    while uri and not urlsplit(uri).scheme and not uri.startswith("/"):
        artifact = bases.pop(artifact.get("uriBaseId"), None) or {}  # popped, so that a circle ends
        if not artifact.get("uri"):
            break
        uri = f"{artifact['uri'].removesuffix('/')}/{uri}"
    return uri


def _sarif_position(value: object) -> int | None:
    return value if type(value) is int and 0 < value < 2**31 else None


def _sarif_path(uri: str, root: str) -> str:
    """Return the path from the root that a URI names, or the whole scope if it is outside the project."""
    is_file_uri = uri.startswith("file:")
    path = unquote(urlsplit(uri).path if is_file_uri else uri)
    if is_file_uri or os.path.isabs(path):
        if os.name == "nt":
            path = path.lstrip("/")  # as in /C:/project
        path = os.path.relpath(path, root)
    path = posixpath.normpath(path.replace(os.sep, "/"))
    return WHOLE_SCOPE if path.split("/")[0] == ".." else path
