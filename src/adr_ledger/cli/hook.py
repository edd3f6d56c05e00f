"""`adr hook`: the hooks for coding agents and git."""

import os
import sys
from collections.abc import Callable

import click

from adr_ledger.agents.install import GIT_STAGES, HOOK_TARGETS, Hook, hooks_of
from adr_ledger.agents.settings import LAYOUTS, HookStatus
from adr_ledger.cli.options import one_of, root_option, text_or_json_option
from adr_ledger.cli.output import complain, emit_json, say
from adr_ledger.model.errors import EXIT_OK, EXIT_WRONG_INPUT, AdrError
from adr_ledger.repo import git
from adr_ledger.repo.folders import find_root
from adr_ledger.run.project import open_project

_targets_argument = click.argument("targets", nargs=-1, type=one_of(HOOK_TARGETS))


@click.group("hook")
def hook_command() -> None:
    """Install and answer hooks for coding agents and git."""


@hook_command.command("install")
@_targets_argument
@root_option
def hook_install(targets: tuple[str, ...], root: str | None) -> int:
    """Add the hooks for Claude Code and git, or for the agents that are named."""
    return _change_hooks(root, targets, lambda hook: hook.install())


@hook_command.command("uninstall")
@_targets_argument
@root_option
def hook_uninstall(targets: tuple[str, ...], root: str | None) -> int:
    """Take out what `install` added, and nothing else."""
    return _change_hooks(root, targets, lambda hook: hook.uninstall())


@hook_command.command("status")
@_targets_argument
@text_or_json_option
@root_option
def hook_status(targets: tuple[str, ...], format_name: str, root: str | None) -> None:
    """Say which hooks are installed, and whether they would work."""
    statuses = [hook.status() for hook in hooks_of(find_root(root), targets)]
    if format_name == "json":
        emit_json({"hooks": [each._asdict() for each in statuses]})
    else:
        say(*map(_status_line, statuses))


def _add_agent_command(name: str) -> None:
    @hook_command.command(name, help="Answer one of this agent's events, read from standard input.")
    @click.option(
        "--agent", metavar="NAME", help=f"The main agent's name in the grants; `{name}` if left out."
    )
    @root_option
    def answer(agent: str | None, root: str | None) -> int:
        from adr_ledger.agents.hook import respond

        return respond(
            name, [f"--{key}={value}" for key, value in (("agent", agent), ("root", root)) if value]
        )


for _name in LAYOUTS:
    _add_agent_command(_name)


@hook_command.command("git")
@click.argument("stage", type=click.Choice(GIT_STAGES))
@click.argument("projects", nargs=-1)
@root_option
def hook_git(stage: str, projects: tuple[str, ...], root: str | None) -> int:
    """Check what is being committed or pushed. PROJECTS are roots, for a repository that holds several."""
    from adr_ledger.cli.validate import validate_command

    pushed = sys.stdin.read() if stage == "pre-push" and not sys.stdin.isatty() else ""
    action = "committed" if stage == "pre-commit" else "pushed"
    statuses: list[int] = []
    for project in map(os.path.realpath, projects or [find_root(root)]):
        runs = _runs_for_git_hook(stage, project, pushed)
        if not runs:
            say(f"adr-ledger checked nothing: what is being {action} has no constraints in {project}.")
        for options in runs:
            arguments = ["--root", project, "--stage", stage, *options]
            with validate_command.make_context("validate", arguments) as context:
                statuses.append(validate_command.invoke(context))
    # A violation (1) says more than a lack of evidence (3).
    return min((status for status in statuses if status != EXIT_OK), default=EXIT_OK)


def _runs_for_git_hook(stage: str, root: str, pushed: str) -> list[list[str]]:
    """Return the options of each `adr validate` that a hook should run.

    `pushed` is what git gives a pre-push hook on standard input.
    """
    from adr_ledger.run.git_state import read_git_state

    if not os.path.isdir(root):  # this branch does not have the project
        return []
    if stage == "pre-commit":
        return [["--staged"]] if open_project(root, staged=True).ledger.constraints else []
    # Each line ends with the local commit, the remote ref and the remote commit.
    names = [line.split()[-3] for line in pushed.splitlines() if len(line.split()) >= 4]
    head, dirty = read_git_state(open_project(root))
    runs = []
    for commit in dict.fromkeys(git.commit_id(root, name) for name in names or ["HEAD"]):
        # A branch that is being deleted has a name of zeros, which is no commit.
        if not commit or not open_project(root, rev=commit).ledger.constraints:
            continue
        if commit != head or dirty:
            runs.append(["--rev", commit])
        if commit == head:  # commands need the files on disk, even if those differ from the commit
            runs.append([])
    return runs


def _change_hooks(root: str | None, targets: tuple[str, ...], change: Callable[[Hook], bool]) -> int:
    """Install or remove each hook, and print how it stands. One that fails does not hold up the others."""
    exit_status = EXIT_OK
    lines = []
    for hook in hooks_of(find_root(root), targets):
        try:
            note = "" if change(hook) else " (unchanged)"
        except AdrError as error:
            complain(str(error))
            exit_status = EXIT_WRONG_INPUT
        else:
            lines.append(_status_line(hook.status()) + note)
    say(*lines)
    return exit_status


def _status_line(status: HookStatus) -> str:
    return f"{status.hook:<12}{status.state:<11}{status.detail}"
