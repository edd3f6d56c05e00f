"""Finds the edits to the rules between each witnessed commit and the next.

The claims show each edit. Whether a loosening is on record is taken from the run if it was made with
`--base`, and is otherwise worked out from the two commits, whose ids the runs have signed.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from adr_ledger.audit.commits import CommitRuns, PeriodRuns, process_cache
from adr_ledger.model.audit import LAPSES, AuditedCommit, Grounds, RuleEdit
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import CONFIG_PATHS, TRUST_PATH
from adr_ledger.model.results import APPROVALS_FOLDER
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witness import Claim, RecordedChange
from adr_ledger.repo import git
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.run.project import Project
from adr_ledger.source.languages.registry import LANGUAGES
from adr_ledger.witness.reader import gate_types
from adr_ledger.witness.seal import recorded_changes
from adr_ledger.witness.statements import proven_approver
from adr_ledger.witness.verification import Verification

# Git does not keep which commits were pushed together, but one job signs their runs within this time.
_SAME_PUSH = timedelta(hours=1)


class Step(NamedTuple):
    """A commit that has a reliable run, with its edits since the previous such commit."""

    commit: AuditedCommit
    runs: Sequence[Verification]
    claims: Mapping[str, Claim]  # by constraint; where runs disagree, the worst
    renamed: Mapping[str, str] = {}  # the former id, by the present one
    edits: Mapping[str | None, Sequence[RuleEdit]] = {}  # by constraint; None for the ledger as a whole
    is_compared: bool = True  # False if neither an earlier run nor its parent shows what it edited


def steps_of(root: str, evidence: PeriodRuns, keys: Sequence[TrustedKey]) -> Iterator[Step]:
    """Yield a step for each commit of the period that has a reliable run. `keys` are the auditor's."""
    previous = evidence.start and step_at(evidence.start)
    seen: set[object] = set()
    if previous:
        _signed_loosenings(previous, seen)
    witnessed = [each for each in evidence.commits if each.reliable]
    kinds = _commit_kinds(root, evidence)
    for index, each in enumerate(witnessed):
        step = step_at(each)
        loosenings = _signed_loosenings(step, seen)
        if previous:
            step = step._replace(renamed=_renames(previous.claims, step.claims))
        base = previous.commit.id if previous else git.commit_id(root, f"{step.commit.id}^")
        if base and (not previous or _may_have_loosened(previous, step, kinds)):
            found = _loosenings_between(root, base, previous, step)
            step = step._replace(is_compared=bool(previous) or found is not None)
            loosenings = _all_loosenings(previous, step, loosenings, found)

        edits: defaultdict[str | None, list[RuleEdit]] = defaultdict(list)
        for change in loosenings:
            edit = _as_edit(change, step, keys)
            if base and edit.stops:
                edit = _recorded_later(root, base, step, change, witnessed[index + 1 :], keys, seen) or edit
            edits[change["constraint"]].append(edit)
        if previous:
            for name, kind, detail in _plain_edits(previous, step):
                if kind == "renamed" or all(edit.change == "waiver-added" for edit in edits[name]):
                    edits[name].append(RuleEdit(step.commit, kind, detail))
        previous = step
        yield step._replace(edits=dict(edits))


def step_at(found: CommitRuns) -> Step:
    """Return a step with a commit's claims and no edits."""
    claims: dict[str, Claim] = {}
    for run in found.reliable:
        for _, claim in run.claims:
            name = claim["constraint"]
            if name not in claims or _severity(claim) > _severity(claims[name]):
                claims[name] = claim
    return Step(found.commit, found.reliable, claims)


def _severity(claim: Claim) -> tuple[bool, bool, bool]:
    """Rank a claim for when runs disagree: a violation first, then a lapse, and a skipped one last."""
    verdict = claim["verdict"]
    return verdict != "skipped", verdict == "violated", verdict in LAPSES


def _signed_loosenings(step: Step, seen: set[object]) -> list[RecordedChange]:
    """Return the loosenings in a commit's runs that are not yet in `seen`, and add them to it."""
    found = []
    for run in step.runs:
        for change in run.record.loosenings:
            if (key := _loosening_key(run, change)) not in seen:
                seen.add(key)
                found.append(change)
    return found


