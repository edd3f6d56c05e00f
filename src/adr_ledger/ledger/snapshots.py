"""Making the copy of a policy from the files of its source."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from adr_ledger.formats.yaml import Scalar, entries_in
from adr_ledger.ledger.load import entry_texts, load_config
from adr_ledger.ledger.policies import Copy, Settings, new_copy
from adr_ledger.ledger.reader import parse_yaml_file
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.globs import nfc
from adr_ledger.model.policy import LOCK_NAME, SETTINGS_NAME, PolicyOrigin
from adr_ledger.model.renames import words_in
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import Tree

_SCHEMA_REFERENCE = r"""\$ref["']?\s*:\s*["']?([^"'#\s,}]+)"""


def snapshot(source: PolicyOrigin, tree: Tree, commit: str | None = None, date: str | None = None) -> Copy:
    """Return the copy of the policy in a tree: its entries, and the documents and schemas that they name."""
    try:
        config = load_config(tree, Cache(None))
        entries = entry_texts(tree, config)
    except LedgerError as error:
        raise AdrError(f"in the policy `{source.name}` from {source}, {error}") from None
    if not entries and not config.extends:
        raise AdrError(f"the policy `{source.name}` has no decisions or constraints in {source}")
    files = entries | _named_files(tree, entries)
    for path in files:
        # Git can hold such names, though it would check none of them out.
        parts = set(re.split(r"[/\\:]", path.lower()))
        if parts & {"..", ".git", ""} or not path.isprintable() or path in (LOCK_NAME, SETTINGS_NAME):
            raise AdrError(f"the policy `{source.name}` has a file called {path!r}; rename it there")
    settings = Settings(
        config.decisions,
        config.constraints,
        config.max_waiver_days,
        config.scopes,
        config.extends,
        dict(_files_of_commands(tree, entries)),
    )
    return new_copy(source, settings, {nfc(path): text for path, text in files.items()}, commit, date)


def _named_files(tree: Tree, entries: Mapping[str, str]) -> dict[str, str]:
    """Return the text of the files that the entries name, and of the schemas that those refer to."""
    found: dict[str, str] = {}
    pending = [name for path, text in entries.items() for name in _names_in(path, text)]
    while pending:
        path = posixpath.normpath(pending.pop())
        if path not in found and path in tree and (text := tree.text_or_none(path)) is not None:
            found[path] = text
            folder = posixpath.dirname(path)
            pending += [posixpath.join(folder, name) for name in re.findall(_SCHEMA_REFERENCE, text)]
    return found


def _files_of_commands(tree: Tree, entries: Mapping[str, str]) -> Iterator[tuple[str, list[str]]]:
    """Yield the id of each constraint whose commands name files of the policy's, with those files."""
    for path, text in sorted(entries.items()):
        for raw in entries_in(parse_yaml_file(path, text, [])):
            if isinstance(raw, dict):
                words = {posixpath.normpath(word) for line in _commands_in(raw) for word in words_in(line)}
                if named := sorted(word for word in words if word in tree):
                    yield nfc(str(raw.get("id")).strip()), named


def _commands_in(raw: Mapping[str, object]) -> Iterator[str]:
    """Yield the text under each `run`, whether in a check or in a pole's measure."""
    for key, value in raw.items():
        if isinstance(value, dict):
            yield from _commands_in(value)
        elif key == "run":
            yield from map(str, value if isinstance(value, list) else [value])


def _names_in(path: str, text: str) -> Iterator[str]:
    for raw in entries_in(parse_yaml_file(path, text, [])):
        if isinstance(raw, dict):
            check = raw.get("check")
            names = raw.get("document"), check.get("schema") if isinstance(check, dict) else None
            yield from (name.strip() for name in names if isinstance(name, Scalar))
