"""The scanner of Python, which finds import statements in the text alone.

Strings and comments are blanked first. In what is left, `import` can only be the keyword, and indentation
tells which blocks hold it. This reads any version of Python, and a cold run is 25% to 50% slower with a
parser in its place.
"""

import re
from collections.abc import Iterator

from adr_ledger.model.globs import normalized
from adr_ledger.source.names import (
    EMPTY_SCAN,
    LAZY,
    TYPE_ONLY,
    ImportScan,
    PlaceFinder,
    PythonStatement,
    join_dotted,
)
from adr_ledger.source.probes import Source

_STRING = "|".join(
    [rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+(?:{q * 3}|\\?\Z)" for q in "\"'"]
    + [rf"{q}(?:[^{q}\\\n]++|\\.)*+{q}?" for q in "\"'"]
)
_STRING_OR_COMMENT = re.compile(rf"#[^\n]*|\\\n|{_STRING}", re.DOTALL)
_HAS_FIELDS = re.compile(r"(?<!\w)(?:[rR]?[fFtT]|[fFtT][rR])\Z")
_IN_FIELD = re.compile(rf"#[^\n]*|{_STRING}|[][(){{}}:]", re.DOTALL)
_IN_TEXT = {
    **{quote: re.compile(rf"\\[^{{}}]|{quote}|[{{}}]") for quote in ('"""', "'''")},
    **{quote: re.compile(rf"\\[^{{}}]|{quote}|[{{}}]|\n") for quote in ('"', "'")},
}
# The parts of an f-string: its text, a `{field}`, brackets inside a field, and the format after a `:`.
_TEXT, _FIELD, _BRACKET, _FORMAT = range(4)

_STATEMENT = re.compile(
    r"(?:^|[;:])\s*+(?P<statement>(?P<lazy>lazy\s++)?(?:from\b(?P<module>[^;:]*?))?\bimport\b(?P<names>[^;]*))"
)
_STARTS_IMPORT = re.compile(r"\s*+(?:from\b[\w. ]+\bimport\b|import\s)")
_BLOCK_START = re.compile(r"(?:(?P<function>def|async\s+def)|(?P<test>if|elif)|else)\b")
_DEFINITION_START = re.compile(r"\n[ \t]*(?:def|class|async)\b")
_TYPE_CHECKING = re.compile(r"[\s(]*+(?P<not>not\b)?[\s(]*+(?:\w++\s*+\.\s*+)*TYPE_CHECKING[\s)]*+:(?!=)")
_ALIAS = re.compile(r"(?<=\s)as\s+\w+")
_MODULE_NAME = re.compile(r"\.*(?:[^\x00-/:-@\[-^`{-\x7f]++\.?)*+|\*")
_IMPORT_CALL = r"\b(?:import_module|__import__{})\s*+\("
_RENAMED_CALL = re.compile(
    r"\bimport_module\s+as\s+(?P<alias>\w+)|\b(?P<assigned>\w++) *= *(?:\w+\.)?import_module\b(?!\s*\()"
)
_LITERAL_MODULE = re.compile(
    r"""\s*+(?:name\s*+=\s*+)?[rfu]?(["'])(?P<module>[\w.]++)
    (?:(?P<whole>\1)(?!\s*+[+%])|(?<=\w\.)(?=[{%]|\1\s*+\+))  # or only its package is fixed
    (?:\s*+,\s*+(?:package\s*+=\s*+)?(?:["'](?P<package>[\w.]++)["']|(?P<here>__package__|__name__)))?""",
    re.VERBOSE,
)
_FROM_LIST = re.compile(
    r"""(?:\s*+,\s*+(?:\w++=)?(?:\w++(?:\(\))?|\{\})(?=\s*+,))*+  # `globals` and `locals`
    \s*+,\s*+(?:fromlist\s*+=\s*+)?[\[(]([\s\w"',*]*+)[\])]""",
    re.VERBOSE,
)
_TO_PARENTHESES = bytes.maketrans(b"[]{}", b"()()")


