"""Turning dependency-cruiser's rules into constraints.

Its rules hold regular expressions on paths. Each becomes globs or modules' names, which are then compared
with the expression on every file that there is.
"""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from adr_ledger.authoring.editing import slug
from adr_ledger.authoring.importers.constraints import (
    WRITTEN_OUT,
    ForeignRule,
    Translation,
    unreadable_config,
)
from adr_ledger.authoring.importers.merge import Merge
from adr_ledger.authoring.importers.path_regex import from_root, globs_for, with_contents
from adr_ledger.formats.documents import parse_document
from adr_ledger.formats.regex import compile_regex, matches, problem_in_regex
from adr_ledger.formats.text import one_line
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.tree import Tree
from adr_ledger.source.names import STDLIB, TOP, ModulePattern

_SOURCE = r"\.(?:[cm]?[jt]s|[jt]sx|vue|svelte)$"
_ALL_SOURCES = "*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,svelte}"
_DROPPED_EXTENSION = r"(?:\.d)?\.(?:[cm]?[jt]s|[jt]sx)$"  # what a module's name leaves out
_DECLARATIONS = r"\.d\.[cm]?ts$"
_MAX_ACCIDENTAL_MATCHES = 10
_PATH_KEYS = ("path", "pathNot")
_TO_KEYS = (*_PATH_KEYS, "dependencyTypes", "dependencyTypesNot", "reachable")
_TYPE_ONLY = frozenset(("type-only", "type-import", "triple-slash-type-reference"))
# The forms of `to` that the `cycles` check can say.
_CIRCULAR = ({"circular": True}, {"circular": True, "viaOnly": {"dependencyTypesNot": ["type-only"]}})
_MANIFEST_KEYS = {
    "npm": "dependencies",
    "npm-dev": "devDependencies",
    "npm-optional": "optionalDependencies",
    "npm-peer": "peerDependencies",
}


def read_rules(merge: Merge, path: str) -> list[ForeignRule]:
    """Return the rules in a JSON file of dependency-cruiser's settings."""
    settings = _read_settings(merge.project.tree, path)
    if settings is None:
        command = f"node -e \"import('./{path}').then(m => console.log(JSON.stringify(m.default)))\""
        merge.remark("Passed over", f"{path}: a program; import what this prints: {command}")
        return []
    settings = _with_extended(merge.project.tree, settings, [path])
    translator = _Translator(merge.project.tree, settings.get("options", {}))
    rules = []
    entries = list(settings.get("forbidden", []))
    try:
        entries += translator.as_forbidden(
            settings.get("allowed", []), settings.get("allowedSeverity", "warn")
        )
    except ValueError as error:
        rules.append(ForeignRule("allowed", f"Imports keep to `allowed` in {path}.", why_ungated=str(error)))
    for entry in entries:
        if entry.get("severity") == "ignore":
            continue
        name = str(entry.get("name", "unnamed"))
        rule = ForeignRule(slug(name) or "unnamed", one_line(str(entry.get("comment") or name)))
        try:
            translations = list(translator.translate(entry))
        except ValueError as error:
            rules.append(rule._replace(why_ungated=str(error)))
            continue
        rules.append(rule._replace(translations=translations))
        if translations[0].part or _MANIFEST_KEYS.keys() & _types_in(entry["to"]):
            merge.remark(WRITTEN_OUT, name)
    for name in sorted(translator.missing):
        merge.remark("No such module, so left out of the checks; import again if it is added", name)
    others = {
        slug(str(each.get("name", ""))): "`required` is not read" for each in settings.get("required", [])
    }
    if settings["extends"]:
        others["extends"] = f"{', '.join(settings['extends'])} is no JSON file of the project"
    for name, why in others.items():
        wording = f"Imports keep to `{name}` in {path}."
        rules.append(ForeignRule(name or "required", wording, why_ungated=why))
    return rules


