"""`values`: the values in one place agree with those in another."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from adr_ledger.checks.accounting import account
from adr_ledger.checks.base import CheckType, Context, Job, ScopeDirection, place_of
from adr_ledger.checks.registry import check_type
from adr_ledger.checks.tightening import Edit, Loss, may_be_added, quoted, stays_equal, toward
from adr_ledger.checks.values.sources import (
    SecondSourceSpec,
    SourceSpec,
    WrittenValue,
    kind_of,
    measure_of,
    problems_in_source,
    read_source,
)
from adr_ledger.formats.text import well_formed
from adr_ledger.model import globs
from adr_ledger.model.ledger import PER_FILE, UNIT, Scope, Spec, SpecProblem
from adr_ledger.model.outcome import Finding, Outcome, Subjects, Unread
from adr_ledger.model.renames import Moves
from adr_ledger.repo.tree import expand, reaches_into
from adr_ledger.source.scanner import Request

ValuesVerb = Literal["in", "not_in", "same_as"]
_VERBS: tuple[ValuesVerb, ...] = ("in", "not_in", "same_as")
_MAX_NAMED = 3
_IGNORED_LOOSELY = re.compile(r"[-_/\s]")

_In = TypedDict("_In", {"in": SecondSourceSpec | None})  # a keyword cannot be a name in a class


class ValuesSpec(Spec, _In):
    each: SourceSpec
    not_in: SecondSourceSpec | None
    same_as: SecondSourceSpec | None
    unique: bool
    loosely: bool


class _Side(NamedTuple):
    """What one source gave."""

    source: SourceSpec
    name: str  # of its files, for a message
    values: list[WrittenValue]
    by_key: Mapping[str, list[WrittenValue]]  # those that count as equal, together
    outcome: Outcome  # what was looked at

    @property
    def is_complete(self) -> bool:
        """Whether every file was read, so that a value which was not found is not there."""
        return not self.outcome.evidence.unreadable and not self.outcome.failure


def _loosely_tightens(edit: Edit) -> Iterator[Loss]:
    """Ignoring differences makes agreement easier to reach, and clashes harder to avoid."""
    must_agree = edit.old["in"] or edit.old["same_as"]
    must_differ = edit.old["not_in"] or edit.old["unique"]
    if must_agree if edit.after else must_differ:
        yield from stays_equal(edit)


class ValuesCheckType(CheckType[ValuesSpec]):
    """Compares the values of `each` with those of second sources, and with one another."""

    regex_keys = ("text", "outside", "extract", "regex")
    tightens = {
        **dict.fromkeys(_VERBS, may_be_added),
        "unique": toward(True),
        "loosely": _loosely_tightens,
    }

    def run(self, job: Job[ValuesSpec], context: Context) -> Outcome:
        spec = job.spec
        if doubt := _doubt_about_start(job, context):
            return Outcome(failure=doubt)
        own = _read_side(spec["each"], well_formed(job.unit) or "the scope", job, context)
        # A value may be a secret, so it is named by its place.
        places = [f"{place.path}:{place.line}" if place.line else place.path for _, place in own.values]
        outcome = own.outcome._replace(
            subjects=Subjects(len(places), "value", names=places), why_no_subjects=None
        )
        findings = list(_repeats(own)) if spec["unique"] else []
        for verb, source in _second_sources(spec):
            other = _read_second_side(source, job, context)
            outcome = _with_inputs(outcome, other.outcome)
            if verb == "not_in":
                findings += _clashes(own, other)
            # An empty second source is more likely a slip in the rule than a fault in every value.
            elif other.values or job.constraint.allow_empty or job.unit:
                findings += _unmatched(own, other)
            if verb == "same_as":
                findings += _unmatched(other, own)
            outcome = _with_lack_of_evidence(outcome, verb, own, other)
            if verb != "not_in" and not job.constraint.allow_empty:
                idle = _named_file_without_value(own, job.constraint.scope)
                outcome = outcome._replace(why_vacuous=outcome.why_vacuous or idle)
        return outcome._replace(findings=sorted(findings, key=place_of))

    def plan(self, job: Job[ValuesSpec]) -> list[Request]:
        measure = measure_of(job.spec["each"])
        return list(check_type(measure).plan(Job(job.constraint, measure, job.paths))) if measure else []

    def problems(self, spec: ValuesSpec) -> Iterator[SpecProblem]:
        for key, source in (("each", spec["each"]), *_second_sources(spec)):
            for place, message in problems_in_source(source):
                yield (key, *place), message

    def families(self, job: Job[ValuesSpec]) -> Collection[str]:
        measure = measure_of(job.spec["each"])
        return check_type(measure).families(Job(job.constraint, measure, job.paths)) if measure else ()

    def reads(self, spec: ValuesSpec, path: str) -> bool:
        measure = measure_of(spec["each"])
        return check_type(measure).reads(measure, path) if measure else spec["each"]["content"]

    def consults(self, spec: ValuesSpec, path: str) -> bool:
        scopes = [source["scope"] for _, source in _second_sources(spec)]
        return any(globs.matcher(tuple(scope["include"]))(path) for scope in scopes if scope)

    def for_one_edit(self, spec: ValuesSpec) -> ValuesSpec | None:
        # Two files that must agree cannot change in one edit. A clash can always be avoided.
        if not spec["not_in"] and not spec["unique"]:
            return None
        return spec | {"in": None, "same_as": None}

    def scope_tightens(self, spec: ValuesSpec) -> ScopeDirection:
        # More files give more values, and one of those may be what another value had to match.
        if spec["same_as"] or (spec["in"] and not spec["in"]["scope"]):
            return "neither"
        return "wider"

    def renamed_value(self, spec: ValuesSpec, keys: Sequence[str], text: str, moves: Moves) -> str:
        return moves.glob(text) if keys[-1] in ("include", "exclude", "path") else text


def _second_sources(spec: ValuesSpec) -> list[tuple[ValuesVerb, SecondSourceSpec]]:
    return [(verb, source) for verb in _VERBS if (source := spec[verb])]


def _doubt_about_start(job: Job[ValuesSpec], context: Context) -> str | None:
    """Say so if a second source's file name, which starts at the root, also names a file of the unit."""
    scope = job.constraint.scope
    if not job.unit or not scope or scope.per == (PER_FILE,):
        return None
    for _, source in _second_sources(job.spec):
        for name in source["scope"]["include"] if source["scope"] else ():
            if name.startswith(("./", "**/")):
                continue
            inside = (glob.names for glob in globs.parse(name) if glob.names)
            if any(globs.exists(f"{globs.nfc(job.unit)}/{each}", context.tree.paths) for each in inside):
                own = posixpath.join(posixpath.dirname(job.unit), UNIT, name)
                return (
                    f"`{name}` may start at the root or in {well_formed(job.unit)}; "
                    f"write `\"{own}\"` for each unit's own, or `./{name}` for the root's"
                )
    return None


