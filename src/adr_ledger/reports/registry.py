"""The output formats, each loaded when it is asked for, and what a format is given beside the run."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import NamedTuple

from adr_ledger.formats.text import path_bytes
from adr_ledger.model.module_graph import Level
from adr_ledger.model.results import Run


class PastCounts(NamedTuple):
    """A tension's counts in one commit or stored run."""

    time: str
    commit: str | None
    counts: dict[str, int]


class LayeredLevel(NamedTuple):
    """A level of the import graph, with the layers that a constraint declares for its modules."""

    level: Level
    constraint: str | None
    layers: Mapping[str, int]  # by module, from 1 at the top


class View(NamedTuple):
    """The options of a report, and functions that read the project for it, since reports do no I/O."""

    source_line: Callable[[str, int], str | None]
    colour: bool = False
    in_full: bool = False  # cut no list
    width: int = 0  # of the terminal, to wrap prose in; 0 for no wrapping
    prefix: str = ""  # the root's folder in its repository, with a final slash
    files_url: str | None = None  # where the forge shows this commit's files, with a final slash
    has_file: Callable[[str], bool] = lambda path: True
    text: Callable[[str], str | None] = lambda path: None
    past_counts: Callable[[str], Sequence[PastCounts]] = lambda constraint: ()  # oldest first
    module_levels: Callable[[], Sequence[LayeredLevel]] = lambda: ()
    signer_name: Callable[[], str | None] = lambda: None  # if the project's trust file accepts the signer

    def uri(self, path: str) -> str:
        """Return a file's relative URI, from the top of the repository."""
        from urllib.parse import quote_from_bytes

        return quote_from_bytes(path_bytes(self.prefix + path))

    def link(self, path: str, line: int | None = None) -> str | None:
        """Return the address of a file or a line on the forge, if the forge is known."""
        if not self.files_url:
            return None
        url = self.files_url + self.uri(path)
        if not line:
            return url
        # A forge renders Markdown unless told not to, and the rendered page has no lines.
        if path.lower().endswith((".md", ".markdown", ".rst", ".adoc")):
            url += "?plain=1"
        return f"{url}#L{line}"


# Each module has `render(run, view)`.
FORMATS = {
    "text": "terminal",
    "json": "json_report",
    "markdown": "markdown",
    "html": "html_report",
    "sarif": "sarif",
    "github": "github",
    "gitlab": "gitlab",
    "junit": "junit",
    "badge": "badge",
    "oscal": "oscal",
}


def renderer(name: str) -> Callable[[Run, View], str]:
    """Import a format's module, and return its `render` function."""
    render: Callable[[Run, View], str] = import_module(f"adr_ledger.reports.{FORMATS[name]}").render
    return render
