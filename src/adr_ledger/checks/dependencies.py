"""`dependencies`: the packages and projects that manifests declare."""

import re
from collections.abc import Iterator
from functools import lru_cache

from adr_ledger.checks.base import CheckType, Context, EditReach, Job
from adr_ledger.checks.manifests.gathering import Declared, Gatherer
from adr_ledger.checks.manifests.kinds import (
    GROUPS,
    SETUP_FILES,
    is_named,
    kind_of,
    may_hold_requirements,
    might_be_named,
)
from adr_ledger.checks.occurrences import place_of
from adr_ledger.checks.probes import probe
from adr_ledger.checks.scanner import Paths, Request
from adr_ledger.model.ledger import Spec, SpecProblem
from adr_ledger.model.outcome import WHOLE_SCOPE, Evidence, Finding, Outcome, Unread

Manifests = dict[str, str]  # path to kind
Declarations = dict[str, list[Declared]]


class DependenciesSpec(Spec):
    forbid: list[str]
    require: list[str]
    allow: list[str]
    count: list[str]
    anywhere: bool
    groups: list[str]


class DependenciesCheckType(CheckType[DependenciesSpec]):
    def run(self, job: Job[DependenciesSpec], context: Context) -> Outcome:
        spec, manifests, gatherer = job.spec, _manifests(job), Gatherer(context.scanner)
        context.scanner.prefetch(self.plan(job))
        everything = {path: gatherer.declared_in(path, kind) for path, kind in manifests.items()}
        wanted = set(map(_group, spec["groups"]))
        chosen = {
            path: [each for each in declared if not wanted or not wanted.isdisjoint(map(_group, each.groups))]
            for path, declared in everything.items()
        }
        known = {
            _group(name) for declared in everything.values() for each in declared for name in each.groups
        }
        digests = {path: gatherer.digests[path] for path in manifests if path in gatherer.digests}
        unread = gatherer.unread.union(_undecided(spec, manifests, chosen))
        evidence = Evidence(digests, len(digests), tuple(sorted(unread)))
        findings = [
            *_declared_findings(spec, manifests, chosen),
            *_lacking(spec, manifests, chosen, evidence),
        ]
        return Outcome(
            evidence,
            sorted(findings, key=place_of),
            consulted={
                path: digest for path, digest in sorted(gatherer.digests.items()) if path not in digests
            },
            missing=tuple(f"group {name}" for name in sorted(wanted - known - set(GROUPS)) if digests),
            why_vacuous=None if manifests else "its scope holds no manifest",
        )

    def plan(self, job: Job[DependenciesSpec]) -> list[Request]:
        return [((path,), [probe("dependencies", kind)]) for path, kind in _manifests(job).items()]

    def problems(self, spec: DependenciesSpec) -> Iterator[SpecProblem]:
        for verb in ("forbid", "require", "allow", "count"):
            for index, name in enumerate(spec[verb]):
                if re.search(r"[\s<>=!^,;\[\]{}()\\]|.@|:.*:|\.(?:cs|fs|vb)proj$", name):
                    yield (verb, index), f"`{name}`: expected one name, with no version, extras or path"

    def consults(self, spec: DependenciesSpec, path: str) -> bool:
        return may_hold_requirements(path) or kind_of(path) == "cargo" or path.endswith(SETUP_FILES)

    def concerns(self, spec: DependenciesSpec, path: str) -> bool:
        return kind_of(path) is not None

    def for_one_edit(self, spec: DependenciesSpec) -> DependenciesSpec:
        return spec | {"require": []}

    def reach_of_edit(self, spec: DependenciesSpec, path: str, *, in_scope: bool) -> EditReach:
        if self.consults(spec, path):  # another manifest may include it
            return "tree"
        return "file" if in_scope else "nothing"


@lru_cache(maxsize=64)
def _kinds(paths: Paths, named: frozenset[str]) -> Manifests:
    """A file that the scope names in full holds requirements, unless its name says otherwise."""
    kinds = ((p, kind_of(p) or (p in named and may_hold_requirements(p) and "requirements")) for p in paths)
    return {path: kind for path, kind in kinds if kind}


def _manifests(job: Job[DependenciesSpec]) -> Manifests:
    includes = (text for _, scope in job.constraint.gates for text in scope.include)
    return _kinds(job.paths, frozenset(text.removeprefix("./") for text in includes))


def _group(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _declared_findings(
    spec: DependenciesSpec, manifests: Manifests, chosen: Declarations
) -> Iterator[Finding]:
    # What is included from a manifest that is itself examined is told there, once.
    told = {(path, each.line) for path in chosen for each in chosen[path] if not each.origin}
    for path, kind in manifests.items():
        for each in chosen[path]:
            if each.is_unknown or each.origin in told:
                continue
            said = f"declares `{each.name}`" + (" through {}:{}".format(*each.origin) if each.origin else "")
            if any(is_named(kind, each.name, name) for name in (*spec["forbid"], *spec["count"])):
                yield Finding(path, each.line, None, said, each.name)
            elif spec["allow"] and not any(is_named(kind, each.name, name) for name in spec["allow"]):
                yield Finding(path, each.line, None, f"{said}, which is not among those allowed", each.name)


def _lacking(
    spec: DependenciesSpec, manifests: Manifests, chosen: Declarations, evidence: Evidence
) -> Iterator[Finding]:
    """Absence is established only where everything could be read."""
    doubtful = {entry.path for entry in evidence.unreadable}
    among = f" in {' or '.join(spec['groups'])}" if spec["groups"] else ""
    for name in spec["require"]:
        lacking = [
            path
            for path in evidence.digests
            if not any(is_named(manifests[path], each.name, name) for each in chosen[path])
        ]
        if not spec["anywhere"]:
            message = f"does not declare `{name}`{among}"
            yield from (Finding(path, None, None, message, name) for path in lacking if path not in doubtful)
        elif lacking and len(lacking) == evidence.files and not doubtful:
            yield Finding(WHOLE_SCOPE, None, None, f"no manifest in the scope declares `{name}`{among}", name)


def _undecided(spec: DependenciesSpec, manifests: Manifests, chosen: Declarations) -> Iterator[Unread]:
    """Declarations that only a build could settle."""
    sought = (*spec["forbid"], *spec["count"], *spec["require"])
    for path, kind in manifests.items():
        for each in chosen[path]:
            if each.is_unknown:
                yield Unread(path, "is computed by its build", f"`{each.name}` is dynamic")
            elif "$" in each.name and any(
                might_be_named(kind, each.name, name) and not is_named(kind, each.name, name)
                for name in sought
            ):
                yield Unread(path, "is computed by its build", f"line {each.line} names `{each.name}`")


CHECK = DependenciesCheckType()
