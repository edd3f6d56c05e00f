"""OSCAL assessment results: an observation for each constraint, and a finding for each control."""

import base64
import json
import re
import uuid
from collections.abc import Mapping

from adr_ledger import __version__
from adr_ledger.formats.markdown import inline
from adr_ledger.formats.text import one_line
from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.results import Result, Run
from adr_ledger.reports import phrases, summary
from adr_ledger.reports.registry import View
from adr_ledger.reports.summary import Tone, holds

_Object = dict[str, object]

_NAMESPACE = "urn:adr-ledger:oscal"
_WHOLE_RUN = "adr-ledger"  # stands for every constraint, so that none is lost for want of a control


def render(run: Run, view: View) -> str:
    active = [result for result in run.results if result.constraint.active]
    controls = _by_control(active)
    headline = summary.headline_of(run)
    loosened = {change.constraint for change in summary.ledger_changes(run) if change.stops}
    findings = [_control_finding(run, name, results, loosened) for name, results in controls.items()]
    whole = _finding(run, _WHOLE_RUN, "The run as a whole", str(headline), headline.tone, active)
    selection = {"include-controls": [{"control-id": name} for name in (*controls, _WHOLE_RUN)]}
    facts = {
        "directive": run.directive,
        "complete": str(run.complete).lower(),
        "commit": run.commit,
        "dirty": str(run.dirty).lower(),
        "witness": run.witness.run if run.witness else None,
    }
    result: _Object = {
        "uuid": _uuid(run, "result"),
        "title": inline(str(headline)),
        "description": inline(" ".join([*phrases.caveats(run), phrases.coverage(coverage_of(run))])),
        "start": run.time,
        "props": _props(facts),
        "reviewed-controls": {"control-selections": [selection]},
        "observations": [_observation(run, result) for result in active],
        "findings": [*findings, whole],
    }
    rules = "".join(f"{each.constraint.id}: {one_line(each.constraint.rule)}\n" for each in active)
    attachment = base64.b64encode(f"Ledger {run.ledger.digest}\n{rules}".encode(errors="replace")).decode()
    plan = {
        "uuid": _uuid(run, "plan"),
        "title": "The ledger of decisions and constraints",
        "description": "The ledger serves as the assessment plan: each constraint says what is checked.",
        "props": _props({"ledger": run.ledger.digest}),
        # OSCAL wants a resource to link to its content or hold it, and the ledger has no address.
        "base64": {"filename": "constraints.txt", "media-type": "text/plain", "value": attachment},
    }
    document = {
        "uuid": _uuid(run, "document"),
        "metadata": {
            "title": inline(f"Architecture constraints of {run.project}"),
            "last-modified": run.time,
            "version": run.commit or run.time,
            "oscal-version": "1.1.3",
            "props": _props({"tool": f"adr-ledger {__version__}"}),
        },
        "import-ap": {"href": f"#{plan['uuid']}"},
        "results": [_without_empty(result)],
        "back-matter": {"resources": [plan]},
    }
    return json.dumps({"assessment-results": document}, indent=2) + "\n"


def _by_control(results: list[Result]) -> dict[str, list[Result]]:
    """Group results by the controls that they serve. Letter case does not tell controls apart."""
    spellings: dict[str, str] = {}
    controls: dict[str, list[Result]] = {}
    for result in results:
        tokens = map(_control_id, result.constraint.controls)
        for name in dict.fromkeys(spellings.setdefault(token.lower(), token) for token in tokens):
            if name.lower() != _WHOLE_RUN:
                controls.setdefault(name, []).append(result)
    return controls


def _control_id(control: str) -> str:
    """Return a control's name as an OSCAL id, which starts with a letter and has no bracket or space.

    Catalogs write ac-2(1) as ac-2.1.
    """
    token = re.sub(r"[^\w.-]+", "-", re.sub(r" ?\((\w+)\)", r".\1", control))
    return token if token[0].isalpha() else "_" + token


def _control_finding(run: Run, control: str, results: list[Result], loosened: set[str | None]) -> _Object:
    """Return the finding for one control, which is met only if its constraints hold."""
    weakened = [result.constraint.id for result in results if result.constraint.id in loosened]
    parts = [f"{result.constraint.id}: {result.verdict}" for result in results]
    parts += [f"{name}: loosened with no record" for name in weakened]
    tone: Tone = "rectify"
    if weakened or any(result.directive == "stop" for result in results):
        tone = "stop"
    elif any(map(holds, results)) and all(holds(r) or r.verdict == "empty" for r in results):
        tone = "continue"
    return _finding(run, control, f"Control {control}", "; ".join(parts), tone, results)


def _finding(run: Run, target: str, title: str, text: str, tone: Tone, results: list[Result]) -> _Object:
    status = {
        "state": "satisfied" if tone == "continue" else "not-satisfied",
        "reason": {"continue": "pass", "stop": "fail"}.get(tone, "other"),
    }
    related = [{"observation-uuid": _uuid(run, "observation", r.constraint.id)} for r in results]
    finding: _Object = {
        "uuid": _uuid(run, "finding", target),
        "title": inline(title),
        "description": inline(text),
        "target": {"type": "objective-id", "target-id": target, "status": status},
        "related-observations": related,
    }
    return _without_empty(finding)


def _observation(run: Run, result: Result) -> _Object:
    constraint = result.constraint
    facts: dict[str, str | None]
    facts = {"constraint": constraint.id, "decision": constraint.decision, "verdict": result.verdict}
    facts |= {"directive": result.directive, "basis": result.basis, "claim": result.claim}
    if not constraint.gates or result.verdict == "skipped":
        method = "UNKNOWN"
    elif result.basis == "attested":
        method = "EXAMINE"
    else:
        method = "TEST"
    return {
        "uuid": _uuid(run, "observation", constraint.id),
        "title": inline(f"{constraint.id}: {result.verdict}"),
        "description": inline(one_line(constraint.rule)),
        "props": _props(facts),
        "methods": [method],
        "collected": run.time,
        "remarks": inline(phrases.explanation(result)),
    }


def _props(facts: Mapping[str, str | None]) -> list[dict[str, str]]:
    return [{"name": name, "ns": _NAMESPACE, "value": value} for name, value in facts.items() if value]


def _uuid(run: Run, *names: str) -> str:
    """Return a UUID that is the same each time that this run is rendered."""
    source = run.witness.run if run.witness else run.ledger.digest
    return str(uuid.uuid5(uuid.NAMESPACE_URL, ":".join([_NAMESPACE, source, run.time, *names])))


def _without_empty(fields: _Object) -> _Object:
    """Drop the empty arrays, which OSCAL does not allow."""
    return {key: value for key, value in fields.items() if value != []}
