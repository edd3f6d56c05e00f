"""Candidates from declarations: the classes that extend one type all end in the same word."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.authoring.proposals.candidates import Candidate, ProductCode, Wording
from adr_ledger.checks.base import Context
from adr_ledger.model.module_graph import reachable
from adr_ledger.source.languages.base import TrackedFiles
from adr_ledger.source.table.model import FileTable, parse_type
from adr_ledger.source.table.scan import table_requests

_MIN_CLASSES = 5
_MIN_CLASSES_OTHERWISE = 12  # if the ending is not in the supertype's name, and so may be chance
_MARKERS = frozenset(("ABC", "Generic", "Protocol", "object", "Serializable", "Comparable", "IDisposable"))
_MAX_WORDS = 2
_WORD = r"[A-Z]+(?![a-z])\d*|[A-Z][a-z\d]+"
_EXAMPLES = {
    "py": "class Misnamed({}): ...",
    "cs": "class Misnamed : {} {{}}",
    "kt": "class Misnamed : {}",
    **dict.fromkeys(("java", "ts", "tsx", "js", "jsx", "mjs"), "class Misnamed extends {} {{}}"),
}


class _Class(NamedTuple):
    name: str
    path: str


def naming_by_supertype(code: ProductCode, context: Context) -> Iterator[Candidate]:
    """Yield a candidate for each supertype. Names are not resolved here, as each candidate is then run."""
    root = code.graph.main_package()
    paths = [path for path in code.files_in(root) if path.rpartition(".")[2] in _EXAMPLES]
    files = TrackedFiles(context.scanner, table_requests)
    files.load(paths)
    classes = set()
    subtypes: dict[str, set[_Class]] = defaultdict(set)
    for path in paths:
        for each in FileTable(files.statements(path), files.declarations(path)).declarations():
            if each.name and each.supertypes:
                if each.kind == "class":
                    classes.add(_Class(each.name, path))
                for text in each.supertypes:
                    subtypes[parse_type(text).name.rpartition(".")[2]].add(_Class(each.name, path))
    families = {name: _descendants(name, subtypes) & classes for name in subtypes if name}
    covered: dict[str, set[_Class]] = defaultdict(set)  # by ending
    for supertype, family in sorted(families.items(), key=lambda item: (-len(item[1]), item[0])):
        names = {each.name for each in family}
        if len(names) < _MIN_CLASSES or not (ending := _shared_ending(names)) or family <= covered[ending]:
            continue
        is_named_after_it = re.findall(_WORD, ending)[-1] in supertype
        if supertype in _MARKERS or (not is_named_after_it and len(names) < _MIN_CLASSES_OTHERWISE):
            continue
        covered[ending] |= family
        beside = min(each.path for each in subtypes[supertype])
        extension = beside.rpartition(".")[2]
        check = {
            "type": "symbols",
            "that": {"kind": "class", "extends": supertype},
            "must": {"name": f"*{ending}"},
        }
        yield Candidate(
            "naming",
            supertype,
            len(family),
            f"all {len(family):,} have such a name, as `{min(sorted(names), key=len)}` does",
            code.scope(root),
            [Wording(f"A class that extends `{supertype}` has a name that ends in `{ending}`.", check)],
            {
                "path": posixpath.join(posixpath.dirname(beside), f"bad_example.{extension}"),
                "text": _EXAMPLES[extension].format(supertype) + "\n",
            },
        )


def _descendants(name: str, subtypes: dict[str, set[_Class]]) -> set[_Class]:
    """Return the types that extend the type of this name, directly or not."""
    return reachable(_Class(name, ""), lambda each: subtypes.get(each.name, ()))


def _shared_ending(names: set[str]) -> str:
    """Return the last words that all the names have, which may be none."""
    for count in range(_MAX_WORDS, 0, -1):
        ending = "".join(re.findall(_WORD, min(names))[-count:])
        if all(name.endswith(ending) for name in names):
            return ending
    return ""
