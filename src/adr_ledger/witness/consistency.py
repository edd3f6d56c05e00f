"""What must be true of a claim and of a run record, whoever signed them."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from adr_ledger.formats.digests import address_of
from adr_ledger.model import globs
from adr_ledger.model.verdict import DIRECTIVES, WITH_EVIDENCE
from adr_ledger.witness.claims import Claim
from adr_ledger.witness.opening import TIME
from adr_ledger.witness.strict import Refusal, shaped

ADDRESS = re.compile(r"blake3:[0-9a-f]{64}")
COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

_OBSERVED = {
    "project": str,
    "time": TIME,
    "signer": (str, None),
    "tool": str,
    "run": str,
    "commit": (COMMIT, None),
    "dirty": bool,
    "mode": str,
}
_CLAIM = {
    "constraint": str,
    "decision": str,
    "kind": re.compile("hard|tension"),
    "declaration": dict,
    "semantics": int,
    "basis": re.compile("recomputable|asserted|attested"),
    "scope": dict,
    "inputs": dict,
    "verdict": str,
    "directive": str,
    "proven": bool,
    "findings": dict,
}
_RECORD = {"constraints": list, "ledger": ADDRESS, "selection": dict, "directive": str}
_ENTRY = {"constraint": str, "verdict": str, "claim": ADDRESS}
_CHANGE = {"constraint": (str, None), "change": str, "detail": str, "loosens": bool, "recorded": bool}
_BASES = {"command": "asserted", "review": "attested"}


def checked_observed(value: Any) -> dict[str, Any]:
    observed = shaped(value, "what was observed", _OBSERVED)
    try:
        datetime.fromisoformat(observed["time"])
    except ValueError:
        raise Refusal(f"{observed['time']} is not a time") from None
    return observed


def checked_claim(value: Any) -> tuple[str, Claim]:
    """Its id, and the claim. Equal claims share one object, which callers must not change."""
    # From one run to the next most claims are the same, and the canonical form is slow to make.
    return _checked_claim(json.dumps(value))


def checked_record(
    predicate: dict[str, Any], claims: dict[str, Claim], ids: dict[str, str]
) -> dict[str, Any]:
    """The record, if these are exactly the claims that it lists."""
    record = shaped(predicate, "the run record", _RECORD)
    listed = {shaped(entry, "the run record", _ENTRY)["constraint"]: entry for entry in record["constraints"]}
    if len(listed) < len(record["constraints"]):
        raise Refusal("the run record lists a constraint twice")
    for name in claims.keys() - listed.keys():
        raise Refusal(f"the claim for `{name}` is not in the run record")
    for name, entry in listed.items():
        if name not in claims:
            raise Refusal(f"the claim for `{name}`, which the run record lists, has been taken out")
        if (entry["claim"], entry["verdict"]) != (ids[name], claims[name]["verdict"]):
            raise Refusal(f"the claim for `{name}` is not the one that the run record lists")
        # Only a `changes` check with no base is skipped without a selection.
        if (
            entry["verdict"] == "skipped"
            and not record["selection"]
            and ("base" in record or gate_types(claims[name]) != ["changes"])
        ):
            raise Refusal(f"the run record says that nothing was left out, but `{name}` was skipped")
    if "base" in record or "changes" in record:
        for change in shaped(record, "the run record", {"base": COMMIT, "changes": list})["changes"]:
            shaped(change, "a change", _CHANGE)
    if record["directive"] != (due := _directive_of(record, claims)):
        raise Refusal(
            f"the run record says `{record['directive'][:20]}`, but `{due}` follows from its claims"
        )
    return {key: value for key, value in record.items() if key != "observed"}


def unrecorded_loosenings(record: dict[str, Any]) -> list[dict[str, Any]]:
    return [change for change in record.get("changes", ()) if change["loosens"] and not change["recorded"]]


def gate_types(claim: Claim) -> list[str]:
    """The types of its check or its measures."""
    declaration = claim["declaration"]
    gates = [
        declaration.get("check"),
        *(pole.get("measure") for pole in declaration.get("poles", {}).values()),
    ]
    return [shaped(gate, "a check", {"type": str})["type"] for gate in gates if gate is not None]


def has_gate(claims: Iterable[Claim]) -> bool:
    return any(claim["verdict"] != "inactive" and gate_types(claim) for claim in claims)


def _directive_of(record: dict[str, Any], claims: dict[str, Claim]) -> str:
    directives = {claim["directive"] for claim in claims.values()}
    if "stop" in directives or unrecorded_loosenings(record) or not has_gate(claims.values()):
        return "stop"
    return "rectify" if "rectify" in directives else "continue"


@lru_cache(maxsize=8192)
def _checked_claim(text: str) -> tuple[str, Claim]:
    claim = shaped(json.loads(text), "a claim", _CLAIM)
    try:
        _check_parts(claim)
        for path in _paths_in(claim):
            if type(path) is not str or path.startswith("/") or ".." in path.split("/"):
                raise Refusal(f"the path `{str(path)[:80]}` leads out of the project")
        for glob in _globs_in(claim["declaration"]):
            globs.parse(glob)
        _check_verdict(claim)
        _check_grounds(claim)
        return address_of(claim), claim
    except (Refusal, ValueError) as error:
        raise Refusal(f"in the claim for `{claim['constraint'][:200]}`, {error}") from None


def _check_parts(claim: Claim) -> None:
    declaration = shaped(claim["declaration"], "the declaration", {"rule": str})
    for pole in shaped({"poles": {}} | declaration, "the declaration", {"poles": dict})["poles"].values():
        shaped(pole, "a pole", {})
    shaped(claim["findings"], "the findings", {"count": int, "digest": ADDRESS})
    shaped(claim["inputs"], "the inputs", dict.fromkeys(claim["inputs"], str))
    lists = dict.fromkeys(claim["scope"].keys() & {"unread", "partial", "missing"}, list)
    shaped(claim["scope"], "the scope", {"files": int, "manifest": ADDRESS, **lists})
    optional = shaped({"counts": {}, "folders": []} | claim, "the claim", {"counts": dict, "folders": list})
    shaped(optional["counts"], "the counts", dict.fromkeys(optional["counts"], int))


def _check_verdict(claim: Claim) -> None:
    kind, verdict, types = claim["kind"], claim["verdict"], gate_types(claim)
    if verdict not in DIRECTIVES[kind]:
        raise Refusal(f"a {'hard constraint' if kind == 'hard' else kind} cannot be `{verdict[:20]}`")
    if claim["directive"] != DIRECTIVES[kind][verdict]:
        raise Refusal(f"the directive `{claim['directive'][:20]}` does not follow from `{verdict}`")
    if ("poles" if kind == "hard" else "check") in claim["declaration"]:
        raise Refusal(f"the declaration is not of the kind `{kind}`")
    if (verdict in WITH_EVIDENCE and not types) or (verdict == "ungated" and types):
        raise Refusal(f"`{verdict}` does not agree with whether it has a check")
    if claim["basis"] != next((_BASES[name] for name in types if name in _BASES), "recomputable"):
        raise Refusal(f"the basis `{claim['basis']}` does not agree with its check")


def _check_grounds(claim: Claim) -> None:
    """A verdict that lets a run go on needs what the tool would have needed to give it."""
    verdict, declaration, count = claim["verdict"], claim["declaration"], claim["findings"]["count"]
    if (verdict in ("passed", "empty") and count) or (verdict in ("violated", "waived") and count < 1):
        raise Refusal(f"`{verdict}` does not agree with the number of findings, {count}")
    if verdict in ("passed", "steady") and claim["scope"]["files"] < 1:
        raise Refusal(f"it says `{verdict}` without having examined a file")
    if verdict in ("steady", "drifted") and not claim.get("counts"):
        raise Refusal(f"it says `{verdict}` without having counted")
    if verdict == "empty" and declaration.get("allow_empty") is not True:
        raise Refusal("it says `empty`, which its declaration does not allow")
    if verdict == "waived" and not (declaration.get("waivers") or "baseline" in claim["inputs"]):
        raise Refusal("it says `waived`, with neither a waiver nor a baseline")
    if claim["proven"] and "examples" not in claim["inputs"]:
        raise Refusal("it says that an example proved it, and has none")


def _paths_in(claim: Claim) -> Iterator[Any]:
    scope = claim["scope"]
    yield from (
        shaped(e, "an unread file", {"path": str, "cause": str})["path"] for e in scope.get("unread", ())
    )
    yield from scope.get("partial", ())
    yield from claim.get("folders", ())


def _globs_in(declaration: dict[str, Any]) -> Iterator[str]:
    """Those of its scopes. Any other path in it is validated before a check is run from it."""
    for holder in (declaration, *declaration.get("poles", {}).values()):
        given = shaped(holder.get("scope", {}), "a scope", {})
        scope = shaped({"include": [], "exclude": []} | given, "a scope", {"include": list, "exclude": list})
        yield from map(str, (*scope["include"], *scope["exclude"]))