def scan_python(source: Source, dialect: str) -> ImportScan:
    """Return a file's import statements, with one for each module of `import a, b`."""
    text = source.text.replace("\r", "\n")
    renamed = _other_names_of_import_module(text)
    import_call = re.compile(_IMPORT_CALL.format("".join("|" + each for each in renamed.values())))
    words = ("import", *renamed)  # a line that imports has one of them
    last = max(map(text.rfind, words))
    if last < 0:
        return EMPTY_SCAN
    definition = _DEFINITION_START.search(text, last)  # no import statement reaches past it
    code, is_partial = blanked(text, definition.start() if definition else len(text))
    statements: list[PythonStatement] = []
    places = PlaceFinder(text)
    for start, logical_line, block_kinds, is_balanced in _lines_with_import(code, words):
        is_partial |= not is_balanced
        for found in _STATEMENT.finditer(logical_line):
            offset = start + found.start("statement")
            place = places.find(offset, offset + len(found["statement"].rstrip()))
            kinds = block_kinds | LAZY if found["lazy"] else block_kinds
            module = None if found["module"] is None else _plain_identifiers(found["module"])
            without_aliases = _plain_identifiers(_ALIAS.sub("", found["names"]))
            names = tuple(filter(None, without_aliases.strip("()").split(",")))
            if not names or module == "" or not all(map(_MODULE_NAME.fullmatch, (*names, module or ""))):
                is_partial = True
                valid_starts = map(_MODULE_NAME.match, names)
                names = tuple(valid[0] for valid in valid_starts if valid and valid[0])
            if module:
                statements.append((place, kinds, module, names or ("*",)))
            else:
                statements += [(place, kinds, name, ()) for name in names]
        for call in import_call.finditer(logical_line):
            literal = _LITERAL_MODULE.match(text, start + call.end())
            if literal and (module := _module_of_call(literal)):
                taken = _FROM_LIST.match(text, literal.end())
                names = tuple(re.findall(r"\w+|\*", taken[1])) if taken else ()
                place = places.find(start + call.start(), literal.end())
                statements.append((place, block_kinds, module, names))
    return tuple(statements), None, is_partial


def _other_names_of_import_module(text: str) -> dict[str, str]:
    """Return each name that the code gives to `import_module`, with a pattern for that name in a call."""
    if "import_module" not in text or not _RENAMED_CALL.search(text):
        return {}
    code, _ = blanked(text, len(text))
    patterns: dict[str, str] = {}
    for found in _RENAMED_CALL.finditer(code):
        name = found["alias"] or found["assigned"]
        starts_line = found.start() == 0 or code[found.start() - 1] == "\n"
        if found["alias"] or starts_line:  # a plain variable, so `yaml.load` is another function
            patterns.setdefault(name, r"(?<!\.)" + name)
        else:  # it may be an attribute of any object
            patterns[name] = name
    return patterns


def _module_of_call(literal: re.Match[str]) -> str | None:
    """Return the module that the arguments of `import_module` name, or the package of a computed one."""
    module = literal["module"] if literal["whole"] else literal["module"][:-1]
    rest = module.lstrip(".")
    if rest == module or literal["here"]:
        return module
    if not literal["package"]:
        return None
    package = literal["package"].rsplit(".", len(module) - len(rest) - 1)[0]
    return join_dotted(package, rest)


def _plain_identifiers(text: str) -> str:
    """Return text without white space, in the Unicode form in which Python compares identifiers."""
    text = "".join(text.split())
    return text if text.isascii() else normalized("NFKC", text)


def _lines_with_import(code: str, words: tuple[str, ...]) -> Iterator[tuple[int, str, int, bool]]:
    """Yield each logical line that may import: its offset, text, kinds, and whether it is balanced."""
    blocks: list[tuple[int, int, int]] = []  # the open ones: indentation, kinds inside, kinds in its `else`
    for start, line, is_balanced in _logical_lines(code, max(map(code.rfind, words))):
        statement = line.lstrip()
        indent = len(line[: -len(statement)].rpartition("\f")[2])
        else_kinds = 0
        while blocks and blocks[-1][0] >= indent:
            closed_indent, _, else_kinds = blocks.pop()
            if closed_indent != indent:
                else_kinds = 0
        kinds = blocks[-1][1] if blocks else 0
        if block := _BLOCK_START.match(statement):
            if block[0] not in ("elif", "else"):
                else_kinds = 0
            kinds |= else_kinds
            if block["function"]:
                kinds |= LAZY
            elif block["test"] and (guard := _TYPE_CHECKING.match(statement, block.end())):
                if guard["not"]:
                    else_kinds |= TYPE_ONLY
                else:
                    kinds |= TYPE_ONLY
            blocks.append((indent, kinds, else_kinds))
        if any(word in statement for word in words) or not is_balanced:
            yield start, line, kinds, is_balanced


