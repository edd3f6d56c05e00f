"""Renamed files and folders, and what they make of the names in a ledger."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from adr_ledger.model import globs
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import PER_FILE, Constraint, Scope

_SOURCE_FILE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|go|rs|java|kts?|cs)$")
_WORD = re.compile(r"""[^\s"'`;&|<>()=:,]+""")


def words_in(command: str) -> list[str]:
    """Return the words of a command line, split wherever a path could start or end."""
    return _WORD.findall(command)


class Moves:
    """A set of renames. Each mapping is from an old name, which is gone, to the new one."""

    def __init__(self, files: Mapping[str, str], folders: Mapping[str, str]) -> None:
        self.files = files
        self.folders = folders
        self._names = {nfc(old): nfc(new) for old, new in (*folders.items(), *files.items())}

    def __bool__(self) -> bool:
        return bool(self._names)

    @cached_property
    def inverse(self) -> "Moves":
        """The renames that undo these."""
        files = {new: old for old, new in self.files.items()}
        folders = {new: old for old, new in self.folders.items()}
        return Moves(files, folders)

    def path(self, path: str) -> str:
        """Return the new name of a file or folder, which may be its old one."""
        return _replace_start(nfc(path), self._names, "/") or path

    def glob(self, text: str) -> str:
        """Return a glob that follows the renames. Its braces are expanded only if that is needed."""
        alternatives = [glob.text for glob in globs.parse(text)]
        wanted = list(map(self.plain_glob, alternatives))
        if wanted == alternatives:
            return text
        in_place = self.plain_glob(text)
        if [glob.text for glob in globs.parse(in_place)] == wanted:
            return in_place
        return "{" + ",".join(wanted) + "}"

    def plain_glob(self, text: str) -> str:
        """Return a path or a glob whose leading names follow the renames."""
        name = text.removeprefix("./")
        moved = self.path(name)
        # A new name that reads as a pattern would stand for more than the file that has it.
        is_literal = all(moved.count(mark) == name.count(mark) for mark in "*?{},\\!")
        return text.removesuffix(name) + moved if is_literal else text

    def command(self, text: str) -> str:
        """Return a command whose paths follow the renames."""

        def renamed(match: re.Match[str]) -> str:
            word = match[0]
            # A bare word such as `test` may be a subcommand, so only what looks like a path is one.
            return self.plain_glob(word) if "/" in word or "." in word else word

        return _WORD.sub(renamed, text)

    def module(self, text: str) -> str:
        """Return the new name of a module, or an import `a -> b` with the new names of both ends."""
        if not self._modules:
            return text
        return re.sub(r"(?:(?!->)[^\s=])+", lambda name: self._module(name[0]), text)

    def _module(self, name: str) -> str:
        starts = [0]
        if re.match(r"[\w-]+\.[\w.-]+/", name):  # in Go, a module's path comes before the folders
            starts += [slash.end() for slash in re.finditer("/", name)]
        for start in starts:
            for separator, names in self._modules.items():
                if moved := _replace_start(name[start:], names, separator):
                    return name[:start] + moved
        return name

    @cached_property
    def _modules(self) -> dict[str, dict[str, str]]:
        """The old and new names of the modules that moved, for each separator that languages use."""
        sources = sorted(nfc(old) for old in self.files if _SOURCE_FILE.search(old))
        pairs = [(old, new) for old, new in self.folders.items() if globs.exists(nfc(old), sources)]
        pairs += [(_SOURCE_FILE.sub("", old), _SOURCE_FILE.sub("", self._names[old])) for old in sources]
        modules: dict[str, dict[str, str]] = {}
        for old, new in pairs:
            if old != new:
                for separator, before, after in _module_names(old.split("/"), new.split("/")):
                    modules.setdefault(separator, {})[before] = after
        return modules

    def is_renamed_itself(self, glob: str) -> bool:
        """Return whether a glob names a file or folder that moved by itself, not with the folder above."""
        for alternative in filter(is_one_name, globs.parse(glob)):
            folder, name = posixpath.split(alternative.names)
            if self.path(alternative.names) != posixpath.join(self.path(folder), name):
                return True
        return False

    def scope(self, scope: Scope) -> Scope:
        """Return a scope whose globs follow the renames."""
        per = scope.per if scope.per == (PER_FILE,) else self._globs(scope.per)
        return scope._replace(include=self._globs(scope.include), exclude=self._globs(scope.exclude), per=per)

    def _globs(self, texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(map(self.glob, texts))

    def constraint(self, old: Constraint) -> Constraint:
        """Return a constraint whose paths follow the renames, except those in its check."""
        if not self:
            return old
        return old._replace(
            scope=old.scope and self.scope(old.scope),
            applies_if=self._globs(old.applies_if),
            examples=tuple(example._replace(path=self.path(example.path)) for example in old.examples),
            waivers=tuple(waiver._replace(paths=self._globs(waiver.paths)) for waiver in old.waivers),
        )


def infer_moves(renames: Mapping[str, str], before: Sequence[str], after: Sequence[str]) -> Moves:
    """Work out the renamed folders from git's renamed files, and the paths before and after.

    A folder that is gone became the new folder that took most of its files.
    """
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
    with_folder = {}
    for folder in folders:
        for path in globs.starting_with(folder + "/", before):
            moved = _replace_start(path, folders, "/")
            if moved in added:
                with_folder[path] = moved
    taken = set(with_folder.values())
    return Moves({old: new for old, new in renames.items() if new not in taken} | with_folder, folders)


def is_one_name(glob: globs.Glob) -> bool:
    """Return whether a glob stands for one file or one whole folder."""
    return glob.text.removeprefix("./").rstrip("/") in (glob.names, f"{glob.names}/**", "**")


def _module_names(old: list[str], new: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield each way to spell a moved path as a module: the separator, the old name and the new one.

    Any folder that both paths start with may be the root that modules are named from.
    """
    for start in range(min(len(old), len(new))):
        is_below_source_root = start > 0 and old[start - 1] in ("src", "lib")
        # Taken alone, the last name of `tests/json.py` would pass for the module `json`.
        if start == 0 or is_below_source_root or len(old) - start > 1:
            for separator in (".", "/", "::"):
                head = ["crate"] if separator == "::" and is_below_source_root else []
                yield separator, separator.join(head + old[start:]), separator.join(head + new[start:])
        if old[start] != new[start]:
            return


def _replace_start(name: str, names: Mapping[str, str], separator: str) -> str | None:
    """Replace the longest leading part of a name that is among `names`. Return None if none is."""
    start = name
    while names and start:
        if start in names:
            return names[start] + name[len(start) :]
        start = start.rpartition(separator)[0]
    return None
