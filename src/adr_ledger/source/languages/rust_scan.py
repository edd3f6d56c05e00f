"""The scanner of Rust: `use` trees and the paths in code, also those in the arguments of macros."""

import re
from collections import Counter
from collections.abc import Iterator

from adr_ledger.source.names import ImportPlace, ImportScan, PlaceFinder, RustPath, RustStatement
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, nodes, parsed, span, without

_MAX_NESTING = 64

_NOT_CODE = ("line_comment", "block_comment", "string_literal", "raw_string_literal", "char_literal")
_WORD = r"(?:r\#)?[^\W\d]\w*+"
_KEYWORD = r"(?:as|const|dyn|else|for|if|impl|in|let|match|mut|pub|return|where|while)\b"  # before `::std`
_EXTERN_CRATE = rf"extern\s++crate\s++(?P<crate>{_WORD})(?:\s++as\s++(?P<renamed>\w++))?"
_USE = r"use(?<![\w\#]use)\b(?P<tree>(?:(?!use\b)\w++|[\s:{},*\#$])++);"
_TOKEN = re.compile(
    rf"""(?=[\w{{}}\#:$])(?!(?<=\w)[\w:$])  # quickly passes over the places where none of these can start
    (?:(?P<brace>[{{}}])
    | (?P<path_attribute>\#\[\s*+(?:cfg_attr\b[^\]\[]*?\b)?path\s*+=)
    | (?P<include>\binclude!\s*+\()
    | \bpub\s*+\(\s*+in\b[^()]*+\)
    | \bmod\s++(?P<module>{_WORD})\s*+(?P<body>[{{;])
    | \b(?:struct|enum|union|trait|type|fn|(?<![*'])(?:const|static)(?=\s++[A-Z]\w*+\s*+:(?!:)))
      \s++(?P<item>{_WORD})
    | \b{_EXTERN_CRATE}
    | {_USE}
    | (?P<member>(?<=[>)])::)?(?<!\w)(?!{_KEYWORD})(?P<path>(?:::)?\$?{_WORD}(?:\s*+::\s*+{_WORD})++))""",
    re.VERBOSE,
)
_PUBLIC = re.compile(r"\bpub\s*(?:\(\w+\)\s*)?\Z")
_STRING = re.compile(r'\s*+(?:r#*)?"([^"]*)"')
_USE_TREE_TOKEN = re.compile(rf"(?<!#)\bas\s++(?:r#)?(?P<alias>\w++)|{_WORD}|::|[{{}},*]")


def scan_rust(source: Source, dialect: str) -> ImportScan:
    """Return a file's statements, and what it declares in the order of `_RustDeclarations`."""
    text, root = source.text, parsed(source, dialect)
    places = PlaceFinder(text)
    statements: list[RustStatement] = []
    items: list[RustPath] = []
    file_modules: list[tuple[RustPath, tuple[str, ...]]] = []
    folders: dict[str, str] = {}  # the `#[path]` of each outermost inline module that has one
    included: list[tuple[ImportPlace, str]] = []
    path_attributes: list[str] = []  # those since the last item
    seen: set[tuple[RustPath, RustPath]] = set()
    inline: RustPath = ()  # the inline modules around the token
    outer: list[RustPath] = []  # for each open brace, the inline modules outside it
    exported: list[str] = []
    code = without(text, map(span, nodes(root, _NOT_CODE)))
    for token in _TOKEN.finditer(code):
        if token["brace"] == "}":
            inline = outer.pop() if outer else ()
        elif token["brace"]:
            outer.append(inline)
        elif token["path_attribute"]:
            if string := _STRING.match(text, token.end()):
                path_attributes.append(string[1].replace("\\\\", "/"))
        elif token["include"]:
            if string := _STRING.match(text, token.end()):
                included.append((places.find(*token.span()), string[1]))
        elif token["module"] or token["item"]:
            item = (*inline, (token["module"] or token["item"]).removeprefix("r#"))
            # A function starts no path and may share its name with a crate, so it is set apart by a "".
            items.append((*item, "") if token[0].startswith("fn") else item)
            if token["body"] == ";":
                file_modules.append((item, _module_paths(item, path_attributes, folders)))
            elif token["body"] == "{":
                if path_attributes and not inline:
                    folders[item[0]] = path_attributes[0]
                outer.append(inline)
                inline = item[:_MAX_NESTING]
            path_attributes = []
        elif crate := token["crate"]:
            path: RustPath = ("crate",) if crate == "self" else ("", crate)
            statements.append((places.find(*token.span()), inline, path, token["renamed"] or crate))
        elif token["tree"]:
            place = places.find(*token.span())
            uses = list(_flatten_use(token["tree"]))
            statements += [(place, inline, path, alias) for path, alias in uses]
            if _PUBLIC.search(code, max(0, token.start() - 20), token.start()):
                exported += [alias for _, alias in uses]
        elif token["path"] and not token["member"]:
            path = tuple(part.strip().lstrip("$").removeprefix("r#") for part in token["path"].split("::"))
            if (inline, path) not in seen:
                seen.add((inline, path))
                statements.append((places.find(*token.span()), inline, path, None))
    mentions = Counter(re.findall(r"\w+", code) if exported else ())
    passed_on = tuple(alias for alias in exported if mentions[alias] == 1)
    words = tuple(mentions) if "*" in exported else ()
    declarations = tuple(dict.fromkeys(items)), tuple(file_modules), tuple(included), passed_on, words
    return tuple(statements), declarations, has_syntax_error(root)


def imported_names(source: Source) -> Iterator[tuple[RustPath, str]]:
    """Yield each path that a file imports, with the name that it gets there."""
    code = without(source.text, map(span, nodes(parsed(source, "rust"), _NOT_CODE)))
    for statement in re.finditer(_USE, code):
        yield from _flatten_use(statement["tree"])
    for statement in re.finditer(_EXTERN_CRATE, code):
        yield (statement["crate"],), statement["renamed"] or statement["crate"]


def _module_paths(item: RustPath, attributes: list[str], folders: dict[str, str]) -> tuple[str, ...]:
    """Return the `#[path]`s of a `mod x;`. One that starts with `/` is below its file's own folder."""
    if len(item) == 1 or item[0] not in folders:
        return tuple(attributes)
    names = attributes or (f"{item[-1]}.rs", f"{item[-1]}/mod.rs")
    return tuple("/".join(("", folders[item[0]], *item[1:-1], name)) for name in names)


def _flatten_use(tree: str) -> Iterator[tuple[RustPath, str]]:
    """Yield each path of a `use` tree such as `a::{b, c as d}`, with the name that it gets."""
    prefixes: list[RustPath] = [()]  # one for each open brace
    path: RustPath = ()
    alias = None
    for found in _USE_TREE_TOKEN.finditer(tree + ","):
        token = found[0]
        if found["alias"] or token == "*":
            alias = found["alias"] or token
        elif token == "::":
            if not path and not prefixes[-1]:
                path = ("",)
        elif token == "{":
            prefixes.append((*prefixes[-1], *path)[:_MAX_NESTING])
            path = ()
        elif token in ",}":
            whole = prefixes[-1] if path == ("self",) and prefixes[-1] else (*prefixes[-1], *path)
            if (path or alias) and any(whole):
                yield whole, alias or whole[-1]
            path, alias = (), None
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        else:
            path = (*path, token.removeprefix("r#"))[:_MAX_NESTING]
