"""Cloning another repository, to read files from it. Nothing is checked out, so nothing of it runs."""

import os
import posixpath
import re
import time
from urllib.parse import urlsplit

from adr_ledger.repo import git

# Other transports, such as `ext::`, name a program to run.
_TRANSPORTS = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}


def is_local(address: str) -> bool:
    """Return whether git takes an address for a path. It does unless a colon comes before any slash."""
    return os.path.isabs(address) or ":" not in address.partition("/")[0]


def is_on_this_machine(address: str) -> bool:
    return is_local(address) or address.lower().startswith("file:")


def resolved(address: str, beside: str) -> str:
    """Return an address in full. A relative one starts at `beside`, which is a folder or an address."""
    if not is_local(address) or os.path.isabs(address):
        return address
    if is_local(beside):
        return os.path.normpath(os.path.join(beside, address))
    path = urlsplit(beside).path if "://" in beside else beside.partition(":")[2]
    return beside.removesuffix(path) + posixpath.normpath(posixpath.join(path, address))


def identity(address: str) -> str:
    """Return a text that is the same for the usual spellings of one repository's address."""
    address = address.removeprefix("file://")
    if is_local(address):
        address = os.path.realpath(address)
    else:
        address = re.sub(r"^(\w+://)?([^/@]*@)?", "", address).replace(":", "/", 1)
    return address.rstrip("/").removesuffix(".git").rstrip("/")


def clone_bare(address: str, folder: str) -> None:
    """Clone into a new folder, with the user's own credentials. Raises GitError."""
    options = "--bare", "--quiet", "--template="
    git.run(os.path.dirname(folder), "clone", *options, "--", address, folder, env=_TRANSPORTS)


def commit_time(root: str, commit: str) -> str:
    """Return when a commit was made, as in 2027-01-02T10:00:00Z."""
    seconds = git.run(root, "rev-list", "--max-count=1", "--format=%ct", commit).split()[-1]
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(seconds)))
