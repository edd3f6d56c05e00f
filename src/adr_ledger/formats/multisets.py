"""Taking counted things away from a sequence."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
K = TypeVar("K")


def left_over(items: Iterable[T], counts: Counter[K], key: Callable[[T], K]) -> list[T]:
    """Return the items beyond the count for their key. The earliest items use up the counts."""
    unused = counts.copy()
    left = []
    for item in items:
        name = key(item)
        unused[name] -= 1
        if unused[name] < 0:
            left.append(item)
    return left
