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


class _Place(NamedTuple):
    """Where a project or a policy is: a folder on disk, or a folder in a commit of a repository."""

    address: str  # of the repository, or the folder on disk
    commit: str | None = None
    folder: str = ""  # in the commit

    @property
    def identity(self) -> str:
        """The same for every version of a policy."""
        return posixpath.normpath(posixpath.join(remotes.identity(self.address), self.folder))


class _Wanted(NamedTuple):
    """A policy to fetch, and who asks for it."""

    source: PolicyOrigin
    asker: _Place
    chain: tuple[tuple[str, str], ...]  # the name and identity of the project and each policy that leads here
    commit: str | None = None  # the one that the asker has in its own copy


def fetch_policies(root: str, sources: Sequence[PolicyOrigin]) -> dict[str, Copy]:
    """Return a new copy of each policy by name, or raise AdrError. Nothing in the project is written."""
    with TemporaryDirectory(prefix="adr-update-", ignore_cleanup_errors=True) as scratch:
        return _Fetcher(scratch).fetch_all(root, sources)


class _Fetcher:
    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self.clones: dict[str, str] = {}  # the folders, by address

    def fetch_all(self, root: str, sources: Sequence[PolicyOrigin]) -> dict[str, Copy]:
        home = _Place(root)
        pending = [_Wanted(source, home, (("this project", home.identity),)) for source in sources]
        copies: dict[str, Copy] = {}
        first: dict[str, _Wanted] = {}  # by name and by identity
        for wanted in pending:  # nearest first, as a ledger is loaded
            name, place = wanted.source.name, self._locate(wanted)
            _refuse_circle(wanted, place)
            tree, date = self._open(place, wanted.source)
            copy = snapshot(wanted.source, tree, place.commit, date)
            if earlier := first.get(name) or first.get(place.identity):
                _refuse_second_version(earlier, wanted, copies, copy)
                continue
            copies[name] = copy
            first[name] = first[place.identity] = wanted
            own = read_copies(tree, [])
            for source in copy.settings.extends:
                held = own.get(source.name)
                commit = held.pin.commit if held and held.source == source else None
                pending.append(_Wanted(source, place, (*wanted.chain, (name, place.identity)), commit))
        return copies

    def _locate(self, wanted: _Wanted) -> _Place:
        source, asker = wanted.source, wanted.asker
        path = (source.path or "").replace("\\", "/")
        if source.git:
            address = remotes.resolved(source.git, asker.address)
            if remotes.is_on_this_machine(address) and not remotes.is_on_this_machine(asker.address):
                raise AdrError(f"a policy from another machine cannot extend `{source.name}` from this one")
            rev = wanted.commit or source.rev or ""
            commit = git.commit_id(self._clone(address, source), rev)
            if commit is None:
                raise AdrError(
                    f"the policy `{source.name}` has no tag, branch or commit `{rev}` in {source.git}"
                )
            place = _Place(address, commit, posixpath.normpath(path))
        elif asker.commit:
            place = asker._replace(folder=posixpath.normpath(posixpath.join(asker.folder, path)))
        else:
            return _Place(os.path.realpath(os.path.join(asker.address, path)))
        if place.folder.startswith(("..", "/")):
            raise AdrError(f"the `path` of the policy `{source.name}` leads out of its repository; use `git`")
        return place

    def _open(self, place: _Place, source: PolicyOrigin) -> tuple[Tree, str | None]:
        """Return the files at a place, and the time of their commit if they have one."""
        missing = AdrError(f"the policy `{source.name}` has no folder `{source.path}`")
        if place.commit is None:
            if not os.path.isdir(place.address):
                raise missing
            return WorkTree(place.address), None
        clone = self._clone(place.address, source)
        try:
            tree = folder_at(clone, place.commit, "" if place.folder == "." else place.folder)
        except git.GitError:
            raise missing from None
        return tree, remotes.commit_time(clone, place.commit)

    def _clone(self, address: str, source: PolicyOrigin) -> str:
        if address not in self.clones:
            folder = os.path.join(self.scratch, str(len(self.clones)))
            try:
                remotes.clone_bare(address, folder)
            except git.GitError as error:
                raise AdrError(f"the policy `{source.name}` could not be fetched: {error}") from None
            self.clones[address] = folder
        return self.clones[address]


def _refuse_circle(wanted: _Wanted, place: _Place) -> None:
    if any(name == wanted.source.name or identity == place.identity for name, identity in wanted.chain):
        names = [name for name, _ in wanted.chain]
        raise AdrError(f"policies go in a circle: {' extends '.join([*names, wanted.source.name])}")


def _refuse_second_version(earlier: _Wanted, wanted: _Wanted, copies: Mapping[str, Copy], copy: Copy) -> None:
    """Raise unless a policy that is asked for twice has the same name and content both times."""
    if earlier.source.name == copy.name and copies[copy.name].pin.digest == copy.pin.digest:
        return
    asks = [
        f"{each.chain[-1][0]} extends `{each.source.name}` from {each.source}" for each in (earlier, wanted)
    ]
    raise AdrError(f"two versions of one policy: {asks[0]}, and {asks[1]}. Give both the same name and `rev`")
