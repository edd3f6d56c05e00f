"""Go: a module is a package, named by the nearest go.mod and its folder below that."""

import re
from collections.abc import Iterator, Sequence

from adr_ledger.checks.languages.base import Edge, Modules, remembered
from adr_ledger.checks.languages.files import Files, below, folder_of, joined, upwards
from adr_ledger.checks.languages.standard import GO
from adr_ledger.checks.languages.statements import STANDARD
from adr_ledger.model.globs import is_under, nfc

_MODULE = re.compile(
    r"""^\s*module\b[\s(]*+(?://.*\s*+)*+["`]?([^\s"`)]+?)["`]?(?=\s|//|\)|\Z)""", re.MULTILINE
)


def _parse(text: str) -> dict[str, str] | None:
    found = _MODULE.search(text)
    return {"module": found[1]} if found else None


class GoModules(Modules):
    separator = "/"
    spelling = r"[^\s:@]+"

    def __init__(self, files: Files, sources: Sequence[str], settings: None) -> None:
        super().__init__(files, sources, settings)
        self._roots = {
            folder_of(path): (files.parsed(path, _parse) or {}).get("module")
            for path in files.called("go.mod")
        }

    def name_of(self, path: str) -> str:
        folder = folder_of(path)
        root = self._root(folder)
        return joined(self._roots.get(root) or root, nfc(below(root, folder))) or "main"

    def _root(self, folder: str) -> str:
        return next((above for above in upwards(folder) if above in self._roots), "")

    def is_own(self, name: str) -> bool:
        """Also without the major version, which is easily left out."""
        return any(m and is_under(name, re.sub(r"/v\d+$", "", m)) for m in self._roots.values())

    def is_importable(self, path: str) -> bool:
        return not path.endswith("_test.go")

    def could_have(self, name: str) -> bool:
        head = name.partition("/")[0]
        # Any other name starts with a host.
        is_known = "." in head or "*" in head or head in GO or self._in_module(name)
        return is_known and super().could_have(name)

    def _in_module(self, name: str) -> bool:
        return any(module and is_under(name, module) for module in self._roots.values())

    def resolve(self, path: str) -> Iterator[Edge]:
        root = self._root(folder_of(path))
        if root in self._roots and not self._roots[root]:
            self.files.refuse(joined(root, "go.mod"), "names no module")
        for place, name in self.files.scan(path)[0]:
            is_standard = name.partition("/")[0] in GO and not self._in_module(name)
            yield Edge(path, place, STANDARD * is_standard, name, () if is_standard else self._package(name))

    @remembered
    def _package(self, name: str) -> tuple[str, ...]:
        files = tuple(filter(self.is_importable, self.index.get(name, ())))
        self.files.needs.update(files)
        return files


MODULES = GoModules
