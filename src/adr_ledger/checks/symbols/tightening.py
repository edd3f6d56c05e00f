"""The directions in which the keys of a `symbols` check tighten."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from adr_ledger.checks.inclusion import glob_within, name_within
from adr_ledger.checks.symbols.spec import Condition, SymbolsSpec, is_about_anonymous_classes
from adr_ledger.checks.symbols.wording import in_words
from adr_ledger.checks.tightening import Direction, Edit, Loss, is_among, is_same
from adr_ledger.source.table.model import TYPE_KINDS


def implies(narrow: Condition, wide: Condition) -> bool:
    """Return whether all that meets the first condition is sure to meet the second."""
    if any(implies(each, wide) for each in narrow.get("all", ())):
        return True
    if "any" in narrow and all(implies(each, wide) for each in narrow["any"]):
        return True
    return all(_implies_key(narrow, wide, key) for key in wide if key != "loosely")


def _implies_key(narrow: Condition, wide: Condition, key: str) -> bool:
    values = wide[key]
    if key == "all":
        return all(implies(narrow, each) for each in values)
    if key == "not":
        return all(condition_within(each, narrow.get("not", ())) for each in values)
    if key == "any" and condition_within(narrow, values):
        return True
    if key not in narrow or (key == "name" and narrow.get("loosely") and not wide.get("loosely")):
        return False
    if key == "with":
        return bool(values.items() <= narrow[key].items())
    return all(_value_within(key, each, values) for each in narrow[key])


def _value_within(key: str, value: Any, others: Sequence[Any]) -> bool:
    if isinstance(value, dict):
        return condition_within(value, [each for each in others if isinstance(each, dict)])
    if is_among(value, others):
        return True
    if key == "kind":
        return value in TYPE_KINDS and "type" in others
    if key == "name":
        return name_within(value, [each for each in others if "{" not in each and "?" not in each])
    return key == "path" and glob_within(value, others)


def condition_within(condition: Condition, others: Sequence[Condition]) -> bool:
    return any(implies(condition, other) for other in others)


def _picks_more(edit: Edit) -> Iterator[Loss]:
    before, after = edit.before or {}, edit.after or {}
    has_groups = "{$" in repr(edit.new)  # `{$1}` is taken from the expressions in `that`
    if not implies(before, after) or (
        has_groups and not is_same(before.get("matches"), after.get("matches"))
    ):
        yield Loss(f"`that` may pick fewer subjects: each now {in_words(after)}")
    yield from _keeps_anonymous_classes(edit)


def _demands_more(edit: Edit) -> Iterator[Loss]:
    for key, values in (edit.before or {}).items():
        demand = {key: values, "loosely": edit.before.get("loosely")}
        if key != "loosely" and not implies(edit.after or {}, demand):
            yield Loss(f"it is no longer required that a subject {in_words({key: values})}")


def _forbids_more(edit: Edit) -> Iterator[Loss]:
    for condition in edit.before:
        if not condition_within(condition, edit.after):
            yield Loss(f"it is no longer forbidden that a subject {in_words(condition)}")
    yield from _keeps_anonymous_classes(edit)


def _keeps_anonymous_classes(edit: Edit) -> Iterator[Loss]:
    before, after = (is_about_anonymous_classes(cast(SymbolsSpec, spec)) for spec in (edit.old, edit.new))
    if before and not after:
        yield Loss("anonymous classes are no longer subjects")


TIGHTENS: dict[str, Direction] = {
    "that": _picks_more,
    "must": _demands_more,
    "forbid": _forbids_more,
}
