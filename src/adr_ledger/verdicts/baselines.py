"""Baselines: known findings, kept without line numbers so that moving code changes nothing."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.multisets import left_over
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import BASELINES_FOLDER
from adr_ledger.model.outcome import Finding

if TYPE_CHECKING:
    from adr_ledger.model.moves import Moves

Entry = tuple[str, str]  # a path, and the digest of a match
Baseline = Counter[Entry]

_HEADER = "# Known findings, written by `adr baseline`: path, digest of the match, count.\n"


def baseline_path(constraint: str) -> str:
    name = re.sub(r"[^\w.-]|^\.", lambda odd: "".join(f"%{byte:02X}" for byte in odd[0].encode()), constraint)
    return f"{BASELINES_FOLDER}/{name}.txt"


def entry_of(finding: Finding) -> Entry:
    return nfc(finding.path), _match_digest(finding.match)


def baseline_of(findings: Iterable[Finding]) -> Baseline:
    return Counter(map(entry_of, findings))


def beyond(findings: Iterable[Finding], known: Baseline) -> list[Finding]:
    """The findings that these entries do not account for."""
    return left_over(findings, known, entry_of)


def followed(baseline: Baseline, moves: "Moves", edges: Iterable[Finding] = ()) -> Baseline:
    """The entries under their new names. A digest cannot be renamed, so an import's needs today's finding."""
    renamed = {entry_of(f._replace(match=moves.inverse.module(f.match))): entry_of(f) for f in edges}
    carried = Baseline()
    for (path, digest), count in baseline.items():
        entry = moves.path(path), digest
        carried[renamed.get(entry, entry)] += count
    return carried


def baseline_text(baseline: Baseline) -> str:
    entries = sorted((+baseline).items())
    return _HEADER + "".join(f"{_quoted(path)}\t{digest}\t{count}\n" for (path, digest), count in entries)


def parse_baseline(path: str, text: str, *, skip_mistakes: bool = False) -> Baseline:
    baseline, problems = Baseline(), []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        try:
            entry, count = _parse_line(line)
        except ValueError:
            conflict = line.startswith(("<<<<<<<", "=======", ">>>>>>>"))
            said = "a merge conflict is left here" if conflict else "expected a path, a digest and a count"
            problems.append(Problem(path, number, said))
        else:
            # A merge can double a line, and that must not let more in.
            baseline[entry] = max(baseline[entry], count)
    if problems and not skip_mistakes:
        raise LedgerError(problems[:20])
    return +baseline


def _parse_line(line: str) -> tuple[Entry, int]:
    name, digest, count = line.rsplit(None, 2)
    if not re.fullmatch(r"[0-9a-fA-F]{16}", digest) or not re.fullmatch(r"[0-9]{1,9}", count):
        raise ValueError(line)
    return (nfc(json.loads(name) if name.startswith('"') else name), digest.lower()), int(count)


def _quoted(path: str) -> str:
    is_plain = path.isprintable() and path == path.strip() and not path.startswith(("#", '"'))
    return path if is_plain and path else json.dumps(path)


@lru_cache(maxsize=65536)
def _match_digest(match: str) -> str:
    # Spaces count only between words, so that a formatter's line breaks change nothing.
    normalised = re.sub(r" ?([^\w ]) ?", r"\1", " ".join(match.split()))
    return hex_digest(normalised.encode(errors="surrogatepass"))[:16]
