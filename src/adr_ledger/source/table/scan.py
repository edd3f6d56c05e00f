"""The dialects that have a table, each with the function that fills it."""

import pkgutil
from collections.abc import Iterable
from functools import cache

from adr_ledger.source.languages.registry import code_in, import_requests
from adr_ledger.source.names import DAMAGED, EMPTY_SCAN, ImportScan
from adr_ledger.source.probes import Engine, Probe, Source
from adr_ledger.source.table.model import FileTable, pack

# Given by name, so that a run loads only the languages that it meets.
_READ_FOR_IMPORTS = {
    "csharp": "adr_ledger.source.table.csharp:scan_csharp",
    "java": "adr_ledger.source.table.java:scan_java",
    "kotlin": "adr_ledger.source.table.kotlin:scan_kotlin",
    "razor": "adr_ledger.source.table.razor:scan_razor",
}
# The imports of these have quicker scanners, so their tables are filled only for the checks that need them.
_SCANNERS = _READ_FOR_IMPORTS | {
    "go": "adr_ledger.source.table.go:scan_go",
    "python": "adr_ledger.source.table.python:scan_python",
    "rust": "adr_ledger.source.table.rust:scan_rust",
    **dict.fromkeys(("javascript", "typescript", "tsx"), "adr_ledger.source.table.typescript:scan_script"),
}
# The dialects whose declarations can be found without following their code. A Kotlin property takes its
# type from its value.
_OUTLINED = {"csharp": "adr_ledger.source.table.csharp:CSHARP", "java": "adr_ledger.source.table.java:JAVA"}
_load = cache(pkgutil.resolve_name)


def scan_table(source: Source, dialect: str) -> ImportScan:
    """Return a file's packed table."""
    scan: ImportScan = _load(_SCANNERS[dialect])(source, dialect)
    return scan


def table_requests(
    paths: Iterable[str], *, with_references: bool = True
) -> list[tuple[tuple[str, ...], tuple[Probe]]]:
    """Return the scanner's requests for the tables of the source files among these."""
    requests = []
    for group, (probe,) in import_requests(paths):
        whole = probe if probe.argument in _READ_FOR_IMPORTS else Probe(tables_engine, probe.argument)
        requests.append((group, (whole if with_references else outline_probe(whole),)))
    return requests


def tables_engine(dialects: tuple[str, ...]) -> Engine:
    """Build the engine that fills a file's table in each of these dialects."""
    return lambda source: {dialect: scan for dialect in dialects if any(scan := _scan_code(source, dialect))}


def outline_probe(probe: Probe) -> Probe:
    """Return the quickest probe that gives the same imports and declarations as a table's probe."""
    return Probe(outlines_engine, probe.argument) if probe.argument in _OUTLINED else probe


def head_probe(probe: Probe) -> Probe:
    """Return the quickest probe that gives the same namespaces and top-level names as a table's probe."""
    return Probe(heads_engine, probe.argument) if probe.argument == "java" else outline_probe(probe)


def heads_engine(dialects: tuple[str, ...]) -> Engine:
    """Build the engine that reads the head of a Java file."""
    from adr_ledger.source.table.java_head import scan_head

    return lambda source: {each: scan_head(source, each) for each in dialects}


def outlines_engine(dialects: tuple[str, ...]) -> Engine:
    """Build the engine that fills a file's table, all but its references, in each of these dialects."""
    from adr_ledger.source.table.extract import extract_outline

    syntaxes = {dialect: _load(_OUTLINED[dialect]) for dialect in dialects}
    return lambda source: {each: extract_outline(source, each, syntaxes[each]) for each in dialects}


def _scan_code(source: Source, dialect: str) -> ImportScan:
    """Return the table of the code in a file, which may be a script, a component or a notebook."""
    try:
        code = code_in(source, dialect)
    except ValueError:
        return DAMAGED
    if code is None:
        return EMPTY_SCAN
    imports, packed, is_partial = scan = scan_table(code.source, code.dialect)
    if not code.origins:
        return scan
    table = FileTable(imports, packed)
    declarations = [each._replace(place=code.place(*each.place)) for each in table.declarations()]
    references = [
        (root, steps, owner, code.place(*place)) for root, steps, owner, place in table.references()
    ]
    return pack(table.imports(), declarations, references, is_partial=is_partial)
