"""Sentences about witnesses, for readers who do not program. They are plain text, not yet escaped."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from adr_ledger.formats.text import counted
from adr_ledger.model.verdict import VERDICTS, WITH_EVIDENCE

Claim = dict[str, Any]

MEANINGS = {
    "passed": "the rule was kept",
    "violated": "the rule was broken",
    "waived": "broken only where an exception is on record",
    "steady": "the balance has held",
    "drifted": "the balance has moved",
    "vacuous": "there was nothing to examine",
    "empty": "there was nothing to examine, as expected",
    "unevaluable": "the check could not do its job",
    "ungated": "nothing checks this rule",
    "skipped": "left out of this run",
    "inactive": "its decision is not in force",
}
BASES = {
    "recomputable": "can be worked out again from the files",
    "asserted": "the result of a program that the team ran, on the signer's word",
    "attested": "a reviewer's signed judgement",
}


def occasion(observed: Mapping[str, Any]) -> str:
    commit = f"commit {observed['commit'][:12]}" if observed["commit"] else "no commit"
    changes = " with uncommitted changes" if observed["dirty"] and observed["commit"] else ""
    return f"{observed['project']}, {commit}{changes}, {observed['time'][:16].replace('T', ' ')} UTC"


def tally(claims: Iterable[Claim]) -> str:
    counts = Counter(claim["verdict"] for claim in claims)
    return ", ".join(f"{counts[name]:,} {name}" for name in VERDICTS if counts[name]) or "no constraints"


def bases(claims: Iterable[Claim]) -> list[str]:
    counts = Counter(claim["basis"] for claim in claims if claim["verdict"] in WITH_EVIDENCE)
    return [f"{counts[basis]:,} {basis}: {meaning}" for basis, meaning in BASES.items() if counts[basis]]


def outcome(claim: Claim) -> str:
    facts = [counted(claim["scope"]["files"], "file")] * (claim["verdict"] in WITH_EVIDENCE)
    facts += [counted(claim["findings"]["count"], "finding")] * bool(claim["findings"]["count"])
    facts += [f"{pole} {count:,}" for pole, count in claim.get("counts", {}).items()]
    return MEANINGS[claim["verdict"]] + f" ({', '.join(facts)})" * bool(facts)


def sentence(clause: str) -> str:
    return clause[:1].upper() + clause[1:] + "." * (not clause.endswith((".", "?")))


def short(address: str | None) -> str:
    return (address or "").removeprefix("blake3:")[:12]
