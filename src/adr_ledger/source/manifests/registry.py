"""Which files are manifests, which reader each has, and how the names in them compare."""

import posixpath
import re
from fnmatch import fnmatchcase

from adr_ledger.source.manifests.base import normalize_python_name
from adr_ledger.source.probes import Engine, Probe, Source

# What a dependency is for. It may also belong to a group that the manifest names.
STANDARD_GROUPS = ("runtime", "dev", "optional", "peer", "build", "indirect", "managed")

GRADLE_BUILD_FILES = ("build.gradle", "build.gradle.kts")
MSBUILD_IMPORTS = (".props", ".targets", ".projitems", ".proj")

_KIND_BY_FILE_NAME = {
    "pyproject.toml": "pyproject",
    "setup.cfg": "setup.cfg",
    "setup.py": "setup.py",
    "pipfile": "pipfile",
    "package.json": "npm",
    "deno.json": "deno",
    "deno.jsonc": "deno",
    "cargo.toml": "cargo",
    "go.mod": "go",
    "pom.xml": "maven",
    "packages.config": "packages.config",
    "directory.packages.props": "nuget",
    "directory.build.props": "nuget",
    "directory.build.targets": "nuget",
}
_KIND_BY_ENDING = {
    ".csproj": "nuget",
    ".fsproj": "nuget",
    ".vbproj": "nuget",
    ".vcxproj": "nuget",
    ".gradle": "gradle",
    ".gradle.kts": "gradle",
    ".versions.toml": "catalog",
}
_MANIFEST_ENDINGS = (*_KIND_BY_FILE_NAME, *_KIND_BY_ENDING, ".txt", ".in", ".pip")
_PYTHON_KINDS = ("pyproject", "requirements", "setup.cfg", "setup.py", "pipfile")
_JVM_KINDS = ("maven", "gradle", "catalog")

# The manifests that have no reader. One with a common name, such as `environment.yml`, may be something
# else, but one `exclude` then clears the `unevaluable` verdict.
_NAMES_WITH_NO_READER = """
    Gemfile gems.rb composer.json build.sbt build.mill ivy.xml deps.edn project.clj mix.exs rebar.config
    gleam.toml pubspec.yaml Package.swift Podfile Cartfile conanfile.txt conanfile.py vcpkg.json
    paket.dependencies paket.references bower.json environment.yml environment.yaml
    pixi.toml MODULE.bazel Gopkg.toml build.zig.zon cpanfile shard.yml elm.json
"""
_UNREAD_FILE_NAMES = frozenset(_NAMES_WITH_NO_READER.split())
_UNREAD_ENDINGS = (".gemspec", ".podspec", ".cabal", ".rockspec", ".opam")

_REQUIREMENTS_PATH = r"(?:^|[/_.-])requirements(?:[^/]*|/.+)\.(?:txt|in|pip)$"
_GRADLE_BUILD_LOGIC = (
    r"(?:^|/)(?:buildSrc|build-?[lL]ogic|build-conventions|gradle/plugins)/(?!.*src/test/)"
    r"|/src/main/(?:kotlin|groovy)/.*\.gradle(?:\.kts)?$"
)
_BUILD_PROPERTY = r"\$[({].*[)}]"


def kind_of(path: str) -> str | None:
    """Return the kind of manifest that a file is by its name, or None if it is none that we read."""
    path = path.lower()
    if not path.endswith(_MANIFEST_ENDINGS):  # rules out most files quickly
        return None
    if re.search(_REQUIREMENTS_PATH, path):
        return "requirements"
    by_ending = (kind for ending, kind in _KIND_BY_ENDING.items() if path.endswith(ending))
    return _KIND_BY_FILE_NAME.get(posixpath.basename(path)) or next(by_ending, None)


def is_unread_manifest(path: str) -> bool:
    """Return whether a file is the manifest of an ecosystem that has no reader."""
    return path.rpartition("/")[2] in _UNREAD_FILE_NAMES or path.endswith(_UNREAD_ENDINGS)


def is_gradle_build_logic(path: str) -> bool:
    """Return whether a file is part of a Gradle build's own code, such as a convention plugin."""
    is_script = path.endswith((".kt", ".groovy", ".gradle", ".gradle.kts"))
    return is_script and bool(re.search(_GRADLE_BUILD_LOGIC, path))


def may_affect_a_manifest(path: str) -> bool:
    """Return whether a manifest could take dependencies from a file."""
    is_helper = path.endswith((*MSBUILD_IMPORTS, ".toml", ".xml")) or is_gradle_build_logic(path)
    return is_helper or may_hold_requirements(path) or kind_of(path) not in (None, "npm", "go")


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
    if kind in _JVM_KINDS and pattern.startswith(":") != name.startswith(":"):
        return False
    for variant in [_normalize_package(kind, name)] if ":" in pattern else _package_variants(kind, name):
        parts = re.split(_BUILD_PROPERTY, variant)
        start_fits = wanted[0].startswith(parts[0]) or (has_wildcard and parts[0].startswith(wanted[0]))
        end_fits = wanted[-1].endswith(parts[-1]) or (has_wildcard and parts[-1].endswith(wanted[-1]))
        if len(parts) > 1 and start_fits and end_fits:
            return True
    return False


def manifest_probe(kind: str) -> Probe:
    """Return the probe for the entries of a manifest of this kind."""
    return Probe(manifest_engine, kind)


def manifest_engine(kinds: tuple[str, ...]) -> Engine:
    """Build the engine that reads these kinds of manifest. An answer is the entries, or a parse error."""
    from adr_ledger.source.manifests import gradle, python, readers, setuptools

    reader_of = {
        "cargo": readers.read_cargo_toml,
        "catalog": gradle.read_version_catalog,
        "gradle": gradle.read_gradle_script,
        "packages.config": readers.read_packages_config,
        "pipfile": python.read_pipfile,
        "setup.cfg": setuptools.read_setup_cfg,
        "setup.py": setuptools.read_setup_py,
        "deno": readers.read_deno_json,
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


def _package_variants(kind: str, name: str) -> set[str]:
    """Return the names by which a ledger may refer to a declared package."""
    name = _normalize_package(kind, name)
    if kind in _JVM_KINDS:
        return {name} if name.startswith(":") else {name, *name.split(":")}
    if kind == "go":
        return {name, re.sub(r"[/.]v\d+$", "", name)}
    if kind in ("npm", "deno") and name.startswith("@"):
        return {name, name.partition("/")[0]}
    return {name}


def _normalize_package(kind: str, name: str) -> str:
    if kind in _PYTHON_KINDS:
        return normalize_python_name(name)
    if kind == "cargo":
        return name.replace("_", "-").lower()
    if kind in ("nuget", "packages.config"):
        return name.lower()
    if kind == "gradle" and name.startswith(":"):  # `projects.myLib` may be `:my-lib`, `:my_lib` or `:myLib`
        return re.sub(r"[-_]", "", name).lower()
    return name
