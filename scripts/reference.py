"""Writes docs/reference/commands.md from the schemas and the commands. `make docs` runs it."""

from pathlib import Path
from typing import get_args

import click
from pydantic import BaseModel

from adr_ledger.cli.group import SECTIONS, group
from adr_ledger.ledger.schema.checks import CheckModel
from adr_ledger.ledger.schema.constraint import AdjustmentModel, HardModel, TensionModel
from adr_ledger.ledger.schema.files import ConfigModel, DecisionModel, TrustModel

PAGE = Path(__file__).parents[1] / "docs/reference/commands.md"
TOPS = {
    DecisionModel: "A decision",
    HardModel: "A hard constraint",
    TensionModel: "A tension",
    AdjustmentModel: "An adjustment",
    ConfigModel: "The config",
    TrustModel: "The trust file",
}


def _models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _titles():
    """Each model that a file can hold, called after its check type or the key that leads to it."""
    titles = {}

    def visit(model, title):
        if model not in titles:
            titles[model] = title
            for name, field in model.model_fields.items():
                for inner in _models_in(field.annotation):
                    tag = inner.model_fields["type"] if issubclass(inner, CheckModel) else None
                    visit(
                        inner,
                        f"`type: {get_args(tag.annotation)[0]}`"
                        if tag and tag.is_required()
                        else f"Under `{field.alias or name}`",
                    )

    for model, title in TOPS.items():
        visit(model, title)
    return titles


def _cell(text):
    return " ".join(str(text).split()).replace("|", "\\|")


def _default(field):
    if field.is_required():
        return "required"
    value = ", ".join(field.default) if isinstance(field.default, list) else field.default
    return "" if value is None or value is False or value == "" else f"`{str(value).lower()}`"


def _keys():
    for model, title in _titles().items():
        yield f"\n### {title}\n\n" + (f"{_cell(model.__doc__)}\n\n" if model.__doc__ else "")
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if issubclass(model, CheckModel):
            del fields["type"]
        yield "| key | default | meaning |\n|---|---|---|\n" if fields else "It has no further keys.\n"
        yield from (
            f"| `{key}` | {_default(f)} | {_cell(f.description or get_args(f.annotation)[0])} |\n"
            for key, f in fields.items()
        )


def commands():
    """Each command's words, with the command."""
    context = click.Context(group)
    for name in (name for section in SECTIONS.values() for name in section):
        command = group.get_command(context, name)
        inner = command.commands.items() if isinstance(command, click.Group) else [("", command)]
        yield from ((f"adr {name} {word}".strip(), each) for word, each in inner if not each.hidden)


def _commands():
    for words, command in commands():
        context = click.Context(command)
        usage = " ".join([words, *command.collect_usage_pieces(context)[1:]])
        yield f"\n### `{usage}`\n\n{_cell(command.help.split(chr(10) * 2)[0])}\n"
        records = [
            p.get_help_record(context)
            for p in command.params
            if isinstance(p, click.Option) and p.name != "root"
        ]
        yield "\n| option | meaning |\n|---|---|\n" if any(records) else ""
        yield from (f"| `{_cell(record[0])}` | {_cell(record[1])} |\n" for record in records if record)


def render():
    return "".join(
        [
            "# Reference\n\nEvery key and every option. ",
            "`make docs` writes this page from the schemas and the commands.\n",
            "\n## Keys\n\nWherever a list is expected, one value will do. ",
            "A switch is off unless a default is shown.\n",
            *_keys(),
            "\n## Commands\n\nThose that work on a project also take `--root DIR`.\n",
            *_commands(),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
