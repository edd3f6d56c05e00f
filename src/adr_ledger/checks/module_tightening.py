"""The directions in which the keys that name modules tighten, for the checks on the import graph."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from adr_ledger.checks.inclusion import module_within, modules_may_overlap
from adr_ledger.checks.tightening import (
    Direction,
    Edit,
    Loss,
    Within,
    forbids,
    same_items,
    stays_equal,
    toward,
)
from adr_ledger.source.languages.registry import is_source
from adr_ledger.source.names import ALONE, ARROW

# The files of the languages that put a dot between a module and the one inside it.
_DOTTED_LANGUAGES = (".py", ".pyi", ".pyw", ".ipynb", ".java", ".kt", ".kts", ".cs", ".razor", ".cshtml")


def of_modules(direction: Callable[[Within], Direction]) -> Direction:
    """Return a direction for a list of modules, which reads their names as the scope's languages do."""
    return lambda edit: direction(_nesting_in(edit.paths))(edit)


def _nesting_in(paths: Sequence[str]) -> Within:
    dotted = [path for path in paths if path.endswith(_DOTTED_LANGUAGES)]
    has_others = any(is_source(path) and not path.endswith(_DOTTED_LANGUAGES) for path in paths)

    def within(name: str, others: Sequence[str]) -> bool:
        # Beside another language, a dot nests only in a name that starts as a folder of these does.
        folder = "/" + name.removeprefix(ALONE).partition(".")[0] + "/"
        dots_nest = not has_others or any(folder in "/" + path for path in dotted)
        return module_within(name, others, dots_nest=dots_nest)

    return within


def fewer_exceptions(edit: Edit) -> Iterator[Loss]:
    """An exception may be added only to what the old check did not forbid."""
    within = _nesting_in(edit.paths)
    for name in edit.after:
        if not within(name, edit.before) and modules_may_overlap(name, edit.old["forbid"]):
            yield Loss(f"`{name}` is now an exception to what is forbidden")


def more_parents(edit: Edit) -> Iterable[Loss]:
    """The list of modules whose children are checked may grow. A module does not stand for those below."""
    if not edit.before or not edit.after:
        return stays_equal(edit)

    def within(name: str, others: Sequence[str]) -> bool:
        alone = [ALONE + each.removeprefix(ALONE) for each in (name, *others)]
        return module_within(alone[0], alone[1:])

    return forbids(within, "is no longer checked", may_be_gone=True)(edit)


def _fewer_ignored(edit: Edit) -> Iterator[Loss]:
    within = _nesting_in(edit.paths)
    before = [edge.split(f" {ARROW} ") for edge in edit.before]
    for edge in edit.after:
        importer, imported = edge.split(f" {ARROW} ")
        if not any(within(importer, [source]) and within(imported, [target]) for source, target in before):
            yield Loss(f"the import `{edge}` is now ignored")


GRAPH_DIRECTIONS: dict[str, Direction] = {
    "ignore": _fewer_ignored,
    "type_only": toward("include"),
    "lazy": toward("include"),
    "roots": same_items,
    "transitive": toward(True),
}
