"""import-linter's configuration, read as import-linter reads it."""

import configparser
import io
from typing import Any, NamedTuple

from adr_ledger.formats.documents import parse_document
from adr_ledger.formats.text import one_line
from adr_ledger.model.errors import AdrError


class Options(NamedTuple):
    given: dict[str, Any]

    def many(self, *keys: str) -> list[str]:
        """One string is a list of one."""
        values = [self.given.get(key, []) for key in keys]
        items = [item for value in values for item in (value if isinstance(value, list) else [value])]
        return [line.strip() for item in items for line in str(item).split("\n") if line.strip()]

    def text(self, key: str) -> str:
        return " ".join(self.many(key))

    def flag(self, key: str, *, default: bool = False) -> bool:
        return self.text(key).lower() == "true" if key in self.given else default


def read_contracts(path: str, text: str) -> tuple[Options, list[Options]]:
    """The settings for all contracts, and each contract."""
    try:
        settings, contracts = _toml(text) if path.lower().endswith(".toml") else _ini(path, text)
    except (ValueError, configparser.Error) as error:
        raise AdrError(f"{path} cannot be read: {one_line(str(error))[:300]}") from None
    if not contracts or not isinstance(contracts, list) or not all(isinstance(c, dict) for c in contracts):
        raise AdrError(f"{path} has no import-linter contracts")
    return Options(settings), [Options(contract) for contract in contracts]


def _toml(text: str) -> tuple[dict[str, Any], Any]:
    settings = parse_document(text, "toml")
    for key in ("tool", "importlinter"):
        settings = settings[key] if isinstance(settings.get(key), dict) else settings
    return settings, settings.get("contracts")


def _ini(path: str, text: str) -> tuple[dict[str, Any], Any]:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(io.StringIO(text, newline=None), path)
    except configparser.MissingSectionHeaderError:
        raise ValueError("it is neither a decision record nor import-linter's configuration") from None
    contracts = [
        {"id": name.rpartition(":")[2], **parser[name]} for name in parser if name.startswith("importlinter:")
    ]
    return dict(parser["importlinter"]) if "importlinter" in parser else {}, contracts
