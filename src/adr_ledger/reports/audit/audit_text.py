"""An audit for people: four questions, answered apart."""

from collections.abc import Iterator, Sequence

from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.audit import Audit, Currency, Verification
from adr_ledger.model.errors import EXIT_OK, EXIT_UNRELIABLE, EXIT_VIOLATED
from adr_ledger.model.verdict import WITH_EVIDENCE
from adr_ledger.reports.audit import witness_phrases as phrases
from adr_ledger.reports.audit.witness_phrases import Claim, sentence
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page

_IN = "   "
_MAX_WITNESSES = 5
_MAX_LINES = 20
_MAX_PATHS = 8
_YES, _NO, _UNKNOWN = ("green", "Yes."), ("red", "No."), ("yellow", "Not known.")
_CONCLUSIONS = {
    EXIT_OK: ("green", "Verified, and no verdict says stop."),
    EXIT_VIOLATED: ("red", "Verified, and it says stop."),
    EXIT_UNRELIABLE: ("red", "Not to be relied on."),
}


def render(audit: Audit, *, colour: bool = False, in_full: bool = False) -> str:
    page = Page(colour=colour, in_full=in_full)
    verifications = audit.verifications
    is_single = len(verifications) == 1 and audit.commits is None
    notable = [each for each in verifications if not each.reliable]
    notable += [each for each in verifications if each.reliable and (is_single or in_full or each.says_stop)]
    for verification in page.first(notable, _MAX_WITNESSES):
        _witness(page, verification, audit.trusted)
    page.rest(notable, _MAX_WITNESSES, "that fail or say stop", "")
    if verifications and not is_single:
        _totals(page, audit)
    for each in page.first(audit.set_aside, _MAX_WITNESSES):
        page.add(("dim", f"Set aside, since its commit has a better run: {each.path} ({_trouble(each)})"))
    page.rest(audit.set_aside, _MAX_WITNESSES, "set aside", "")
    page.gap()
    for gap in page.first(audit.gaps, _MAX_LINES):
        page.add(("red", "Missing: "), gap)
    page.rest(audit.gaps, _MAX_LINES, "missing", "")
    page.add(_CONCLUSIONS[audit.exit_status], *(f" {sentence(each)}" for each in _last_words(audit)))
    return page.text()


def _last_words(audit: Audit) -> list[str]:
    """Why it is not to be relied on; or else what "verified" must not be taken to mean."""
    every = audit.verifications
    if audit.exit_status == EXIT_UNRELIABLE:
        failed = [each for each in every if not each.reliable]
        if len(every) > 1 and failed:
            return [f"{len(failed):,} of the {len(every):,} witnesses did not verify"]
        return list(map(_trouble, failed))
    has_evidence = any(claim["verdict"] in WITH_EVIDENCE for each in every for _, claim in each.claims)
    return [
        *["no rule in it was checked against any file"] * (not has_evidence),
        *["it was not compared with any files"] * (has_evidence and not any(each.currency for each in every)),
    ]


def verdict_lines(page: Page, claims: Sequence[Claim]) -> None:
    ordered = sorted(claims, key=lambda claim: list(DIRECTIVE_COLOURS).index(claim["directive"]))
    for claim in page.first(ordered, _MAX_LINES):
        verdict = (DIRECTIVE_COLOURS[claim["directive"]], f"{claim['verdict']:<11}")
        page.add(_IN, verdict, " ", ("bold", claim["constraint"]), f": {phrases.outcome(claim)}")
        page.add(_IN, " " * 12, ("dim", one_line(claim["declaration"]["rule"])))
    page.rest(ordered, _MAX_LINES, "verdicts", _IN)


def _trouble(each: Verification) -> str:
    differs = each.currency and each.currency.differences
    unmatched = "it does not match the files" if differs else "it could not be compared with all of its files"
    return each.damage or each.distrust or next(iter(each.unmet), unmatched)


