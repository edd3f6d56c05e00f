"""Finding the ledger's files in a tree, and validating them only when the cache has not seen them."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from adr_ledger.formats.digests import hex_digest
from adr_ledger.ledger.building import build_config, build_ledger
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.ledger import CONFIG_PATHS, Ledger, Spec
from adr_ledger.system.cache import Cache
from adr_ledger.tree.base import Tree, Unreadable

MAX_LEDGER_FILE_CHARACTERS = 4_000_000
_CACHED_VERSIONS = 4  # today's, the base's, and a branch or two

_YAML = (".yaml", ".yml")
_PROSE_AND_PICTURES = (".md", ".markdown", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")
_LEFT_BY_TOOLS = ("~", "#", ".swp", ".orig", ".rej", ".bak", ".tmp", ".ds_store", ".gitkeep", ".gitignore")
_LOOKS_LIKE_LEDGER = r"""(?im)(^[\s-]*|[{,]\s*)["']?(kind["']?:\s*["']?(hard|tension)|supersedes["']?:)"""


def load_ledger(tree: Tree, cache: Cache, vet: Callable[[Spec], Iterable[Any]]) -> Ledger:
    """`vet` says why a check could never fire. Raises LedgerError with every mistake."""
    files = _Files(tree)
    settings = files.config()
    plain_config = _cached(
        cache, "config", settings, lambda validation: validation.validate_config(*settings)
    )
    config = build_config(plain_config)
    for key in ("decisions", "constraints"):
        # Among several folders, a mistyped one would drop its constraints and leave the run green.
        for folder in plain_config[key]:
            if folder != key and not tree.stored_under(folder):
                said = f"the {key} folder `{folder}` is not there, or holds no file"
                if len(plain_config[key]) > 1:
                    files.problems.append(Problem(settings[0], None, said))
                files.notices.append(said)
    texts = files.yaml_under(config.decisions), files.yaml_under(config.constraints)
    plain = _cached(
        cache,
        "ledger",
        (texts, files.problems),
        lambda validation: validation.validate_ledger(*texts, vet, files.problems),
    )
    return build_ledger(config, plain, files.notices)


def _cached(
    cache: Cache, name: str, source: object, validate: Callable[[Any], dict[str, Any]]
) -> dict[str, Any]:
    key = hex_digest(repr(source).encode())
    versions: dict[str, dict[str, Any]] = cache.load(name) or {}
    if key not in versions:
        from adr_ledger.ledger import validation  # pydantic and ruamel take longer than a warm run does

        versions = dict([*versions.items(), (key, validate(validation))][-_CACHED_VERSIONS:])
        cache.save(name, versions)
    return versions[key]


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

    def yaml_under(self, folders: Iterable[str]) -> dict[str, str]:
        texts = {}
        for path in (path for folder in folders for path in self.tree.stored_under(folder)):
            name = path.rpartition("/")[2].lower()
            if name.endswith(_PROSE_AND_PICTURES + _LEFT_BY_TOOLS) or name.startswith((".#", "._")):
                continue
            if (text := self._text(path)) is None:
                continue
            if name.endswith(_YAML):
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
