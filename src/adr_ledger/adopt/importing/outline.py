"""Markdown, reStructuredText or AsciiDoc as headings and lines, without examples and comments."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.formats.documents import parse_document
from adr_ledger.formats.yaml_values import YamlError, read_documents
from adr_ledger.model.globs import nfc

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_LINE_CHARACTERS = 1000  # what is read of each line

_FRONT_MATTER = r"(?s)\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)"
_BOX = r"\s*# .*\n\s*```(?:ya?ml|text)?\n((?:[\w -]{1,30}:.*\n){2,20})```"
_ADORNMENT = r"""([-=~^"'`#*+_:.])\1{2,}"""


class Section(NamedTuple):
    level: int  # 0 for what comes before the first heading
    heading: str
    lines: list[str]


class Outline(NamedTuple):
    front: list[tuple[str, list[str]]]
    sections: list[Section]
    box: list[str]  # a code block of labelled values, right below the title


def outline(path: str, text: str) -> Outline:
    front, text = [], re.sub(r"\r\n?", "\n", nfc(text)).replace("\xa0", " ")
    # Two rules with a title between them are not front matter, which has a key.
    if (found := re.match(_FRONT_MATTER, text)) and re.search(r"""(?m)^["']?[\w -]+["']? *[:=]""", found[2]):
        front, text = _front_matter(found[2], found[1]), text[found.end() :]
    lines = [line[:MAX_LINE_CHARACTERS].rstrip() for line in text.split("\n")]
    extension = path.rpartition(".")[2].lower()
    reader = _rst if extension == "rst" else _markdown if extension.startswith("m") else _asciidoc
    sections = [Section(0, "", [])]
    for level, line in reader(lines):
        if level:
            sections.append(Section(level, line.strip(), []))
        else:
            sections[-1].lines.append(line)
    box = re.match(_BOX, "\n".join(lines[:30]))
    return Outline(front, sections, box[1].splitlines() if box else [])


def _front_matter(text: str, fence: str) -> list[tuple[str, list[str]]]:
    with suppress(YamlError, ValueError, IndexError):
        data = parse_document(text, "toml") if fence == "+++" else read_documents(text)[0][0]
        if isinstance(data, dict):
            nested = [data[key] for key in ("adr", "meta", "metadata") if isinstance(data.get(key), dict)]
            return [
                (
                    re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(key)),
                    [str(item) for item in (value if isinstance(value, list) else [value])],
                )
                for mapping in (data, *nested)
                for key, value in mapping.items()
                if not isinstance(value, dict) and not getattr(value, "is_null", False)
            ]
    # Site generators put up with what YAML does not, such as a colon in a title.
    return [(key, [value.strip("\"' ")]) for key, value in re.findall(r"(?m)^([\w-]+) *[:=] *(.*)", text)]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable("inline")


def _markdown(lines: list[str]) -> Iterator[tuple[int, str]]:
    text = re.sub(r"(?m)^(#{1,6})(?=[^\W\d]|\d+\. )", r"\1 ", "\n".join(lines))  # `##Status` once worked
    text = re.sub(r"(?m)^<h1(?: [^<>\n]*)?>(.+)</h1>$", r"# \1", text)
    lines = text.split("\n")
    headings: dict[int, tuple[int, str]] = {}
    hidden: set[int] = set()
    tokens = _parser().parse(text)
    for index, token in enumerate(tokens):
        if token.map and token.type == "fence":
            hidden.update(range(*token.map))
        elif token.map and token.type == "heading_open" and not token.level:
            content = tokens[index + 1].content
            # Fields with a rule below them read as a heading, and were not meant as one.
            if token.markup != "-" or not re.search(r"[:|]|\n", content):
                hidden.update(range(*token.map))
                headings[token.map[0]] = int(token.tag[1]), content
    in_comment = False
    for number, line in enumerate(lines):
        level, line = headings.get(number) or (0, "" if number in hidden else line)
        if in_comment or "<!--" in line:
            line = re.sub(r"<!--.*?-->", "", "<!--" * in_comment + line.replace("`<!--", "`"))
            line, opening, _ = line.partition("<!--")
            in_comment = bool(opening)
        yield level if line.strip() else 0, line


def _rst(lines: list[str]) -> Iterator[tuple[int, str]]:
    styles: list[tuple[str, bool]] = []
    hidden_beyond = None  # the indentation of the line that opened a literal block or a comment
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        indent = len(line) - len(line.lstrip())
        if hidden_beyond is not None and (not line or indent > hidden_beyond):
            continue
        hidden_beyond = None
        if re.fullmatch(_ADORNMENT, line):
            continue
        if line and re.fullmatch(_ADORNMENT, after):
            if (style := (after[0], before == after)) not in styles:
                styles.append(style)
            yield styles.index(style) + 1, line
        elif re.match(r"\s*\.\.( |$)(?!(list-table|table|note|warning|admonition|meta)::)", line):
            hidden_beyond = indent
        else:
            hidden_beyond = indent if line.endswith("::") and ".. " not in line else None
            yield 0, line


def _asciidoc(lines: list[str]) -> Iterator[tuple[int, str]]:
    closing, is_underline = None, False
    for line, after in zip(lines, [*lines[1:], ""], strict=True):
        if closing or is_underline:
            closing, is_underline = None if line == closing else closing, False
        elif re.fullmatch(r"([-./+])\1{3,}|```.*", line):
            closing = "```" if line[0] == "`" else line
        elif found := re.match(r"(={1,6}|#{1,6}) +(.*)", line):
            yield len(found[1]), found[2].rstrip("= ")
        elif line[:1].isalnum() and re.fullmatch(r"([=~-])\1{3,}", after) and abs(len(line) - len(after)) < 2:
            is_underline = True
            yield "=-~".index(after[0]) + 1, line
        elif not re.match(r"//|\[[^ ]*\]$|\[cols|\|===|(ifn?def|endif|include)::", line):
            yield 0, line