def _loosening_key(run: Verification, change: RecordedChange) -> object:
    return run.record.base, change["constraint"], change["change"], change["detail"], change["recorded"]


def _all_loosenings(
    previous: Step | None, step: Step, signed: list[RecordedChange], found: list[RecordedChange] | None
) -> list[RecordedChange]:
    """Merge the loosenings that a step's runs list with those `found` by comparing the two commits.

    If the commits could not be compared, `found` is None, and those that the claims suggest are used.
    """
    if found is None:
        listed = {change["constraint"] for change in signed}
        suspected = _suspected_loosenings(previous, step) if previous else ()
        return signed + [change for change in suspected if change["constraint"] not in listed]
    # The first release said that a loosening had a record, but neither what it was nor who approved it.
    explained = {change["constraint"] for change in signed if "reason" in change or not change["recorded"]}
    found = [change for change in found if change["constraint"] not in explained]
    replaced = {change["constraint"] for change in found}
    return [change for change in signed if change["constraint"] not in replaced] + found


class _CommitKinds(NamedTuple):
    """The ids of the commits that may loosen a rule in a way that the claims alone do not show."""

    unclear: set[str]  # they move a file, edit the config or the trust file, or follow a commit with no run
    adding_files: set[str]
    editing_module_settings: set[str]  # such as tsconfig.json


def _commit_kinds(root: str, evidence: PeriodRuns) -> _CommitKinds:
    if not evidence.commits:
        return _CommitKinds(set(), set(), set())
    listed = "".join(f"{each.commit.id}\n" for each in evidence.commits).encode()

    def commits_with(*filters: str) -> set[str]:
        diff = "diff-tree", "--stdin", "-r", "--diff-merges=first-parent", "--no-patch", "--format=%H"
        return set(git.run(root, "--no-literal-pathspecs", *diff, *filters, stdin=listed).decode().split())

    unclear = commits_with("-M", "--diff-filter=RT") | commits_with("--", TRUST_PATH, *CONFIG_PATHS)
    unclear.add(evidence.commits[0].commit.id)
    unclear.update(after.commit.id for before, after in pairwise(evidence.commits) if not before.reliable)
    settings = [f"*{ending}" for language in LANGUAGES for ending in language.settings_files]
    return _CommitKinds(unclear, commits_with("--diff-filter=A"), commits_with("--", *settings))


def _may_have_loosened(previous: Step, step: Step, kinds: _CommitKinds) -> bool:
    """Return whether a step needs a full comparison with the one before it, which is too slow for all."""
    if step.commit.id in kinds.unclear or step.runs[0].record.ledger != previous.runs[0].record.ledger:
        return True
    for _, old, new in _changed_claims(previous, step):
        if new is None or old["kind"] != "hard" or new["verdict"] == "skipped":
            continue
        if _may_see_less(old, new, step.commit.id, kinds):
            return True
    return any(_suspected_loosenings(previous, step))


def _may_see_less(old: Claim, new: Claim, commit: str, kinds: _CommitKinds) -> bool:
    """Return whether a commit may have hidden a file from a check, or edited one that its rule rests on."""
    before, after, declaration = old["scope"], new["scope"], old["declaration"]
    if after["files"] < before["files"]:
        return True
    if any(after.get(key) != before.get(key) for key in ("unread", "unread_in_full")):
        return True
    # A new file makes up the number for one that `unless` now leaves out.
    if commit in kinds.adding_files and after != before and declaration.get("scope", {}).get("unless"):
        return True
    has_rule_files = "schema" in declaration.get("check", {}) or old["basis"] == "attested"
    return new["inputs"] != old["inputs"] and (has_rule_files or commit in kinds.editing_module_settings)


