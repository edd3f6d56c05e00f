"""The families of programming languages, and which one a file is in, by its name or its shebang."""

import re
from collections.abc import Mapping
from functools import lru_cache

from adr_ledger.model.extensions import FAMILIES
from adr_ledger.source.probes import Engine, Probe, Source
from adr_ledger.source.scanner import Paths, Scanner

# The programs that a shebang names, by the extension that such a script would have.
_INTERPRETERS = {
    ".py": "python pypy uv pipx",
    ".js": "node nodejs zx",
    ".ts": "deno bun tsx ts-node",
    ".sh": "sh bash dash ksh zsh ash bats",
    ".rb": "ruby",
    ".php": "php",
    ".lua": "lua luajit",
    ".exs": "elixir",
    ".groovy": "groovy",
    ".scala": "scala",
    ".pl": "perl",
}
_EXTENSION_BY_INTERPRETER = {name: end for end, names in _INTERPRETERS.items() for name in names.split()}
_USUAL_EXTENSION = re.compile(r"[^/]\.(?!cgi\Z|fcgi\Z|wsgi\Z)[a-z][a-z0-9]*\Z")


def extension_of(path: str) -> str:
    """Return a file's extension with its dot, in lower case, or "" if it has none."""
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    return dot + extension.lower() if dot else ""


@lru_cache(maxsize=256)
def by_extension(paths: Paths) -> Mapping[str, Paths]:
    """Group the paths by their extensions."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(extension_of(path), []).append(path)
    return {extension: tuple(group) for extension, group in groups.items()}


@lru_cache(maxsize=256)
def of_unknown_kind(paths: Paths) -> Paths:
    """Return the paths whose names do not say what they are. Each may be a script, or a link to a folder."""
    return tuple(
        path for path in paths if not _USUAL_EXTENSION.search(path) and extension_of(path) not in FAMILIES
    )


def scripts_among(paths: Paths, scanner: Scanner) -> Mapping[str, str]:
    """Return the files that only a shebang shows to be code, each with the extension that it would have."""
    return scanner.answers(of_unknown_kind(paths), Probe(shebang_engine, ""))


def shebang_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine whose answer is the extension that a file's shebang stands for."""

    def read_shebang(source: Source) -> dict[str, str]:
        if source.text.startswith("#!"):
            for word in source.text[2:200].partition("\n")[0].split():
                program = word.rpartition("/")[2].rstrip("0123456789.")
                if program in _EXTENSION_BY_INTERPRETER:
                    return {"": _EXTENSION_BY_INTERPRETER[program]}
        return {}

    return read_shebang
