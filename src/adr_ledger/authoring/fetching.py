"""Fetching the policies that a project extends, and those that they extend in turn."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

from adr_ledger.ledger.policies import Copy, read_copies
from adr_ledger.ledger.snapshots import snapshot
from adr_ledger.model.errors import AdrError
from adr_ledger.model.policy import PolicyOrigin
from adr_ledger.repo import git, remotes
from adr_ledger.repo.git_tree import folder_at
from adr_ledger.repo.tree import Tree
from adr_ledger.repo.work_tree import WorkTree


class _Location(NamedTuple):
    """Where a project or a policy is: a folder on disk, or a folder in a commit of a repository."""

    address: str  # of the repository, or the folder on disk
    commit: str | None = None
    folder: str = ""  # in the commit

    @property
    def identity(self) -> str:
        """The same for every version of a policy."""
        return posixpath.normpath(posixpath.join(remotes.identity(self.address), self.folder))


class _Request(NamedTuple):
    """A policy to fetch, and the project or policy that extends it."""

    source: PolicyOrigin
    requester: _Location
    chain: tuple[tuple[str, str], ...]  # the name and identity of the project and each policy that leads here
    commit: str | None = None  # the one that the requester has in its own copy


def fetch_policies(root: str, sources: Sequence[PolicyOrigin]) -> dict[str, Copy]:
    """Return a new copy of each policy by name, or raise AdrError. Nothing in the project is written."""
    with TemporaryDirectory(prefix="adr-update-", ignore_cleanup_errors=True) as scratch:
        return _Fetcher(scratch).fetch_all(root, sources)


class _Fetcher:
    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self.clones: dict[str, str] = {}  # the folders, by address

    def fetch_all(self, root: str, sources: Sequence[PolicyOrigin]) -> dict[str, Copy]:
        home = _Location(root)
        pending = [_Request(source, home, (("this project", home.identity),)) for source in sources]
        copies: dict[str, Copy] = {}
        first: dict[str, _Request] = {}  # by name and by identity
        for request in pending:  # nearest first, as a ledger is loaded
            name, location = request.source.name, self._locate(request)
            _refuse_cycle(request, location)
            tree, date = self._open(location, request.source)
            copy = snapshot(request.source, tree, location.commit, date)
            if earlier := first.get(name) or first.get(location.identity):
                _refuse_second_version(earlier, request, copies, copy)
                continue
            copies[name] = copy
            first[name] = first[location.identity] = request
            own = read_copies(tree, [])
            for source in copy.settings.extends:
                held = own.get(source.name)
                commit = held.pin.commit if held and held.source == source else None
                pending.append(
                    _Request(source, location, (*request.chain, (name, location.identity)), commit)
                )
        return copies

    def _locate(self, request: _Request) -> _Location:
        source, requester = request.source, request.requester
        path = (source.path or "").replace("\\", "/")
        if source.git:
            address = remotes.resolved(source.git, requester.address)
            if remotes.is_on_this_machine(address) and not remotes.is_on_this_machine(requester.address):
                raise AdrError(f"a policy from another machine cannot extend `{source.name}` from this one")
            rev = request.commit or source.rev or ""
            commit = git.commit_id(self._clone(address, source), rev)
            if commit is None:
                raise AdrError(
                    f"the policy `{source.name}` has no tag, branch or commit `{rev}` in {source.git}"
                )
            location = _Location(address, commit, posixpath.normpath(path))
        elif requester.commit:
            location = requester._replace(folder=posixpath.normpath(posixpath.join(requester.folder, path)))
        else:
            return _Location(os.path.realpath(os.path.join(requester.address, path)))
        if location.folder.startswith(("..", "/")):
            raise AdrError(f"the `path` of the policy `{source.name}` leads out of its repository; use `git`")
        return location

    def _open(self, location: _Location, source: PolicyOrigin) -> tuple[Tree, str | None]:
        """Return the files at a location, and the time of their commit if they have one."""
        missing = AdrError(f"the policy `{source.name}` has no folder `{source.path}`")
        if location.commit is None:
            if not os.path.isdir(location.address):
                raise missing
            return WorkTree(location.address), None
        clone = self._clone(location.address, source)
        try:
            tree = folder_at(clone, location.commit, "" if location.folder == "." else location.folder)
        except git.GitError:
            raise missing from None
        return tree, remotes.commit_time(clone, location.commit)

    def _clone(self, address: str, source: PolicyOrigin) -> str:
        if address not in self.clones:
            folder = os.path.join(self.scratch, str(len(self.clones)))
            try:
                remotes.clone_bare(address, folder)
            except git.GitError as error:
                raise AdrError(f"the policy `{source.name}` could not be fetched: {error}") from None
            self.clones[address] = folder
        return self.clones[address]


def _refuse_cycle(request: _Request, location: _Location) -> None:
    if any(name == request.source.name or identity == location.identity for name, identity in request.chain):
        names = [name for name, _ in request.chain]
        raise AdrError(f"policies go in a circle: {' extends '.join([*names, request.source.name])}")


def _refuse_second_version(
    earlier: _Request, request: _Request, copies: Mapping[str, Copy], copy: Copy
) -> None:
    """Raise unless a policy that is asked for twice has the same name and content both times."""
    if earlier.source.name == copy.name and copies[copy.name].pin.digest == copy.pin.digest:
        return
    asks = [
        f"{each.chain[-1][0]} extends `{each.source.name}` from {each.source}" for each in (earlier, request)
    ]
    raise AdrError(f"two versions of one policy: {asks[0]}, and {asks[1]}. Give both the same name and `rev`")
