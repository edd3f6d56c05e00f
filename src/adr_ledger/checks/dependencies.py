"""`dependencies`: the packages and projects that manifests declare."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from adr_ledger.checks.base import CheckType, Context, EditReach, Job, ScopeDirection, place_of
from adr_ledger.checks.inclusion import name_within
from adr_ledger.checks.near_names import near_package
from adr_ledger.checks.tightening import (
    Direction,
    Edit,
    Loss,
    Within,
    allows,
    forbids,
    goes_with,
    requires,
    stays_equal,
    toward,
)
from adr_ledger.model.ledger import Spec, SpecProblem
from adr_ledger.model.outcome import NOT_ITS_KIND, WHOLE_SCOPE, Evidence, Finding, Outcome, Unread
from adr_ledger.source.manifests.base import Dependency, normalize_python_name
from adr_ledger.source.manifests.files import ManifestFiles
from adr_ledger.source.manifests.registry import (
    GRADLE_BUILD_FILES,
    STANDARD_GROUPS,
    is_gradle_build_logic,
    is_unread_manifest,
    kind_of,
    manifest_probe,
    may_affect_a_manifest,
    may_hold_requirements,
    package_matches,
    package_might_match,
)
from adr_ledger.source.manifests.resolve import DependencyReader
from adr_ledger.source.scanner import Paths, Request


class DependenciesSpec(Spec):
    forbid: list[str]
    require: list[str]
    allow: list[str]
    count: list[str]
    anywhere: bool
    groups: list[str]


class _Manifest(NamedTuple):
    """A manifest in the scope, with its dependencies in the groups that the check asks about."""

    kind: str
    dependencies: list[Dependency]
    is_project: bool  # `require` asks nothing of a file that only serves others, such as a version catalog

    def is_among(self, dependency: Dependency, patterns: Sequence[str]) -> bool:
        return any(package_matches(self.kind, dependency.name, pattern) for pattern in patterns)

    def declares(self, pattern: str) -> bool:
        return any(package_matches(self.kind, dependency.name, pattern) for dependency in self.dependencies)


def _of_packages(direction: Callable[[Within], Direction]) -> Direction:
    """Return a direction for a list of packages, which compares names as the scope's manifests do."""

    def with_kinds(edit: Edit) -> Iterable[Loss]:
        kinds = set(filter(None, map(kind_of, edit.paths)))

        def within(name: str, others: Sequence[str]) -> bool:
            if not kinds:
                return name_within(name, others)
            return all(any(package_matches(kind, name, other) for other in others) for kind in kinds)

        return direction(within)(edit)

    return with_kinds


def _groups_tighten(edit: Edit) -> Iterable[Loss]:
    """More groups give more to object to, and more places that can meet `require`. None means all."""
    before, after = (set(map(normalize_python_name, groups)) for groups in (edit.before, edit.after))
    has_fewer = bool(after) and not (before and before <= after)
    has_more = bool(before) and not (after and after <= before)
    if (has_fewer and (edit.old["forbid"] or edit.old["allow"])) or (has_more and edit.old["require"]):
        return stays_equal(edit)
    return ()


class DependenciesCheckType(CheckType[DependenciesSpec]):
    semantics = 2
    tightens = {
        "forbid": _of_packages(forbids),
        "allow": _of_packages(allows),
        "require": _of_packages(requires),
        "anywhere": goes_with("require", toward(False)),
        "groups": _groups_tighten,
    }

    def run(self, job: Job[DependenciesSpec], context: Context) -> Outcome:
        spec = job.spec
        context.scanner.prefetch(self.plan(job))
        files = ManifestFiles(context.scanner)
        reader = DependencyReader(files)
        wanted_groups = set(map(normalize_python_name, spec["groups"]))
        known_groups = set(STANDARD_GROUPS)
        manifests: dict[str, _Manifest] = {}
        for path, kind in _manifest_kinds(job).items():
            declared = reader.read(path, kind)
            manifests[path] = _Manifest(kind, [], _is_project(path, kind, declared))
            for dependency in declared:
                groups = set(map(normalize_python_name, dependency.groups))
                known_groups |= groups
                if not wanted_groups or not groups or groups & wanted_groups:
                    manifests[path].dependencies.append(dependency)

        digests = {path: files.digests[path] for path in manifests if path in files.digests}
        unread = files.unread.union(_computed_by_build(spec, manifests), _with_no_reader(job.paths))
        evidence = Evidence(digests, len(digests), tuple(sorted(unread)))
        findings = [*_unwanted(spec, manifests), *_absent(spec, manifests, evidence)]
        included = {path: digest for path, digest in sorted(files.digests.items()) if path not in digests}
        hints = _near_misses(spec, manifests)
        return Outcome(
            evidence,
            sorted(findings, key=place_of),
            consulted=included,
            missing=(*(f"group {name}" for name in sorted(wanted_groups - known_groups) if digests), *hints),
            hints=hints,
            provable=tuple(hints),
            why_vacuous=None if manifests else "its scope holds no manifest",
        )

    def plan(self, job: Job[DependenciesSpec]) -> list[Request]:
        return [((path,), [manifest_probe(kind)]) for path, kind in _manifest_kinds(job).items()]

    def problems(self, spec: DependenciesSpec) -> Iterator[SpecProblem]:
        for verb in ("forbid", "require", "allow", "count"):
            for index, name in enumerate(spec[verb]):
                if re.search(r"[\s<>=!^,;\[\]{}()\\]|.@|^[^:]+:.*:|\.(?:cs|fs|vb)proj$", name):
                    yield (verb, index), f"`{name}`: expected one name, with no version, extras or path"

    def consults(self, spec: DependenciesSpec, path: str) -> bool:
        return may_affect_a_manifest(path)

    def concerns(self, spec: DependenciesSpec, path: str) -> bool:
        return self.reads(spec, path)

    def reads(self, spec: DependenciesSpec, path: str) -> bool:
        return kind_of(path) is not None or is_unread_manifest(path)

    def for_one_edit(self, spec: DependenciesSpec) -> DependenciesSpec:
        return spec | {"require": []}

    def reach_of_edit(self, spec: DependenciesSpec, path: str, *, in_scope: bool) -> EditReach:
        if self.consults(spec, path):  # another manifest may include it
            return "tree"
        return "file" if in_scope else "nothing"

    def scope_tightens(self, spec: DependenciesSpec) -> ScopeDirection:
        if not spec["anywhere"]:
            return "wider"
        return "neither" if spec["forbid"] or spec["allow"] else "narrower"


