"""The findings that one file's proposed content would add. This runs before each edit of an agent's.

So it reads that file alone, and turns to the rest of the tree and to git only when it must.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.facts import FactStore
from adr_ledger.checks.registry import check_type
from adr_ledger.checks.scanner import Scanner
from adr_ledger.formats.text import decode, is_binary
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.pipeline.edit_gates import Gate, Proposal, gates_over
from adr_ledger.pipeline.examining import Prepared, examine, prepare, run_prepared
from adr_ledger.pipeline.project import Project
from adr_ledger.system.cache import Cache
from adr_ledger.system.folders import work_tree_top
from adr_ledger.tree.ignoring import would_be_listed
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.verdicts.baselines import Baseline, baseline_of, beyond
from adr_ledger.verdicts.cover import cover
from adr_ledger.verdicts.gaps import why_unevaluable


class Breach(NamedTuple):
    constraint: Constraint
    findings: Sequence[Finding]
    doubt: str | None = None  # why the check could not judge


_Compared = tuple[Constraint, Outcome, Outcome]  # before the edit, and after it


def breaches(project: Project, proposal: Proposal) -> list[Breach]:
    """Of the hard constraints. Findings that were there, or that a waiver or baseline covers, are none."""
    path, own_folders = proposal.path, project.ledger.config.own_folders
    alone, linked = gates_over(project, path)
    # What is known of every other file takes longer to load than this one takes to read.
    store = FactStore(Cache(None))
    before, after = (
        Context(
            Scanner(OverlayTree(project.tree, {path: data}), store), own_folders, project, changed=(path,)
        )
        for data in (proposal.old, proposal.new)
    )
    is_listed = cache(partial(would_be_listed, project.root))
    if needs_the_tree := bool(linked) and is_listed(path):
        project.tree.start_listing(with_edits=False)  # git works while the file itself is judged
    compared = list(_in_the_file(project, alone, proposal, before, after))
    if needs_the_tree:
        for constraint, old, new in _in_the_tree(project, linked, proposal):
            if not _only_moves_findings(proposal, old, new):
                compared.append((constraint, old, new))
    found = [_breach(project, proposal, *each) for each in compared]
    if is_binary(decode(proposal.new)) and not is_binary(decode(proposal.old or b"")):
        hidden = "a NUL would make the file binary, and its text would go unread"
        found += [
            Breach(g.constraint, (), hidden) for g in alone + linked if check_type(g.spec).reads_content
        ]
    return [breach for breach in found if (breach.findings or breach.doubt) and is_listed(path)]


def _in_the_file(
    project: Project, gates: Sequence[Gate], proposal: Proposal, before: Context, after: Context
) -> Iterator[_Compared]:
    outcomes = zip(gates, _examine_alone(gates, after, proposal.path), strict=True)
    suspect = [(gate, new) for gate, new in outcomes if new.findings or why_unevaluable(new)]
    if proposal.old is None:
        yield from ((gate.constraint, Outcome(), new) for gate, new in suspect)
        return
    if any(check_type(gate.spec).needs_base for gate, _ in suspect):
        before.changed = uncommitted(project)
    earlier = _examine_alone([gate for gate, _ in suspect], before, proposal.path)
    yield from ((gate.constraint, old, new) for (gate, new), old in zip(suspect, earlier, strict=True))


def _examine_alone(gates: Sequence[Gate], context: Context, path: str) -> list[Outcome]:
    by_scope: dict[object, Prepared] = {}  # most constraints share a few scopes
    prepared = []
    for constraint, spec, scope in gates:
        key = repr(scope) if scope.where or scope.unless else scope
        if (shared := by_scope.get(key)) is None:
            shared = by_scope[key] = prepare(constraint, spec, scope, context, [path])
        prepared.append(Prepared(Job(constraint, spec, shared.job.paths), *shared[1:]))
    context.scanner.prefetch(r for each in prepared for r in check_type(each.job.spec).plan(each.job))
    return [run_prepared(each, context) for each in prepared]


def _in_the_tree(project: Project, gates: Sequence[Gate], proposal: Proposal) -> list[_Compared]:
    before, was_cold = project.context(), not project.store.facts
    after = before.over(OverlayTree(project.tree, {proposal.path: proposal.new}))
    outcomes = [(gate, examine(*gate, after)) for gate in gates]
    compared = [
        (gate.constraint, examine(*gate, before), new)
        for gate, new in outcomes
        if why_unevaluable(new) or _has_live_findings(project, gate.constraint, new)
    ]
    if was_cold:  # otherwise the few files that changed are quicker to read again than all is to write
        project.store.save()
    return compared


def _only_moves_findings(proposal: Proposal, old: Outcome, new: Outcome) -> bool:
    """Return whether the edit only deletes text, and leaves no more findings than there were.

    Taking one import out of a cycle can make another import the one to cut, which is no new fault.
    """
    if proposal.old is None or why_unevaluable(new) or len(new.findings) > len(old.findings):
        return False
    old_words = iter(re.findall(r"\w+", decode(proposal.old)))
    # Each `in` advances the iterator, so this asks whether the words that are left keep their order.
    return all(word in old_words for word in re.findall(r"\w+", decode(proposal.new)))


def _has_live_findings(project: Project, constraint: Constraint, outcome: Outcome) -> bool:
    covered = cover(constraint, outcome, project.baseline(constraint.id), project.today)
    return not all(finding.covered for finding in covered.findings)


def _breach(
    project: Project, proposal: Proposal, constraint: Constraint, old: Outcome, new: Outcome
) -> Breach:
    added = beyond(new.findings, known := baseline_of(old.findings))
    if added:
        unwaived = [f for f in cover(constraint, new, Baseline(), project.today).findings if not f.covered]
        added = beyond(_old_lines_first(unwaived, proposal), known | project.baseline(constraint.id))
    # What could not be read before is no news; this file becoming so is.
    unread_before = {entry.path for entry in old.evidence.unreadable}
    unread = tuple(entry for entry in new.evidence.unread if entry.path not in unread_before)
    doubt = why_unevaluable(new._replace(evidence=new.evidence._replace(unread=unread)))
    return Breach(constraint, sorted(added, key=lambda finding: (finding.path, finding.line or 0)), doubt)


def _old_lines_first(findings: list[Finding], proposal: Proposal) -> list[Finding]:
    """Of several equal matches, the one to blame is on a line that the edit wrote."""
    old, new = set(decode(proposal.old or b"").split("\n")), decode(proposal.new).split("\n")
    written = {number for number, line in enumerate(new, 1) if line not in old}
    return sorted(findings, key=lambda finding: finding.path == proposal.path and finding.line in written)


def uncommitted(project: Project) -> tuple[str, ...]:
    from adr_ledger.pipeline.git_history import uncommitted_changes

    return uncommitted_changes(project) if work_tree_top(project.root) else ()
