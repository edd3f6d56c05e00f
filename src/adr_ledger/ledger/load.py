"""Finding the ledger's files in a tree, and validating them only when the cache has not seen them.

pydantic-core and ruamel.yaml are slow to load, and a warm run needs neither, so they are imported late.
"""

import re
from collections.abc import Iterable, Iterator

from adr_ledger.ledger.build import Plain, build_config, build_ledger
from adr_ledger.ledger.policies import copy_problems, read_copies, scopes_for
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.ledger import CONFIG_PATHS, YAML_ENDINGS, CheckTypeLookup, Config, Ledger
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import Tree, Unreadable

MAX_LEDGER_FILE_CHARACTERS = 4_000_000

_PROSE_AND_PICTURES = (".md", ".markdown", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")
_LEFT_BY_TOOLS = ("~", "#", ".swp", ".orig", ".rej", ".bak", ".tmp", ".ds_store", ".gitkeep", ".gitignore")
_LEDGER_KEYS = r"""(?im)(^[\s-]*|[{,]\s*)["']?(kind["']?:\s*["']?(hard|tension)|supersedes["']?:)"""


def load_ledger(tree: Tree, cache: Cache, check_type: CheckTypeLookup) -> Ledger:
    """Return the ledger in a tree. Raises LedgerError with every mistake."""
    config = load_config(tree, cache)
    files = _LedgerFiles(tree)
    texts = files.read_entries(config)
    damaged: list[Problem] = []
    copies = read_copies(tree, damaged)
    if problems := damaged or list(copy_problems(config, copies)):
        raise LedgerError(problems)  # alone, since the other mistakes would mostly follow from these
    policies = [(copy, scopes_for(name, config, copies)) for name, copy in copies.items()]

    def validate() -> Plain:
        from adr_ledger.ledger.validation import validate_ledger

        return validate_ledger(*texts, check_type, files.problems, config.scopes, policies)

    plain = cache.derived("ledger", (texts, files.problems, config.scopes, policies), validate)
    limits = [copy.settings.max_waiver_days for copy in copies.values()]
    config = config._replace(max_waiver_days=min([config.max_waiver_days, *limits]))
    return build_ledger(config, plain, files.notices, tuple(copy.pin for copy in copies.values()))


def load_config(tree: Tree, cache: Cache) -> Config:
    """Return a tree's config, or the defaults if it has none. Raises LedgerError."""
    path, text = _LedgerFiles(tree).read_config()

    def validate() -> Plain:
        from adr_ledger.ledger.validation import validate_config

        return validate_config(path, text)

    return build_config(cache.derived("config", text, validate))


def ledger_texts(tree: Tree, config: Config) -> tuple[dict[str, str], dict[str, str]]:
    """Return the text of the decisions' files and of the constraints' files, by path, valid or not."""
    return _LedgerFiles(tree).read_entries(config)


def entry_texts(tree: Tree, config: Config) -> dict[str, str]:
    """Return the text of all those files together. Raises LedgerError if one cannot be read."""
    files = _LedgerFiles(tree)
    decisions, constraints = files.read_entries(config)
    if files.problems:
        raise LedgerError(files.problems)
    return decisions | constraints


class _LedgerFiles:
    """Reads the ledger's files, and collects what is wrong with them as files."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.problems: list[Problem] = []
        self.notices: list[str] = []

    def read_config(self) -> tuple[str, str]:
        found = list(dict.fromkeys(path for name in CONFIG_PATHS for path in self.tree.stored_under(name)))
        if not found:
            return CONFIG_PATHS[0], ""
        if len(found) > 1:
            self.problems.append(Problem(found[1], None, f"{found[0]} exists too; keep one"))
        text = self._read(found[0])
        if text is None or self.problems:
            raise LedgerError(self.problems)
        return found[0], text

    def read_entries(self, config: Config) -> tuple[dict[str, str], dict[str, str]]:
        decisions = self._read_yaml(self._paths("decisions", config.decisions))
        return decisions, self._read_yaml(self._paths("constraints", config.constraints))

    def _paths(self, kind: str, folders: tuple[str, ...]) -> Iterator[str]:
        for folder in folders:
            paths = self.tree.stored_under(folder)
            yield from paths
            if not paths and folder != kind:
                message = f"the {kind} folder `{folder}` is not there, or holds no file"
                self.notices.append(message)
                # Among several folders, a mistyped one would drop its constraints and leave the run green.
                if len(folders) > 1:
                    self.problems.append(Problem(CONFIG_PATHS[0], None, message))

    def _read_yaml(self, paths: Iterable[str]) -> dict[str, str]:
        texts = {}
        for path in paths:
            name = path.rpartition("/")[2].lower()
            if name.endswith(_PROSE_AND_PICTURES + _LEFT_BY_TOOLS) or name.startswith((".#", "._")):
                continue
            text = self._read(path)
            if text is None:
                continue
            if name.endswith(YAML_ENDINGS):
                texts[path] = text
            elif re.search(_LEDGER_KEYS, text[:20_000]):
                message = "looks like part of the ledger; its name must end in .yaml"
                self.problems.append(Problem(path, None, message))
            else:
                self.notices.append(f"{path} was not read: its name does not end in .yaml or .yml")
        return texts

    def _read(self, path: str) -> str | None:
        try:
            text = self.tree.text(path)
        except Unreadable as error:
            cause = "it is a link, and links are never followed" if error.cause == "link" else error.cause
            self.problems.append(Problem(path, None, f"cannot be read: {cause}"))
            return None
        if len(text) > MAX_LEDGER_FILE_CHARACTERS:
            message = f"is over {MAX_LEDGER_FILE_CHARACTERS:,} characters; split it"
            self.problems.append(Problem(path, None, message))
            return None
        return text
