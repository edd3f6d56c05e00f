"""The schemas of `imports`, `layers` and `cycles`."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PlainValidator

from adr_ledger.ledger.schema.check_base import CheckModel
from adr_ledger.ledger.schema.fields import Count, Keyword, Many, MissingKey, Path, Text
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import SpecProblem

MAX_NAME_LENGTH = 500
MAX_WILDCARDS = 4

_EVERYTHING = frozenset(("*", "**", "=**", "."))
_SEPARATOR = r"::|[./]"


def _module(text: str) -> str:
    text = nfc(text.strip())
    name = text.removeprefix("=")
    if text.lower() == "$stdlib":
        return "$stdlib"
    if len(text) > MAX_NAME_LENGTH or len(re.findall(r"\*+", text)) > MAX_WILDCARDS:
        raise ValueError(
            f"a module's name has at most {MAX_NAME_LENGTH} characters and {MAX_WILDCARDS} wildcards"
        )
    if name.lower().startswith(("$std", "$standard")):
        raise ValueError(f"`{text}`: did you mean `$stdlib`?")
    is_path = "/" in name  # a folder can be called `(shop)` or `[...slug]`, or have a space
    if not name or re.search(r"[,|{}\\?!<>=;]" if is_path else r"[,|{}\\?!<>=;()\s]", name):
        raise ValueError(f"`{text}`: expected one module's name, such as `shop.infra`; put several in a list")
    if name != "." and re.search(r"^/|//|(?:^|/)\.\./" if is_path else r"^[.:]|\.\.|[.:]$", name):
        raise ValueError(f"`{text}`: write the module's whole name, such as `shop.infra` or `src/infra`")
    if any("**" in part and part != "**" for part in re.split(_SEPARATOR, name)):
        raise ValueError(f"`{text}`: `**` must be a whole segment, as in `shop.**.models`")
    return text.rstrip("/")


def _own_module(text: str) -> str:
    if (name := _module(text)) == "$stdlib":
        raise ValueError("expected one of the project's own modules")
    return name


def _edge(text: str) -> str:
    sides = text.split("->")
    if len(sides) != 2:
        raise ValueError(f"`{text}`: expected an edge, such as `shop.api -> shop.infra`")
    importer, imported = _own_module(sides[0]), _module(sides[1])
    if {importer, imported} <= _EVERYTHING:
        raise ValueError(f"`{text}` removes every edge, so the check could never fire")
    return f"{importer} -> {imported}"


def _layer(value: Any) -> Any:
    is_open = isinstance(value, dict) and list(value) == ["open"]
    listed = value["open"] if is_open else value
    names = listed if isinstance(listed, list) else [listed]
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError("expected a module, a list of independent siblings, or `{open: [a, b]}`")
    names = [_own_module(name) for name in names]
    return {"open": names} if is_open else names if isinstance(value, list) else names[0]


Module = Annotated[Text, AfterValidator(_module)]
OwnModule = Annotated[Text, AfterValidator(_own_module)]
Layer = Annotated[
    Any,
    PlainValidator(_layer, json_schema_input_type=str | list[str] | dict[Literal["open"], str | list[str]]),
]


class _GraphCheck(CheckModel):
    ignore: Many[Annotated[Text, AfterValidator(_edge)]] = Field(
        [], description="Edges to remove first, each written `importer -> imported`."
    )
    type_only: Keyword[Literal["include", "ignore"]] = Field(
        "include", description="With `ignore`, imports made only for type checking are removed."
    )
    lazy: Keyword[Literal["include", "ignore"]] = Field(
        "include", description="With `ignore`, imports inside functions and dynamic imports are removed."
    )
    roots: Many[Path] = Field([], description="More folders below which Python modules' names start.")


class ImportsCheck(_GraphCheck):
    """What the files in scope import."""

    verbs = ("forbid", "allow")

    type: Literal["imports"]
    forbid: Many[Module] = Field([], description="Each import of one of these modules is a finding.")
    allow: Many[Module] = Field(
        [], description="Each import of anything else is a finding; `$stdlib` is a name."
    )
    count: Many[Module] = Field([], description="In a measure: count the imports of these modules.")
    except_: Many[Module] = Field(
        [], alias="except", description="Modules that `forbid` or `count` leaves out."
    )
    transitive: bool = Field(False, description="Also follow chains of imports through the whole project.")

    def flaws(self) -> list[SpecProblem]:
        flaws: list[SpecProblem] = []
        if self.except_ and not (sought := self.forbid or self.count):
            flaws.append((("except",), "goes with `forbid` or `count`"))
        elif self.except_ and all(any(_holds(outer, name) for outer in self.except_) for name in sought):
            flaws.append((("except",), "leaves out all that is looked for, so the check could never fire"))
        if _EVERYTHING.intersection(self.allow):
            flaws.append((("allow",), "allows every module, so it could never fire"))
        return flaws


class LayersCheck(_GraphCheck):
    """An order of modules, highest first."""

    counts_findings = True

    type: Literal["layers"]
    layers: Many[Layer] = Field(
        min_length=1,
        description="Highest first. A list is independent siblings; `{open: [a, b]}` may import each other.",
    )
    within: Many[OwnModule] = Field([], description="The modules that the layers are in, each judged alone.")
    optional: Many[OwnModule] = Field([], description="Layers that need not exist.")
    exhaustive: bool = Field(False, description="Each child of `within` must be in a layer.")
    unlayered: Many[OwnModule] = Field([], description="With `exhaustive`: children that need no layer.")
    transitive: bool = Field(True, description="Also follow chains of imports through the whole project.")

    def flaws(self) -> list[SpecProblem]:
        groups = [
            x["open"] if isinstance(x, dict) else x if isinstance(x, list) else [x] for x in self.layers
        ]
        members = [(index, name) for index, group in enumerate(groups) for name in group]
        flaws: list[SpecProblem] = [
            (("layers", index), f"`{name}` overlaps `{other}`; a module is in one layer only")
            for at, (index, name) in enumerate(members)
            for _, other in members[:at]
            if _holds(name, other) or _holds(other, name)
        ]
        has_siblings = isinstance(self.layers[0], list) and (len(members) > 1 or "*" in members[0][1])
        if len(groups) == 1 and not has_siblings and not self.exhaustive:
            message = "needs two layers, or independent siblings as in `[[a, b]]`, or it could never fire"
            flaws.append((("layers",), MissingKey(message)))
        if self.exhaustive and not self.within:
            flaws.append(
                (("exhaustive",), MissingKey("needs `within`, to say whose children must be in a layer"))
            )
        if self.unlayered and not self.exhaustive:
            flaws.append((("unlayered",), "goes with `exhaustive: true`"))
        return flaws + [
            (("optional", index), f"`{name}` is not one of the layers")
            for index, name in enumerate(self.optional)
            if not any(name in group for group in groups)
        ]


class CyclesCheck(_GraphCheck):
    """Import cycles among a module's children."""

    counts_findings = True

    type: Literal["cycles"]
    among: Many[OwnModule] = Field(
        min_length=1, description="The parents; `.` is that of the top-level modules."
    )
    recursive: bool = Field(False, description="Also check the children of each child, and so on down.")
    depth: Count | None = Field(None, description="With `recursive`: how many levels further down to go.")
    skip: Many[OwnModule] = Field([], description="With `recursive`: modules not to look inside.")
    transitive: bool = Field(True, description="Also follow chains through files outside the children.")

    def flaws(self) -> list[SpecProblem]:
        given = [key for key in ("depth", "skip") if self.has(key) and not self.recursive]
        return [((key,), "goes with `recursive: true`") for key in given]


def _holds(outer: str, name: str) -> bool:
    return name == outer or name.startswith((outer + ".", outer + "/", outer + "::"))
