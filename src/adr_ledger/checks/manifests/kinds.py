"""Which files are manifests, and how each ecosystem compares names."""

import posixpath
import re
from functools import lru_cache

# What a declaration is for. It may also belong to a group that the manifest names.
GROUPS = ("runtime", "dev", "optional", "peer", "build", "indirect", "managed")

SETUP_FILES = ("setup.cfg", "setup.py")

_BY_NAME = {
    "pyproject.toml": "pyproject",
    "package.json": "npm",
    "cargo.toml": "cargo",
    "go.mod": "go",
    "pom.xml": "maven",
    **dict.fromkeys(
        ("directory.packages.props", "directory.build.props", "directory.build.targets"), "nuget"
    ),
}
_ENDINGS = (*_BY_NAME, "proj", ".txt", ".in", ".pip")
_REQUIREMENTS = r"(?:^|[/_.-])requirements(?:[^/]*|/.+)\.(?:txt|in|pip)$"
_FOR_DEVELOPMENT = r"dev|develop|development|tests?|testing|lint|linting|docs?|ci|typing|mypy|commit"
_PLACEHOLDER = r"\$[({].*[)}]"


def kind_of(path: str) -> str | None:
    path = path.lower()
    if not path.endswith(_ENDINGS):
        return None
    if path.endswith((".csproj", ".fsproj", ".vbproj")):
        return "nuget"
    return "requirements" if re.search(_REQUIREMENTS, path) else _BY_NAME.get(posixpath.basename(path))


def may_hold_requirements(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return name.endswith((".txt", ".in", ".pip", ".lock")) or "." not in name or "req" in name


def groups_of_requirements(path: str) -> tuple[str, ...]:
    """Only its name says what a requirements file is for."""
    *folders, name = path.lower().split("/")
    words = [word for word in re.split(r"[_.-]|requirements", name.rpartition(".")[0]) if word]
    is_dev = any(re.fullmatch(_FOR_DEVELOPMENT, word) for word in (*words, *folders[-1:]))
    return ("dev" if is_dev else "runtime", *words)


def is_named(kind: str, name: str, written: str) -> bool:
    """Whether a name from the ledger, in which `*` is any text, stands for this declared one."""
    return any(_matcher(_folded(kind, written)).fullmatch(each) for each in _spellings(kind, name))


def might_be_named(kind: str, name: str, written: str) -> bool:
    """For a name that holds a build property which its file does not define: whether some value would fit."""
    wanted = _folded(kind, written).split("*")
    for spelling in _spellings(kind, name):
        parts = re.split(_PLACEHOLDER, spelling)
        starts = wanted[0].startswith(parts[0]) or (len(wanted) > 1 and parts[0].startswith(wanted[0]))
        ends = wanted[-1].endswith(parts[-1]) or (len(wanted) > 1 and parts[-1].endswith(wanted[-1]))
        if len(parts) > 1 and starts and ends:
            return True
    return False


def _spellings(kind: str, name: str) -> set[str]:
    name = _folded(kind, name)
    if kind == "maven":
        return {name, *name.split(":")}
    return {name, re.sub(r"[/.]v\d+$", "", name)} if kind == "go" else {name}


def _folded(kind: str, name: str) -> str:
    if kind in ("pyproject", "requirements"):
        return re.sub(r"[-_.]+", "-", name).lower()
    if kind == "cargo":
        return name.replace("_", "-").lower()
    return name.lower() if kind == "nuget" else name


@lru_cache(maxsize=4096)
def _matcher(written: str) -> re.Pattern[str]:
    first, *rest = map(re.escape, written.split("*"))
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])  # atomic, to keep the time linear
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""))
