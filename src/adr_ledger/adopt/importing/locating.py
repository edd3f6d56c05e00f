"""Finding what a repository has that could be imported, mostly by the names of its files."""

import posixpath
import re
from collections import Counter

from adr_ledger.adopt.surveying import THIRD_PARTY_PATH, text_or_blank
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.model.ledger import Ledger
from adr_ledger.tree.base import Tree

_PROSE_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".asc")
_RECORD_FOLDER = r"(?i)((?:.*?/)??(?:[^/]*[-_.])?(?:adrs?|decisions|decision[-_](?:records|log)))/"
_INDEX_NAME = (
    r"(?i)_?(readme|index|toc|summary|sidebar|nav|contents|changelog|contributing|license)([._-]\w\w)?"
)
_TEMPLATE_WORD = r"templates?|vorlage|plantilla|mod[èe]le|modelo|テンプレート|模板"
_WORDS_BESIDE_TEMPLATE = (
    r"m?adrs?|architectur(e|al)|decisions?|records?|short|long|full|bare|minimal|[xny]+|mm|dd|md|new|the"
)


def is_prose(path: str) -> bool:
    """Return whether a file is the project's own, and in a format that records are written in."""
    return path.lower().endswith(_PROSE_ENDINGS) and not re.search(THIRD_PARTY_PATH, path)


def record_name(path: str) -> str:
    """Return a file's name without its extension, or its folder's name for `0007-name/README.md`."""
    folder, name = posixpath.split(nfc(path))
    stem, parent = posixpath.splitext(name)[0], posixpath.basename(folder)
    is_own_folder = re.match(r"(?i)(adr[-_]?)?[0-9]{3,}[-_]|adr[-_]?[0-9]+$|[01][0-9]{2,3}$", parent)
    if is_own_folder and stem.lower() in ("readme", "index", "_index"):
        return parent
    return stem


def match_record_number(name: str) -> re.Match[str] | None:
    """Match the number that a name starts with. The groups are the letters before it, and its digits."""
    found = re.match(r"(?i)(?:((?:[a-z]+-)?adr|[a-z]{1,5})[-_ ]?)??([0-9]+)(?![0-9])", name)
    if found and found[1] and len(found[2]) < 3 and not found[1].lower().endswith(("dr", "rfc")):
        return None  # It is a word, such as `oauth2`.
    return found


def starts_with_date(name: str) -> bool:
    """Return whether a record's name starts with a date rather than a number."""
    return bool(re.match(r"(?i)(adr[-_]?)?(\d{8}|\d+[-_.]\d+[-_.]\d+)", name))


def record_id(letters: str | None, digits: str) -> str:
    """Return the id for a numbered record, such as `ADR-0007`."""
    return f"{(letters or 'ADR').upper()}-{digits}"


def passed_over_by_name(path: str) -> str | None:
    """Return `index` or `template` if a file's path shows it to be one."""
    name = record_name(path)
    if re.fullmatch(_INDEX_NAME, name.lstrip("0-_")):
        return "index"
    # A record may well be about templates, so the name must say nothing else.
    words = [w for w in re.findall(r"[^\W\d_]+", name.lower()) if not re.fullmatch(_WORDS_BESIDE_TEMPLATE, w)]
    if words and all(re.fullmatch(_TEMPLATE_WORD, word) for word in words):
        return "template"
    folder = posixpath.basename(posixpath.dirname(path)).strip("_.").lower()
    if re.fullmatch(_TEMPLATE_WORD, folder) and not match_record_number(name):
        return "template"
    return None


def record_folders(tree: Tree) -> dict[str, int]:
    """Return the folders of decision records, each with how many it holds."""
    configured = text_or_blank(tree, ".adr-dir").strip().removeprefix("./").strip("/")  # from adr-tools
    folders = Counter[str]()
    for path in tree.paths:
        if not is_prose(path) or passed_over_by_name(path):
            continue
        if configured and is_under(path, configured):
            folders[configured] += 1
        elif found := re.match(_RECORD_FOLDER, path):
            folders[found[1]] += 1
    return folders


def new_record_folders(tree: Tree, ledger: Ledger) -> dict[str, int]:
    """Return the folders of records in which no decision has its document."""
    documents = [decision.document for decision in ledger.decisions.values() if decision.document]
    return {
        folder: count
        for folder, count in record_folders(tree).items()
        if not any(is_under(document, folder) for document in documents)
    }


def reserved_ids(tree: Tree) -> list[str]:
    """Return the ids that the numbered records would get, whether or not they have been imported yet."""
    folders = record_folders(tree)
    ids = []
    for path in tree.paths:
        if is_prose(path) and any(is_under(path, folder) for folder in folders):
            name = record_name(path)
            found = match_record_number(name)
            if found and not starts_with_date(name) and not passed_over_by_name(path):
                ids.append(record_id(found[1], found[2]))
    return ids


def contract_files(tree: Tree) -> list[str]:
    """Return the files that hold import-linter's contracts, in the order in which it looks for them."""
    candidates = ("setup.cfg", ".importlinter", "pyproject.toml", "importlinter.toml")
    marker = r"(?m)^\s*\[+((tool\.)?importlinter\b|contracts\]\])"
    return [path for path in candidates if re.search(marker, text_or_blank(tree, path))]
