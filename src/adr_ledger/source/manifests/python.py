"""Python's manifests: pyproject.toml, Pipfile and pip's requirements files."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from adr_ledger.source.manifests.base import (
    ManifestDocument,
    ManifestEntry,
    ManifestKeys,
    normalize_python_name,
    table_at,
)

_INCLUDE_OPTION = re.compile(r"(?:-r|--requirement[ \t=])\s*(.+)")
_EDITABLE_OPTION = re.compile(r"^(?:-e|--editable[ \t=])\s*")
_ARCHIVE_ENDING = re.compile(r"(?:-\d[^/]*)?\.(?:whl|zip|tgz|tar(?:\.\w+)?)$")
# Only the name matters, so an old or templated version (`>=1.0.*`, `=={{ v }}`) is no fault.
_REQUIREMENT = re.compile(
    r"([A-Za-z0-9][A-Za-z0-9_.-]*+)\s*+(?:\[[^\]]*+\])?\s*+(?:\(?\s*+(?:[<>]|[=!~]=)|;|\Z)"
)

_POETRY = ("tool", "poetry")
_OLD_FLIT = ("tool", "flit", "metadata")
_SETUPTOOLS_DYNAMIC = ("tool", "setuptools", "dynamic")
_HATCH_REQUIREMENTS = ("tool", "hatch", "metadata", "hooks", "requirements_txt")


def read_requirements(text: str) -> Iterator[ManifestEntry]:
    """Yield the requirements and the included files. They have no groups, which the file's name gives."""
    for number, line in _requirement_lines(text):
        if included := _INCLUDE_OPTION.fullmatch(line):
            yield ManifestEntry(included[1].strip("\"'"), number, (), "include")
        elif name := requirement_name(line, number):
            yield ManifestEntry(name, number, ())


def read_pyproject(text: str) -> Iterator[ManifestEntry]:
    """Yield the requirements, and the keys that the file leaves to other files or to the build."""
    document = ManifestDocument(text, "toml")
    lines = text.split("\n")
    lists = dict(_requirement_lists(document))
    own_name = normalize_python_name(str(document.value("project", "name") or ""))
    includes = {keys: list(_included_lists(document.array(*keys), own_name)) for keys in lists}
    for keys, groups in _with_groups_of_includers(lists, includes).items():
        line, column = document.line(*keys) or 1, 0
        for item in document.array(*keys):
            if isinstance(item, str):
                line, column = _find_array_item(item, lines, line, column)
                name = requirement_name(item, line)
                if name and normalize_python_name(name) != own_name:
                    yield ManifestEntry(name, line, groups)
            elif not (isinstance(item, dict) and "include-group" in item):
                raise ValueError(f"expected only text in `{'.'.join(map(str, keys))}`")
    yield from _poetry_entries(document)
    yield from _pixi_entries(document, ("tool", "pixi"), ("runtime",))
    yield from _dynamic_entries(document)
    if not document.value("project"):
        yield ManifestEntry("install_requires", None, ("runtime",), "setup")
        yield ManifestEntry("extras_require", None, ("optional",), "setup")


def read_pipfile(text: str) -> Iterator[ManifestEntry]:
    """Yield the packages of each category."""
    document = ManifestDocument(text, "toml")
    for category in document.table():
        if category not in ("source", "requires", "scripts", "pipenv"):
            group = {"packages": "runtime", "dev-packages": "dev"}.get(category, "optional")
            for name in document.table(category):
                yield ManifestEntry(name, document.line(category, name), (group, category))


