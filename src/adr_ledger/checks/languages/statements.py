"""What the language scanners report about one file. It is cached with `marshal`, so it is plain tuples."""

from collections.abc import Sequence
from typing import Any

# The kinds of an import, as bit flags.
TYPE_ONLY = 1
LAZY = 2
STANDARD = 4  # of the language's standard library
GUESSED = 8  # a dotted name in code that may be no module at all, so `allow` leaves it alone
PROJECT_WIDE = 16  # written elsewhere, for every file of a project

ImportPlace = tuple[int, int, int]  # line, column, and characters to underline

# A file's statements, what it declares, and whether it was read only in part. Each language gives the
# first two a shape of its own.
ImportScan = tuple[Sequence[Any], Any, bool]
EMPTY_SCAN: ImportScan = ((), None, False)

# A place, the kinds, the module with any leading dots, and the names after `from MODULE import`.
PythonStatement = tuple[ImportPlace, int, str, tuple[str, ...]]

# The forms of a statement in Java or C#.
TYPE_IMPORT = 0  # names one type
NAMESPACE_IMPORT = 1  # opens a namespace
GLOBAL_IMPORT = 2  # does either for every file of its project
NAME_IN_CODE = 3  # a dotted name outside any import
SHADOWED_NAME = 4  # a dotted name that starts like one of the file's variables
IMPORT_FORMS = (TYPE_IMPORT, NAMESPACE_IMPORT, GLOBAL_IMPORT)
# A place, a form, a name, and the namespace that the name is read in (for a global import, its alias).
QualifiedStatement = tuple[ImportPlace, int, str, str]

RustPath = tuple[str, ...]  # one that is written with a leading `::` starts with ""
# A place, the inline modules around it, a path, and the name that a `use` gives the path: "*" for a glob,
# and None for a path in code.
RustStatement = tuple[ImportPlace, RustPath, RustPath, str | None]
