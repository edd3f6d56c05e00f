"""What tsconfig.json and package.json say about where a module is."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from adr_ledger.checks.languages.files import Files, folder_of, joined, located, table, texts
from adr_ledger.formats.documents import parse_document
from adr_ledger.model import globs

MAX_EXTENDED = 50

_JSON = partial(parse_document, format_name="json")
_LOCAL = ("workspace:", "file:", "link:", "portal:")


def mapped(patterns: dict[str, Any], name: str) -> list[str]:
    """The targets of the key that fits best, as `paths`, `exports` and `imports` all choose it."""
    if name in patterns:
        return texts(patterns[name])
    for key in sorted((key for key in patterns if "*" in key), key=lambda key: (-key.index("*"), -len(key))):
        before, _, after = key.partition("*")
        if name.startswith(before) and name[len(before) :].endswith(after):
            middle = name[len(before) : len(name) - len(after)]
            return [target.replace("*", middle) for target in texts(patterns[key])]
    return []


class Packages:
    """The project's package.json files, and which of them others can import by name."""

    def __init__(self, files: Files) -> None:
        paths = [path for path in files.called("package.json") if "node_modules" not in path.split("/")]
        self.by_folder = {folder_of(path): files.parsed(path, _JSON) for path in paths}
        members = [(folder, texts(table(data).get("workspaces"))) for folder, data in self.by_folder.items()]
        for path in files.called("pnpm-workspace.yaml", "lerna.json"):
            data = files.parsed(
                path, _JSON if path.endswith("json") else partial(parse_document, format_name="yaml")
            )
            if data is None:
                files.refuse(path, "does not parse")
            members.append((folder_of(path), texts(table(data).get("packages"))))
        is_member = globs.matcher(tuple(_globs(members)))
        linked = {
            name
            for data in self.by_folder.values()
            for key in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
            for name, version in table(data, key).items()
            if str(version).startswith(_LOCAL)
        }
        self.by_name: dict[str, str] = {}
        for folder, data in self.by_folder.items():
            path, name = joined(folder, "package.json"), table(data).get("name")
            if data is None and (not folder or is_member(path)):
                files.refuse(path, "does not parse")
            if isinstance(name, str) and (name in linked or is_member(path) or name.startswith("@")):
                self.by_name.setdefault(name, folder)


def _globs(members: list[tuple[str, list[str]]]) -> Iterator[str]:
    for folder, patterns in members:
        for pattern in patterns:
            glob = "./" + joined(located(folder, pattern), "package.json")
            try:
                globs.parse(glob)
            except ValueError:
                continue
            yield glob


class Aliases(NamedTuple):
    base: str | None = None  # baseUrl
    paths: dict[str, Any] = {}
    home: str = ""  # the folder of the file that has `paths`
    lacks: str | None = None  # a file that is extended and is not in the tree

    def candidates(self, name: str) -> list[str]:
        start = self.home if self.base is None else self.base
        found = [
            located("" if target.startswith("/") else start, target.lstrip("/"))
            for target in mapped(self.paths, name)
        ]
        return found if self.base is None else [*found, located(self.base, name)]


def aliases_of(files: Files, path: str, in_package: Callable[[str], list[str]]) -> Aliases:
    """`in_package` gives the paths that a name in one of the project's packages may mean."""
    left = MAX_EXTENDED

    def read(config: str, aliases: Aliases) -> tuple[Aliases, dict[str, Any]]:
        nonlocal left
        left -= 1
        if left < 0:
            files.refuse(path, "extends itself or too many files")
            return aliases, {}
        data = files.parsed(config, lambda text: _JSON(text) if text.strip() else {})
        if data is None:
            files.refuse(config, "does not parse")
            return aliases, {}
        folder = folder_of(config)
        for name in texts(data.get("extends")):
            stems = [located(folder, name)] if name.startswith(".") else in_package(name)
            if parent := files.first(p for s in stems for p in (s, s + ".json", joined(s, "tsconfig.json"))):
                aliases = read(parent, aliases)[0]
            else:
                aliases = aliases._replace(lacks=name)
        options, top = table(data.get("compilerOptions")), "/" + folder_of(path)
        if isinstance(base := options.get("baseUrl"), str):
            base = base.replace("${configDir}", top)
            aliases = aliases._replace(base=located("" if base.startswith("/") else folder, base.lstrip("/")))
        if "paths" in options:
            listed = table(options["paths"]).items()
            paths = {
                key: [text.replace("${configDir}", top) for text in texts(value)] for key, value in listed
            }
            aliases = aliases._replace(paths=paths, home=folder)
        return aliases, data

    aliases, data = read(path, Aliases())
    # A tsconfig.json may only point at others beside it, such as tsconfig.app.json.
    for name in texts(data.get("references")):
        other = located(folder_of(path), name)
        if not aliases.paths and folder_of(other) == folder_of(path) and files.has(other):
            aliases = read(other, aliases)[0]
    return aliases