def _witness(page: Page, each: Verification, trusted: str) -> None:
    page.add(("bold", "Witness "), each.path)
    if each.observed:
        page.add(f"About {phrases.occasion(each.observed)}")
    for unmet in each.unmet:
        page.add(("red", "It is not what was asked for: "), unmet)
    page.gap()
    page.add(("bold", "1. Is it intact?"))
    if each.damage:
        page.add(_IN, _NO, f" {sentence(each.damage)}")
    elif each.key:
        whole = (
            ", and no part of the run is missing" if each.run else "; it is a part of a run, not the whole"
        )
        page.add(_IN, _YES, f" Nothing in it has changed since it was signed{whole}.")
    else:
        page.add(_IN, _UNKNOWN, " Only a trusted signature could show that.")
    page.add(("bold", "2. Who signed it?"))
    if each.distrust:
        page.add(_IN, ("red", "Nobody whom you trust."), f" {sentence(each.distrust)}")
    elif each.key:
        page.add(_IN, ("green", each.key.name), f", with the key {each.key.keyid}")
    else:
        page.add(_IN, _UNKNOWN, " A signature on a damaged witness shows nothing.")
    page.add(_IN, ("dim", f"Trusted here: {trusted}. --key and --trust say whom to trust."))
    page.add(("bold", "3. Does it still match the files?"))
    if each.currency:
        _currency(page, each.currency)
    else:
        hint = " --against FOLDER or --rev COMMIT compares them." if each.reliable else ""
        page.add(_IN, ("yellow", "Not checked."), hint)
    page.add(("bold", "4. What were the verdicts?"))
    _verdicts(page, each)
    page.gap()


def _currency(page: Page, currency: Currency) -> None:
    compared = counted(currency.compared, "constraint")
    if currency.holds:
        page.add(_IN, _YES, f" For {compared}, {currency.against} holds the very files that were examined.")
        for line in _how_far([currency], "constraint"):
            page.add(_IN, line)
    elif currency.differences:
        page.add(_IN, _NO, f" Compared with {currency.against}:")
    elif currency.compared:
        page.add(_IN, _UNKNOWN, f" The files match for {compared}, but not all could be compared.")
    else:
        page.add(_IN, _UNKNOWN, " Nothing in it could be compared with files.")
    for difference in page.first(currency.differences, _MAX_LINES):
        page.add(_IN, ("bold", difference.constraint or "The ledger"), f": {difference.detail}")
        moves = [
            (move, path) for move in ("added", "removed", "edited") for path in getattr(difference, move)
        ]
        for move, path in page.first(moves, _MAX_PATHS):
            page.add(_IN * 2, f"{move:<8}{path}")
        page.rest(moves, _MAX_PATHS, "files", _IN * 2)
    page.rest(currency.differences, _MAX_LINES, "differences", _IN)
    for name, why in currency.not_compared.items():
        page.add(_IN, ("yellow", "Not compared: "), f"{name}, since {why}")
    if currency.not_compared and currency.compared:
        page.add(_IN, ("dim", "--only ID verifies the constraints that you name, and no others."))


def _how_far(matched: Sequence[Currency], unit: str) -> Iterator[str]:
    """What a match does and does not show."""
    rechecked = sum(each.rechecked or 0 for each in matched)
    if any(each.rechecked is None for each in matched):
        yield "The verdicts are taken on the signer's word; --recheck works them out again."
    elif commands := sum(each.compared for each in matched) - rechecked:
        yield f"Not checked again, since no command is ever run here: {counted(commands, unit)}."
    if rechecked:
        yield f"Checked again, with the same result: {counted(rechecked, unit)}."
    if not all(each.ledger_compared for each in matched):
        yield "No constraints could be read there, so the rules are as the witness states them."


def _verdicts(page: Page, each: Verification) -> None:
    claims = [claim for _, claim in each.claims]
    if not each.key or each.distrust:
        page.add(_IN, _UNKNOWN, " They are shown only for an intact witness from a trusted signer.")
        return
    page.add(_IN, sentence(("" if each.reliable else "as the witness has it: ") + phrases.tally(claims)))
    for stop in each.stops:
        page.add(_IN, ("red", "Stop: "), stop)
    is_short = page.in_full or len(claims) <= _MAX_WITNESSES
    verdict_lines(page, [claim for claim in claims if is_short or claim["directive"] != "continue"])
    for basis in phrases.bases(claims):
        page.add(_IN, ("dim", basis))


def _totals(page: Page, audit: Audit) -> None:
    every = audit.verifications
    reliable = [each for each in every if each.reliable]
    signers = sorted({each.key.label for each in every if each.key and not each.distrust})
    compared = [each.currency for each in every if each.currency]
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
            *_how_far(matched, "verdict"),
            *(f"Not compared in one or more: {name}" for name in passed_over),
        ],
        "4. What were the verdicts?": [
            f"In the {len(reliable):,} to be relied on: {phrases.tally(claims)}.",
            *phrases.bases(claims),
            f"Runs that say stop: {stopping:,}.",
        ],
    }
    page.gap()
    span = "" if audit.commits is None else f" for {counted(audit.commits, 'commit')}"
    page.add(("bold", f"{counted(len(every), 'witness', 'witnesses')}{span}"))
    for question, answer in answers.items():
        page.add(("bold", question))
        for line in answer:
            page.add(_IN, line)
