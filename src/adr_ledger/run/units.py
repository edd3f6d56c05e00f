"""Units: the folders or files over which a scope with `per` runs its check, one at a time."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from adr_ledger.checks.base import Context, Job, place_of
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import counted, well_formed
from adr_ledger.model import globs
from adr_ledger.model.ledger import PER_FILE, UNIT, Constraint, Scope, Spec
from adr_ledger.model.outcome import WHOLE_SCOPE, Evidence, Finding, Outcome, Subjects, Unread
from adr_ledger.repo.tree import expand, reaches_into

_T = TypeVar("_T")
RunJob = Callable[[Job[Spec], Scope, Context], Outcome]

# These would be read as part of the glob, query or pattern that a unit's name is put into.
_SPECIAL_IN_A_NAME = re.compile(r"""[*?{},\\'"]""")


class Units(NamedTuple):
    """The units that a scope keeps, and what was looked at to choose them."""

    files: Mapping[str, tuple[str, ...]]  # the scope's files in each, by the unit's path; may be empty
    choice: Outcome

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(sorted(path for paths in self.files.values() for path in paths))


def choose_units(
    constraint: Constraint,
    scope: Scope,
    paths: Sequence[str],
    context: Context,
    run_job: RunJob,
    only: Sequence[str] | None = None,
) -> Units:
    """Group a scope's files by unit, and keep the units that meet its conditions.

    With `only`, just those files are returned, but the conditions still see their whole units.
    """
    unit_of = _unit_finder(scope.per)
    units: dict[str, list[str]] = {}
    if only is None and scope.per != (PER_FILE,):
        units = {folder: [] for folder in _folders(scope, context)}
    if context.changed and any(check_type(gate.spec).needs_base for gate in constraint.gates):
        removed = [path for path in context.changed if path not in context.tree]
        for path in expand(scope, removed, context.own_folders).paths:
            if unit := unit_of(path):
                units[unit] = []
    outside = []
    for path in paths:
        if unit := unit_of(path):
            units.setdefault(unit, []).append(path)
        else:
            outside.append(path)
    if only is not None:
        units = {unit: units[unit] for unit in sorted({unit_of(path) for path in only} & units.keys())}
    notes = []
    if outside and only is None:
        number = counted(len(outside), "file in its scope is", "files in its scope are")
        notes.append(f"{number} in no unit and not checked, such as {well_formed(outside[0])}")
    why_none = f"no folder with a file in its scope matches `per: {', '.join(scope.per)}`"

    looked_at: list[Outcome] = []
    for conditions, must_meet in ((scope.where, True), (scope.unless, False)):
        for condition in conditions if units else ():
            met, outcome = _units_meeting(constraint, condition, units, context, run_job)
            looked_at.append(outcome)
            why_none = f"its conditions keep none of its {counted(len(units), 'unit')}"
            if must_meet and not outcome.evidence.files:
                why_none += "; a condition reads only the scope's files, unless it names another with `file`"
            units = {unit: files for unit, files in units.items() if (unit in met) == must_meet}

    wanted = None if only is None else set(only)
    files = {
        unit: tuple(path for path in units[unit] if wanted is None or path in wanted)
        for unit in sorted(units)
    }
    choice = Outcome(
        Evidence(unread=tuple(entry for each in looked_at for entry in each.evidence.unread)),
        consulted={path: digest for each in looked_at for path, digest in each.evidence.digests.items()},
        names=tuple(name for each in looked_at for name in each.names),
        why_vacuous=None if files else why_none,
        notes=tuple(notes),
    )
    return Units(files, choice)


def run_in_units(job: Job[Spec], scope: Scope, units: Units, context: Context, run_job: RunJob) -> Outcome:
    """Run a check once in each unit, and return the sum of the outcomes."""
    check = check_type(job.spec)
    is_templated = UNIT in repr(job.spec)
    if check.is_additive and check.per_file(job.spec) and not is_templated:
        # Where no file bears on another, one run over all of them gives the same sum.
        context.scanner.prefetch(check.plan(job))
        return _sum_of([run_job(job, scope, context)], scope, units, context)

    jobs = []
    for unit, paths in units.files.items():
        name = _unit_name(scope, unit)
        if is_templated and _SPECIAL_IN_A_NAME.search(name):
            return Outcome(failure=f"the name of {well_formed(unit)} cannot stand for `{UNIT}`; exclude it")
        folder = posixpath.dirname(unit) if scope.per == (PER_FILE,) else unit
        own = Job(job.constraint, check.in_unit(job.spec, name, folder), paths, unit)
        if is_templated and not name.isidentifier() and (problems := list(check.problems(own.spec))):
            return Outcome(failure=f"with the name of {well_formed(unit)} for `{UNIT}`: {problems[0][1]}")
        jobs.append(own)
    if is_templated:
        context.scanner.prefetch(request for each in jobs for request in check.plan(each))
    else:
        context.scanner.prefetch(check.plan(job))
    return _sum_of([_about_unit(each, run_job(each, scope, context)) for each in jobs], scope, units, context)


def is_in_a_unit(scope: Scope, path: str) -> bool:
    """Return whether a path lies in a folder that a scope's `per` matches."""
    return scope.per != (PER_FILE,) and bool(_unit_finder(scope.per)(path))


def _unit_name(scope: Scope, unit: str) -> str:
    """Return what `{unit}` stands for: a folder's name, or a file's without its extension."""
    name = globs.nfc(posixpath.basename(unit))
    return posixpath.splitext(name)[0] if scope.per == (PER_FILE,) else name


@cache
def _unit_finder(per: tuple[str, ...]) -> Callable[[str], str]:
    """Return a function that gives the nearest unit around a file, or "" if it is in none."""
    if per == (PER_FILE,):
        return lambda path: path
    # Unlike a file's glob, `*` starts at the root, and a name does not stand for all that is below it.
    alternatives = [glob for text in per for glob in globs.parse("./" + text.rstrip("/"))]
    tests = [(globs.matcher((glob.text,)), glob.segments[-1]) for glob in alternatives]

    @cache
    def nearest(folder: str) -> str:
        if not folder:
            return ""
        parent, _, name = folder.rpartition("/")
        for matches, last in tests:
            if ("*" in last or "?" in last or globs.nfc(name) == last) and matches(folder):
                return folder
        return nearest(parent)

    return lambda path: nearest(path.rpartition("/")[0])


def _folders(scope: Scope, context: Context) -> list[str]:
    """Return the units that the scope reaches into, also those in which it finds no file."""
    key = ("units", scope.per)
    if key not in context.memo:
        hidden = tuple(folder + "/" for folder in context.own_folders)
        visible = (path for path in context.tree.paths if not path.startswith(hidden))
        context.memo[key] = sorted(set(map(_unit_finder(scope.per), visible)) - {""})
    return [folder for folder in context.memo[key] if reaches_into(scope, folder)]


def _units_meeting(
    constraint: Constraint,
    condition: Spec,
    units: Mapping[str, Sequence[str]],
    context: Context,
    run_job: RunJob,
) -> tuple[set[str], Outcome]:
    """Return the units in which some file meets a condition, and what was looked at to tell."""
    names = dict(condition).get("file")
    unit_of: dict[str, str] = {}
    for unit, files in units.items():
        if isinstance(names, list):
            files = _named_files(names, unit, context.tree.paths)
        unit_of.update(dict.fromkeys(files, unit))
    paths = tuple(sorted(unit_of))
    if not check_type(condition).reads_content:
        return set(unit_of.values()), Outcome(Evidence(files=len(paths)), names=paths)
    # The scope's includes were written for the check, so the condition is not held to them.
    read = Scope(tuple(f"**/{name}" for name in names) if isinstance(names, list) else ("**",))
    outcome = run_job(Job(constraint, condition, paths), read, context)
    met = {unit_of[finding.path] for finding in outcome.findings}
    undecided = tuple(entry for entry in outcome.evidence.unreadable if unit_of.get(entry.path) not in met)
    return met, outcome._replace(evidence=outcome.evidence._replace(unread=undecided))


def _named_files(names: Iterable[str], unit: str, paths: Sequence[str]) -> list[str]:
    """Return the files of a unit that these globs name, starting from its folder."""
    own_name = globs.nfc(posixpath.basename(unit))
    matches = globs.matcher(
        tuple(name.replace(UNIT, _SPECIAL_IN_A_NAME.sub("?", own_name)) for name in names)
    )
    return [path for path in globs.starting_with(unit + "/", paths) if matches(path[len(unit) + 1 :])]


def _about_unit(job: Job[Spec], outcome: Outcome) -> Outcome:
    """Attribute the findings about the whole scope to the unit in which the check ran."""
    findings = [
        each._replace(path=job.unit) if each.path == WHOLE_SCOPE else each for each in outcome.findings
    ]
    keys, evidence = dict(job.spec), outcome.evidence  # of any check type, so either key may be absent
    requires_something = keys.get("require") and keys.get("anywhere")
    if requires_something and not (evidence.files or evidence.unreadable or findings):
        findings = [Finding(job.unit, None, None, "has no file that could hold what is required", "no file")]
    return outcome._replace(findings=findings)


def _sum_of(outcomes: Sequence[Outcome], scope: Scope, units: Units, context: Context) -> Outcome:
    """Combine the units' outcomes with what chose the units.

    A name or a subject that is missing from one unit is normal. It counts only if every unit lacks it.
    """
    everything = [*outcomes, units.choice]
    digests = {path: digest for each in outcomes for path, digest in each.evidence.digests.items()}
    consulted = {path: digest for each in everything for path, digest in each.consulted.items()}
    names = {name for each in everything for name in each.names}
    # A slice must have something of each unit, or that unit would not exist there.
    known = set(map(_unit_finder(scope.per), [*digests, *consulted, *names]))
    for unit in units.files.keys() - known:
        names.update(globs.starting_with(unit + "/", context.tree.paths)[:1])

    with_files = [each for each in outcomes if each.evidence.files]
    first = (with_files or everything)[0]
    subjects = Subjects(len(units.files), "unit", names=list(units.files))
    if with_files and all(each.subjects and not each.subjects.number for each in with_files):
        subjects = first.subjects or subjects
    is_measured = any(each.measured is not None for each in outcomes)
    lacks_evidence = all(each.why_vacuous for each in with_files)
    unread: set[Unread] = {entry for each in everything for entry in each.evidence.unread}
    return Outcome(
        Evidence(
            dict(sorted(digests.items())),
            sum(each.evidence.files for each in outcomes),
            tuple(sorted(unread)),
            tuple(sorted({path for each in outcomes for path in each.evidence.partial})),
        ),
        sorted((finding for each in outcomes for finding in each.findings), key=place_of),
        measured=sum(each.total for each in outcomes) if is_measured else None,
        consulted={path: consulted[path] for path in sorted(consulted) if path not in digests},
        names=tuple(sorted(names)),
        inputs={label: digest for each in outcomes for label, digest in each.inputs.items()},
        missing=_missing_everywhere([each.missing for each in with_files]),
        why_vacuous=units.choice.why_vacuous or (first.why_vacuous if lacks_evidence else None),
        failure=next((each.failure for each in outcomes if each.failure), None),
        skipped=first.skipped,
        stale=_in_all([each.stale for each in with_files]),
        notes=(*units.choice.notes, *_in_all([each.notes for each in with_files])),
        subjects=subjects,
        why_no_subjects=first.why_no_subjects,
        hints=first.hints,
        provable=first.provable,
    )


def _missing_everywhere(missing: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the names that no unit has. A name with `{unit}` in it is spelled as in the first."""
    if not missing or not all(missing):
        return ()
    return _in_all(missing) or missing[0]


def _in_all(groups: Sequence[tuple[_T, ...]]) -> tuple[_T, ...]:
    """Return the items that every group has."""
    if not groups:
        return ()
    shared = set(groups[0]).intersection(*groups[1:])
    return tuple(item for item in groups[0] if item in shared)
