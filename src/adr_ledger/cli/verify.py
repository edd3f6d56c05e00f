"""`adr verify`, and the other commands on stored witnesses: `export`, `archive` and `prune`."""

import os
import re
import shlex

import click

from adr_ledger.audit import verify
from adr_ledger.audit.identity import configured_name
from adr_ledger.audit.stored_runs import archive, files_in, own_and_archived
from adr_ledger.audit.verify_report import describe_occasion, render_json, render_text, short_id
from adr_ledger.cli.options import (
    agrees,
    in_full_option,
    root_option,
    text_or_json_option,
    timestamp_cert_option,
    trust_file_option,
    trusted_key_option,
)
from adr_ledger.cli.output import emit, progress_line, say, wants_colour
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.repo import git
from adr_ledger.repo.folders import find_root, work_tree_top
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.repo.mirrors import folder_of_mirror, mirror_of
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.project import utc_now
from adr_ledger.run.trust import auditors_keys
from adr_ledger.witness import store
from adr_ledger.witness.keys import local_signer
from adr_ledger.witness.slices import NOTE_NAME
from adr_ledger.witness.store import ARCHIVE_BRANCH, project_files
from adr_ledger.witness.timestamps import authorities_in
from adr_ledger.witness.verification import Requirements

_MAX_FILES_LISTED = 20
_SECONDS_BY_UNIT = {"s": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_SECONDS_BY_UNIT |= {"d": 86400, "day": 86400, "w": 604800, "week": 604800}


def _parse_age(value: str) -> int:
    given = re.fullmatch(r"([0-9]{1,9}) ?([a-z]+?)s?", value.strip().lower())
    if not given or given[2] not in _SECONDS_BY_UNIT:  # `m` could be minutes or months
        raise click.BadParameter("expected a number and a unit, such as 90s, 30min, 12h, 7d or 26w")
    return int(given[1]) * _SECONDS_BY_UNIT[given[2]]


@click.command("verify")
@click.argument("files", nargs=-1, type=click.Path(readable=False))
@trusted_key_option
@trust_file_option
@timestamp_cert_option
@click.option("--only", multiple=True, metavar="ID", help="Verify only this constraint.")
@click.option(
    "--against",
    type=click.Path(),
    metavar="DIR",
    help="Compare with these files. With --rev, DIR may be a bare mirror.",
)
@click.option("--rev", metavar="COMMIT", help="Compare with the files of this commit.")
@click.option("--recheck", is_flag=True, help="Also run the built-in checks again, and compare findings.")
@click.option("--expect-commit", metavar="COMMIT", help="Refuse a run of anything but this commit.")
@click.option(
    "--max-age",
    metavar="AGE",
    type=_parse_age,
    help="Refuse a run older than this, such as 30min, 12h, 30d or 26w.",
)
@click.option("--project", metavar="NAME", help="Refuse a run of another project.  [default: this one]")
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
    certificate_files: tuple[str, ...],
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

    FILES are witness files, folders of them, runs' ids, approvals or reviews; with none, the project's
    newest run. It needs no ledger and no network, and never runs a constraint's command. With neither
    --key nor --trust, only this user's local key is trusted.

    \b
    Exit 0: verified, and no verdict says stop.
    Exit 1: verified, and a verdict says stop.
    Exit 2: the command line, a key or a trust file is wrong.
    Exit 4: a witness is damaged, untrusted, or does not match what you asked for.
    """
    if commits is not None and any(option is not None for option in (against, rev, expect_commit)):
        raise click.UsageError(
            "--commits takes each commit in turn, so not --against, --rev or --expect-commit"
        )
    if branch is not None and (commits is None or files):
        raise click.UsageError("--branch is read only by --commits, when no file is named")
    root = find_root(root)
    folder = root if against is None else _compared_folder(against, rev)
    if (commits is not None or rev is not None) and not work_tree_top(folder):
        raise click.UsageError(f"{'--rev' if commits is None else '--commits'} needs a git repository")
    keys, trusted = auditors_keys(key_files, trust_files)
    expected = None if expect_commit is None else _expected_commit(folder, expect_commit)
    if project is None and commits is None:  # each commit has a config of its own
        project = configured_name(WorkTree(folder) if rev is None else revision_tree(folder, rev))
    required = Requirements(
        keys, utc_now(), tuple(map(nfc, only)), expected, max_age, project and nfc(project)
    )
    required = required._replace(authorities=authorities_in(certificate_files))
    with progress_line() as progress:
        if commits is not None:
            if files:
                sources = verify.sources_at(files, root)
            else:
                sources = own_and_archived(root, ARCHIVE_BRANCH if branch is None else branch)
            audit = verify.verify_commits(commits, sources, root, required, trusted, recheck, progress)
        else:
            target = None
            if against is not None or rev is not None or recheck:
                label = _target_label(against or os.path.relpath(root), rev)
                target = verify.ComparedFiles(folder, label, rev, recheck)
            audit = verify.verify_files(files, root, required, trusted, target, progress)
    if format_name == "json":
        emit(render_json(audit))
    else:
        emit(render_text(audit, colour=wants_colour(), in_full=in_full))
    return audit.exit_status


def _compared_folder(against: str, rev: str | None) -> str:
    """Return the folder that `--against` means. For a mirror, it lasts until the command ends."""
    folder = os.path.realpath(against)
    if mirror := mirror_of(folder):
        if rev is None:
            raise click.UsageError(f"--against: {against} is a bare mirror, so name a commit with --rev")
        return click.get_current_context().with_resource(folder_of_mirror(mirror, folder))
    if not against or not os.path.isdir(folder):
        raise click.UsageError(f"--against: `{against}` is not a folder")
    return folder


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


@click.command("export")
@click.argument("constraint", metavar="ID")
@click.option("--output", required=True, metavar="DIR", help="A new or empty folder.")
@click.option(
    "--run",
    "file",
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE",
    help="The witness to take it from.  [default: the newest that judged it]",
)
@click.option(
    "--with-files", is_flag=True, help="Also copy the files and inputs, so that it can be checked again."
)
@click.option("--key", "key_files", multiple=True, metavar="PUB", help="The signer's public key.")
@click.option(
    "--trust", "trust_files", multiple=True, metavar="FILE", help="A trust file that holds that key."
)
@root_option
def export_command(
    constraint: str,
    output: str,
    file: str | None,
    with_files: bool,
    key_files: tuple[str, ...],
    trust_files: tuple[str, ...],
    root: str | None,
) -> None:
    """Write one constraint's evidence for an outsider, and say what that discloses.

    The signer's public key is looked for in the project's trust file and among this user's own keys.
    """
    from adr_ledger.audit.export import export

    if not output:
        raise click.UsageError("--output needs a folder's name")
    trusted = auditors_keys(key_files, trust_files)[0] if key_files or trust_files else None
    exported = export(
        find_root(root), nfc(constraint), output, file=file, trusted=trusted, with_files=with_files
    )
    occasion = describe_occasion(exported.run.observed)
    origin = f" from run {short_id(exported.run.id)}" if exported.run.id else ""
    listed = counted(exported.listed, "file")
    folder = os.path.normpath(os.path.join(output, exported.files_folder))
    say(
        f"Exported {constraint} ({exported.claim['verdict']}){origin} to {output}",
        "It discloses:",
        f"  the project, commit and time ({occasion}), and the signer's public key",
        f"  the verdict, and the constraint's {', '.join(exported.claim['declaration'])}",
        f"  the names and digests of {listed}, and the names of any that were not read",
    )
    for what, paths in (("the whole content of", exported.contents), ("only the names of", exported.names)):
        if paths:
            say(f"  {what} {counted(len(paths), 'file')}:")
            say(*(f"    {path}" for path in paths[:_MAX_FILES_LISTED]))
        if len(paths) > _MAX_FILES_LISTED:
            say(f"    ... and {len(paths) - _MAX_FILES_LISTED:,} more, in {folder}")
    if not with_files:
        say("It holds no source. --with-files adds what an outsider needs to check the verdict again.")
    say(f"{os.path.join(output, NOTE_NAME)} says how to verify it.")


@click.command("archive")
@click.argument("files", nargs=-1, type=click.Path(exists=True))
@click.option(
    "--branch",
    default=ARCHIVE_BRANCH,
    show_default=True,
    metavar="NAME",
    help="The branch where runs are archived.",
)
@root_option
def archive_command(files: tuple[str, ...], branch: str, root: str | None) -> None:
    """Keep signed runs on a branch of their own.

    FILES are witness files or folders of them; with none, all of the project's. The work tree, the index
    and the current branch are not touched, and nothing is pushed.
    """
    root = find_root(root)
    added, already_there, left_out = archive(root, branch, files_in(files) if files else project_files(root))
    if not added and not already_there:
        raise AdrError("\n".join(["there is no signed run to archive", *left_out[:10]]))
    say(*(f"Left out: {reason}" for reason in left_out))
    besides = f"; it had {already_there:,} already" if already_there else ""
    say(f"Added {counted(added, 'run')} to the branch {branch}{besides}.")
    say(f"To publish it: git push origin {shlex.quote(branch)}")


@click.command("prune")
@click.option(
    "--keep", type=click.IntRange(1), default=50, show_default=True, help="Keep this many of the newest."
)
@click.option("--all-kinds", is_flag=True, help="Also remove fresh runs, and those that another key signed.")
@click.option("--yes", is_flag=True, help="Remove them without asking.")
@root_option
def prune_command(keep: int, all_kinds: bool, yes: bool, root: str | None) -> None:
    """Remove old witnesses from .adr/witnesses.

    Without --all-kinds, only everyday runs are removed: those that used the cache and that this user's
    local key signed. `adr archive` keeps runs for good.
    """
    signer = local_signer()
    paths = store.prunable_files(
        find_root(root), keep, signer.keyid if signer else None, of_any_kind=all_kinds
    )
    if not paths:
        say("There is nothing to remove.")
        return
    megabytes = sum(map(os.path.getsize, paths)) / 1e6
    what = f"{counted(len(paths), 'witness', 'witnesses')} ({megabytes:.1f} MB)"
    if yes or agrees(f"Remove {what} for good?"):
        store.remove(paths)
        say(f"Removed {what}.")
    else:
        say(f"Nothing was removed. With --yes, {what} would be.")
