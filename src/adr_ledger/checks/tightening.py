"""The directions in which a check's keys tighten. A check type lists them in `CheckType.tightens`.

A direction looks at an edit to one key, and yields what may have been lost. It yields nothing only if the
new check is sure to object to all that the old one did, in any project.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from adr_ledger.formats.text import clipped, one_line, well_formed

_MAX_SHOWN = 60


class Edit(NamedTuple):
    """One key whose value differs between two versions of a check."""

    key: str
    old: Mapping[str, Any]
    new: Mapping[str, Any]
    paths: Sequence[str] = ()  # the files in the scope, if they are known; they tell its languages

    @property
    def before(self) -> Any:
        return self.old.get(self.key)

    @property
    def after(self) -> Any:
        return self.new.get(self.key)


class Loss(NamedTuple):
    """One way in which an edit may let more through."""

    detail: str  # a clause for the reviewer, such as "`pickle` is no longer forbidden"
    names: tuple[str, ...] = ()  # nothing is lost if the project no longer has any of these


Direction = Callable[[Edit], Iterable[Loss]]
# Tells whether all that one value matches is sure to be matched by a list of others.
Within = Callable[[Any, Sequence[Any]], bool]


def losses(
    directions: Mapping[str, Direction],
    old: Mapping[str, Any],
    new: Mapping[str, Any],
    paths: Sequence[str] = (),
) -> Iterator[Loss]:
    """Yield what the edits to these keys may lose. A key that has no direction must stay equal."""
    for key in dict.fromkeys([*old, *new]):
        if not is_same(old.get(key), new.get(key)):
            yield from directions.get(key, stays_equal)(Edit(key, old, new, paths))


def is_same(first: object, second: object) -> bool:
    """Return whether two values are equal. Unlike `==`, it tells `true` from 1."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def is_among(value: Any, others: Sequence[Any]) -> bool:
    """Return whether the list has this very value."""
    return any(is_same(value, other) for other in others)


def quoted(value: object) -> str:
    """Return a value of the ledger as a message shows it."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return f"`{well_formed(clipped(one_line(text), _MAX_SHOWN))}`"


def nested_keys(key: str, mapping: Mapping[str, Any]) -> dict[str, Any]:
    """Return a mapping that lies under a key with its own keys in full, such as `each.text`."""
    return {f"{key}.{inner}": value for inner, value in mapping.items()}


# Keys that hold one value


def stays_equal(edit: Edit) -> Iterator[Loss]:
    """No edit is known to be safe."""
    inner: list[Loss] = []
    if isinstance(edit.before, dict) and isinstance(edit.after, dict):
        inner += losses({}, nested_keys(edit.key, edit.before), nested_keys(edit.key, edit.after))
    if inner:
        yield from inner
    elif edit.before in (None, []):
        yield Loss(f"`{edit.key}` was set to {quoted(edit.after)}")
    elif edit.after in (None, []):
        yield Loss(f"`{edit.key}`, which was {quoted(edit.before)}, was removed")
    else:
        yield Loss(f"`{edit.key}` went from {quoted(edit.before)} to {quoted(edit.after)}")


def any_value(edit: Edit) -> Iterable[Loss]:
    """The key has no bearing on what passes."""
    return ()


def may_be_added(edit: Edit) -> Iterable[Loss]:
    """The key is one more demand: it may be added, and must then stay."""
    return () if edit.before in (None, []) else stays_equal(edit)


def toward(strictest: object) -> Direction:
    """The key is a switch, and may be turned to this value."""
    return lambda edit: () if edit.after == strictest else stays_equal(edit)


def lower(edit: Edit) -> Iterable[Loss]:
    """The key is an upper limit: it may be added or lowered."""
    if edit.before is None or (edit.after is not None and edit.after <= edit.before):
        return ()
    return stays_equal(edit)


def higher(edit: Edit) -> Iterable[Loss]:
    """The key is a lower limit: it may be added or raised."""
    if edit.before is None or (edit.after is not None and edit.after >= edit.before):
        return ()
    return stays_equal(edit)


# Keys that hold a list


def same_items(edit: Edit) -> Iterable[Loss]:
    """The list may only be reordered."""
    kept = all(is_among(item, edit.after) for item in edit.before)
    return () if kept and all(is_among(item, edit.before) for item in edit.after) else stays_equal(edit)


def forbids(
    within: Within = is_among, says: str = "is no longer forbidden", *, may_be_gone: bool = False
) -> Direction:
    """The list names what to object to or to look at: it may grow, and its items may widen.

    With `may_be_gone`, an item may be dropped once the check reports it as missing from the project.
    """

    def direction(edit: Edit) -> Iterator[Loss]:
        for item in edit.before:
            if not within(item, edit.after):
                yield Loss(f"{quoted(item)} {says}", (item,) if may_be_gone else ())

    return direction


def requires(within: Within = is_among, says: str = "is no longer required") -> Direction:
    """Each item is a demand of its own: the list may grow, and its items may narrow."""

    def direction(edit: Edit) -> Iterator[Loss]:
        for item in edit.before:
            if not any(within(other, [item]) for other in edit.after):
                yield Loss(f"{quoted(item)} {says}")

    return direction


def exempts(within: Within = is_among, says: str = "is now left out") -> Direction:
    """The list names exceptions: it may shrink, and its items may narrow."""

    def direction(edit: Edit) -> Iterator[Loss]:
        for item in edit.after:
            if not within(item, edit.before):
                yield Loss(f"{quoted(item)} {says}")

    return direction


def allows(within: Within = is_among, says: str = "is now allowed") -> Direction:
    """The list names all that may be. It is like `exempts`, but with no list anything may be."""

    def direction(edit: Edit) -> Iterable[Loss]:
        if not edit.before:
            return ()
        if not edit.after:
            return [Loss(f"`{edit.key}` was removed, so anything is allowed")]
        return exempts(within, says)(edit)

    return direction


def goes_with(other_key: str, direction: Direction = stays_equal) -> Direction:
    """The key only qualifies another, so it is free if the old check did not have that one."""
    return lambda edit: direction(edit) if edit.old[other_key] else ()
