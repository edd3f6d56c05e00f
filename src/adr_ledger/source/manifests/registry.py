"""Which files are manifests, what each declares with the files that it includes, and how names compare."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from adr_ledger.model.outcome import Unread
from adr_ledger.source.manifests.base import ManifestEntry
from adr_ledger.source.paths import folder_of, join_path, walk_up
from adr_ledger.source.probes import Engine, Probe, Source, text_probe
from adr_ledger.source.scanner import Scanner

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


class Dependency(NamedTuple):
    """A package or project that a manifest declares."""

    name: str
    line: int | None  # in the manifest; for an included dependency, the line of the include
    groups: tuple[str, ...]
    origin: tuple[str, int | None] | None = None  # the file and line where an included dependency is written
    is_dynamic: bool = False  # the name is that of a key whose value only a build can tell


class DependencyReader:
    """Reads manifests through the scanner, and records each file that it read or could not read."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.digests: dict[str, str] = {}
        self.unread: set[Unread] = set()

    def read(self, path: str, kind: str) -> list[Dependency]:
        """Return a manifest's dependencies in the order of its lines."""
        dependencies = []
        for entry in self._entries(path, kind):
            groups = entry.groups or _groups_of_requirements(path)
            if entry.role == "include":
                for file, included in self._included_entries(path, entry.name):
                    dependencies.append(Dependency(included.name, entry.line, groups, (file, included.line)))
            elif entry.role == "setup":
                for name in self._find_in_setup_files(path, entry.name):
                    dependencies.append(Dependency(name, None, groups, is_dynamic=True))
            elif entry.role == "inherited":
                dependencies.append(Dependency(self._workspace_package(path, entry.name), entry.line, groups))
            else:
                is_dynamic = entry.role == "dynamic"
                dependencies.append(Dependency(entry.name, entry.line, groups, is_dynamic=is_dynamic))
        return sorted(dependencies, key=lambda dependency: dependency.line or 0)

    def _entries(self, path: str, kind: str) -> list[ManifestEntry]:
        answer = self.scanner.answers((path,), manifest_probe(kind)).get(path, [])
        evidence = self.scanner.text_evidence((path,))
        self.digests |= evidence.digests
        for unread in evidence.unread:
            if unread.cause == "binary":  # harmless for most checks, but a manifest must be text
                unread = Unread(path, "does not parse", "binary")
            self.unread.add(unread)
        if isinstance(answer, str):
            self.unread.add(Unread(path, "does not parse", answer))
            return []
        return [ManifestEntry(*entry) for entry in answer]

    def _included_entries(self, manifest: str, target: str) -> Iterator[tuple[str, ManifestEntry]]:
        """Yield the entries of an included requirements file and of those it includes, each with its file."""
        pending = [(manifest, target)]
        seen = {manifest}
        for includer, written in pending:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(includer), written.replace("\\", "/")))
            if path in seen:
                continue
            seen.add(path)
            exists = path in self.scanner.tree and may_hold_requirements(path)
            entries = self._entries(path, "requirements") if exists else []
            if not exists or path not in self.digests:
                detail = f"`{written[:200]}` is not a requirements file of the project"
                self.unread.add(Unread(manifest, "includes a file that cannot be read", detail))
            for entry in entries:
                if entry.role == "include":
                    pending.append((path, entry.name))
                else:
                    yield path, entry

    def _find_in_setup_files(self, manifest: str, key: str) -> list[str]:
        """Return "FILE: KEY" for each setup file beside a pyproject.toml that gives the key."""
        beside = (join_path(folder_of(manifest), name) for name in SETUP_FILES)
        paths = tuple(path for path in beside if path in self.scanner.tree)
        found = self.scanner.answers(paths, text_probe(rf"^[^#]*\b{key}\b"))
        self.digests |= self.scanner.text_evidence(paths).digests
        return [f"{posixpath.basename(path)}: {key}" for path in found]

    def _workspace_package(self, member: str, key: str) -> str:
        """Return the package behind `KEY.workspace = true`, from the nearest Cargo.toml that defines it."""
        for folder in walk_up(folder_of(member)):
            path = join_path(folder, "Cargo.toml")
            if path not in self.scanner.tree:
                continue
            for entry in self._entries(path, "cargo"):
                if entry.workspace_key == key and entry.groups == ("managed",):
                    return entry.name
        return key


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


def package_matches(kind: str, name: str, pattern: str) -> bool:
    """Return whether a declared name fits a name from the ledger, in which `*` is any text."""
    glob = _normalize_package(kind, pattern).replace("[", "[[]").replace("?", "[?]")
    return any(fnmatchcase(variant, glob) for variant in _package_variants(kind, name))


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


def manifest_probe(kind: str) -> Probe:
    """Return the probe for the entries of a manifest of this kind."""
    return Probe(manifest_engine, kind)


def manifest_engine(kinds: tuple[str, ...]) -> Engine:
    """Build the engine that reads these kinds of manifest. An answer is the entries, or a parse error."""
    from adr_ledger.source.manifests import python, readers

    reader_of = {
        "cargo": readers.read_cargo_toml,
        "go": readers.read_go_mod,
        "maven": readers.read_pom,
        "npm": readers.read_package_json,
        "nuget": readers.read_msbuild_project,
        "pyproject": python.read_pyproject,
        "requirements": python.read_requirements,
    }

    def read_entries(source: Source) -> dict[str, object]:
        answers: dict[str, object] = {}
        for kind in kinds:
            try:
                answers[kind] = [tuple(entry) for entry in reader_of[kind](source.text)]
            except ValueError as error:
                answers[kind] = str(error)
        return {kind: answer for kind, answer in answers.items() if answer}

    return read_entries


def _groups_of_requirements(path: str) -> tuple[str, ...]:
    """Return the groups of a requirements file, which only its name and its folder's can tell."""
    *folders, name = path.lower().split("/")
    words = [word for word in re.split(r"[_.-]|requirements", name.rpartition(".")[0]) if word]
    if any(re.fullmatch(_DEVELOPMENT_WORD, word) for word in (*words, *folders[-1:])):
        return ("dev", *words)
    return ("runtime", *words)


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
