"""`data`: values in JSON, YAML, TOML and XML."""

import json
import posixpath
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import unquote

from adr_ledger.checks.base import CheckType, Context, EditReach, Job
from adr_ledger.checks.data_spec import DataQuestion, DataSpec
from adr_ledger.checks.probes import probe
from adr_ledger.checks.scanner import Request
from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.documents import format_of, parse_document
from adr_ledger.formats.text import decode
from adr_ledger.model import globs
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.model.outcome import Evidence, Finding, Outcome, Unread
from adr_ledger.tree.base import Unreadable

if TYPE_CHECKING:
    from adr_ledger.model.moves import Moves

MAX_SCHEMA_FILES = 200


class _InputError(Exception):
    """A file that the check names cannot be used."""


class DataCheckType(CheckType[DataSpec]):
    def run(self, job: Job[DataSpec], context: Context) -> Outcome:
        consulted: dict[str, str] = {}
        try:
            question = _from_other_files(job.spec, context, consulted)
        except _InputError as error:
            return Outcome(consulted=consulted, failure=str(error))
        digests, unread, findings = dict[str, str](), list[Unread](), list[Finding]()
        for format_name, paths in _by_format(job).items():
            if format_name is None:
                unread += [_of_no_format(path, job) for path in paths]
                continue
            answers = context.scanner.answers(paths, _probe(question, format_name))
            evidence = context.scanner.text_evidence(paths)
            digests |= evidence.digests
            unread += [
                Unread(e.path, "does not parse", "binary") if e.cause == "binary" else e
                for e in evidence.unread
            ]
            for path, answer in answers.items():
                if isinstance(answer, str):
                    unread.append(Unread(path, "does not parse", answer))
                else:
                    findings += [Finding(path, line, None, message, match) for line, message, match in answer]
        findings.sort(key=lambda finding: finding.path)
        evidence = Evidence(dict(sorted(digests.items())), len(digests), tuple(sorted(unread)))
        why_vacuous = (
            "no file in its scope has a data format's name; set `format`" if unread and not digests else None
        )
        return Outcome(evidence, findings, consulted=consulted, why_vacuous=why_vacuous)

    def plan(self, job: Job[DataSpec]) -> list[Request]:
        if job.spec["schema"] or job.spec["same_as"]:  # the question depends on another file
            return []
        return [(paths, [_probe(job.spec, name)]) for name, paths in _by_format(job).items() if name]

    def problems(self, spec: DataSpec) -> Iterator[SpecProblem]:
        from adr_ledger.checks.data_comparisons import number_in
        from adr_ledger.checks.data_paths import flaw_in_query
        from adr_ledger.checks.patterns import flaw_in

        queries: dict[tuple[str, ...], str | None] = {("query",): spec["query"], ("count",): spec["count"]}
        if spec["same_as"]:
            queries["same_as", "query"] = spec["same_as"]["query"]
        for place, query in queries.items():
            if query and (flaw := flaw_in_query(query)):
                yield place, flaw
        for key in ("matches", "not_matches"):
            for index, pattern in enumerate(spec[key]):
                if flaw := flaw_in(pattern, must_be_able_to_miss=key == "matches", in_a_value=True):
                    yield (key, index), flaw
        for bound in ("min", "max"):
            if spec[bound] is not None and number_in(spec[bound]) is None:
                yield (bound,), "expected a number"

    def consults(self, spec: DataSpec, path: str) -> bool:
        # A schema may refer to any other JSON or YAML file.
        might_be_schema = bool(spec["schema"]) and (
            path == spec["schema"] or format_of(path) in ("json", "yaml")
        )
        return might_be_schema or (spec["same_as"] is not None and path == spec["same_as"]["path"])

    def per_file(self, spec: DataSpec) -> bool:
        return not spec["schema"] and not spec["same_as"]

    def for_one_edit(self, spec: DataSpec) -> DataSpec:
        return spec | {"same_as": None}

    def reach_of_edit(self, spec: DataSpec, path: str, *, in_scope: bool) -> EditReach:
        # An edit to a schema changes the rule, which the hook does not judge.
        return "file" if in_scope else "nothing"

    def rule_files(self, spec: DataSpec) -> list[str]:
        # The file in `same_as` is not among them: it is meant to change with those that must equal it.
        return [spec["schema"]] if spec["schema"] else []

    def rule_files_at_base(self, job: Job[DataSpec], base: Context, today: Context) -> list[str]:
        """Return the schema and the files that it refers to."""
        if not job.spec["schema"]:
            return []
        schema_only = Job(job.constraint, job.spec | {"same_as": None}, ())
        return [job.spec["schema"], *self.run(schema_only, base).consulted]

    def renamed_value(self, spec: DataSpec, keys: Sequence[str], text: str, moves: "Moves") -> str:
        return moves.plain_glob(text) if tuple(keys) in (("schema",), ("same_as", "path")) else text


