"""Judges a proposed edit, for the hook and for the MCP server, with the code that `adr validate` uses."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from adr_ledger.agents import grants
from adr_ledger.agents.edit_tools import ApplyEdit, FileEdit
from adr_ledger.agents.grants import Objection
from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import decode, is_binary
from adr_ledger.ledger.load import load_config
from adr_ledger.model.errors import AdrError, PastLimit
from adr_ledger.model.ledger import CONFIG_PATHS, Constraint, Scope, Spec
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.folders import find_root, git_folder_of, path_below, work_tree_top
from adr_ledger.repo.tree import MAX_FILE_BYTES, OverlayTree, Unreadable, covers
from adr_ledger.repo.work_tree import would_be_listed
from adr_ledger.run.baselines import Baseline, baseline_of, known_findings, not_in_baseline
from adr_ledger.run.execution import Prepared, examine, prepare, run_prepared
from adr_ledger.run.project import Project, open_project
from adr_ledger.run.verdicts import apply_exceptions, why_unevaluable
from adr_ledger.source.scanner import FactStore, Scanner


def roots_governing(folder: str, home: str) -> list[str]:
    """Return the roots whose rules hold in a folder: the nearest, and `home` if the folder is in it."""
    folder = os.path.realpath(folder)
    nearest = find_root(start=folder)
    roots = [nearest] if has_ledger(nearest) else []
    # A linked work tree below the project's root is another copy of the project, with its own ledger.
    is_copy = roots and work_tree_top(home) != work_tree_top(folder) and _is_in_linked_work_tree(folder)
    if not is_copy and home not in roots and path_below(home, folder) is not None:
        roots.append(home)
    return roots


def names_of_file(file: str) -> list[str]:
    """Return where a write to this path lands, and then the other names that the file goes by."""
    plain = os.path.normpath(file)  # a tool may fold `..` away before the disk follows any link
    folder, name = os.path.split(plain)
    names = [os.path.realpath(plain), os.path.realpath(file), os.path.join(os.path.realpath(folder), name)]
    return list(dict.fromkeys(map(_spelled_as_on_disk, dict.fromkeys([*names, plain]))))


def _spelled_as_on_disk(path: str) -> str:
    """Return a full path with each existing name as it is stored, for a disk that ignores letter case."""
    folder, name = os.path.split(path)
    if not name:
        return path
    folder = _spelled_as_on_disk(folder)
    # Where case matters, the name in the opposite case is not there, and no folder has to be listed.
    if name.swapcase() != name and os.path.lexists(os.path.join(folder, name.swapcase())):
        with suppress(OSError):
            stored = os.listdir(folder)
            if name not in stored and os.path.lexists(os.path.join(folder, name)):
                name = next((each for each in stored if each.casefold() == name.casefold()), name)
    return os.path.join(folder, name)


def _is_in_linked_work_tree(folder: str) -> bool:
    git_folder = git_folder_of(folder)
    return git_folder is not None and os.path.exists(os.path.join(git_folder, "commondir"))


def has_ledger(root: str) -> bool:
    """Return whether a folder has a config, or both of the ledger's usual folders."""

    def has(name: str) -> bool:
        return os.path.exists(os.path.join(root, name))

    return any(map(has, CONFIG_PATHS)) or (has("decisions") and has("constraints"))


class ProposedEdit(NamedTuple):
    """An edit to one file that has not been made yet."""

    path: str
    old: bytes | None  # None for a new file
    new: bytes
    whole_change: Mapping[str, bytes | None] = {}  # every file of the patch that this is a part of


class EditGate(NamedTuple):
    """The part of a constraint's check that a single edit must meet, and the scope that it runs over."""

    constraint: Constraint
    spec: Spec
    scope: Scope


def gates_over(project: Project, path: str) -> tuple[list[EditGate], list[EditGate]]:
    """Return the gates that judge an edit to this file from the file alone, and those that need the tree."""

    @cache  # most constraints share a few scopes
    def is_covered(include: tuple[str, ...], exclude: tuple[str, ...]) -> bool:
        return covers(Scope(include, exclude), path, project.ledger.config.own_folders)

    of_file, of_tree = [], []
    for constraint in project.ledger.constraints.values():
        if not constraint.active or not constraint.check:
            continue
        ((whole, scope),) = constraint.gates
        check = check_type(whole)
        spec = check.for_one_edit(whole)
        if spec is None:
            continue
        reach = check.reach_of_edit(spec, path, in_scope=is_covered(scope.include, scope.exclude))
        if reach == "file":
            of_file.append(EditGate(constraint, spec, scope))
        elif reach == "tree":
            of_tree.append(EditGate(constraint, spec, scope))
    return of_file, of_tree


