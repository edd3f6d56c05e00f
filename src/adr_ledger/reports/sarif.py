"""SARIF 2.1.0, with what GitHub's code scanning needs beyond the schema."""

import json
from collections.abc import Iterable
from functools import cache
from urllib.parse import quote_from_bytes

from adr_ledger import __version__
from adr_ledger.formats.markdown import inline
from adr_ledger.formats.text import clipped, path_bytes, printable
from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.results import Run
from adr_ledger.reports.diagnostics import (
    EVIDENCE,
    LOOSENING,
    Diagnostic,
    Topic,
    diagnostics_of,
    fingerprints,
    topic_of,
)
from adr_ledger.reports.registry import View
from adr_ledger.reports.summary import headline_of

MAX_RESULTS = 25_000  # GitHub refuses a log with more
MAX_TEXT_CHARACTERS = 1024

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# In a message, brackets would make a link and braces a placeholder.
_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})


def render(run: Run, view: View) -> str:
    diagnostics = diagnostics_of(run, view)
    if len(diagnostics) > MAX_RESULTS and not view.in_full:
        diagnostics, rest = diagnostics[: MAX_RESULTS - 1], diagnostics[MAX_RESULTS - 1 :]
        message = f"{len(rest):,} more results start here and are left out; `--all` keeps them."
        diagnostics.append(rest[0]._replace(topic=EVIDENCE, label="cut short", message=message))
    topics = [topic_of(run, result) for result in run.results if result.constraint.active]
    by_id = {topic.id: topic for topic in (LOOSENING, EVIDENCE, *topics)}
    driver = {"name": "adr-ledger", "version": __version__, "rules": [_rule(t) for t in by_id.values()]}
    log_run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "exitCode": run.exit_status}],
        "results": list(_results(diagnostics, {name: index for index, name in enumerate(by_id)})),
        "properties": {
            "outcome": str(headline_of(run)),
            "directive": run.directive,
            "complete": run.complete,
            "summary": run.summary,
            "coverage": coverage_of(run)._asdict(),
            "witness": run.witness and run.witness.run,
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [log_run]}) + "\n"


def _rule(topic: Topic) -> dict[str, object]:
    facts = {"Rule": topic.rule, "Fix": topic.fix, "Decision": topic.decision}
    texts = {name: printable(text) for name, text in facts.items() if text}
    full = f"{texts['Rule']} ({texts['Decision']})" if topic.decision else texts["Rule"]
    return {
        "id": topic.id,
        "shortDescription": {"text": clipped(texts["Rule"], MAX_TEXT_CHARACTERS)},
        "fullDescription": {"text": clipped(full, MAX_TEXT_CHARACTERS)},
        "help": {
            "text": "\n".join(f"{name}: {text}" for name, text in texts.items()),
            "markdown": "\n\n".join(f"**{name}:** {inline(text)}" for name, text in texts.items()),
        },
    }


def _results(diagnostics: list[Diagnostic], rule_indexes: dict[str, int]) -> Iterable[dict[str, object]]:
    uri = cache(lambda path: quote_from_bytes(path_bytes(path)))
    for each, fingerprint in zip(diagnostics, fingerprints(diagnostics), strict=True):
        region = {"startLine": each.line}
        if each.column:
            region["startColumn"] = each.column
        if each.column and each.width:
            region["endColumn"] = each.column + each.width
        message = each.message if each.label == "violated" else f"{each.label}: {each.message}"
        location = {"artifactLocation": {"uri": uri(each.path), "uriBaseId": "%SRCROOT%"}, "region": region}
        yield {
            "ruleId": each.topic.id,
            "ruleIndex": rule_indexes[each.topic.id],
            "level": each.level,
            "message": {"text": clipped(printable(message), MAX_TEXT_CHARACTERS).translate(_ESCAPES)},
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"adrLedgerFinding/v1": fingerprint},
        }