def _by_format(job: Job[DataSpec]) -> dict[str | None, tuple[str, ...]]:
    groups: dict[str | None, list[str]] = {}
    for path in job.paths:
        groups.setdefault(job.spec["format"] or format_of(path), []).append(path)
    return {name: tuple(paths) for name, paths in groups.items()}


def _probe(question: DataSpec, format_name: str) -> str:
    return probe("data", json.dumps({**question, "format": format_name}, sort_keys=True))


def _of_no_format(path: str, job: Job[DataSpec]) -> Unread:
    includes = [
        glob for _, scope in job.constraint.gates for text in scope.include for glob in globs.parse(text)
    ]
    if any(glob.names == globs.nfc(path) for glob in includes):  # it was asked for by name
        return Unread(path, "unknown format", "set `format`")
    return Unread(path, "not data")


def _from_other_files(spec: DataSpec, context: Context, consulted: dict[str, str]) -> DataQuestion:
    def load(path: str, format_name: str) -> Any:
        try:
            if path not in context.tree:
                raise Unreadable("it is not among the project's files")
            data = context.tree.read(path)
            consulted[path] = hex_digest(data)
            key = ("document", consulted[path], format_name)
            if key not in context.memo:
                context.memo[key] = parse_document(decode(data), format_name)
            return context.memo[key]
        except (Unreadable, ValueError) as error:
            raise _InputError(f"{path} could not be read: {error}") from None

    found = cast(DataQuestion, spec.copy())
    if other := spec["same_as"]:
        from adr_ledger.checks.data_comparisons import as_expected
        from adr_ledger.checks.data_paths import selected_values

        format_name = format_of(other["path"]) or spec["format"] or "yaml"
        try:
            selected = selected_values(other["query"], load(other["path"], format_name), format_name)
        except ValueError as error:
            raise _InputError(f"{other['path']}: {error}") from None
        values = as_expected(selected, format_name)
        if not values or any(value != values[0] for value in values):
            raise _InputError(
                f"`{other['query']}` must select one value in {other['path']}, and selects {len(values)}"
            )
        found["same_value"] = values[0]
    if spec["schema"]:
        from adr_ledger.checks.data_schema import unusable

        schemas, pending = dict[str, Any](), [spec["schema"]]
        while pending and len(schemas) <= MAX_SCHEMA_FILES:
            if (path := pending.pop()) not in schemas:
                schemas[path] = load(path, format_of(path) or "json")
                pending += [name for name in _local_references(path, schemas[path]) if name in context.tree]
        if len(schemas) > MAX_SCHEMA_FILES:
            raise _InputError(f"{spec['schema']} refers to more than {MAX_SCHEMA_FILES} files")
        if trouble := unusable(spec["schema"], schemas):
            raise _InputError(trouble)
        found["schemas"] = schemas
    return found


def _local_references(path: str, value: Any) -> Iterator[str]:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    for child in children:
        yield from _local_references(path, child)
    reference = value.get("$ref") if isinstance(value, dict) else None
    if isinstance(reference, str) and ":" not in reference and (name := reference.partition("#")[0]):
        yield posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(name)))


CHECK = DataCheckType()
