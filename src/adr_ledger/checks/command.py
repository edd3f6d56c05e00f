"""`command`: a program's exit status, or as a measure the number that it prints."""

import re
from collections.abc import Iterator

from adr_ledger.checks import patterns
from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.formats.text import decode, one_line
from adr_ledger.model.ledger import Spec, SpecProblem
from adr_ledger.model.outcome import WHOLE_SCOPE, Evidence, Finding, Outcome
from adr_ledger.system import process
from adr_ledger.tree.base import Tree, Unreadable

_TAIL_LINES = 30
_TAIL_CHARACTERS = 4000
_CANNOT_START = {126: "it is not executable", 127: "it was not found"}
# How a shell reports a child ended by SIGHUP, SIGINT, SIGABRT, SIGKILL, SIGSEGV or SIGTERM.
_KILLED_IN_A_SHELL = frozenset(128 + number for number in (1, 2, 6, 9, 11, 15))


def _run(job: Job, context: Context) -> Outcome:
    """Safe to call from several threads once the scope's evidence has been taken."""
    spec, tree = job.spec, context.tree
    outcome = Outcome(context.scanner.byte_evidence(job.paths))
    if not outcome.evidence.files:
        return outcome
    if tree.folder is None:
        return outcome._replace(skipped="a command needs files on disk")
    try:
        finished = process.run(
            spec["run"],
            tree.folder,
            float(spec["timeout"]),
            keep_apart=job.is_measure or spec["output"] == "sarif",
        )
    except (OSError, ValueError) as error:
        return outcome._replace(
            failure=f"`{shown(spec)}` could not start: {getattr(error, 'strerror', error)}"
        )
    output = _without_colours(decode(finished.stdout) + decode(finished.stderr))
    tail = "\n".join(output[-_TAIL_CHARACTERS:].strip("\n").split("\n")[-_TAIL_LINES:])
    if trouble := _trouble(spec, finished.status) or _tampering(tree, outcome.evidence):
        return outcome._replace(failure=f"`{shown(spec)}` {trouble}", output=tail)
    outcome = _count(outcome, finished) if job.is_measure else _findings(job, outcome, finished, tree.folder)
    if not outcome.findings and spec["evidence"] and not patterns.matches(spec["evidence"], output):
        outcome = outcome._replace(
            why_vacuous=f"nothing that `{shown(spec)}` printed matches `{spec['evidence']}`"
        )
    return (
        outcome._replace(output=tail)
        if finished.status or outcome.failure or outcome.why_vacuous
        else outcome
    )


def shown(spec: Spec) -> str:
    text: str = spec["run"] if isinstance(spec["run"], str) else " ".join(spec["run"])
    return one_line(text)


def _without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output)


def _trouble(spec: Spec, status: int | None) -> str | None:
    if status is None:
        return f"timed out after {spec['timeout']} s"
    if status == 0 or status in spec["violated_on"]:
        return None
    if status in _CANNOT_START:
        return f"could not start: {_CANNOT_START[status]} (exit {status})"
    if status < 0 or status in _KILLED_IN_A_SHELL:
        return f"was killed by signal {abs(status) % 128}"
    return f"exited {status}, which is not in `violated_on`" if spec["violated_on"] else None


def _tampering(tree: Tree, before: Evidence) -> str | None:
    """The witness names the bytes that were there at the start, so the command must have seen those."""
    for path, digest in before.digests.items():
        try:
            if tree.digest(path) == digest:
                continue
        except Unreadable:
            pass
        return f"ran while {path}, which is in its scope, changed"
    return None


def _count(outcome: Outcome, finished: process.Finished) -> Outcome:
    printed = decode(finished.stdout).strip()
    is_number = re.fullmatch(r"[0-9]{1,15}", printed)
    # `grep -c` prints 0 and exits 1 when it finds nothing.
    if finished.status and (finished.status, printed, finished.stderr) != (1, "0", b""):
        return outcome._replace(failure=f"the measure's command exited {finished.status}")
    if not is_number:
        return outcome._replace(failure="the measure's command must print one whole number and nothing else")
    return outcome._replace(measured=int(printed))


def _findings(job: Job, outcome: Outcome, finished: process.Finished, root: str) -> Outcome:
    failed = [Finding(WHOLE_SCOPE, None, None, f"`{shown(job.spec)}` exited {finished.status}")]
    if job.spec["output"] != "sarif":
        return outcome._replace(findings=failed if finished.status else [])
    from adr_ledger.checks.sarif_input import findings_in

    try:
        findings = findings_in(decode(finished.stdout), root)
    except ValueError as error:
        cause = "it is too long" if finished.cut else str(error)
        return outcome._replace(failure=f"`{shown(job.spec)}` did not print a usable SARIF log: {cause}")
    # Many tools exit 0 whatever they find, so the results count on their own.
    return outcome._replace(findings=findings or (failed if finished.status else []))


def _vet(spec: Spec) -> Iterator[SpecProblem]:
    if spec["evidence"] and (flaw := patterns.flaw_in(spec["evidence"], must_be_able_to_miss=True)):
        yield ("evidence",), flaw


def _consults(spec: Spec, path: str) -> bool:
    return path in shown(spec)


CHECK = CheckType(_run, basis="asserted", plan=lambda job: [(job.paths, ())], vet=_vet, consults=_consults)
