"""The search for the cycle that an import closes."""

import random
from itertools import pairwise, product

from adr_ledger.checks.cycles import _KeptPairs, _Search


def distance(pairs, start, goal):
    reached = {start}
    for steps in range(1, 10):
        reached |= {b for a, b in pairs if a in reached}
        if goal in reached:
            return steps
    return None


def test_it_finds_a_shortest_path_whenever_there_is_one():
    chance = random.Random(0)
    possible = [(a, b) for a, b in product("abcdefgh", repeat=2) if a != b]
    for _ in range(100):
        pairs, kept = chance.sample(possible, chance.randrange(20)), _KeptPairs()
        for pair in pairs:
            kept.add(*pair)
        for start, goal in possible:
            path = kept.shortest_path(start, goal)
            assert (len(path) - 1 if path else None) == distance(pairs, start, goal)
            assert not path or ((path[0], path[-1]) == (start, goal) and set(pairwise(path)) <= set(pairs))


def test_it_does_not_go_through_all_that_a_hub_imports(monkeypatch):
    kept, tried, advance = _KeptPairs(), [], _Search.advance
    monkeypatch.setattr(_Search, "advance", lambda search: tried.append(search.cost) or advance(search))
    for number in range(100):
        kept.add(f"in{number}", "hub")
        kept.add("hub", f"out{number}")
    assert kept.shortest_path("in7", "out9") == ["in7", "hub", "out9"]
    assert sum(tried) == 2
