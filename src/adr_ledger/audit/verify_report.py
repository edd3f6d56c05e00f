"""The report of `adr verify`, as text or JSON. Other commands use its phrases about a witness too."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from adr_ledger.formats.text import abridged, as_sentence, counted, one_line
from adr_ledger.model.errors import EXIT_OK, EXIT_UNRELIABLE, EXIT_VIOLATED
from adr_ledger.model.verdict import VERDICTS, WITH_EVIDENCE, Basis, Verdict
from adr_ledger.model.witness import Claim, Observed
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page
from adr_ledger.witness.statements import Statement
from adr_ledger.witness.verification import Audit, Difference, FileComparison, Verification

_VERDICT_MEANINGS: dict[Verdict, str] = {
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

_MISMATCHES = {  # the gravest first
    "false-claim": "it makes a false claim: the same check gives another result on the same files",
    "files": "it does not match the files",
    "changed-check": "a check has changed since it was made, so only that version of adr can confirm it",
}
_CAUSE_LABELS = {"false-claim": "a false claim: ", "files": "", "changed-check": "the check has changed: "}

_INDENT = "   "
_MAX_WITNESSES = 5
_MAX_LINES = 20
_MAX_PATHS = 8
_MAX_NAMES = 3
_YES, _NO, _UNKNOWN = ("green", "Yes."), ("red", "No."), ("yellow", "Not known.")
_CONCLUSIONS = {
    EXIT_OK: ("green", "Verified, and no verdict says stop."),
    EXIT_VIOLATED: ("red", "Verified, and it says stop."),
    EXIT_UNRELIABLE: ("red", "Not to be relied on."),
}


def render_text(audit: Audit, *, colour: bool = False, in_full: bool = False) -> str:
    page = Page(colour=colour, in_full=in_full)
    verifications = audit.verifications
    is_single = len(verifications) == 1 and audit.commits is None
    # Of several witnesses, only those that fail or say stop are shown one by one.
    notable = [each for each in verifications if not each.reliable]
    notable += [
        each
        for each in verifications
        if each.reliable and (is_single or in_full or each.says_stop or each.statement)
    ]
    for verification in page.first(notable, _MAX_WITNESSES):
        _add_witness(page, verification, audit.trusted)
    page.rest(notable, _MAX_WITNESSES, "that fail or say stop", "")
    if verifications and not is_single:
        _add_totals(page, audit)
    for each in page.first(audit.set_aside, _MAX_WITNESSES):
        page.add(
            ("dim", f"Set aside, since its commit has a better run: {each.path} ({why_unreliable(each)})")
        )
    page.rest(audit.set_aside, _MAX_WITNESSES, "set aside", "")
    page.gap()
    for gap in page.first(audit.gaps, _MAX_LINES):
        page.add(("red", "Missing: "), gap)
    page.rest(audit.gaps, _MAX_LINES, "missing", "")
    if not audit.is_first_compared:
        page.add("The first commit has no earlier run or readable parent, so its edits to rules go unseen.")
    page.add(_CONCLUSIONS[audit.exit_status], *(f" {as_sentence(each)}" for each in _closing_remarks(audit)))
    return page.text()


def render_json(audit: Audit) -> str:
    status = audit.exit_status
    body = {
        "schema": "adr.verification/1",
        "verified": status != EXIT_UNRELIABLE,
        "stop": None if status == EXIT_UNRELIABLE else status == EXIT_VIOLATED,
        "trusted": audit.trusted,
        "commits": audit.commits,
        "missing": list(audit.gaps),
        "witnesses": list(map(_verification_json, audit.verifications)),
        "set_aside": list(map(_verification_json, audit.set_aside)),
    }
    # Indenting is many times slower, and only one witness is short enough to be read by eye.
    return json.dumps(body, indent=2 if len(audit.verifications) <= 1 else None) + "\n"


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


def describe_verdict(claim: Claim) -> str:
    """Return what a claim's verdict means, with its numbers of files and findings."""
    numbers = []
    if claim["verdict"] in WITH_EVIDENCE:
        numbers.append(counted(claim["scope"]["files"], "file"))
        if "subjects" in claim["scope"]:
            numbers.append(counted(claim["scope"]["subjects"], "subject"))
    if claim["findings"]["count"]:
        numbers.append(counted(claim["findings"]["count"], "finding"))
    numbers += [f"{pole} {count:,}" for pole, count in claim.get("counts", {}).items()]
    meaning = _VERDICT_MEANINGS[claim["verdict"]]
    if not numbers:
        return meaning
    return f"{meaning} ({', '.join(numbers)})"


