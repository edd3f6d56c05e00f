"""`code`: ast-grep patterns and rules over each file's syntax tree."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.code_rules.grammars import GRAMMARS, LANGUAGES, dialects_of
from adr_ledger.checks.occurrences import Hit, PatternCheckType, PatternSpec, apply_verbs, patterns_of
from adr_ledger.checks.probes import probe
from adr_ledger.checks.scanner import Paths, Request
from adr_ledger.formats.text import clipped, one_line
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.model.outcome import Outcome, Unread

_SHOWN_LENGTH = 100


CodePattern = str | dict[str, Any]  # an ast-grep pattern or rule


class CodeSpec(PatternSpec[CodePattern]):
    language: str


class CodeCheckType(PatternCheckType[CodeSpec]):
    def run(self, job: Job[CodeSpec], context: Context) -> Outcome:
        scanner, dialects = context.scanner, _by_dialect(job)
        partial, failed = set[str](), set[str]()

        def search(pattern: object) -> dict[str, list[Hit]]:
            found = {}
            for dialect, paths in dialects:
                for path, (hits, is_broken) in scanner.answers(paths, _probe(dialect, pattern)).items():
                    if is_broken:
                        partial.add(path)
                    if hits is None:
                        failed.add(path)
                    elif hits:
                        found[path] = hits
            return dict(sorted(found.items()))

        endings = sum(dialects_of(job.spec["language"]).values(), ())
        evidence = scanner.text_evidence(_ending_in(job.paths, endings))
        outcome = apply_verbs(job.spec, evidence, search, _shown)
        if not evidence.files and not evidence.unread and job.paths:
            return outcome._replace(why_vacuous=f"its scope holds no {LANGUAGES[job.spec['language']]} file")
        if not partial and not failed:
            return outcome
        unread = sorted([*outcome.evidence.unread, *(Unread(path, "the search failed") for path in failed)])
        return outcome._replace(
            evidence=evidence._replace(unread=tuple(unread), partial=tuple(sorted(partial)))
        )

    def plan(self, job: Job[CodeSpec]) -> list[Request]:
        patterns = [pattern for _, _, pattern in patterns_of(job.spec)]
        return [(paths, [_probe(dialect, each) for each in patterns]) for dialect, paths in _by_dialect(job)]

    def problems(self, spec: CodeSpec) -> Iterator[SpecProblem]:
        from adr_ledger.checks.code_rules.vetting import flaws_in

        if (language := spec["language"]) not in LANGUAGES:
            hint = did_you_mean(language, LANGUAGES) or f"; expected one of {', '.join(GRAMMARS)}"
            yield ("language",), f"unknown language `{language}`{hint}"
            return
        for verb, index, pattern in patterns_of(spec):
            for place, message in flaws_in(pattern, language):
                yield (verb, index, *place), message


@lru_cache(maxsize=256)
def _ending_in(paths: Paths, endings: tuple[str, ...]) -> Paths:
    return tuple(path for path in paths if path.lower().endswith(endings))


def _by_dialect(job: Job[CodeSpec]) -> list[tuple[str, Paths]]:
    return [(name, _ending_in(job.paths, ends)) for name, ends in dialects_of(job.spec["language"]).items()]


def _probe(dialect: str, pattern: object) -> str:
    return probe("code", json.dumps([dialect, pattern], sort_keys=True))


def _shown(pattern: Any) -> str:
    """A rule goes by its own pattern, if it has one."""
    if isinstance(pattern, dict):
        rule = pattern.get("rule", pattern)
        pattern = rule["pattern"] if isinstance(rule.get("pattern"), str) else rule
    text = pattern if isinstance(pattern, str) else json.dumps(pattern, ensure_ascii=False, sort_keys=True)
    return clipped(one_line(text), _SHOWN_LENGTH)


CHECK = CodeCheckType()
