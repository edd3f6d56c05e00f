"""Which files are in which scopes, in far fewer rows than one for each pair."""

from collections import defaultdict
from collections.abc import Iterable

from adr_ledger.checks.base import Context
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.run import Run
from adr_ledger.model.verdict import WITH_EVIDENCE
from adr_ledger.pipeline.examining import prepare
from adr_ledger.pipeline.project import Project
from adr_ledger.system.database import Rows


def lots(project: Project, run: Run) -> tuple[Rows, Rows]:
    """Files that are in the same scopes, and examined by the same gates, form a lot.

    The rows are (lot, path) and (lot, constraint, examined).
    """
    context = project.context()
    bits: dict[int, tuple[Iterable[str], int]] = {}  # by the identity of a set of files, which many share
    masks: defaultdict[str, int] = defaultdict(int)

    def bit_of(paths: Iterable[str]) -> int:
        if id(paths) not in bits:
            bit = 1 << len(bits)
            bits[id(paths)] = paths, bit
            for path in paths:
                masks[path] |= bit
        return bits[id(paths)][1]

    watching = [
        (
            result.constraint.id,
            sum({bit_of(paths) for paths in _scopes_of(result.constraint, context)}),
            bit_of(result.outcome.evidence.digests) if result.verdict in WITH_EVIDENCE else 0,
        )
        for result in run.results
        if result.constraint.active
    ]
    numbers = {mask: number for number, mask in enumerate(dict.fromkeys(masks.values()))}
    return (
        [(numbers[mask], path) for path, mask in sorted(masks.items())],
        (
            (number, name, bool(mask & examined))
            for name, scope, examined in watching
            for mask, number in numbers.items()
            if mask & (scope | examined)
        ),
    )


def _scopes_of(constraint: Constraint, context: Context) -> list[tuple[str, ...]]:
    gates = constraint.gates or ([({}, constraint.scope)] if constraint.scope else [])
    return [prepare(constraint, spec, scope, context).job.paths for spec, scope in gates]