def short_id(address: str) -> str:
    return address.removeprefix("blake3:")[:12]


def _tally_bases(claims: Iterable[Claim]) -> list[str]:
    """Return a line for each basis, with the number of verdicts that rest on it."""
    counts = Counter(claim["basis"] for claim in claims if claim["verdict"] in WITH_EVIDENCE)
    return [
        f"{counted(counts[name], 'verdict is', 'verdicts are')} {name} ({meaning})."
        for name, meaning in BASIS_MEANINGS.items()
        if counts[name]
    ]


def _closing_remarks(audit: Audit) -> list[str]:
    """Return why the audit is not to be relied on, or else what "verified" must not be taken to mean."""
    every = audit.verifications
    if audit.exit_status == EXIT_UNRELIABLE:
        failed = [each for each in every if not each.reliable]
        if len(every) > 1 and failed:
            return [f"{len(failed):,} of the {len(every):,} witnesses did not verify"]
        return list(map(why_unreliable, failed))
    if all(each.statement for each in every):
        return ["a run shows whether it still counts"]
    if not any(claim["verdict"] in WITH_EVIDENCE for each in every for _, claim in each.claims):
        return ["no rule in it was checked against any file"]
    if not any(each.comparison for each in every):
        return ["it was not compared with any files"]
    return []


def why_unreliable(verification: Verification) -> str:
    if verification.problems:
        return verification.problems[0]
    if verification.comparison and verification.comparison.differences:
        causes = {each.cause for each in verification.comparison.differences}
        if causes == {"changed-check"}:
            names = [f"`{each.constraint}`" for each in verification.comparison.differences]
            return f"{_MISMATCHES['changed-check']} (see {abridged(names, 3)})"
        return next(words for cause, words in _MISMATCHES.items() if cause in causes)
    return "it could not be compared with all of its files"


def _add_witness(page: Page, verification: Verification, trusted: str) -> None:
    if verification.statement and verification.reliable:
        _add_statement(page, verification.path, verification.statement)
        return
    page.add(("bold", "Witness "), verification.path)
    if verification.observed:
        page.add(f"About {describe_occasion(verification.observed)}")
    for unmet in verification.unmet:
        page.add(("red", "It is not what was asked for: "), unmet)
    page.gap()
    page.add(("bold", "1. Is it intact?"))
    if verification.damage:
        page.add(_INDENT, _NO, f" {as_sentence(verification.damage)}")
    elif verification.key:
        extent = "; it is a part of a run, not the whole"
        if verification.run:
            extent = ", and no part of the run is missing"
        page.add(_INDENT, _YES, f" Nothing in it has changed since it was signed{extent}.")
    else:
        page.add(_INDENT, _UNKNOWN, " Only a trusted signature could show that.")
    page.add(("bold", "2. Who signed it?"))
    if verification.distrust:
        page.add(_INDENT, ("red", "Nobody whom you trust."), f" {as_sentence(verification.distrust)}")
    elif verification.key:
        page.add(_INDENT, ("green", verification.key.name), f", with the key {verification.key.keyid}")
    else:
        page.add(_INDENT, _UNKNOWN, " A signature on a damaged witness shows nothing.")
    if verification.timestamp:
        page.add(_INDENT, f"A timestamp authority saw the signature at {verification.timestamp}.")
    page.add(_INDENT, ("dim", f"Trusted here: {trusted}. --key and --trust say whom to trust."))
    page.add(("bold", "3. Does it still match the files?"))
    if verification.comparison:
        _add_comparison(page, verification.comparison)
    else:
        hint = " --against FOLDER or --rev COMMIT compares them." if verification.reliable else ""
        page.add(_INDENT, ("yellow", "Not checked."), hint)
    page.add(("bold", "4. What were the verdicts?"))
    _add_verdicts(page, verification)
    page.gap()


