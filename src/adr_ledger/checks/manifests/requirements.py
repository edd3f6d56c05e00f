"""pip's requirements files."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from adr_ledger.checks.manifests.entries import INCLUDE, Entry

_INCLUDE = re.compile(r"(?:-r|--requirement[ \t=])\s*(.+)")
_EDITABLE = re.compile(r"^(?:-e|--editable[ \t=])\s*")
_ARCHIVE = re.compile(r"(?:-\d[^/]*)?\.(?:whl|zip|tgz|tar(?:\.\w+)?)$")
# Only the name matters, so an old or templated version (`>=1.0.*`, `=={{ v }}`) is no fault.
_REQUIREMENT = re.compile(
    r"([A-Za-z0-9][A-Za-z0-9_.-]*+)\s*+(?:\[[^\]]*+\])?\s*+(?:\(?\s*+(?:[<>]|[=!~]=)|;|\Z)"
)


def read(text: str) -> Iterator[Entry]:
    for number, line in _logical_lines(text):
        if included := _INCLUDE.fullmatch(line):
            yield Entry(included[1].strip("\"'"), number, (), INCLUDE)
        elif name := name_in(line, number):
            yield Entry(name, number, ())


def name_in(line: str, number: int | None) -> str | None:
    """The package that one requirement names; none for an option, or for the project itself."""
    if _EDITABLE.match(line):
        line = _EDITABLE.sub("", line).strip("\"'")
    elif line.startswith("-"):
        return None
    line = re.split(r"\s--?[A-Za-z]", line, maxsplit=1)[0].strip()  # such as --hash
    if named := re.match(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*@", line):
        return named[1]
    location = line.partition(";")[0].strip().replace("\\", "/")
    if location.startswith(".") or "/" in location or _ARCHIVE.search(location):
        return _name_at(location)
    if named := _REQUIREMENT.match(line):
        return named[1]
    raise ValueError(f"line {number}: `{line[:60]}` is not a requirement")


def _name_at(location: str) -> str | None:
    """Without `#egg=`, the name of the archive, repository or folder stands for the package's."""
    if egg := re.search(r"[#&]egg=([\w.-]+)", location):
        return egg[1]
    path = unquote(re.split(r"[#?\[]", location)[0]).rstrip("/")
    path = re.sub(r"(://[^/]*/[^@]*)@.*", r"\1", path).partition("/archive/")[0]
    name = _ARCHIVE.sub("", path.rpartition("/")[2]).removesuffix(".git")
    return name if name.strip(".") else None


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    first, parts = 1, list[str]()
    for number, line in enumerate([*text.split("\n"), ""], 1):
        first = first if parts else number
        goes_on = line.endswith("\\") and not line.lstrip().startswith("#")
        parts.append(line[:-1] if goes_on else re.sub(r"^#", " #", line))
        if not goes_on:
            if joined := re.split(r"(?:^|\s)#", "".join(parts), maxsplit=1)[0].strip():
                yield first, joined
            parts = []
