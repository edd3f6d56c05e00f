"""The dialects that have a table, each with the function that fills it."""

import pkgutil

from adr_ledger.source.names import ImportScan
from adr_ledger.source.probes import Source

# Given by name, so that a run loads only the languages that it meets.
_SCANNERS = {
    "csharp": "adr_ledger.source.table.csharp:scan_csharp",
    "java": "adr_ledger.source.table.java:scan_java",
    "kotlin": "adr_ledger.source.table.kotlin:scan_kotlin",
    "razor": "adr_ledger.source.table.razor:scan_razor",
}


def scan_table(source: Source, dialect: str) -> ImportScan:
    """Return a file's packed table."""
    scan: ImportScan = pkgutil.resolve_name(_SCANNERS[dialect])(source, dialect)
    return scan
