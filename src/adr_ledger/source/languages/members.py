"""Names in a rule that go on into a module, such as `os.system`, and the uses that they find."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from adr_ledger.source.languages.base import Edge, Modules
from adr_ledger.source.languages.registry import members_probe
from adr_ledger.source.names import IN_CODE, ImportPlace, ModulePattern


class MemberFinder:
    """Finds uses of the members that a rule names. It parses only files that import such a member's owner."""

    def __init__(self, modules: Modules, sought: Sequence[ModulePattern]) -> None:
        self._modules = modules
        separator = modules.member_separator
        # Each name that may be a member's, with its pattern and a word that any use must spell.
        self._sought = [
            (name, pattern, max(name.rpartition(separator)[2].split("*"), key=len))
            for pattern in sought
            for name in pattern.expansions
            if separator and separator in name.partition("*")[0].rpartition("/")[2]
        ]
        self._wanted = cache(self._find_wanted)

    def edges(self, path: str, imports: Sequence[Edge]) -> Iterator[Edge]:
        """Yield an edge for each use of a sought member. An import that names it stands for the first."""
        if not self._sought:
            return
        owners: dict[str, int] = {}  # with the kinds that all of an owner's imports have
        for owner, kinds in self._modules.member_owners(path, imports):
            owners[owner] = owners.get(owner, kinds) & kinds
        imported = {edge.imported for edge in imports}
        wanted = dict.fromkeys(each for owner in owners for each in self._wanted(owner, owner in imported))
        for pattern, word in wanted:
            covered = set(filter(pattern.covers, imported))
            for member, edges in self._mentions(path, pattern, word, owners, covered).items():
                uses = [edge for edge in edges if edge.kinds & IN_CODE]
                if member in covered:
                    yield from uses[1:]
                elif edges[0] in uses:
                    yield from uses
                else:
                    yield edges[0]
                    if self._counts_each_use(member):
                        yield from uses[1:]

    def _mentions(
        self, path: str, pattern: ModulePattern, word: str, owners: dict[str, int], covered: set[str]
    ) -> dict[str, list[Edge]]:
        """Return the places that import or use each member that a pattern covers, in order.

        `covered` are the file's imports that the pattern covers. What is taken from those is left out.
        """
        modules = self._modules
        found: dict[str, dict[ImportPlace, Edge]] = {}
        uses = modules.files.scanner.answers((path,), members_probe(path, word)).get(path, ())
        for place, written, names, only_names in uses:
            for owner in modules.owners_of_use(path, written, owners):
                steps = list(accumulate([owner, *names], self._join))
                member = next(filter(pattern.covers, steps), owner)
                is_whole_use = member == steps[-1] and self._counts_each_use(member)
                if member != owner and (covered.isdisjoint(steps) or is_whole_use):
                    kinds = next((owners[step] for step in steps if step in owners), 0)
                    edge = Edge(path, place, kinds if only_names else kinds | IN_CODE, member)
                    found.setdefault(member, {}).setdefault(place, edge)
        return {member: list(edges.values()) for member, edges in found.items()}

    def _find_wanted(self, owner: str, is_imported: bool) -> list[tuple[ModulePattern, str]]:
        """Return the patterns that may name a member of `owner`, or `owner` itself as a member."""
        prefix = self._join(owner, "")
        wanted = []
        for name, pattern, word in self._sought:
            if is_imported:
                is_the_member = pattern.match(owner) == owner and self._counts_each_use(owner)
            else:
                is_the_member = pattern.covers(owner)
            if is_the_member or name.startswith(prefix):
                wanted.append((pattern, word))
        return wanted

    def _counts_each_use(self, imported: str) -> bool:
        """Return whether an imported name may be a function's or a value's. A type or module counts once."""
        last = imported.rpartition(self._modules.member_separator)[2]
        is_type = last[:1].isupper() and not last.isupper()
        return not is_type and imported not in self._modules.names_and_parents

    def _join(self, owner: str, member: str) -> str:
        return owner + self._modules.member_separator + member
