"""What a repository has that could be imported, as far as the names of its files tell."""

import posixpath
import re
from collections import Counter

from adr_ledger.adopt.surveying import NOT_OURS, text_or_blank
from adr_ledger.model import globs
from adr_ledger.model.ledger import Ledger
from adr_ledger.tree.base import Tree

PROSE = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".asc")

_RECORD_FOLDER = r"(?i)((?:.*?/)??(?:[^/]*[-_.])?(?:adrs?|decisions|decision[-_](?:records|log)))/"
_INDEX = r"(?i)_?(readme|index|toc|summary|sidebar|nav|contents|changelog|contributing|license)([._-]\w\w)?"
_TEMPLATE = {
    "template",
    "templates",
    "vorlage",
    "plantilla",
    "modèle",
    "modele",
    "modelo",
    "テンプレート",
    "模板",
}
_AROUND_TEMPLATE = (
    r"m?adrs?|architectur(e|al)|decisions?|records?|short|long|full|bare|minimal|[xny]+|mm|dd|md|new|the"
)
_NUMBERED = r"(?i)(?:((?:[a-z]+-)?adr|[a-z]{1,5})[-_ ]?)??([0-9]+)(?![0-9])"


def is_prose(path: str) -> bool:
    return path.lower().endswith(PROSE) and not re.search(NOT_OURS, path)


def name_of(path: str) -> str:
    """A file's name less its extension, or its folder's where a record is `0007-name/README.md`."""
    folder, name = posixpath.split(globs.nfc(path))
    stem, parent = posixpath.splitext(name)[0], posixpath.basename(folder)
    is_own_folder = re.match(r"(?i)(adr[-_]?)?[0-9]{3,}[-_]|adr[-_]?[0-9]+$|[01][0-9]{2,3}$", parent)
    return parent if stem.lower() in ("readme", "index", "_index") and is_own_folder else stem


def numbered(name: str) -> re.Match[str] | None:
    """The letters before the number that a name starts with, and that number."""
    found = re.match(_NUMBERED, name)
    is_a_word = found and found[1] and len(found[2]) < 3 and not found[1].lower().endswith(("dr", "rfc"))
    return None if is_a_word else found


def is_dated(name: str) -> bool:
    return bool(re.match(r"(?i)(adr[-_]?)?(\d{8}|\d+[-_.]\d+[-_.]\d+)", name))


def id_of(letters: str | None, digits: str) -> str:
    return f"{(letters or 'ADR').upper()}-{digits}"


def passed_over_by_name(path: str) -> str | None:
    """`index` or `template`. A record may well be about templates, so the word alone is not enough."""
    name = name_of(path)
    if re.fullmatch(_INDEX, name.lstrip("0-_")):
        return "index"
    words = {w for w in re.findall(r"[^\W\d_]+", name.lower()) if not re.fullmatch(_AROUND_TEMPLATE, w)}
    folder = posixpath.basename(posixpath.dirname(path)).strip("_.").lower()
    return (
        "template" if (words and words <= _TEMPLATE) or (folder in _TEMPLATE and not numbered(name)) else None
    )


def record_folders(tree: Tree) -> dict[str, int]:
    """Folders of decision records, each with how many it holds."""
    named = text_or_blank(tree, ".adr-dir").strip().removeprefix("./").strip("/")  # adr-tools writes it
    folders = Counter[str]()
    for path in filter(is_prose, tree.paths):
        found = re.match(_RECORD_FOLDER, path)
        folder = named if named and globs.is_under(path, named) else found and found[1]
        if folder and not passed_over_by_name(path):
            folders[folder] += 1
    return folders


def new_record_folders(tree: Tree, ledger: Ledger) -> dict[str, int]:
    """Those that no decision has a document in."""
    documents = [decision.document for decision in ledger.decisions.values() if decision.document]
    return {
        folder: count
        for folder, count in record_folders(tree).items()
        if not any(globs.is_under(document, folder) for document in documents)
    }


def reserved_ids(tree: Tree) -> list[str]:
    """The ids that the numbered records would get, whether or not they have been imported yet."""
    folders = record_folders(tree)
    paths = (p for p in tree.paths if is_prose(p) and any(globs.is_under(p, folder) for folder in folders))
    names = (name_of(path) for path in paths if not passed_over_by_name(path))
    return [id_of(found[1], found[2]) for name in names if not is_dated(name) and (found := numbered(name))]


def contract_files(tree: Tree) -> list[str]:
    """The files that hold import-linter's contracts."""
    candidates = ("setup.cfg", ".importlinter", "pyproject.toml", "importlinter.toml")
    marker = r"(?m)^\s*\[+((tool\.)?importlinter\b|contracts\]\])"
    return [path for path in candidates if re.search(marker, text_or_blank(tree, path))]
