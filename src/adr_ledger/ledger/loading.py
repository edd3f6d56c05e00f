"""Finding the ledger's files in a tree, and validating them only when the cache has not seen them.

pydantic and ruamel.yaml take longer to load than a warm run takes, so they are imported late.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from adr_ledger.ledger.building import build_config, build_ledger
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.ledger import CONFIG_PATHS, YAML_ENDINGS, CheckTypeLookup, Config, Ledger
from adr_ledger.system.cache import Cache
from adr_ledger.tree.base import Tree, Unreadable

MAX_LEDGER_FILE_CHARACTERS = 4_000_000

_PROSE_AND_PICTURES = (".md", ".markdown", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")
_LEFT_BY_TOOLS = ("~", "#", ".swp", ".orig", ".rej", ".bak", ".tmp", ".ds_store", ".gitkeep", ".gitignore")
_LOOKS_LIKE_LEDGER = r"""(?im)(^[\s-]*|[{,]\s*)["']?(kind["']?:\s*["']?(hard|tension)|supersedes["']?:)"""


def load_ledger(tree: Tree, cache: Cache, check_type: CheckTypeLookup) -> Ledger:
    """Return the ledger in a tree. Raises LedgerError with every mistake."""
    config, files = load_config(tree, cache), _Files(tree)
    texts = files.of_ledger(config)

    def validate() -> dict[str, Any]:
        from adr_ledger.ledger.validation import validate_ledger

        return validate_ledger(*texts, check_type, files.problems)

    return build_ledger(config, cache.derived("ledger", (texts, files.problems), validate), files.notices)


def load_config(tree: Tree, cache: Cache) -> Config:
    path, text = _Files(tree).config()

    def validate() -> dict[str, Any]:
        from adr_ledger.ledger.validation import validate_config

        return validate_config(path, text)

    return build_config(cache.derived("config", text, validate))


def ledger_texts(tree: Tree, config: Config) -> tuple[dict[str, str], dict[str, str]]:
    """The decisions' files and the constraints', by path, whether or not they are valid."""
    return _Files(tree).of_ledger(config)


class _Files:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.problems: list[Problem] = []
        self.notices: list[str] = []

    def config(self) -> tuple[str, str]:
        found = list(dict.fromkeys(path for name in CONFIG_PATHS for path in self.tree.stored_under(name)))
        if len(found) > 1:
            self.problems.append(Problem(found[1], None, f"{found[0]} exists too; keep one"))
        text = self._text(found[0]) if found else ""
        if self.problems:
            raise LedgerError(self.problems)
        return found[0] if found else CONFIG_PATHS[0], text or ""

    def of_ledger(self, config: Config) -> tuple[dict[str, str], dict[str, str]]:
        decisions = self._yaml_among(self._paths("decisions", config.decisions))
        return decisions, self._yaml_among(self._paths("constraints", config.constraints))

    def _paths(self, kind: str, folders: tuple[str, ...]) -> Iterator[str]:
        for folder in folders:
            yield from (paths := self.tree.stored_under(folder))
            if not paths and folder != kind:
                said = f"the {kind} folder `{folder}` is not there, or holds no file"
                self.notices.append(said)
                # Among several folders, a mistyped one would drop its constraints and leave the run green.
                if len(folders) > 1:
                    self.problems.append(Problem(CONFIG_PATHS[0], None, said))

    def _yaml_among(self, paths: Iterable[str]) -> dict[str, str]:
        texts = {}
        for path in paths:
            name = path.rpartition("/")[2].lower()
            if name.endswith(_PROSE_AND_PICTURES + _LEFT_BY_TOOLS) or name.startswith((".#", "._")):
                continue
            if (text := self._text(path)) is None:
                continue
            if name.endswith(YAML_ENDINGS):
                texts[path] = text
            elif re.search(_LOOKS_LIKE_LEDGER, text[:20_000]):
                self.problems.append(
                    Problem(path, None, "looks like part of the ledger; its name must end in .yaml")
                )
            else:
                self.notices.append(f"{path} was not read: its name does not end in .yaml or .yml")
        return texts

    def _text(self, path: str) -> str | None:
        try:
            text = self.tree.text(path)
        except Unreadable as error:
            cause = "it is a link, and links are never followed" if error.cause == "link" else error.cause
            self.problems.append(Problem(path, None, f"cannot be read: {cause}"))
            return None
        if len(text) > MAX_LEDGER_FILE_CHARACTERS:
            self.problems.append(
                Problem(path, None, f"is over {MAX_LEDGER_FILE_CHARACTERS:,} characters; split it")
            )
            return None
        return text
