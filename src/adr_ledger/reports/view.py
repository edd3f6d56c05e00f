"""What a report is given beside the run."""

from collections.abc import Callable
from typing import NamedTuple


class View(NamedTuple):
    source_line: Callable[[str, int], str | None]
    colour: bool = False
    in_full: bool = False  # cut no list
