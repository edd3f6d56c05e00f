"""Writes the generated pages of docs/reference: the commands, the YAML keys and the SQL tables.

`make docs` runs it.
"""

import inspect
from itertools import groupby
from pathlib import Path

import click

from adr_ledger.cli.group import SECTIONS, group
from adr_ledger.ledger.schema.base import MODELS
from adr_ledger.ledger.schema.checks import CHECK_MODELS
from adr_ledger.ledger.schema.constraint import AdjustmentModel, HardModel, TensionModel
from adr_ledger.ledger.schema.files import ConfigModel, DecisionModel, TrustModel
from adr_ledger.query.tables import TABLES

FOLDER = Path(__file__).parents[1] / "docs/reference"

COMMANDS_INTRODUCTION = """\
# Commands

This page is generated from the text that `adr COMMAND --help` prints. Each command that works on a project
also takes `--root DIR`, which names the project's folder. The exit statuses are listed in
[the ledger](ledger.md#exit-statuses).
"""
KEYS_INTRODUCTION = """\
# YAML keys

This page lists every key of the ledger's YAML files, and is generated from their schemas. For examples, see
[the ledger](ledger.md) and the [checks](checks/index.md).

Wherever a list is expected, you can write a single value. A switch is off unless its default is shown.
"""
TABLES_INTRODUCTION = """\
# SQL tables

These are the tables that [`adr query`](coverage.md#adr-query) can read. The page is generated from
their definitions, and `adr query --tables` prints the same.

A boolean is 0 or 1, and a date is ISO 8601 text. A `json` column holds text that you can pass to
`json_each` or `json_extract`.
"""

# The heading of each schema, by its class's name, in the order of the page. A check type gets its heading
# from its name, and any other schema that is not listed here from the key that leads to it.
HEADINGS = {
    "DecisionModel": "## Decision",
    "_ConstraintFields": "## Constraint",
    "HardModel": "### Hard constraint",
    "WaiverModel": "### Waiver",
    "Examples": "### Examples",
    "ExampleModel": "### Example file",
    "RevisionModel": "### Revision",
    "TensionModel": "### Tension",
    "PoleModel": "### Pole",
    "AdjustmentModel": "### Adjustment",
    "ScopeModel": "## Scope",
    "PathsModel": "### Paths",
    "ScopeConditionModel": "### Scope condition",
    "ConfigModel": "## Config",
    "SourceModel": "### Policy",
    "GrantModel": "### Grant",
    "TrustModel": "## Trust file",
    "TrustedKeyModel": "### Trusted key",
    **{model.__name__: f"## Check: {name}" for name, model in sorted(CHECK_MODELS.items())},
    "Limits": "## Limits on a count",
    "_GraphCheck": "## Import graph options",
    "SymbolConditionModel": "## Symbol condition",
    "ValueSourceModel": "## Value source",
    "SecondSource": "### Second source",
    "SameAs": "## Value in another file",
}


def _table(columns, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(columns), "|---" * len(columns) + "|", *map(line, rows)])


def _one_of(words):
    *others, last = [f"`{word}`" for word in words]
    return f"It takes {', '.join(others)} or {last}." if others else f"It must be {last}."


def _page(introduction, blocks):
    return "\n\n".join([introduction.rstrip(), *blocks]) + "\n"


def _words_in(json_schema):
    """Return the words that a value, or each item of a list, must be one of."""
    for choice in json_schema.get("anyOf", ()):
        if words := choice.get("enum") or _words_in(choice):
            return words
    return []


def _schemas_in(field):
    return [MODELS[name] for name in field.schema.model_names]


def _listed_bases(schema):
    return [base for base in schema.__mro__[1:] if base.__name__ in HEADINGS]


def _headings():
    """Return the heading of each schema that a file of the ledger can hold, in the order of the page."""
    found = {}

    def visit(schema, key):
        if schema not in found:
            found[schema] = HEADINGS.get(schema.__name__, f"## Under `{key}`")
            for base in _listed_bases(schema):
                visit(base, key)
            for name, field in schema.declared.items():
                for inner in _schemas_in(field):
                    visit(inner, name)

    for schema in (DecisionModel, HardModel, TensionModel, AdjustmentModel, ConfigModel, TrustModel):
        visit(schema, "")
    order = {name: place for place, name in enumerate(HEADINGS)}
    return dict(sorted(found.items(), key=lambda item: order.get(item[0].__name__, len(order))))


