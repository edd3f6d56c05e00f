"""What the hook says to an agent. Lists are cut short, since they use up its context."""

from collections.abc import Iterator, Sequence

from adr_ledger.formats.text import clipped, counted, one_line, printable
from adr_ledger.model.ledger import Constraint, Decision, Ledger, starters_last
from adr_ledger.model.outcome import Finding
from adr_ledger.reports.phrases import place
from adr_ledger.run.project import Project

_MAX_CONSTRAINTS = 8
_MAX_DECISIONS = 12
_MAX_FINDINGS = 5
_MAX_REASON = 160
_MAX_SENTENCE = 400

Violations = Sequence[tuple[Constraint, Sequence[Finding]]]


def denial_message(ledger: Ledger, broken: Violations) -> str:
    """Return why an edit was denied, and how to put it right."""
    return "\n".join(
        [
            f"This edit would break {counted(len(broken), 'hard constraint')}, so it was not made.",
            *_details(ledger, broken),
            "Change the edit so that it keeps the rule. If the rule is wrong here, tell the person.",
        ]
    )


def unfinished_message(ledger: Ledger, broken: Violations) -> str:
    """Return why the agent may not stop yet."""
    return "\n".join(
        [
            f"The work in this conversation leaves {counted(len(broken), 'hard constraint')} broken.",
            *_details(ledger, broken),
            "Make the smallest fix, then run `adr-ledger validate --only ID` for that constraint. "
            "If a finding is not from your work, or the rule is wrong here, tell the person.",
        ]
    )


def drift_message(ledger: Ledger, drifted: Violations) -> str:
    """Return what an agent is told, once, about the tensions that its work has drifted."""
    return "\n".join(
        [
            f"The work in this conversation has drifted {counted(len(drifted), 'tension')}.",
            *_details(ledger, drifted),
            "A tension fails nothing. Undo the drift if it was not meant, or tell the person, and stop.",
        ]
    )


def briefing_message(project: Project, agent: str, broken: Violations) -> str:
    """Return what an agent is told at the start: how rules are kept, its grant, and what is broken."""
    ledger = project.ledger
    kinds = [constraint.kind for constraint in ledger.constraints.values() if constraint.active]
    if not kinds:
        opening = "adr-ledger found no active constraint in this project, so it will check nothing."
        return "\n".join([opening, *_scoped_decisions(project)])
    hard = counted(kinds.count("hard"), "hard constraint")
    tensions = counted(kinds.count("tension"), "tension")
    lines = [
        f"adr-ledger keeps this project true to its architecture decisions, with {hard} and {tensions}.",
        "Before you write a file, run `adr-ledger for PATH` to see its rules. An edit that breaks a hard "
        "constraint is denied, and new violations must be fixed before you stop.",
        f"The ledger ({', '.join(ledger.config.own_folders)}) is changed only with a person's agreement.",
    ]
    if ledger.config.agents is not None:
        grant = ledger.config.agents.get(agent)
        granted = grant._asdict() if grant else {}
        parts = [f"{verb} {', '.join(paths)}" for verb, paths in granted.items() if paths]
        lines.append(f"Your grant as `{agent}`: {'; '.join(parts) or 'nothing'}. Other paths are denied.")
    lines += _scoped_decisions(project)
    if broken:
        lines.append("Already broken; you need not fix what you did not cause:")
        lines += [
            f"- {constraint.id}: {counted(len(findings), 'finding')}, the first at {_located(findings[0])}"
            for constraint, findings in broken[:_MAX_CONSTRAINTS]
        ]
        lines += _left_out_line(len(broken) - _MAX_CONSTRAINTS, "constraint", "")
    return "\n".join(lines)


def _scoped_decisions(project: Project) -> Iterator[str]:
    """Yield the decisions that state a scope, first those that no check will hold the agent to."""
    ledger = project.ledger
    gated = {constraint.decision for constraint in ledger.constraints.values() if constraint.gates}
    decisions = starters_last(sorted(ledger.accepted, key=lambda decision: decision.id in gated))
    scoped = [(decision, decision.scope) for decision in decisions if decision.scope]
    if scoped:
        yield "Read a decision before you change the paths that it governs:"
    for decision, scope in scoped[:_MAX_DECISIONS]:
        paths = ", ".join(scope.include)
        if scope.exclude:
            paths += f", except {', '.join(scope.exclude)}"
        yield f"- {decision.id} {shortened(decision.title)} ({shortened(paths)})"
        if reason := reason_for(project, decision):
            yield f"  why: {clipped(one_line(reason), _MAX_REASON)}"
        yield f"  read: {decision.document or decision.path}"
    yield from _left_out_line(len(scoped) - _MAX_DECISIONS, "decision", "")


def reason_for(project: Project, decision: Decision) -> str | None:
    """Return why a decision was made, as the ledger or else its document says."""
    if decision.reason or not decision.document or decision.document not in project.tree:
        return decision.reason
    from adr_ledger.formats.prose import stated_reason  # the edit hook never needs it

    return stated_reason(project.tree.text_or_none(decision.document) or "")


def shortened(text: str) -> str:
    """Return the text on one line, and cut if it is long."""
    text = one_line(text)
    return text if len(text) <= _MAX_SENTENCE else text[: _MAX_SENTENCE - 3].rstrip() + "..."


def _details(ledger: Ledger, broken: Violations) -> Iterator[str]:
    """Yield each constraint's rule, first findings, fix and decision."""
    for constraint, findings in broken[:_MAX_CONSTRAINTS]:
        yield f"- {constraint.id}: {shortened(constraint.rule)}"
        yield from (f"  {_located(finding)}" for finding in findings[:_MAX_FINDINGS])
        yield from _left_out_line(len(findings) - _MAX_FINDINGS, "finding", "  ")
        if constraint.fix:
            yield f"  fix: {shortened(constraint.fix)}"
        yield f"  decision: {constraint.decision} {shortened(ledger.decisions[constraint.decision].title)}"
    yield from _left_out_line(len(broken) - _MAX_CONSTRAINTS, "constraint", "")


def _located(finding: Finding) -> str:
    return f"{printable(place(finding))}: {shortened(finding.message)}"


def _left_out_line(left: int, noun: str, indent: str) -> list[str]:
    return [f"{indent}... and {counted(left, f'more {noun}')}"] if left > 0 else []
