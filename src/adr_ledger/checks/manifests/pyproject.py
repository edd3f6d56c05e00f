"""pyproject.toml: the standard tables, dependency groups, and those of Poetry, PDM, uv, Hatch and Flit."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import INCLUDE, SETUP, UNKNOWN, Document, Entry, Place
from adr_ledger.checks.manifests.requirements import name_in

_POETRY = ("tool", "poetry")
_OLD_FLIT = ("tool", "flit", "metadata")
_FROM_FILES = ("tool", "hatch", "metadata", "hooks", "requirements_txt")


def read(text: str) -> Iterator[Entry]:
    document, lines = Document(text, "toml"), text.split("\n")
    for place, groups in _lists(document):
        line = document.line(*place) or 1
        for item in document.array(*place):
            if isinstance(item, str):
                line = _line_holding(item, lines, line)
                if name := name_in(item, line):
                    yield Entry(name, line, groups)
            elif not (isinstance(item, dict) and "include-group" in item):
                raise ValueError(f"expected only text in `{'.'.join(map(str, place))}`")
    yield from _poetry(document)
    yield from _dynamic(document)
    if not document.value("project"):
        yield Entry("install_requires", None, ("runtime",), SETUP)
        yield Entry("extras_require", None, ("optional",), SETUP)


def _lists(document: Document) -> Iterator[tuple[Place, tuple[str, ...]]]:
    yield ("project", "dependencies"), ("runtime",)
    yield ("build-system", "requires"), ("build",)
    yield ("tool", "uv", "dev-dependencies"), ("dev",)
    for name in document.table("project", "optional-dependencies"):
        yield ("project", "optional-dependencies", name), ("optional", name)
    yield (*_OLD_FLIT, "requires"), ("runtime",)
    for name in document.table(*_OLD_FLIT, "requires-extra"):
        yield (*_OLD_FLIT, "requires-extra", name), ("optional", name)
    for name in document.table("dependency-groups"):
        yield ("dependency-groups", name), ("dev", *_groups_holding(name, document))
    for name in document.table("tool", "pdm", "dev-dependencies"):
        yield ("tool", "pdm", "dev-dependencies", name), ("dev", name)
    for name in document.table("tool", "hatch", "envs"):
        for key in ("dependencies", "extra-dependencies"):
            yield ("tool", "hatch", "envs", name, key), ("dev", name)


def _groups_holding(name: str, document: Document) -> list[str]:
    groups, holders = document.table("dependency-groups"), [name]
    for held in holders:
        holders += [
            other
            for other in groups
            if other not in holders and {"include-group": held} in document.array("dependency-groups", other)
        ]
    return holders


def _line_holding(item: str, lines: list[str], start: int) -> int:
    """An array's items come in order, so each is looked for from the line of the one before."""
    opening = re.split(r"[\"'\\\n]", item)[0]
    quoted = re.compile(rf"[^#]*?[\"']{re.escape(opening)}[\"'\\]")
    return next((n for n in range(start, len(lines) + 1) if quoted.match(lines[n - 1])), start)


def _poetry(document: Document) -> Iterator[Entry]:
    tables: dict[Place, tuple[str, ...]] = {
        (*_POETRY, "dependencies"): ("runtime",),
        (*_POETRY, "dev-dependencies"): ("dev",),
    }
    for group in document.table(*_POETRY, "group"):
        tables[*_POETRY, "group", group, "dependencies"] = ("runtime",) if group == "main" else ("dev", group)
    extras = {
        extra: document.array(*_POETRY, "extras", extra) for extra in document.table(*_POETRY, "extras")
    }
    for place, groups in tables.items():
        for name in document.table(*place):
            is_optional = groups == ("runtime",) and document.value(*place, name, "optional") is True
            as_extra = ("optional", *(extra for extra in extras if name in extras[extra]))
            if name.lower() != "python":
                yield Entry(name, document.line(*place, name), as_extra if is_optional else groups)


def _dynamic(document: Document) -> Iterator[Entry]:
    setuptools = ("tool", "setuptools", "dynamic")
    files: dict[Place, tuple[str, ...]] = {
        (*setuptools, "dependencies", "file"): ("runtime",),
        (*_FROM_FILES, "files"): ("runtime",),
    }
    for name in document.table(*setuptools, "optional-dependencies"):
        files[*setuptools, "optional-dependencies", name, "file"] = ("optional", name)
    for name in document.table(*_FROM_FILES, "optional-dependencies"):
        files[*_FROM_FILES, "optional-dependencies", name] = ("optional", name)
    given = set()
    for place, groups in files.items():
        value = document.value(*place)
        for path in [value] if isinstance(value, str) else document.array(*place):
            given.add(groups[0])
            yield Entry(str(path), document.line(*place), groups, INCLUDE)
    for key, group in (("dependencies", "runtime"), ("optional-dependencies", "optional")):
        if (
            key in document.array("project", "dynamic")
            and group not in given
            and not document.value(*_POETRY, "dependencies")
        ):
            yield Entry(key, document.line("project", "dynamic"), (group,), UNKNOWN)
