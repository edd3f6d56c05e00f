"""The other ways to punctuate what a pattern means: `?.`, type arguments, no further argument, and so on."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from adr_ledger.formats.regex import compile_regex

MAX_SPELLINGS = 1024  # of one pattern in one file
SCRIPTS = ("javascript", "typescript", "tsx")

# A part of a pattern, by its start and end, and the texts that may take its place.
Choice = tuple[int, int, Sequence[str]]


class TooManySpellings(Exception):
    """A pattern has too many parts that a file writes in several ways."""


class _Punctuation(NamedTuple):
    """What a language may write in place of a member's dot, and of a call's opening bracket."""

    dots: tuple[str, ...] = ()
    brackets: tuple[str, ...] = ()


_TYPESCRIPT = _Punctuation(("?.", "!.", "!?."), ("<$$$>(", "?.(", "!(", "?.<$$$>(", "!<$$$>("))
_PUNCTUATION = {
    "cpp": _Punctuation((), ("<$$$>(",)),
    "csharp": _Punctuation(("?.", "!.", "!?."), ("<$$$>(", "!(")),
    "dart": _Punctuation(("?.", "!."), ("<$$$>(", "!(")),
    "go": _Punctuation((), ("[$_](", "[$_, $$$](", "[[]$_](", "[map[$_]$_](")),
    "java": _Punctuation((".<$$$>",), ("<$$$>(",)),
    "javascript": _Punctuation(("?.",), ("?.(",)),
    "kotlin": _Punctuation(("?.", "!!."), ("<$$$>(", "!!(")),
    "php": _Punctuation(("?->",)),
    "ruby": _Punctuation(("&.",)),
    "rust": _Punctuation(("::<$$$>::",), ("::<$$$>(",)),
    "scala": _Punctuation((), ("[$$$](",)),
    "swift": _Punctuation(("?.", "!."), ("<$$$>(", "?(", "!(")),
    "tsx": _TYPESCRIPT,
    "typescript": _TYPESCRIPT,
}
WITH_TWO_QUOTES = ("dart", "lua", "python", *SCRIPTS)
_DOTS = {"php": "->", "rust": "::"}
_WITH_ANNOTATIONS = (*SCRIPTS, "dart", "java", "kotlin", "python", "scala", "swift")

_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`""")
PLAIN_STRING = re.compile(r"""(["'])([^"'\\\n]*)\1(?!["'])""")  # which means the same in either quotes
_SWAP_QUOTES = str.maketrans("'\"", "\"'")
_ANY_MORE = re.compile(r",\s*\$\$\$\w*(?=\s*[,)\]}>])")
_ANY_ARGUMENTS = r"(?P<arguments>\(\s*\$\$\$\w*\s*\))?"
_ANNOTATION = re.compile(rf"(?<![\w)])@[\w$.]++{_ANY_ARGUMENTS}(?!\()")
_RUST_ATTRIBUTE = re.compile(rf"#!?\[[\w:]++{_ANY_ARGUMENTS}(?=\])")
_RUST_MACRO = re.compile(r"\w!\s*([(\[{])")
_CSHARP_ATTRIBUTE = re.compile(r"\s*\[([\w.]+?)(?:Attribute)?(\(.*?\))?\]", re.DOTALL)
_KOTLIN_OBJECT = re.compile(r"\bobject +\$?\w+(\s*\{\s*\$\$\$\s*\})")
_GO_GENERIC_CALL = re.compile(r"(?<=\])\(\$\$\$\w*\)")
_GENERIC_CALL = re.compile(r"[\w$.?!]+<[^()]*>\(")
_KEY = re.compile(r"""(?:^|(?<=[{,]))\s*(["']?)([A-Za-z_]\w*)\1(?=\s*:)""")


def without_strings(text: str) -> str:
    """Return a pattern with blanks inside its strings."""
    return _STRING.sub(lambda string: '"' + " " * (len(string[0]) - 2) + '"', text)


def combinations(text: str, choices: Iterable[Choice]) -> list[str]:
    """Return the text, and every other that the choices make of it. They must not overlap."""
    parts: list[Sequence[str]] = []
    done = 0
    for start, end, others in sorted(choices):
        parts += [text[done:start]], list(dict.fromkeys([text[start:end], *others]))
        done = end
    if prod(map(len, parts)) > MAX_SPELLINGS:
        raise TooManySpellings
    return ["".join(each) + text[done:] for each in product(*parts)]


@lru_cache(maxsize=4096)
def equivalents(text: str, dialect: str) -> list[str]:
    """Return a pattern, and the others that mean the same in any file."""
    code = without_strings(text)
    choices: list[Choice] = [
        (*more.span(), [""]) for more in _ANY_MORE.finditer(code) if not _is_in_a_tuple(code, more.start())
    ]
    if dialect in _WITH_ANNOTATIONS or dialect == "rust":
        for found in (_RUST_ATTRIBUTE if dialect == "rust" else _ANNOTATION).finditer(code):
            if found["arguments"]:
                choices.append((*found.span("arguments"), [""]))
            else:
                choices.append((found.end(), found.end(), ["($$$)"]))
    if dialect == "go":  # `f[T](x)` parses as a conversion, and with another number of arguments as a call
        choices += [(*found.span(), ["()", "($$$, $$$)"]) for found in _GO_GENERIC_CALL.finditer(code)]
    if dialect == "kotlin":  # with only `$$$` for a body, an object parses as a call
        choices += [(*found.span(1), [""]) for found in _KOTLIN_OBJECT.finditer(code)]
    if dialect in SCRIPTS:
        for key in _KEY.finditer(text):
            if code[key.start(1)] != " ":
                choices.append((key.start(1), key.end(), [key[2], f'"{key[2]}"', f"'{key[2]}'"]))
    texts = combinations(text, choices)
    if dialect == "csharp":
        return [same for each in texts for same in _attribute_lists(each)]
    if dialect == "rust":
        return [same for each in texts for same in (each, *macro_brackets(each))]
    return texts


