"""What a repository shows of itself: its languages and its tools. Nothing is run."""

import posixpath
import re
from collections import Counter
from typing import Any, NamedTuple

from adr_ledger.tree.base import Tree

# The extensions of each language pack's sources.
LANGUAGES = {
    "python": ("py",),
    "typescript": ("ts", "tsx", "mts", "cts"),
    "javascript": ("js", "jsx", "mjs", "cjs"),
    "dotnet": ("cs", "csproj", "fsproj", "vbproj"),
    "go": ("go",),
    "rust": ("rs",),
}
PACKS = ("hygiene", *LANGUAGES, "agents")

_LEAST_SHARE = 0.1  # of the source files; below it a language is a stray script
_ALWAYS_ENOUGH = 200
NOT_OURS = r"(^|/)(node_modules|site-packages|vendor|dist|target|obj)/|\.min\.js$"


class Tool(NamedTuple):
    """A linter or a test runner, as a `command` check."""

    name: str
    rule: str
    scope: str
    check: dict[str, Any]


def packs_for(tree: Tree) -> list[str]:
    ours = [path for path in tree.paths if not re.search(NOT_OURS, path)]
    extensions = Counter(path.rpartition(".")[2] for path in ours)
    sizes = {pack: sum(extensions[each] for each in known) for pack, known in LANGUAGES.items()}
    enough = min(_ALWAYS_ENOUGH, max(1, _LEAST_SHARE * sum(sizes.values())))
    has_agent = any("/.claude/" in "/" + path or posixpath.basename(path) == "CLAUDE.md" for path in ours)
    return ["hygiene", *(pack for pack, size in sizes.items() if size >= enough), *["agents"] * has_agent]


def tools_in(tree: Tree) -> list[Tool]:
    return [*_python_tools(tree), *_package_scripts(tree), *_toolchains(tree)]


def _tool(name: str, rule: str, scope: str, run: str, **keys: object) -> Tool:
    return Tool(name, rule, scope, {"type": "command", "run": run.split(), **keys})


def _python_tools(tree: Tree) -> list[Tool]:
    settings = "\n".join(text_or_blank(tree, path) for path in ("pyproject.toml", "setup.cfg", "tox.ini"))

    def is_set_up(name: str, *files: str) -> bool:
        return bool(re.search(rf"(?m)^\[(tool[.:])?{name}\b", settings)) or any(
            path in tree for path in files
        )

    runner = "uv run " if "uv.lock" in tree else "poetry run " if "poetry.lock" in tree else ""
    tools = []
    if is_set_up("ruff", "ruff.toml", ".ruff.toml"):
        run = f"{runner}ruff check --no-fix --output-format sarif"
        tools.append(_tool("ruff", "ruff finds nothing.", "*.py", run, output="sarif", violated_on=[1]))
    if is_set_up("flake8", ".flake8"):
        tools.append(_tool("flake8", "flake8 finds nothing.", "*.py", f"{runner}flake8"))
    if is_set_up("mypy", "mypy.ini", ".mypy.ini"):
        # Without `files` in its settings, mypy needs to be told where to look.
        own = settings + text_or_blank(tree, "mypy.ini") + text_or_blank(tree, ".mypy.ini")
        run = f"{runner}mypy" + " ." * (not re.search(r"(?m)^files\s*=", own))
        tools.append(_tool("mypy", "mypy finds nothing.", "*.py", run, violated_on=[1]))
    if is_set_up("pytest", "pytest.ini", "conftest.py", "tests/conftest.py"):
        run, ran = f"{runner}pytest", r"[1-9]\d* passed"
        tools.append(_tool("pytest", "The tests pass.", "*.py", run, evidence=ran, violated_on=[1]))
    return tools


def _package_scripts(tree: Tree) -> list[Tool]:
    import pyjson5

    try:
        scripts = dict(pyjson5.decode(text_or_blank(tree, "package.json"))["scripts"])
    except (pyjson5.Json5Exception, LookupError, TypeError, ValueError):
        return []
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
    runner = next((runner for lock, runner in locks.items() if lock in tree), "npm")
    scope = "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"
    return [
        _tool(f"{runner}-{name}", f"The package's `{name}` script passes.", scope, f"{runner} run {name}")
        for name in ("lint", "typecheck", "type-check", "test")
        if name in scripts and "no test specified" not in str(scripts[name])
    ]


def _toolchains(tree: Tree) -> list[Tool]:
    tools = []
    if any("/" not in path and path.endswith((".sln", ".slnx", ".csproj")) for path in tree.paths):
        ran = r"(?i)(passed|succeeded): +[1-9]"
        tools.append(_tool("dotnet-test", "The tests pass.", "*.cs", "dotnet test", evidence=ran))
    if "go.mod" in tree:
        tools.append(_tool("go-vet", "go vet finds nothing.", "*.go", "go vet ./..."))
        tools.append(_tool("go-test", "The tests pass.", "*.go", "go test ./...", evidence=r"^ok\s"))
    if "Cargo.toml" in tree:
        tools.append(_tool("cargo-clippy", "Clippy finds nothing.", "*.rs", "cargo clippy -- -D warnings"))
        tools.append(
            _tool("cargo-test", "The tests pass.", "*.rs", "cargo test", evidence=r"[1-9]\d* passed")
        )
    return tools


def text_or_blank(tree: Tree, path: str) -> str:
    return (tree.text_or_none(path) or "") if path in tree else ""