def _sought(source: SourceSpec) -> str:
    """Return what a source looks for, as a message shows it."""
    if source["content"]:
        return "`content`"
    sought = dict(source)[kind_of(source)]
    return " or ".join(map(quoted, sought)) if isinstance(sought, list) else quoted(sought)


def _read_side(source: SourceSpec, name: str, job: Job[ValuesSpec], context: Context) -> _Side:
    values, outcome = read_source(source, job, context)
    by_key = defaultdict(list)
    for value in values:
        text = globs.nfc(value.text)
        by_key[_IGNORED_LOOSELY.sub("", text).casefold() if job.spec["loosely"] else text].append(value)
    return _Side(source, name, values, dict(by_key), outcome)


def _read_second_side(source: SecondSourceSpec, job: Job[ValuesSpec], context: Context) -> _Side:
    """Read a second source in its own scope or, if it has none, in the files of `each`."""
    files = source["scope"]
    if files is None:
        return _read_side(source, well_formed(job.unit) or "the scope", job, context)
    key = ("second source", repr(source), job.spec["loosely"])  # many units may share one
    if key not in context.memo:
        scope = Scope(tuple(files["include"]), tuple(files["exclude"]))
        expansion = expand(scope, context.tree.paths, context.own_folders)
        # The job of a rule with this source as its `each`, so that its files are accounted for alike.
        there: Job[Any] = Job(
            job.constraint._replace(scope=scope), job.spec | {"each": source}, expansion.paths
        )
        side = _read_side(source, ", ".join(scope.include), there, context)
        outcome = account(check_type(job.spec), there, scope, side.outcome, context)
        closed = [
            Unread(*each) for each in context.tree.closed_folders.items() if reaches_into(scope, each[0])
        ]
        # An `exclude` in the constraint's scope would not take these out.
        unread = (*(entry._replace(exclude="") for entry in outcome.evidence.unreadable), *closed)
        outcome = outcome._replace(
            evidence=outcome.evidence._replace(unread=unread), missing=expansion.missing
        )
        context.memo[key] = side._replace(outcome=outcome)
    found: _Side = context.memo[key]
    return found


