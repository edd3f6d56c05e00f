"""`code`: ast-grep patterns and rules over each file's syntax tree."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from adr_ledger.checks.base import Context, Job, PatternCheckType, PatternSpec, apply_verbs, patterns_of
from adr_ledger.checks.code.grammars import BY_WORDS, GRAMMARS, LANGUAGES, readers_of
from adr_ledger.checks.code.wording import in_words
from adr_ledger.checks.lines import bound_to_lines, with_lines
from adr_ledger.checks.tightening import forbids, goes_with, requires, toward
from adr_ledger.formats.text import clipped, one_line
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.extensions import FAMILIES
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.model.outcome import Finding, Outcome, Unread
from adr_ledger.source.families import by_extension, extension_of, scripts_among
from adr_ledger.source.probes import Engine, Hit, Probe
from adr_ledger.source.scanner import Paths, Request

_VARIABLE = r"(?<=\$)[A-Z_][A-Z0-9_]*\b"
# What Kotlin has, and the other languages of the JVM have no way to write.
_ONLY_IN_KOTLIN = r"[\w)\]]!!|\b(?:lateinit|suspend|reified|companion object|data class|as\?)(?:\s|\$?\Z)"
_SHOWN_LENGTH = 100

CodePattern = str | dict[str, Any]  # an ast-grep pattern or rule


class CodeSpec(PatternSpec[CodePattern]):
    language: str


def _pattern_within(pattern: CodePattern, others: Sequence[CodePattern]) -> bool:
    """Return whether each alternative of a pattern is also one of the others', however it is spelled."""
    known = [alternative for other in others for alternative in _alternatives(other)]
    return all(alternative in known for alternative in _alternatives(pattern))


def _alternatives(pattern: CodePattern) -> list[CodePattern]:
    """Return what a rule chooses between. A plain pattern loses its variables' names and needless spaces."""
    if isinstance(pattern, dict):
        if list(pattern) == ["any"]:
            return [alternative for each in pattern["any"] for alternative in _alternatives(each)]
        if list(pattern) == ["rule"] or (
            list(pattern) == ["pattern"] and isinstance(pattern["pattern"], str)
        ):
            return _alternatives(*pattern.values())
        return [pattern]
    if re.search("[\"'`/#\n]", pattern):  # in a string, a comment or a block, spelling can matter
        return [pattern]
    names = re.findall(_VARIABLE, pattern)

    def numbered(variable: re.Match[str]) -> str:
        # A name matters only if it comes twice, and makes its places match the same code.
        is_shared = names.count(variable[0]) > 1 and not variable[0].startswith("_")
        return f"V{names.index(variable[0])}" if is_shared else "_"

    plain = re.sub(_VARIABLE, numbered, pattern).replace("$$$_", "$$$")
    return [re.sub(r" ?([(),]) ?", r"\1", " ".join(plain.split()))]


def _is_only_kotlin(spec: CodeSpec) -> bool:
    """Return whether a check is all about Kotlin's own syntax, so that a Java file cannot break it."""
    if LANGUAGES[spec["language"]] != "kotlin":
        return False
    for _, _, pattern in patterns_of(spec):
        for each in _alternatives(pattern):
            text = each if isinstance(each, str) else each.get("pattern") or each.get("regex", "")
            if not isinstance(text, str) or not re.search(_ONLY_IN_KOTLIN, text.partition('"')[0]):
                return False
    return True


