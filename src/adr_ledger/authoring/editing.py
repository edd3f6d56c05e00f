"""What the commands that edit a ledger share: ids, file names, templates, and checking an edit."""

import json
import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable

from adr_ledger.model.errors import AdrError, DoubledDecisionId, LedgerError, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import STATE_FOLDER, Decision, Ledger
from adr_ledger.model.policy import policy_of
from adr_ledger.repo.transaction import Edits
from adr_ledger.repo.tree import OverlayTree
from adr_ledger.run.project import Project

_NUMBERED_ID = r"(\D*)([0-9]{1,6})(?![0-9])"  # More digits than that are a date.
_MAX_NAME_BYTES = 50

SCHEMAS_FOLDER = f"{STATE_FOLDER}/schemas"
_SCHEMA_PATH = SCHEMAS_FOLDER + "/{}.json"


def next_id(ids: Iterable[str], reserved: Iterable[str] = ()) -> str:
    """Return the id after the highest with the commonest prefix. Reserved ids only raise the number."""
    own, others = _split_numbered(ids), _split_numbered(reserved)
    if not own and not others:
        return "ADR-0001"
    ((prefix, _),) = Counter(prefix for prefix, _ in own or others).most_common(1)
    last = max((digits for other, digits in own + others if other.casefold() == prefix.casefold()), key=int)
    return f"{prefix}{int(last) + 1:0{len(last)}}"


def ids_meant(typed: str, ids: Collection[str]) -> list[str]:
    """Return the ids that equal a typed one in any letter case, or else those that have it as number."""
    typed = nfc(typed.strip()).casefold()
    same = [name for name in ids if name.casefold() == typed]
    if same or not typed.isdecimal():
        return same
    number = typed.lstrip("0")
    return [prefix + digits for prefix, digits in _split_numbered(ids) if digits.lstrip("0") == number]


def in_style_of(old: str, typed: str) -> str:
    """Expand a bare number in the style of another id, so that `9` after `ADR-0003` is `ADR-0009`."""
    typed = nfc(typed.strip())
    found = re.match(_NUMBERED_ID, old)
    if found and typed.isdecimal():
        return found[1] + typed.zfill(len(found[2]))
    return typed


def slug(text: str) -> str:
    """Return the words in lower case with hyphens between them, cut after a whole word if too long."""
    words = "-".join(re.findall(r"[^\W_]+", nfc(text).lower()))
    cut = _truncate_name(words)
    if cut == words:
        return words
    return words[: len(cut) + 1].rpartition("-")[0] or cut


def file_stem(name: str) -> str:
    """Return an id in a form that any system allows in a file's name."""
    return _truncate_name(re.sub(r"[^\w.-]+", "-", name).strip(".-")) or "entry"


def own_decisions(ledger: Ledger) -> dict[str, Decision]:
    """Return the decisions that are not a policy's, by id."""
    return {name: decision for name, decision in ledger.decisions.items() if not policy_of(decision.path)}


def decision_named(ledger: Ledger, name: str) -> Decision:
    """Return the decision that a typed id or number means, or raise AdrError."""
    found = ids_meant(name, own_decisions(ledger)) or ids_meant(name, ledger.decisions)
    if len(found) > 1:
        raise AdrError(f"`{name}` could mean {' or '.join(found)}; give the whole id")
    if not found:
        raise AdrError(f"no decision has the id `{name}`{did_you_mean(name, ledger.decisions)}")
    return ledger.decisions[found[0]]


def project_with_edits(project: Project, edits: Edits) -> Project:
    """Return the project as these edits would leave it, without writing them."""
    return project.over(OverlayTree(project.tree, edits))


def project_after(project: Project, edits: Edits, *, allow_doubled_ids: bool = False) -> Project:
    """Return the project with these edits, or raise AdrError if its ledger would be invalid."""
    changed = project_with_edits(project, edits)
    try:
        _ = changed.ledger
    except LedgerError as error:
        mistakes = [p for p in error.problems if not (allow_doubled_ids and isinstance(p, DoubledDecisionId))]
        if mistakes:
            lines = ["nothing was changed, as the ledger would be wrong", *map(str, mistakes)]
            raise AdrError("\n  ".join(lines)) from None
    return changed


def path_exists(project: Project, path: str) -> bool:
    """Return whether anything is on disk at this path, even if git ignores it."""
    return os.path.lexists(os.path.join(project.root, path))


def read_resource(path: str) -> str:
    """Return the text of a pack or template."""
    from importlib.resources import files  # slow to load, and `adr list` does without it

    return files("adr_ledger.authoring").joinpath(path).read_text(encoding="utf-8")


def schema_files() -> dict[str, bytes]:
    """Return the content of each schema's file, by path."""
    from adr_ledger.ledger.json_schemas import SCHEMAS, json_schema  # slow to load

    # One line each, so that they do not bury the rules in a pull request.
    return {_SCHEMA_PATH.format(name): (json.dumps(json_schema(name)) + "\n").encode() for name in SCHEMAS}


def editor_header(name: str, path: str) -> str:
    """Return the first line for a file at this path, which tells an editor its schema."""
    relative = posixpath.relpath("/" + _SCHEMA_PATH.format(name), "/" + posixpath.dirname(path))
    return f"# yaml-language-server: $schema={relative}\n"


def editor_header_if_kept(project: Project, name: str, path: str) -> str:
    """Return `editor_header`, or "" if the project does not keep that schema."""
    return editor_header(name, path) if path_exists(project, _SCHEMA_PATH.format(name)) else ""


def _split_numbered(ids: Iterable[str]) -> list[tuple[str, str]]:
    """Return the prefix and digits of each id that has that form."""
    matches = (re.fullmatch(_NUMBERED_ID, name) for name in ids)
    return [(found[1], found[2]) for found in matches if found]


def _truncate_name(text: str) -> str:
    return text.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
