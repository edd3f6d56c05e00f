"""One import-linter contract as scopes and checks."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from adr_ledger.adopt.importing.contracts import Options
from adr_ledger.adopt.importing.packages import Packages

_DEFAULT_DEPTH = 10


class Untranslatable(Exception):
    pass


class Gate(NamedTuple):
    part: str  # which modules it is for, where a contract needs several constraints
    scope: dict[str, list[str]]
    check: dict[str, Any]


def translate(contract: Options, settings: Options, packages: Packages) -> list[Gate]:
    """Raises Untranslatable."""
    if (kind := contract.text("type")) not in _TYPES or any(
        custom.partition(":")[0].strip() == kind for custom in settings.many("contract_types")
    ):
        raise Untranslatable(f"`{kind}` is a custom type of contract" if kind else "it has no type")
    edges = [
        _edge(packages, e) for e in contract.many("ignore_imports", "ignored_imports", "allowed_imports")
    ]
    shared = {
        "type_only": "ignore" if settings.flag("exclude_type_checking_imports") else None,
        "roots": packages.roots,
    }
    try:
        gates = list(_TYPES[kind](contract, packages))
    except ValueError as error:  # from a glob
        raise Untranslatable(str(error)) from None
    if not gates or not all(gate.scope["include"] for gate in gates):
        raise Untranslatable("it names no module of the root packages that could break it")
    checks = [gate.check | shared | {"ignore": [*gate.check.get("ignore", []), *edges]} for gate in gates]
    return [
        gate._replace(check={key: value for key, value in check.items() if value or key == "transitive"})
        for gate, check in zip(gates, checks, strict=True)
    ]


def _edge(packages: Packages, edge: str) -> str:
    return " -> ".join(packages.name(side.strip(), alone=True) for side in edge.split("->"))


def _needed(contract: Options, key: str) -> list[str]:
    if not (values := contract.many(key)):
        raise Untranslatable(f"it has no `{key}`")
    return values


def _holds(outer: str, inner: str, *, alone: bool) -> bool:
    return inner == outer or (not alone and inner.startswith(outer + "."))


def _forbidden(contract: Options, packages: Packages) -> Iterator[Gate]:
    sources, forbidden = _needed(contract, "source_modules"), _needed(contract, "forbidden_modules")
    alone = not contract.flag("as_packages", default=True)
    matches = {expression: packages.matching(expression) for expression in forbidden}
    targets = list(dict.fromkeys(module for modules in matches.values() for module in modules))
    modules = list(dict.fromkeys(module for source in sources for module in packages.matching(source)))

    def check(names: list[str], excepted: str | None = None) -> dict[str, Any]:
        return {
            "type": "imports",
            "forbid": [packages.name(name, alone=alone) for name in names],
            "except": excepted and [packages.name(excepted, alone=alone)],
            "transitive": not contract.flag("allow_indirect_imports"),
        }

    if not any(_holds(a, b, alone=alone) or _holds(b, a, alone=alone) for a in modules for b in targets):
        yield Gate("", packages.scope(sources, alone=alone), check(forbidden))
        return
    # Imports within the overlap of a source and a forbidden module are allowed, so each source stands alone.
    for source in modules:
        scope = packages.scope([source], alone=alone)
        if outside := [name for name in forbidden if not _holds(source, name, alone=alone)]:
            overlaps = any(
                _holds(source, module, alone=alone) or _holds(module, source, alone=alone)
                for name in outside
                for module in matches[name]
            )
            yield Gate(source, scope, check(outside, source if overlaps else None))
        for inner in targets:
            if inner != source and _holds(source, inner, alone=alone):
                yield Gate(f"{source} to {inner}", scope | {"exclude": packages.globs(inner)}, check([inner]))


def _protected(contract: Options, packages: Packages) -> Iterator[Gate]:
    alone, allowed = not contract.flag("as_packages", default=True), contract.many("allowed_importers")
    expressions = _needed(contract, "protected_modules")
    # No glob says `a.*` without also saying `a/__init__.py`, so those importers are ignored edges.
    as_edges = [packages.name(each, alone=alone) for each in allowed if each.endswith("*")]
    as_files = [each for each in allowed if not each.endswith("*")]
    for module in dict.fromkeys(module for each in expressions for module in packages.matching(each)):
        name = packages.name(module, alone=alone)
        exclude = [glob for each in (module, *as_files) for glob in packages.globs(each, alone=alone)]
        yield Gate(
            module * (expressions != [module]),
            _everything(packages) | {"exclude": list(dict.fromkeys(exclude))},
            {"type": "imports", "forbid": [name], "ignore": [f"{each} -> {name}" for each in as_edges]},
        )


def _layers(contract: Options, packages: Packages) -> Iterator[Gate]:
    layers: list[Any] = []
    optional = []
    for line in _needed(contract, "layers"):
        if "|" in line and ":" in line:
            raise Untranslatable(f"the layer `{line}` mixes `|` and `:`")
        written = [name.strip() for name in re.split(r"[|:]", line)]
        names = [name.strip("() ") for name in written]
        optional += [name.strip("() ") for name in written if name.startswith("(")]
        layers.append({"open": names} if ":" in line else names if "|" in line else names[0])
    exhaustive = contract.flag("exhaustive")
    check = {
        "type": "layers",
        "within": [packages.name(name) for name in contract.many("containers")],
        "layers": layers,
        "optional": optional,
        "exhaustive": exhaustive,
        "unlayered": contract.many("exhaustive_ignores") * exhaustive,
    }
    yield Gate("", _everything(packages), check)


def _independence(contract: Options, packages: Packages) -> Iterator[Gate]:
    siblings = [packages.name(name) for name in dict.fromkeys(_needed(contract, "modules"))]
    yield Gate("", _everything(packages), {"type": "layers", "layers": [siblings]})


def _acyclic_siblings(contract: Options, packages: Packages) -> Iterator[Gate]:
    if not (depth := contract.text("depth") or str(_DEFAULT_DEPTH)).isdecimal():
        raise Untranslatable(f"its depth, `{depth}`, is not a whole number")
    check: dict[str, Any] = {
        "type": "cycles",
        "among": list(map(packages.name, _needed(contract, "ancestors"))),
        "transitive": False,  # import-linter looks only at imports between the siblings
    }
    if int(depth):
        skip = list(map(packages.name, contract.many("skip_descendants")))
        check |= {"recursive": True, "depth": int(depth), "skip": skip}
    yield Gate("", _everything(packages), check)


def _everything(packages: Packages) -> dict[str, list[str]]:
    return packages.scope(list(packages.homes))


_TYPES: dict[str, Callable[[Options, Packages], Iterator[Gate]]] = {
    "forbidden": _forbidden,
    "protected": _protected,
    "layers": _layers,
    "independence": _independence,
    "acyclic_siblings": _acyclic_siblings,
}
