"""A module's name as the ledger has it, and which modules it stands for."""

import re
from collections.abc import Sequence
from typing import Any

STDLIB = "$stdlib"
TOP = "."  # the parent of the top-level modules
ALONE = "="  # before a name: that module, and nothing below it
ARROW = "->"


class Name:
    def __init__(self, text: str, spellings: Sequence[str], separator: str) -> None:
        self.text = text
        self.spellings = spellings
        self.separator = separator
        self.is_alone = text.startswith(ALONE)
        # What the names that it covers start with.
        self.starts = ["" if s == TOP else s.partition("*")[0].removesuffix(separator) for s in spellings]
        regex = re.compile("|".join(_regex(spelling, separator) for spelling in spellings))
        self._whole = regex.fullmatch
        self._match = regex.fullmatch if self.is_alone else regex.match

    def covers(self, module: str) -> bool:
        return self._match(module + self.separator) is not None

    def head(self, module: str) -> str | None:
        """The module, this one or one above it, that the name itself denotes."""
        found = self._match(module + self.separator)
        return found[0].removesuffix(self.separator) if found else None

    def heads(self, module: str) -> list[str]:
        """All such modules: with `**` there can be several."""
        if (first := self.head(module)) is None:
            return []
        if "**" not in self.text:
            return [first]
        parts = module.split(self.separator)
        above = (self.separator.join(parts[:count]) for count in range(1, len(parts) + 1))
        return [name for name in above if self._whole(name + self.separator)]


def _regex(name: str, separator: str) -> str:
    if name == TOP:
        return ""
    inside, end = f"[^{separator[0]}]", re.escape(separator)
    return "".join(
        f"(?:{inside}++{end})*?" if part == "**" else f"{inside}*".join(map(re.escape, part.split("*"))) + end
        for part in name.split(separator)
    )


def inside(parent: str, module: str, separator: str) -> str:
    """A module's name from below its parent; "" for the parent itself."""
    return module[len(parent) + len(separator) :] if parent else module


def child_of(parent: str, module: str, separator: str) -> str:
    """The parent's child that the module is or lies in, by its full name; "" for the parent itself."""
    child = inside(parent, module, separator).partition(separator)[0]
    return parent + separator + child if parent and child else child


def members_of(layer: Any) -> list[str]:
    return [layer] if isinstance(layer, str) else layer if isinstance(layer, list) else layer["open"]


def all_members(layers: Sequence[Any]) -> list[str]:
    return [name for layer in layers for name in members_of(layer)]
