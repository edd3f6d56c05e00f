"""The places that `values` takes values from: text, code, data, paths and whole files."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypedDict, cast

from adr_ledger.checks.base import Context, Job, place_of
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model import globs
from adr_ledger.model.ledger import Spec, SpecProblem
from adr_ledger.model.outcome import Evidence, Finding, Outcome
from adr_ledger.source.probes import Engine, Probe

ONE_NAME = "{value}"
MANY_NAMES = "{value...}"
# They stand for the placeholders while a path is parsed as a glob. No real name has such characters.
_ONE_MARK, _MANY_MARK = "\ue000?", "\ue001?"
# Each takes as little as it can, so `{value}_*.sql` gives `001` for `001_add_users.sql`.
_PIECES = {
    _ONE_MARK: "([^/]+?)",
    _MANY_MARK: "(.+?)",
    "**/": "(?:[^/]+/)*?",
    "/**": "",
    "*": "[^/]*?",
    "?": "[^/]",
}
_QUOTED = re.compile(r"""(?:[rRuUbB@]{0,2})("{3}|'{3}|["'`])((?:\\.|(?!\1).)*)\1""", re.DOTALL)


class SourceScopeSpec(TypedDict):
    include: list[str]
    exclude: list[str]


class SourceSpec(TypedDict):
    text: list[str]
    multiline: bool
    outside: list[str]
    code: list[Any]  # ast-grep patterns or rules
    language: str | None
    data: str | None
    keys: str | None
    format: Literal["json", "yaml", "toml", "xml", "hcl"] | None
    path: list[str]
    content: bool
    extract: str | None


class SecondSourceSpec(SourceSpec):
    scope: SourceScopeSpec | None


class WrittenValue(NamedTuple):
    """A value, and the place where it is written."""

    text: str  # a digest, for a file's content
    place: Finding  # with no message yet


def read_source(source: SourceSpec, job: Job[Any], context: Context) -> tuple[list[WrittenValue], Outcome]:
    """Return the values in a job's files in the order of their places, and what was looked at."""
    values, outcome = _whole_values(source, job, context)
    if source["extract"]:
        values = list(_extracted(values, source["extract"]))
    return values, outcome


def _extracted(values: list[WrittenValue], pattern: str) -> Iterator[WrittenValue]:
    """Yield the first group of each match in each value or, if there is no group, the values that match."""
    from adr_ledger.formats.regex import compile_regex

    regex = compile_regex(f"(?-m){pattern}", groups=True)
    for value in values:
        matches = list(regex.finditer(value.text.encode(errors="replace")))
        if matches and not regex.groups:
            yield value
        for match in matches:
            if text := next(filter(None, match.groups()), b"").decode(errors="replace"):
                yield WrittenValue(text, value.place._replace(match=text))


def _whole_values(source: SourceSpec, job: Job[Any], context: Context) -> tuple[list[WrittenValue], Outcome]:
    if source["path"]:
        names_only = Outcome(Evidence(files=len(job.paths)), names=job.paths)
        return list(_path_values(source["path"], job.paths)), names_only
    if source["content"]:
        evidence = context.scanner.byte_evidence(job.paths)
        of_text = context.scanner.answers(job.paths, Probe(_content_engine, ""))
        values = [
            WrittenValue(of_text.get(path, digest), Finding(path, None, None, "", "content"))
            for path, digest in evidence.digests.items()
        ]
        return values, Outcome(evidence)
    measure = measure_of(source)
    assert measure is not None
    outcome = check_type(measure).run(job._replace(spec=measure), context)
    values = []
    for found in sorted(outcome.findings, key=place_of):
        text = _without_quotes(found.match) if source["code"] else found.match
        values.append(
            WrittenValue(text, Finding(found.path, found.line, found.column, "", text, found.width))
        )
    if measure["type"] != "data":  # two patterns may find the same value in the same place
        values = list(dict.fromkeys(values))
    return values, outcome._replace(findings=(), subjects=None)


def measure_of(source: SourceSpec) -> Spec | None:
    """Return the `text`, `code` or `data` measure whose matches are a source's values, if it has one."""
    search = {"forbid": [], "require": [], "anywhere": False}
    measure: dict[str, Any]
    if source["text"]:
        measure = {"type": "text", "count": source["text"], "multiline": source["multiline"], "groups": True}
        return cast(Spec, search | measure | {"outside": source["outside"]})
    if source["code"]:
        from adr_ledger.checks.code.patterns import CAPTURE, as_config

        rules = [as_config(pattern) | {CAPTURE: "VALUE"} for pattern in source["code"]]
        return cast(Spec, search | {"type": "code", "language": source["language"], "count": rules})
    if query := source["data"] or source["keys"]:
        from adr_ledger.checks.data.comparisons import question_for_values

        return question_for_values(query, "keys" if source["keys"] else "values", source["format"])
    return None


def problems_in_source(source: SourceSpec) -> Iterator[SpecProblem]:
    """Yield the reasons why a source could give no value."""
    from adr_ledger.formats.regex import problem_in_regex

    if source["extract"] and (problem := problem_in_regex(source["extract"], in_a_value=True)):
        yield ("extract",), problem
    for index, template in enumerate(source["path"]):
        try:
            _path_regexes(template)
        except ValueError as error:
            yield ("path", index), str(error)
    for index, pattern in enumerate(source["code"]):
        if not re.search(r"\$VALUE\b", json.dumps(pattern)):
            yield ("code", index), "write `$VALUE` where the value stands, as in `register($VALUE)`"
    if measure := measure_of(source):
        key = kind_of(source)
        if source["code"]:  # the mistakes are told at their places in the rules as they were written
            measure = cast(Spec, {**measure, "count": source["code"]})
        for place, message in check_type(measure).problems(measure):
            yield tuple(key if step == "count" else step for step in place), message


def kind_of(source: SourceSpec) -> str:
    """Return the key that says what a source reads."""
    return next(key for key in ("text", "code", "data", "keys", "path", "content") if dict(source)[key])


def _without_quotes(code: str) -> str:
    string = _QUOTED.fullmatch(code)
    return string[2] if string else code


def _content_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine that digests a text, whatever its encoding, line endings and last line break."""
    return lambda source: {"": hex_digest(source.text.rstrip("\n").encode())}


def _path_values(templates: list[str], paths: tuple[str, ...]) -> Iterator[WrittenValue]:
    """Yield what the placeholder stands for in each path, by the first template that fits.

    A template that names a folder gives one value for it, however many files it holds.
    """
    regexes = [regex for template in templates for regex in _path_regexes(template)]
    seen = set()
    for path in paths:
        encoded = globs.nfc(path).encode(errors="surrogatepass")
        found = next(filter(None, (regex.fullmatch(encoded) for regex in regexes)), None)
        if found and found[1] not in seen:
            seen.add(found[1])
            place = "/".join(path.split("/")[: found[1].count(b"/") + 1])
            value = found[2].decode(errors="surrogatepass")
            yield WrittenValue(value, Finding(place, None, None, "", value))


@lru_cache(maxsize=256)
def _path_regexes(template: str) -> list[Any]:
    """Return an expression for each alternative of a path with a placeholder. Raises ValueError.

    Its groups are the place and the value. It is RE2's, since several wildcards would make `re` backtrack.
    """
    from adr_ledger.formats.regex import compile_regex

    marked = template.replace(ONE_NAME, _ONE_MARK).replace(MANY_NAMES, _MANY_MARK)
    regexes = []
    for glob in globs.parse(marked):
        text = "/".join(glob.segments)
        if len(re.findall("[\ue000\ue001]", text)) != 1:
            raise ValueError(f"write `{ONE_NAME}` once, where the value stands, as in `docs/{ONE_NAME}.md`")
        regex = re.sub(r"[\ue000\ue001]\?|\*\*/|/\*\*$|.", _piece_regex, text, flags=re.DOTALL)
        # What may follow the place. Only a whole name can be a folder's: `{value}.md` is about files.
        below = {"**": "/.+", _ONE_MARK: "(?:/.+)?"}.get(glob.segments[-1], "")
        regexes.append(compile_regex(f"(?s)({regex}){below}", groups=True))
    return regexes


def _piece_regex(piece: re.Match[str]) -> str:
    return _PIECES.get(piece[0], re.escape(piece[0]))
