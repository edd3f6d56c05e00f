"""Running git."""

import os
import subprocess
from collections.abc import Mapping

from adr_ledger.formats.text import path_bytes, path_text
from adr_ledger.model.errors import AdrError

# Inside a hook these would make git take our working folder for the top of the work tree.
_NOT_PASSED_ON = ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX", "ADR_SIGNING_KEY")


class GitError(AdrError):
    pass


def start(root: str, *args: str, env: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
    """Start git in `root`, with pipes on all three streams."""
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
    if index := environment.get("GIT_INDEX_FILE"):
        environment["GIT_INDEX_FILE"] = os.path.abspath(index)
    # An audited repository's own config must not get to name a program for us to run.
    options = ["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
    # Nor may it show one commit's files or parents under another's id.
    options += ["--no-replace-objects", "-c", "advice.graftFileDeprecated=false"]
    environment["GIT_GRAFT_FILE"] = os.devnull
    try:
        return subprocess.Popen(
            ["git", *options, *map(path_bytes, args)],
            cwd=root,
            env={**environment, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except FileNotFoundError:
        raise GitError("git is needed to tell which files belong to this repository; install it") from None


def finish(process: "subprocess.Popen[bytes]", stdin: bytes = b"") -> bytes:
    return finish_with_warnings(process, stdin)[0]


def finish_with_warnings(process: "subprocess.Popen[bytes]", stdin: bytes = b"") -> tuple[bytes, str]:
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
