"""Names in a rule that go on into a module, such as `os.system`, and the uses that they find."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from adr_ledger.source.languages.base import Edge, Modules
from adr_ledger.source.languages.registry import members_probe
from adr_ledger.source.names import ModulePattern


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
        """Yield an edge for a file's first use of each sought member that none of its imports covers."""
        if not self._sought:
            return
        modules = self._modules
        owners: dict[str, int] = {}  # with the kinds that all of an owner's imports have
        for owner, kinds in modules.member_owners(path, imports):
            owners[owner] = owners.get(owner, kinds) & kinds
        imported = {edge.imported for edge in imports}
        wanted = dict.fromkeys(each for owner in owners for each in self._wanted(owner, owner in imported))
        for pattern, word in wanted:
            reported = set(filter(pattern.covers, imported))
            uses = modules.files.scanner.answers((path,), members_probe(path, word)).get(path, ())
            for place, written, names in uses:
                for owner in modules.owners_of_use(path, written, owners):
                    steps = list(accumulate([owner, *names], self._join))
                    member = next(filter(pattern.covers, steps), owner)
                    if member != owner and reported.isdisjoint(steps):
                        reported.add(member)
                        kinds = next((owners[step] for step in steps if step in owners), 0)
                        yield Edge(path, place, kinds, member)

    def _find_wanted(self, owner: str, is_imported: bool) -> list[tuple[ModulePattern, str]]:
        """Return the patterns that may name a member of `owner`, or `owner` itself if no import shows it."""
        prefix = self._join(owner, "")
        return [
            (pattern, word)
            for name, pattern, word in self._sought
            if name.startswith(prefix) or (not is_imported and pattern.covers(owner))
        ]

    def _join(self, owner: str, member: str) -> str:
        return owner + self._modules.member_separator + member
