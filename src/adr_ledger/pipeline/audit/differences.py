"""How a claim differs from what the files give today, and in which files."""

from collections.abc import Iterable, Iterator

from adr_ledger.formats.text import counted
from adr_ledger.model.audit import Difference
from adr_ledger.model.outcome import HARMLESS_CAUSES, Outcome
from adr_ledger.model.witnessed import Claim, ClaimedScope
from adr_ledger.witness.slices import FileList, list_addresses, lists_of, witnessed_lists

_LEDGER_INPUTS = ("decision", "examples")
_INPUT_NAMES = {"baseline": "its baseline", "changes": "the list of changed paths"}


def difference_in_files(
    then: Claim, now: Claim, outcome: Outcome, candidates: Iterable[FileList], *, as_slice: bool
) -> Difference | None:
    """Return how the files and other inputs of two claims differ, if they do.

    `outcome` is that of `now`. `candidates` may hold the lists of `then`, and are read only if needed.
    """
    name = then["constraint"]
    if list_addresses(then) != list_addresses(now):
        changed = [files for files in lists_of(outcome) if not files.matches(then)]
        if changed:
            return _difference_in_lists(then, now, changed, witnessed_lists(then, candidates))
    if not _same_unread(then["scope"], now["scope"], as_slice=as_slice):
        causes = _unread_causes(then), _unread_causes(now)
        return _difference_in_paths(name, "the files that it does not read are not the same", [causes])
    if detail := "; ".join(_other_input_differences(then, now)):
        return Difference(name, detail)
    return None


def difference_in_findings(then: Claim, now: Claim, *, with_examples: bool) -> Difference | None:
    """Return how the verdicts, findings or counts of two claims about the same files differ, if they do."""
    # A witness holds no examples, so without the ledger a check that they showed to be blind looks sound.
    may_be_blind = not with_examples and "examples" in then["inputs"] and then["verdict"] == "unevaluable"
    if then["verdict"] != now["verdict"] and not may_be_blind:
        detail = f"the witness says {then['verdict']}, but checking again gives {now['verdict']}"
    elif then["findings"] != now["findings"]:
        said, found = then["findings"]["count"], now["findings"]["count"]
        detail = f"checking again gives other findings ({found:,}; the witness says {said:,})"
    elif then.get("counts") != now.get("counts"):
        detail = f"the witness counts {then.get('counts')}, but counting again gives {now.get('counts')}"
    elif with_examples and then["proven"] != now["proven"]:
        detail = "its examples do not prove what the witness says that they do"
    else:
        return None
    if then["semantics"] != now["semantics"]:
        detail += "; this check has changed since the version of adr that made the witness, so try that one"
    return Difference(then["constraint"], detail)


def _difference_in_lists(
    then: Claim, now: Claim, changed: list[FileList], witnessed: dict[str, FileList]
) -> Difference:
    """Name the files that changed if the witnessed lists are at hand, and otherwise give their number."""
    name, detail = then["constraint"], "its files are not the same"
    pairs = [(witnessed[files.name].entries, files.entries) for files in changed if files.name in witnessed]
    if pairs:
        return _difference_in_paths(name, detail, pairs)
    before, after = then["scope"]["files"], now["scope"]["files"]
    if before != after:
        detail += f" ({counted(before, 'file')} then, {after:,} now)"
    return Difference(name, f"{detail}; only the witnessed commit or an exported list could say which")


def _difference_in_paths(
    name: str, detail: str, pairs: list[tuple[dict[str, str], dict[str, str]]]
) -> Difference:
    """Return the paths added, removed and edited, given pairs of mappings by path from before and after."""
    added, removed, edited = set[str](), set[str](), set[str]()
    for before, after in pairs:
        added |= after.keys() - before.keys()
        removed |= before.keys() - after.keys()
        edited |= {path for path in before.keys() & after.keys() if before[path] != after[path]}
    return Difference(name, detail, tuple(sorted(added)), tuple(sorted(removed)), tuple(sorted(edited)))


def _unread_causes(claim: Claim) -> dict[str, str]:
    return {entry["path"]: entry["cause"] for entry in claim["scope"].get("unread", ())}


def _same_unread(then: ClaimedScope, now: ClaimedScope, *, as_slice: bool) -> bool:
    if all(then.get(key) == now.get(key) for key in ("unread", "unread_in_full")):
        return True
    before, after = then.get("unread", []), now.get("unread", [])
    # A slice need not hold the pictures and links that the check passed over.
    return (
        as_slice
        and "unread_in_full" not in now
        and all(entry in before for entry in after)
        and all(entry in after or entry["cause"] in HARMLESS_CAUSES for entry in before)
    )


def _other_input_differences(then: Claim, now: Claim) -> Iterator[str]:
    for label in sorted((then["inputs"].keys() | now["inputs"].keys()).difference(_LEDGER_INPUTS)):
        if then["inputs"].get(label) != now["inputs"].get(label):
            yield _INPUT_NAMES.get(label, f"its input `{label}`") + " is not the same"
    before, after = then["scope"], now["scope"]
    missing_now = set(after.get("missing", ()))
    for name in sorted(missing_now.symmetric_difference(before.get("missing", ()))):
        if name in missing_now:
            yield f"`{name}` is gone"
        else:
            yield f"`{name}` was missing, and is there now"
    if before["files"] != after["files"]:
        yield f"it examined {counted(before['files'], 'file')}, and would now examine {after['files']:,}"
    if any(before.get(key) != after.get(key) for key in ("partial", "partial_in_full", "missing_in_full")):
        yield "what could be parsed or found is not the same"