class Breach(NamedTuple):
    """The findings that an edit would add to one constraint."""

    constraint: Constraint
    findings: Sequence[Finding]
    why_unjudged: str | None = None


def breaches(project: Project, proposal: ProposedEdit) -> list[Breach]:
    """Return the hard constraints that an edit would break, or whose checks cannot judge it.

    Findings that were there before, or that a waiver or a baseline covers, break nothing.
    """
    file_gates, tree_gates = gates_over(project, proposal.path)
    if tree_gates:
        project.tree.start_listing(with_edits=False)  # git works while the file itself is judged
        was_cold = not project.store.facts
        found = list(_breaches_in_file(project, file_gates, proposal, project.store))
        found += _breaches_in_tree(project, tree_gates, proposal)
        if was_cold:  # else proposals that are never written would pile up, and slow each later call
            project.store.save()
        project.store.save_results()
    else:
        # The cache of every other file takes longer to load than this one file takes to read.
        found = list(_breaches_in_file(project, file_gates, proposal, FactStore(Cache(None))))
    if is_binary(decode(proposal.new)) and not is_binary(decode(proposal.old or b"")):
        why_unjudged = "a NUL would make the file binary, and its text would go unread"
        for gate in file_gates + tree_gates:
            if check_type(gate.spec).reads_content:
                found.append(Breach(gate.constraint, (), why_unjudged))
    found = [breach for breach in found if breach.findings or breach.why_unjudged]
    # No run sees a file that git ignores. Asking starts git, so it waits until the answer matters.
    if found and not would_be_listed(project.root, proposal.path):
        return []
    return found


def _breaches_in_file(
    project: Project, gates: Sequence[EditGate], proposal: ProposedEdit, store: FactStore
) -> Iterator[Breach]:
    """Run the checks on the edited file alone, and those that find something on its old content too."""
    path = proposal.path

    def context_with(content: bytes, changed: tuple[str, ...]) -> Context:
        scanner = Scanner(OverlayTree(project.tree, {path: content}), store)
        return Context(scanner, project.ledger.config.own_folders, project, changed=changed)

    after = _examine_file(gates, context_with(proposal.new, (path,)), path)
    failing = [index for index, new in enumerate(after) if new.findings or why_unevaluable(new)]
    failing_gates = [gates[index] for index in failing]
    if proposal.old is None:
        before = [Outcome() for _ in failing]
    else:
        needs_base = any(check_type(gate.spec).needs_base for gate in failing_gates)
        changed = uncommitted_paths(project) if needs_base else (path,)
        before = _examine_file(failing_gates, context_with(proposal.old, changed), path)
    for index, old in zip(failing, before, strict=True):
        yield _compare_outcomes(project, proposal, gates[index].constraint, old, after[index])


def _examine_file(gates: Sequence[EditGate], context: Context, path: str) -> list[Outcome]:
    """Return each gate's outcome over one file, which is scanned once for all of them."""
    by_scope: dict[object, Prepared] = {}  # most constraints share a few scopes
    prepared = []
    for constraint, spec, scope in gates:
        key = repr(scope) if scope.where or scope.unless else scope  # a condition cannot be hashed
        if key not in by_scope:
            by_scope[key] = prepare(constraint, spec, scope, context, [path])
        shared = by_scope[key]
        prepared.append(shared._replace(job=Job(constraint, spec, shared.job.paths)))
    context.scanner.prefetch(r for each in prepared for r in each.requests())
    return [run_prepared(each, context) for each in prepared]


