"""The modules of Go, and the scanner of its imports."""

import re
from collections.abc import Iterator, Sequence

from adr_ledger.model.globs import is_under, nfc
from adr_ledger.source.languages.base import Edge, Modules, Target, TrackedFiles, memoized
from adr_ledger.source.languages.stdlib import GO
from adr_ledger.source.names import APART, EMPTY_SCAN, STANDARD, ImportScan, PlaceFinder
from adr_ledger.source.paths import folder_of, join_path, nearest, path_below, resolve_path
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, nodes, parsed, span

_MODULE_DIRECTIVE = re.compile(
    r"""^\s*module\b[\s(]*+(?://.*\s*+)*+["`]?([^\s"`)]+?)["`]?(?=\s|//|\)|\Z)""", re.MULTILINE
)
_REPLACEMENT = re.compile(
    r"""^[ \t]*+(?:replace[ \t]++)?"?([^\s"/][^\s"]*+)"?(?:[ \t]++v\S++)?[ \t]*+=>[ \t]*+"?([^\s"]++)""",
    re.MULTILINE,
)
_USED_FOLDER = re.compile(r"""^[ \t]*+(?:use[ \t]++)?"?(\.[^\s"]*+)""", re.MULTILINE)
_IGNORED = "-"  # stands for the package of a file that no build includes, such as a generator
_LINK_NAME = re.compile(r"//go:linkname\s+\S+\s+((?:\S*/)?[^\s.]+)\.")


class GoModules(Modules):
    """In Go, a module is a package, named by the nearest go.mod and its folder below that."""

    separator = "/"
    name_regex = r"[^\s:@]+"
    member_separator = "."
    member_declaration = r"(?m)^(?:(?:func|type|var|const)\s+|\t)NAME\b"

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        self._module_paths: dict[str, str] = {}  # by the folder of each go.mod; "" if it names none
        for path in files.find_named("go.mod"):
            directive = files.parse(path, _MODULE_DIRECTIVE.search)
            self._module_paths[folder_of(path)] = directive[1] if directive else ""
        self._workspaces = set(map(folder_of, files.find_named("go.work")))

    def name_of(self, path: str) -> str:
        root = nearest(folder_of(path), self._module_paths) or ""
        inner = nfc(path_below(root, folder_of(path)))
        return join_path(self._module_paths.get(root) or root, inner) or "main"

    def is_own(self, name: str) -> bool:
        # The major version is easily left out of a ledger.
        modules = filter(None, self._module_paths.values())
        return any(is_under(name, re.sub(r"/v\d+$", "", module)) for module in modules)

    def member_owners(self, path: str, imports: Sequence[Edge]) -> list[tuple[str, int]]:
        return [(name, edge.kinds) for edge in imports for name in (edge.imported, edge.stated) if name]

    def is_importable(self, path: str) -> bool:
        return not path.endswith("_test.go") and not path.rpartition("/")[2].startswith(("_", "."))

    def expand_name(self, name: str, importers: Sequence[str]) -> list[str]:
        """Return a name without the `/...` and the `./` that the `go` command's patterns have."""
        name = name.removesuffix("/...").replace("/.../", "/**/").replace("...", "*")
        return [self.name_of(name[2:] + "/") if name.startswith("./") else name]

    def is_possible_name(self, name: str) -> bool:
        [name] = self.expand_name(name, ())
        first = name.partition("/")[0]
        may_be_host = "." in first or "*" in first
        return (may_be_host or first in GO or self._in_module(name)) and super().is_possible_name(name)

    def locate(self, path: str, written: str) -> Target:
        return self._target(nearest(folder_of(path), self._module_paths) or "", written)

    def resolve(self, path: str) -> Iterator[Edge]:
        root = nearest(folder_of(path), self._module_paths) or ""
        if self._module_paths.get(root) == "":
            self.files.mark_unreadable(join_path(root, "go.mod"), "names no module")
        package = self.files.declarations(path)
        is_apart = package == _IGNORED or (path.endswith("_test.go") and str(package).endswith("_test"))
        for place, name in self.files.statements(path):
            yield self._target(root, name).edge(path, place, APART if is_apart else 0)

    @memoized
    def _target(self, root: str, name: str) -> Target:
        """Return the package that an import means in the module whose go.mod is in `root`."""
        if name.partition("/")[0] in GO and not self._in_module(name):
            return Target(name, kinds=STANDARD)
        places = self._places(root)
        module = nearest(name, places)
        if module is None:
            return self._package(name, None)
        start, inner = places[module], path_below(module, name)
        if start.startswith("/"):
            folder = join_path(start[1:], inner)
            target = self._package(self.name_of(folder + "/"), folder)
            # A module of its own may lie below this one's name, in any folder.
            if not target.files and not target.dead_end and name in self.index:
                return self._package(name, None)
        else:
            target = self._package(join_path(start, inner), None)
        return target if target.imported == name else target._replace(stated=name)

    @memoized
    def _places(self, root: str) -> dict[str, str]:
        """Return what stands for each module that a module's go.mod or go.work places.

        That is another module's path, or a folder with a `/` before it.
        """
        settings = [join_path(root, "go.mod")] if root in self._module_paths else []
        used = [root]
        if (workspace := nearest(root, self._workspaces)) is not None:
            settings.append(join_path(workspace, "go.work"))
            listed = self.files.parse(settings[-1], _USED_FOLDER.findall) or ()
            used = [*(resolve_path(workspace, folder) for folder in listed), root]
        places = {}
        for path in settings:
            for old, new in self.files.parse(path, _REPLACEMENT.findall) or ():
                folder = resolve_path(folder_of(path), new)
                if not new.startswith((".", "/")):
                    places[old] = new
                elif folder in self._module_paths:
                    places[old] = "/" + folder
        return places | {
            self._module_paths[each]: "/" + each for each in used if self._module_paths.get(each)
        }

    def _in_module(self, name: str) -> bool:
        return any(is_under(name, module) for module in self._module_paths.values() if module)

    def _package(self, name: str, folder: str | None) -> Target:
        """Return a package. If several modules have its name, the one in `folder` wins."""
        files = list(filter(self.is_importable, self.index.get(name, ())))
        files = [path for path in files if folder_of(path) == folder] or files
        self.files.inputs.update(files)
        return Target(name, tuple(files), dead_end="" if files else self.files.link_above(folder or ""))


def scan_go(source: Source, dialect: str) -> ImportScan:
    """Return the place and the package of each import, and the name of the file's own package."""
    if "import" not in source.text:
        return EMPTY_SCAN
    root = parsed(source, dialect)
    places = PlaceFinder(source.text)
    strings = filter(None, (spec.field("path") for spec in nodes(root, ["import_spec"])))
    statements = [(places.find(*span(string)), string.text()[1:-1]) for string in strings]
    clause = root.find(kind="package_clause")
    package = clause.text().split()[-1] if clause else None
    if "//go:" in source.text:
        for comment in root.find_all(kind="comment", regex="^//go:"):
            if linked := _LINK_NAME.match(comment.text()):
                statements.append((places.find(*span(comment)), linked[1]))
            elif comment.text().split() == ["//go:build", "ignore"]:
                package = _IGNORED
    return tuple(statements), package, has_syntax_error(root)