class _Translator:
    """Translates rules, and tests each translation on the files that dependency-cruiser would look at."""

    def __init__(self, tree: Tree, options: dict[str, Any]) -> None:
        self.missing: set[str] = set()  # own modules that rules name, and that do not exist
        self._tree = tree
        has_typescript_parser = options.get("parser") in ("tsc", "swc")
        self._sees_types = has_typescript_parser or bool(options.get("tsPreCompilationDeps"))
        self._only, self._excluded = _option(options, "includeOnly"), _option(options, "exclude")
        self._not_followed = _option(options, "doNotFollow")
        self._sources = [path for path in tree.paths if re.search(_SOURCE, path)]
        self._names = {path: re.sub(_DROPPED_EXTENSION, "", path) for path in tree.paths}
        self._tops = {path.partition("/")[0] for path in tree.paths}

    def translate(self, rule: dict[str, Any]) -> Iterator[Translation]:
        """Yield the checks that together say what a rule says, or raise ValueError with why none can."""
        source, target = rule.get("from", {}), rule.get("to", {})
        is_circular = target in _CIRCULAR
        unknown = [key for key in source if key not in _PATH_KEYS]
        if "circular" in target and len(target) > 1 and not is_circular:
            raise ValueError(f"no check says `circular` with `{min(target.keys() - {'circular'})}`")
        unknown += [key for key in target if key not in _TO_KEYS and not is_circular]
        unknown += [key for key in ("module", "scope") if rule.get(key, "module") != "module"]
        if target.get("reachable") is False:
            unknown.append("reachable: false")
        unknown += sorted(_types_in(target) - {"core", *_MANIFEST_KEYS, *_TYPE_ONLY})
        unknown += sorted(_TYPE_ONLY.intersection(target.get("dependencyTypes", [])))
        if unknown:
            raise ValueError(f"no check says `{unknown[0]}`")
        if not target:
            raise ValueError("it has no `to`")
        if rule.get("severity") != "error":
            raise ValueError(f"its severity is `{rule.get('severity', 'warn')}`, so it fails no build")
        wanted = _listed(source.get("path")) or self._only
        unwanted = _listed(source.get("pathNot")) + self._excluded + self._not_followed
        importers = self._matching(self._sources, wanted, unwanted)
        if not importers:
            raise ValueError("its `from` matches no source file")
        by_groups: dict[tuple[str, ...], list[str]] = {(): importers}
        if wanted and re.search(r"\$\d", json.dumps(target)):
            by_groups = {}
            for path in importers:
                found = compile_regex("|".join(wanted), groups=True).search(path.encode(errors="replace"))
                by_groups.setdefault(tuple(each.decode() for each in found.groups() if each), []).append(path)
        for groups, paths in by_groups.items():
            include = _file_globs(["|".join(wanted)], groups) if wanted else [_ALL_SOURCES]
            exclude = _file_globs(unwanted)
            is_included, is_excluded = globs.matcher(tuple(include)), globs.matcher(tuple(exclude))
            if differing := {p for p in self._sources if is_included(p) and not is_excluded(p)} ^ set(paths):
                raise ValueError(f"globs would not treat {min(differing)} as its `from` does")
            part = " ".join(groups).strip("/") if len(by_groups) > 1 else ""
            check = self._cycles_check(target, paths) if is_circular else self._check(target, groups, paths)
            yield Translation(part, {"include": include, "exclude": exclude}, check)

    def as_forbidden(self, allowed: list[dict[str, Any]], severity: str) -> list[dict[str, Any]]:
        """Return `forbidden` rules that say what the `allowed` rules say, or raise ValueError."""
        if not allowed:
            return []
        targets: dict[str, list[str]] = {"": []}  # by `from`; an empty expression matches every file
        for rule in allowed:
            source, target = rule.get("from", {}), rule.get("to", {})
            if unknown := {*source, *target} - {"path"}:
                raise ValueError(f"no check says `{min(unknown)}` in `allowed`")
            importers = "|".join(_listed(source.get("path")))
            targets.setdefault(importers, []).extend(_listed(target.get("path")) or [""])
        for_all = targets.pop("")
        counts = Counter(path for each in targets for path in self._matching(self._sources, [each], []))
        if shared := [path for path, count in counts.items() if count > 1]:
            raise ValueError(f"{min(shared)} matches the `from` of several `allowed` rules")
        parts = [(slug(each), {"path": [each]}, found + for_all) for each, found in targets.items()]
        parts.append(("elsewhere", {"pathNot": list(targets)}, for_all))
        return [
            {"name": f"not-in-allowed-{name}", "severity": severity, "from": source, "to": {"pathNot": paths}}
            for name, source, paths in parts
            if "" not in paths
        ]

    def _cycles_check(self, target: dict[str, Any], importers: list[str]) -> dict[str, Any]:
        check: dict[str, Any] = {"type": "cycles", "among": TOP, "files": True}
        visible = self._matching(self._sources, [], self._excluded + self._not_followed)
        if visible != self._sources and visible != importers:
            raise ValueError("a cycle could pass through files that its `options` hide")
        if visible == importers and (self._only or self._excluded or self._not_followed):
            check["transitive"] = False
        if not self._sees_types or "viaOnly" in target:
            check["type_only"] = "ignore"
        return check

    def _check(self, target: dict[str, Any], groups: Sequence[str], importers: list[str]) -> dict[str, Any]:
        def filled_in(key: str) -> list[str]:
            values = {f"${n}": group for n, group in enumerate(groups, 1)}
            return [
                re.sub(r"\$\d", lambda m: values.get(m[0], m[0]), each) for each in _listed(target.get(key))
            ]

        wanted, unwanted = filled_in("path"), filled_in("pathNot") + self._excluded
        kinds, other_kinds = target.get("dependencyTypes", []), target.get("dependencyTypesNot", [])
        if not kinds:
            wanted = wanted or self._only
        elif self._only:
            raise ValueError("`includeOnly` may hide the outside packages that it is about")
        forbid, excepted = self._module_names(wanted), self._module_names(unwanted)
        if wanted and not forbid:
            raise ValueError("its `to` matches no file")
        if kinds:
            if wanted and (kinds != ["core"] or any(self._is_own(name) or "*" in name for name in forbid)):
                raise ValueError("no check says both `path` and `dependencyTypes`")
            forbid = forbid or self._packages(kinds, importers)
            if not forbid:
                raise ValueError(f"package.json has no dependency of the type `{kinds[0]}`")
        else:
            excepted += self._accidental_matches(wanted, unwanted, forbid, excepted)
        excepted += self._packages(other_kinds, importers)
        check: dict[str, Any] = {"type": "imports"}
        check |= {"forbid": forbid, "except": excepted} if forbid else {"allow": excepted}
        if target.get("reachable"):
            check["transitive"] = True
        if not self._sees_types or "type-only" in other_kinds:
            check["type_only"] = "ignore"
        return check

    def _accidental_matches(
        self, wanted: list[str], unwanted: list[str], forbid: list[str], excepted: list[str]
    ) -> list[str]:
        """Return the few modules that the names cover only because a name has no extension.

        Raise ValueError if the names and the expressions differ in any other way.
        """
        own = self._matching([path for path in self._names if re.search(_SOURCE + r"|\.json$", path)], [], [])
        covered = set(self._covered(own, forbid) if wanted else own) - set(self._covered(own, excepted))
        matched = set(self._matching(own, wanted, unwanted))
        matched_names = {self._names[path] for path in matched}
        extra = sorted(path for path in covered - matched if self._names[path] not in matched_names)
        # A file of declarations has the name of the module that it describes, and goes with that.
        missed = sorted(path for path in matched - covered if not re.search(_DECLARATIONS, path))
        same_named = [path for path in covered - matched - set(extra) if not re.search(_DECLARATIONS, path)]
        if differing := missed or same_named or extra[_MAX_ACCIDENTAL_MATCHES:]:
            raise ValueError(f"modules' names would not treat {min(differing)} as its `to` does")
        return [f"={self._names[path]}" for path in extra]

    def _matching(self, paths: list[str], wanted: list[str], unwanted: list[str]) -> list[str]:
        """Return the paths that match `includeOnly` and `wanted`, if given, but no `unwanted`."""
        for regexes, is_kept in ((self._only, True), (wanted, True), (unwanted, False)):
            if regexes:
                if problem := problem_in_regex("|".join(regexes)):
                    raise ValueError(problem)
                paths = [path for path in paths if matches("|".join(regexes), path) == is_kept]
        return paths

    def _covered(self, paths: Sequence[str], names: list[str]) -> list[str]:
        patterns = [ModulePattern(name, [name.lstrip("=")], "/") for name in names]
        return [path for path in paths if any(each.covers(self._names[path]) for each in patterns)]

    def _is_own(self, name: str) -> bool:
        return name.lstrip("=").partition("/")[0] in self._tops

    def _module_names(self, regexes: list[str]) -> list[str]:
        """Return the modules whose paths these expressions match. Missing own modules are left out."""
        names = []
        for glob in (glob for regex in regexes for glob in globs_for(regex)):
            name = glob.rstrip("$")
            if "node_modules/" in name:
                names.append(name.rpartition("node_modules/")[2])
            elif name.endswith(("node_modules", "node_modules*")):
                raise ValueError("no module's name stands for all of `node_modules`")
            else:
                name = re.sub(_DROPPED_EXTENSION.replace("$", r"\*?$"), "", name)
                name = f"={name}" if glob.endswith("$") else name
                if not self._is_own(name) or self._covered(self._tree.paths, [name]):
                    names.append(name)
                else:
                    self.missing.add(name.lstrip("="))
        return list(dict.fromkeys(names))

    def _packages(self, kinds: Sequence[str], importers: list[str]) -> list[str]:
        """Return the outside modules of these dependency types."""
        names = [STDLIB] if "core" in kinds else []
        if keys := [_MANIFEST_KEYS[kind] for kind in kinds if kind in _MANIFEST_KEYS]:
            folders = [posixpath.dirname(p) for p in self._tree.paths if p.endswith("/package.json")]
            if any(globs.is_under(path, folder) for folder in folders for path in importers):
                raise ValueError("its files belong to several packages, each with its own dependencies")
            manifest = parse_document(self._tree.text_or_none("package.json") or "{}", "json")
            names += [name for key in keys for name in manifest.get(key, {})]
        return names


