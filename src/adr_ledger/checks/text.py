"""`text`: RE2 expressions over each file's text."""

from collections.abc import Iterator
from typing import Literal, NotRequired

from adr_ledger.checks.base import Context, Job, PatternCheckType, PatternSpec, apply_verbs, patterns_of
from adr_ledger.checks.inclusion import regex_within
from adr_ledger.checks.lines import bound_to_lines, with_lines
from adr_ledger.checks.tightening import forbids, goes_with, requires, toward
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.model.outcome import Outcome
from adr_ledger.source.probes import Engine, Hit, Probe, text_engine, text_probe
from adr_ledger.source.scanner import Request


class TextSpec(PatternSpec[str]):
    multiline: bool
    outside: list[str]
    groups: NotRequired[Literal[True]]  # for `values`: a hit is the first group of a match


class TextCheckType(PatternCheckType[TextSpec]):
    semantics = 2
    regex_keys = ("forbid", "require", "count", "outside")
    tightens = {
        "forbid": forbids(regex_within),
        "require": requires(regex_within),
        "count": forbids(regex_within),
        "anywhere": goes_with("require", toward(False)),
    }

    def run(self, job: Job[TextSpec], context: Context) -> Outcome:
        scanner = context.scanner
        evidence = scanner.text_evidence(job.paths)
        lines: dict[str, dict[int, str]] = {}

        def search(pattern: str) -> dict[str, list[Hit]]:
            hits = {}
            for path, answer in scanner.answers(job.paths, _probe_for(job.spec, pattern)).items():
                hits[path], digests = answer
                lines.setdefault(path, {}).update(digests)
            return hits

        outcome = apply_verbs(job.spec, evidence, search)
        if job.is_measure:
            return outcome
        return outcome._replace(findings=bound_to_lines(outcome.findings, lines))

    def plan(self, job: Job[TextSpec]) -> list[Request]:
        probes = [_probe_for(job.spec, pattern) for _, _, pattern in patterns_of(job.spec)]
        return [(job.paths, probes)]

    def problems(self, spec: TextSpec) -> Iterator[SpecProblem]:
        from adr_ledger.formats.regex import problem_in_regex

        for verb, index, pattern in patterns_of(spec):
            if problem := problem_in_regex(pattern, must_be_able_to_miss=verb == "require"):
                yield (verb, index), problem
        for index, pattern in enumerate(spec["outside"]):
            if problem := problem_in_regex(pattern, must_be_able_to_miss=True):
                yield ("outside", index), problem


def _probe_for(spec: TextSpec, pattern: str) -> Probe:
    probe = text_probe(pattern, multiline=spec["multiline"], groups="groups" in spec, outside=spec["outside"])
    return Probe(_hits_and_lines_engine, probe.argument)


def _hits_and_lines_engine(arguments: tuple[str, ...]) -> Engine:
    """Build an engine whose answer is a pattern's hits, and the digest of each line that one starts on."""
    return with_lines(text_engine(arguments))


CHECK = TextCheckType()
