"""A decision's prose as HTML that loads nothing and runs nothing."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from adr_ledger.formats.prose import without_comments, without_front_matter
from adr_ledger.formats.text import printable

MAX_PROSE_CHARACTERS = 100_000

_HEADINGS_BELOW = 3  # the page's own headings take the levels above
_ADDRESS_OR_DOCUMENT = re.compile(r"(https?://[^\s<>`\[\]]*[\w/]|(?<![\w./%-])[\w./%-]+\.(?:rst|adoc|md)\b)")

# Gives the address on the page, or on the forge, of what a relative link names.
LinkResolver = Callable[[str], str | None]


class _ProseParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # the library's name
        return True  # a refused link would be left as its syntax; `as_html` drops the address instead


# Raw HTML is parsed only to find the comments. The rest of it is shown as text.
_PARSER = _ProseParser("js-default", {"html": True})


def as_html(text: str, resolve: LinkResolver = lambda link: None, *, is_markdown: bool = True) -> Markup:
    """Render prose as HTML. Comments are dropped, raw HTML stays text, and an image is its description."""
    is_too_long = len(text) > MAX_PROSE_CHARACTERS
    text = "\n".join(map(printable, text[:MAX_PROSE_CHARACTERS].splitlines()))
    if is_too_long:
        text += "\n\n(The rest is left out of this report.)"
    if not is_markdown:
        return Markup("<pre>{}</pre>").format(_with_links(text, resolve))
    tokens = _PARSER.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + _HEADINGS_BELOW)}"
        elif token.type == "html_block":
            rest = without_comments(token.content).strip()
            token.content = f"<p>{escape(rest)}</p>\n" if rest else ""
        for child in token.children or ():
            _make_harmless(child, resolve)
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def document_as_html(path: str, text: str, resolve: LinkResolver = lambda link: None) -> Markup:
    """Render a decision's document: as Markdown if its name says so, and otherwise as it is."""
    is_markdown = path.lower().endswith((".md", ".markdown"))
    if is_markdown:
        text = without_front_matter(text)  # the decision's own file has those facts
    return as_html(text, resolve, is_markdown=is_markdown)


def _with_links(text: str, resolve: LinkResolver) -> Markup:
    """Escape plain text, and link each web address and each name of a document that resolves."""
    parts = []
    for index, part in enumerate(_ADDRESS_OR_DOCUMENT.split(text)):
        address = _address_of(part, resolve) if index % 2 else None
        parts.append(Markup('<a href="{}">{}</a>').format(address, part) if address else escape(part))
    return Markup().join(parts)


def _address_of(link: str, resolve: LinkResolver) -> str | None:
    # Any other scheme could run code.
    is_outside = link.lower().startswith(("https://", "http://", "mailto:"))
    return link if is_outside else resolve(link)


def _make_harmless(token: Token, resolve: LinkResolver) -> None:
    if token.type == "html_inline":
        token.type, token.content = "text", without_comments(token.content)
    elif token.type == "image":
        token.type, token.content = "text", f"[image: {token.content or 'not shown'}]"
    elif token.type == "link_open":
        link = str(token.attrs.pop("href"))
        if address := _address_of(link, resolve):
            token.attrs["href"] = address
