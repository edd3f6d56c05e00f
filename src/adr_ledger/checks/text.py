"""`text`: RE2 expressions over each file's text."""

from collections.abc import Iterator

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.occurrences import apply_verbs, patterns_of
from adr_ledger.checks.probes import probe
from adr_ledger.checks.scanner import Request
from adr_ledger.model.ledger import Spec, SpecProblem
from adr_ledger.model.outcome import Outcome


def _probe(spec: Spec, pattern: str) -> str:
    return probe("text", ("m" if spec["multiline"] else "-") + pattern)


def _plan(job: Job) -> list[Request]:
    return [(job.paths, [_probe(job.spec, pattern) for _, _, pattern in patterns_of(job.spec)])]


def _run(job: Job, context: Context) -> Outcome:
    scanner = context.scanner
    evidence = scanner.text_evidence(job.paths)
    return apply_verbs(
        job.spec, evidence, lambda pattern: scanner.answers(job.paths, _probe(job.spec, pattern))
    )


def _vet(spec: Spec) -> Iterator[SpecProblem]:
    from adr_ledger.checks.patterns import flaw_in

    for verb, index, pattern in patterns_of(spec):
        if flaw := flaw_in(pattern, must_be_able_to_miss=verb == "require"):
            yield (verb, index), flaw


CHECK = CheckType(_run, plan=_plan, vet=_vet, per_file=lambda spec: not spec["anywhere"])