def _recorded_later(
    root: str,
    base: str,
    step: Step,
    change: RecordedChange,
    following: Sequence[CommitRuns],
    keys: Sequence[TrustedKey],
    seen: set[object],
) -> RuleEdit | None:
    """Return a loosening as a recorded edit, if a later commit of the same push added its record."""
    for later in _rest_of_push(root, step, following):
        if recorded := _record_in(later, change, root, base, step):
            seen.add(
                _loosening_key(later.runs[0], recorded)
            )  # so that it is not reported again at that commit
            return _as_edit(recorded, later, keys)._replace(commit=step.commit, recorded_in=later.commit)
    return None


def _rest_of_push(root: str, step: Step, later: Sequence[CommitRuns]) -> Iterator[Step]:
    """Yield the later commits of a step's push that edit the ledger or its approvals."""
    last = step.runs[0]
    for each in later:
        run = each.reliable[0]
        if abs(_signed_at(run) - _signed_at(step.runs[0])) > _SAME_PUSH:
            return
        span = f"{each.commit.id}^!"
        if run.record.ledger != last.record.ledger or git.run(root, "rev-list", span, "--", APPROVALS_FOLDER):
            yield step_at(each)
        last = run


def _signed_at(run: Verification) -> datetime:
    assert run.observed, "a reliable run says when it was made"
    return datetime.fromisoformat(run.timestamp or run.observed["time"])


def _record_in(
    later: Step, change: RecordedChange, root: str, base: str, step: Step
) -> RecordedChange | None:
    """Return the same loosening with its record, if a later commit adds one and loosens no further."""
    name = change["constraint"] or ""
    then, now = step.claims.get(name), later.claims.get(name)
    if then and now:
        is_same = set(_edited_keys(then, now)) <= {"revisions"} and waivers_of(then) == waivers_of(now)
        if not is_same or then["inputs"].get("baseline") != now["inputs"].get("baseline"):
            return None
    for each in _loosenings_between(root, base, None, later) or ():
        if each["recorded"] and all(each.get(k) == change.get(k) for k in ("constraint", "change", "detail")):
            return each
    return None


def _renames(before: Mapping[str, Claim], after: Mapping[str, Claim]) -> dict[str, str]:
    """Pair each new id with one that is gone and had the same check over the same scope."""
    gone = [name for name in before if name not in after]
    renamed = {}
    for name in (name for name in after if gone and name not in before):
        for former in gone:
            keys = set(_edited_keys(before[former], after[name]))
            if gate_types(after[name]) and keys <= {"rule", "controls"}:
                renamed[name] = former
                gone.remove(former)
                break
    return renamed


def _changed_claims(previous: Step, step: Step) -> Iterator[tuple[str, Claim, Claim | None]]:
    """Yield the present id, the old claim and the new claim of each constraint whose claim changed."""
    present = {former: name for name, former in step.renamed.items()}
    for former, old in previous.claims.items():
        name = present.get(former, former)
        new = step.claims.get(name)
        if new is not old:
            yield name, old, new


def _edited_keys(old: Claim, new: Claim) -> list[str]:
    """Return the keys in which two declarations differ. Waivers are left out, since they expire unedited."""
    before, after = old["declaration"], new["declaration"]
    return [key for key in sorted({*before, *after} - {"waivers"}) if before.get(key) != after.get(key)]


def _plain_edits(previous: Step, step: Step) -> Iterator[tuple[str, str, str]]:
    """Yield each edit's constraint, kind and description, whether or not it loosens."""
    for name in step.claims.keys() - previous.claims.keys() - step.renamed.keys():
        yield name, "added", "it was added"
    for name, old, new in _changed_claims(previous, step):
        if new is None:
            yield name, "removed", "it was removed"
            continue
        if name in step.renamed:
            yield name, "renamed", f"it was called `{step.renamed[name]}`"
        was_active, is_active = old["verdict"] != "inactive", new["verdict"] != "inactive"
        if is_active and not was_active:
            yield name, "made-active", "it was put in force"
        elif was_active and not is_active:
            yield name, "made-inactive", "it was taken out of force"
        if old["decision"] != new["decision"]:
            yield name, "decision-changed", f"it moved from {old['decision']} to {new['decision']}"
        if keys := _edited_keys(old, new):
            yield name, "edited", f"its `{'`, `'.join(keys)}` changed"


