"""Finding a repository's languages, tools, decision records and import contracts from its files alone."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from adr_ledger.formats.documents import decode_json
from adr_ledger.model.globs import is_under, matcher, nfc
from adr_ledger.model.ledger import Ledger
from adr_ledger.repo.tree import Tree

# The extensions of each language pack's sources.
_LANGUAGES = {
    "python": ("py",),
    "typescript": ("ts", "tsx", "mts", "cts"),
    "javascript": ("js", "jsx", "mjs", "cjs", "vue", "svelte", "astro"),
    "dotnet": ("cs", "csproj", "fsproj", "vbproj"),
    "java": ("java",),
    "kotlin": ("kt",),
    "go": ("go",),
    "rust": ("rs",),
}
PACKS = ("hygiene", *_LANGUAGES, "agents")

# A language gets its pack if it has this share of the source files, or this many. Less is a stray script.
_ENOUGH_SHARE = 0.1
_ENOUGH_FILES = 200
_THIRD_PARTY_PATH = r"(^|/)(node_modules|site-packages|vendor|dist|target|obj)/|\.min\.js$"

_OTHER_SOURCES = ("scala", "swift", "c", "cc", "cpp", "rb", "php", "dart", "ex")

# What is not the product: its tests, wherever they are, and what stands beside its source.
_KIND_OF_TESTS = r"(unit|integration|e2e|acceptance|functional|smoke|system|regression)[-_]?tests?"
_TEST_FOLDER = (
    rf"(?i:_*(tests?|fixtures?|mocks?)_*|test[-_]?data|e2e|fuzz|{_KIND_OF_TESTS})"
    r"|.*[a-z.]Tests?|testFixtures|generated"
)
_TEST_FILES = (
    *("*.test.*", "*.spec.*", "*.stories.*", "*.config.*", ".*rc.*", "*_test.go", "*_test.py", "test_*.py"),
    *("**/conftest.py", "**/tests.py", "**/setup.py", "**/noxfile.py", "**/build.rs"),
    *("*.kts", "*.ipynb", "*.mdx"),
)
_SIDE_FOLDER = r"\..+|docs?|examples?|samples?|demos?|scripts?|bench(es|marks?)?|www|website|third[-_]party"
_SAMPLE_FOLDER = (
    rf"(?i)(^|/)(_*tests?_*|{_KIND_OF_TESTS}|_*fixtures?_*|test[-_]?data|__mocks__|e2e"
    r"|examples?|samples?|demos?)/"
)

_PROSE_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".asc")
_RECORD_FOLDER = r"(?i)((?:.*?/)??(?:[^/]*[-_.])?(?:adrs?|decisions|decision[-_](?:records|log)))/"
_INDEX_NAME = (
    r"(?i)_?(readme|index|toc|summary|sidebar|nav|contents|changelog|contributing|license)([._-]\w\w)?"
)
_TEMPLATE_WORD = r"templates?|vorlage|plantilla|mod[èe]le|modelo|テンプレート|模板"
_WORDS_BESIDE_TEMPLATE = (
    r"m?adrs?|architectur(e|al)|decisions?|records?|short|long|full|bare|minimal|[xny]+|mm|dd|md|new|the"
)

# For each linter of imports: the files that it looks for, in its own order, and what marks its rules.
_LINTERS = {
    "import-linter": (
        ("setup.cfg", ".importlinter", "pyproject.toml", "importlinter.toml"),
        r"(?m)^\s*\[+((tool\.)?importlinter\b|contracts\]\])",
    ),
    "tach": (
        ("tach.toml", "pyproject.toml"),
        r"(?m)^\s*(\[\[(tool\.tach\.)?modules\]\]|\[tool\.tach\]|source_roots\s*=)",
    ),
    "dependency-cruiser": (
        tuple(f".dependency-cruiser.{extension}" for extension in ("json", "js", "cjs", "mjs")),
        r"""\b(forbidden|allowed|required)["']?\s*:\s*\[|\bextends["']?\s*:""",
    ),
}


