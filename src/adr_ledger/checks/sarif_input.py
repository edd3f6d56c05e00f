"""Findings from the SARIF log that a command printed."""

import json
import os
import posixpath
from typing import Any
from urllib.parse import unquote, urlsplit

from adr_ledger.checks.occurrences import place_of
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding


def findings_in(text: str, root: str) -> list[Finding]:
    """Raises ValueError if it is not a log of a run that succeeded."""
    try:
        runs = json.loads(text)["runs"]
        if not runs or any(
            i.get("executionSuccessful") is False for r in runs for i in r.get("invocations", ())
        ):
            raise ValueError("it holds no run that succeeded")
        found = [_finding(result, run, root) for run in runs for result in run["results"] if _counts(result)]
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is JSON, but not a list of runs with results") from None
    return sorted(found, key=place_of)


def _counts(result: dict[str, Any]) -> bool:
    suppressed = any(s.get("status", "accepted") == "accepted" for s in result.get("suppressions") or ())
    return result.get("kind", "fail") == "fail" and result.get("level") != "none" and not suppressed


def _finding(result: dict[str, Any], run: dict[str, Any], root: str) -> Finding:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    artifact, region = place.get("artifactLocation", {}), place.get("region", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    message = " ".join(filter(None, [result.get("ruleId"), result["message"].get("text")])) or "a result"
    line, column = (_position(region.get(key)) for key in ("startLine", "startColumn"))
    return Finding(_path(artifact.get("uri", ""), root), line, column if line else None, message, message)


def _position(value: Any) -> int | None:
    return value if type(value) is int and 0 < value < 2**31 else None


def _path(uri: str, root: str) -> str:
    path = unquote(urlsplit(uri).path if uri.startswith("file:") else uri)
    if uri.startswith("file:") or os.path.isabs(path):
        path = os.path.relpath(path.lstrip("/") if os.name == "nt" else path, root)
    path = posixpath.normpath(path.replace(os.sep, "/"))
    return WHOLE_SCOPE if path.split("/")[0] == ".." else path
