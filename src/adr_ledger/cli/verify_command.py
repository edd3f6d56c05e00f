"""`adr verify`."""

import os
import re

import click

from adr_ledger.cli.options import in_full_option, root_option, text_or_json_option
from adr_ledger.cli.output import emit, progress_line, wants_colour
from adr_ledger.model.globs import nfc
from adr_ledger.pipeline.audit import verifying
from adr_ledger.pipeline.past.stored_runs import WitnessSource, files_in, sources_of
from adr_ledger.pipeline.project import utc_now
from adr_ledger.pipeline.trusting import auditors_keys
from adr_ledger.reports.audit.audit_json import render_audit_json
from adr_ledger.reports.audit.audit_text import render_audit_text
from adr_ledger.system import git
from adr_ledger.system.folders import find_root, work_tree_top
from adr_ledger.witness.store import ARCHIVE_BRANCH, project_files
from adr_ledger.witness.verification import Policy

_SECONDS_BY_UNIT = {"s": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_SECONDS_BY_UNIT |= {"d": 86400, "day": 86400, "w": 604800, "week": 604800}


def _parse_age(ctx: click.Context, param: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    given = re.fullmatch(r"([0-9]{1,9}) ?([a-z]+?)s?", value.strip().lower())
    if not given or given[2] not in _SECONDS_BY_UNIT:  # `m` could be minutes or months
        raise click.BadParameter("expected a number and a unit, such as 90s, 30min, 12h, 7d or 26w")
    return int(given[1]) * _SECONDS_BY_UNIT[given[2]]


@click.command("verify")
@click.argument("files", nargs=-1, type=click.Path(readable=False))
@click.option("--key", "key_files", multiple=True, metavar="PUB", help="Trust this public key.")
@click.option(
    "--trust", "trust_files", multiple=True, metavar="FILE", help="Trust the keys in this trust file."
)
@click.option("--only", multiple=True, metavar="ID", help="Verify this constraint's slice alone.")
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="Compare with these files.",
)
@click.option("--rev", metavar="COMMIT", help="Compare with the files of this commit.")
@click.option("--recheck", is_flag=True, help="Also run the built-in checks again, and compare findings.")
@click.option("--expect-commit", metavar="COMMIT", help="Refuse a run of anything but this commit.")
@click.option("--max-age", metavar="AGE", callback=_parse_age, help="Refuse an older run: 12h, 30d, 26w.")
@click.option("--project", metavar="NAME", help="Refuse a run of another project.")
@click.option(
    "--commits", metavar="A..B", help="Require a run for each first-parent commit after A, up to B."
)
@click.option(
    "--branch", metavar="NAME", help=f"Where --commits finds archived runs.  [default: {ARCHIVE_BRANCH}]"
)
@text_or_json_option
@in_full_option
@root_option
def verify_command(
    files: tuple[str, ...],
    key_files: tuple[str, ...],
    trust_files: tuple[str, ...],
    only: tuple[str, ...],
    against: str | None,
    rev: str | None,
    recheck: bool,
    expect_commit: str | None,
    max_age: int | None,
    project: str | None,
    commits: str | None,
    branch: str | None,
    format_name: str,
    in_full: bool,
    root: str | None,
) -> int:
    """Check witnesses: intact, signed by whom, still current, and what the verdicts were.

    FILES are witness files or folders of them; with none, the project's newest run. It needs no ledger and
    no network, and never runs a constraint's command. With neither --key nor --trust, only this user's
    local key is trusted.

    \b
    Exit 0: verified, and no verdict says stop.
    Exit 1: verified, and one does.
    Exit 2: the command line, a key or a trust file is wrong.
    Exit 4: not to be relied on.
    """
    if commits is not None and any(option is not None for option in (against, rev, expect_commit)):
        raise click.UsageError(
            "--commits takes each commit in turn, so not --against, --rev or --expect-commit"
        )
    if branch is not None and (commits is None or files):
        raise click.UsageError("--branch is read only by --commits, when no file is named")
    root = find_root(root)
    folder = root if against is None else os.path.realpath(against)
    if (commits is not None or rev is not None) and not work_tree_top(folder):
        raise click.UsageError(f"{'--rev' if commits is None else '--commits'} needs a git repository")
    keys, trusted = auditors_keys(key_files, trust_files)
    expected = None if expect_commit is None else _expected_commit(folder, expect_commit)
    policy = Policy(keys, utc_now(), tuple(map(nfc, only)), expected, max_age, project and nfc(project))
    with progress_line() as progress:
        if commits is not None:
            sources = _witness_sources(files, root, ARCHIVE_BRANCH if branch is None else branch)
            audit = verifying.audit_commits(commits, sources, root, policy, trusted, recheck, progress)
        else:
            target = None
            if against is not None or rev is not None or recheck:
                label = _target_label(against or os.path.relpath(root), rev)
                target = verifying.ComparedFiles(folder, label, rev, recheck)
            audit = verifying.audit_files(files, root, policy, trusted, target, progress)
    if format_name == "json":
        emit(render_audit_json(audit))
    else:
        emit(render_audit_text(audit, colour=wants_colour(), in_full=in_full))
    return audit.exit_status


def _target_label(folder: str, rev: str | None) -> str:
    """Return what the report calls the files that a witness is compared with."""
    if rev is not None:
        return f"commit {rev}"
    return "this folder" if os.path.normpath(folder) == "." else f"the folder {folder}"


def _expected_commit(folder: str, given: str) -> str:
    """Return the commit id that `--expect-commit` means.

    Hex is taken as it is, since the audited repository could have a tag of that name.
    """
    if re.fullmatch(r"[0-9a-fA-F]{7,64}", given.strip()):
        return given.strip().lower()
    if work_tree_top(folder) and (found := git.commit_id(folder, given)):
        return found
    raise click.UsageError(
        f"--expect-commit: `{given}` is no commit here, nor at least 7 digits of a commit's id"
    )


def _witness_sources(files: tuple[str, ...], root: str, branch: str) -> list[WitnessSource]:
    """Return the named witnesses or, with none named, the project's own and the archived ones."""
    from adr_ledger.pipeline.past.archiving import archived

    if files:
        return sources_of(files_in(files))
    return [*sources_of(map(os.path.relpath, project_files(root))), *archived(root, branch)]
