"""How Razor pages and components refer to C#. No grammar is at hand, so their code is found by pattern."""

import re
from collections.abc import Iterator

from adr_ledger.source.names import ImportScan, PlaceFinder
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import without
from adr_ledger.source.table.model import IN_SCOPE, Declaration, Import, Reference, pack

_NAME = r"(?:global::)?[^\W\d]\w*+(?:\.[^\W\d]\w*+)*+"
_COMMENT = re.compile(r"@\*.*?(?:\*@|\Z)", re.DOTALL)
_USING = re.compile(rf"^[ \t]*+(@using\s++(?:static\s++)?(?:(\w++)\s*+=\s*+)?({_NAME}))", re.MULTILINE)
_NAMESPACE = re.compile(rf"^[ \t]*+@namespace\s++({_NAME})", re.MULTILINE)
# A directive's line, an expression, a component's tag, or the bracket that opens a block of code.
_CODE = re.compile(
    r"^[ \t]*+@(?:inject|inherits|implements|model|layout|attribute|typeparam)\b(?P<line>.*)"
    rf"|(?<![\w@])@(?!using\s++\w|namespace\b)(?:await\s++)?(?P<name>{_NAME})?"
    r"[ \t]*+(?:\s*+(?P<open>{)|(?P<call>\())?"
    rf"|<(?P<tag>(?=[A-Z]){_NAME})",
    re.MULTILINE,
)
_TOKEN = re.compile(rf'"(?:[^"\\\n]|\\.)*+"|//.*|(?P<bracket>[(){{}}])|(?<![\w.])(?P<name>{_NAME})')


def scan_razor(source: Source, dialect: str) -> ImportScan:
    text = without(source.text, (comment.span() for comment in _COMMENT.finditer(source.text)))
    places = PlaceFinder(text)
    imports = [
        Import(places.find(*using.span(1)), using[3], using[2] or "*") for using in _USING.finditer(text)
    ]
    references: list[Reference] = [
        (IN_SCOPE, tuple(text[start:end].split(".")), 0, places.find(start, end))
        for start, end in _names_in_code(text)
    ]
    namespace = _NAMESPACE.search(text)
    file = Declaration("file", namespace[1] if namespace else "", (1, 1, 0), -1)
    return pack(imports, [file], references, is_partial=False)


def _names_in_code(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each dotted name outside the markup."""
    position = 0
    while code := _CODE.search(text, position):
        position = code.end()
        if code["name"] or code["tag"]:
            yield code.span("name" if code["name"] else "tag")
        if code["line"]:
            yield from (token.span() for token in _TOKEN.finditer(text, *code.span("line")) if token["name"])
        elif code["open"] or code["call"]:
            depth = 1
            for token in _TOKEN.finditer(text, position):
                position = token.end()
                if token["name"]:
                    yield token.span()
                elif token["bracket"]:
                    depth += 1 if token["bracket"] in "({" else -1
                    if not depth:
                        break
