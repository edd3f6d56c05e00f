"""A decision's Markdown as HTML that can load nothing and run nothing."""

from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from adr_ledger.formats.text import printable

MAX_PROSE_CHARACTERS = 100_000

_HEADINGS_BELOW = 3  # the page's own headings take the levels above


class _ProseParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # the library's name
        return True  # a refused link would be left as its syntax; `as_html` drops the address instead


@cache
def _prose_parser() -> MarkdownIt:
    return _ProseParser("js-default", {"html": False}).disable("image")


def as_html(text: str, *, is_markdown: bool = True) -> Markup:
    """Render prose as HTML, without images, raw HTML, or links that are not to the web or to mail."""
    is_too_long = len(text) > MAX_PROSE_CHARACTERS
    text = "\n".join(map(printable, text[:MAX_PROSE_CHARACTERS].splitlines()))
    if is_too_long:
        text += "\n\n(The rest is left out of this report.)"
    if not is_markdown:
        return Markup("<pre>{}</pre>").format(text)
    parser = _prose_parser()
    tokens = parser.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + _HEADINGS_BELOW)}"
        for child in token.children or ():
            # A relative link leads nowhere from a report, and other schemes can run code.
            if not str(child.attrs.get("href", "")).lower().startswith(("https://", "http://", "mailto:")):
                child.attrs.pop("href", None)
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def document_as_html(path: str, text: str) -> Markup:
    """Render a decision's document: as Markdown if its name says so, and otherwise as it is."""
    is_markdown = path.lower().endswith((".md", ".markdown"))
    if is_markdown and text.startswith("---\n") and (end := text.find("\n---\n", 3)) > 0:
        text = text[end + 5 :]  # front matter, whose facts the decision's own file has
    return as_html(text, is_markdown=is_markdown)
