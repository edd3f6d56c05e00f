"""Whether an edited JSON Schema may accept what it used to refuse. Schemas are compared by their form."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from adr_ledger.checks.tightening import (
    Direction,
    Edit,
    Loss,
    allows,
    higher,
    is_same,
    lower,
    quoted,
    requires,
    stays_equal,
    toward,
)

_ANNOTATIONS = frozenset(
    {"title", "description", "markdownDescription", "$comment", "examples", "default", "deprecated"}
)
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_DIRECTIONS: dict[str, Direction] = {
    "required": requires(),
    "enum": allows(),
    "type": allows(),
    "uniqueItems": toward(True),
    **dict.fromkeys(_UPPER_LIMITS, lower),
    **dict.fromkeys(_LOWER_LIMITS, higher),
}
_DEFINITIONS = ("$defs", "definitions")
# Adding one of these can take force from the keywords beside it, or change what a reference means.
_CHANGES_MEANING = re.compile(r"\$(?!defs).*|id|prefixItems|patternProperties|minContains")
# Under these, a stricter part can make the whole accept more.
_INVERTING = ("not", "if", "oneOf", "contains")


def schema_losses(
    old_main: str, old: Mapping[str, Any], new_main: str, new: Mapping[str, Any]
) -> Iterator[Loss]:
    """Yield what the edits to a schema, and to those that it refers to, may lose. Both are given by path."""
    comparison = _Comparison(may_tighten=not _is_entangled([*old.values(), *new.values()]))
    for old_path, before in old.items():
        relative = posixpath.relpath("/" + old_path, "/" + posixpath.dirname(old_main))
        path = posixpath.normpath(posixpath.join(posixpath.dirname(new_main), relative))
        if old_path == old_main:
            path = new_main
        if path in new:  # otherwise a reference to it was edited, which is reported where that is
            for place, detail in comparison.losses(before, new[path], ""):
                yield Loss(f"in {quoted(f'{path}#{place}' if place else path)}, {detail}")


def _is_entangled(value: Any, *, is_inverted: bool = False) -> bool:
    """Return whether making one part of these schemas stricter could make another accept more."""
    if isinstance(value, list):
        return any(_is_entangled(item, is_inverted=is_inverted) for item in value)
    if not isinstance(value, dict):
        return False
    if value.keys() & {"unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef"}:
        return True
    if is_inverted and "$ref" in value:
        return True
    return any(
        _is_entangled(item, is_inverted=is_inverted or key in _INVERTING) for key, item in value.items()
    )


class _Comparison:
    """Compares two versions of a schema. Each loss is a JSON Pointer and a clause."""

    def __init__(self, *, may_tighten: bool) -> None:
        self._may_tighten = may_tighten

    def losses(self, old: Any, new: Any, place: str) -> Iterator[tuple[str, str]]:
        old, new = ({} if each is True else each for each in (old, new))
        if is_same(old, new) or (self._may_tighten and (old == {} or new is False)):
            return
        if not isinstance(old, dict) or not isinstance(new, dict):
            yield place, f"{quoted(old)} became {quoted(new)}"
            return
        for key in dict.fromkeys([*old, *new]):
            is_kept = key in old and key in new and is_same(old[key], new[key])
            if not is_kept and key not in _ANNOTATIONS:
                yield from self._keyword_losses(key, old, new, place)

    def _keyword_losses(
        self, key: str, old: dict[str, Any], new: dict[str, Any], place: str
    ) -> Iterator[tuple[str, str]]:
        before: Any = old.get(key)
        after: Any = new.get(key)
        inside = f"{place}/{key}"
        if key in _DEFINITIONS:  # one that is added or dropped matters only through a reference
            if isinstance(before, dict) and isinstance(after, dict):
                for name in filter(after.__contains__, before):
                    yield from self.losses(before[name], after[name], f"{inside}/{name}")
        elif key == "properties":
            # A property that is not listed is held to `additionalProperties`.
            unlisted = old.get("additionalProperties", True)
            before, after = before or {}, after or {}
            for name in dict.fromkeys([*before, *after]):
                if name not in after:
                    yield place, f"the property {quoted(name)} is no longer described"
                elif name not in before and (unlisted is False or not self._may_tighten):
                    yield place, f"the property {quoted(name)} is now allowed"
                else:
                    yield from self.losses(before.get(name, unlisted), after[name], f"{inside}/{name}")
        elif key not in new:
            yield place, f"`{key}`, which was {quoted(before)}, was removed"
        elif key not in old:
            if not self._may_tighten or _CHANGES_MEANING.fullmatch(key):
                yield place, f"`{key}` was set to {quoted(after)}"
        elif key in ("items", "additionalProperties", "propertyNames", "then", "else"):
            yield from self.losses(before, after, inside)
        elif key in ("allOf", "anyOf") and len(before) == len(after):
            for index, (one, other) in enumerate(zip(before, after, strict=True)):
                yield from self.losses(one, other, f"{inside}/{index}")
        else:
            direction: Direction = stays_equal
            # The first drafts have switches where later ones have limits and lists.
            if self._may_tighten and (key == "uniqueItems" or not isinstance(before, bool)):
                direction = _DIRECTIONS.get(key, stays_equal)
            if key == "type":
                before, after = (each if isinstance(each, list) else [each] for each in (before, after))
            yield from ((place, loss.detail) for loss in direction(Edit(key, {key: before}, {key: after})))
