import html
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.formats import markdown
from adr_ledger.formats.text import printable
from adr_ledger.reports.markdown import MAX_BYTES

PIECES = [
    *"`*_[]()<>&|~#\\!$-+=:. a1\n\té",
    "``",
    "<b>",
    "&lt;",
    "@team",
    "https://e.example",
    "www.e.example",
    "1. ",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join)


def as_github_would(text):
    cmarkgfm = pytest.importorskip("cmarkgfm")
    return cmarkgfm.github_flavored_markdown_to_html(text, options=cmarkgfm.Options.CMARK_OPT_UNSAFE).strip()


@settings(max_examples=600)
@given(texts)
@example("_www.e.example")
def test_any_text_reads_as_it_was_typed(text):
    page = as_github_would(markdown.inline(text))
    assert set(re.findall(r"</?(\w+)", page)) <= {"p", "code"}
    assert "@" not in re.sub(r"<code>.*?</code>", "", page)
    typed = "".join(markdown.split_quoted(printable(text).replace("\t", " ").strip()))
    assert html.unescape(re.sub("<.*?>", "", page)) == typed


@given(texts)
def test_any_path_is_one_code_span_inside_a_link(path):
    page = as_github_would(f"[{markdown.code_span(path)}](u)")
    assert html.unescape(re.fullmatch(r'<p><a href="u"><code>([^<]*)</code></a></p>', page)[1]) == printable(
        path
    )


def test_it_fits_in_a_comment_whatever_the_ledger(repo):
    repo.write({f"src/{'長' * 80}/{'長' * 80}/{number}.py": "TODO\n" for number in range(12)})
    wordy = {"rule": "<長>" * 300, "fix": "*" * 900}
    rules = [NO_TODO | wordy | {"id": f"{'長' * 190}{n}"} for n in range(25)]
    repo.constraints(*rules, *(wordy | {"id": f"bare{n}"} for n in range(25))).commit()
    forge = {"GITHUB_SERVER_URL": "https://forge.example.com", "GITHUB_REPOSITORY": "acme/shop"}
    comment = repo.adr("validate", "--format", "markdown", "--all", env=forge).out
    assert len(comment.encode()) <= MAX_BYTES < 65_536
    assert "Violated (25)" in comment and "Ungated (25)" in comment and "… and 22 more" in comment
    assert comment.endswith("</sub>\n")