def _add_statement(page: Page, path: str, statement: Statement) -> None:
    page.add(("bold", f"{statement.kind.title()} "), path)
    page.add("Intact, and signed by ", ("green", statement.key.label), f" on {statement.time[:10]}:")
    for line in statement.says:
        page.add(_INDENT, one_line(line))
    page.gap()


def _add_comparison(page: Page, comparison: FileComparison) -> None:
    compared = counted(comparison.compared, "constraint")
    if comparison.holds:
        page.add(
            _INDENT, _YES, f" For {compared}, {comparison.against} holds the very files that were examined."
        )
        for line in _limits_of_a_match([comparison], "constraint"):
            page.add(_INDENT, line)
    elif comparison.differences:
        is_certain = any(each.cause != "changed-check" for each in comparison.differences)
        page.add(_INDENT, _NO if is_certain else _UNKNOWN, f" Compared with {comparison.against}:")
    elif comparison.compared:
        page.add(_INDENT, _UNKNOWN, f" The files match for {compared}, but not all could be compared.")
    else:
        page.add(_INDENT, _UNKNOWN, " Nothing in it could be compared with files.")
    groups = _grouped_by_files(comparison.differences)
    for difference, *alike in page.first(groups, _MAX_LINES):
        page.add(
            _INDENT,
            ("bold", difference.constraint or "The ledger"),
            f": {_CAUSE_LABELS[difference.cause]}{difference.detail}",
        )
        lines = [f"added   {path}" for path in difference.added]
        lines += [f"removed {path}" for path in difference.removed]
        lines += [f"edited  {path}" for path in difference.edited]
        for line in page.first(lines, _MAX_PATHS):
            page.add(_INDENT * 2, line)
        page.rest(lines, _MAX_PATHS, "files", _INDENT * 2)
        if names := [each.constraint for each in alike if each.constraint]:
            limit = len(names) if page.in_full else _MAX_NAMES
            page.add(_INDENT * 2, f"The same goes for {abridged(names, limit)}.")
    page.rest(groups, _MAX_LINES, "differences", _INDENT)
    for name, why in comparison.not_compared.items():
        page.add(_INDENT, ("yellow", "Not compared: "), f"{name}, since {why}")
    if comparison.not_compared and comparison.compared:
        page.add(_INDENT, ("dim", "--only ID verifies the constraints that you name, and no others."))


def _grouped_by_files(differences: Iterable[Difference]) -> list[list[Difference]]:
    """Group the differences that list the same files, since one edit is often in many scopes."""
    groups: dict[Difference, list[Difference]] = {}
    for each in differences:
        lists_files = each.added or each.removed or each.edited
        groups.setdefault(each._replace(constraint=None) if lists_files else each, []).append(each)
    return list(groups.values())


def _limits_of_a_match(matched: Sequence[FileComparison], unit: str) -> Iterator[str]:
    """Yield sentences on what the matching files show, and what they do not."""
    rechecked = sum(each.rechecked or 0 for each in matched)
    commands = sum(each.compared for each in matched) - rechecked
    if any(each.rechecked is None for each in matched):
        yield "The verdicts are taken on the signer's word; --recheck works them out again."
    elif commands:
        yield f"Not checked again, since no command is ever run here: {counted(commands, unit)}."
    if rechecked:
        yield f"Checked again, with the same result: {counted(rechecked, unit)}."
    if rechecked and (changed := sum(each.changed_checks for each in matched)):
        yield f"For {changed:,} of those the check has changed since, so only the verdict was compared."
    if not all(each.ledger_compared for each in matched):
        yield "No constraints could be read there, so the rules are as the witness states them."


