"""Module names as a ledger writes them, and import statements as the scanners report them."""

import re
from collections.abc import Sequence
from typing import Any

STDLIB = "$stdlib"
TOP = "."  # the parent of the top-level modules
ALONE = "="  # before a name: that module, and nothing below it
ARROW = "->"

# The kinds of an import, as bit flags.
TYPE_ONLY = 1
LAZY = 2
STANDARD = 4  # of the language's standard library
GUESSED = 8  # a dotted name in code that may be no module at all, so `allow` leaves it alone
PROJECT_WIDE = 16  # written elsewhere, for every file of a project
IN_CODE = 32  # a use of a member, such as a call, and no import statement
UNRESOLVED = 256  # looks like an alias of the project's own code, and leads to no file
APART = 512  # in a file that is compiled apart from its module, such as an external test in Go
PASSED_ON = 1024  # a re-export that its file's own code does not use
DECLARED_THERE = 2048  # takes what its target declares itself, and so nothing that the target passes on

ImportPlace = tuple[int, int, int]  # line, column, and characters to underline

# A file's statements, what it declares, and whether it was read only in part. Each language gives the
# first two a shape of its own.
ImportScan = tuple[Sequence[Any], Any, bool]
EMPTY_SCAN: ImportScan = ((), None, False)
DAMAGED: ImportScan = ((), "damaged", True)  # of a file from which no code can be taken

# A place, the kinds, the module with any leading dots, and the names after `from MODULE import`.
PythonStatement = tuple[ImportPlace, int, str, tuple[str, ...]]

# A place, a module as its import writes it, the names of the members that are taken from it in turn, and
# whether the place only gives the member a name, as an import does.
MemberUse = tuple[ImportPlace, str, tuple[str, ...], bool]

RustPath = tuple[str, ...]  # one that is written with a leading `::` starts with ""
# A place, the inline modules around it, a path, and the name that a `use` gives the path: "*" for a glob,
# and None for a path in code.
RustStatement = tuple[ImportPlace, RustPath, RustPath, str | None]


class ModulePattern:
    """A name from the ledger, perhaps with `*` or `**`. It covers the modules it names and those below."""

    def __init__(self, text: str, expansions: Sequence[str], separator: str) -> None:
        """`expansions` are the names in the graph that the text stands for, as with an alias."""
        self.text = text
        self.expansions = expansions
        self.separator = separator
        # Each covered name starts with one of these.
        self.prefixes = [_fixed_prefix(name, separator) for name in expansions]
        self._regex = re.compile("|".join(_module_regex(name, separator) for name in expansions))
        self._match = self._regex.fullmatch if text.startswith(ALONE) else self._regex.match

    def covers(self, module: str) -> bool:
        return self._match(module + self.separator) is not None

    def match(self, module: str) -> str | None:
        """Return the module that the pattern names, if that is this module or one above it."""
        found = self._match(module + self.separator)
        return found[0].removesuffix(self.separator) if found else None

    def match_all(self, module: str) -> list[str]:
        """Return every module at or above this one that the pattern names. `**` can name several."""
        first = self.match(module)
        if first is None:
            return []
        if "**" not in self.text:
            return [first]
        parts = module.split(self.separator)
        above = (self.separator.join(parts[:count]) for count in range(1, len(parts) + 1))
        return [name for name in above if self._regex.fullmatch(name + self.separator)]


class PlaceFinder:
    """Turns offsets into lines and columns. It is quickest when they are asked for in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset, self._line, self._line_start = 0, 1, 0

    def find(self, start: int, end: int) -> ImportPlace:
        """Return the place of a span. Only the part on its first line is underlined."""
        text = self._text
        if start < self._offset:
            self._offset, self._line, self._line_start = 0, 1, 0
        if line_breaks := text.count("\n", self._offset, start):
            self._line += line_breaks
            self._line_start = text.rfind("\n", self._offset, start) + 1
        self._offset = start
        return self._line, start - self._line_start + 1, len(text[start:end].partition("\n")[0].rstrip())


def join_dotted(first: str, second: str) -> str:
    """Join two dotted names, of which either may be empty."""
    return f"{first}.{second}" if first and second else first or second


def name_below(parent: str, module: str, separator: str) -> str:
    """Return a module's name relative to a module above it, or "" if the two are the same."""
    return module[len(parent) + len(separator) :] if parent else module


def child_of(parent: str, module: str, separator: str) -> str:
    """Return the full name of the parent's child that is or holds the module, or "" for the parent itself."""
    child = name_below(parent, module, separator).partition(separator)[0]
    return parent + separator + child if parent and child else child


def _fixed_prefix(name: str, separator: str) -> str:
    return "" if name == TOP else name.partition("*")[0].removesuffix(separator)


def _module_regex(name: str, separator: str) -> str:
    """Return a regular expression for a name followed by the separator."""
    if name == TOP:
        return ""
    character, end = f"[^{separator[0]}]", re.escape(separator)
    regex = ""
    for part in name.split(separator):
        if part == "**":
            regex += f"(?:{character}++{end})*?"
        else:
            regex += f"{character}*".join(map(re.escape, part.split("*"))) + end
    return regex
