"""Our pre-commit and pre-push hooks: the scripts, and which runs each of them asks for."""

import os
import re
import shlex
import sysconfig
from typing import NamedTuple

from adr_ledger.formats.text import path_bytes, path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.git_history import ask_for_position
from adr_ledger.pipeline.project import open_project
from adr_ledger.system import git
from adr_ledger.system.files import write_atomically
from adr_ledger.system.folders import path_below, work_tree_top

STAGES = ("pre-commit", "pre-push")
_HEAD = "#!/bin/sh\n# Written by `adr-ledger hook install`; `adr-ledger hook uninstall` removes it.\n"
_OURS = re.compile(re.escape(_HEAD) + r"(?:PATH=.*\n)?exec adr-ledger hook git \S+ -- (.*)\n")


class Script(NamedTuple):
    """One repository can hold several projects, and they share its hooks."""

    stage: str
    file: str
    project: str  # this one's root, from the top of the work tree
    projects: list[str] | None  # those that the script checks; None if it is someone else's
    is_committed: bool  # core.hooksPath names a folder of the work tree
    is_shared: bool  # it names one that other repositories may use too

    @property
    def command(self) -> str:
        return shlex.join(["adr-ledger", "hook", "git", self.stage, "--", self.project])


def scripts(root: str) -> list[Script]:
    if (top := work_tree_top(root)) is None:
        raise AdrError("git hooks need a git repository")
    answer = path_text(git.run(top, "rev-parse", "--git-path", "hooks", "--git-common-dir")).splitlines()
    folder, common = (os.path.realpath(os.path.join(top, line)) for line in answer)
    is_private, is_in_tree = (path_below(above, folder) is not None for above in (common, top))
    project = path_below(top, root) or "."
    files = {stage: os.path.join(folder, stage) for stage in STAGES}
    return [
        Script(
            stage,
            file,
            project,
            _projects(file),
            is_in_tree and not is_private,
            not (is_in_tree or is_private),
        )
        for stage, file in files.items()
    ]


def install(script: Script) -> bool:
    """Whether anything changed."""
    if state(script)[0] == "installed":
        return False
    if script.projects is None or script.is_shared:
        why = (
            "is in a folder that other repositories may share"
            if script.is_shared
            else "is someone else's hook"
        )
        raise AdrError(f"{script.file} {why}, and is left as it is; it can call `{script.command}`")
    _write(script, sorted({*script.projects, script.project}))
    return True


def uninstall(script: Script) -> bool:
    if script.projects is None or script.project not in script.projects:
        return False
    if others := [project for project in script.projects if project != script.project]:
        _write(script, others)
    else:
        os.unlink(script.file)
    return True


def state(script: Script) -> tuple[str, str]:
    if script.projects is None:
        if f"hook git {script.stage}" not in _text(script.file):
            return "absent", f"{script.file} is someone else's hook; it can call `{script.command}`"
    elif script.project not in script.projects:
        return "absent", script.file
    if not os.access(script.file, os.X_OK):
        return "faulty", f"{script.file} is not executable"
    return "installed", script.file


def runs_for(stage: str, root: str, pushed: str) -> list[list[str]]:
    """The options of each `adr validate`. `pushed` is what git gives a pre-push hook on standard input."""
    if not os.path.isdir(root):  # this branch does not have the project
        return []
    if stage == "pre-commit":
        return [["--staged"]] if open_project(root, staged=True).ledger.constraints else []
    # A branch that is being deleted has a name of zeros, which is no commit.
    names = [line.split()[-3] for line in pushed.splitlines() if len(line.split()) >= 4]
    commits = filter(None, dict.fromkeys(git.commit_id(root, name) for name in names or ["HEAD"]))
    head, dirty = ask_for_position(open_project(root))()
    runs = []
    for commit in (each for each in commits if open_project(root, rev=each).ledger.constraints):
        # Commands need the files on disk, but what is on disk may not be what is pushed.
        runs += [["--rev", commit]] * (commit != head or dirty) + [list[str]()] * (commit == head)
    return runs


def _projects(file: str) -> list[str] | None:
    if not os.path.lexists(file):
        return []
    ours = None if os.path.islink(file) else _OURS.fullmatch(_text(file))
    try:
        projects = shlex.split(ours[1]) if ours else []
    except ValueError:
        return None
    return projects if ours and shlex.join(projects) == ours[1] else None


def _text(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            return path_text(stream.read())
    except OSError:
        return ""


def _write(script: Script, projects: list[str]) -> None:
    # Editors run git without the shell's PATH. A committed script cannot name this machine's folders.
    fallback = "" if script.is_committed else f'PATH="$PATH":{shlex.quote(sysconfig.get_path("scripts"))}\n'
    text = f"{_HEAD}{fallback}exec adr-ledger hook git {script.stage} -- {shlex.join(projects)}\n"
    write_atomically(script.file, path_bytes(text))
    os.chmod(script.file, 0o755)
