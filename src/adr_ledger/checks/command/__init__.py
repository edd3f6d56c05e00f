"""`command`: a program's exit status or SARIF log, or as a measure the number that it prints."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.command.sarif import sarif_findings
from adr_ledger.checks.inclusion import regex_within
from adr_ledger.checks.tightening import Edit, Loss, any_value, toward
from adr_ledger.formats.digests import text_digest
from adr_ledger.formats.text import decode, one_line
from adr_ledger.model.ledger import Spec, SpecProblem
from adr_ledger.model.outcome import WHOLE_SCOPE, Evidence, Finding, Outcome
from adr_ledger.model.renames import Moves
from adr_ledger.repo.tree import Tree, Unreadable
from adr_ledger.source.scanner import Request

if TYPE_CHECKING:
    from adr_ledger.checks.command.launch import HiddenError
    from adr_ledger.repo.process import Finished

_TAIL_LINES = 30
_TAIL_CHARACTERS = 4000
_COLOUR_CODE = r"\x1b\[[0-9;?]*[A-Za-z]"
_CANNOT_START = {126: "it is not executable", 127: "it was not found", 9009: "it was not found"}  # cmd.exe
# How a shell reports a child ended by SIGHUP, SIGINT, SIGABRT, SIGKILL, SIGSEGV or SIGTERM.
_KILLED_IN_A_SHELL = frozenset(128 + number for number in (1, 2, 6, 9, 11, 15))


class CommandSpec(Spec):
    run: str | list[str]
    evidence: str | None
    timeout: int | str  # a fraction is kept as text, since a witness holds no fractions
    violated_on: list[int]
    output: Literal["text", "sarif"]


def _same_command(edit: Edit) -> Iterator[Loss]:
    """The command must stay as it is. It is not quoted, since the old one may hold a secret."""
    yield Loss("its command was edited, and the old one is never run to compare")


def _narrower_evidence(edit: Edit) -> Iterator[Loss]:
    if edit.before and not (edit.after and regex_within(edit.after, [edit.before])):
        yield Loss("it no longer asks for the same `evidence`")


class CommandCheckType(CheckType[CommandSpec]):
    semantics = 2
    basis = "asserted"
    baselinable = "in files"
    runs_commands = True
    loosening_kind = "command-edited"
    tightens = {
        "run": _same_command,
        "evidence": _narrower_evidence,
        "output": toward("sarif"),
        # These only choose between two verdicts that both stop the run.
        "timeout": any_value,
        "violated_on": any_value,
    }

    def run(self, job: Job[CommandSpec], context: Context) -> Outcome:
        """Run the command. Several threads may do so at once, after the scope's evidence has been taken."""
        # The edit hook loads this module too, and starts no command.
        from adr_ledger.checks.command.launch import launch
        from adr_ledger.formats import regex

        spec, tree = job.spec, context.tree
        outcome = Outcome(context.scanner.byte_evidence(job.paths))
        if not outcome.evidence.files:
            return outcome
        if tree.folder is None:
            return outcome._replace(skipped="a command needs files on disk")
        command = shown(spec["run"])
        # Without its script, a command such as `! sh check.sh` would succeed.
        if absent := [path for path in job.constraint.uncopied if not tree.stored_under(path)]:
            return outcome._replace(
                failure=f"`{command}` was not run: {absent[0]} is a file of the policy's that `adr update` "
                "does not copy. Add it to this project, or have the policy run an installed program"
            )
        prints_a_value = job.is_measure or spec["output"] == "sarif"
        try:
            finished, hidden = launch(
                spec["run"], tree.folder, float(spec["timeout"]), prints_a_value=prints_a_value
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            return outcome._replace(failure=f"`{command}` could not start: {cause}")

        output = re.sub(_COLOUR_CODE, "", decode(finished.stdout) + decode(finished.stderr))
        tail = "\n".join(output[-_TAIL_CHARACTERS:].strip("\n").split("\n")[-_TAIL_LINES:])
        failure = _abnormal_exit(spec, finished.status) or _hidden_error(hidden)
        if failure := failure or _change_during_run(tree, outcome.evidence):
            return outcome._replace(failure=f"`{command}` {failure}", output=tail)
        if job.is_measure:
            outcome = _with_printed_count(outcome, finished)
        else:
            outcome = _with_findings(outcome, spec, finished, tree.folder)
            outcome = outcome._replace(findings=list(_with_lines(outcome.findings, tree)))
        if not outcome.findings and spec["evidence"] and not regex.matches(spec["evidence"], output):
            why_vacuous = f"nothing that `{command}` printed matches `{spec['evidence']}`"
            outcome = outcome._replace(why_vacuous=why_vacuous)
        if finished.status or outcome.failure or outcome.why_vacuous:
            return outcome._replace(output=tail)
        return outcome

    def plan(self, job: Job[CommandSpec]) -> list[Request]:
        return [(job.paths, ())]

    def problems(self, spec: CommandSpec) -> Iterator[SpecProblem]:
        from adr_ledger.formats.regex import problem_in_regex

        if spec["evidence"] and (problem := problem_in_regex(spec["evidence"], must_be_able_to_miss=True)):
            yield ("evidence",), problem

    def consults(self, spec: CommandSpec, path: str) -> bool:
        return path in shown(spec["run"])

    def normal_form(self, spec: CommandSpec) -> CommandSpec:
        return spec | {"run": _normal_form(spec["run"])}

    def renamed_value(self, spec: CommandSpec, keys: Sequence[str], text: str, moves: Moves) -> str:
        return moves.command(text) if keys[0] == "run" else text

    def command_line(self, spec: CommandSpec) -> str | list[str]:
        return spec["run"]


def shown(command: str | list[str]) -> str:
    """Return a command as one line, for a message."""
    return one_line(command if isinstance(command, str) else " ".join(command))


def _abnormal_exit(spec: CommandSpec, status: int | None) -> str | None:
    """Say why an exit status means neither passed nor violated, if it does not."""
    if status is None:
        return f"timed out after {spec['timeout']} s"
    if status == 0 or status in spec["violated_on"]:
        return None
    if status in _CANNOT_START:
        return f"could not start: {_CANNOT_START[status]} (exit {status})"
    if status < 0 or status in _KILLED_IN_A_SHELL:
        return f"was killed by signal {abs(status) % 128}"
    if spec["violated_on"]:
        return f"exited {status}, which is not in `violated_on`"
    return None


def _hidden_error(hidden: "HiddenError | None") -> str | None:
    """Describe a failure that the script's exit status does not show, if there was one."""
    if hidden is None:
        return None
    command, status = shown(hidden.command), hidden.status
    if status is None:
        return f"did not wait for its job `{command}`; add `wait`, or `kill $!` if the job is a server"
    if status in _CANNOT_START:
        return f"could not start `{command}`: {_CANNOT_START[status]} (exit {status})"
    return f"went on after `{command}` exited {status}; if that is no error, write `{{ {command} || true; }}`"


def _change_during_run(tree: Tree, before: Evidence) -> str | None:
    """Name a file in scope that changed while the command ran, if one did.

    The witness names the bytes that were there at the start, so the command must have seen those.
    """
    for path, digest in before.digests.items():
        try:
            is_unchanged = tree.digest(path) == digest
        except Unreadable:
            is_unchanged = False
        if not is_unchanged:
            return f"ran while {path}, which is in its scope, changed"
    return None


def _with_printed_count(outcome: Outcome, finished: "Finished") -> Outcome:
    printed = decode(finished.stdout).strip()
    # `grep -c` prints 0 and exits 1 when it finds nothing.
    found_nothing = finished.status == 1 and printed == "0" and not finished.stderr
    if finished.status and not found_nothing:
        return outcome._replace(failure=f"the measure's command exited {finished.status}")
    if not re.fullmatch(r"[0-9]{1,15}", printed):
        return outcome._replace(failure="the measure's command must print one whole number and nothing else")
    return outcome._replace(measured=int(printed))


def _with_findings(outcome: Outcome, spec: CommandSpec, finished: "Finished", root: str) -> Outcome:
    command = shown(spec["run"])
    findings = []
    if spec["output"] == "sarif":
        try:
            # Many tools exit 0 whatever they find, so the results count on their own.
            findings = sarif_findings(decode(finished.stdout), root)
        except ValueError as error:
            cause = "it is too long" if finished.cut else str(error)
            return outcome._replace(failure=f"`{command}` did not print a usable SARIF log: {cause}")
    if finished.status and not findings:
        findings = [Finding(WHOLE_SCOPE, None, None, f"`{command}` exited {finished.status}")]
    return outcome._replace(findings=findings)


def _with_lines(findings: Sequence[Finding], tree: Tree) -> Iterator[Finding]:
    """Give each finding its line as its extent, since a tool says the same of many different lines."""
    for path, in_file in groupby(findings, key=lambda finding: finding.path):
        lines = (tree.text_or_none(path) or "").split("\n") if path in tree else []
        for finding in in_file:
            if finding.line and finding.line <= len(lines):
                finding = finding._replace(extent=(text_digest(lines[finding.line - 1]),))
            yield finding


def _normal_form(command: str | list[str]) -> str | list[str]:
    """Return a command in a form for comparing: a shell line of plain words equals the list of them."""
    if isinstance(command, list):
        return command
    if all(character.isalnum() or character in " ./_-" for character in command.strip()):
        return command.split()
    return command.strip()


CHECK = CommandCheckType()
