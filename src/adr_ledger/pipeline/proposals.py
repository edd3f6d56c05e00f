"""The findings that one file's proposed content would add. This runs before each edit of an agent's."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.facts import FactStore
from adr_ledger.checks.registry import check_type
from adr_ledger.checks.scanner import Scanner
from adr_ledger.formats.text import decode, is_binary
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.pipeline.edit_gates import EditGate, Proposal, gates_over
from adr_ledger.pipeline.examining import Prepared, examine, prepare, run_prepared
from adr_ledger.pipeline.project import Project
from adr_ledger.system.cache import Cache
from adr_ledger.system.folders import work_tree_top
from adr_ledger.tree.ignoring import would_be_listed
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.verdicts.baselines import Baseline, baseline_of, not_in_baseline
from adr_ledger.verdicts.cover import apply_exceptions
from adr_ledger.verdicts.gaps import why_unevaluable


class Breach(NamedTuple):
    """The findings that an edit would add to one constraint."""

    constraint: Constraint
    findings: Sequence[Finding]
    doubt: str | None = None  # why the check could not judge


def breaches(project: Project, proposal: Proposal) -> list[Breach]:
    """Return the hard constraints that an edit would break, or whose checks cannot judge it.

    Findings that were there before, or that a waiver or a baseline covers, break nothing.
    """
    file_gates, tree_gates = gates_over(project, proposal.path)
    if tree_gates:
        project.tree.start_listing(with_edits=False)  # git works while the file itself is judged
        was_cold = not project.store.facts
        found = list(_breaches_in_file(project, file_gates, proposal, project.store))
        found += _breaches_in_tree(project, tree_gates, proposal)
        if was_cold:  # otherwise the few files that changed are quicker to read again than all is to write
            project.store.save()
    else:
        # The cache of every other file takes longer to load than this one file takes to read.
        found = list(_breaches_in_file(project, file_gates, proposal, FactStore(Cache(None))))
    if is_binary(decode(proposal.new)) and not is_binary(decode(proposal.old or b"")):
        doubt = "a NUL would make the file binary, and its text would go unread"
        for gate in file_gates + tree_gates:
            if check_type(gate.spec).reads_content:
                found.append(Breach(gate.constraint, (), doubt))
    found = [breach for breach in found if breach.findings or breach.doubt]
    # No run sees a file that git ignores. Asking starts git, so it waits until the answer matters.
    if found and not would_be_listed(project.root, proposal.path):
        return []
    return found


def _breaches_in_file(
    project: Project, gates: Sequence[EditGate], proposal: Proposal, store: FactStore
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
    context.scanner.prefetch(r for each in prepared for r in check_type(each.job.spec).plan(each.job))
    return [run_prepared(each, context) for each in prepared]


def _breaches_in_tree(project: Project, gates: Sequence[EditGate], proposal: Proposal) -> Iterator[Breach]:
    """Run the checks on the whole tree with the edit, and those that fail on the tree without it too."""
    before = project.context()
    after = before.over(OverlayTree(project.tree, {proposal.path: proposal.new}))
    for gate in gates:
        new = examine(*gate, after)
        covered = apply_exceptions(gate.constraint, new, project.baseline(gate.constraint.id), project.today)
        if all(finding.covered for finding in covered.findings) and not why_unevaluable(new):
            continue
        old = examine(*gate, before)
        breach = _compare_outcomes(project, proposal, gate.constraint, old, new)
        # Taking one import out of a cycle can make another import the one to cut, which is no new fault.
        if breach.findings and len(new.findings) <= len(old.findings) and _only_deletes(proposal):
            breach = breach._replace(findings=())
        yield breach


def _only_deletes(proposal: Proposal) -> bool:
    """Return whether the new content has only words of the old, in their old order."""
    if proposal.old is None:
        return False
    old_words = iter(re.findall(r"\w+", decode(proposal.old)))
    # Each `in` consumes the iterator up to the word that it finds.
    return all(word in old_words for word in re.findall(r"\w+", decode(proposal.new)))


def _compare_outcomes(
    project: Project, proposal: Proposal, constraint: Constraint, old: Outcome, new: Outcome
) -> Breach:
    """Return what the new outcome has beyond the old one, its waivers and its baseline."""
    known = baseline_of(old.findings)
    added = not_in_baseline(new.findings, known)
    if added:
        unwaived = [
            f for f in apply_exceptions(constraint, new, Baseline(), project.today).findings if not f.covered
        ]
        added = not_in_baseline(_old_lines_first(unwaived, proposal), known | project.baseline(constraint.id))
    # A file that could not be read before is not the edit's doing.
    unread_before = {entry.path for entry in old.evidence.unreadable}
    unread = tuple(entry for entry in new.evidence.unread if entry.path not in unread_before)
    doubt = why_unevaluable(new._replace(evidence=new.evidence._replace(unread=unread)))
    return Breach(constraint, sorted(added, key=lambda finding: (finding.path, finding.line or 0)), doubt)


def _old_lines_first(findings: list[Finding], proposal: Proposal) -> list[Finding]:
    """Put the findings on lines that the edit wrote last, so that of equal matches they get the blame."""
    old_lines = set(decode(proposal.old or b"").split("\n"))
    new_lines = decode(proposal.new).split("\n")
    written = {number for number, line in enumerate(new_lines, 1) if line not in old_lines}
    return sorted(findings, key=lambda finding: finding.path == proposal.path and finding.line in written)


def uncommitted_paths(project: Project) -> tuple[str, ...]:
    """Return the paths that differ from the last commit. Outside git there are none."""
    from adr_ledger.pipeline.git_history import uncommitted_changes

    return uncommitted_changes(project) if work_tree_top(project.root) else ()