def _suspected_loosenings(previous: Step, step: Step) -> Iterator[RecordedChange]:
    """Yield what the claims alone cannot show to be harmless, as loosenings with no record."""
    for name, old, new in _changed_claims(previous, step):
        if old["kind"] == "hard" and old["verdict"] != "inactive":
            for change, detail in _ways_of_loosening(old, new):
                yield RecordedChange(
                    constraint=name, change=change, detail=detail, loosens=True, recorded=False
                )


def _ways_of_loosening(old: Claim, new: Claim | None) -> Iterator[tuple[str, str]]:
    if new is None:
        yield "removed", "it was removed"
    elif new["kind"] != "hard":
        yield "made-tension", "it became a tension, which can never fail"
    elif new["verdict"] == "inactive":
        yield "made-inactive", "it is no longer enforced"
    elif gate_types(old) and not gate_types(new):
        yield "check-removed", "it was left without its check"
    elif gate_types(old):
        if _edited_keys(old, new):
            yield from _weakenings(old, new)
        if any(waiver not in waivers_of(old) for waiver in waivers_of(new)):
            yield "waiver-added", "a waiver was added or edited"
        if new["inputs"].get("baseline") not in (None, old["inputs"].get("baseline")):
            yield "baseline-grown", "its baseline changed"
        if old["inputs"].get("examples") not in (None, new["inputs"].get("examples")):
            yield "example-lost", "its examples changed"


def waivers_of(claim: Claim) -> list[dict[str, Any]]:
    waivers = claim["declaration"].get("waivers")
    return [each for each in waivers if isinstance(each, dict)] if isinstance(waivers, list) else []


def _weakenings(old: Claim, new: Claim) -> Sequence[tuple[str, str]]:
    from adr_ledger.audit.replay import declared_in  # the checks are slow to load
    from adr_ledger.compare.declarations import weakenings

    try:
        return weakenings(declared_in(old), declared_in(new))
    except AdrError as error:
        return [("check-weakened", f"it was edited, and {error}")]


def _loosenings_between(
    root: str, commit: str, previous: Step | None, step: Step
) -> list[RecordedChange] | None:
    """Return what `adr validate --base` finds between a commit and a step, as of the step's run.

    Return None if a commit cannot be read, or does not hold the rules that its run was about.
    """
    from adr_ledger.compare.base import open_base
    from adr_ledger.compare.ledgers import compare

    observed = step.runs[0].observed
    assert observed, "a reliable run says when it was made"
    try:
        project = Project(root, revision_tree(root, step.commit.id), process_cache(root), observed["time"])
        base = open_base(project, commit)
        if not _has_rules_of(project, step) or (previous and not _has_rules_of(base.project, previous)):
            return None
        comparison = compare(project, base, project.context(changed=base.changed)).comparison
    except AdrError:
        return None
    return [change for change in recorded_changes(comparison) if change["loosens"]]


def _has_rules_of(project: Project, step: Step) -> bool:
    """Return whether a commit's ledger has the same constraints as its runs."""
    written = project.ledger.constraints
    if any(run.run and run.record.constraints != len(written) for run in step.runs):
        return False
    for name, claim in step.claims.items():
        declared = {key: value for key, value in claim["declaration"].items() if key != "waivers"}
        if name not in written or written[name].declaration != declared:
            return False
        if written[name].active == (claim["verdict"] == "inactive"):
            return False
    return True


def _as_edit(change: RecordedChange, step: Step, keys: Sequence[TrustedKey]) -> RuleEdit:
    grounds, observed = Grounds(change.get("reason"), change.get("owner")), step.runs[0].observed
    if observed and (approval := change.get("approval")):
        if name := proven_approver(
            approval, change["constraint"], keys, observed["time"], observed["project"]
        ):
            grounds = grounds._replace(approved_by=name)
        else:
            grounds = grounds._replace(unproven_approver=approval["approver"])
    return RuleEdit(step.commit, change["change"], change["detail"], True, change["recorded"], grounds)
