"""The `imports` engine: one file's import statements, as written. The argument is its dialect."""

from importlib import import_module

from adr_ledger.checks.languages.registry import LANGUAGES
from adr_ledger.checks.languages.statements import Scan
from adr_ledger.checks.probes import Engine, Source


def prepare(arguments: tuple[str, ...]) -> Engine:
    scanners = {
        dialect: import_module(f"{__package__}.{language.name}_scan").scan
        for language in LANGUAGES
        for dialect in arguments
        if dialect in language.dialects.values()
    }

    def answer(source: Source) -> dict[str, Scan]:
        scans = {dialect: scan(source, dialect) for dialect, scan in scanners.items()}
        return {dialect: scan for dialect, scan in scans.items() if any(scan)}

    return answer