class Tool(NamedTuple):
    """A linter or a test runner, as a `command` check."""

    name: str
    rule: str
    scope: str
    check: dict[str, Any]


def packs_for(tree: Tree) -> list[str]:
    """Return the names of the starter packs that suit a repository."""
    ours = [path for path in tree.paths if not re.search(_THIRD_PARTY_PATH, path)]
    sources = {*_OTHER_SOURCES, *(each for known in _LANGUAGES.values() for each in known)}
    code = [path for path in ours if path.rpartition(".")[2] in sources]
    product = [path for path in code if not non_product_glob(path)] or code
    extensions = Counter(path.rpartition(".")[2] for path in product)
    sizes = {pack: sum(extensions[each] for each in known) for pack, known in _LANGUAGES.items()}
    packs = ["hygiene", *(pack for pack, size in sizes.items() if is_enough(size, len(product)))]
    if "typescript" in packs and "javascript" in packs:
        packs.remove("javascript")  # the other has the same rules, and they read both languages
    if any("/.claude/" in "/" + path or posixpath.basename(path) == "CLAUDE.md" for path in ours):
        packs.append("agents")
    return packs


def is_enough(files: int, total: int) -> bool:
    """Return whether a language with this many of the `total` source files counts as the project's."""
    return files >= min(_ENOUGH_FILES, max(1, _ENOUGH_SHARE * total))


def non_product_glob(path: str) -> str | None:
    """If a file is a test, a script or otherwise no part of the product, return a glob for such files."""
    *folders, _ = path.split("/")
    for depth, folder in enumerate(folders):
        if re.fullmatch(_TEST_FOLDER, folder) or re.search(_THIRD_PARTY_PATH, f"{folder}/"):
            return "**/*Tests/**" if folder.endswith("Tests") else f"**/{folder}"
        # Below `src`, a name such as `samples` is a package's.
        if re.fullmatch(_SIDE_FOLDER, folder) and "src" not in folders[:depth]:
            return "/".join(folders[: depth + 1])
        if "{{" in folder and depth:  # a template of a project
            return "/".join(folders[:depth])
    if not matcher(_TEST_FILES)(path):
        return None
    return next(glob for glob in _TEST_FILES if matcher((glob,))(path))


def tools_in(tree: Tree) -> list[Tool]:
    """Return the linters and test runners that a repository has set up."""
    return [*_python_tools(tree), *_package_scripts(tree), *_toolchains(tree)]


def is_prose(path: str) -> bool:
    """Return whether a file is the project's own, and in a format that records are written in."""
    return path.lower().endswith(_PROSE_ENDINGS) and not re.search(_THIRD_PARTY_PATH, path)


def record_name(path: str) -> str:
    """Return a file's name without its extension, or its folder's name for `0007-name/README.md`."""
    folder, name = posixpath.split(nfc(path))
    stem, parent = posixpath.splitext(name)[0], posixpath.basename(folder)
    is_own_folder = re.match(r"(?i)(adr[-_]?)?[0-9]{3,}[-_]|adr[-_]?[0-9]+$|[01][0-9]{2,3}$", parent)
    if is_own_folder and stem.lower() in ("readme", "index", "_index"):
        return parent
    return stem


def match_record_number(name: str) -> re.Match[str] | None:
    """Match the number that a name starts with. The groups are the letters before it, and its digits."""
    found = re.match(r"(?i)(?:((?:[a-z]+-)?adr|[a-z]{1,5})[-_ ]?)??([0-9]+)(?![0-9])", name)
    if found and found[1] and len(found[2]) < 3 and not found[1].lower().endswith(("dr", "rfc")):
        return None  # It is a word, such as `oauth2`.
    if found and not found[1] and re.match(r"(?i)[1-9][0-9]?[a-z]", name):
        return None  # So is `2d` or `3rd`.
    return found