def _with_inputs(outcome: Outcome, other: Outcome) -> Outcome:
    """Add a second source's files to what a check rests on."""
    evidence = outcome.evidence
    if other.evidence.unreadable:
        evidence = evidence._replace(unread=tuple(sorted({*evidence.unread, *other.evidence.unreadable})))
    read = {**outcome.consulted, **other.consulted, **other.evidence.digests}
    return outcome._replace(
        evidence=evidence,
        consulted={path: read[path] for path in sorted(read) if path not in evidence.digests},
        names=tuple(sorted({*outcome.names, *other.names})),
        missing=(*outcome.missing, *other.missing),
        failure=outcome.failure or other.failure,
    )


def _with_lack_of_evidence(outcome: Outcome, verb: ValuesVerb, own: _Side, other: _Side) -> Outcome:
    """Say so if the comparison with a second source could not have failed."""
    if not other.values:
        reason = f"`{verb}` found no value in {other.name} with {_sought(other.source)}"
        return outcome._replace(subjects=Subjects(0, "value"), why_no_subjects=reason)
    if verb == "in" and 0 < len(own.values) <= len(other.values) and set(own.values) <= set(other.values):
        return outcome._replace(why_vacuous="`in` reads the very values of `each`, so it could never fail")
    return outcome


def _named_file_without_value(side: _Side, scope: Scope | None) -> str | None:
    """Say so if the scope names a file in full and it gives no value, while other files give some."""
    if not side.values or not scope:
        return None
    named = {glob.names for glob in globs.parse_all(scope.include)}
    with_values = {value.place.path for value in side.values}
    for path in side.outcome.evidence.digests:
        if globs.nfc(path) in named and path not in with_values:
            return (
                f"the scope names {well_formed(path)}, and `each` finds no value there; "
                "if that is meant, add `allow_empty: true`"
            )
    return None


def _unmatched(side: _Side, other: _Side) -> Iterator[Finding]:
    """Yield a finding for each value of one side that the other lacks."""
    if not other.is_complete:
        return
    lack = f"is not among the values of {_sought(other.source)} in {other.name}"
    if other.source["path"]:
        lack = f"has no file {' or '.join(other.source['path'])} in {other.name}"
    elif other.source["content"]:
        lack = f"differs from that of {other.name}"
    elif len(other.by_key) == 1 and _gives_one_each(side):
        lack = f"differs from {_name_of(other, other.values[0])} at {_places(other.values)}"
    for key, values in side.by_key.items():
        if key not in other.by_key:
            for value in values:
                yield value.place._replace(message=f"{_name_of(side, value)} {lack}")


def _gives_one_each(side: _Side) -> bool:
    """Return whether no file has two different values, as with a version and unlike a list of names."""
    places = [path for values in side.by_key.values() for path in {value.place.path for value in values}]
    return len(places) == len(set(places))


def _clashes(own: _Side, other: _Side) -> Iterator[Finding]:
    for key, values in own.by_key.items():
        if key in other.by_key:
            for value in values:
                message = f"{_name_of(own, value)} is also at {_places(other.by_key[key])}"
                yield value.place._replace(message=message)


def _repeats(own: _Side) -> Iterator[Finding]:
    """Yield a finding at every place of a value that has several, since any of them may be the new one."""
    for values in own.by_key.values():
        if len(values) == 1:
            continue
        for value in values:
            others = [each for each in values[: _MAX_NAMED + 2] if each is not value]
            yield value.place._replace(message=f"{_name_of(own, value)} is also at {_places(others)}")


def _name_of(side: _Side, value: WrittenValue) -> str:
    return "its content" if side.source["content"] else quoted(value.text)


def _places(values: Sequence[WrittenValue]) -> str:
    places = [value.place for value in values[:_MAX_NAMED]]
    names = [well_formed(each.path) + (f":{each.line}" if each.line else "") for each in places]
    return ", ".join(names) + (" and elsewhere" if len(values) > _MAX_NAMED else "")


CHECK = ValuesCheckType()
