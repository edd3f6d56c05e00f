"""Which files are manifests, and how each ecosystem compares the names of packages."""

import posixpath
import re
from functools import lru_cache

# What a dependency is for. It may also belong to a group that the manifest names.
STANDARD_GROUPS = ("runtime", "dev", "optional", "peer", "build", "indirect", "managed")

SETUP_FILES = ("setup.cfg", "setup.py")

_KIND_BY_FILE_NAME = {
    "pyproject.toml": "pyproject",
    "package.json": "npm",
    "cargo.toml": "cargo",
    "go.mod": "go",
    "pom.xml": "maven",
    "directory.packages.props": "nuget",
    "directory.build.props": "nuget",
    "directory.build.targets": "nuget",
}
_MANIFEST_ENDINGS = (*_KIND_BY_FILE_NAME, "proj", ".txt", ".in", ".pip")
_REQUIREMENTS_PATH = r"(?:^|[/_.-])requirements(?:[^/]*|/.+)\.(?:txt|in|pip)$"
_DEVELOPMENT_WORD = r"dev|develop|development|tests?|testing|lint|linting|docs?|ci|typing|mypy|commit"
_BUILD_PROPERTY = r"\$[({].*[)}]"


def kind_of(path: str) -> str | None:
    """Return the kind of manifest that a file is by its name, or None if it is no manifest."""
    path = path.lower()
    if not path.endswith(_MANIFEST_ENDINGS):  # rules out most files quickly
        return None
    if path.endswith((".csproj", ".fsproj", ".vbproj")):
        return "nuget"
    if re.search(_REQUIREMENTS_PATH, path):
        return "requirements"
    return _KIND_BY_FILE_NAME.get(posixpath.basename(path))


def may_hold_requirements(path: str) -> bool:
    """Return whether a file could be a requirements file, if a scope or an include names it."""
    name = posixpath.basename(path).lower()
    return name.endswith((".txt", ".in", ".pip", ".lock")) or "." not in name or "req" in name


def groups_of_requirements(path: str) -> tuple[str, ...]:
    """Return the groups of a requirements file, which only its name and its folder's can tell."""
    *folders, name = path.lower().split("/")
    words = [word for word in re.split(r"[_.-]|requirements", name.rpartition(".")[0]) if word]
    if any(re.fullmatch(_DEVELOPMENT_WORD, word) for word in (*words, *folders[-1:])):
        return ("dev", *words)
    return ("runtime", *words)


def package_matches(kind: str, name: str, pattern: str) -> bool:
    """Return whether a declared name fits a name from the ledger, in which `*` is any text."""
    regex = _wildcard_regex(_normalize_package(kind, pattern))
    return any(regex.fullmatch(variant) for variant in _package_variants(kind, name))


def package_might_match(kind: str, name: str, pattern: str) -> bool:
    """Return whether a name that holds an undefined build property would fit the pattern for some value."""
    wanted = _normalize_package(kind, pattern).split("*")
    has_wildcard = len(wanted) > 1
    for variant in _package_variants(kind, name):
        parts = re.split(_BUILD_PROPERTY, variant)
        start_fits = wanted[0].startswith(parts[0]) or (has_wildcard and parts[0].startswith(wanted[0]))
        end_fits = wanted[-1].endswith(parts[-1]) or (has_wildcard and parts[-1].endswith(wanted[-1]))
        if len(parts) > 1 and start_fits and end_fits:
            return True
    return False


def normalize_python_name(name: str) -> str:
    """Return the form in which Python's packaging compares the names of packages, extras and groups."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _package_variants(kind: str, name: str) -> set[str]:
    """Return the names by which a ledger may refer to a declared package."""
    name = _normalize_package(kind, name)
    if kind == "maven":
        return {name, *name.split(":")}
    if kind == "go":
        return {name, re.sub(r"[/.]v\d+$", "", name)}
    return {name}


def _normalize_package(kind: str, name: str) -> str:
    if kind in ("pyproject", "requirements"):
        return normalize_python_name(name)
    if kind == "cargo":
        return name.replace("_", "-").lower()
    if kind == "nuget":
        return name.lower()
    return name


@lru_cache(maxsize=4096)
def _wildcard_regex(pattern: str) -> re.Pattern[str]:
    first, *rest = map(re.escape, pattern.split("*"))
    if not rest:
        return re.compile(first)
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])  # atomic, to keep the time linear
    return re.compile(f"{first}{middle}.*{rest[-1]}")