def starts_with_date(name: str) -> bool:
    """Return whether a record's name starts with a date rather than a number."""
    return bool(re.match(r"(?i)(adr[-_]?)?(\d{8}|\d+[-_.]\d+[-_.]\d+)", name))


def record_id(letters: str | None, digits: str) -> str:
    """Return the id for a numbered record, such as `ADR-0007`."""
    return f"{(letters or 'ADR').upper()}-{digits}"


def passed_over_by_name(path: str) -> str | None:
    """Return `index` or `template` if a file's path shows it to be one."""
    name = record_name(path)
    if re.fullmatch(_INDEX_NAME, name.lstrip("0-_")):
        return "index"
    # A record may well be about templates, so the name must say nothing else.
    words = [w for w in re.findall(r"[^\W\d_]+", name.lower()) if not re.fullmatch(_WORDS_BESIDE_TEMPLATE, w)]
    if words and all(re.fullmatch(_TEMPLATE_WORD, word) for word in words):
        return "template"
    folder = posixpath.basename(posixpath.dirname(path)).strip("_.").lower()
    if re.fullmatch(_TEMPLATE_WORD, folder) and not match_record_number(name):
        return "template"
    return None


def is_sample(path: str) -> bool:
    """Return whether a path is in a folder of tests, fixtures or examples."""
    return bool(re.search(_SAMPLE_FOLDER, path))


def record_folders(tree: Tree, *, samples: bool = False) -> dict[str, int]:
    """Return the folders of decision records, each with how many it holds.

    Those among tests and examples are not the project's own. With `samples`, only those are returned.
    """
    configured = _text_or_blank(tree, ".adr-dir").strip().removeprefix("./").strip("/")  # from adr-tools
    folders = Counter[str]()
    for path in tree.paths:
        if not is_prose(path) or passed_over_by_name(path):
            continue
        if configured and is_under(path, configured):
            folders[configured] += 1
        elif found := re.match(_RECORD_FOLDER, path):
            folders[found[1]] += 1
        elif "/" in path and _is_plainly_a_record(tree, path):
            is_own_folder = not posixpath.basename(path).startswith(record_name(path))
            folder = posixpath.dirname(posixpath.dirname(path) if is_own_folder else path)
            folders[folder or posixpath.dirname(path)] += 1
    return {
        folder: count
        for folder, count in folders.items()
        if samples == (folder != configured and is_sample(folder + "/"))
    }


def _is_plainly_a_record(tree: Tree, path: str) -> bool:
    """Return whether a file is named like `adr-012`, or is numbered and has a status and a decision."""
    name = record_name(path)
    if re.match(r"(?i)adr[-_ ]?[0-9]", name):
        return True
    if not re.match(r"[0-9]{3,}[-_]", name):
        return False
    text = _text_or_blank(tree, path)
    return all(re.search(rf"(?im)^[^\w\n]*{word}\b", text) for word in ("status", "decision"))


def new_record_folders(tree: Tree, ledger: Ledger) -> dict[str, int]:
    """Return the folders of records in which no decision has its document."""
    documents = [decision.document for decision in ledger.decisions.values() if decision.document]
    return {
        folder: count
        for folder, count in record_folders(tree).items()
        if not any(is_under(document, folder) for document in documents)
    }


def reserved_ids(tree: Tree) -> list[str]:
    """Return the ids that the numbered records would get, whether or not they have been imported yet."""
    folders = record_folders(tree)
    ids = []
    for path in tree.paths:
        if is_prose(path) and any(is_under(path, folder) for folder in folders):
            name = record_name(path)
            found = match_record_number(name)
            if found and not starts_with_date(name) and not passed_over_by_name(path):
                ids.append(record_id(found[1], found[2]))
    return ids


def contract_files(tree: Tree) -> list[str]:
    """Return the file in which each linter of imports would find its rules."""
    found = []
    for linter, (candidates, _) in _LINTERS.items():
        found += [path for path in candidates if linter in linters_in(tree, path)][:1]
    return list(dict.fromkeys(found))


