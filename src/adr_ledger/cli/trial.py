"""`adr try`."""

import os

import click

from adr_ledger.cli.options import in_full_option, root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, progress_line, say, terminal_width, wants_colour
from adr_ledger.formats.text import decode
from adr_ledger.ledger.load import MAX_LEDGER_FILE_CHARACTERS
from adr_ledger.model.errors import EXIT_OK, AdrError
from adr_ledger.run.project import open_project
from adr_ledger.run.selection import path_in_project


@click.command("try")
@click.argument("given", metavar="CHECK")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option("--syntax", metavar="LANGUAGE", help="Take a snippet for CHECK, and show its syntax tree.")
@click.option("--symbols", metavar="LANGUAGE", help="Take a snippet for CHECK, and show what it declares.")
@click.option("--subjects", is_flag=True, help="List what was checked: declarations, modules or files.")
@in_full_option
@text_or_json_option
@root_option
def try_command(
    given: str,
    paths: tuple[str, ...],
    syntax: str | None,
    symbols: str | None,
    subjects: bool,
    in_full: bool,
    format_name: str,
    root: str | None,
) -> int:
    """Run one check on the files as they are, with no ledger and no witness.

    CHECK is YAML, a file, or `-` for standard input. It holds a check, or a constraint with its scope and
    examples. PATHS are the files, folders or globs to check; by default, its scope or else every file.
    The exit statuses are those of `adr validate`.

    \b
    adr try '{type: imports, forbid: requests}' src
    adr try --syntax python 'cursor.execute(sql)'
    """
    source, text = _read(given)
    if syntax is not None or symbols is not None:
        if paths:
            raise click.UsageError("give one snippet, in quotes, or one file")
        _show_snippet(text, syntax, symbols, format_name)
        return EXIT_OK
    from adr_ledger.query.report import view_of
    from adr_ledger.query.trial import try_draft, what_was_checked
    from adr_ledger.reports import json_report, terminal

    project = open_project(root)
    include = [path_in_project(project.root, path) for path in paths]
    with progress_line() as progress:
        run = try_draft(project, source, text, include, may_run_commands=True, progress=progress)
    checked = what_was_checked(run.results[0]) if subjects else []
    if format_name == "json":
        emit_json(json_report.as_data(run) | ({"checked": checked} if subjects else {}))
    else:
        if checked:
            say(*(f"checked     {name}" for name in checked), "")
        view = view_of(project, run, colour=wants_colour(), in_full=in_full, width=terminal_width())
        emit(terminal.render_trial(run, view))
    return run.exit_status


def _read(given: str) -> tuple[str, str]:
    """Return what to call an argument's text, and that text: its own, a file's, or standard input's."""
    # os.path.exists is false for an argument that no file could be named by.
    if given != "-" and (not os.path.exists(given) or os.path.isdir(given)):
        return "CHECK", given.encode(errors="replace").decode()
    with click.open_file(given, "rb") as stream:
        data = stream.read(MAX_LEDGER_FILE_CHARACTERS + 1)
    source = "standard input" if given == "-" else given
    if len(data) > MAX_LEDGER_FILE_CHARACTERS:
        raise AdrError(f"{source} is over {MAX_LEDGER_FILE_CHARACTERS:,} bytes")
    return source, decode(data)


def _show_snippet(text: str, syntax: str | None, symbols: str | None, format_name: str) -> None:
    from adr_ledger.query.snippets import symbol_lines, syntax_lines

    shown = {}
    if syntax is not None:
        shown["syntax"] = syntax_lines(text, syntax)
    if symbols is not None:
        shown["symbols"] = symbol_lines(text, symbols)
    if format_name == "json":
        emit_json(shown)
    else:
        say(*(line for lines in shown.values() for line in lines))
