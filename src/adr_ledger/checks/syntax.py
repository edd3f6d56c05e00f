"""One syntax tree per file and dialect, shared by every engine that needs it."""

from typing import TYPE_CHECKING

from adr_ledger.checks.probes import Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode


def parsed(source: Source, dialect: str) -> "SgNode":
    """The root of the file's tree. `dialect` is one of ast-grep's names: any other makes it panic."""
    if dialect not in source.parsed:
        source.parsed[dialect] = parse(source.text, dialect)
    root: SgNode = source.parsed[dialect]
    return root


def parse(text: str, dialect: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, dialect).root()


def has_syntax_error(root: "SgNode") -> bool:
    """Whether the parser skipped some text. A token that it supplied, such as a `;`, hides nothing."""
    return root.find(kind="ERROR") is not None