def _breaches_in_tree(
    project: Project, gates: Sequence[EditGate], proposal: ProposedEdit
) -> Iterator[Breach]:
    """Run the checks on the whole tree with the edit, and those that fail on the tree without it too."""
    before = project.context()
    edits = {**proposal.whole_change, proposal.path: proposal.new}
    after = before.over(OverlayTree(project.tree, edits))
    gates = [gate for gate in gates if _adds_to_share(gate, proposal, before, after)]
    outcomes = [examine(*gate, after) for gate in gates]
    if proposal.old is not None and len(edits) == 1:
        before.take_over(after, [proposal.path])
    for gate, new in zip(gates, outcomes, strict=True):
        covered = apply_exceptions(gate.constraint, new, project.baseline(gate.constraint.id), project.today)
        if all(finding.covered for finding in covered.findings) and not why_unevaluable(new):
            continue
        old = examine(*gate, before)
        breach = _compare_outcomes(project, proposal, gate.constraint, old, new)
        # Taking one import out of a cycle can make another import the one to cut, which is no new fault.
        if breach.findings and len(new.findings) <= len(old.findings) and _only_deletes(proposal):
            breach = breach._replace(findings=())
        yield breach


def _adds_to_share(gate: EditGate, proposal: ProposedEdit, before: Context, after: Context) -> bool:
    """Return whether the edit may bring a new finding, so that the check must run on the whole tree."""

    def share_in(context: Context) -> Outcome | None:
        job = prepare(*gate, context).job
        try:
            return check_type(gate.spec).share_of_file(job, context, proposal.path)
        except PastLimit as error:
            return context.give_up(job, error)

    # With a condition or units, the edit can bring other files into the scope.
    new = None if gate.scope.where or gate.scope.unless or gate.scope.per else share_in(after)
    if new is None or new.failure:
        return True
    if not new.findings and not new.evidence.unreadable:
        return False
    old = None if proposal.old is None else share_in(before)
    if old is None or not set(new.evidence.unreadable) <= set(old.evidence.unreadable):
        return True
    return bool(not_in_baseline(new.findings, baseline_of(old.findings)))


def _only_deletes(proposal: ProposedEdit) -> bool:
    """Return whether the new content has only words of the old, in their old order."""
    if proposal.old is None:
        return False
    old_words = iter(re.findall(r"\w+", decode(proposal.old)))
    # Each `in` consumes the iterator up to the word that it finds.
    return all(word in old_words for word in re.findall(r"\w+", decode(proposal.new)))


def _compare_outcomes(
    project: Project, proposal: ProposedEdit, constraint: Constraint, old: Outcome, new: Outcome
) -> Breach:
    """Return what the new outcome has beyond the old one, its waivers and its baseline."""
    added = not_in_baseline(new.findings, baseline_of(old.findings))
    if added:
        baseline = project.baseline(constraint.id)
        with_waivers = apply_exceptions(constraint, new, Baseline(), project.today)
        unwaived = [finding for finding in with_waivers.findings if not finding.covered]
        counted_before = known_findings(not_in_baseline(old.findings, baseline))
        added = not_in_baseline(_old_lines_first(unwaived, proposal), baseline + counted_before)
    # A file that could not be read before is not the edit's doing.
    unread_before = {entry.path for entry in old.evidence.unreadable}
    unread = tuple(entry for entry in new.evidence.unread if entry.path not in unread_before)
    why_unjudged = why_unevaluable(new._replace(evidence=new.evidence._replace(unread=unread)))
    return Breach(
        constraint, sorted(added, key=lambda finding: (finding.path, finding.line or 0)), why_unjudged
    )


def _old_lines_first(findings: list[Finding], proposal: ProposedEdit) -> list[Finding]:
    """Sort the findings on edited lines last, so that among equal matches those are the new ones."""
    old_lines = set(decode(proposal.old or b"").split("\n"))
    new_lines = decode(proposal.new).split("\n")
    written = {number for number, line in enumerate(new_lines, 1) if line not in old_lines}
    return sorted(findings, key=lambda finding: finding.path == proposal.path and finding.line in written)


def uncommitted_paths(project: Project) -> tuple[str, ...]:
    """Return the paths that differ from the last commit. Outside git there are none."""
    from adr_ledger.run.git_state import uncommitted_changes

    return uncommitted_changes(project) if work_tree_top(project.root) else ()


class EditJudgement(NamedTuple):
    """One project's judgement of an edit, under one of the file's names."""

    project: Project
    path: str
    objections: Sequence[Objection]  # apart from the breaches
    breaches: Sequence[Breach] = ()  # only those with findings
    content: bytes | None = None  # what the file would hold, if its content was judged


