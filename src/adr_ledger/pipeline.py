"""One run from start to end: judge the chosen constraints, then sign the results and store the witness.

The modules that sign or compare with a base are imported late, since many commands do neither.
"""

import os
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import WITNESSES_FOLDER, YAML_ENDINGS
from adr_ledger.model.results import Run, WitnessFile
from adr_ledger.model.witness import Observed, RunRecord
from adr_ledger.repo.files import inside
from adr_ledger.repo.folders import in_ci, path_below, work_tree_top
from adr_ledger.repo.git import SECRET_VARIABLES
from adr_ledger.repo.tree import expand
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.baselines import baseline_path
from adr_ledger.run.execution import judge_all, unjudged
from adr_ledger.run.git_state import start_reading_git_state, uncommitted_changes
from adr_ledger.run.project import Project
from adr_ledger.run.selection import Selection, left_out
from adr_ledger.source.scanner import Progress

if TYPE_CHECKING:
    from adr_ledger.witness.keys import Signer
    from adr_ledger.witness.seal import AddressedClaim

_EVERY_CONSTRAINT = Selection()


class Signing(NamedTuple):
    """How a run is to be signed."""

    explicit: "Signer | None"  # from `--key` or the environment
    required: bool  # a run that cannot be signed and stored is an error
    timestamp_url: str | None = None


