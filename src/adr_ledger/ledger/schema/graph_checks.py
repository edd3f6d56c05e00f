"""The schemas of the checks of the import graph, and the names of modules that they take."""

import re
from collections.abc import Iterator
from typing import Any

from adr_ledger.ledger.schema.base import MissingKey, optional, required
from adr_ledger.ledger.schema.checks import CheckModel, Limits
from adr_ledger.ledger.schema.fields import (
    ANY,
    COUNT,
    PATH,
    STRING,
    SWITCH,
    TEXT,
    any_of,
    as_list,
    keyword,
    literal,
    many,
    mapping,
)
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import UNIT, SpecProblem

MAX_NAME_LENGTH = 500
MAX_WILDCARDS = 4

_EVERY_MODULE = frozenset(("*", "**", "=**", "."))
_MODULE_SEPARATOR = r"::|[./]"


def _module_name(text: str) -> str:
    """Validate the name of a module or a pattern of them, and return it in its normal form."""
    text = nfc(text.strip())
    name = text.removeprefix("=").replace(UNIT, "unit")
    if text.lower() == "$stdlib":
        return "$stdlib"
    if len(text) > MAX_NAME_LENGTH or len(re.findall(r"\*+", text)) > MAX_WILDCARDS:
        raise ValueError(
            f"a module's name has at most {MAX_NAME_LENGTH} characters and {MAX_WILDCARDS} wildcards"
        )
    if name.lower().startswith(("$std", "$standard")):
        raise ValueError(f"`{text}`: did you mean `$stdlib`?")
    if "/" in name:  # a folder can be called `(shop)` or `[...slug]`, or have a space
        foreign_character, partial_name = r"[,|{}\\?!<>=;]", r"^/|//|(?:^|/)\.\./"
    else:
        foreign_character, partial_name = r"[,|{}\\?!<>=;()\s]", r"^[.:]|\.\.|[.:]$"
    if not name or re.search(foreign_character, name):
        raise ValueError(f"`{text}`: expected one module's name, such as `shop.infra`; put several in a list")
    if name != "." and re.search(partial_name, name):
        raise ValueError(f"`{text}`: write the module's whole name, such as `shop.infra` or `src/infra`")
    if any("**" in part and part != "**" for part in re.split(_MODULE_SEPARATOR, name)):
        raise ValueError(f"`{text}`: `**` must be a whole segment, as in `shop.**.models`")
    return text.rstrip("/")


def _own_module_name(text: str) -> str:
    name = _module_name(text)
    if name == "$stdlib":
        raise ValueError("expected one of the project's own modules")
    return name


def _import_edge(text: str) -> str:
    sides = text.split("->")
    if len(sides) != 2:
        raise ValueError(f"`{text}`: expected an edge, such as `shop.api -> shop.infra`")
    importer, imported = _own_module_name(sides[0]), _module_name(sides[1])
    if {importer, imported} <= _EVERY_MODULE:
        raise ValueError(f"`{text}` removes every edge, so the check could never fire")
    return f"{importer} -> {imported}"


def _layer_members(layer: Any) -> list[Any]:
    """Return the modules of a layer, which is one module, a list of them, or `{open: ...}`."""
    if isinstance(layer, dict) and list(layer) == ["open"]:
        layer = layer["open"]
    return as_list(layer)


def _layer(value: Any) -> str | list[str] | dict[str, list[str]]:
    """Validate a layer, and return it in the shape in which it was written."""
    members = _layer_members(value)
    if not members or not all(isinstance(name, str) for name in members):
        raise ValueError("expected a module, a list of independent siblings, or `{open: [a, b]}`")
    names = [_own_module_name(name) for name in members]
    if isinstance(value, dict):
        return {"open": names}
    return names if isinstance(value, list) else names[0]


MODULE = TEXT.after(_module_name)
_OWN_MODULE = TEXT.after(_own_module_name)
_MEMBERS = many(STRING)
_LAYER = ANY.after(_layer).shown_as(any_of(_MEMBERS.json, mapping(STRING, _MEMBERS).json))


class _GraphCheck(CheckModel):
    """The keys that `imports`, `layers` and `cycles` share."""

    ignore = optional(
        many(TEXT.after(_import_edge)), [], "Imports to leave out, each written `importer -> imported`."
    )
    type_only = optional(
        keyword("include", "ignore"), "include", "What to do with imports that serve only type checking."
    )
    lazy = optional(
        keyword("include", "ignore"), "include", "What to do with imports inside functions, and dynamic ones."
    )
    roots = optional(many(PATH), [], "More folders that hold top-level Python packages.")


