"""Rust's `use` trees and the paths in its code, those in macros' arguments too."""

import re
from collections.abc import Iterator

from adr_ledger.checks.languages.places import Places
from adr_ledger.checks.languages.statements import Place, Scan
from adr_ledger.checks.probes import Source
from adr_ledger.checks.syntax import has_syntax_error, nodes, parsed, span, without

MAX_NESTING = 64

Path = tuple[str, ...]  # a path from the crates starts with ""
# Its place, the inline modules around it, its path, and the name that a `use` gives it: "*" for a glob.
Statement = tuple[Place, Path, Path, str | None]

_NOT_CODE = ("line_comment", "block_comment", "string_literal", "raw_string_literal", "char_literal")
_WORD = r"(?:r\#)?[^\W\d]\w*+"
_KEYWORD = r"(?:as|const|dyn|else|for|if|impl|in|let|match|mut|pub|return|where|while)\b"  # before `::std`
_TOKEN = re.compile(
    rf"""(?P<brace>[{{}}])
    | (?P<moved>\#\[\s*+(?:cfg_attr\b[^\]\[]*?\b)?path\s*+=)
    | \bpub\s*+\(\s*+in\b[^()]*+\)
    | \bmod\s++(?P<module>{_WORD})\s*+(?P<body>[{{;])
    | \b(?:struct|enum|union|trait|type|fn)\s++(?P<item>{_WORD})
    | \bextern\s++crate\s++(?P<crate>{_WORD})(?:\s++as\s++(?P<renamed>\w++))?
    | (?<![\w\#])use\b(?P<tree>(?:(?!use\b)\w++|[\s:{{}},*\#$])++);
    | (?P<member>(?<=[>)])::)?(?<!\w)(?!{_KEYWORD})(?P<path>(?:::)?\$?{_WORD}(?:\s*+::\s*+{_WORD})++)""",
    re.VERBOSE,
)
_STRING = re.compile(r'\s*+(?:r#*)?"([^"]*)"')
_IN_TREE = re.compile(rf"(?<!#)\bas\s++(?:r#)?(\w++)|{_WORD}|::|[{{}},*]")


def scan(source: Source, dialect: str) -> Scan:
    text, root = source.text, parsed(source, dialect)
    places, is_partial = Places(text), has_syntax_error(root)
    statements: list[Statement] = []
    declared: list[Path] = []
    in_files: list[tuple[Path, tuple[str, ...]]] = []  # each `mod x;`, with what its `#[path]` names
    named: list[str] = []
    seen: set[tuple[Path, Path]] = set()
    inline: Path = ()
    outer: list[Path] = []  # for each open brace, the inline modules outside it
    for found in _TOKEN.finditer(without(text, map(span, nodes(root, _NOT_CODE)))):
        if found["brace"] == "}":
            inline = outer.pop() if outer else ()
        elif found["brace"]:
            outer.append(inline)
        elif found["moved"]:
            named += [given[1].replace("\\\\", "/")] if (given := _STRING.match(text, found.end())) else []
        elif name := (found["module"] or found["item"] or "").removeprefix("r#"):
            # A function is no start of a path, and may share its name with a crate.
            declared.append((*inline, name) if not found[0].startswith("fn") else (*inline, name, ""))
            in_files += [((*inline, name), tuple(named))] * (found["body"] == ";")
            named = []
            if found["body"] == "{":
                outer.append(inline)
                inline = (*inline, name)[:MAX_NESTING]
        elif crate := found["crate"]:
            path: Path = ("crate",) if crate == "self" else ("", crate)
            statements.append((places.of(*found.span()), inline, path, found["renamed"] or crate))
        elif found["tree"]:
            place = places.of(*found.span())
            statements += [(place, inline, path, alias) for path, alias in _leaves(found["tree"])]
        elif found["path"] and not found["member"]:
            path = tuple(part.strip().lstrip("$").removeprefix("r#") for part in found["path"].split("::"))
            if (inline, path) not in seen:
                seen.add((inline, path))
                statements.append((places.of(*found.span()), inline, path, None))
    return tuple(statements), (tuple(dict.fromkeys(declared)), tuple(in_files)), is_partial


def _leaves(tree: str) -> Iterator[tuple[Path, str]]:
    prefixes: list[Path] = [()]
    path: Path = ()
    alias = None
    for found in _IN_TREE.finditer(tree + ","):
        token = found[0]
        if found[1] or token == "*":
            alias = found[1] or token
        elif token == "::":
            path = path or ("",) * (not prefixes[-1])
        elif token == "{":
            prefixes.append((*prefixes[-1], *path)[:MAX_NESTING])
            path = ()
        elif token in ",}":
            whole = prefixes[-1] if path == ("self",) and prefixes[-1] else (*prefixes[-1], *path)
            if (path or alias) and any(whole):
                yield whole, alias or whole[-1]
            path, alias = (), None
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        else:
            path = (*path, token.removeprefix("r#"))[:MAX_NESTING]
