"""Sentences about witnesses, for readers who do not program. They are plain text, not yet escaped."""

from collections import Counter
from collections.abc import Iterable

from adr_ledger.formats.text import counted
from adr_ledger.model.verdict import VERDICTS, WITH_EVIDENCE, Basis, Verdict
from adr_ledger.model.witnessed import Claim, Observed

VERDICT_MEANINGS: dict[Verdict, str] = {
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
BASIS_MEANINGS: dict[Basis, str] = {
    "recomputable": "can be worked out again from the files",
    "asserted": "the result of a program that the team ran, on the signer's word",
    "attested": "a reviewer's signed judgement",
}


def describe_occasion(observed: Observed) -> str:
    """Return a run's project, commit and time, in words."""
    commit = "no commit"
    if observed["commit"]:
        commit = f"commit {observed['commit'][:12]}"
        if observed["dirty"]:
            commit += " with uncommitted changes"
    return f"{observed['project']}, {commit}, {observed['time'][:16].replace('T', ' ')} UTC"


def tally_verdicts(claims: Iterable[Claim]) -> str:
    """Return how many claims have each verdict, as in "3 passed, 1 waived"."""
    counts = Counter(claim["verdict"] for claim in claims)
    return ", ".join(f"{counts[name]:,} {name}" for name in VERDICTS if counts[name]) or "no constraints"


def tally_bases(claims: Iterable[Claim]) -> list[str]:
    """Return a line for each basis, with the number of verdicts that rest on it."""
    counts = Counter(claim["basis"] for claim in claims if claim["verdict"] in WITH_EVIDENCE)
    return [f"{counts[name]:,} {name}: {meaning}" for name, meaning in BASIS_MEANINGS.items() if counts[name]]


def describe_verdict(claim: Claim) -> str:
    """Return what a claim's verdict means, with its numbers of files and findings."""
    numbers = []
    if claim["verdict"] in WITH_EVIDENCE:
        numbers.append(counted(claim["scope"]["files"], "file"))
    if claim["findings"]["count"]:
        numbers.append(counted(claim["findings"]["count"], "finding"))
    numbers += [f"{pole} {count:,}" for pole, count in claim.get("counts", {}).items()]
    meaning = VERDICT_MEANINGS[claim["verdict"]]
    if not numbers:
        return meaning
    return f"{meaning} ({', '.join(numbers)})"


def as_sentence(clause: str) -> str:
    if not clause.endswith((".", "?")):
        clause += "."
    return clause[0].upper() + clause[1:]


def short_id(address: str) -> str:
    return address.removeprefix("blake3:")[:12]
