"""`code`: ast-grep patterns and rules over each file's syntax tree."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from adr_ledger.checks.base import Context, Job, PatternCheckType, PatternSpec, apply_verbs, patterns_of
from adr_ledger.checks.code.grammars import GRAMMARS, LANGUAGES, dialects_of
from adr_ledger.formats.text import clipped, one_line
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.model.outcome import Outcome, Unread
from adr_ledger.source.probes import Engine, Hit, Probe
from adr_ledger.source.scanner import Paths, Request

_SHOWN_LENGTH = 100

CodePattern = str | dict[str, Any]  # an ast-grep pattern or rule


class CodeSpec(PatternSpec[CodePattern]):
    language: str


class CodeCheckType(PatternCheckType[CodeSpec]):
    """Forbids, requires or counts ast-grep patterns in the files of one language."""

    def run(self, job: Job[CodeSpec], context: Context) -> Outcome:
        language = job.spec["language"]
        endings = sum(dialects_of(language).values(), ())
        evidence = context.scanner.text_evidence(_ending_in(job.paths, endings))
        partly_parsed: set[str] = set()
        failed: set[str] = set()

        def search(pattern: CodePattern) -> dict[str, list[Hit]]:
            found = {}
            for dialect, paths in _by_dialect(job):
                answers = context.scanner.answers(paths, code_probe(dialect, pattern))
                for path, (hits, has_syntax_error) in answers.items():
                    if has_syntax_error:
                        partly_parsed.add(path)
                    if hits is None:
                        failed.add(path)
                    elif hits:
                        found[path] = hits
            return dict(sorted(found.items()))

        outcome = apply_verbs(job.spec, evidence, search, _pattern_name)
        if job.paths and not evidence.files and not evidence.unread:
            return outcome._replace(why_vacuous=f"its scope holds no {LANGUAGES[language]} file")
        if not partly_parsed and not failed:
            return outcome
        unread = [*outcome.evidence.unread, *(Unread(path, "the search failed") for path in failed)]
        evidence = evidence._replace(unread=tuple(sorted(unread)), partial=tuple(sorted(partly_parsed)))
        return outcome._replace(evidence=evidence)

    def plan(self, job: Job[CodeSpec]) -> list[Request]:
        patterns = [pattern for _, _, pattern in patterns_of(job.spec)]
        return [(paths, [code_probe(name, each) for each in patterns]) for name, paths in _by_dialect(job)]

    def problems(self, spec: CodeSpec) -> Iterator[SpecProblem]:
        from adr_ledger.checks.code.patterns import problems_in_rule

        language = spec["language"]
        if language not in LANGUAGES:
            hint = did_you_mean(language, LANGUAGES) or f"; expected one of {', '.join(GRAMMARS)}"
            yield ("language",), f"unknown language `{language}`{hint}"
            return
        for verb, index, pattern in patterns_of(spec):
            for place, message in problems_in_rule(pattern, language):
                yield (verb, index, *place), message


@lru_cache(maxsize=256)
def _ending_in(paths: Paths, endings: tuple[str, ...]) -> Paths:
    return tuple(path for path in paths if path.lower().endswith(endings))


def _by_dialect(job: Job[CodeSpec]) -> list[tuple[str, Paths]]:
    return [(name, _ending_in(job.paths, ends)) for name, ends in dialects_of(job.spec["language"]).items()]


def code_probe(dialect: str, pattern: CodePattern) -> Probe:
    """Return the probe for a pattern's hits in a file of one dialect."""
    return Probe(_load_code_engine, json.dumps([dialect, pattern], sort_keys=True))


def _load_code_engine(arguments: tuple[str, ...]) -> Engine:
    from adr_ledger.checks.code.search import code_engine

    return code_engine(arguments)


def _pattern_name(pattern: CodePattern) -> str:
    """Return how a message names a pattern. A rule goes by its own pattern, if it has one."""
    if isinstance(pattern, dict):
        rule = pattern.get("rule", pattern)
        if isinstance(rule.get("pattern"), str):
            pattern = str(rule["pattern"])
        else:
            pattern = json.dumps(rule, ensure_ascii=False, sort_keys=True)
    return clipped(one_line(pattern), _SHOWN_LENGTH)


CHECK = CodeCheckType()