class ImportsCheck(Limits, _GraphCheck):
    """Judges what the files in the scope import."""

    verbs = ("forbid", "allow")

    type = required(literal("imports"))
    forbid = optional(many(MODULE), [], "Each import of one of these modules is a finding.")
    allow = optional(
        many(MODULE), [], "Each import of anything else is a finding. `$stdlib` names the standard library."
    )
    count = optional(many(MODULE), [], "Count the imports of these modules.")
    except_ = optional(many(MODULE), [], "Modules that `forbid` or `count` leaves out.")
    transitive = optional(SWITCH, False, "Also follow chains of imports through the whole project.")

    def problems(self) -> Iterator[SpecProblem]:
        sought = self.forbid or self.count
        if self.except_ and not sought:
            yield ("except",), "goes with `forbid` or `count`"
        elif self.except_ and all(any(_contains_module(e, name) for e in self.except_) for name in sought):
            yield ("except",), "leaves out all that is looked for, so the check could never fire"
        if _EVERY_MODULE.intersection(self.allow):
            yield ("allow",), "allows every module, so it could never fire"


class LayersCheck(_GraphCheck):
    """Puts modules in an order, in which a lower layer may not import a higher one."""

    counts_findings = True

    type = required(literal("layers"))
    layers = required(
        many(_LAYER, may_be_empty=False),
        "The layers, highest first. Each is a module, a list of modules, or `{open: [a, b]}`.",
    )
    within = optional(
        many(_OWN_MODULE), [], "The modules that contain the layers. Each is checked separately."
    )
    optional_ = optional(many(_OWN_MODULE), [], "Layers that need not exist.")
    exhaustive = optional(SWITCH, False, "Each child of `within` must be in a layer.")
    unlayered = optional(many(_OWN_MODULE), [], "Children that `exhaustive` leaves out.")
    transitive = optional(SWITCH, True, "Also follow chains of imports through the whole project.")

    def problems(self) -> Iterator[SpecProblem]:
        members: list[str] = []
        for index, layer in enumerate(self.layers):
            for name in _layer_members(layer):
                for other in members:
                    if _contains_module(name, other) or _contains_module(other, name):
                        yield ("layers", index), f"`{name}` overlaps `{other}`; a module is in one layer only"
                members.append(name)
        has_siblings = isinstance(self.layers[0], list) and (len(members) > 1 or "*" in members[0])
        if len(self.layers) == 1 and not has_siblings and not self.exhaustive:
            message = "needs two layers, or independent siblings as in `[[a, b]]`, or it could never fire"
            yield ("layers",), MissingKey(message)
        if self.exhaustive and not self.within:
            yield ("exhaustive",), MissingKey("needs `within`, to say whose children must be in a layer")
        if self.unlayered and not self.exhaustive:
            yield ("unlayered",), "goes with `exhaustive: true`"
        for index, name in enumerate(self.optional_):
            if name not in members:
                yield ("optional", index), f"`{name}` is not one of the layers"


class CyclesCheck(_GraphCheck):
    """Forbids import cycles among a module's children."""

    counts_findings = True

    type = required(literal("cycles"))
    among = required(
        many(_OWN_MODULE, may_be_empty=False),
        "The modules whose children are checked. `.` stands for the top level.",
    )
    recursive = optional(SWITCH, False, "Also check the children of each child, and so on down.")
    depth = optional(COUNT, None, "How many more levels `recursive` goes down.")
    skip = optional(many(_OWN_MODULE), [], "Modules that `recursive` does not look inside.")
    transitive = optional(SWITCH, True, "Also follow chains through files outside the children.")
    files = optional(SWITCH, False, "Look for cycles between single files, in any folder.")

    def problems(self) -> Iterator[SpecProblem]:
        if self.files and self.recursive:
            yield ("recursive",), "is needless with `files: true`, which looks at every depth"
        for key in ("depth", "skip"):
            if self.has(key) and not self.recursive:
                yield (key,), "goes with `recursive: true`"


def _contains_module(outer: str, name: str) -> bool:
    return name == outer or name.startswith((outer + ".", outer + "/", outer + "::"))
