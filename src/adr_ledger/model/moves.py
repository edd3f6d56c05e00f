"""Renamed files and folders, and what they make of the names in a ledger."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

from adr_ledger.model import globs
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Constraint, Scope

_SOURCE_FILE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|go|rs|java|kts?|cs)$")
_WORD = re.compile(r"""[^\s"'`;&|<>()=:,]+""")


class Moves:
    """Each mapping is from an old name, which is gone, to the new one."""

    def __init__(self, files: Mapping[str, str], folders: Mapping[str, str]) -> None:
        self.files, self.folders = files, folders
        self._names = {nfc(old): nfc(new) for old, new in (*folders.items(), *files.items())}

    def __bool__(self) -> bool:
        return bool(self._names)

    @cached_property
    def inverse(self) -> "Moves":
        return Moves(*({new: old for old, new in names.items()} for names in (self.files, self.folders)))

    def path(self, path: str) -> str:
        return _replace_start(nfc(path), self._names, "/") or path

    def glob(self, text: str) -> str:
        alternatives = [glob.text for glob in globs.parse(text)]
        wanted = list(map(self.plain_glob, alternatives))
        if wanted == alternatives:
            return text
        in_place = self.plain_glob(text)
        is_enough = [glob.text for glob in globs.parse(in_place)] == wanted
        return in_place if is_enough else "{" + ",".join(wanted) + "}"

    def plain_glob(self, text: str) -> str:
        name = text.removeprefix("./")
        moved = self.path(name)
        # A new name that reads as a pattern would stand for more than the file that has it.
        is_literal = all(moved.count(mark) == name.count(mark) for mark in "*?{},\\!")
        return text.removesuffix(name) + moved if is_literal else text

    def command(self, text: str) -> str:
        """A bare word such as `test` may be a subcommand, so only what looks like a path is one."""
        return _WORD.sub(
            lambda word: self.plain_glob(word[0]) if re.search("[/.]", word[0]) else word[0], text
        )

    def module(self, name: str) -> str:
        """Also each end of an edge, `a -> b`."""
        return re.sub(r"(?:(?!->)[^\s=])+", lambda end: self._module(end[0]), name) if self._modules else name

    def _module(self, name: str) -> str:
        # A Go module's own path comes before the folders of its packages.
        is_go = re.match(r"[\w-]+\.[\w.-]+/", name)
        for start in [0, *(slash.end() for slash in re.finditer("/", name) if is_go)]:
            for separator, names in self._modules.items():
                if moved := _replace_start(name[start:], names, separator):
                    return name[:start] + moved
        return name

    @cached_property
    def _modules(self) -> dict[str, dict[str, str]]:
        sources = sorted(nfc(old) for old in self.files if _SOURCE_FILE.search(old))
        pairs = [(old, new) for old, new in self.folders.items() if globs.exists(nfc(old), sources)]
        pairs += [(_SOURCE_FILE.sub("", old), _SOURCE_FILE.sub("", self._names[old])) for old in sources]
        modules: dict[str, dict[str, str]] = {}
        for old, new in ((old.split("/"), new.split("/")) for old, new in pairs if old != new):
            for start in range(min(len(old), len(new))):
                is_below_source_root = start > 0 and old[start - 1] in ("src", "lib")
                # Taken alone, the last name of `tests/json.py` would pass for the module `json`.
                if start == 0 or is_below_source_root or len(old) - start > 1:
                    for separator in (".", "/", "::"):
                        head = ["crate"] * (separator == "::" and is_below_source_root)
                        before, after = (separator.join(head + side[start:]) for side in (old, new))
                        modules.setdefault(separator, {})[before] = after
                if old[start] != new[start]:
                    break
        return modules

    def is_renamed_itself(self, glob: str) -> bool:
        """Whether it names a file or folder that moved by itself, and not with the folder above."""
        names = (posixpath.split(each.names) for each in globs.parse(glob) if is_one_name(each))
        return any(
            self.path(posixpath.join(folder, name)) != posixpath.join(self.path(folder), name)
            for folder, name in names
        )

    def scope(self, scope: Scope) -> Scope:
        include, exclude = (tuple(map(self.glob, texts)) for texts in (scope.include, scope.exclude))
        return scope._replace(include=include, exclude=exclude)

    def constraint(self, old: Constraint) -> Constraint:
        """Return a constraint whose scope, examples and waivers follow the renames, but not its check."""
        if not self:
            return old
        return old._replace(
            scope=old.scope and self.scope(old.scope),
            examples=tuple(example._replace(path=self.path(example.path)) for example in old.examples),
            waivers=tuple(
                waiver._replace(paths=tuple(map(self.glob, waiver.paths))) for waiver in old.waivers
            ),
        )


def infer_moves(renames: Mapping[str, str], before: Sequence[str], after: Sequence[str]) -> Moves:
    """Git knows only of files. A folder that is gone became the new one that took most of its files."""
    votes = Counter[tuple[str, str]]()
    for old, new in renames.items():
        while (old := posixpath.dirname(old)) and (new := posixpath.dirname(new)):
            votes[old, new] += 1
            if posixpath.basename(old) != posixpath.basename(new):
                break
    folders: dict[str, str] = {}
    for old, new in sorted(votes, key=lambda pair: (-votes[pair], pair)):
        if not globs.starting_with(old + "/", after) and not globs.starting_with(new + "/", before):
            folders.setdefault(old, new)
    # Git pairs equal files at random, and misses one that was also rewritten.
    added = set(after).difference(before) if folders else set()
    with_folder = {
        path: moved
        for folder in folders
        for path in globs.starting_with(folder + "/", before)
        if (moved := _replace_start(path, folders, "/")) in added
    }
    taken = set(with_folder.values())
    return Moves({old: new for old, new in renames.items() if new not in taken} | with_folder, folders)


def is_one_name(glob: globs.Glob) -> bool:
    """Whether it stands for one file or one whole folder."""
    return glob.text.removeprefix("./").rstrip("/") in (glob.names, f"{glob.names}/**", "**")


def named_paths(command: str | Sequence[str]) -> list[str]:
    """The words of a command, spelled as paths from the root."""
    texts = [command] if isinstance(command, str) else command
    return [posixpath.normpath(word) for text in texts for word in (text, *_WORD.findall(text))]


def _replace_start(name: str, names: Mapping[str, str], separator: str) -> str | None:
    """The name with its longest leading part that is among `names` replaced."""
    start = name
    while names and start:
        if start in names:
            return names[start] + name[len(start) :]
        start = start.rpartition(separator)[0]
    return None
