"""The engine behind `dependencies`."""

from importlib import import_module
from typing import Any

from adr_ledger.checks.probes import Engine, Source


def prepare(arguments: tuple[str, ...]) -> Engine:
    """Each argument is a kind of manifest. The answer is its entries, or why it does not parse."""
    readers = {kind: import_module(f"adr_ledger.checks.manifests.{kind}").read for kind in arguments}

    def entries(kind: str, text: str) -> str | list[tuple[Any, ...]]:
        try:
            return [tuple(entry) for entry in readers[kind](text)]
        except ValueError as error:
            return str(error)

    def read(source: Source) -> dict[str, Any]:
        return {kind: answer for kind in readers if (answer := entries(kind, source.text))}

    return read
