"""The reader of pip's requirements files."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from adr_ledger.checks.manifests.entries import ManifestEntry

_INCLUDE_OPTION = re.compile(r"(?:-r|--requirement[ \t=])\s*(.+)")
_EDITABLE_OPTION = re.compile(r"^(?:-e|--editable[ \t=])\s*")
_ARCHIVE_ENDING = re.compile(r"(?:-\d[^/]*)?\.(?:whl|zip|tgz|tar(?:\.\w+)?)$")
# Only the name matters, so an old or templated version (`>=1.0.*`, `=={{ v }}`) is no fault.
_REQUIREMENT = re.compile(
    r"([A-Za-z0-9][A-Za-z0-9_.-]*+)\s*+(?:\[[^\]]*+\])?\s*+(?:\(?\s*+(?:[<>]|[=!~]=)|;|\Z)"
)


def read_requirements(text: str) -> Iterator[ManifestEntry]:
    """Yield the requirements and the included files. They have no groups, which the file's name gives."""
    for number, line in _requirement_lines(text):
        if included := _INCLUDE_OPTION.fullmatch(line):
            yield ManifestEntry(included[1].strip("\"'"), number, (), "include")
        elif name := requirement_name(line, number):
            yield ManifestEntry(name, number, ())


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