def macro_brackets(text: str) -> list[str]:
    """Return a Rust pattern with each kind of bracket around its first macro's arguments, round first."""
    code = without_strings(text)
    if macro := _RUST_MACRO.search(code):
        start, depth = macro.start(1), 0
        for end, character in enumerate(code[start:], start):
            depth += (character in "([{") - (character in ")]}")
            if depth == 0:
                before, inside, after = text[:start], text[start + 1 : end], text[end + 1 :]
                return [before + pair[0] + inside + pair[1] + after for pair in ("()", "[]", "{}")]
    return [text]


def _is_in_a_tuple(code: str, position: int) -> bool:
    """Return whether the only comma of `(a, $$$)` is here, without which it would be no tuple."""
    return bool(re.search(r"(?:^|[=(\[,:]|\b(?:in|return))\s*\([^(),]*\Z", code[:position])) and not re.match(
        r"[^()]*\)\s*(?:=>|->)", code[position:]
    )


def _attribute_lists(text: str) -> list[str]:
    """Return the ways to write a C# pattern that starts with one attribute, which may stand among others."""
    found = _CSHARP_ATTRIBUTE.match(text)
    if not found:
        return [text]
    arguments = [found[2]] if found[2] and not re.fullmatch(_ANY_ARGUMENTS, found[2]) else ["", "($$$)"]
    ways = product(("", "$$$, "), ("", "Attribute"), arguments, ("", ", $$$"))
    rest = text[found.end() :]
    return [text, *(f"[{before}{found[1]}{end}{given}{after}]{rest}" for before, end, given, after in ways)]


def punctuations(text: str, dialect: str, file: bytes) -> list[str]:
    """Return a pattern, and the same with each kind of dot and bracket that a file puts beside its names."""
    choices: list[Choice] = []
    for start, end, others in _places(text, dialect):
        if used := [other for other, sign in others if compile_regex(sign).search(file)]:
            choices.append((start, end, used))
    if dialect in WITH_TWO_QUOTES:
        choices += _other_quotes(text, file)
    texts = combinations(text, choices)
    if dialect in ("typescript", "tsx"):
        # That grammar reads `await f<T>()` as a call of `await f`, and `!f<T>()` as one of `!f`.
        calls = [each for each in texts if _GENERIC_CALL.match(each)]
        texts += [operator + call for call in calls for operator in ("await ", "!", "void ", "typeof ")]
    return texts


def _other_quotes(text: str, file: bytes) -> list[Choice]:
    """Return the strings of a pattern that a file puts in the other kind of quotes, if it may mix the two."""
    strings = [each for each in _STRING.finditer(text) if PLAIN_STRING.fullmatch(each[0])]
    choices: list[Choice] = []
    for string in strings if len(strings) > 1 else ():
        if (other := string[0].translate(_SWAP_QUOTES)).encode() in file:
            choices.append((*string.span(), [other]))
    return choices


@lru_cache(maxsize=4096)
def _places(text: str, dialect: str) -> list[tuple[int, int, list[tuple[str, str]]]]:
    """Return a pattern's dots and brackets, with what may replace each and an RE2 expression for its use."""
    if dialect not in _PUNCTUATION:
        return []
    dots, brackets = _PUNCTUATION[dialect]
    code = without_strings(text)
    places = []
    for dot in re.finditer(
        rf"(?<![.?!&]){re.escape(_DOTS.get(dialect, '.'))}(?=\s*([A-Za-z_$][\w$]*))", code
    ):
        name = _name_expression(dot[1])
        # Type arguments may be long, so only their end is looked for.
        others = [(other + dot[1], _spaced(other.rpartition("$$$")[2]) + name) for other in dots]
        if dialect in SCRIPTS and "$" not in dot[1]:
            sign = rf"\[\s*[\"']{name}[\"']"
            others += [(f'["{dot[1]}"]', sign), (f'?.["{dot[1]}"]', r"\?\.\s*" + sign)]
        places.append((dot.start(), dot.end(1), others))
    for call in re.finditer(r"([\w$]+)\s*(\()", code):
        name = _name_expression(call[1])
        signs = [name + _spaced(other.partition("$")[0]) for other in brackets]
        places.append((*call.span(2), list(zip(brackets, signs, strict=True))))
    return places


def _name_expression(name: str) -> str:
    return r"[^\s(),;=]" if "$" in name else name


def _spaced(marks: str) -> str:
    """Return an RE2 expression for some punctuation, with white space or comments anywhere in it."""
    gap = r"(?:\s|//[^\n]*\n|/\*[^/]*/)*"
    return gap + "".join(re.escape(mark) + gap for mark in marks)
