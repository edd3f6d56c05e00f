"""Which of the project's files a command runs, also through `python -m`, `make` and `npm run`."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from adr_ledger.model import globs
from adr_ledger.repo.tree import Tree

_WORD = r"""[^\s"'`;&|<>()=,@]+"""
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_MAKEFILE_OPTIONS = ("-f", "--file", "--makefile")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
# After these words comes the folder in which the rest runs.
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
# Programs that take what they run from a file of a fixed name.
_TASK_FILES = {
    "just": ("justfile", "Justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
    "rake": ("Rakefile",),
    "pre-commit": (".pre-commit-config.yaml",),
}


def edited_scripts(
    commands: Sequence[str | list[str]], before: Tree, after: Tree, changed: Collection[str]
) -> list[str]:
    """Return the changed files that these commands run, or ran at the base."""
    if not changed:
        return []
    found: set[str] = set()
    for tree, other in ((after, before), (before, after)):
        search = _ScriptSearch(tree, other)
        for command in commands:
            search.follow(command if isinstance(command, str) else " ".join(command), "")
            if not isinstance(command, str):  # a word of a list may hold spaces
                found.update(map(posixpath.normpath, command))
        found |= search.paths
    return sorted(path for path in found if path in changed)


class _ScriptSearch:
    """Collects the files behind command lines in one tree. `other` is the tree that it is compared with."""

    def __init__(self, tree: Tree, other: Tree) -> None:
        self._tree = tree
        self._other = other
        self._followed: set[tuple[str, str]] = set()
        self.paths: set[str] = set()

    def follow(self, text: str, folder: str) -> None:
        """Add the files that some lines of shell name, and those that they run in turn."""
        pending = [(text, folder)]
        while pending:
            script = pending.pop()
            if script not in self._followed:
                self._followed.add(script)
                text, folder = script
                for line in text.replace("\\\n", " ").splitlines():
                    if not line.lstrip().startswith("#"):
                        pending += self._scripts_of_line(line, folder)

    def _scripts_of_line(self, line: str, folder: str) -> Iterator[tuple[str, str]]:
        """Add the files of one line, and yield the shell text that it runs, with the folder for it."""
        for command in re.split(r"[;&|]+", line):
            words = re.findall(_WORD, command)
            yield from self._scripts_of_command(words, folder)
            if words[:1] == ["cd"]:
                folder = _joined(folder, words[-1])

    def _scripts_of_command(self, words: list[str], folder: str) -> Iterator[tuple[str, str]]:
        for word in words:
            for name in {word, *word.split(":")}:  # as in `tests/test_a.py::test_one`
                path = _joined(folder, name)
                self.paths.add(path)
                if self._is_shell_script(path):
                    yield self._text(path), folder
        makefiles = []
        for option, value in pairwise(words):
            if option in _FOLDER_OPTIONS:
                folder = _joined(folder, value)
            elif option in _MAKEFILE_OPTIONS:
                makefiles.append(value)
            elif option == "-m":
                self.paths.update(self._python_files(value, folder))
        programs = set(map(posixpath.basename, words))
        for program in programs.intersection(_TASK_FILES):
            self.paths.update(_joined(folder, name) for name in _TASK_FILES[program])
        if programs & {"make", "gmake", "MAKE"}:
            yield from self._recipes(makefiles or _MAKEFILES, words, folder)
        if programs.intersection(_PACKAGE_MANAGERS):
            yield from self._package_scripts(words, folder)

    def _text(self, path: str) -> str:
        return (self._tree.text_or_none(path) or "") if path in self._tree else ""

    def _is_shell_script(self, path: str) -> bool:
        if posixpath.splitext(path)[1]:
            return path.endswith((".sh", ".bash"))
        return bool(re.match(r"#!.*sh\b", self._text(path)))

    def _python_files(self, module: str, folder: str) -> Iterator[str]:
        """Yield the file of a module, or the files of a package that has a `__main__`."""
        for root in (folder, _joined(folder, "src")):
            path = _joined(root, module.replace(".", "/"))
            yield path + ".py"
            if path + "/__main__.py" in self._tree:
                below = globs.starting_with(path + "/", self._tree.paths)
                yield from (each for each in below if each.endswith(".py"))

    def _recipes(self, names: Sequence[str], words: list[str], folder: str) -> Iterator[tuple[str, str]]:
        """Add the makefiles, and yield the recipes of the targets among the words and of what those need."""
        text = ""
        pending = [_joined(folder, name) for name in names]
        read = set()
        while pending:
            path = pending.pop()
            if path not in read:
                read.add(path)
                part = self._text(path).replace("\\\n", " ")
                text += part + "\n"
                included = " ".join(re.findall(r"(?m)^-?include\s+(.+)", part))
                pending += [_joined(folder, name) for name in included.split()]
        self.paths |= read
        variables = dict(re.findall(r"(?m)^(\w+)[ \t]*[:?]*=[ \t]*(.*)", text))
        text = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]), text)
        rules: dict[str, list[tuple[str, str]]] = {}
        for targets, needs, recipe in re.findall(r"(?m)^([^\s#:=][^:=\n]*):(?!=)(.*)((?:\n+[\t#].*)*)", text):
            for target in targets.split():
                rules.setdefault(target, []).append((needs, recipe))
        default = [target for target in rules if not target.startswith(".")][:1]
        wanted = [word for word in words if word in rules] or default
        while wanted:
            for needs, recipe in rules.pop(wanted.pop(), ()):
                wanted += needs.split()
                yield needs.partition(";")[2] + recipe, folder

    def _package_scripts(self, words: list[str], folder: str) -> Iterator[tuple[str, str]]:
        """Yield the scripts of package.json that the words name. Add that file if one of them differs."""
        path = _joined(folder, "package.json")
        scripts, others = _scripts_in(self._tree, path), _scripts_in(self._other, path)
        for name in (prefix + word for word in words for prefix in ("pre", "", "post")):
            if name in scripts:
                if scripts[name] != others.get(name):
                    self.paths.add(path)
                yield str(scripts[name]), folder


def _scripts_in(tree: Tree, path: str) -> dict[str, object]:
    try:
        return dict(json.loads(tree.text_or_none(path) or "")["scripts"])
    except (ValueError, LookupError, TypeError):
        return {}


def _joined(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path
