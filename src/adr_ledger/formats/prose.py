"""Finding the reason and the rules in a decision's document, without loading a parser for its markup."""

import re

_FRONT_MATTER = re.compile(r"(?s)\A---\n.*?\n---\n")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
# A heading of Markdown or AsciiDoc, or one that is underlined as in reStructuredText.
_HEADING = re.compile(r"(?m)^(?:[#=]+ +(.*)|(\w.*)\n(?:={3,}|-{3,}|~{3,}|\^{3,}|\*{3,}) *)$")
_GIVES_REASONS = re.compile(r"(?i)\W*(?:[\d.]+ +)?(?:context|problem|background|motivation|rationale)")
_CODE_BLOCK = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)")
# What ends a run of prose: an empty line, the mark of a list's item or of a quotation, or a table's row.
_PROSE_BREAK = re.compile(r"(?m)^[ \t]*(?:$|[-*+>] |\d+[.)] |\|.*)")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?![a-z])")
_OBLIGES = re.compile(r"(?i)\b(?:must|mustn.t|shall|never|may only)\b")


def stated_reason(document: str) -> str | None:
    """Return the first paragraph of prose under a heading such as "Context", or None if there is none."""
    text = without_comments(without_front_matter(document))
    headings = (
        found for found in _HEADING.finditer(text) if _GIVES_REASONS.match(found[1] or found[2] or "")
    )
    if not (heading := next(headings, None)):
        return None
    # A subheading may come first, so the section runs on to the first paragraph.
    for paragraph in re.split(r"\n\s*\n", _HEADING.sub("", text[heading.end() :])):
        if re.match(r"\s*(?:\w|[*`\[\"]{1,2}\w)", paragraph):
            return _without_markup(paragraph.strip())
    return None


def must_sentences(document: str) -> list[str]:
    """Return the sentences of prose that oblige or forbid, with a word such as "must" or "never"."""
    text = _HEADING.sub("", _CODE_BLOCK.sub("", without_comments(without_front_matter(document))))
    passages = (" ".join(_without_markup(passage).split()) for passage in _PROSE_BREAK.split(text))
    sentences = (sentence for passage in passages for sentence in _SENTENCE_BREAK.split(passage))
    return list(dict.fromkeys(each for each in sentences if _OBLIGES.search(each) and not each.endswith("?")))


def without_front_matter(document: str) -> str:
    return _FRONT_MATTER.sub("", document)


def without_comments(markup: str) -> str:
    """Take out HTML comments. One that is never closed runs to the end."""
    return _COMMENT.sub("", markup)


def _without_markup(paragraph: str) -> str:
    """Take out Markdown's bold marks and the addresses of its links."""
    return re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", paragraph).replace("**", "")