def _add_verdicts(page: Page, verification: Verification) -> None:
    claims = [claim for _, claim in verification.claims]
    if not verification.is_trusted:
        page.add(_INDENT, _UNKNOWN, " They are shown only for an intact witness from a trusted signer.")
        return
    tally = tally_verdicts(claims)
    if not verification.reliable:
        tally = f"as the witness has it: {tally}"
    page.add(_INDENT, as_sentence(tally))
    for stop in verification.stops:
        page.add(_INDENT, ("red", "Stop: "), stop)
    is_short = page.in_full or len(claims) <= _MAX_WITNESSES
    shown = [claim for claim in claims if is_short or claim["directive"] != "continue"]
    shown.sort(key=lambda claim: ("stop", "rectify", "continue").index(claim["directive"]))
    for claim in page.first(shown, _MAX_LINES):
        verdict = (DIRECTIVE_COLOURS[claim["directive"]], f"{claim['verdict']:<11}")
        page.add(_INDENT, verdict, " ", ("bold", claim["constraint"]), f": {describe_verdict(claim)}")
        page.add(_INDENT, " " * 12, ("dim", one_line(claim["declaration"]["rule"])))
    page.rest(shown, _MAX_LINES, "verdicts", _INDENT)
    for basis in _tally_bases(claims):
        page.add(_INDENT, ("dim", basis))


def _add_totals(page: Page, audit: Audit) -> None:
    """Answer the four questions for all the witnesses together."""
    every = audit.verifications
    reliable = [each for each in every if each.reliable]
    signers = sorted({each.key.label for each in every if each.key and not each.distrust})
    compared = [each.comparison for each in every if each.comparison]
    passed_over = sorted({name for each in compared for name in each.not_compared})
    stopping = sum(each.says_stop for each in reliable)
    intact = sum(each.key is not None for each in every)
    claims = [claim for each in reliable for _, claim in each.claims]
    matched = [each for each in compared if each.holds]
    answers = {
        "1. Are they intact?": [f"{intact:,} of {len(every):,} shown to be."],
        "2. Who signed them?": [*(signers or ["Nobody whom you trust."]), f"Trusted here: {audit.trusted}."],
        "3. Do they still match the files?": [
            f"{len(matched):,} of {len(every):,} do." if compared else "Not checked.",
            *_limits_of_a_match(matched, "verdict"),
            *(f"Not compared in one or more: {name}" for name in passed_over),
        ],
        "4. What were the verdicts?": [
            f"In the {len(reliable):,} to be relied on: {tally_verdicts(claims)}.",
            *_tally_bases(claims),
            f"Runs that say stop: {stopping:,}.",
        ],
    }
    page.gap()
    title = counted(len(every), "witness", "witnesses")
    if audit.commits is not None:
        title += f" for {counted(audit.commits, 'commit')}"
    page.add(("bold", title))
    for question, answer in answers.items():
        page.add(("bold", question))
        for line in answer:
            page.add(_INDENT, line)


def _verification_json(verification: Verification) -> dict[str, object]:
    key, comparison, statement = verification.key, verification.comparison, verification.statement
    intact, signer, stops, results = None, None, [], []
    if verification.damage:
        intact = False
    elif key:
        intact = True
        signer = {"name": key.name, "keyid": key.keyid, "trusted": verification.is_trusted}
    if verification.is_trusted:
        stops = list(verification.stops)
        results = [_claim_json(claim_id, claim) for claim_id, claim in verification.claims]
    current, compared = None, None
    if comparison:
        compared = comparison._asdict() | {"differences": [each._asdict() for each in comparison.differences]}
        if comparison.holds or comparison.differences:
            current = comparison.holds
    return {
        "path": verification.path,
        "verified": verification.reliable,
        "intact": intact,
        "signer": signer,
        "current": current,
        "problems": verification.problems,
        "run": verification.run,
        "complete": verification.complete,
        "observed": verification.observed,
        "timestamp": verification.timestamp,
        "comparison": compared,
        "stops": stops,
        "results": results,
        "statement": statement and {"kind": statement.kind, "time": statement.time, "says": statement.says},
    }


def _claim_json(claim_id: str, claim: Claim) -> dict[str, object]:
    keys = ("constraint", "decision", "kind", "verdict", "directive", "basis", "proven")
    numbers = {"files": claim["scope"]["files"], "findings": claim["findings"]["count"]}
    return {**{key: claim.get(key) for key in keys}, "claim": claim_id, **numbers}
