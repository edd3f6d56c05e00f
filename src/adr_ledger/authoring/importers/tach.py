"""Turning tach's modules into constraints: one for each module, on what it may not import.

To tach, a file and an import both belong to the nearest module above them.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct, ValidationError, convert

from adr_ledger.authoring.editing import slug
from adr_ledger.authoring.importers.constraints import (
    WRITTEN_OUT,
    ForeignRule,
    Translation,
    unreadable_config,
)
from adr_ledger.authoring.importers.merge import Merge
from adr_ledger.authoring.importers.path_regex import with_contents
from adr_ledger.formats.documents import parse_document
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.tree import Tree
from adr_ledger.source.names import ModulePattern

_ROOT = "<root>"  # the module of all code that is in no other


class _Dependency(Struct):
    path: str


class _Layer(Struct):
    name: str
    closed: bool = False


class _Module(Struct):
    path: str = ""
    paths: list[str] = []
    depends_on: list[str | _Dependency] | None = None
    cannot_depend_on: list[str | _Dependency] = []
    depends_on_external: list[str] | None = None
    cannot_depend_on_external: list[str] = []
    layer: str | None = None
    visibility: list[str] | None = None
    utility: bool = False
    unchecked: bool = False
    strict: bool = False


class _Settings(Struct):
    modules: list[_Module] = []
    interfaces: list[dict[str, Any]] = []
    layers: list[str | _Layer] = []
    source_roots: tuple[str, ...] = (".",)
    exclude: tuple[str, ...] = ("**/tests", "**/docs", "**/venv")
    root_module: Literal["ignore", "allow", "dependenciesonly", "forbid"] = "ignore"
    rules: dict[str, str] = {}
    exact: bool = False
    ignore_type_checking_imports: bool = True
    include_string_imports: bool = False
    forbid_circular_dependencies: bool = False
    layers_explicit_depends_on: bool = False


class _Project:
    """Tach's modules, found in a tree."""

    def __init__(self, tree: Tree, path: str, settings: _Settings) -> None:
        self.settings = settings
        self.layers = [_Layer(name=each) if isinstance(each, str) else each for each in settings.layers]
        folder = posixpath.dirname(path)
        self.excluded = [
            each
            for glob in settings.exclude
            for each in with_contents(posixpath.join(folder, glob).rstrip("/"))
        ]
        try:
            is_excluded = globs.matcher(tuple(self.excluded))
        except ValueError as error:
            raise AdrError(f"{path}: exclude: {error}") from None
        self.files = [each for each in tree.paths if each.endswith(".py") and not is_excluded(each)]
        folders = {"/".join(each.split("/")[:n]) for each in self.files for n in range(each.count("/") + 1)}
        self.roots: list[str] = []
        for root in (posixpath.normpath(posixpath.join(folder, each)) for each in settings.source_roots):
            self.roots += [""] if root == "." else sorted(f for f in folders if _fits(root, f, "/"))
        self.places: dict[str, set[str]] = defaultdict(set)  # the globs of each Python module's files
        for root in self.roots:
            prefix = f"{root}/".lstrip("/")
            for file in globs.starting_with(prefix, self.files):
                parts = file[len(prefix) : -len(".py")].split("/")
                for depth in range(1, len(parts)):
                    self.places[".".join(parts[:depth])].add(f"{prefix}{'/'.join(parts[:depth])}/**/*.py")
                if parts[-1] != "__init__":
                    self.places[".".join(parts)].add(file)
        self.modules = {} if settings.root_module == "ignore" else {_ROOT: _Module(depends_on=[])}
        self.missing: list[str] = []
        for module in settings.modules:
            for pattern in filter(None, [module.path, *module.paths]):
                found = [name for name in [*self.places, *self.modules] if _fits(pattern, name)]
                self.modules |= dict.fromkeys(sorted(found), module)
                if not found and pattern != _ROOT:
                    self.missing.append(pattern)

    def names_of(self, module: str) -> list[str]:
        """Return the Python modules that one of tach's stands for."""
        if module != _ROOT:
            return [module]
        return [name for name in self.places if "." not in name and name not in self.modules]

    def parent_of(self, module: str) -> str | None:
        """Return the nearest of tach's modules that holds this one."""
        while "." in module:
            module = module.rpartition(".")[0]
            if module in self.modules:
                return module
        return _ROOT if _ROOT in self.modules and module not in self.modules else None

    def may_import(self, importer: str, imported: str) -> bool:
        """Return whether tach lets one module import another. Layers are judged first, as it does."""
        source, target = self.modules[importer], self.modules[imported]
        if importer == imported:
            return True
        order = [layer.name for layer in self.layers]
        if source.layer and target.layer and source.layer != target.layer:
            upper, lower = order.index(source.layer), order.index(target.layer)
            if upper > lower or any(layer.closed for layer in self.layers[upper + 1 : lower]):
                return False
            if target.utility or not self.settings.layers_explicit_depends_on:
                return True
        if _lists(source.cannot_depend_on, imported):
            return False
        return source.depends_on is None or target.utility or _lists(source.depends_on, imported)

    def translations(self, importer: str) -> Iterator[Translation]:
        """Yield the checks for one module. A module that is forbidden inside an allowed one needs another."""
        forbidden = [name for name in self.modules if not self.may_import(importer, name)]
        children = [name for name in self.modules if self.parent_of(name) == importer]
        include = sorted(glob for name in self.names_of(importer) for glob in self.places[name])
        exclude = sorted(glob for name in children for glob in self.places[name])
        scope = {"include": include, "exclude": exclude + self.excluded}
        by_depth: dict[int, list[str]] = defaultdict(list)
        for name in forbidden:
            by_depth[self._times_allowed_again(name, forbidden)].append(name)
        for depth, names in sorted(by_depth.items()):
            allowed = [n for n in self.modules if n not in forbidden and self.parent_of(n) in names]
            check = {
                "type": "imports",
                "forbid": [
                    n for name in names if self.parent_of(name) not in names for n in self.names_of(name)
                ],
                "except": allowed,
                "type_only": "ignore" if self.settings.ignore_type_checking_imports else None,
                "lazy": "ignore" if self.settings.rules.get("local_imports", "error") != "error" else None,
                "roots": [root for root in self.roots if root not in ("", "src")],
            }
            if include and check["forbid"]:
                yield Translation(f"nested {depth}" if depth else "", scope, check)

    def _times_allowed_again(self, name: str, forbidden: list[str]) -> int:
        """Count the allowed modules above this one whose own parent is forbidden."""
        parent = self.parent_of(name)
        if parent is None:
            return 0
        above = self._times_allowed_again(parent, forbidden)
        return above + 1 if name not in forbidden and parent in forbidden else above