def _link(heading):
    title = heading.lstrip("# ").lower().replace("`", "")
    return f"[{title}](#{title.replace(':', '').replace(' ', '-')})"


def _default(field):
    if field.is_required:
        return "required"
    value = ", ".join(field.default) if isinstance(field.default, list) else field.default
    return "" if value is False or value in (None, "", {}) else f"`{str(value).lower()}`"


def _meaning(field, schema, headings):
    """Return a key's description, followed by the words that it takes and a link to the keys below it."""
    sentences = [field.description or ""]
    if words := _words_in(field.schema.json):
        sentences.append(_one_of(words))
    inner = _schemas_in(field)
    if len(inner) == 1 and inner != [schema]:
        sentences.append(f"See {_link(headings[inner[0]])}.")
    return " ".join(sentences)


def _keys():
    headings = _headings()
    for schema, heading in headings.items():
        bases = _listed_bases(schema)
        skipped = {name for base in bases for name in base.declared}
        if schema in CHECK_MODELS.values():
            skipped.add("type")  # the heading says it
        fields = {name: field for name, field in schema.declared.items() if name not in skipped}
        yield heading
        summary = " ".join(schema.__doc__.split("\n\n")[0].split())
        if bases:
            summary += f" It also takes the keys under {' and '.join(_link(headings[b]) for b in bases)}."
        yield summary
        if fields:
            rows = [(f"`{key}`", _default(f), _meaning(f, schema, headings)) for key, f in fields.items()]
            yield _table(("Key", "Default", "Meaning"), rows)


def commands(names=None):
    """Yield each command's words with the command. A group such as `adr key` yields its subcommands."""
    context = click.Context(group)
    for name in names or [name for section in SECTIONS.values() for name in section]:
        command = group.get_command(context, name)
        inner = command.commands.items() if isinstance(command, click.Group) else [("", command)]
        yield from ((f"adr {name} {word}".strip(), each) for word, each in inner if not each.hidden)


def _help(command):
    """Yield the paragraphs of a command's help as Markdown."""
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b\n"):  # click's mark for lines that must not be rewrapped
            yield f"```text\n{paragraph[2:]}\n```"
        else:
            yield paragraph


def _options(command):
    context = click.Context(command)
    for option in command.params:
        if not isinstance(option, click.Option) or option.hidden or option.name == "root":
            continue
        usage, _ = option.get_help_record(context)
        extra = option.get_help_extra(context)
        sentences = [option.help or ""]
        if isinstance(option.type, click.Choice) and not option.metavar:
            usage = f"{option.opts[-1]} {option.opts[-1].lstrip('-').upper()}"
            sentences.append(_one_of(option.type.choices))
        if "default" in extra:
            sentences.append(f"The default is `{extra['default']}`.")
        if option.required:
            sentences.append("It is required.")
        yield f"`{usage.replace('INTEGER RANGE', 'N')}`", " ".join(sentences)


def _commands():
    def description(item):
        return list(_help(item[1])), list(_options(item[1]))

    def usage(words, command):
        return " ".join([words, *command.collect_usage_pieces(click.Context(command))[1:]])

    for title, names in SECTIONS.items():
        yield f"## {title}"
        # Commands that differ only by name, as the agents' hooks do, share a section.
        for (paragraphs, options), items in groupby(commands(names), key=description):
            alike = list(items)
            yield f"### `{alike[0][0]}`"
            yield "```text\n" + "\n".join(usage(*each) for each in alike) + "\n```"
            yield from paragraphs
            if options:
                yield _table(("Option", "Meaning"), options)


def _tables():
    for name, table in TABLES.items():
        yield f"## `{name}`"
        yield table.row
        yield _table(
            ("Column", "Type", "Meaning"), [(f"`{c.name}`", c.type, c.meaning) for c in table.columns]
        )


def pages():
    """Return the text of each generated page, by its path."""
    return {
        FOLDER / "commands.md": _page(COMMANDS_INTRODUCTION, _commands()),
        FOLDER / "keys.md": _page(KEYS_INTRODUCTION, _keys()),
        FOLDER / "tables.md": _page(TABLES_INTRODUCTION, _tables()),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
