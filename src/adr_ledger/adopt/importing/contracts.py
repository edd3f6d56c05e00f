"""Reading import-linter's configuration as import-linter does."""

import configparser
import io
from typing import NamedTuple

from adr_ledger.formats.documents import parse_document
from adr_ledger.formats.text import one_line
from adr_ledger.model.errors import AdrError


class LinterOptions(NamedTuple):
    """The options of one contract, or the settings for all of them."""

    given: dict[str, object]

    def many(self, *keys: str) -> list[str]:
        """Return the values of these options, each of which is a list or has one value on a line."""
        lines = []
        for key in keys:
            value = self.given.get(key, [])
            for item in value if isinstance(value, list) else [value]:
                lines += str(item).split("\n")
        return [line.strip() for line in lines if line.strip()]

    def required(self, key: str) -> list[str]:
        """Return the values of an option, or raise ValueError if it has none."""
        if not self.many(key):
            raise ValueError(f"it has no `{key}`")
        return self.many(key)

    def text(self, key: str) -> str:
        """Return an option on one line, which is empty if it is not given."""
        return " ".join(self.many(key))

    def flag(self, key: str, *, default: bool = False) -> bool:
        """Return whether an option is `true`."""
        if key not in self.given:
            return default
        return self.text(key).lower() == "true"


def read_contracts(path: str, text: str) -> tuple[LinterOptions, list[LinterOptions]]:
    """Return the settings for all contracts, and each contract."""
    try:
        settings = _toml_settings(text) if path.lower().endswith(".toml") else _ini_settings(path, text)
    except (ValueError, configparser.Error) as error:
        raise AdrError(f"{path} cannot be read: {one_line(str(error))[:300]}") from None
    contracts = settings.get("contracts")
    if not contracts or not isinstance(contracts, list) or not all(isinstance(c, dict) for c in contracts):
        raise AdrError(f"{path} has no import-linter contracts")
    return LinterOptions(settings), [LinterOptions(contract) for contract in contracts]


def _toml_settings(text: str) -> dict[str, object]:
    settings: dict[str, object] = parse_document(text, "toml")
    for key in ("tool", "importlinter"):
        table = settings.get(key)
        if isinstance(table, dict):
            settings = table
    return settings


def _ini_settings(path: str, text: str) -> dict[str, object]:
    """Read an INI file into the shape that the TOML configuration has."""
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(io.StringIO(text, newline=None), path)
    except configparser.MissingSectionHeaderError:
        raise ValueError("it is neither a decision record nor import-linter's configuration") from None
    settings: dict[str, object] = {}
    if "importlinter" in parser:
        settings.update(parser["importlinter"])
    sections = [name for name in parser if name.startswith("importlinter:")]
    settings["contracts"] = [{"id": name.rpartition(":")[2], **parser[name]} for name in sections]
    return settings
