"""A policy: decisions and constraints that many projects take from one source."""

import re
from typing import NamedTuple

EXTENDS_FOLDER = ".adr/extends"
NAME_FORMAT = r"[a-z0-9][a-z0-9_-]{0,63}"
LOCK_NAME = "policy-lock.json"  # in a copy: where it came from, and its digest
SETTINGS_NAME = "policy.json"  # in a copy: the part of the policy's config that its rules depend on


class PolicyOrigin(NamedTuple):
    """One entry of a config's `extends`."""

    name: str
    git: str | None = None
    rev: str | None = None
    path: str | None = None  # a folder in that repository or, with no `git`, one on disk

    def __str__(self) -> str:
        place = ", folder ".join(filter(None, (self.git, self.path)))
        return f"{place} at {self.rev}" if self.rev else place


class Pin(NamedTuple):
    """The version of a policy that a project has."""

    name: str
    digest: str  # of the copied files
    rev: str | None = None
    commit: str | None = None  # None for a policy that was copied from a folder
    date: str | None = None  # of that commit, in UTC

    @property
    def version(self) -> str:
        """A short name for this version."""
        return self.rev or self.digest.partition(":")[2][:8]


def version_numbers(rev: str | None) -> list[int]:
    """Return the numbers of a tag such as v1.2, or none for any other name."""
    is_numbered = re.fullmatch(r"v?[0-9]{1,9}(\.[0-9]{1,9})*", rev or "")
    return list(map(int, re.findall(r"[0-9]+", is_numbered[0]))) if is_numbered else []


def release_order(pin: Pin) -> tuple[list[int], str]:
    """Order versions by their numbers if they have tags such as v1.2, and then by their commits' times."""
    return version_numbers(pin.rev), pin.date or ""


def folder_of(name: str) -> str:
    """Return the folder that holds a policy's copy."""
    return f"{EXTENDS_FOLDER}/{name}"


def policy_of(path: str) -> str | None:
    """Return the name of the policy whose copy holds a file, if one does."""
    if not path.startswith(EXTENDS_FOLDER + "/"):
        return None
    return path.removeprefix(EXTENDS_FOLDER + "/").partition("/")[0]


def looks_like_a_policys_id(name: str) -> bool:
    """Return whether a name has the form `policy/id`, and is not the path of a decision's file."""
    is_file = name.lower().endswith((".yaml", ".yml", ".md", ".rst", ".adoc"))
    return bool(re.match(rf"{NAME_FORMAT}/\S", name)) and not is_file
