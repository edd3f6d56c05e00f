"""Go's import declarations."""

from adr_ledger.checks.languages.places import Places
from adr_ledger.checks.languages.statements import Scan
from adr_ledger.checks.probes import Source
from adr_ledger.checks.syntax import has_syntax_error, nodes, parsed, span


def scan(source: Source, dialect: str) -> Scan:
    if "import" not in source.text:
        return (), None, False
    root, places = parsed(source, dialect), Places(source.text)
    paths = filter(None, (spec.field("path") for spec in nodes(root, ["import_spec"])))
    return tuple((places.of(*span(path)), path.text()[1:-1]) for path in paths), None, has_syntax_error(root)
