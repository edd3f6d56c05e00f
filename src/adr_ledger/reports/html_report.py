"""One page that needs no network and no other file. The templates are in `templates/`."""

import base64
import hashlib
import posixpath
import shlex
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple
from urllib.parse import quote, unquote

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from adr_ledger import __version__
from adr_ledger.formats.markdown import split_quoted
from adr_ledger.formats.text import clipped, counted, one_line, printable
from adr_ledger.model.coverage import coverage_of, examined_paths, targeted_paths
from adr_ledger.model.extensions import is_source
from adr_ledger.model.ledger import ADOPTED_STATUSES, TRUST_PATH, Decision
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Result, Run
from adr_ledger.model.verdict import Verdict
from adr_ledger.reports import figures, module_figure, phrases, summary
from adr_ledger.reports.html_prose import LinkResolver, as_html, document_as_html
from adr_ledger.reports.registry import PastCounts, View
from adr_ledger.reports.style import Excerpt, excerpt_of

MAX_FINDINGS = 5000  # on the page, shared among the constraints; more would make it slow to open
_MAX_FINDINGS_EACH = 100
_MIN_FINDINGS_EACH = 3
_MAX_EXCERPTS_EACH = 10
_MAX_LISTED = 50  # of a folder's files of one kind, an arrow's imports or a constraint's covered findings

# The verdicts whose names do not say what they mean.
_MEANINGS: dict[Verdict, str] = {
    "vacuous": "its check found nothing to examine, so it proves nothing",
    "unevaluable": "its check could not be completed, so nobody knows whether the rule holds",
    "ungated": "the rule is written down, but nothing checks it",
    "waived": "the rule is broken, under an exception that is on record",
    "drifted": "a trade-off has moved further than the team agreed",
}


class _FindingRow(NamedTuple):
    finding: Finding
    is_new: bool
    excerpt: Excerpt | None


class _ConstraintEntry(NamedTuple):
    result: Result
    tone: str  # its CSS class: the directive, or `idle` if it checked nothing
    rows: Sequence[_FindingRow]
    live: int  # how many live findings it has, of which `rows` may show fewer
    covered: Sequence[Finding]  # by the baseline or a waiver


class _Relation(NamedTuple):
    label: str
    other: str  # a decision's id


def render(run: Run, view: View) -> str:
    results = summary.by_urgency(run.results)
    failing = sum(bool(result.live_findings) for result in results)
    limit = max(_MIN_FINDINGS_EACH, min(_MAX_FINDINGS_EACH, MAX_FINDINGS // (failing or 1)))
    entries = [_constraint_entry(run, view, result, None if view.in_full else limit) for result in results]
    by_decision: dict[str, list[_ConstraintEntry]] = {name: [] for name in run.ledger.decisions}
    for entry in entries:
        by_decision[entry.result.constraint.decision].append(entry)
    violating = {finding.path for result in results for finding in result.live_findings}
    sources = list(filter(is_source, run.paths))
    mapped = sorted(violating.intersection(run.paths).union(sources)) if sources else run.paths
    modules = [module_figure.module_figure(level) for level in view.module_levels()]
    modules.sort(key=lambda figure: all(arc.mark != "breaks" for arc in figure.arcs))
    signer = view.signer_name()
    decision_in = {path: each.id for each in run.ledger.decisions.values() for path in _files_of(each)}
    script = template_source("report.js")
    page = template_environment().get_template("report.html")
    return page.render(
        run=run,
        view=view,
        version=__version__,
        headline=summary.headline_of(run),
        coverage=coverage_of(run),
        entries=entries,
        most_listed=None if view.in_full else _MAX_LISTED,
        by_decision=by_decision,
        tiles=figures.tiles(mapped, examined_paths(results), targeted_paths(results), violating),
        modules=modules,
        module_geometry=module_figure,
        meanings=_MEANINGS,
        relations=_relations(run),
        signer=signer,
        verify_command=_verify_command(run, is_trusted=bool(signer)),
        plots=[(entry, plot) for entry in entries if (plot := _plot(run, view, entry.result))],
        families=figures.families(run.ledger.decisions),
        links_from=lambda path: _link_resolver(view, decision_in, path),
        document_as_html=document_as_html,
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
    covered = [finding for finding in result.outcome.findings if finding.covered]
    return _ConstraintEntry(result, tone, rows, len(findings), covered)


def _plot(run: Run, view: View, result: Result) -> figures.Plot | None:
    if not result.reading:
        return None
    today = PastCounts(run.time, run.commit, result.reading.counts)
    return figures.plot_tension(result.constraint, [*view.past_counts(result.constraint.id), today])


def _relations(run: Run) -> dict[str, list[_Relation]]:
    """Return how each decision stands to others. One that was never adopted only proposes its changes."""
    relations: dict[str, list[_Relation]] = {name: [] for name in run.ledger.decisions}
    for decision in run.ledger.decisions.values():
        if decision.status in ADOPTED_STATUSES:
            labels = [("Supersedes", "Superseded by"), ("Amends", "Amended by")]
        else:
            labels = [("Would supersede", "Would be superseded by"), ("Would amend", "Would be amended by")]
        for (active, passive), others in zip(labels, (decision.supersedes, decision.amends), strict=True):
            for other in others:
                relations[decision.id].append(_Relation(active, other))
                relations.setdefault(other, []).append(_Relation(passive, decision.id))
    for decision in run.ledger.decisions.values():
        stated = [_Relation("Superseded by", other) for other in decision.superseded_by]
        relations[decision.id] = list(dict.fromkeys(stated + relations[decision.id]))
    return relations


def _files_of(decision: Decision) -> list[str]:
    return [decision.path, decision.document] if decision.document else [decision.path]


def _link_resolver(view: View, decision_in: dict[str, str], source: str) -> LinkResolver:
    """Return what resolves the links in a file: to a decision on the page, or to a file on the forge."""

    def resolve(link: str) -> str | None:
        name = unquote(link.partition("#")[0])
        path = posixpath.normpath(posixpath.join("/", view.prefix, posixpath.dirname(source), name))
        path = path.removeprefix("/" + view.prefix)
        if path in decision_in:
            return f"#d-{_anchor(decision_in[path])}"
        return view.link(path) if view.has_file(path) else None

    return resolve


def _verify_command(run: Run, *, is_trusted: bool) -> str | None:
    """Return the command that verifies the run's witness, or None if there is no signature to verify."""
    if not run.witness or not run.witness.signer:
        return None
    words = ["adr", "verify", run.witness.path]
    if is_trusted:
        words += ["--trust", TRUST_PATH]
    if run.commit and not run.dirty:
        words += ["--expect-commit", run.commit]
    return shlex.join(words)


def _anchor(name: str) -> str:
    return quote(name, safe="").replace("%", ":")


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
        "anchor": _anchor,
    }
    return environment


def _with_code(text: str) -> Markup:
    """Escape text as one line, and show what it puts in backticks as code."""
    parts = split_quoted(printable(text.replace("\n", " ")))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else escape(part)
        for index, part in enumerate(parts)
    )
