"""Running git."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from adr_ledger.formats.text import path_bytes, path_text
from adr_ledger.model.errors import AdrError

if TYPE_CHECKING:
    from subprocess import Popen

# Only the repository's own .gitignore files count: a user's global one would differ from CI's.
UNTRACKED = ("--others", "--exclude-per-directory=.gitignore")

_NO_GIT = "git is needed to tell which files belong to this repository; install it"
_FITS_IN_A_PIPE = 512
# Inside a hook these would make git take our working folder for the top of the work tree.
_NOT_PASSED_ON = ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX", "ADR_SIGNING_KEY")
_STEERS_PATHSPECS = "_PATHSPECS"  # as GIT_NOGLOB_PATHSPECS does; each command says how its own are read


class GitError(AdrError):
    pass


def _command(args: Sequence[str]) -> tuple[list[str | bytes], dict[str, str]]:
    """Its words and its environment."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in _NOT_PASSED_ON and not name.endswith(_STEERS_PATHSPECS)
    }
    if index := environment.get("GIT_INDEX_FILE"):
        environment["GIT_INDEX_FILE"] = os.path.abspath(index)
    # An audited repository's own config must not get to name a program for us to run.
    options = ["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
    # Nor may it show one commit's files or parents under another's id.
    options += ["--no-replace-objects", "-c", "advice.graftFileDeprecated=false"]
    environment["GIT_GRAFT_FILE"] = os.devnull
    return ["git", *options, *map(path_bytes, args)], environment


def start(root: str, *args: str, env: Mapping[str, str] | None = None) -> "Popen[bytes]":
    """Start git in `root`, with pipes on all three streams."""
    from subprocess import PIPE, Popen

    words, environment = _command(args)
    try:
        return Popen(
            words, cwd=root, env={**environment, **(env or {})}, stdin=PIPE, stdout=PIPE, stderr=PIPE
        )
    except FileNotFoundError:
        raise GitError(_NO_GIT) from None


def ask(root: str, *args: str, stdin: bytes = b"") -> bytes | None:
    """The output, or None unless git exits 0. It is over before `subprocess` could be loaded."""
    if not hasattr(os, "posix_spawnp") or len(stdin) > _FITS_IN_A_PIPE:
        output = (process := start(root, *args)).communicate(stdin)[0]
        return None if process.returncode else output
    words, environment = _command(args)
    (given, giving), (taking, taken) = os.pipe(), os.pipe()
    os.write(giving, stdin)
    os.close(giving)
    streams = [(os.POSIX_SPAWN_DUP2, given, 0), (os.POSIX_SPAWN_DUP2, taken, 1)]
    silence = os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0
    with open(taking, "rb") as answer:
        try:
            child = os.posix_spawnp(
                "git", ["git", "-C", root, *words[1:]], environment, file_actions=[*streams, silence]
            )
        except FileNotFoundError:
            raise GitError(_NO_GIT) from None
        finally:
            os.close(given)
            os.close(taken)
        output = answer.read()
    return None if os.waitpid(child, 0)[1] else output


def finish(process: "Popen[bytes]", stdin: bytes = b"") -> bytes:
    return finish_with_warnings(process, stdin)[0]


def finish_with_warnings(process: "Popen[bytes]", stdin: bytes = b"") -> tuple[bytes, str]:
    output, complaint = process.communicate(stdin)
    if process.returncode:
        raise GitError(f"git failed: {path_text(complaint).strip() or f'exit {process.returncode}'}")
    return output, path_text(complaint)


def run(root: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    return finish(start(root, *args, env=env), stdin)


def records(output: bytes) -> list[str]:
    """The entries of `-z` output."""
    return path_text(output).split("\0")[:-1]


def commit_id(root: str, revision: str) -> str | None:
    """The commit that a revision names, if any."""
    process = start(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return process.communicate()[0].decode().strip() or None
