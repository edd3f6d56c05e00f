"""Turning import-linter's contracts into constraints.

An *expression* is import-linter's name for modules, such as `shop.*.api`. With `exact`, it means those
modules alone and not their descendants.
"""

import configparser
import io
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.authoring.editing import slug
from adr_ledger.authoring.importers.constraints import (
    WRITTEN_OUT,
    ForeignRule,
    Translation,
    unreadable_config,
)
from adr_ledger.authoring.importers.merge import Merge
from adr_ledger.formats.documents import parse_document
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.tree import Tree, Unreadable
from adr_ledger.source.names import ModulePattern

_DEFAULT_DEPTH = "10"


class LinterOptions(NamedTuple):
    """The options of one contract, or the settings for all of them."""

    given: dict[str, object]

    def many(self, *keys: str) -> list[str]:
        """Return the values of these options, each of which is a list or has one value on a line."""
        lines = []
        for key in keys:
            value = self.given.get(key, [])
            for item in value if isinstance(value, list) else [value]:
                lines += str(item).split("\n")
        return [line.strip() for line in lines if line.strip()]

    def required(self, key: str) -> list[str]:
        """Return the values of an option, or raise ValueError if it has none."""
        if not self.many(key):
            raise ValueError(f"it has no `{key}`")
        return self.many(key)

    def text(self, key: str) -> str:
        """Return an option on one line, which is empty if it is not given."""
        return " ".join(self.many(key))

    def flag(self, key: str, *, default: bool = False) -> bool:
        """Return whether an option is `true`."""
        if key not in self.given:
            return default
        return self.text(key).lower() == "true"


class RootPackages:
    """The packages that import-linter's `root_packages` names, found in a tree."""

    def __init__(self, tree: Tree, config_path: str, names: list[str]) -> None:
        if not names:
            raise AdrError(f"{config_path} names no `root_package`")
        sources = [path for path in tree.paths if path.endswith(".py")]
        self.parents = {name: _find_parent_folder(sources, config_path, name) for name in names}
        # The folders that a check would not take for source roots by itself.
        self.source_roots = sorted({parent.rstrip("/") for parent in self.parents.values()} - {"", "src"})
        self.files: dict[str, str | None] = {}  # by module; None for a folder with no `__init__.py`
        for name, parent in self.parents.items():
            for path in globs.starting_with(f"{parent}{name.replace('.', '/')}/", sources):
                parts = path[len(parent) : -len(".py")].removesuffix("/__init__").split("/")
                self.files[".".join(parts)] = path
                for depth in range(name.count(".") + 1, len(parts)):
                    self.files.setdefault(".".join(parts[:depth]), None)

    def ledger_name(self, expression: str, *, exact: bool = False) -> str:
        """Return an expression as the ledger writes it."""
        name = expression.replace("**", "*.**")  # To import-linter, `**` is at least one segment.
        path = expression.replace(".", "/")
        is_own = name.startswith("*") or any(globs.is_under(path, r.partition(".")[0]) for r in self.parents)
        # import-linter sees an outside package as one module, so its descendants always count.
        return f"={name}" if exact and is_own else name

    def modules_matching(self, expressions: list[str]) -> list[str]:
        """Return the modules that these expressions stand for today, each once."""
        modules = []
        for expression in expressions:
            if "*" in expression:
                name = self.ledger_name(expression)
                modules += sorted(filter(ModulePattern(f"={name}", [name], ".").covers, self.files))
            else:
                modules.append(expression)
        return list(dict.fromkeys(modules))

    def file_globs(self, expression: str, *, exact: bool = False) -> list[str]:
        """Return globs for an expression's files. After a last `*` they match the parent's `__init__.py`."""
        found = []
        for root, parent in self.parents.items():
            for name in _expressions_within(root, expression):
                stem = parent + name.replace("**", "**/*").replace(".", "/")
                as_module = f"{stem}.py"
                as_package = f"{stem}/__init__.py" if exact else f"{stem}/**/*.py"
                if "*" in name:
                    found += [as_module, as_package]
                elif self.files.get(name) == as_module:
                    found.append(as_module)
                else:
                    found.append(as_package)
        return found

    def scope(self, expressions: list[str], *, exact: bool = False) -> dict[str, list[str]]:
        """Return a scope that holds the files of these expressions, and no others."""
        include = [glob for expression in expressions for glob in self.file_globs(expression, exact=exact)]
        prefix = "=" if exact else ""
        names = [ModulePattern(prefix + name, [name], ".") for name in map(self.ledger_name, expressions)]
        is_included = globs.matcher(tuple(include))
        exclude = [
            path
            for module, path in self.files.items()
            if path and is_included(path) and not any(name.covers(module) for name in names)
        ]
        return {"include": list(dict.fromkeys(include)), "exclude": exclude}

    def whole_scope(self) -> dict[str, list[str]]:
        """Return a scope that holds all the root packages."""
        return self.scope(list(self.parents))


