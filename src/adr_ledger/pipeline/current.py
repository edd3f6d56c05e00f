"""The verdicts as they stand, for the commands that report and leave no witness."""

import os

from adr_ledger.checks.scanner import Progress
from adr_ledger.model.run import Run
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.selection import Selection
from adr_ledger.pipeline.validating import validate


def current_run(project: Project, *, run_commands: bool = False, progress: Progress | None = None) -> Run:
    """Every built-in check is run. Unless `run_commands`, the constraints with a command are `skipped`."""
    if run_commands:
        return validate(project, holds_explicit_key=_holds_explicit_key(), progress=progress)
    has_commands = any(c.active and c.runs_commands for c in project.ledger.constraints.values())
    return validate(project, Selection(skip_commands=has_commands), progress=progress)


def _holds_explicit_key() -> bool:
    from adr_ledger.witness.keys import KEY_VARIABLE

    return bool(os.environ.get(KEY_VARIABLE))