def _logical_lines(code: str, last_import: int) -> Iterator[tuple[int, str, bool]]:
    """Yield each logical line up to the last import: its offset, text, and whether its brackets balance."""
    start = end = depth = 0
    # One byte for each character, so that offsets agree.
    for line in code.encode("ascii", "replace").translate(_TO_PARENTHESES).split(b"\n"):
        if depth > 0 and b"import" in line and _STARTS_IMPORT.match(code, end, end + len(line)):
            yield start, code[start:end], False  # a bracket left open must not hide what follows
            start, depth = end, 0
        depth += line.count(b"(") - line.count(b")")
        end += len(line) + 1
        if depth <= 0:
            logical_line = code[start:end]
            if logical_line.strip():
                yield start, logical_line, depth == 0
            if end > last_import:
                return
            start, depth = end, 0
    yield start, code[start:], False


def blanked(text: str, stop: int) -> tuple[str, bool]:
    """Return the text up to `stop` with spaces for its strings, comments and line continuations.

    The second result is whether a string was left open. A string keeps its first quote, so that its line
    is not blank.
    """
    pieces: list[str] = []
    done, is_broken = 0, False
    while token := _STRING_OR_COMMENT.search(text, done):
        start, end = token.span()
        if start >= stop:
            break
        first = text[start]
        if first in "#\\":
            first = " "
        elif "{" in token[0] and _has_fields(text, start):
            closed = _end_of_fields(text, start)
            if closed is None:
                # Looking for the end again at each later string could take quadratic time.
                rest = _STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]), text[start:stop])
                return "".join([*pieces, text[done:start], rest]), True
            end = closed
        else:
            quote = _quote_at(text, start)
            if end - start < 2 * len(quote) or not token[0].endswith(quote):
                is_broken = True
        pieces += text[done:start], first.ljust(end - start)
        done = end
    return "".join([*pieces, text[done:stop]]), is_broken


def _has_fields(text: str, quote: int) -> bool:
    """Return whether the string whose quote is at this offset is an f-string or a t-string."""
    return _HAS_FIELDS.search(text, max(0, quote - 2), quote) is not None


def _quote_at(text: str, start: int) -> str:
    return text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]


def _end_of_fields(text: str, start: int) -> int | None:
    """Return the end of the f-string or t-string whose quote is at `start`, or None if it is not closed."""
    quote = _quote_at(text, start)
    stack, at = [(_TEXT, quote)], start + len(quote)
    while stack:
        state, quote = stack[-1]
        found = (_IN_FIELD if state in (_FIELD, _BRACKET) else _IN_TEXT[quote]).search(text, at)
        if not found:
            return None
        token, at = found[0], found.end()
        if state == _TEXT:
            if token == "\n":
                return None
            if token == quote:
                stack.pop()
            elif token == "{" and text.startswith("{", at):
                at += 1
            elif token == "{":
                stack.append((_FIELD, quote))
        elif state == _FORMAT:
            if token == quote:
                return None
            if token == "{":
                stack.append((_FIELD, quote))
            elif token == "}":
                stack.pop()
        elif token in ("(", "[", "{"):
            stack.append((_BRACKET, quote))
        elif token in (")", "]", "}"):
            stack.pop()
        elif token == ":" and state == _FIELD:
            stack[-1] = _FORMAT, quote
        elif token[0] in "\"'" and _has_fields(text, found.start()):
            inner = _quote_at(text, found.start())
            stack.append((_TEXT, inner))
            at = found.start() + len(inner)
    return at
