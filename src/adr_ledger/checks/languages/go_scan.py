"""The scanner of Go's import declarations."""

from adr_ledger.checks.languages.places import PlaceFinder
from adr_ledger.checks.languages.statements import EMPTY_SCAN, ImportScan
from adr_ledger.checks.probes import Source
from adr_ledger.checks.syntax import has_syntax_error, nodes, parsed, span


def scan_go(source: Source, dialect: str) -> ImportScan:
    """Return the place and the package of each import."""
    if "import" not in source.text:
        return EMPTY_SCAN
    root = parsed(source, dialect)
    places = PlaceFinder(source.text)
    strings = filter(None, (spec.field("path") for spec in nodes(root, ["import_spec"])))
    statements = tuple((places.find(*span(string)), string.text()[1:-1]) for string in strings)
    return statements, None, has_syntax_error(root)
