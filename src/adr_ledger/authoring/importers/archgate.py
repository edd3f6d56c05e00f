"""What Archgate keeps with a record: the files that it governs, and the rules in `NAME.rules.ts`."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from adr_ledger.authoring.editing import slug
from adr_ledger.authoring.importers.constraints import ForeignRule, RuleFile
from adr_ledger.authoring.importers.path_regex import from_root
from adr_ledger.authoring.importers.records import Record
from adr_ledger.formats.text import one_line
from adr_ledger.repo.tree import Tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode


def scope_of(record: Record) -> list[str] | None:
    """Return a record's `files` as a scope. To Archgate, a glob with no slash is for the root alone."""
    return [from_root(glob) for glob in record.files] or None


def rule_files(tree: Tree, records: Sequence[Record], ids: Mapping[str, str]) -> Iterator[RuleFile]:
    """Yield the rules beside each record. They are programs, so none is translated."""
    for record in records:
        path = posixpath.splitext(record.path)[0] + ".rules.ts"
        if path in tree:
            why, scope = f"it is a program, in {path}", scope_of(record) or ()
            rules = [
                ForeignRule(slug(name) or "rule", wording, why_ungated=why, scope=scope)
                for name, wording in _rules_in(tree.text_or_none(path) or "", record).items()
            ]
            yield RuleFile(path, "archgate", rules, ids[record.path])


def _rules_in(text: str, record: Record) -> dict[str, str]:
    """Return each rule's description by its name. One entry stands for all that are not written out."""
    from ast_grep_py import SgRoot  # slow to load

    root = SgRoot(text, "typescript").root()
    tables = (pair.field("value") for pair in root.find_all(kind="pair") if _text_of(pair, "key") == "rules")
    table = next((each for each in tables if each and each.kind() == "object"), None)
    members = [each for each in table.children() if each.is_named()] if table else []
    rules = {}
    for pair in (each for each in members if each.kind() == "pair"):
        name, value = _text_of(pair, "key"), pair.field("value")
        settings = value.children() if value else []
        described = [_text_of(each, "value") for each in settings if _text_of(each, "key") == "description"]
        rules[name] = next(filter(None, described), name or record.title)
    if not rules or any(each.kind() not in ("pair", "comment") for each in members):
        rules[f"{record.id}-rules"] = record.title
    return rules


def _text_of(pair: "SgNode", field: str) -> str:
    """Return a pair's key or value: a name, or the text of the strings that it is made of."""
    node = pair.field(field)
    if node is None:
        return ""
    if node.kind() == "property_identifier":
        return node.text()
    parts = node.find_all(any=[{"kind": "string_fragment"}, {"kind": "escape_sequence"}])
    texts = [part.text().replace("\\n", " ").removeprefix("\\") for part in parts]
    return one_line("".join(texts)).strip()
