"""Python's import statements, from the text alone: many times quicker than a parser, and for any version.

Strings and comments are blanked first. In what is left `import` can only be the keyword, and indentation
tells which blocks hold it.
"""

import re
from collections.abc import Iterator

from adr_ledger.checks.languages.python_strings import blanked
from adr_ledger.checks.languages.statements import LAZY, TYPE_ONLY, PythonImport, Scan
from adr_ledger.checks.probes import Source
from adr_ledger.model.globs import normalized

_STATEMENT = re.compile(r"(?:^|[;:])\s*+((lazy\s++)?(?:from\b([^;:]*?))?\bimport\b([^;]*))")
_STARTS_IMPORT = re.compile(r"\s*+(?:from\b[\w. ]+\bimport\b|import\s)")
_BLOCK = re.compile(r"(?:(def|async\s+def)|(if|elif)|(else))\b")
_DEFINITION_START = re.compile(r"\n[ \t]*(?:def|class|async)\b")
_GUARD = re.compile(r"[\s(]*+(not\b)?[\s(]*+(?:\w++\s*+\.\s*+)*TYPE_CHECKING[\s)]*+:(?!=)")
_ALIAS = re.compile(r"(?<=\s)as\s+\w+")
_DOTTED = re.compile(r"\.*(?:[^\x00-/:-@\[-^`{-\x7f]++\.?)*+|\*")
_ROUND = bytes.maketrans(b"[]{}", b"()()")


def scan(source: Source, dialect: str) -> Scan:
    text = source.text.replace("\r", "\n")
    if not (end := _end_of_imports(text)):
        return (), None, False
    code, is_partial = blanked(text, end)
    statements: list[PythonImport] = []
    line, counted = 1, 0
    for start, logical, kinds, is_whole in _lines_with_import(code):
        is_partial |= not is_whole
        for found in _STATEMENT.finditer(logical):
            at = start + found.start(1)
            line, counted = line + text.count("\n", counted, at), at
            width = len(text[at : at + len(found[1].rstrip())].partition("\n")[0].rstrip())
            place = line, at - text.rfind("\n", 0, at), width
            listed = _ALIAS.sub("", found[4]) if "as" in found[4] else found[4]
            names = tuple(filter(None, _squeezed(listed).strip("()").split(",")))
            kind = kinds | LAZY * bool(found[2])
            module = None if found[3] is None else _squeezed(found[3])
            if not names or module == "" or not all(map(_DOTTED.fullmatch, (*names, module or ""))):
                is_partial = True
                names = tuple(filter(None, (_DOTTED.match(name)[0] for name in names)))  # type: ignore[index]
            if module:
                statements.append((place, kind, module, names or ("*",)))
            else:
                statements += [(place, kind, name, ()) for name in names]
    return tuple(statements), None, is_partial


def _end_of_imports(text: str) -> int:
    """Return an offset that no import statement reaches past, or 0 if there is no import."""
    if (last := text.rfind("import")) < 0:
        return 0
    past = _DEFINITION_START.search(text, last)
    return past.start() if past else len(text)


def _squeezed(text: str) -> str:
    text = "".join(text.split())
    return text if text.isascii() else normalized("NFKC", text)


def _lines_with_import(code: str) -> Iterator[tuple[int, str, int, bool]]:
    """Each one's offset, text and kinds, and whether its brackets pair up."""
    blocks: list[tuple[int, int, int]] = []  # indentation, the kinds inside, and those of its `else`
    for start, logical, is_whole in _logical_lines(code):
        statement = logical.lstrip()
        indent = len(logical[: -len(statement)].rpartition("\f")[2])
        otherwise = 0
        while blocks and blocks[-1][0] >= indent:
            closed = blocks.pop()
            otherwise = closed[2] if closed[0] == indent else 0
        kinds = blocks[-1][1] if blocks else 0
        if block := _BLOCK.match(statement):
            otherwise = otherwise if block[0] in ("elif", "else") else 0
            kinds |= otherwise | LAZY * bool(block[1])
            if block[2] and (guard := _GUARD.match(statement, block.end())):
                otherwise |= TYPE_ONLY * bool(guard[1])
                kinds |= TYPE_ONLY * (not guard[1])
            blocks.append((indent, kinds, otherwise))
        if "import" in statement or not is_whole:
            yield start, logical, kinds, is_whole


def _logical_lines(code: str) -> Iterator[tuple[int, str, bool]]:
    last = code.rfind("import")
    start = end = depth = 0
    # One byte for each character, so that offsets agree.
    for line in code.encode("ascii", "replace").translate(_ROUND).split(b"\n"):
        if depth > 0 and b"import" in line and _STARTS_IMPORT.match(code, end, end + len(line)):
            yield start, code[start:end], False  # a bracket left open must not hide what follows
            start, depth = end, 0
        depth += line.count(b"(") - line.count(b")")
        end += len(line) + 1
        if depth <= 0:
            if (logical := code[start:end]).strip():
                yield start, logical, depth == 0
            if end > last:
                return
            start, depth = end, 0
    yield start, code[start:], False
