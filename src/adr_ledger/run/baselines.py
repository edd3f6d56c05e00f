"""Baselines: known findings, kept without line numbers so that moving code changes nothing."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from adr_ledger.formats.digests import text_digest
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import BASELINES_FOLDER
from adr_ledger.model.outcome import Finding
from adr_ledger.source.probes import MAX_HITS_IN_A_FILE

if TYPE_CHECKING:
    from adr_ledger.model.renames import Moves

# A path and a key. The key is the digest of the matched text, and then the finding's extent if it has one:
# `<=401` for a size, or `:` and the digests of a set's members. A key with no extent covers any.
BaselineEntry = tuple[str, str]
Baseline = Counter[BaselineEntry]

_DIGEST_LENGTH = 16
_KEY = r"[0-9a-f]{16}(?:<=[0-9]{1,18}|:[0-9a-f]{8}(?:,[0-9a-f]{8})*)?"
_MAX_MEMBERS = 40  # a larger set is recorded by its size, to keep the file's lines short
_HEADER = "# Known findings, written by `adr baseline`: path, digest and extent of the match, count.\n"


def baseline_path(constraint: str) -> str:
    """Return the path of a constraint's baseline. What is unsafe in a file's name is percent-encoded."""
    name = re.sub(r"[^\w.-]|^\.", lambda match: "%" + match[0].encode().hex("%").upper(), constraint)
    return f"{BASELINES_FOLDER}/{name}.txt"


def baseline_of(findings: Iterable[Finding]) -> Baseline:
    """Return the baseline that covers exactly these findings."""
    return Counter(map(_entry_of, findings))


def without_extents(baseline: Baseline) -> Baseline:
    """Return the baseline that covers the same findings however far they go."""
    plain = Baseline()
    for (path, key), count in baseline.items():
        plain[path, key[:_DIGEST_LENGTH]] += count
    return plain


def not_in_baseline(findings: Iterable[Finding], known: Baseline) -> list[Finding]:
    """Return the findings that the baseline does not cover."""
    findings = list(findings)
    if not known:
        return findings
    covers = _covering_entries(list(map(_entry_of, findings)), known)
    return [finding for finding, entry in zip(findings, covers, strict=True) if not entry]


def known_findings(findings: Iterable[Finding]) -> Baseline:
    """Return the baseline beyond which a later finding is new.

    One that already counts stays the same finding however it changes. One that is covered may not grow.
    """
    return baseline_of(
        each if each.covered == "baseline" else each._replace(extent=None) for each in findings
    )


def gone_from(before: Iterable[Finding], after: Iterable[Finding]) -> list[Finding]:
    """Return the earlier findings that are no longer there. One that only shrank or grew still is."""
    return not_in_baseline(before, without_extents(baseline_of(after)))


def entries_in_use(findings: Iterable[Finding], known: Baseline) -> Baseline:
    """Return the entries whose findings are still there, even if they have outgrown them."""
    wanted = list(map(_entry_of, findings))
    covers = _covering_entries(wanted, known)
    used = Counter(filter(None, covers))
    outgrown = without_extents(Counter(each for each, entry in zip(wanted, covers, strict=True) if not entry))
    for (path, key), count in (known - used).items():
        kept = min(count, outgrown[path, key[:_DIGEST_LENGTH]])
        outgrown[path, key[:_DIGEST_LENGTH]] -= kept
        used[path, key] += kept
    return +used


def entries_beyond(baseline: Baseline, known: Baseline) -> Baseline:
    """Return the entries that let in something that the known ones do not."""
    added = baseline - known
    # Each known entry can stand for so many at most, which bounds the work for a huge count.
    room = without_extents(known - baseline)
    wanted = []
    for (path, key), count in added.items():
        wanted += [(path, key)] * min(count, room[path, key[:_DIGEST_LENGTH]], MAX_HITS_IN_A_FILE)
    covers = _covering_entries(wanted, known - baseline)
    return added - Counter(each for each, entry in zip(wanted, covers, strict=True) if entry)


def _covering_entries(wanted: Sequence[BaselineEntry], known: Baseline) -> list[BaselineEntry | None]:
    """Return the known entry that covers each of the wanted ones, or None. The earliest are served first."""
    unused = known.copy()
    covers: list[BaselineEntry | None] = []
    for entry in wanted:
        unused[entry] -= 1
        covers.append(entry if unused[entry] >= 0 else None)
    if all(covers):
        return covers
    # What no equal entry covers may lie within a wider one. Those with no extent are used up last.
    wider = defaultdict(list)
    for path, key in sorted(+unused, key=lambda entry: len(entry[1]) == _DIGEST_LENGTH):
        wider[path, key[:_DIGEST_LENGTH]].append(key)
    for index, (path, key) in enumerate(wanted):
        if covers[index]:
            continue
        for other in wider.get((path, key[:_DIGEST_LENGTH]), ()):
            if unused[path, other] > 0 and _is_within(key[_DIGEST_LENGTH:], other[_DIGEST_LENGTH:]):
                unused[path, other] -= 1
                covers[index] = path, other
                break
    return covers


def _is_within(extent: str, limit: str) -> bool:
    """Return whether one extent goes no further than another. Both are written as in a key."""
    if not limit or not extent:
        return not limit
    members = extent[1:].split(",")
    if limit.startswith(":"):
        return set(members).issubset(limit[1:].split(","))
    size = len(members) if extent.startswith(":") else int(extent[2:])
    return size <= int(limit[2:])


def renamed_baseline(baseline: Baseline, moves: "Moves", edges: Iterable[Finding] = ()) -> Baseline:
    """Return the baseline with its entries under the new names of files and modules.

    An import's entry is a digest of modules' names, so it is renamed through today's finding in `edges`.
    """
    names: set[str] = set()
    for finding in edges:
        names.add(finding.match)
        if isinstance(finding.extent, tuple):
            names.update(finding.extent)
    renamed = {text_digest(moves.inverse.module(name)): text_digest(name) for name in names}
    renamed |= {old[:8]: new[:8] for old, new in renamed.items()}
    carried = Baseline()
    for (path, key), count in baseline.items():
        digest, extent = key[:_DIGEST_LENGTH], key[_DIGEST_LENGTH:]
        if extent.startswith(":"):
            extent = ":" + ",".join(sorted(renamed.get(each, each) for each in extent[1:].split(",")))
        carried[moves.path(path), renamed.get(digest, digest) + extent] += count
    return carried


def baseline_text(baseline: Baseline) -> str:
    """Return the content of the baseline's file."""
    entries = sorted((+baseline).items())
    return _HEADER + "".join(f"{_quoted(path)}\t{digest}\t{count}\n" for (path, digest), count in entries)


