"""How a claim differs from what the files give today, and in which files."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from adr_ledger.formats.text import counted
from adr_ledger.model.audit import Difference
from adr_ledger.model.outcome import HARMLESS_CAUSES, Outcome
from adr_ledger.witness.claims import Claim
from adr_ledger.witness.slices import FileList, lists_of, witnessed_lists

_FROM_THE_LEDGER = ("decision", "examples")
_UNREAD = ("unread", "unread_in_full")
_INPUTS = {"baseline": "its baseline", "changes": "the list of changed paths"}


def in_files(
    then: Claim, now: Claim, outcome: Outcome, candidates: Callable[[], Iterable[FileList]], *, as_slice: bool
) -> Difference | None:
    """`candidates` are lists that may be the witnessed ones; they are asked for only if needed."""
    name = then["constraint"]
    changed = (
        [each for each in lists_of(outcome) if not each.is_that_of(then)] if _lists_differ(then, now) else []
    )
    if changed:
        known = witnessed_lists(then, candidates())
        if not any(each.name in known for each in changed):
            before, after = then["scope"]["files"], now["scope"]["files"]
            counts = f" ({counted(before, 'file')} then, {after:,} now)" * (before != after)
            hint = "only the witnessed commit or an exported list could say which"
            return Difference(name, f"its files are not the same{counts}; {hint}")
        pairs = [(known[each.name].entries, each.entries) for each in changed if each.name in known]
        return Difference(name, "its files are not the same", *_moves(pairs))
    if not _same_unread(then["scope"], now["scope"], as_slice=as_slice):
        pair = ({e["path"]: e["cause"] for e in claim["scope"].get("unread", ())} for claim in (then, now))
        return Difference(
            name, "the files that it does not read are not the same", *_moves([(next(pair), next(pair))])
        )
    detail = "; ".join(_other_inputs(then, now))
    return Difference(name, detail) if detail else None


def in_findings(then: Claim, now: Claim, *, with_examples: bool) -> Difference | None:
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


def _lists_differ(then: Claim, now: Claim) -> bool:
    digests = [
        (c["scope"]["manifest"], c["inputs"].get("files"), c["inputs"].get("names")) for c in (then, now)
    ]
    return digests[0] != digests[1]


def _moves(pairs: list[tuple[dict[str, str], dict[str, str]]]) -> Iterator[tuple[str, ...]]:
    """The paths added, removed and edited."""
    added = {path for before, after in pairs for path in after.keys() - before.keys()}
    removed = {path for before, after in pairs for path in before.keys() - after.keys()}
    edited = {
        path for before, after in pairs for path in before if after.get(path, before[path]) != before[path]
    }
    return (tuple(sorted(paths)) for paths in (added, removed, edited))


def _same_unread(then: dict[str, Any], now: dict[str, Any], *, as_slice: bool) -> bool:
    if all(then.get(key) == now.get(key) for key in _UNREAD):
        return True
    before, after = then.get("unread", []), now.get("unread", [])
    # A slice need not hold the pictures and links that the check passed over.
    return (
        as_slice
        and "unread_in_full" not in now
        and all(entry in before for entry in after)
        and all(entry in after or entry["cause"] in HARMLESS_CAUSES for entry in before)
    )


def _other_inputs(then: Claim, now: Claim) -> Iterator[str]:
    for label in sorted((then["inputs"].keys() | now["inputs"].keys()).difference(_FROM_THE_LEDGER)):
        if then["inputs"].get(label) != now["inputs"].get(label):
            yield f"{_INPUTS.get(label, f'its input `{label}`')} is not the same"
    before, after = then["scope"], now["scope"]
    for name in sorted(set(map(str, before.get("missing", ()))) ^ set(after.get("missing", ()))):
        yield f"`{name}` {'is gone' if name in after.get('missing', ()) else 'was missing, and is there now'}"
    if before["files"] != after["files"]:
        yield f"it examined {counted(before['files'], 'file')}, and would now examine {after['files']:,}"
    if any(before.get(key) != after.get(key) for key in ("partial", "partial_in_full", "missing_in_full")):
        yield "what could be parsed or found is not the same"