def requirement_name(line: str, number: int) -> str | None:
    """Return the package that a requirement names, or None for an option or for the project itself."""
    if _EDITABLE_OPTION.match(line):
        line = _EDITABLE_OPTION.sub("", line).strip("\"'")
    elif line.startswith("-"):
        return None
    line = re.split(r"\s--?[A-Za-z]", line, maxsplit=1)[0].strip()  # drops options such as --hash
    if named := re.match(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*@", line):
        return named[1]
    location = line.partition(";")[0].strip().replace("\\", "/")
    if location.startswith(".") or "/" in location or _ARCHIVE_ENDING.search(location):
        return _name_from_location(location)
    if named := _REQUIREMENT.match(line):
        return named[1]
    raise ValueError(f"line {number}: `{line[:60]}` is not a requirement")


def _name_from_location(location: str) -> str | None:
    """Return the `#egg=` name of a URL or path, or else the name of its archive, repository or folder."""
    if egg := re.search(r"[#&]egg=([\w.-]+)", location):
        return egg[1]
    path = unquote(re.split(r"[#?\[]", location)[0]).rstrip("/")
    path = re.sub(r"(://[^/]*/[^@]*)@.*", r"\1", path).partition("/archive/")[0]  # drops the revision
    name = _ARCHIVE_ENDING.sub("", path.rpartition("/")[2]).removesuffix(".git")
    return name if name.strip(".") else None


def _requirement_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line that says something, with its number, its continuations and no comment."""
    continued: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line.endswith("\\") and not line.lstrip().startswith("#"):
            continued.append(line[:-1])
            continue
        whole = "".join(continued) + re.sub(r"^#", " #", line)
        content = re.split(r"(?:^|\s)#", whole, maxsplit=1)[0].strip()
        if content:
            yield number - len(continued), content
        continued = []


def _requirement_lists(document: ManifestDocument) -> Iterator[tuple[ManifestKeys, tuple[str, ...]]]:
    """Yield the keys of each list of requirements, with the groups that its items belong to."""
    yield ("project", "dependencies"), ("runtime",)
    yield ("build-system", "requires"), ("build",)
    yield ("tool", "uv", "dev-dependencies"), ("dev",)
    yield ("tool", "rye", "dev-dependencies"), ("dev",)
    for name in document.table("project", "optional-dependencies"):
        yield ("project", "optional-dependencies", name), ("optional", name)
    yield (*_OLD_FLIT, "requires"), ("runtime",)
    for name in document.table(*_OLD_FLIT, "requires-extra"):
        yield (*_OLD_FLIT, "requires-extra", name), ("optional", name)
    for name in document.table("dependency-groups"):
        yield ("dependency-groups", name), ("dev", name)
    for name in document.table("tool", "pdm", "dev-dependencies"):
        yield ("tool", "pdm", "dev-dependencies", name), ("dev", name)
    for name in document.table("tool", "hatch", "envs"):
        for key in ("dependencies", "extra-dependencies"):
            yield ("tool", "hatch", "envs", name, key), ("dev", name)


def _included_lists(items: list[object], own_name: str) -> Iterator[ManifestKeys]:
    """Yield the dependency groups that a list includes, and the project's own extras that it names."""
    for item in items:
        with_extras = re.match(r"\s*([\w.-]+)\s*\[([^\]]*)\]", str(item))
        if isinstance(item, dict):
            yield "dependency-groups", str(item.get("include-group"))
        elif with_extras and normalize_python_name(with_extras[1]) == own_name:
            for extra in with_extras[2].split(","):
                yield "project", "optional-dependencies", extra.strip()


def _with_groups_of_includers(
    groups: dict[ManifestKeys, tuple[str, ...]], includes: dict[ManifestKeys, list[ManifestKeys]]
) -> dict[ManifestKeys, tuple[str, ...]]:
    """Add to each list's groups those of all lists that include it, directly or not."""
    by_name = {normalize_python_name(repr(keys)): keys for keys in groups}
    merged = dict(groups)
    for includer in groups:
        reached = [includer]
        for keys in reached:
            merged[keys] = tuple(dict.fromkeys(merged[keys] + groups[includer]))
            named = (by_name.get(normalize_python_name(repr(each))) for each in includes[keys])
            reached += {each for each in named if each and each not in reached}
    return merged


def _find_array_item(item: str, lines: list[str], line: int, column: int) -> tuple[int, int]:
    """Return the line and column after the item's next place in quotes, or else those that were given."""
    opening = re.split(r"[\"'\\\n]", item)[0]
    quoted = re.compile(rf"[^#]*?[\"']{re.escape(opening)}[\"'\\]")
    for number in range(line, len(lines) + 1):
        if found := quoted.match(lines[number - 1], column if number == line else 0):
            return number, found.end()
    return line, column


def _poetry_entries(document: ManifestDocument) -> Iterator[ManifestEntry]:
    tables: dict[ManifestKeys, tuple[str, ...]] = {
        (*_POETRY, "dependencies"): ("runtime",),
        (*_POETRY, "dev-dependencies"): ("dev",),
    }
    for group in document.table(*_POETRY, "group"):
        tables[*_POETRY, "group", group, "dependencies"] = ("runtime",) if group == "main" else ("dev", group)
    includes: dict[ManifestKeys, list[ManifestKeys]] = {}
    for keys in tables:
        included = document.array(*keys[:-1], "include-groups")
        includes[keys] = [(*_POETRY, "group", str(name), "dependencies") for name in included]
    extras = {name: document.array(*_POETRY, "extras", name) for name in document.table(*_POETRY, "extras")}
    for keys, table_groups in _with_groups_of_includers(tables, includes).items():
        for name in document.table(*keys):
            groups = table_groups
            if groups == ("runtime",) and document.value(*keys, name, "optional") is True:
                groups = ("optional", *(extra for extra in extras if name in extras[extra]))
            if name.lower() != "python":
                yield ManifestEntry(name, document.line(*keys, name), groups)


def _pixi_entries(
    document: ManifestDocument, keys: ManifestKeys, groups: tuple[str, ...]
) -> Iterator[ManifestEntry]:
    """Yield the packages in one of pixi's tables, and in those of its platforms and features."""
    for table in ("dependencies", "pypi-dependencies"):
        for name, source in document.table(*keys, table).items():
            if name.lower() != "python" and table_at(source).get("path") not in (".", "./"):
                yield ManifestEntry(name, document.line(*keys, table, name), groups)
    for platform in document.table(*keys, "target"):
        yield from _pixi_entries(document, (*keys, "target", platform), groups)
    for feature in document.table(*keys, "feature"):
        yield from _pixi_entries(document, (*keys, "feature", feature), ("optional", feature))


def _dynamic_entries(document: ManifestDocument) -> Iterator[ManifestEntry]:
    """Yield the files that the build reads requirements from, and the dynamic keys that nothing explains."""
    files: dict[ManifestKeys, tuple[str, ...]] = {
        (*_SETUPTOOLS_DYNAMIC, "dependencies", "file"): ("runtime",),
        (*_HATCH_REQUIREMENTS, "files"): ("runtime",),
    }
    for name in document.table(*_SETUPTOOLS_DYNAMIC, "optional-dependencies"):
        files[*_SETUPTOOLS_DYNAMIC, "optional-dependencies", name, "file"] = ("optional", name)
    for name in document.table(*_HATCH_REQUIREMENTS, "optional-dependencies"):
        files[*_HATCH_REQUIREMENTS, "optional-dependencies", name] = ("optional", name)
    explained = set()
    for keys, groups in files.items():
        value = document.value(*keys)
        paths = [value] if isinstance(value, str) else document.array(*keys)
        for path in paths:
            explained.add(groups[0])
            yield ManifestEntry(str(path), document.line(*keys), groups, "include")
    dynamic = document.array("project", "dynamic")
    for key, group in (("dependencies", "runtime"), ("optional-dependencies", "optional")):
        if key in dynamic and group not in explained and not document.value(*_POETRY, "dependencies"):
            yield ManifestEntry(key, document.line("project", "dynamic") or 1, (group,), "setup")
