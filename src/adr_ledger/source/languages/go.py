"""The modules of Go, and the scanner of its imports."""

import re
from collections.abc import Iterator, Sequence

from adr_ledger.model.globs import is_under, nfc
from adr_ledger.source.languages.base import Edge, Modules, TrackedFiles, memoized
from adr_ledger.source.languages.stdlib import GO
from adr_ledger.source.names import EMPTY_SCAN, STANDARD, ImportScan, PlaceFinder
from adr_ledger.source.paths import folder_of, join_path, nearest, path_below
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, nodes, parsed, span

_MODULE_DIRECTIVE = re.compile(
    r"""^\s*module\b[\s(]*+(?://.*\s*+)*+["`]?([^\s"`)]+?)["`]?(?=\s|//|\)|\Z)""", re.MULTILINE
)


class GoModules(Modules):
    """In Go, a module is a package, named by the nearest go.mod and its folder below that."""

    separator = "/"
    name_regex = r"[^\s:@]+"

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        self._module_paths: dict[str, str] = {}  # by the folder of each go.mod; "" if it names none
        for path in files.find_named("go.mod"):
            directive = files.parse(path, _MODULE_DIRECTIVE.search)
            self._module_paths[folder_of(path)] = directive[1] if directive else ""

    def name_of(self, path: str) -> str:
        root = nearest(folder_of(path), self._module_paths) or ""
        inner = nfc(path_below(root, folder_of(path)))
        return join_path(self._module_paths.get(root) or root, inner) or "main"

    def is_own(self, name: str) -> bool:
        # The major version is easily left out of a ledger.
        modules = filter(None, self._module_paths.values())
        return any(is_under(name, re.sub(r"/v\d+$", "", module)) for module in modules)

    def is_importable(self, path: str) -> bool:
        return not path.endswith("_test.go")

    def is_possible_name(self, name: str) -> bool:
        first = name.partition("/")[0]
        may_be_host = "." in first or "*" in first
        return (may_be_host or first in GO or self._in_module(name)) and super().is_possible_name(name)

    def resolve(self, path: str) -> Iterator[Edge]:
        root = nearest(folder_of(path), self._module_paths) or ""
        if self._module_paths.get(root) == "":
            self.files.mark_unreadable(join_path(root, "go.mod"), "names no module")
        for place, name in self.files.statements(path):
            if name.partition("/")[0] in GO and not self._in_module(name):
                yield Edge(path, place, STANDARD, name)
            else:
                yield Edge(path, place, 0, name, self._package_files(name))

    def _in_module(self, name: str) -> bool:
        return any(is_under(name, module) for module in self._module_paths.values() if module)

    @memoized
    def _package_files(self, name: str) -> tuple[str, ...]:
        files = tuple(filter(self.is_importable, self.index.get(name, ())))
        self.files.inputs.update(files)
        return files


def scan_go(source: Source, dialect: str) -> ImportScan:
    """Return the place and the package of each import."""
    if "import" not in source.text:
        return EMPTY_SCAN
    root = parsed(source, dialect)
    places = PlaceFinder(source.text)
    strings = filter(None, (spec.field("path") for spec in nodes(root, ["import_spec"])))
    statements = tuple((places.find(*span(string)), string.text()[1:-1]) for string in strings)
    return statements, None, has_syntax_error(root)
