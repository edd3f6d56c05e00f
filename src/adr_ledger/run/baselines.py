"""Baselines: known findings, kept without line numbers so that moving code changes nothing."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import BASELINES_FOLDER
from adr_ledger.model.outcome import Finding

if TYPE_CHECKING:
    from adr_ledger.model.renames import Moves

BaselineEntry = tuple[str, str]  # a path, and the digest of the matched text
Baseline = Counter[BaselineEntry]
_Key = TypeVar("_Key")

_HEADER = "# Known findings, written by `adr baseline`: path, digest of the match, count.\n"


def baseline_path(constraint: str) -> str:
    """Return the path of a constraint's baseline. What is unsafe in a file's name is percent-encoded."""
    name = re.sub(r"[^\w.-]|^\.", lambda match: "%" + match[0].encode().hex("%").upper(), constraint)
    return f"{BASELINES_FOLDER}/{name}.txt"


def baseline_of(findings: Iterable[Finding]) -> Baseline:
    """Return the baseline that covers exactly these findings."""
    return Counter(map(_entry_of, findings))


def not_in_baseline(findings: Iterable[Finding], known: Baseline) -> list[Finding]:
    """Return the findings that the baseline does not cover."""
    return left_over(findings, known, _entry_of)


def left_over(
    findings: Iterable[Finding], counts: Counter[_Key], key_of: Callable[[Finding], _Key]
) -> list[Finding]:
    """Return the findings beyond the count for their key. The earliest ones use up the counts."""
    unused = counts.copy()
    left = []
    for finding in findings:
        key = key_of(finding)
        unused[key] -= 1
        if unused[key] < 0:
            left.append(finding)
    return left


def renamed_baseline(baseline: Baseline, moves: "Moves", edges: Iterable[Finding] = ()) -> Baseline:
    """Return the baseline with its entries under the new names of files and modules.

    An import's entry is a digest of modules' names, so it is renamed through today's finding in `edges`.
    """
    renamed = {}
    for finding in edges:
        as_before = finding._replace(match=moves.inverse.module(finding.match))
        renamed[_entry_of(as_before)] = _entry_of(finding)
    carried = Baseline()
    for (path, digest), count in baseline.items():
        entry = moves.path(path), digest
        carried[renamed.get(entry, entry)] += count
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
    if not re.fullmatch(r"[0-9a-fA-F]{16}", digest) or not re.fullmatch(r"[0-9]{1,9}", count):
        raise ValueError(line)
    if name.startswith('"'):
        name = json.loads(name)
    return (nfc(name), digest.lower()), int(count)


def _quoted(path: str) -> str:
    is_plain = path.isprintable() and path == path.strip() and not path.startswith(("#", '"'))
    return path if is_plain and path else json.dumps(path)


def _entry_of(finding: Finding) -> BaselineEntry:
    return nfc(finding.path), _match_digest(finding.match)


@lru_cache(maxsize=65536)
def _match_digest(match: str) -> str:
    # Spaces count only between words, so that a formatter's line breaks change nothing.
    normalised = re.sub(r" ?([^\w ]) ?", r"\1", " ".join(match.split()))
    return hex_digest(normalised.encode(errors="surrogatepass"))[:16]
