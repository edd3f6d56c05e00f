"""The root packages of a set of contracts: where their modules are, and how the ledger names them.

An *expression* is import-linter's name for modules, such as `shop.*.api`. With `exact`, it means those
modules alone and not their descendants.
"""

import posixpath
import re

from adr_ledger.checks.languages.names import ModulePattern
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.tree.base import Tree


class RootPackages:
    """The packages that import-linter's `root_packages` names, found in a tree."""

    def __init__(self, tree: Tree, config_path: str, names: list[str]) -> None:
        if not names:
            raise AdrError(f"{config_path} names no `root_package`")
        sources = [path for path in tree.paths if path.endswith(".py")]
        self.parents = {name: _find_parent_folder(sources, config_path, name) for name in names}
        self.files: dict[str, str | None] = {}  # by module; None for a folder with no `__init__.py`
        for name, parent in self.parents.items():
            for path in globs.starting_with(f"{parent}{name.replace('.', '/')}/", sources):
                parts = path[len(parent) : -len(".py")].removesuffix("/__init__").split("/")
                self.files[".".join(parts)] = path
                for depth in range(name.count(".") + 1, len(parts)):
                    self.files.setdefault(".".join(parts[:depth]), None)

    @property
    def source_roots(self) -> list[str]:
        """The folders that a check would not take for source roots by itself."""
        return sorted({parent.rstrip("/") for parent in self.parents.values()} - {"", "src"})

    def ledger_name(self, expression: str, *, exact: bool = False) -> str:
        """Return an expression as the ledger writes it."""
        name = expression.replace("**", "*.**")  # To import-linter, `**` is at least one segment.
        path = expression.replace(".", "/")
        is_own = name.startswith("*") or any(globs.is_under(path, r.partition(".")[0]) for r in self.parents)
        # import-linter sees an outside package as one module, so its descendants always count.
        return f"={name}" if exact and is_own else name

    def modules_matching(self, expression: str) -> list[str]:
        """Return the modules that an expression's wildcards stand for today."""
        if "*" not in expression:
            return [expression]
        name = self.ledger_name(expression)
        return sorted(filter(ModulePattern(f"={name}", [name], ".").covers, self.files))

    def file_globs(self, expression: str, *, exact: bool = False) -> list[str]:
        """Return globs for an expression's files. After a last `*` they match the parent's `__init__.py`."""
        found = []
        for root, parent in self.parents.items():
            for name in _expressions_within(root, expression):
                stem = parent + name.replace("**", "**/*").replace(".", "/")
                as_module = f"{stem}.py"
                as_package = f"{stem}/__init__.py" if exact else f"{stem}/**/*.py"
                if "*" in name:
                    found += [as_module, as_package]
                elif self.files.get(name) == as_module:
                    found.append(as_module)
                else:
                    found.append(as_package)
        return found

    def scope(self, expressions: list[str], *, exact: bool = False) -> dict[str, list[str]]:
        """Return a scope that holds the files of these expressions, and no others."""
        include = [glob for expression in expressions for glob in self.file_globs(expression, exact=exact)]
        prefix = "=" if exact else ""
        names = [ModulePattern(prefix + name, [name], ".") for name in map(self.ledger_name, expressions)]
        is_included = globs.matcher(tuple(include))
        exclude = [
            path
            for module, path in self.files.items()
            if path and is_included(path) and not any(name.covers(module) for name in names)
        ]
        return {"include": list(dict.fromkeys(include)), "exclude": exclude}

    def whole_scope(self) -> dict[str, list[str]]:
        """Return a scope that holds all the root packages."""
        return self.scope(list(self.parents))


def _expressions_within(root: str, expression: str) -> list[str]:
    """Return what an expression means inside one root package, with a leading wildcard filled in."""
    head, _, rest = expression.partition(".")
    if head == "*":
        return [f"{root}.{rest}".rstrip(".")]
    if head == "**":
        return [f"{root}.{rest}".rstrip("."), f"{root}.{expression}"]
    if globs.is_under(expression.replace(".", "/"), root.replace(".", "/")):
        return [expression]
    return []


def _find_parent_folder(sources: list[str], config_path: str, package: str) -> str:
    """Return the folder that holds a package, with its slash. A regular package near the config wins."""
    folder = package.replace(".", "/") + "/"
    pattern = f"(?:^|(?<=/))(?={re.escape(folder)})"
    parents = {path[: found.start()] for path in sources for found in re.finditer(pattern, path)}
    if not parents:
        raise AdrError(f"{config_path}: the root package `{package}` is not in this project")
    known = set(sources)
    return min(
        parents,
        key=lambda parent: (
            f"{parent}{folder}__init__.py" not in known,
            not globs.is_under(parent.rstrip("/"), posixpath.dirname(config_path)),
            parent.count("/"),
            not parent.endswith("src/"),
            parent,
        ),
    )
