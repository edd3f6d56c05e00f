"""The output formats, each loaded when it is asked for."""

from collections.abc import Callable
from importlib import import_module

from adr_ledger.model.run import Run
from adr_ledger.reports.view import View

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
