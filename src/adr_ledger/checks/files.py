"""`files`: which names exist."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from adr_ledger.checks.base import CheckType, Context, Job, ScopeDirection, place_of
from adr_ledger.checks.inclusion import glob_within
from adr_ledger.checks.tightening import allows, forbids, goes_with, requires
from adr_ledger.model import globs
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import UNIT, Spec, SpecProblem
from adr_ledger.model.outcome import Evidence, Finding, Outcome
from adr_ledger.model.renames import Moves

_PLACEHOLDER = re.compile(r"\{([^{},]*)\}")
_PLACEHOLDERS = ("dir", "stem", "name", "path")
# A comma, semicolon or bar between two names, or a space after an ending.
_SEVERAL_GLOBS = r"\w[^\w,;|]*+[,;|]\W*+\w|\.\w++\*?\s++\S"


class NamesSpec(Spec):
    """The keys of `changes`, all of which `files` has too."""

    forbid: list[str]
    allow: list[str]
    companion: list[str]
    under: str | None


class FilesSpec(NamesSpec):
    require: list[str]
    count: list[str]


def forbidden_within(glob: str, others: Sequence[str]) -> bool:
    """Return whether, under `forbid`, the other globs match every path that this one does."""
    return all(glob_within(each, forbidden_globs(*others)) for each in forbidden_globs(glob))


class FilesCheckType(CheckType[FilesSpec]):
    semantics = 2
    reads_content = False
    tightens = {
        "forbid": forbids(forbidden_within),
        "allow": allows(glob_within),
        "require": requires(glob_within),
        "companion": requires(says="is no longer required as a companion"),
        "under": goes_with("companion"),
    }

    def run(self, job: Job[FilesSpec], context: Context) -> Outcome:
        spec = job.spec
        has_scope = job.constraint.scope is not None
        findings = list(name_findings(job.paths, spec["forbid"], spec["allow"], spec["count"]))
        if not has_scope:
            findings += _forbidden_in_ledger(spec, context)
        names = {*job.paths, *(finding.path for finding in findings)}
        for required in spec["require"]:
            searched, where = (job.paths, "in the scope") if has_scope else (context.tree.paths, "there")
            if job.unit and not any(globs.is_under(job.unit, glob.names) for glob in globs.parse(required)):
                searched = context.tree.paths  # it names a place of its own, such as `docs/{unit}.md`
            if found := _matching(required, searched):
                names.add(found[0])
            elif job.unit:
                findings.append(Finding(job.unit, None, None, f"needs {required}", required))
            else:
                findings.append(Finding(required, None, None, f"is required, and is not {where}", required))
        companions = _check_companions(job, context)
        return Outcome(
            Evidence(files=len(job.paths if has_scope else names)),
            sorted([*findings, *companions.findings], key=place_of),
            names=tuple(sorted(names.union(companions.names))),
            missing=companions.missing,
            why_vacuous=companions.why_vacuous or _why_out_of_reach(job) or globs.why_misread(spec["forbid"]),
        )

    def problems(self, spec: FilesSpec) -> Iterator[SpecProblem]:
        yield from joined_glob_problems(spec)
        for index, template in enumerate(spec["companion"]):
            yield from companion_problems(index, template)

    def in_unit(self, spec: FilesSpec, name: str, folder: str) -> FilesSpec:
        placed = from_unit(spec, ("forbid", "require", "allow", "count"), folder)
        return super().in_unit(placed, name, folder)

    def per_file(self, spec: FilesSpec) -> bool:
        return not spec["require"] and not spec["companion"]

    def consults(self, spec: FilesSpec, path: str) -> bool:
        for template in spec["companion"]:
            folder = _PLACEHOLDER.split(template)[0].rpartition("/")[0]
            if "{" in folder or globs.is_under(globs.nfc(path), folder):
                return True
        return globs.matcher((*spec["require"], *forbidden_globs(*spec["forbid"])))(path)

    def for_one_edit(self, spec: FilesSpec) -> FilesSpec:
        return spec | {"require": [], "companion": []}

    def renamed_value(self, spec: FilesSpec, keys: Sequence[str], text: str, moves: Moves) -> str:
        if keys[0] == "forbid" and moves.is_renamed_itself(text):
            return text  # renaming what is forbidden is the repair
        if keys[0] in ("forbid", "require", "allow", "count", "companion", "under"):
            return moves.glob(text)
        return text

    def scope_tightens(self, spec: FilesSpec) -> ScopeDirection:
        if not spec["require"]:
            return "wider"
        return "neither" if spec["forbid"] or spec["allow"] or spec["companion"] else "narrower"


def forbidden_globs(*written: str) -> list[str]:
    """Return the globs that `forbid` stands for. A bare name is meant at any depth, as in .gitignore."""
    return [glob.text if "/" in glob.text else "**/" + glob.text for glob in globs.parse_all(written)]


def name_findings(
    paths: Sequence[str], forbid: list[str], allow: list[str], count: Sequence[str] = ()
) -> Iterator[Finding]:
    """Yield a finding for each of these sorted paths that is forbidden or counted, or is not allowed."""
    first_match: dict[str, str] = {}
    for written in (*forbid, *count):
        for meant in forbidden_globs(written) if written in forbid else [written]:
            for path in _matching(meant, paths):
                first_match.setdefault(path, written)
    for path in sorted(first_match):
        yield Finding(path, None, None, f"matches `{first_match[path]}`")
    if allow:
        is_allowed = globs.matcher(tuple(allow))
        message = f"is outside what is allowed ({', '.join(allow)})"
        yield from (Finding(path, None, None, message) for path in paths if not is_allowed(path))


def joined_glob_problems(spec: NamesSpec) -> Iterator[SpecProblem]:
    """Yield a problem for each forbidden glob that looks like several written as one.

    Such globs are meant to match nothing, so no run would show the mistake.
    """
    for index, written in enumerate(spec["forbid"]):
        if any(re.search(_SEVERAL_GLOBS, glob.text) for glob in globs.parse(written)):
            hint = "a choice is written `*.{a,b}`, and `?` matches any sign that a name really has"
            yield ("forbid", index), f"`{written}`: several globs go in a list; {hint}"


def from_unit(spec: Any, keys: Sequence[str], folder: str) -> Any:
    """Return a check whose globs under these keys start at a unit's folder, where that is what they mean.

    A glob stays as it is if it matches at any depth, spells the way to the units, or has `{unit}` in a path.
    """
    top = folder.partition("/")[0] + "/"
    prefix = re.sub(r"[*{}\\]", "?", folder) + "/" if folder else ""

    def placed(glob: str, key: str) -> str:
        if "/" in glob.rstrip("/"):
            return glob if UNIT in glob or glob.startswith(("**/", top)) else prefix + glob
        return glob if key == "forbid" or "*" in glob or "?" in glob else prefix + glob

    return spec | {key: [placed(glob, key) for glob in spec[key]] for key in keys}


def has_placeholder(template: str) -> bool:
    """Return whether a companion's name depends on the file that it goes with."""
    return any(f"{{{name}}}" in template for name in _PLACEHOLDERS)


