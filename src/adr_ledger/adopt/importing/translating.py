"""Translating one import-linter contract into scopes and checks."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from adr_ledger.adopt.importing.contracts import LinterOptions
from adr_ledger.adopt.importing.packages import RootPackages

_DEFAULT_DEPTH = "10"


class Untranslatable(Exception):
    """No check says what the contract says, and the message says why."""


class Translation(NamedTuple):
    """The scope and check of one constraint, as they will be written."""

    part: str  # which modules it is for, where a contract needs several constraints
    scope: dict[str, list[str]]
    check: dict[str, Any]


def translate_contract(
    contract: LinterOptions, settings: LinterOptions, packages: RootPackages
) -> list[Translation]:
    """Return the checks that together say what a contract says, or raise Untranslatable."""
    kind = contract.text("type")
    custom = [line.partition(":")[0].strip() for line in settings.many("contract_types")]
    if not kind:
        raise Untranslatable("it has no type")
    if kind not in _TRANSLATORS or kind in custom:
        raise Untranslatable(f"`{kind}` is a custom type of contract")
    try:
        translations = list(_TRANSLATORS[kind](contract, packages))
    except ValueError as error:  # An option is missing or malformed.
        raise Untranslatable(str(error)) from None
    if not translations or not all(each.scope["include"] for each in translations):
        raise Untranslatable("it names no module of the root packages that could break it")
    ignored = [
        " -> ".join(packages.ledger_name(side.strip(), exact=True) for side in edge.split("->"))
        for edge in contract.many("ignore_imports", "ignored_imports", "allowed_imports")
    ]
    for _, _, check in translations:
        if settings.flag("exclude_type_checking_imports"):
            check["type_only"] = "ignore"
        check["roots"] = packages.source_roots
        check["ignore"] = check.get("ignore", []) + ignored
        for key in [key for key, value in check.items() if not value and key != "transitive"]:
            del check[key]
    return translations


def _translate_forbidden(contract: LinterOptions, packages: RootPackages) -> Iterator[Translation]:
    expressions, forbidden = contract.required("source_modules"), contract.required("forbidden_modules")
    exact = not contract.flag("as_packages", default=True)

    def modules(names: list[str]) -> list[str]:
        return list(dict.fromkeys(module for name in names for module in packages.modules_matching(name)))

    def contains(outer: str, inner: str) -> bool:
        return inner == outer or (not exact and inner.startswith(outer + "."))

    def overlaps(module: str, others: list[str]) -> bool:
        return any(contains(module, other) or contains(other, module) for other in others)

    def forbid(names: list[str], excepted: list[str]) -> dict[str, object]:
        return {
            "type": "imports",
            "forbid": [packages.ledger_name(name, exact=exact) for name in names],
            "except": [packages.ledger_name(name, exact=exact) for name in excepted],
            "transitive": not contract.flag("allow_indirect_imports"),
        }

    sources, targets = modules(expressions), modules(forbidden)
    if not any(overlaps(source, targets) for source in sources):
        yield Translation("", packages.scope(expressions, exact=exact), forbid(forbidden, []))
        return
    # Imports within the overlap of a source and a forbidden module are allowed, so each source stands alone.
    for source in sources:
        scope = packages.scope([source], exact=exact)
        outside = [name for name in forbidden if not contains(source, name)]
        if outside:
            excepted = [source] if overlaps(source, modules(outside)) else []
            yield Translation(source, scope, forbid(outside, excepted))
        for inner in targets:
            if inner != source and contains(source, inner):
                rest_of_source = scope | {"exclude": packages.file_globs(inner)}
                yield Translation(f"{source} to {inner}", rest_of_source, forbid([inner], []))


def _translate_protected(contract: LinterOptions, packages: RootPackages) -> Iterator[Translation]:
    expressions, allowed = contract.required("protected_modules"), contract.many("allowed_importers")
    exact = not contract.flag("as_packages", default=True)
    # No glob says `a.*` without also saying `a/__init__.py`, so those importers are ignored edges.
    as_edges = [packages.ledger_name(each, exact=exact) for each in allowed if each.endswith("*")]
    as_files = [each for each in allowed if not each.endswith("*")]
    modules = [module for each in expressions for module in packages.modules_matching(each)]
    for module in dict.fromkeys(modules):
        name = packages.ledger_name(module, exact=exact)
        exclude = [glob for each in (module, *as_files) for glob in packages.file_globs(each, exact=exact)]
        yield Translation(
            "" if expressions == [module] else module,
            packages.whole_scope() | {"exclude": list(dict.fromkeys(exclude))},
            {"type": "imports", "forbid": [name], "ignore": [f"{each} -> {name}" for each in as_edges]},
        )


def _translate_layers(contract: LinterOptions, packages: RootPackages) -> Iterator[Translation]:
    layers: list[object] = []
    optional = []
    for line in contract.required("layers"):
        if "|" in line and ":" in line:
            raise Untranslatable(f"the layer `{line}` mixes `|` and `:`")
        written = [name.strip() for name in re.split(r"[|:]", line)]
        names = [name.strip("() ") for name in written]
        optional += [name.strip("() ") for name in written if name.startswith("(")]
        if ":" in line:
            layers.append({"open": names})
        elif "|" in line:
            layers.append(names)
        else:
            layers.append(names[0])
    within = [packages.ledger_name(name) for name in contract.many("containers")]
    check: dict[str, object] = {"type": "layers", "within": within, "layers": layers, "optional": optional}
    if contract.flag("exhaustive"):
        check |= {"exhaustive": True, "unlayered": contract.many("exhaustive_ignores")}
    yield Translation("", packages.whole_scope(), check)


def _translate_independence(contract: LinterOptions, packages: RootPackages) -> Iterator[Translation]:
    siblings = [packages.ledger_name(name) for name in dict.fromkeys(contract.required("modules"))]
    yield Translation("", packages.whole_scope(), {"type": "layers", "layers": [siblings]})


def _translate_acyclic_siblings(contract: LinterOptions, packages: RootPackages) -> Iterator[Translation]:
    depth = contract.text("depth") or _DEFAULT_DEPTH
    if not depth.isdecimal():
        raise Untranslatable(f"its depth, `{depth}`, is not a whole number")
    check: dict[str, object] = {
        "type": "cycles",
        "among": [packages.ledger_name(name) for name in contract.required("ancestors")],
        "transitive": False,  # import-linter looks only at imports between the siblings.
    }
    if int(depth):
        skip = [packages.ledger_name(name) for name in contract.many("skip_descendants")]
        check |= {"recursive": True, "depth": int(depth), "skip": skip}
    yield Translation("", packages.whole_scope(), check)


_TRANSLATORS = {
    "forbidden": _translate_forbidden,
    "protected": _translate_protected,
    "layers": _translate_layers,
    "independence": _translate_independence,
    "acyclic_siblings": _translate_acyclic_siblings,
}
