"""Taking counted things away from a sequence."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
K = TypeVar("K")


def left_over(items: Iterable[T], counts: Counter[K], key: Callable[[T], K]) -> list[T]:
    """The items that the counts of their keys do not account for. The earliest are accounted for first."""
    unused, left = counts.copy(), []
    for item in items:
        unused[name := key(item)] -= 1
        if unused[name] < 0:
            left.append(item)
    return left