def _read_settings(tree: Tree, path: str) -> dict[str, Any] | None:
    """Return the settings, or None if the file is a program."""
    if path.endswith((".js", ".cjs", ".mjs")):
        return None
    try:
        settings = parse_document(tree.text_or_none(path) or "", "json")
    except ValueError as error:
        raise unreadable_config(path, error) from None
    try:  # to use each value as the translation will, which raises if it has the wrong type
        for rule in (each for key in ("forbidden", "allowed", "required") for each in settings.get(key, [])):
            _ = rule.get("from", {}).keys(), _types_in(rule.get("to", {})), hash(rule.get("name"))
        settings.get("options", {}).keys()
    except (AttributeError, TypeError):
        raise AdrError(f"{path}: expected lists of rules, each with a `from` and a `to`") from None
    return dict(settings)


def _with_extended(tree: Tree, settings: dict[str, Any], chain: list[str]) -> dict[str, Any]:
    """Merge in the JSON files that the settings extend. What cannot be read stays under `extends`.

    `chain` holds the files that led here, and last the one that has these settings.
    """
    merged: dict[str, Any] = settings | {"extends": []}
    for name in _listed(settings.get("extends")):
        stem = posixpath.normpath(posixpath.join(posixpath.dirname(chain[-1]), name))
        path = stem.removesuffix(".json") + ".json"
        if path in chain:
            raise AdrError(f"{chain[-1]}: `extends` leads back to {path}")
        if not name.startswith(".") or path not in tree:
            merged["extends"].append(name)
            continue
        base = _with_extended(tree, _read_settings(tree, path) or {}, [*chain, path])
        # A rule with the name of an inherited one overrides only the keys that it has.
        inherited = {rule["name"]: rule for rule in base.get("forbidden", []) if "name" in rule}
        own = [inherited.get(rule.get("name"), {}) | rule for rule in merged.get("forbidden", [])]
        overridden = inherited.keys() & {rule.get("name") for rule in own}
        merged["forbidden"] = own + [r for r in base.get("forbidden", []) if r.get("name") not in overridden]
        merged["options"] = base.get("options", {}) | merged.get("options", {})
        if "allowedSeverity" in base:
            merged.setdefault("allowedSeverity", base["allowedSeverity"])
        for key in ("required", "allowed", "extends"):
            merged[key] = [*merged.get(key, []), *base.get(key, [])]
    return merged


def _file_globs(regexes: list[str], groups: Sequence[str] = ()) -> list[str]:
    found = []
    for glob in (glob for regex in regexes for glob in globs_for(regex, groups)):
        found += [from_root(glob[:-1])] if glob.endswith("$") else with_contents(glob or "**")
    return found


def _types_in(target: dict[str, Any]) -> set[str]:
    return {*target.get("dependencyTypes", []), *target.get("dependencyTypesNot", [])}


def _option(options: dict[str, Any], key: str) -> list[str]:
    """Return the expressions of an option, which may stand under `path`. No check reads `node_modules`."""
    value = options.get(key)
    regexes = _listed(value.get("path") if isinstance(value, dict) else value)
    return [each for each in regexes if key != "doNotFollow" or each != "node_modules"]


def _listed(value: object) -> list[str]:
    if isinstance(value, list):
        return [str(each) for each in value]
    return [str(value)] if value else []
