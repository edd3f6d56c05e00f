"""The languages whose imports are read, and the scanner's probe for a file's import statements."""

import pkgutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.source.families import of_unknown_kind, shebang_engine
from adr_ledger.source.names import DAMAGED, EMPTY_SCAN, ImportScan, MemberUse
from adr_ledger.source.probes import Engine, Probe, Source

if TYPE_CHECKING:
    from adr_ledger.source.embedded import EmbeddedCode, Host


class Language(NamedTuple):
    """A language. Its code is given by name, so that it is loaded only for a scope with one of its files."""

    modules_class: str  # a subclass of `Modules`, which resolves imports
    scan_function: str  # takes a Source and a dialect, and returns an ImportScan
    dialects: dict[str, str]  # by the extension of a file
    settings_files: tuple[str, ...] = ()  # how the names of the files that steer its imports end
    build_scripts: tuple[str, ...] = ()  # and of the files in the language that only build the project

    def sources_among(self, paths: Iterable[str]) -> list[str]:
        return list(_ending_in(tuple(paths), tuple(self.dialects), self.build_scripts))


@lru_cache(maxsize=256)  # most checks share a few scopes
def _ending_in(paths: tuple[str, ...], endings: tuple[str, ...], other_endings: tuple[str, ...]) -> list[str]:
    return [path for path in paths if path.endswith(endings) and not path.endswith(other_endings)]


LANGUAGES = (
    Language(
        "adr_ledger.source.languages.python:PythonModules",
        "adr_ledger.source.languages.python_scan:scan_python",
        {**dict.fromkeys((".py", ".pyi", ".pyw"), "python"), ".ipynb": "notebook"},
        ("pyproject.toml", "setup.cfg", "requirements.txt"),
    ),
    Language(
        "adr_ledger.source.languages.javascript:JavaScriptModules",
        "adr_ledger.source.languages.javascript_scan:scan_javascript",
        {
            **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
            **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
            ".tsx": "tsx",
            **dict.fromkeys((".vue", ".svelte", ".astro"), "component"),
            ".mdx": "mdx",
        },
        # A tsconfig can extend any JSON file.
        (".json", "deno.jsonc", "pnpm-workspace.yaml", ".babelrc", ".gitignore"),
    ),
    Language(
        "adr_ledger.source.table.modules:CSharpModules",
        "adr_ledger.source.table.scan:scan_table",
        {".cs": "csharp", ".razor": "razor", ".cshtml": "razor"},
        (".csproj", "Directory.Build.props"),
    ),
    Language(
        "adr_ledger.source.table.modules:JvmModules",
        "adr_ledger.source.table.scan:scan_table",
        {".java": "java", ".kt": "kotlin", ".kts": "kotlin"},
        build_scripts=(".gradle.kts",),
    ),
    Language(
        "adr_ledger.source.languages.go:GoModules",
        "adr_ledger.source.languages.go:scan_go",
        {".go": "go"},
        ("go.mod", "go.work"),
    ),
    Language(
        "adr_ledger.source.languages.rust:RustModules",
        "adr_ledger.source.languages.rust_scan:scan_rust",
        {".rs": "rust"},
        ("Cargo.toml",),
    ),
)

_DIALECTS = {extension: dialect for each in LANGUAGES for extension, dialect in each.dialects.items()}
_SCRIPT = "script"  # the dialect of a file whose shebang may tell its language
_HOSTS: "tuple[Host, ...]" = ("component", "mdx", "notebook")
_RELEVANT_ENDINGS = (*_DIALECTS, *(ending for each in LANGUAGES for ending in each.settings_files))


def is_source(path: str) -> bool:
    """Return whether a file is in a language whose imports are read."""
    return path[path.rfind(".") :] in _DIALECTS


def affects_imports(path: str) -> bool:
    """Return whether a file may be source code, or holds settings that steer how imports resolve."""
    return path.endswith(_RELEVANT_ENDINGS) or bool(of_unknown_kind((path,)))


def names_modules(path: str) -> bool:
    """Return whether a file may hold settings that give modules their names or aliases."""
    # C# is named by its namespaces. Its project files hold imports, and dropping one of those is a repair.
    return any(path.endswith(each.settings_files) for each in LANGUAGES if ".cs" not in each.dialects)


def import_requests(paths: Iterable[str]) -> list[tuple[tuple[str, ...], tuple[Probe]]]:
    """Return the scanner's requests for the import statements of the source files among these."""
    by_dialect: dict[str, list[str]] = {}
    others = []
    for path in paths:
        if dialect := _DIALECTS.get(path[path.rfind(".") :]):
            by_dialect.setdefault(dialect, []).append(path)
        else:
            others.append(path)
    if scripts := of_unknown_kind(tuple(others)):
        by_dialect[_SCRIPT] = list(scripts)
    return [(tuple(group), (Probe(imports_engine, dialect),)) for dialect, group in by_dialect.items()]


def imports_engine(dialects: tuple[str, ...]) -> Engine:
    """Build the engine that scans a file's import statements in each of these dialects."""

    def scan_imports(source: Source) -> dict[str, ImportScan]:
        scans = {dialect: _scan(source, dialect) for dialect in dialects}
        return {dialect: scan for dialect, scan in scans.items() if any(scan)}

    return scan_imports


def members_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine that finds the uses of imported members. An argument is a dialect and a name."""
    from adr_ledger.source.languages.members_scan import scan_members

    def find_uses(source: Source) -> dict[str, list[MemberUse]]:
        answers = {}
        for argument in arguments:
            dialect, _, word = argument.partition(" ")
            with suppress(ValueError):  # the scan of its imports reports a damaged file
                if word in source.text and (code := code_in(source, dialect)):
                    uses = scan_members(code.source, code.dialect)
                    answers[argument] = [
                        (code.place(*place), module, names, only_names)
                        for place, module, names, only_names in uses
                        if any(word in name for name in names)
                    ]
        return {argument: uses for argument, uses in answers.items() if uses}

    return find_uses


def members_probe(path: str, word: str) -> Probe:
    """Return the probe for a file's uses of imported members that have a word in their names."""
    return Probe(members_engine, f"{_DIALECTS.get(path[path.rfind('.') :], _SCRIPT)} {word}")


def _scan(source: Source, dialect: str) -> ImportScan:
    try:
        code = code_in(source, dialect)
    except ValueError:
        return DAMAGED
    if code is None:
        return EMPTY_SCAN
    statements, declarations, is_partial = _scan_function(code.dialect)(code.source, code.dialect)
    if dialect == "component":
        from adr_ledger.source.languages.javascript_scan import scan_markup

        statements = tuple(sorted([*statements, *scan_markup(source)]))
    if code.origins:
        statements = tuple((code.place(*place), *rest) for place, *rest in statements)
    return statements, declarations, is_partial


def code_in(source: Source, dialect: str) -> "EmbeddedCode | None":
    """Return the code of a source file or a script, or that which another kind of file holds."""
    from adr_ledger.source.embedded import EmbeddedCode, embedded_code  # a warm run scans no file

    if dialect == _SCRIPT:
        extension = shebang_engine(())(source).get("", "")
        return EmbeddedCode(source, _DIALECTS[extension]) if extension in _DIALECTS else None
    return embedded_code(source, dialect) if dialect in _HOSTS else EmbeddedCode(source, dialect)


@cache
def _scan_function(dialect: str) -> Callable[[Source, str], ImportScan]:
    language = next(language for language in LANGUAGES if dialect in language.dialects.values())
    function: Callable[[Source, str], ImportScan] = pkgutil.resolve_name(language.scan_function)
    return function
