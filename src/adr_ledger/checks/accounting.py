"""Decides, for every type of check, which of the files that it did not examine stop its verdict.

A file is relevant if the rule's author would expect it to be checked. The others are passed over.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.model import globs
from adr_ledger.model.extensions import FAMILIES
from adr_ledger.model.ledger import Scope, Spec
from adr_ledger.model.outcome import (
    HARMLESS_CAUSES,
    IF_RELEVANT,
    NOT_ITS_KIND,
    ON_A_CHAIN,
    Cause,
    Outcome,
    Unread,
)
from adr_ledger.repo.tree import covers
from adr_ledger.source.families import by_extension, extension_of, of_unknown_kind, scripts_among

_MAX_LINKS_FOLLOWED = 40
_STAND_INS: frozenset[Cause] = frozenset({"link", "submodule"})


def account(
    check: CheckType[Spec], job: Job[Spec], scope: Scope, outcome: Outcome, context: Context
) -> Outcome:
    """Return the outcome with each relevant file that the check did not examine named as unread."""
    evidence = outcome.evidence
    has_only_names = evidence.files and not evidence.digests
    if not check.reads_content or check.basis != "recomputable" or has_only_names:
        return outcome
    if outcome.failure or outcome.skipped or (evidence.files == len(job.paths) and not evidence.unread):
        return outcome
    # Many checks share one evidence, which may list thousands of pictures. The entry holds it and the
    # paths, so that no other objects can take their ids.
    key = account, check, id(evidence), id(job.paths), repr(scope), frozenset(check.families(job))
    if key not in context.memo:
        files = _ScopeFiles(check, job, scope, outcome, context)
        unread = tuple(sorted({*map(files.judged, evidence.unread), *files.passed_over()}))
        context.memo[key] = evidence._replace(unread=unread), evidence, job.paths
    return outcome._replace(evidence=context.memo[key][0])


class _ScopeFiles:
    """The files in one check's scope, beside those that it examined."""

    def __init__(
        self, check: CheckType[Spec], job: Job[Spec], scope: Scope, outcome: Outcome, context: Context
    ) -> None:
        self._check = check
        self._job = job
        self._scope = scope
        self._context = context
        self._evidence = outcome.evidence
        self._families = check.families(job)

    @cached_property
    def _in_scope(self) -> frozenset[str]:
        return frozenset(self._job.paths)

    def judged(self, entry: Unread) -> Unread:
        """Return a file that the check listed as unread, with a graver cause if it is relevant."""
        if entry.path not in self._in_scope or entry.cause in ON_A_CHAIN.values():
            return entry  # no `exclude` would help
        if entry.cause not in HARMLESS_CAUSES:
            return entry._replace(exclude=_glob_for(entry.path))
        if entry.cause == "link":
            return self._link(entry.path) or entry
        could_be_code = entry.cause == "binary" or entry.cause == "LFS pointer"
        if self._is_named(entry.path) or (could_be_code and self._is_wanted(entry.path)):
            return Unread(entry.path, IF_RELEVANT[entry.cause], exclude=_glob_for(entry.path))
        return entry

    def passed_over(self) -> Iterator[Unread]:
        """Yield the relevant files that the check neither examined nor listed."""
        listed = {entry.path for entry in self._evidence.unread}
        paths, scanner = self._job.paths, self._context.scanner
        excludes = {path: _glob_for(path) for path in self._named_paths()}
        if self._families:
            for extension, group in by_extension(paths).items():
                if FAMILIES.get(extension) in self._families or extension in self._named_extensions:
                    for path in set(group).difference(self._evidence.digests):
                        if FAMILIES.get(extension) in self._families or self._is_named(path):
                            excludes[path] = "*" + path[-len(extension) :]
            for path, extension in scripts_among(paths, scanner).items():
                if FAMILIES[extension] in self._families:
                    excludes[path] = _glob_for(path)
            for entry in scanner.text_evidence(of_unknown_kind(paths)).unread:
                if entry.cause in _STAND_INS and entry.path not in listed:
                    excludes.pop(entry.path, None)
                    if (judged := self.judged(entry)) != entry:
                        yield judged
        for path, exclude in excludes.items():
            if path not in self._evidence.digests and path not in listed:
                yield Unread(path, NOT_ITS_KIND, exclude=exclude)

    def _is_wanted(self, path: str) -> bool:
        """Return whether a file's name shows it to be of a kind that the check is about."""
        if self._check.reads(self._job.spec, path):
            return True
        family = FAMILIES.get(extension_of(path))
        return family in self._families if self._families else family is not None

    def _is_named(self, path: str) -> bool:
        """Return whether an include spells out a file's name or its extension."""
        name, extension = globs.nfc(posixpath.basename(path)), extension_of(path)
        for glob in globs.parse_all(self._scope.include):
            last = glob.segments[-1]
            is_spelled = last == name or (extension and "*" in last and last.lower().endswith(extension))
            if is_spelled and globs.matcher((glob.text,))(path):
                return True
        return False

    @cached_property
    def _named_extensions(self) -> set[str]:
        return {extension_of(glob.segments[-1]) for glob in globs.parse_all(self._scope.include)} - {""}

    def _named_paths(self) -> Iterator[str]:
        """Yield the files whose whole path an include spells out, or whose name if it has no extension."""
        includes = globs.parse_all(self._scope.include)
        names = {glob.segments[-1] for glob in includes}
        for path in of_unknown_kind(self._job.paths) if self._families else ():
            if posixpath.basename(path) in names and self._is_named(path):
                yield path
        for glob in includes:
            for path in globs.starting_with(glob.names, self._job.paths)[:1]:
                if path == glob.names:
                    yield path

    def _link(self, path: str) -> Unread | None:
        """Return the stop for a link that stands in the place of something relevant and unexamined."""
        target = self._end_of_link(path)
        below = globs.starting_with(target + "/" if target != "." else "", self._context.tree.paths)
        if below:
            is_named = self._is_named(path)
            wanted = (each for each in below if (is_named or self._families) and self._is_wanted(each))
            hides = not all(map(self._is_examined, wanted))
        else:
            is_relevant = self._is_named(path) or self._is_wanted(path) or self._is_wanted(target)
            hides = is_relevant and not self._is_examined(target)
        if not hides:
            return None
        return Unread(path, IF_RELEVANT["link"], target, _glob_for(path))

    def _end_of_link(self, path: str) -> str:
        """Return where a link leads through any others, also those among the folders on the way."""
        done: list[str] = []
        pending = path.split("/")
        followed = 0
        while pending and followed < _MAX_LINKS_FOLLOWED:
            here = posixpath.normpath("/".join([*done, pending.pop(0)]))
            target = self._context.tree.link_target(here) if here in self._context.tree else None
            if target is None:
                done = [here]
            elif posixpath.isabs(target):
                return target
            else:
                pending[:0] = target.split("/")
                followed += 1
        return "/".join(done)

    def _is_examined(self, path: str) -> bool:
        """Return whether the check examines a file, even if this run is over only a part of its scope."""
        if path in self._in_scope:
            return path in self._evidence.digests
        if self._scope.where or self._scope.unless or path not in self._context.tree:
            return False
        return self._is_wanted(path) and covers(self._scope, path, self._context.own_folders)


def _glob_for(path: str) -> str:
    """Return a glob for one file. `?` stands for each character that a glob cannot hold."""
    glob = re.sub("[*{}\\\\\x00-\x1f\ud800-\udfff]|^!", "?", path)
    return glob if "/" in glob or "?" not in glob else "./" + glob