def validate(
    project: Project,
    selection: Selection = _EVERY_CONSTRAINT,
    *,
    base: str | None = None,
    holds_explicit_key: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Judge the chosen constraints. The run is not yet witnessed.

    With `base`, the whole ledger is compared with the one at the merge base, whatever the selection.
    """
    wait_for_git_state = start_reading_git_state(project)
    ledger = project.ledger
    notices = list(ledger_notices(project))

    # Choose the constraints.
    if project.tree.folder is None and ledger.has_active_commands:
        selection = selection._replace(skip_commands=True)
        notices.append("commands were skipped: they need files on disk, and these were read from git")
    merge_base, changed = None, None
    if base is not None:
        from adr_ledger.compare.base import open_base
        from adr_ledger.compare.ledgers import compare
        from adr_ledger.compare.movements import movements
        from adr_ledger.compare.reach import enforced_at_base, touched_decisions

        merge_base = open_base(project, base)
        changed = merge_base.changed
    skipped = _skipped(project, selection, changed)
    for path in selection.paths:
        if not globs.exists(globs.nfc(path), project.tree.paths):
            notices.append(f"{path} does not exist")
    chosen = [constraint for constraint in ledger.constraints.values() if constraint.id not in skipped]
    commands = [constraint.id for constraint in chosen if constraint.active and constraint.runs_commands]
    if commands and holds_explicit_key:
        raise AdrError(
            "an explicit key never shares a process with the repository's commands "
            f"({', '.join(commands[:5])}), since a child can read its parent's secrets.\n"
            "Use two jobs: one without secrets runs `adr validate`, and a second runs `adr sign RUN`. "
            "Or leave the commands out with --skip-commands."
        )

    # Look at the files as they are, before a command can write to them.
    context = project.context(changed=changed, progress=progress)
    project.store.load()  # eagerly, while git is still listing the files
    own_folders = tuple(folder + "/" for folder in ledger.config.own_folders)
    paths = [path for path in project.tree.paths if not path.startswith(own_folders)]
    is_known = globs.matcher(tuple(ledger.config.other_ledgers))
    for folder in filterfalse(is_known, _inner_ledgers(paths)):
        notices.append(
            f"{folder} has a ledger of its own, which was not run; use `adr --root {folder} validate`, "
            "or list it under `other_ledgers` in .adr/config.yaml"
        )
    state_before_commands = wait_for_git_state() if commands else None
    if merge_base:
        compared = compare(project, merge_base, context, chosen)
        notices += compared.notices

    # Run the checks.
    by_id = judge_all(chosen, context, project.today, project.baseline, jobs=jobs)
    for name, reason in skipped.items():
        by_id[name] = unjudged(ledger.constraints[name], project.today, reason)
    results = [by_id[name] for name in ledger.constraints]
    comparison = None
    if merge_base:
        moved = movements(project, merge_base, results, compared.impacts)
        comparison = compared.comparison._replace(
            movements=moved,
            decisions=len(merge_base.project.ledger.accepted),
            enforced_decisions=enforced_at_base(merge_base, results, moved),
            changed=merge_base.changed,
            touched_decisions=touched_decisions(ledger, results, merge_base.changed, paths),
        )
    project.store.save(prune=not skipped)

    commit, dirty = state_before_commands or wait_for_git_state()
    below = path_below(work_tree_top(project.root) or project.root, project.root)
    return Run(
        project=project.name,
        ledger=ledger,
        results=results,
        paths=paths,
        time=project.now,
        commit=commit,
        dirty=dirty,
        selection=selection.as_recorded(),
        fresh=project.cache.folder is None,
        notices=tuple(notices),
        comparison=comparison,
        prefix=f"{below}/" if below else "",
    )


def ledger_notices(project: Project) -> Iterator[str]:
    """Yield the remarks about the ledger's files that fail no run, such as a baseline of no constraint."""
    ledger = project.ledger
    yield from ledger.notices
    for decision in ledger.decisions.values():
        if decision.document and not project.tree.stored_under(decision.document):
            yield f"the document of {decision.id}, {decision.document}, is gone"
        if decision.scope and decision.status == "accepted":
            for glob in expand(decision.scope, project.tree.paths, ledger.config.own_folders).missing:
                yield f"the scope of {decision.id} names {glob}, which does not exist"
    expected = set(map(baseline_path, ledger.constraints))
    for path in project.baseline_files:
        if path not in expected and not path.rpartition("/")[2].startswith("."):
            yield f"{path} is the baseline of no constraint"


def signing_for(
    key_file: str | None = None, *, required: bool = False, timestamp_url: str | None = None
) -> Signing:
    """Load the signing key. Call it before any check runs, so that a wrong key costs no time."""
    asks_to_sign = key_file is not None or required or timestamp_url is not None
    if in_ci() and not asks_to_sign and not any(map(os.environ.get, SECRET_VARIABLES)):
        return Signing(None, required=False)  # and cryptography, which is slow to load, is not needed
    from adr_ledger.witness import keys, timestamps

    if timestamp_url is not None:
        timestamps.check_url(timestamp_url)
        required = True
    explicit = keys.explicit_signer(key_file)
    if required and not explicit and in_ci():
        raise AdrError(
            f"a signature is required, and in CI no key is made: pass --key or set {keys.KEY_VARIABLE}"
        )
    return Signing(explicit, required or explicit is not None, timestamp_url)


def witness(
    run: Run,
    root: str,
    signing: Signing,
    folder: str | None = None,
    claims: "list[AddressedClaim] | None" = None,
) -> Run:
    """Sign and store a run, and return it with its claim ids and its witness.

    A cached run that is equal to the last one shares that one's file, unless it is to be stamped.
    """
    from adr_ledger.witness import store
    from adr_ledger.witness.seal import claims_of, observed_of, record_of, seal

    claims = claims or claims_of(run)
    results = [result._replace(claim=claim.id) for result, claim in zip(run.results, claims, strict=True)]
    run = run._replace(results=results)
    if not (run.ledger.decisions or run.ledger.constraints or run.comparison):
        return run  # leave nothing behind in a folder that has no ledger
    signer = signing.explicit
    if signer is None and not in_ci():
        from adr_ledger.witness.keys import local_signer_or_new

        try:
            signer = local_signer_or_new()
        except OSError as error:
            run = _fail_or_notify(run, signing, f"no local key could be made or read ({error.strerror})")
    if signer and signing.timestamp_url:
        signer = signer._replace(timestamp_url=signing.timestamp_url)  # `signing_for` has checked it
    target = folder or inside(root, WITNESSES_FOLDER)
    record, observed = record_of(run, claims), observed_of(run, signer, os.urandom(16).hex())
    is_new = run.fresh or signing.timestamp_url
    run_id = None if is_new else _id_of_equal_run(target, claims, record, observed, signer)
    reused = run_id is not None
    if run_id is None:
        run_id, content = seal(claims, record, observed, signer)
        try:
            store.save(target, run_id, content, ignored_by_git=folder is None)
        except OSError as error:
            problem = f"no witness could be written ({error.strerror}); see --witness-dir"
            return _fail_or_notify(run, signing, problem)
    path = f"{(folder or WITNESSES_FOLDER).rstrip('/')}/{store.file_name(run_id)}"
    return run._replace(witness=WitnessFile(run_id, path, observed["signer"], reused))


def _inner_ledgers(paths: Sequence[str]) -> list[str]:
    """Return the folders below the root that have a config, or YAML in both of a ledger's usual folders."""
    yaml = [path for path in paths if path.endswith(YAML_ENDINGS)]

    def folders_with(part: str) -> set[str]:
        return {path.partition(part)[0] for path in yaml if part in path}

    return sorted(
        folders_with("/.adr/config.") | (folders_with("/decisions/") & folders_with("/constraints/"))
    )


def _skipped(project: Project, selection: Selection, changed: Sequence[str] | None) -> dict[str, str]:
    """Return why each constraint that the selection leaves out is skipped. `changed` is since the base."""
    if changed is None and selection.changed:
        changed = uncommitted_changes(project)
    files = []
    if selection.paths:
        deleted = project.tree.listing.deleted if isinstance(project.tree, WorkTree) else ()
        files = sorted([*project.tree.paths, *deleted])
    return left_out(project.ledger, selection, files, changed or ())


def _fail_or_notify(run: Run, signing: Signing, problem: str) -> Run:
    """Raise if a signed witness is required. Otherwise add a notice, since the verdicts still stand."""
    if signing.required:
        raise AdrError(problem)
    return run._replace(notices=(*run.notices, problem))


def _id_of_equal_run(
    folder: str,
    claims: "list[AddressedClaim]",
    record: RunRecord,
    observed: Observed,
    signer: "Signer | None",
) -> str | None:
    """Return the id of the folder's newest run if it differs only in its time, nonce and mode."""
    from adr_ledger.witness import store
    from adr_ledger.witness.seal import id_if_sealed_as

    try:
        content = store.read(store.stored(folder)[0])
        last = store.unverified_record(content)
        then = last.pop("observed")
        last.pop("lines", None)  # added by sealing
        observed = {**observed, "time": then["time"], "run": then["run"], "mode": then["mode"]}
    except (OSError, LookupError, TypeError):
        return None
    if last != record:
        return None
    run_id = id_if_sealed_as(content, claims, record, observed, signer)  # it may have been damaged
    if run_id and os.path.exists(os.path.join(folder, store.file_name(run_id))):
        return run_id
    return None
