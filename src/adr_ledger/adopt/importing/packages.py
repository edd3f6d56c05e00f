"""The root packages of a set of contracts: where their modules are, and how the ledger names them."""

import posixpath
import re

from adr_ledger.checks.languages.names import Name
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.tree.base import Tree


class Packages:
    def __init__(self, tree: Tree, config: str, names: list[str]) -> None:
        if not names:
            raise AdrError(f"{config} names no `root_package`")
        sources = [path for path in tree.paths if path.endswith(".py")]
        self.homes = {name: _home(sources, config, name) for name in names}
        self.files: dict[str, str | None] = {}  # by module; None for a folder with no `__init__.py`
        for name, home in self.homes.items():
            for path in globs.starting_with(f"{home}{name.replace('.', '/')}/", sources):
                parts = path[len(home) : -len(".py")].removesuffix("/__init__").split("/")
                self.files[".".join(parts)] = path
                for depth in range(name.count(".") + 1, len(parts)):
                    self.files.setdefault(".".join(parts[:depth]), None)

    @property
    def roots(self) -> list[str]:
        """The folders that a check would not take for source roots by itself."""
        return sorted({home.rstrip("/") for home in self.homes.values()} - {"", "src"})

    def is_own(self, expression: str) -> bool:
        return expression.startswith("*") or any(
            globs.is_under(expression.replace(".", "/"), name.partition(".")[0]) for name in self.homes
        )

    def name(self, expression: str, *, alone: bool = False) -> str:
        """Their `**` is one segment or more. They see an outside package as one module."""
        return "=" * (alone and self.is_own(expression)) + expression.replace("**", "*.**")

    def matching(self, expression: str) -> list[str]:
        if "*" not in expression:
            return [expression]
        text = self.name(expression)
        return sorted(filter(Name("=" + text, [text], ".").covers, self.files))

    def globs(self, expression: str, *, alone: bool = False) -> list[str]:
        """After a last `*` these also take in the parent's `__init__.py`."""
        found = []
        for root, home in self.homes.items():
            head, _, rest = expression.partition(".")
            if head in ("*", "**"):
                names = [f"{root}.{rest}".rstrip("."), *[f"{root}.{expression}"] * (head == "**")]
            else:
                names = [expression] * globs.is_under(expression.replace(".", "/"), root.replace(".", "/"))
            for name in names:
                stem = home + name.replace("**", "**/*").replace(".", "/")
                module, package = f"{stem}.py", f"{stem}/__init__.py" if alone else f"{stem}/**/*.py"
                is_module = self.files.get(name) == module
                found += [module, package] if "*" in name else [module if is_module else package]
        return found

    def scope(self, expressions: list[str], *, alone: bool = False) -> dict[str, list[str]]:
        include = [glob for expression in expressions for glob in self.globs(expression, alone=alone)]
        names = [Name("=" * alone + self.name(each), [self.name(each)], ".") for each in expressions]
        is_included = globs.matcher(tuple(include))
        exclude = [
            path
            for module, path in self.files.items()
            if path and is_included(path) and not any(name.covers(module) for name in names)
        ]
        return {"include": list(dict.fromkeys(include)), "exclude": exclude}


def _home(sources: list[str], config: str, name: str) -> str:
    """The folder that holds the package, with its slash: the nearest to the configuration."""
    folder, beside = f"/{name.replace('.', '/')}/", posixpath.dirname(config)
    homes = {
        f"/{path}"[1 : found.start() + 1]
        for path in sources
        for found in re.finditer(f"(?={re.escape(folder)})", f"/{path}")
    }
    if not homes:
        raise AdrError(f"{config}: the root package `{name}` is not in this project")
    known = set(sources)
    return min(
        homes,
        key=lambda home: (
            f"{home}{folder[1:]}__init__.py" not in known,
            not globs.is_under(home.rstrip("/"), beside),
            home.count("/"),
            not home.endswith("src/"),
            home,
        ),
    )