def linters_in(tree: Tree, path: str) -> list[str]:
    """Return the linters of imports whose rules a file holds."""
    text = _text_or_blank(tree, path)
    return [linter for linter, (_, marker) in _LINTERS.items() if re.search(marker, text)]


def _tool(name: str, rule: str, scope: str, run: str, **keys: object) -> Tool:
    return Tool(name, rule, scope, {"type": "command", "run": run.split(), **keys})


def _python_tools(tree: Tree) -> Iterator[Tool]:
    settings = "\n".join(_text_or_blank(tree, path) for path in ("pyproject.toml", "setup.cfg", "tox.ini"))

    def is_set_up(name: str, *files: str) -> bool:
        has_section = re.search(rf"(?m)^\[(tool[.:])?{name}\b", settings)
        return bool(has_section) or any(path in tree for path in files)

    runner = ""
    if "uv.lock" in tree:
        runner = "uv run "
    elif "poetry.lock" in tree:
        runner = "poetry run "
    if is_set_up("ruff", "ruff.toml", ".ruff.toml"):
        run = f"{runner}ruff check --no-fix --output-format sarif"
        yield _tool("ruff", "ruff finds nothing.", "*.py", run, output="sarif", violated_on=[1])
    if is_set_up("flake8", ".flake8"):
        yield _tool("flake8", "flake8 finds nothing.", "*.py", f"{runner}flake8")
    if is_set_up("mypy", "mypy.ini", ".mypy.ini"):
        run = f"{runner}mypy"
        mypy_settings = settings + _text_or_blank(tree, "mypy.ini") + _text_or_blank(tree, ".mypy.ini")
        if not re.search(r"(?m)^files\s*=", mypy_settings):
            run += " ."  # Without `files` in its settings, mypy needs to be told where to look.
        yield _tool("mypy", "mypy finds nothing.", "*.py", run, violated_on=[1])
    if is_set_up("pytest", "pytest.ini", "conftest.py", "tests/conftest.py"):
        run = f"{runner}pytest"
        yield _tool("pytest", "The tests pass.", "*.py", run, evidence=r"[1-9]\d* passed", violated_on=[1])


def _package_scripts(tree: Tree) -> list[Tool]:
    try:
        scripts = dict(decode_json(_text_or_blank(tree, "package.json"))["scripts"])
    except (LookupError, TypeError, ValueError):
        return []
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
    runner = next((runner for lock, runner in locks.items() if lock in tree), "npm")
    scope = "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"
    return [
        _tool(f"{runner}-{name}", f"The package's `{name}` script passes.", scope, f"{runner} run {name}")
        for name in ("lint", "typecheck", "type-check", "test")
        if name in scripts and "no test specified" not in str(scripts[name])
    ]


def _toolchains(tree: Tree) -> Iterator[Tool]:
    if any("/" not in path and path.endswith((".sln", ".slnx", ".csproj")) for path in tree.paths):
        passed = r"(?i)(passed|succeeded): +[1-9]"
        yield _tool("dotnet-test", "The tests pass.", "*.cs", "dotnet test", evidence=passed)
    if "go.mod" in tree:
        yield _tool("go-vet", "go vet finds nothing.", "*.go", "go vet ./...")
        yield _tool("go-test", "The tests pass.", "*.go", "go test ./...", evidence=r"^ok\s")
    if "Cargo.toml" in tree:
        yield _tool("cargo-clippy", "Clippy finds nothing.", "*.rs", "cargo clippy -- -D warnings")
        yield _tool("cargo-test", "The tests pass.", "*.rs", "cargo test", evidence=r"[1-9]\d* passed")


def _text_or_blank(tree: Tree, path: str) -> str:
    """Return a file's text, or "" if it is not one of the project's files or cannot be read."""
    if path not in tree:
        return ""
    return tree.text_or_none(path) or ""
