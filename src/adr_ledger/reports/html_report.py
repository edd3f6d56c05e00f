"""One page that needs no network and no other file. The templates are in `templates/`."""

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from adr_ledger import __version__
from adr_ledger.formats.text import clipped, counted, one_line, printable
from adr_ledger.model.coverage import coverage_of, examined_paths
from adr_ledger.model.ledger import Decision
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Result, Run
from adr_ledger.reports import figures, phrases, summary
from adr_ledger.reports.markdown import split_quoted
from adr_ledger.reports.registry import PastCounts, View
from adr_ledger.reports.style import Excerpt, excerpt_of

MAX_PROSE_CHARACTERS = 100_000

_HEADINGS_BELOW = 3  # the page's own headings take the levels above

MAX_FINDINGS = 5000  # on the page, shared among the constraints; more would make it slow to open
_MAX_FINDINGS_EACH = 100
_MIN_FINDINGS_EACH = 3
_MAX_EXCERPTS_EACH = 10


class _ProseParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # the library's name
        return True  # a refused link would be left as its syntax; `as_html` drops the address instead


_PROSE_PARSER = _ProseParser("js-default", {"html": False}).disable("image")


class _FindingRow(NamedTuple):
    finding: Finding
    is_new: bool
    excerpt: Excerpt | None


class _ConstraintEntry(NamedTuple):
    result: Result
    tone: str  # its CSS class: the directive, or `idle` if it checked nothing
    rows: Sequence[_FindingRow]
    live: int  # how many live findings it has, of which `rows` may show fewer


def render(run: Run, view: View) -> str:
    results = summary.by_urgency(run.results)
    failing = sum(bool(result.live_findings) for result in results)
    limit = max(_MIN_FINDINGS_EACH, min(_MAX_FINDINGS_EACH, MAX_FINDINGS // (failing or 1)))
    entries = [_constraint_entry(run, view, result, None if view.in_full else limit) for result in results]
    by_decision: dict[str, list[_ConstraintEntry]] = {name: [] for name in run.ledger.decisions}
    for entry in entries:
        by_decision[entry.result.constraint.decision].append(entry)
    violating = {finding.path for result in results for finding in result.live_findings}
    script = template_source("report.js")
    page = template_environment().get_template("report.html")
    return page.render(
        run=run,
        view=view,
        version=__version__,
        standing=summary.standing_of(run),
        coverage=coverage_of(run),
        entries=entries,
        by_decision=by_decision,
        tiles=figures.tiles(run.paths, examined_paths(results), violating),
        plots=[(entry, plot) for entry in entries if (plot := _plot(run, view, entry.result))],
        families=figures.families(run.ledger.decisions),
        document_of=lambda decision: _decision_document(view, decision),
        style=Markup(template_source("report.css") + template_source("figures.css")),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _constraint_entry(run: Run, view: View, result: Result, limit: int | None) -> _ConstraintEntry:
    findings, new = summary.new_first(run, result)
    rows = []
    for index, finding in enumerate(findings[:limit]):
        line = None
        if finding.line and index < _MAX_EXCERPTS_EACH:
            line = view.source_line(finding.path, finding.line)
        excerpt = None if line is None else excerpt_of(line, finding)
        rows.append(_FindingRow(finding, index < new, excerpt))
    tone = "idle" if summary.is_neutral(result) else result.directive
    return _ConstraintEntry(result, tone, rows, len(findings))


def _plot(run: Run, view: View, result: Result) -> figures.Plot | None:
    if not result.reading:
        return None
    today = PastCounts(run.time, run.commit, result.reading.counts)
    return figures.plot_tension(result.constraint, [*view.past_counts(result.constraint.id), today])


def _decision_document(view: View, decision: Decision) -> Markup | None:
    if decision.document and (text := view.text(decision.document)):
        return document_as_html(decision.document, text)
    return None


def template_source(name: str) -> str:
    return (resources.files("adr_ledger.reports") / "templates" / name).read_text(encoding="utf-8")


def template_environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(template_source),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"phrases": phrases, "summary": summary, "geometry": figures}
    environment.filters |= {
        "counted": counted,
        "one_line": one_line,
        "clipped": clipped,
        "number": "{:,}".format,
        "prose": as_html,
        "with_code": _with_code,
        "anchor": lambda name: quote(name, safe="").replace("%", ":"),
    }
    return environment


def _with_code(text: str) -> Markup:
    """Escape text as one line, and show what it puts in backticks as code."""
    parts = split_quoted(printable(text.replace("\n", " ")))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else escape(part)
        for index, part in enumerate(parts)
    )


def as_html(text: str, *, is_markdown: bool = True) -> Markup:
    """Render prose as HTML, without images, raw HTML, or links that are not to the web or to mail."""
    is_too_long = len(text) > MAX_PROSE_CHARACTERS
    text = "\n".join(map(printable, text[:MAX_PROSE_CHARACTERS].splitlines()))
    if is_too_long:
        text += "\n\n(The rest is left out of this report.)"
    if not is_markdown:
        return Markup("<pre>{}</pre>").format(text)
    tokens = _PROSE_PARSER.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + _HEADINGS_BELOW)}"
        for child in token.children or ():
            # A relative link leads nowhere from a report, and other schemes can run code.
            if not str(child.attrs.get("href", "")).lower().startswith(("https://", "http://", "mailto:")):
                child.attrs.pop("href", None)
    return Markup(_PROSE_PARSER.renderer.render(tokens, _PROSE_PARSER.options, {}))


def document_as_html(path: str, text: str) -> Markup:
    """Render a decision's document: as Markdown if its name says so, and otherwise as it is."""
    is_markdown = path.lower().endswith((".md", ".markdown"))
    if is_markdown and text.startswith("---\n") and (end := text.find("\n---\n", 3)) > 0:
        text = text[end + 5 :]  # front matter, whose facts the decision's own file has
    return as_html(text, is_markdown=is_markdown)