def read_contracts(merge: Merge, path: str) -> list[ForeignRule]:
    """Return the contracts in a file of import-linter's settings."""
    settings, contracts = _read_options(merge.project.tree, path)
    packages = RootPackages(merge.project.tree, path, settings.many("root_package", "root_packages"))
    rules = []
    for contract in contracts:
        contract_id = contract.text("id")
        wording = contract.text("name") or contract_id or f"A `{contract.text('type')}` contract"
        name = slug(contract_id)
        if not name or contract_id.isdecimal():
            name = slug(wording) or "contract"
        rule = ForeignRule(name, wording, contract.text("broken_contract_guidance") or None)
        try:
            translations = _translate_contract(contract, settings, packages)
        except ValueError as error:
            rules.append(rule._replace(why_ungated=str(error)))
            continue
        if translations[0].part and "*" in "".join(contract.many("source_modules", "protected_modules")):
            merge.remark(WRITTEN_OUT, wording)
        rules.append(rule._replace(translations=translations))
    return rules


def _read_options(tree: Tree, path: str) -> tuple[LinterOptions, list[LinterOptions]]:
    """Return the settings for all contracts, and each contract."""
    try:
        text = tree.text(path)
        settings = parse_document(text, "toml") if path.lower().endswith(".toml") else _parse_ini(path, text)
    except (Unreadable, ValueError, configparser.Error) as error:
        raise unreadable_config(path, error) from None
    for table in ("tool", "importlinter"):
        if isinstance(settings.get(table), dict):
            settings = settings[table]
    contracts = settings.get("contracts")
    if not contracts or not isinstance(contracts, list) or not all(isinstance(c, dict) for c in contracts):
        raise AdrError(f"{path} has no import-linter contracts")
    return LinterOptions(settings), [LinterOptions(contract) for contract in contracts]


def _parse_ini(path: str, text: str) -> dict[str, object]:
    """Read an INI file into the shape that the TOML configuration has."""
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(io.StringIO(text, newline=None), path)
    except configparser.MissingSectionHeaderError:
        raise ValueError("it is neither a decision record nor the rules of a linter of imports") from None
    settings: dict[str, object] = {}
    if "importlinter" in parser:
        settings.update(parser["importlinter"])
    sections = [name for name in parser if name.startswith("importlinter:")]
    settings["contracts"] = [{"id": name.rpartition(":")[2], **parser[name]} for name in sections]
    return settings


def _expressions_within(root: str, expression: str) -> list[str]:
    """Return what an expression means inside one root package, with a leading wildcard filled in."""
    head, _, rest = expression.partition(".")
    if head == "*":
        return [f"{root}.{rest}".rstrip(".")]
    if head == "**":
        return [f"{root}.{rest}".rstrip("."), f"{root}.{expression}"]
    if globs.is_under(expression.replace(".", "/"), root.replace(".", "/")):
        return [expression]
    return []


def _find_parent_folder(sources: list[str], config_path: str, package: str) -> str:
    """Return the folder that holds a package, with its slash. A regular package near the config wins."""
    folder = package.replace(".", "/") + "/"
    pattern = f"(?:^|(?<=/))(?={re.escape(folder)})"
    parents = {path[: found.start()] for path in sources for found in re.finditer(pattern, path)}
    if not parents:
        raise AdrError(f"{config_path}: the root package `{package}` is not in this project")
    known = set(sources)
    return min(
        parents,
        key=lambda parent: (
            f"{parent}{folder}__init__.py" not in known,
            not globs.is_under(parent.rstrip("/"), posixpath.dirname(config_path)),
            parent.count("/"),
            not parent.endswith("src/"),
            parent,
        ),
    )


def _translate_contract(
    contract: LinterOptions, settings: LinterOptions, packages: RootPackages
) -> list[Translation]:
    """Return the checks that together say what a contract says, or raise ValueError with why none can."""
    kind = contract.text("type")
    custom = [line.partition(":")[0].strip() for line in settings.many("contract_types")]
    if not kind:
        raise ValueError("it has no type")
    if kind not in _TRANSLATORS or kind in custom:
        raise ValueError(f"`{kind}` is a custom type of contract")
    translations = list(_TRANSLATORS[kind](contract, packages))
    if not translations or not all(each.scope["include"] for each in translations):
        raise ValueError("it names no module of the root packages that could break it")
    ignored = [
        " -> ".join(packages.ledger_name(side.strip(), exact=True) for side in edge.split("->"))
        for edge in contract.many("ignore_imports", "ignored_imports", "allowed_imports")
    ]
    for _, _, check in translations:
        if settings.flag("exclude_type_checking_imports"):
            check["type_only"] = "ignore"
        check["roots"] = packages.source_roots
        check["ignore"] = check.get("ignore", []) + ignored
    return translations


def _translate_forbidden(contract: LinterOptions, packages: RootPackages) -> Iterator[Translation]:
    expressions, forbidden = contract.required("source_modules"), contract.required("forbidden_modules")
    exact = not contract.flag("as_packages", default=True)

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

    sources, targets = packages.modules_matching(expressions), packages.modules_matching(forbidden)
    if not any(overlaps(source, targets) for source in sources):
        yield Translation("", packages.scope(expressions, exact=exact), forbid(forbidden, []))
        return
    # Imports within the overlap of a source and a forbidden module are allowed, so each source stands alone.
    for source in sources:
        scope = packages.scope([source], exact=exact)
        outside = [name for name in forbidden if not contains(source, name)]
        if outside:
            excepted = [source] if overlaps(source, packages.modules_matching(outside)) else []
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
    for module in packages.modules_matching(expressions):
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
            raise ValueError(f"the layer `{line}` mixes `|` and `:`")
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
        raise ValueError(f"its depth, `{depth}`, is not a whole number")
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
