"""What the scanners report about one file."""

from collections.abc import Sequence
from typing import Any

# An import's kinds.
TYPE_ONLY = 1
LAZY = 2
STANDARD = 4  # to the language's standard library
GUESSED = 8  # a dotted name in code that may be no module at all, so `allow` leaves it alone
PROJECT_WIDE = 16  # written elsewhere, for every file of a project

Place = tuple[int, int, int]  # line, column, and characters to underline
# Its place, its kinds, the module with any leading dots, and the names after `from MODULE import`.
PythonImport = tuple[Place, int, str, tuple[str, ...]]
# A file's import statements, what it declares, and whether it was read only in part.
Scan = tuple[Sequence[Any], Any, bool]
