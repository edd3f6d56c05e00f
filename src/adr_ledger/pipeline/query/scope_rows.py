"""The rows behind the `scopes` view, which are far fewer than one for each file in each scope."""

from collections import defaultdict
from collections.abc import Iterable

from adr_ledger.checks.base import Context
from adr_ledger.model.ledger import Constraint, Gate
from adr_ledger.model.run import Run
from adr_ledger.model.verdict import WITH_EVIDENCE
from adr_ledger.pipeline.examining import prepare
from adr_ledger.pipeline.project import Project
from adr_ledger.system.database import Rows


def scope_rows(project: Project, run: Run) -> tuple[Rows, Rows]:
    """Return the rows (group, path) and (group, constraint, examined).

    A group is the files that are in the same scopes and were examined by the same gates. Each distinct
    set of files gets one bit, so the files of a group are those with the same mask of bits.
    """
    context = project.context()
    bits: dict[int, int] = {}  # by the id of a set of files, which many constraints share
    kept_alive = []  # so that no id is used twice
    masks: defaultdict[str, int] = defaultdict(int)

    def bit_of(paths: Iterable[str]) -> int:
        if id(paths) not in bits:
            bit = bits[id(paths)] = 1 << len(bits)
            kept_alive.append(paths)
            for path in paths:
                masks[path] |= bit
        return bits[id(paths)]

    constraints = []
    for result in run.results:
        if result.constraint.active:
            in_scope = sum({bit_of(paths) for paths in _paths_in_scopes(result.constraint, context)})
            examined = bit_of(result.outcome.evidence.digests) if result.verdict in WITH_EVIDENCE else 0
            constraints.append((result.constraint.id, in_scope, examined))
    groups = {mask: number for number, mask in enumerate(dict.fromkeys(masks.values()))}
    files = [(groups[mask], path) for path, mask in sorted(masks.items())]
    memberships = (
        (number, name, bool(mask & examined))
        for name, in_scope, examined in constraints
        for mask, number in groups.items()
        if mask & (in_scope | examined)
    )
    return files, memberships


def _paths_in_scopes(constraint: Constraint, context: Context) -> list[tuple[str, ...]]:
    """Return the files of each gate's scope, or of the constraint's own if it has no gate."""
    gates = constraint.gates
    if not gates and constraint.scope:
        gates = [Gate({"type": "files"}, constraint.scope)]
    return [prepare(constraint, spec, scope, context).job.paths for spec, scope in gates]
