"""What every kind of proposal is made of: a candidate, its scope, and a file that would break it."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from adr_ledger.authoring.survey import non_product_glob
from adr_ledger.model import globs
from adr_ledger.model.module_graph import ModuleGraph

ProposalKind = Literal["layers", "independent", "no-cycles", "confined", "naming"]


class Wording(NamedTuple):
    """One way to state a candidate."""

    rule: str
    check: dict[str, Any]


class Candidate(NamedTuple):
    """A rule that seems to hold, and has not been tried yet."""

    kind: ProposalKind
    subject: str  # the module, library or type that it is about
    weight: int  # the number of imports or types that support it
    evidence: str
    scope: dict[str, list[str]]
    wordings: Sequence[Wording]  # the strictest first
    bad: dict[str, str]  # an example's path and text


class ProductCode(NamedTuple):
    """The product's files in one language."""

    graph: ModuleGraph  # without tests, scripts and the like, or the imports of them
    non_product: Sequence[str]  # the language's other files

    def files_in(self, module: str) -> list[str]:
        return [path for path, name in self.graph.modules.items() if self.graph.holds(module, name)]

    def short(self, module: str, parent: str) -> str:
        """Return a module's name below a parent."""
        return module.removeprefix(parent + self.graph.separator) if parent else module

    def scope(self, module: str) -> dict[str, list[str]]:
        """Return a scope for a module's files, and for those that will be added beside them."""
        paths = self.files_in(module)
        folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        extensions = sorted({path.rpartition(".")[2] for path in paths})
        ending = extensions[0] if len(extensions) == 1 else "{" + ",".join(extensions) + "}"
        include = posixpath.join(folder, f"**/*.{ending}")
        inside = filter(globs.matcher((include,)), self.non_product)
        return {"include": [include], "exclude": sorted({non_product_glob(path) or path for path in inside})}

    def file_that_imports(self, importer: str, modules: Iterable[str]) -> dict[str, str]:
        """Return an example: a file in one module that imports others, the project's own or not."""
        graph = self.graph
        beside = min(self.files_in(importer), key=_plainest_first)
        extension = beside.rpartition(".")[2]
        path = self._example_path(beside, importer)
        package = graph.modules[beside].rpartition(".")[0]
        lines = []
        for module in modules:
            own = min(self.files_in(module), key=_plainest_first, default=None)
            name = graph.modules[own] if own else module
            if graph.separator == "::":
                crate, _, rest = name.partition("::")
                is_same_crate = graph.modules[beside].partition("::")[0] == crate
                lines.append(f"use crate::{rest};" if is_same_crate and rest else f"use {name};")
            elif extension == "go":
                lines.append(f'import _ "{name}"')
            elif graph.separator == "/":
                relative = "./" + posixpath.relpath(own, posixpath.dirname(path) or ".") if own else name
                lines.append(f'import "{relative.replace("./../", "../", 1)}";')
            elif extension == "cs":
                lines.append(f"using Used = {name};" if own else f"using {name};")
            elif extension in ("java", "kt"):
                lines.append(f"import {name};" if own else f"import {name}.Anything;")
            else:
                lines.append(f"import {name}")
        if extension == "go":
            lines.insert(0, "package example")
        elif extension in ("java", "kt") and package:
            lines.insert(0, f"package {package};")
        elif extension == "cs" and package:
            lines.append(f"namespace {package};")
        return {"path": path, "text": "\n".join(lines) + "\n"}

    def _example_path(self, beside: str, module: str) -> str:
        """Return a new file's path in a module or, if the module is one file, that file's."""
        if len(self.files_in(module)) == 1 and not beside.endswith((".go", ".java", ".kt", ".cs")):
            return beside
        if self.graph.modules[beside] == module and beside.endswith(".rs"):
            return beside
        return posixpath.join(posixpath.dirname(beside), f"bad_example.{beside.rpartition('.')[2]}")


def _plainest_first(path: str) -> tuple[bool, int, str]:
    """Order files for an example: those nearest the top first, and declarations last."""
    return path.endswith(".d.ts"), path.count("/"), path


def as_list(names: Sequence[str]) -> str:
    """Return names as a sentence lists them: `a`, `b` and `c`."""
    *others, last = [f"`{name}`" for name in names]
    return f"{', '.join(others)} and {last}" if others else last
