"""`text`: RE2 expressions over each file's text."""

from collections.abc import Iterator

from adr_ledger.checks.base import Context, Job, PatternCheckType, PatternSpec, apply_verbs, patterns_of
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.model.outcome import Outcome
from adr_ledger.source.probes import Probe, text_probe
from adr_ledger.source.scanner import Request


class TextSpec(PatternSpec[str]):
    multiline: bool


class TextCheckType(PatternCheckType[TextSpec]):
    semantics = 2

    def run(self, job: Job[TextSpec], context: Context) -> Outcome:
        scanner = context.scanner
        evidence = scanner.text_evidence(job.paths)
        return apply_verbs(
            job.spec, evidence, lambda pattern: scanner.answers(job.paths, _probe_for(job.spec, pattern))
        )

    def plan(self, job: Job[TextSpec]) -> list[Request]:
        return [(job.paths, [_probe_for(job.spec, pattern) for _, _, pattern in patterns_of(job.spec)])]

    def problems(self, spec: TextSpec) -> Iterator[SpecProblem]:
        from adr_ledger.formats.regex import problem_in_regex

        for verb, index, pattern in patterns_of(spec):
            if problem := problem_in_regex(pattern, must_be_able_to_miss=verb == "require"):
                yield (verb, index), problem


def _probe_for(spec: TextSpec, pattern: str) -> Probe:
    return text_probe(pattern, multiline=spec["multiline"])


CHECK = TextCheckType()