def _manifest_kinds(job: Job[DependenciesSpec]) -> dict[str, str]:
    """Return the kind of each manifest in a job's scope."""
    includes = (glob for _, scope in job.constraint.gates for glob in scope.include)
    return _kinds_among(job.paths, frozenset(glob.removeprefix("./") for glob in includes))


@lru_cache(maxsize=64)  # many checks have the whole tree as their scope
def _kinds_among(paths: Paths, includes: frozenset[str]) -> dict[str, str]:
    kinds = {}
    for path in paths:
        if kind := kind_of(path):
            kinds[path] = kind
        elif is_gradle_build_logic(path):
            kinds[path] = "gradle"
        elif path in includes and may_hold_requirements(path):  # the scope names the file in full
            kinds[path] = "requirements"
    return kinds


@lru_cache(maxsize=64)
def _with_no_reader(paths: Paths) -> list[Unread]:
    return [Unread(path, NOT_ITS_KIND) for path in paths if is_unread_manifest(path)]


def _near_misses(spec: DependenciesSpec, manifests: dict[str, _Manifest]) -> dict[str, str]:
    """Return a hint for each forbidden name that matches nothing, and nearly matches what is declared."""
    declared = {each.name for manifest in manifests.values() for each in manifest.dependencies}
    hints = {}
    for name in spec["forbid"]:
        if any(manifest.declares(name) for manifest in manifests.values()):
            continue
        is_project = ":" in name and any(package_matches("gradle", each, f":{name}") for each in declared)
        if near := f":{name}" if is_project else near_package(name, declared):
            hints[name] = f"is not declared: did you mean `{near}`?"
    return hints


def _is_project(path: str, kind: str, declared: list[Dependency]) -> bool:
    if kind in ("setup.cfg", "setup.py"):  # many hold only settings, or are not setuptools' at all
        return bool(declared)
    if kind == "gradle":
        return path.rpartition("/")[2] in GRADLE_BUILD_FILES and not is_gradle_build_logic(path)
    return kind != "catalog"


def _unwanted(spec: DependenciesSpec, manifests: dict[str, _Manifest]) -> Iterator[Finding]:
    """Yield the dependencies that are forbidden, counted, or not among those allowed."""
    # A dependency that is included from another manifest in the scope is reported there, once.
    examined: set[tuple[str, int | None]] = set()
    for path, manifest in manifests.items():
        examined.update((path, each.line) for each in manifest.dependencies if not each.origin)
    for path, manifest in manifests.items():
        for dependency in manifest.dependencies:
            if dependency.is_dynamic or dependency.origin in examined:
                continue
            message = f"declares `{dependency.name}`"
            if dependency.origin:
                message += " through {}:{}".format(*dependency.origin)
            if manifest.is_among(dependency, spec["forbid"] + spec["count"]):
                yield Finding(path, dependency.line, None, message, dependency.name)
            elif spec["allow"] and not manifest.is_among(dependency, spec["allow"]):
                message += ", which is not among those allowed"
                yield Finding(path, dependency.line, None, message, dependency.name)


def _absent(spec: DependenciesSpec, manifests: dict[str, _Manifest], evidence: Evidence) -> Iterator[Finding]:
    """Yield the required dependencies that are not declared. Only what was read in full can show that."""
    incomplete = {entry.path for entry in evidence.unreadable}
    in_groups = f" in {' or '.join(spec['groups'])}" if spec["groups"] else ""
    projects = [path for path in evidence.digests if manifests[path].is_project] or list(evidence.digests)
    for name in spec["require"]:
        lacking = [path for path in projects if not manifests[path].declares(name)]
        if not spec["anywhere"]:
            for path in lacking:
                if path not in incomplete:
                    yield Finding(path, None, None, f"does not declare `{name}`{in_groups}", name)
        elif lacking and len(lacking) == len(projects) and not incomplete:
            message = f"no manifest in the scope declares `{name}`{in_groups}"
            yield Finding(WHOLE_SCOPE, None, None, message, name)


def _computed_by_build(spec: DependenciesSpec, manifests: dict[str, _Manifest]) -> Iterator[Unread]:
    """Yield the dependencies that matter to the check, and whose names only a build could tell."""
    sought = spec["forbid"] + spec["count"] + spec["require"]
    for path, (kind, dependencies, _) in manifests.items():
        for dependency in dependencies:
            name = dependency.name
            if dependency.is_dynamic:
                yield Unread(
                    path, "is computed by its build", f"the value of `{name}`{_place(dependency)} is unknown"
                )
                break
            elif "$" in name:
                unmatched = [pattern for pattern in sought if not package_matches(kind, name, pattern)]
                if any(package_might_match(kind, name, pattern) for pattern in unmatched):
                    yield Unread(path, "is computed by its build", f"it names `{name}`{_place(dependency)}")
                    break


def _place(dependency: Dependency) -> str:
    return " at {}:{}".format(*dependency.origin) if dependency.origin else f" at line {dependency.line}"


CHECK = DependenciesCheckType()