def companion_problems(index: int, template: str) -> Iterator[SpecProblem]:
    """Yield the mistakes in the name of each file's companion."""
    known = ", ".join(f"{{{name}}}" for name in _PLACEHOLDERS)
    place = ("companion", index)
    for name in set(_PLACEHOLDER.findall(template)).difference(_PLACEHOLDERS):
        yield place, f"`{{{name}}}` is not one of {known}{did_you_mean(name, _PLACEHOLDERS)}"
    if "*" in template:
        yield place, "a companion is one file's name, with placeholders and no wildcard"


def _matching(written: str, paths: Sequence[str]) -> list[str]:
    return [path for glob in globs.parse(written) for path in globs.select(glob, paths)]


def _forbidden_in_ledger(spec: FilesSpec, context: Context) -> Iterator[Finding]:
    """Yield the forbidden files in the ledger's own folders, which a glob reaches only by naming them."""
    for glob in globs.parse_all(spec["forbid"]):
        if any(globs.is_under(glob.names, folder) for folder in context.own_folders):
            for path in globs.select(glob, context.tree.paths):
                yield Finding(path, None, None, f"matches `{glob.text}`")


def _why_out_of_reach(job: Job[FilesSpec]) -> str | None:
    """Name a forbidden glob that can match nothing in the scope, if there is one."""
    if not job.constraint.scope or job.is_measure:
        return None
    included = [glob.names for glob in globs.parse_all(job.constraint.scope.include)]
    for written in job.spec["forbid"]:
        starts = [glob.names for glob in globs.parse_all(forbidden_globs(written))]
        if not any(globs.is_under(a, b) or globs.is_under(b, a) for a in starts for b in included):
            anywhere = "**/" + written.removeprefix("./")
            return f"`{written}` starts at the root, outside the scope; `{anywhere}` matches at any depth"
    return None


def _check_companions(job: Job[FilesSpec], context: Context) -> Outcome:
    """Return the files that lack a companion as findings, and the companions that exist as `names`."""
    if not job.spec["companion"]:
        return Outcome()
    if "paths by name" not in context.memo:
        context.memo["paths by name"] = {globs.nfc(path): path for path in context.tree.paths}
    existing: dict[str, str] = context.memo["paths by name"]
    under = job.spec["under"] or ""
    owners = [path for path in job.paths if globs.is_under(globs.nfc(path), under)]
    if job.paths and not owners:
        return Outcome(missing=(under,))
    findings: list[Finding] = []
    names: set[str] = set()
    could_fail = False
    for path in owners:
        for template in job.spec["companion"]:
            wanted = companion_names(template, globs.nfc(path).removeprefix(under + "/"))
            if globs.nfc(path) not in wanted:
                could_fail = True
            present = [existing[name] for name in wanted if name in existing]
            names.update(present)
            if not present:
                message = f"has no companion {' or '.join(wanted)}"
                findings.append(Finding(path, None, None, message, template))
    why_vacuous = "each file is its own companion" if owners and not could_fail else None
    return Outcome(findings=findings, names=tuple(names), why_vacuous=why_vacuous)


def companion_names(template: str, path: str) -> list[str]:
    """Return the names that would each do as a file's companion.

    Braces in the template offer a choice, but what a placeholder stands for is never read as a pattern.
    """
    folder, name = posixpath.split(path)
    values = {"dir": folder, "stem": posixpath.splitext(name)[0], "name": name, "path": path}
    filled = (_PLACEHOLDER.sub(lambda found: values[found[1]], each) for each in _alternatives(template))
    return [posixpath.normpath(name).lstrip("/") for name in filled]


@lru_cache(maxsize=256)
def _alternatives(template: str) -> list[str]:
    """Expand a template's choices. The placeholders' own braces are hidden meanwhile."""
    hidden = _PLACEHOLDER.sub("\0\\1\1", template)
    return [glob.text.replace("\0", "{").replace("\1", "}") for glob in globs.parse(hidden)]


CHECK = FilesCheckType()
