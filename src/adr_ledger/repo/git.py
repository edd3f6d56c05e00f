"""Running git."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from adr_ledger.formats.text import path_bytes, path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.folders import work_tree_top
from adr_ledger.repo.programs import installed_program

if TYPE_CHECKING:
    from subprocess import Popen

# Only the repository's own .gitignore files count: a user's global one would differ from CI's.
UNTRACKED = ("--others", "--exclude-per-directory=.gitignore")

OLDEST_VERSION = (2, 32)  # the first that GIT_CONFIG_GLOBAL keeps from the user's own settings

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"

_FATAL = 128  # the exit status with which git gives up
_SAFETY_OPTIONS = (
    *("--no-optional-locks", "--literal-pathspecs"),
    # An audited repository's own config must not get to name a program for us to run.
    *("-c", "core.fsmonitor="),  # empty, since before git 2.36 `false` would be such a name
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
    program = _program(os.environ.get("PATH"))
    try:
        return Popen([program, *command], cwd=root, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except (FileNotFoundError, NotADirectoryError):
        raise GitError(f"git cannot start in {root}, which is not a folder") from None


@cache
def _program(_search_path: str | None) -> str:
    """Return the path of git, which is looked for once for each PATH. Raises if it is missing or too old."""
    import subprocess

    try:
        program = installed_program("git")
    except FileNotFoundError:
        raise GitError("git is needed to tell which files belong to this repository; install it") from None
    answer = subprocess.run([program, "version"], stdin=subprocess.DEVNULL, capture_output=True).stdout
    found = re.match(rb"git version (\d+)\.(\d+)", answer)
    if found and (int(found[1]), int(found[2])) < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        # Not a GitError, which callers may take for an answer of "no".
        raise AdrError(f"git {oldest} or later is needed, and {program} is {path_text(answer).strip()}")
    return program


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
    """Return the id of the commit that a revision names, if any.

    Raises GitError if git will not open the repository, as when it belongs to another user.
    """
    process = start(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    output, _ = process.communicate()
    if process.returncode == _FATAL and work_tree_top(root):
        run(root, "rev-parse", "--git-dir")  # some revisions are fatal too, such as `@{upstream}` with none
    return output.decode().strip() or None


def prefix_of(root: str) -> str:
    """Return the root's path from the top of the work tree, with a closing slash unless it is the top."""
    return path_text(run(root, "rev-parse", "--show-prefix")).removesuffix("\n")


def is_shallow(root: str) -> bool:
    """Return whether the clone lacks the commits before some point."""
    return run(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
