"""`adr sign`: one complete, signed run from runs that a job without the key made. It runs no command."""

from collections.abc import Iterator, Sequence

from adr_ledger.checks.base import Context
from adr_ledger.checks.scanner import Progress
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import YAML_ENDINGS
from adr_ledger.model.run import Result, Run
from adr_ledger.model.verdict import DIRECTIVES, Verdict
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.pipeline import git_history
from adr_ledger.pipeline.audit.matching import folder_tree
from adr_ledger.pipeline.audit.replaying import rejudged
from adr_ledger.pipeline.past.stored_runs import read_run
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.selection import Selection
from adr_ledger.pipeline.validating import validate
from adr_ledger.pipeline.witnessing import Signing, witness
from adr_ledger.system.cache import Cache
from adr_ledger.tree.overlay import without_folder
from adr_ledger.tree.work import WorkTree
from adr_ledger.verdicts.gaps import why_unevaluable
from adr_ledger.witness.claims import Claim, Manifests
from adr_ledger.witness.keys import Signer
from adr_ledger.witness.sealing import Claimed, changes_of, claimed

_MAX_LISTED = 20
_PARTS = {"scope": "the files in its scope", "inputs": "its inputs", "findings": "its findings"}


def sign(
    root: str,
    files: Sequence[str],
    signer: Signer,
    *,
    base: str | None,
    folder: str | None,
    progress: Progress,
) -> Run:
    """Raises AdrError, and writes nothing, unless every given result is reproduced or is a command's."""
    given = list(map(read_run, files))
    tree = folder_tree(root, files)
    project = Project(root, tree, Cache(None))
    _refuse(list(_from_elsewhere(given, project)))
    bases = (
        sorted({base for each in given if (base := (each.record or {}).get("base"))})
        if base is None
        else [base]
    )
    _refuse(["the runs were made with different bases"] * (len(bases) > 1))
    built_in = Selection(skip_commands=True)
    run = validate(
        project, built_in, base=next(iter(bases), None), holds_explicit_key=True, progress=progress
    )
    context, manifests = project.context(progress=progress).over(without_folder(tree)), Manifests()
    results, claims, problems = [], [], list(_other_changes(given, run))
    for result in run.results:
        name = result.constraint.id
        told = [each.claims[name] for each in given if name in each.claims]
        told = [claim for claim in told if claim["verdict"] != "skipped"]
        if result.constraint.active and result.constraint.runs_commands:
            if not told or any(claim != told[0] for claim in told):
                cause = "the runs disagree on it" if told else "no run has its result; is a shard missing?"
                problems.append(f"{name}: {cause}")
                continue
            result, ours = _asserted(result, told[0], project, context, manifests)
        else:
            ours = claimed(result, project.ledger.config.own_folders, manifests)
        problems += [f"{name}: {_mismatch(claim, ours.claim)}" for claim in told if claim != ours.claim][:1]
        results.append(result)
        claims.append(ours)
    _refuse(problems)
    dirty = run.dirty or any(each.observed["dirty"] for each in given) or _has_untracked_rules(project, tree)
    run = run._replace(results=results, selection={}, dirty=dirty)
    return witness(run, root, Signing(signer, required=True), folder, claims)


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        more = [f"... and {len(problems) - _MAX_LISTED:,} more"] * (len(problems) > _MAX_LISTED)
        raise AdrError("\n  ".join(["nothing was signed", *problems[:_MAX_LISTED], *more]))


def _from_elsewhere(given: Sequence[StoredRun], project: Project) -> Iterator[str]:
    commit, _ = git_history.ask_for_position(project)()
    for run in given:
        if run.record is None:
            yield f"{run.path} has no run record"
        elif run.commit != commit:
            yield f"{run.path} is of another commit ({run.commit or 'none'}); this is {commit or 'none'}"
        elif (
            run.record["ledger"] != project.ledger.digest
            or run.claims.keys() != project.ledger.constraints.keys()
        ):
            yield f"{run.path} was made with another ledger than the one here"


def _other_changes(given: Sequence[StoredRun], run: Run) -> Iterator[str]:
    ours = changes_of(run)
    for each in given:
        if (
            each.record
            and "base" in each.record
            and any(each.record[key] != ours.get(key) for key in ("base", "changes"))
        ):
            yield f"{each.path} has another base, or other changes since it, than are found here"


def _asserted(
    skipped: Result, told: Claim, project: Project, context: Context, manifests: Manifests
) -> tuple[Result, Claimed]:
    """The claim as worked out here, with only what the command itself could have decided taken as told."""
    constraint = skipped.constraint
    result = rejudged(constraint, project, context, told.get("counts", {}))
    taken: Claim = {}
    if told["verdict"] in _open_to_a_command(result):
        has_failed = told["verdict"] == "unevaluable" and "counts" not in told
        result = result._replace(verdict=told["verdict"], reading=None if has_failed else result.reading)
        if constraint.kind == "hard":
            taken = {"findings": {key: told["findings"][key] for key in ("count", "digest")}}
    return result, claimed(result, project.ledger.config.own_folders, manifests, taken)


def _open_to_a_command(clean: Result) -> set[Verdict]:
    """The verdicts that it could have given, from the verdict that a clean result gives."""
    constraint = clean.constraint
    verdicts = {
        clean.verdict,
        *(name for name, said in DIRECTIVES[constraint.kind].items() if said == "stop"),
    }
    verdicts |= {"unevaluable", "vacuous"}
    if constraint.allow_empty and not why_unevaluable(clean.outcome):
        verdicts.add("empty")
    if clean.verdict == "passed" and (clean.waivers or "baseline" in clean.outcome.inputs):
        verdicts.add("waived")
    return verdicts


def _mismatch(told: Claim, ours: Claim) -> str:
    differing = [key for key in sorted(told.keys() | ours.keys()) if told.get(key) != ours.get(key)]
    parts = ", ".join(
        _PARTS.get(key, f"its {key}") for key in differing if key not in ("verdict", "directive")
    )
    verdicts = f"the run says {told['verdict']}, and here it is {ours['verdict']}" * ("verdict" in differing)
    causes = filter(None, [verdicts, parts and f"not the same here: {parts}"])
    return f"cannot be reproduced: {'; '.join(causes)}"


def _has_untracked_rules(project: Project, tree: WorkTree) -> bool:
    """Ledger files and baselines are read even if git ignores them, and an artifact can add one."""
    config = project.ledger.config
    stored = (path for folder in config.own_folders for path in tree.stored_under(folder))
    rules = (path for path in stored if path.lower().endswith((*YAML_ENDINGS, ".txt")))
    return tree.in_git and any(path not in tree.listing.staged for path in rules)
