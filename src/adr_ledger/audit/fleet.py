"""Auditing many repositories at once, and checking the policies that their runs name against the source."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from adr_ledger.model.audit import ProjectAudit, Release
from adr_ledger.model.errors import AdrError
from adr_ledger.model.policy import NAME_FORMAT, Pin, PolicyOrigin, release_order, version_numbers
from adr_ledger.repo import git, remotes
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.repo.tree import Tree
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.repo.workers import available_cores, worker_pool

if TYPE_CHECKING:
    from adr_ledger.source.scanner import Progress


def audit_each(
    repositories: Sequence[str], audit_one: Callable[..., ProjectAudit], progress: "Progress"
) -> list[ProjectAudit]:
    """Audit each repository, in order. `audit_one` takes a repository and `progress`, and can be pickled."""
    from adr_ledger.source.scanner import no_progress

    cores = available_cores()
    if cores < 2 or len(repositories) < cores:  # then it is better to share out each one's commits
        return [audit_one(repository, progress=progress) for repository in repositories]
    with worker_pool(cores) as pool:
        futures = [pool.submit(audit_one, repository, progress=no_progress) for repository in repositories]
        for done, future in enumerate(futures):
            progress("Auditing repositories", done, len(futures))
            future.result()
        return [future.result() for future in futures]


class PolicySource:
    """A policy's own repository or folder, as `--policy` gives it. Raises AdrError if it holds no policy."""

    def __init__(self, given: str) -> None:
        name, equals, path = given.partition("=")
        is_named = equals and re.fullmatch(NAME_FORMAT, name)
        self.name: str | None = name if is_named else None
        self.path = path if is_named else given
        if not os.path.isdir(self.path):
            raise AdrError(f"--policy {self.path} is not a folder; clone the policy first")
        self._digests: dict[str, str | None] = {}  # by commit
        self._objections: dict[Pin, str | None] = {}
        self.head = git.commit_id(self.path, "HEAD")
        self.newest = self._newest()

    def _newest(self) -> Pin:
        """Return the highest numbered tag, or with none the last commit, or outside git the files."""
        if self.head is None:
            return self._pin_of(WorkTree(os.path.realpath(self.path)))
        tags = git.run(self.path, "tag", "--merged", self.head).decode(errors="replace").split()
        tag = max(filter(version_numbers, tags), key=version_numbers, default=None)
        commit = git.commit_id(self.path, f"refs/tags/{tag}") if tag else None
        commit = commit or self.head
        pin = self._pin_of(revision_tree(self.path, commit))
        return pin._replace(rev=tag or commit[:8], commit=commit, date=remotes.commit_time(self.path, commit))

    def objection_to(self, pin: Pin) -> str | None:
        """Return why a project's copy is not a version of this policy, or None if it is."""
        if pin not in self._objections:
            self._objections[pin] = self._objection_to(pin)
        return self._objections[pin]

    def _objection_to(self, pin: Pin) -> str | None:
        if pin.commit is None or self.head is None:
            return None if pin.digest in self._every_digest else f"no version in {self.path} has its digest"
        commit = git.commit_id(self.path, pin.commit)
        if commit is None:
            return f"{self.path} has no commit {pin.commit[:8]}"
        if self._digest_at(commit) != pin.digest:
            return f"its digest is not that of commit {commit[:8]} in {self.path}"
        if pin.rev and git.commit_id(self.path, f"refs/tags/{pin.rev}") not in (None, commit):
            return f"in {self.path} that tag is on another commit"
        return None

    @cached_property
    def _every_digest(self) -> set[str | None]:
        commits = git.run(self.path, "rev-list", "--all", "--", ".").decode().split() if self.head else []
        return {self.newest.digest, *map(self._digest_at, commits)}

    def _digest_at(self, commit: str) -> str | None:
        if commit not in self._digests:
            self._digests[commit] = None
            with suppress(AdrError):  # it held no policy then
                self._digests[commit] = self._pin_of(revision_tree(self.path, commit)).digest
        return self._digests[commit]

    def _pin_of(self, tree: Tree) -> Pin:
        from adr_ledger.ledger.snapshots import snapshot  # the YAML reader is slow to load

        name = self.name or os.path.basename(os.path.realpath(self.path)).removesuffix(".git")
        return snapshot(PolicyOrigin(name, path=self.path), tree).pin


def with_policies_checked(
    projects: Sequence[ProjectAudit], sources: Sequence[PolicySource]
) -> tuple[list[ProjectAudit], list[Release]]:
    """Return the projects, with a problem for each missing or false copy, and the newest versions."""
    pins = list(dict.fromkeys(pin for project in projects for pin in project.policy_versions))
    by_name = {name: source for source in sources for name in _names_of(source, pins)}
    releases = {pin.name: Release(pin, is_from_source=False) for pin in sorted(pins, key=release_order)}
    for name, source in by_name.items():
        releases[name] = Release(source.newest._replace(name=name), is_from_source=True)
    checked = [_with_sources(project, by_name) for project in projects]
    return checked, [releases[name] for name in sorted(releases)]


def _names_of(source: PolicySource, pins: Sequence[Pin]) -> set[str]:
    """Return what the projects call a policy: the name given, or else that of the copies which are of it."""
    if source.name:
        return {source.name}
    genuine = {pin.name for pin in pins if not source.objection_to(pin)}
    names = {pin.name for pin in pins}
    return genuine or (names if len(names) == 1 else {source.newest.name})


def _with_sources(project: ProjectAudit, sources: dict[str, PolicySource]) -> ProjectAudit:
    false = {
        pin: objection
        for pin in project.policy_versions
        if pin.name in sources and (objection := sources[pin.name].objection_to(pin))
    }
    problems = [
        f"its copy of `{pin.name}` at {pin.version} is not genuine: {why}" for pin, why in false.items()
    ]
    if project.last_run:
        problems += _missing(project, sources)
    return project._replace(problems=[*project.problems, *problems], false_copies=list(false))


def _missing(project: ProjectAudit, sources: dict[str, PolicySource]) -> Iterator[str]:
    extended = {sources.get(pin.name) for pin in project.policies}
    for source in dict.fromkeys(sources.values()):
        if source not in extended:
            yield f"it does not extend the policy in {source.path}"