def judge_edits(
    edits: Sequence[FileEdit], home: str, agent: str
) -> tuple[Objection | None, list[EditJudgement]]:
    """Return the objection to one tool call's edits, if any, and each project's judgement of each file."""
    judgements = []
    to_settings = []
    for file, apply, whole_change in edits:
        names = names_of_file(file)
        to_settings.append(grants.settings_objection(names, home))
        for name in names:
            for root in roots_governing(os.path.dirname(name), home):
                if path := path_below(root, name):
                    judgements.append(_judge_in_project(open_project(root), agent, path, apply, whole_change))
    judgements = list(_without_repeats(judgements))
    objections = [objection for judgement in judgements for objection in judgement.objections]
    return _strongest([*objections, *_denials(judgements), *to_settings]), judgements


def _without_repeats(judgements: Sequence[EditJudgement]) -> Iterator[EditJudgement]:
    """Leave each finding in one judgement. A check of the whole tree finds it for every file of a patch."""
    seen: set[tuple[str, str, Finding]] = set()
    for judgement in judgements:
        root, kept = judgement.project.root, []
        for breach in judgement.breaches:
            if fresh := [f for f in breach.findings if (root, breach.constraint.id, f) not in seen]:
                seen.update((root, breach.constraint.id, f) for f in fresh)
                kept.append(breach._replace(findings=fresh))
        yield judgement._replace(breaches=kept)


def _denials(judgements: Sequence[EditJudgement]) -> Iterator[Objection]:
    """Yield one denial for each project whose constraints would break, over all the edited files."""
    projects = {each.project.root: each.project for each in judgements if each.breaches}
    for root, project in projects.items():
        from adr_ledger.agents.messages import denial_message

        findings: dict[str, list[Finding]] = {}
        for judgement in judgements:
            if judgement.project.root == root:
                for breach in judgement.breaches:
                    findings.setdefault(breach.constraint.id, []).extend(breach.findings)
        violations = [(project.ledger.constraints[name], found) for name, found in findings.items()]
        yield Objection("deny", denial_message(project.ledger, violations))


def _strongest(objections: Iterable[Objection | None]) -> Objection | None:
    """Join the denials into one objection or, if there is none, the questions."""
    raised = list(dict.fromkeys(filter(None, objections)))
    for permission in grants.PERMISSIONS:
        if reasons := [each.reason for each in raised if each.permission == permission]:
            return Objection(permission, "\n".join(reasons))
    return None


def _judge_in_project(
    project: Project, agent: str, path: str, apply: ApplyEdit, whole_change: Mapping[str, bytes | None]
) -> EditJudgement:
    """Judge the path and then the content. An error adds an objection, so that it weakens no other."""
    file = os.path.normpath(os.path.join(project.root, path))
    objections: list[Objection] = []
    try:
        config = load_config(project.tree, project.cache)
        by_path = grants.grant_objection(config, agent, path), grants.ledger_objection(config, path)
        objections += filter(None, by_path)
        is_denied = any(each.permission == "deny" for each in objections)
        # Through a link, the content is judged under the name of the file that it lands in.
        if not is_denied and os.path.realpath(file) == file:
            old = project.tree.read(path) if os.path.lexists(file) else None
            if (new := apply(old)) is not None:  # what a deletion breaks is found at stop
                proposal = ProposedEdit(path, old, new, _within(project.root, whole_change))
                return _judge_content(project, proposal, objections)
    except Unreadable as error:
        objections.append(grants.cannot_judge(f"{path} cannot be read ({error.cause})"))
    except AdrError as error:
        objections.append(grants.cannot_judge(str(error)))
    return EditJudgement(project, path, objections)


def _within(root: str, files: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    """Return those of a patch's files that are in a project, keyed by their paths from its root."""
    by_path = {path_below(root, os.path.realpath(file)): content for file, content in files.items()}
    return {path: content for path, content in by_path.items() if path}


def _judge_content(project: Project, proposal: ProposedEdit, by_path: Sequence[Objection]) -> EditJudgement:
    if len(proposal.new) > MAX_FILE_BYTES:
        raise AdrError(f"{proposal.path} would be over {MAX_FILE_BYTES:,} bytes, more than a check reads")
    objections = list(by_path)
    found = breaches(project, proposal)
    broken = [breach for breach in found if breach.findings]
    if unjudged := [breach for breach in found if breach.why_unjudged]:
        objections.append(grants.cannot_judge(f"for {unjudged[0].constraint.id}, {unjudged[0].why_unjudged}"))
    return EditJudgement(project, proposal.path, objections, broken, proposal.new)