def read_rules(merge: Merge, path: str) -> list[ForeignRule]:
    """Return the rules in a `tach.toml`, or under `tool.tach` in a `pyproject.toml`."""
    tree = merge.project.tree
    settings = _read_settings(tree, path)
    project = _Project(tree, path, settings)
    rules = []
    for name, module in project.modules.items():
        if module.layer and module.layer not in [layer.name for layer in project.layers]:
            raise AdrError(f"{path}: `{name}` is in the layer `{module.layer}`, which `layers` does not list")
    for name, module in project.modules.items():
        if not module.unchecked and (translations := list(project.translations(name))):
            allowed = [
                f"`{each}`" for each in project.modules if each != name and project.may_import(name, each)
            ]
            exceptions = f" but {', '.join(allowed)}" if allowed else ""
            wording = f"`{name}` imports no other module{exceptions}."
            rules.append(ForeignRule(f"tach-{slug(name)}", wording, translations=translations))
    for name in project.missing:
        why = "no such module is under `source_roots`"
        rules.append(ForeignRule(f"tach-{slug(name)}", f"`{name}` keeps to its imports.", why_ungated=why))
    for name, wording in _untranslated(tree, settings):
        rules.append(ForeignRule(f"tach-{slug(name)}", wording, why_ungated="no check says this"))
    for module in settings.modules:
        for pattern in (module.path, *module.paths):
            if "*" in pattern:
                merge.remark(WRITTEN_OUT, pattern)
    for file in project.files:
        if "tach-ignore" in (tree.text_or_none(file) or ""):
            merge.remark("Has `tach-ignore`, which checks do not read; waive or baseline its findings", file)
    return rules


def _read_settings(tree: Tree, path: str) -> _Settings:
    try:
        data = parse_document(tree.text_or_none(path) or "", "toml")
        return convert(data["tool"].get("tach", {}) if "tool" in data else data, _Settings)
    except ValidationError as error:
        raise AdrError(f"{path}: {error}") from None
    except ValueError as error:
        raise unreadable_config(path, error) from None


def _untranslated(tree: Tree, settings: _Settings) -> Iterator[tuple[str, str]]:
    """Yield a name and a sentence for each thing that tach checks and no constraint will."""
    if settings.exact:
        yield "exact", "Each module uses all the modules that it declares a dependency on."
    if settings.forbid_circular_dependencies:
        yield "no-cycles", "The dependencies that modules declare form no cycle."
    if settings.include_string_imports:
        yield "string-imports", "A module that is named in a string counts as imported."
    if settings.root_module == "forbid":
        yield "no-root", "All code that imports or is imported belongs to a module."
    for interface in settings.interfaces:
        owners, exposed = interface.get("from", "each module"), interface.get("expose")
        yield f"interface {owners}", f"Of {owners}, other modules use only {exposed}."
    for module in settings.modules:
        name = ", ".join(filter(None, [module.path, *module.paths]))
        if module.strict:
            yield f"{name} strict", f"Other modules use only what `{name}` lists in `__all__`."
        if module.visibility is not None:
            yield f"{name} visibility", f"Only {module.visibility} may declare a dependency on `{name}`."
        if module.depends_on_external is not None or module.cannot_depend_on_external:
            yield f"{name} external", f"`{name}` imports only the outside packages that tach allows it."
    for path in tree.paths:
        if posixpath.basename(path) == "tach.domain.toml":
            yield posixpath.dirname(path), f"The modules in {path} keep to their imports."


def _fits(pattern: str, name: str, separator: str = ".") -> bool:
    """Return whether one of tach's patterns matches exactly this name."""
    return pattern == name or (
        "*" in pattern and ModulePattern(f"={pattern}", [pattern], separator).covers(name)
    )


def _lists(dependencies: list[str | _Dependency], module: str) -> bool:
    return any(_fits(each if isinstance(each, str) else each.path, module) for each in dependencies)