def parse_baseline(path: str, text: str, *, skip_mistakes: bool = False) -> Baseline:
    """Read a baseline's file. A wrong line raises LedgerError, unless mistakes are skipped."""
    baseline, problems = Baseline(), []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        try:
            entry, count = _parse_line(line)
        except ValueError:
            if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
                problems.append(Problem(path, number, "a merge conflict is left here"))
            else:
                problems.append(Problem(path, number, "expected a path, a digest and a count"))
        else:
            # A merge can double a line, and that must not let more in.
            baseline[entry] = max(baseline[entry], count)
    if problems and not skip_mistakes:
        raise LedgerError(problems[:20])
    return +baseline


def _parse_line(line: str) -> tuple[BaselineEntry, int]:
    name, digest, count = line.rsplit(None, 2)
    if not re.fullmatch(_KEY, digest.lower()) or not re.fullmatch(r"[0-9]{1,9}", count):
        raise ValueError(line)
    if name.startswith('"'):
        name = json.loads(name)
    return (nfc(name), digest.lower()), int(count)


def _quoted(path: str) -> str:
    is_plain = path.isprintable() and path == path.strip() and not path.startswith(("#", '"'))
    return path if is_plain and path else json.dumps(path)


def _entry_of(finding: Finding) -> BaselineEntry:
    return nfc(finding.path), _key_of(finding.match, finding.extent)


@lru_cache(maxsize=65536)
def _key_of(match: str, extent: int | tuple[str, ...] | None) -> str:
    digest = text_digest(match)
    if extent is None:
        return digest
    if isinstance(extent, int):
        return f"{digest}<={extent}"
    if len(extent) > _MAX_MEMBERS:
        return f"{digest}<={len(extent)}"
    return f"{digest}:{','.join(sorted(text_digest(member)[:8] for member in extent))}"