class CodeCheckType(PatternCheckType[CodeSpec]):
    """Forbids, requires or counts ast-grep patterns in the files of one language."""

    looks_at = "syntax"

    semantics = 2
    tightens = {
        "forbid": forbids(_pattern_within),
        "require": requires(_pattern_within),
        "count": forbids(_pattern_within),
        "anywhere": goes_with("require", toward(False)),
    }

    def run(self, job: Job[CodeSpec], context: Context) -> Outcome:
        spec, scanner = job.spec, context.scanner
        language = spec["language"]
        scripts = scripts_among(job.paths, scanner)
        files = _files_of(language, job.paths, tuple(scripts.items()), bool(spec["require"]))
        scanner.prefetch(_requests(spec, files))
        evidence = scanner.text_evidence(files.paths)
        partly_parsed: set[str] = set()
        unread: dict[str, Unread] = {}
        lines: dict[str, dict[int, str]] = {}

        def search(pattern: CodePattern) -> dict[str, list[Hit]]:
            found = {}
            for reader, paths in files.by_reader.items():
                for path, answer in scanner.answers(paths, code_probe(reader, pattern)).items():
                    (hits, has_syntax_error, doubt), digests = answer
                    lines.setdefault(path, {}).update(digests)
                    if has_syntax_error:
                        partly_parsed.add(path)
                    if hits:
                        found[path] = hits
                    if doubt and not (hits and pattern in spec["require"]):
                        unread.setdefault(path, Unread(path, *doubt))
            return dict(sorted(found.items()))

        outcome = apply_verbs(spec, evidence, search, _pattern_name, in_words)
        findings = _once_per_match(outcome.findings)
        outcome = outcome._replace(findings=findings if job.is_measure else bound_to_lines(findings, lines))
        if job.paths and not evidence.files and not evidence.unread:
            return outcome._replace(why_vacuous=f"its scope holds no {LANGUAGES[language]} file")
        if not partly_parsed and not unread:
            return outcome
        all_unread = tuple(sorted([*outcome.evidence.unread, *unread.values()]))
        evidence = evidence._replace(unread=all_unread, partial=tuple(sorted(partly_parsed)))
        return outcome._replace(evidence=evidence)

    def plan(self, job: Job[CodeSpec]) -> list[Request]:
        return _requests(job.spec, _files_of(job.spec["language"], job.paths, (), bool(job.spec["require"])))

    def pattern_name(self, pattern: CodePattern) -> str:
        return pattern if isinstance(pattern, str) else in_words(pattern)

    def families(self, job: Job[CodeSpec]) -> list[str]:
        if _is_only_kotlin(job.spec):
            return ["kotlin"]
        usual_extension = next(iter(readers_of(job.spec["language"])))
        return [FAMILIES.get(usual_extension, LANGUAGES[job.spec["language"]])]

    def reads(self, spec: CodeSpec, path: str) -> bool:
        return extension_of(path) in readers_of(spec["language"])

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

    def normal_form(self, spec: CodeSpec) -> CodeSpec:
        return spec | {"language": LANGUAGES[spec["language"]]}


def _once_per_match(findings: Sequence[Finding]) -> list[Finding]:
    """Keep one finding for a piece of code that several patterns match, as two spellings of a call do."""
    first: dict[tuple[str, int | None, int | None, str], Finding] = {}
    for finding in findings:
        first.setdefault((finding.path, finding.line, finding.column, finding.match), finding)
    return list(first.values())


class _CodeFiles(NamedTuple):
    """The files in a scope that the rules of one language are run on."""

    paths: Paths
    by_reader: dict[str, Paths]


@lru_cache(maxsize=256)
def _files_of(
    language: str, paths: Paths, scripts: tuple[tuple[str, str], ...], must_parse: bool
) -> _CodeFiles:
    """Pick a language's files. `scripts` are those with a shebang, each with the extension it stands for."""
    readers = readers_of(language)
    groups: dict[str, list[str]] = {}
    for extension, group in (*by_extension(paths).items(), *((end, (path,)) for path, end in scripts)):
        if extension in readers and not (must_parse and readers[extension] == BY_WORDS):
            groups.setdefault(readers[extension], []).extend(group)
    by_reader = {reader: tuple(sorted(set(group))) for reader, group in groups.items()}
    return _CodeFiles(tuple(sorted(set().union(*groups.values()))), by_reader)


def _requests(spec: CodeSpec, files: _CodeFiles) -> list[Request]:
    patterns = [pattern for _, _, pattern in patterns_of(spec)]
    return [(paths, [code_probe(name, each) for each in patterns]) for name, paths in files.by_reader.items()]


def code_probe(reader: str, pattern: CodePattern) -> Probe:
    """Return the probe for a pattern's hits in a file of one dialect, or in one that hosts code."""
    argument = json.dumps([reader, pattern], sort_keys=True)
    if reader == BY_WORDS:
        return Probe(_load_words_engine, argument)
    return Probe(_load_code_engine if reader in GRAMMARS else _load_embedded_engine, argument)


def _load_words_engine(arguments: tuple[str, ...]) -> Engine:
    from adr_ledger.checks.code.engines import words_engine

    return with_lines(words_engine(arguments), itemgetter(0))


def _load_code_engine(arguments: tuple[str, ...]) -> Engine:
    from adr_ledger.checks.code.engines import file_engine

    return with_lines(file_engine(arguments), itemgetter(0))


def _load_embedded_engine(arguments: tuple[str, ...]) -> Engine:
    from adr_ledger.checks.code.engines import embedded_engine

    return with_lines(embedded_engine(arguments), itemgetter(0))


def _pattern_name(pattern: CodePattern) -> str:
    """Return what baselines and witnesses know a required pattern by. They store it, so it never changes."""
    if isinstance(pattern, dict):
        rule = pattern.get("rule", pattern)
        if isinstance(rule.get("pattern"), str):
            pattern = str(rule["pattern"])
        else:
            pattern = json.dumps(rule, ensure_ascii=False, sort_keys=True)
    return clipped(one_line(pattern), _SHOWN_LENGTH)


CHECK = CodeCheckType()
