"""The languages whose imports we read, each loaded when a scope first holds one of its files."""

from collections.abc import Iterable
from typing import NamedTuple

from adr_ledger.checks.probes import probe


class Language(NamedTuple):
    name: str  # also its module, which has MODULES; `NAME_scan` has `scan(source, dialect)`
    dialects: dict[str, str]  # by the end of a file's name
    settings: tuple[str, ...]  # how the names of the files that steer its imports end

    def among(self, paths: Iterable[str]) -> list[str]:
        suffixes = tuple(self.dialects)
        return [path for path in paths if path.endswith(suffixes)]


_SCRIPTS = (
    dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript")
    | dict.fromkeys((".ts", ".mts", ".cts"), "typescript")
    | {".tsx": "tsx"}
    | dict.fromkeys((".vue", ".svelte", ".astro"), "component")
)

LANGUAGES = (
    Language("python", dict.fromkeys((".py", ".pyi", ".pyw"), "python"), ("pyproject.toml", "setup.cfg")),
    Language("javascript", _SCRIPTS, (".json", "pnpm-workspace.yaml")),  # a tsconfig can extend any JSON file
    Language("csharp", {".cs": "csharp"}, (".csproj", "Directory.Build.props")),
    Language("java", {".java": "java"}, ()),
    Language("go", {".go": "go"}, ("go.mod",)),
    Language("rust", {".rs": "rust"}, ("Cargo.toml",)),
)

_DIALECTS = {suffix: dialect for language in LANGUAGES for suffix, dialect in language.dialects.items()}
_RELEVANT = (*_DIALECTS, *(ending for language in LANGUAGES for ending in language.settings))


def is_source(path: str) -> bool:
    return path[path.rfind(".") :] in _DIALECTS


def affects_imports(path: str) -> bool:
    """Return whether a file is source code, or holds settings that steer how imports resolve."""
    return path.endswith(_RELEVANT)


def requests(paths: Iterable[str]) -> list[tuple[tuple[str, ...], tuple[str]]]:
    """The scanner's requests for the import statements of those files that are in a language we read."""
    by_dialect: dict[str, list[str]] = {}
    for path in paths:
        if dialect := _DIALECTS.get(path[path.rfind(".") :]):
            by_dialect.setdefault(dialect, []).append(path)
    return [(tuple(group), (probe("imports", dialect),)) for dialect, group in by_dialect.items()]
