"""`data`: values in JSON, YAML, TOML, XML and Terraform."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast
from urllib.parse import unquote

from adr_ledger.checks.base import CheckType, Context, EditReach, Job
from adr_ledger.checks.data.comparisons import (
    DataQuestion,
    DataSpec,
    SameAsSpec,
    show_value,
    xml_texts,
)
from adr_ledger.checks.data.ordering import number_in, order_of
from adr_ledger.checks.data.schema_tightening import schema_losses
from adr_ledger.checks.inclusion import regex_within
from adr_ledger.checks.tightening import (
    Direction,
    Edit,
    Loss,
    forbids,
    higher,
    is_among,
    lower,
    may_be_added,
    requires,
    stays_equal,
    toward,
)
from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.documents import NUMBER, format_of, parse_document
from adr_ledger.formats.text import decode
from adr_ledger.model import globs
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.model.outcome import Evidence, Finding, Outcome, Subjects, Unread
from adr_ledger.model.renames import Moves
from adr_ledger.repo.tree import Unreadable
from adr_ledger.source.probes import Engine, Probe
from adr_ledger.source.scanner import Request

MAX_SCHEMA_FILES = 200


class _InputError(Exception):
    """A file that the check names cannot be used."""


def _fewer_values(edit: Edit) -> Iterator[Loss]:
    """The values that are accepted, by `equals` or `one_of`, may only become fewer."""
    if edit.before and not edit.after:
        yield Loss(f"the value need no longer be {' or '.join(map(show_value, edit.before))}")
    elif edit.before:
        added = [value for value in edit.after if not is_among(value, edit.before)]
        yield from (Loss(f"the value {show_value(value)} is now allowed") for value in added)


def _normal_bound(bound: Any) -> Any:
    """Return a limit as a number, unless it is a version."""
    return bound if isinstance(bound, str) and "." in bound else number_in(bound)


def _bound_tightens(for_numbers: Direction, tighter: int) -> Direction:
    """Return the direction of `min` or `max`. Versions are compared only with one another."""

    def direction(edit: Edit) -> Iterable[Loss]:
        versions = [isinstance(bound, str) for bound in (edit.before, edit.after)]
        if edit.before is None or not any(versions):
            return for_numbers(edit)
        if all(versions) and order_of(edit.after, edit.before) in (0, tighter):
            return ()
        return stays_equal(edit)

    return direction


class DataCheckType(CheckType[DataSpec]):
    """Tests the values that a JSONPath selects in each data file."""

    semantics = 2
    regex_keys = ("matches", "not_matches")

    tightens = {
        "equals": may_be_added,
        "one_of": _fewer_values,
        "contains": requires(),
        "matches": requires(regex_within),
        "not_matches": forbids(regex_within),
        "min": _bound_tightens(higher, 1),
        "max": _bound_tightens(lower, -1),
        "same_as": may_be_added,
        "schema": may_be_added,
        "optional": toward(False),
    }

    def run(self, job: Job[DataSpec], context: Context) -> Outcome:
        inputs = _InputFiles(context)
        try:
            question = inputs.question_for(job.spec)
        except _InputError as error:
            return Outcome(consulted=inputs.consulted, failure=str(error))

        digests: dict[str, str] = {}
        unread: list[Unread] = []
        findings: list[Finding] = []
        counts: list[int] = []
        for format_name, paths in _by_format(job).items():
            if format_name is None:
                unread += [_unread_for_no_format(path, job) for path in paths]
                continue
            for path, answer in context.scanner.answers(paths, _data_probe(question, format_name)).items():
                if isinstance(answer, str):
                    unread.append(Unread(path, "does not parse", answer))
                    continue
                count, failures = answer
                findings += [Finding(path, line, None, message, match) for line, message, match in failures]
                if count is not None:
                    counts.append(count)
            evidence = context.scanner.text_evidence(paths)
            digests |= evidence.digests
            for entry in evidence.unread:
                if entry.cause == "binary":  # harmless to other checks, but a data file must be text
                    unread.append(Unread(entry.path, "does not parse", "binary"))
                else:
                    unread.append(entry)

        findings.sort(key=lambda finding: finding.path)
        evidence = Evidence(dict(sorted(digests.items())), len(digests), tuple(sorted(unread)))
        why_vacuous = None
        if unread and not digests:
            why_vacuous = "no file in its scope has a data format's name; set `format`"
        return Outcome(
            evidence,
            findings,
            consulted=inputs.consulted,
            why_vacuous=why_vacuous,
            subjects=Subjects(sum(counts), "element") if counts else None,
            why_no_subjects=f"no file has the path that leads to the end of `{job.spec['query']}`",
        )

    def plan(self, job: Job[DataSpec]) -> list[Request]:
        if job.spec["schema"] or job.spec["same_as"]:  # the question depends on another file
            return []
        return [(paths, [_data_probe(job.spec, name)]) for name, paths in _by_format(job).items() if name]

    def problems(self, spec: DataSpec) -> Iterator[SpecProblem]:
        from adr_ledger.checks.data.query import problem_in_query
        from adr_ledger.formats.regex import problem_in_regex

        queries: dict[tuple[str, ...], str | None] = {("query",): spec["query"], ("count",): spec["count"]}
        if spec["same_as"]:
            queries["same_as", "query"] = spec["same_as"]["query"]
        for place, query in queries.items():
            if query and (problem := problem_in_query(query)):
                yield place, problem
        for key in ("matches", "not_matches"):
            for index, pattern in enumerate(spec[key]):
                problem = problem_in_regex(pattern, must_be_able_to_miss=key == "matches", in_a_value=True)
                if problem:
                    yield (key, index), problem
        for bound in ("min", "max"):
            if spec[bound] is not None and order_of(spec[bound], spec[bound]) is None:
                yield (bound,), "expected a number or a version"

    def consults(self, spec: DataSpec, path: str) -> bool:
        if spec["same_as"] and path == spec["same_as"]["path"]:
            return True
        # A schema may refer to any other JSON or YAML file.
        return bool(spec["schema"]) and (path == spec["schema"] or format_of(path) in ("json", "yaml"))

    def reads(self, spec: DataSpec, path: str) -> bool:
        return format_of(path) is not None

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

    def rule_file_losses(self, old: DataSpec, base: Context, new: DataSpec, today: Context) -> Iterable[Loss]:
        if not old["schema"] or not new["schema"]:
            return ()
        try:
            before = _InputFiles(base).schemas(old["schema"])
            after = _InputFiles(today).schemas(new["schema"])
        except _InputError:  # the check is unevaluable with that schema, so it passes nothing
            return ()
        return schema_losses(old["schema"], before, new["schema"], after)

    def renamed_value(self, spec: DataSpec, keys: Sequence[str], text: str, moves: Moves) -> str:
        if tuple(keys) in (("schema",), ("same_as", "path")):
            return moves.plain_glob(text)
        return text

    def normal_form(self, spec: DataSpec) -> DataSpec:
        normal: DataSpec = spec | {"min": _normal_bound(spec["min"]), "max": _normal_bound(spec["max"])}
        if spec["equals"] is not None and not spec["one_of"]:
            normal |= {"equals": None, "one_of": [spec["equals"]]}
        if spec["query"] and "?" not in spec["query"]:  # a filter may hold any text
            normal["query"] = re.sub(r"""(?<!\.)\[(['"])([A-Za-z_]\w*)\1\]""", r".\2", spec["query"])
        return normal


def _by_format(job: Job[DataSpec]) -> dict[str | None, tuple[str, ...]]:
    groups: dict[str | None, list[str]] = {}
    for path in job.paths:
        groups.setdefault(job.spec["format"] or format_of(path), []).append(path)
    return {name: tuple(paths) for name, paths in groups.items()}


def _data_probe(question: DataSpec, format_name: str) -> Probe:
    return Probe(_load_data_engine, json.dumps({**question, "format": format_name}, sort_keys=True))


def _load_data_engine(arguments: tuple[str, ...]) -> Engine:
    from adr_ledger.checks.data.engine import data_engine

    return data_engine(arguments)


def _unread_for_no_format(path: str, job: Job[DataSpec]) -> Unread:
    """List a file of no known format as unread, which is harmless unless the scope asks for it by name."""
    for _, scope in job.constraint.gates:
        if any(glob.names == globs.nfc(path) for glob in globs.parse_all(scope.include)):
            return Unread(path, "unknown format", "set `format`")
    return Unread(path, "not data")


class _InputFiles:
    """Reads the files that `same_as` and `schema` name. Its methods raise _InputError."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.consulted: dict[str, str] = {}  # the digest of each file that was read

    def question_for(self, spec: DataSpec) -> DataQuestion:
        """Return a check's keys together with what they refer to in other files."""
        question = cast(DataQuestion, spec.copy())
        if spec["same_as"]:
            question["same_value"] = self._only_value(spec["same_as"], spec["format"] or "yaml")
        if spec["schema"]:
            question["schemas"] = self.schemas(spec["schema"])
        return question

    def _only_value(self, same_as: SameAsSpec, default_format: str) -> Any:
        from adr_ledger.checks.data.query import selected_values

        path, query = same_as["path"], same_as["query"]
        format_name = format_of(path) or default_format
        try:
            selected = selected_values(query, self._document(path, format_name), format_name)
        except ValueError as error:
            raise _InputError(f"{path}: {error}") from None
        # Put the values in the form that `equals` has.
        if format_name == "xml":
            values = [text for value in selected for text in xml_texts(value)]
        else:
            values = [{NUMBER: value.spelling} if hasattr(value, "spelling") else value for value in selected]
        if not values or any(value != values[0] for value in values):
            raise _InputError(f"`{query}` must select one value in {path}, and selects {len(values)}")
        return values[0]

    def schemas(self, main: str) -> dict[str, Any]:
        """Return a schema and every file of the project that it refers to, by path."""
        from adr_ledger.checks.data.schema import problem_in_schemas

        schemas: dict[str, Any] = {}
        pending = [main]
        while pending:
            path = pending.pop()
            if path in schemas:
                continue
            schemas[path] = self._document(path, format_of(path) or "json")
            if len(schemas) > MAX_SCHEMA_FILES:
                raise _InputError(f"{main} refers to more than {MAX_SCHEMA_FILES} files")
            pending += [name for name in _local_references(path, schemas[path]) if name in self.context.tree]
        if problem := problem_in_schemas(main, schemas):
            raise _InputError(problem)
        return schemas

    def _document(self, path: str, format_name: str) -> Any:
        if path not in self.context.tree:
            raise _InputError(f"{path} could not be read: it is not among the project's files")
        try:
            data = self.context.tree.read(path)
            self.consulted[path] = hex_digest(data)
            key = ("document", self.consulted[path], format_name)
            if key not in self.context.memo:
                self.context.memo[key] = parse_document(decode(data), format_name)
        except (Unreadable, ValueError) as error:
            raise _InputError(f"{path} could not be read: {error}") from None
        return self.context.memo[key]


def _local_references(path: str, value: Any) -> Iterator[str]:
    """Yield the paths of the files that a part of the schema at `path` refers to."""
    if isinstance(value, list):
        for item in value:
            yield from _local_references(path, item)
    elif isinstance(value, dict):
        yield from _local_references(path, list(value.values()))
        reference = value.get("$ref")
        if isinstance(reference, str) and ":" not in reference and (name := reference.partition("#")[0]):
            yield posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(name)))


CHECK = DataCheckType()
