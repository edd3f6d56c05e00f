"""Running git."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from adr_ledger.formats.text import path_bytes, path_text
from adr_ledger.model.errors import AdrError

if TYPE_CHECKING:
    from subprocess import Popen

# Only the repository's own .gitignore files count: a user's global one would differ from CI's.
UNTRACKED = ("--others", "--exclude-per-directory=.gitignore")

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"

_SAFETY_OPTIONS = (
    *("--no-optional-locks", "--literal-pathspecs"),
    # An audited repository's own config must not get to name a program for us to run.
    *("-c", "core.fsmonitor=false"),
    # Nor may it show one commit's files or parents under another's id.
    *("--no-replace-objects", "-c", "advice.graftFileDeprecated=false"),
)
SECRET_VARIABLES = ("ADR_SIGNING_KEY", "ADR_KEY_PASSPHRASE")  # no program that we start is given these
# Inside a hook these would make git take our working folder for the top of the work tree.
_NOT_PASSED_ON = ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX", *SECRET_VARIABLES)


class GitError(AdrError):
    """Git is missing, or it failed."""


def start(root: str, *args: str, env: Mapping[str, str] | None = None) -> "Popen[bytes]":
    """Start git in `root`, with pipes on all three streams."""
    from subprocess import PIPE, Popen

    command = [path_bytes(word) for word in (*_SAFETY_OPTIONS, *args)]
    # Variables such as GIT_NOGLOB_PATHSPECS go too: each command says how its own pathspecs are read.
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in _NOT_PASSED_ON and not name.endswith("_PATHSPECS")
    }
    if index := environment.get("GIT_INDEX_FILE"):
        environment["GIT_INDEX_FILE"] = os.path.abspath(index)
    environment.update(env or {}, GIT_GRAFT_FILE=os.devnull)
    try:
        return Popen(["git", *command], cwd=root, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except FileNotFoundError:
        raise GitError("git is needed to tell which files belong to this repository; install it") from None


def finish(process: "Popen[bytes]", stdin: bytes = b"") -> bytes:
    """Wait for git and return its output. Raises GitError if it failed."""
    return finish_with_warnings(process, stdin)[0]


def finish_with_warnings(process: "Popen[bytes]", stdin: bytes = b"") -> tuple[bytes, str]:
    """Wait for git and return its output and its standard error. Raises GitError if it failed."""
    output, errors = process.communicate(stdin)
    if process.returncode:
        reason = path_text(errors).strip() or f"exit {process.returncode}"
        raise GitError(f"git failed: {reason}")
    return output, path_text(errors)


def run(root: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Run git in `root` and return its output. Raises GitError if it failed."""
    return finish(start(root, *args, env=env), stdin)


def records(output: bytes) -> list[str]:
    """Split the output of a command that was given `-z`."""
    return path_text(output).split("\0")[:-1]


def commit_id(root: str, revision: str) -> str | None:
    """Return the id of the commit that a revision names, if any."""
    process = start(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return process.communicate()[0].decode().strip() or None
