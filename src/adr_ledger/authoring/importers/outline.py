"""Reading Markdown, reStructuredText or AsciiDoc into sections, without code examples and comments."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from markdown_it import MarkdownIt

from adr_ledger.formats.documents import parse_document
from adr_ledger.formats.yaml import YamlError, read_documents
from adr_ledger.model.globs import nfc

MAX_LINE_CHARACTERS = 1000  # what is read of each line

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("inline")
_FRONT_MATTER = r"(?s)\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)"
_HEADER_BLOCK = r"\s*# .*\n\s*```(?:ya?ml|text)?\n((?:[\w -]{1,30}:.*\n){2,20})```"
_RST_ADORNMENT = r"""([-=~^"'`#*+_:.])\1{2,}"""


class OutlineSection(NamedTuple):
    """A heading and the lines below it."""

    level: int  # 0 for what comes before the first heading
    heading: str
    lines: list[str]


class Outline(NamedTuple):
    """The structure of a document, whatever its format."""

    front_matter: list[tuple[str, list[str]]]  # each key with its values
    sections: list[OutlineSection]
    header_block: list[str]  # a code block of labelled values, right below the title


def read_outline(path: str, text: str) -> Outline:
    """Read a document in the format that its extension names."""
    text = re.sub(r"\r\n?", "\n", nfc(text)).replace("\xa0", " ")
    front_matter = []
    found = re.match(_FRONT_MATTER, text)
    # Front matter has a key, unlike two horizontal rules with a title between them.
    if found and re.search(r"""(?m)^["']?[\w -]+["']? *[:=]""", found[2]):
        front_matter = _read_front_matter(found[2], fence=found[1])
        text = text[found.end() :]
    lines = [line[:MAX_LINE_CHARACTERS].rstrip() for line in text.split("\n")]
    extension = path.rpartition(".")[2].lower()
    if extension == "rst":
        levelled = _rst_lines(lines)
    elif extension.startswith("m"):
        levelled = _markdown_lines(lines)
    else:
        levelled = _asciidoc_lines(lines)
    sections = [OutlineSection(0, "", [])]
    for level, line in levelled:
        if level:
            sections.append(OutlineSection(level, line.strip(), []))
        else:
            sections[-1].lines.append(line)
    block = re.match(_HEADER_BLOCK, "\n".join(lines[:30]))
    return Outline(front_matter, sections, block[1].splitlines() if block else [])


def _read_front_matter(text: str, fence: str) -> list[tuple[str, list[str]]]:
    with suppress(YamlError, ValueError, IndexError):
        data = parse_document(text, "toml") if fence == "+++" else read_documents(text)[0][0]
        if isinstance(data, dict):
            pairs = list(data.items())
            for key in ("adr", "meta", "metadata"):
                if isinstance(data.get(key), dict):
                    pairs += data[key].items()
            fields = []
            for key, value in pairs:
                if not isinstance(value, dict) and not getattr(value, "is_null", False):
                    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(key))  # as in `decisionDate`
                    items = value if isinstance(value, list) else [value]
                    fields.append((words, [str(item) for item in items]))
            return fields
    # Site generators put up with what YAML does not, such as a colon in a title.
    return [(key, [value.strip("\"' ")]) for key, value in re.findall(r"(?m)^([\w-]+) *[:=] *(.*)", text)]


def _markdown_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield each line with its heading level, which is 0 for ordinary text."""
    text = re.sub(r"(?m)^(#{1,6})(?=[^\W\d]|\d+\. )", r"\1 ", "\n".join(lines))  # `##Status` once worked
    text = re.sub(r"(?m)^<h1(?: [^<>\n]*)?>(.+)</h1>$", r"# \1", text)
    lines = text.split("\n")
    headings: dict[int, tuple[int, str]] = {}
    hidden: set[int] = set()
    tokens = _MARKDOWN.parse(text)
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
        level = 0
        if number in headings:
            level, line = headings[number]
        elif number in hidden:
            line = ""
        if in_comment or "<!--" in line:
            line = line.replace("`<!--", "`")
            if in_comment:
                line = "<!--" + line
            line, opening, _ = re.sub(r"<!--.*?-->", "", line).partition("<!--")
            in_comment = bool(opening)
        yield level if line.strip() else 0, line


def _rst_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield each line with its heading level. Levels follow the order in which adornments first appear."""
    styles: list[tuple[str, bool]] = []  # the underline's character, and whether there is an overline
    block_indent = None  # the indentation of the line that opened a literal block or a comment
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        indent = len(line) - len(line.lstrip())
        if block_indent is not None and (not line or indent > block_indent):
            continue
        block_indent = None
        if re.fullmatch(_RST_ADORNMENT, line):
            continue
        if line and re.fullmatch(_RST_ADORNMENT, after):
            style = (after[0], before == after)
            if style not in styles:
                styles.append(style)
            yield styles.index(style) + 1, line
        elif re.match(r"\s*\.\.( |$)(?!(list-table|table|note|warning|admonition|meta)::)", line):
            block_indent = indent
        else:
            if line.endswith("::") and ".. " not in line:
                block_indent = indent
            yield 0, line


def _asciidoc_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield each line with its heading level."""
    skip_through = None  # the line that closes the open block, or underlines the last heading
    for line, after in zip(lines, [*lines[1:], ""], strict=True):
        if skip_through:
            if line == skip_through:
                skip_through = None
        elif line.startswith("```"):
            skip_through = "```"
        elif re.fullmatch(r"([-./+])\1{3,}", line):
            skip_through = line
        elif found := re.match(r"(={1,6}|#{1,6}) +(.*)", line):
            yield len(found[1]), found[2].rstrip("= ")
        elif line[:1].isalnum() and re.fullmatch(r"([=~-])\1{3,}", after) and abs(len(line) - len(after)) < 2:
            skip_through = after
            yield "=-~".index(after[0]) + 1, line
        elif not re.match(r"//|\[[^ ]*\]$|\[cols|\|===|(ifn?def|endif|include)::", line):
            yield 0, line
