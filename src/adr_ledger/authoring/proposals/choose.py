"""Choosing the proposals: the best candidates of each kind that pass today and catch their bad example."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from adr_ledger.authoring.editing import SCHEMAS_FOLDER, editor_header, path_exists, project_with_edits, slug
from adr_ledger.authoring.importers.merge import take_free_id
from adr_ledger.authoring.proposals.candidates import Candidate, ProductCode, ProposalKind, Wording
from adr_ledger.authoring.proposals.libraries import confined_libraries
from adr_ledger.authoring.proposals.naming import naming_by_supertype
from adr_ledger.authoring.proposals.structure import structure_of
from adr_ledger.authoring.survey import is_enough, non_product_glob
from adr_ledger.checks.base import Context
from adr_ledger.formats.text import printable
from adr_ledger.ledger.writer import block_yaml, inline_yaml
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.ledger import EVERYTHING, Constraint
from adr_ledger.query.module_graphs import module_graphs
from adr_ledger.run.baselines import Baseline
from adr_ledger.run.execution import expansion_of, judge_all
from adr_ledger.run.project import Project
from adr_ledger.source.scanner import Progress

_DECISION_ID = "architecture"
_MAX_PROPOSALS: dict[ProposalKind, int] = {
    "layers": 2,
    "independent": 2,
    "no-cycles": 1,
    "confined": 2,
    "naming": 2,
}
_TRIALS_FOR_EACH = 3  # candidates, for each proposal that a kind may have


class Proposal(NamedTuple):
    """A constraint that holds today."""

    id: str
    rule: str
    evidence: str
    bad: dict[str, str]
    yaml: str


class Proposals(NamedTuple):
    """The proposals, with the strongest evidence first, and the new files that hold them."""

    decision: str
    found: Sequence[Proposal]
    files: dict[str, bytes]


def propose(project: Project, progress: Progress | None = None) -> Proposals:
    """Return the architecture that holds today and that the ledger does not state yet. Nothing is written."""
    ledger = project.ledger
    folders = ledger.config.decisions[0], ledger.config.constraints[0]
    taken = {name.casefold() for name in ledger.decisions}
    decision = take_free_id([_DECISION_ID], taken)
    while any(path_exists(project, f"{folder}/{decision}.yaml") for folder in folders):
        decision = take_free_id([_DECISION_ID], taken)

    context = project.context(progress=progress)
    stated = {_subject_key(each.check) for each in ledger.constraints.values() if each.check}
    ids = {name.casefold() for name in ledger.constraints}
    tried, kept = Counter[ProposalKind](), Counter[ProposalKind]()
    found = []
    for candidate in sorted(_candidates(context), key=lambda each: (-each.weight, each.kind, each.subject)):
        kind = candidate.kind
        if kept[kind] == _MAX_PROPOSALS[kind] or tried[kind] == _TRIALS_FOR_EACH * _MAX_PROPOSALS[kind]:
            continue
        tried[kind] += 1
        segments = [each for each in re.split(r"[./:]", candidate.subject) if each != "src"]
        choices = [f"{kind}-{slug(' '.join(segments[-count:]))}".rstrip("-") for count in (1, 2)]
        name = take_free_id(choices, set(ids))
        for wording in candidate.wordings:
            proposal = _proposal(name, decision, candidate, wording)
            trial = project_with_edits(project, _files(project, decision, [proposal], "accepted"))
            try:
                constraint = trial.ledger.constraints[name]
            except LedgerError:  # Some files have names that no rule can hold.
                continue
            # What the ledger states already keeps its place, so that a second run proposes nothing weaker.
            is_stated = _subject_key(constraint.gate.spec) in stated
            if is_stated or _passes(constraint, context, project.today):
                kept[kind] += 1
                ids.add(name.casefold())
                if not is_stated:
                    found.append(proposal)
                break
    project.store.save()
    return Proposals(decision, found, _files(project, decision, found, "proposed") if found else {})


def _passes(constraint: Constraint, context: Context, today: str) -> bool:
    return judge_all([constraint], context, today, lambda _: Baseline())[constraint.id].verdict == "passed"


def _candidates(context: Context) -> Iterator[Candidate]:
    paths = expansion_of(EVERYTHING, context).paths
    non_product = [path for path in paths if non_product_glob(path)]
    graphs = module_graphs(context, paths=sorted(set(paths).difference(non_product)))
    total = sum(len(graph.modules) for graph in graphs)
    for graph in graphs:
        # A script with no extension is no module, and no glob for a language would match it.
        modules = {
            path: name for path, name in graph.modules.items() if name and "." in path.rpartition("/")[2]
        }
        if modules and is_enough(len(modules), total):
            imports = [each for each in graph.imports if each.path in modules]
            code = ProductCode(graph._replace(modules=modules, imports=imports), non_product)
            yield from structure_of(code)
            yield from confined_libraries(code)
            yield from naming_by_supertype(code, context)


def _subject_key(check: Any) -> str:
    """Return what a check is about, so that a proposal which was edited is still known as made."""
    keys = ("type", "within", "among", "forbid", "that")
    return json.dumps([check.get(key) for key in keys], sort_keys=True)


def _proposal(name: str, decision: str, candidate: Candidate, wording: Wording) -> Proposal:
    scope = candidate.scope if candidate.scope["exclude"] else candidate.scope["include"][0]
    check = {key: value for key, value in wording.check.items() if value != ""}
    values = {
        "id": name,
        "decision": decision,
        "kind": "hard",
        "rule": wording.rule,
        "scope": scope,
        "check": check,
    }
    yaml = f"# When proposed: {printable(candidate.evidence)}.\n{block_yaml(values)}"
    yaml += f"examples:\n  bad: {inline_yaml(candidate.bad)}\n"
    return Proposal(name, wording.rule, candidate.evidence, candidate.bad, yaml)


def _files(project: Project, decision: str, proposals: Sequence[Proposal], status: str) -> dict[str, bytes]:
    config = project.ledger.config
    values = {
        "id": decision,
        "title": "Keep the architecture that the code has today",
        "status": status,
        "date": project.today,
        "context": "These rules were found in the code. Delete those that hold only by chance.",
    }
    texts = {
        "decision": (config.decisions[0], block_yaml(values)),
        "constraint": (config.constraints[0], "---\n".join(each.yaml for each in proposals)),
    }
    files = {}
    for schema, (folder, text) in texts.items():
        path = f"{folder}/{decision}.yaml"
        header = editor_header(schema, path) if project.tree.stored_under(SCHEMAS_FOLDER) else ""
        files[path] = (header + text).encode()
    return files
