"""The names of modules as a ledger writes them, and the modules that they stand for."""

import re
from collections.abc import Sequence

STDLIB = "$stdlib"
TOP = "."  # the parent of the top-level modules
ALONE = "="  # before a name: that module, and nothing below it
ARROW = "->"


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


def name_below(parent: str, module: str, separator: str) -> str:
    """Return a module's name relative to a module above it, or "" if the two are the same."""
    return module[len(parent) + len(separator) :] if parent else module


def child_of(parent: str, module: str, separator: str) -> str:
    """Return the full name of the parent's child that is or holds the module, or "" for the parent itself."""
    child = name_below(parent, module, separator).partition(separator)[0]
    return parent + separator + child if parent and child else child
