"""The head of a Java file: its package, and the declaration of its one type without the body.

A check needs no more of a file outside its scope until a name leads there, and few names do.
"""

import re
from itertools import accumulate

from adr_ledger.source.names import ImportScan
from adr_ledger.source.probes import Source
from adr_ledger.source.table.extract import extract_outline
from adr_ledger.source.table.java import JAVA
from adr_ledger.source.table.model import TYPE_KINDS, FileTable, as_head

# One that is never closed ends with its line or with the file, so that no text is searched twice.
_COMMENT_OR_LITERAL = re.compile(
    rb"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
    rb'|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?|"(?:[^"\\\n]++|\\.)*+"?'
    rb"|'(?:[^'\\\n]++|\\.)*+'?",
    re.DOTALL,
)
_ARGUMENTS = re.compile(rb"\((?:[^()]++|\([^()]*+\))*+\)")  # an annotation's may hold braces
_BEFORE_BODY = re.compile(rb"(?:[^{(]++|%b)*+" % _ARGUMENTS.pattern)
_IMPORT = re.compile(rb"\nimport [\w. *]++;")

_ALL_BUT_BRACES = bytes(set(range(256)).difference(b"{}"))
_DEPTH_CHANGE = {ord("{"): 1, ord("}"): -1}
_PUNCTUATION = bytes(byte for byte in range(128) if not chr(byte).isalnum() and byte not in b"_$")
_PUNCTUATION_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


def scan_head(source: Source, dialect: str) -> ImportScan:
    """Return the table of a file's head, or the outline of a file that is not plainly one type."""
    code = _COMMENT_OR_LITERAL.sub(b" ", source.utf8)
    header = found[0] if (found := _BEFORE_BODY.match(code)) else b""
    body = code[len(header) :].rstrip()
    if _is_one_block(body):
        declaration = _IMPORT.sub(b"", header)
        head = Source(_ARGUMENTS.sub(b"()", declaration) + b"{}")
        imports, packed, is_partial = extract_outline(head, dialect, JAVA)
        kinds = [kind for _, _, kind, _ in FileTable(imports, packed).top_level]
        if not is_partial and len(kinds) == 1 and kinds[0] in TYPE_KINDS:
            words = set((declaration + body).translate(_PUNCTUATION_TO_SPACES).split())
            return as_head(packed, b" ".join(words), header)
    return extract_outline(source, dialect, JAVA)


def _is_one_block(code: bytes) -> bool:
    """Return whether code starts with a brace, and ends with the one that closes it."""
    if not (code.startswith(b"{") and code.endswith(b"}")):
        return False
    depths = list(accumulate(map(_DEPTH_CHANGE.__getitem__, code.translate(None, _ALL_BUT_BRACES))))
    return depths[-1] == 0 and depths.count(0) == 1
