"""`files`: which names exist."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.occurrences import place_of
from adr_ledger.model import globs
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import Spec, SpecProblem
from adr_ledger.model.outcome import Evidence, Finding, Outcome

_PLACEHOLDER = re.compile(r"\{([^{},]*)\}")
_PLACEHOLDERS = ("dir", "stem", "name", "path")
# A comma, semicolon or bar between two names, or a space after an ending.
_SEVERAL_GLOBS = r"\w[^\w,;|]*+[,;|]\W*+\w|\.\w++\*?\s++\S"


def _run(job: Job, context: Context) -> Outcome:
    spec, has_scope = job.spec, job.constraint.scope is not None
    findings = list(named_findings(spec, job.paths))
    if not has_scope:
        findings += _forbidden_in_ledger(spec, context)
    names = {*job.paths, *(finding.path for finding in findings)}
    for required in spec["require"]:
        if found := _matching(required, job.paths if has_scope else context.tree.paths):
            names.add(found[0])
        else:
            message = f"is required, and is not {'in the scope' if has_scope else 'there'}"
            findings.append(Finding(required, None, None, message, required))
    companions = _with_companions(job, context) if spec["companion"] else Outcome()
    return Outcome(
        Evidence(files=len(job.paths if has_scope else names)),
        sorted([*findings, *companions.findings], key=place_of),
        names=tuple(sorted(names.union(companions.names))),
        missing=companions.missing,
        why_vacuous=companions.why_vacuous or _out_of_reach(job),
    )


def named_findings(spec: Spec, paths: Sequence[str]) -> Iterator[Finding]:
    """What `forbid`, `count` and `allow` make of these sorted paths."""
    written = [*spec["forbid"], *spec.get("count", ())]
    culprits = {path: glob for glob in reversed(written) for path in _matching(glob, paths)}
    yield from (Finding(path, None, None, f"matches `{culprits[path]}`") for path in sorted(culprits))
    if spec["allow"]:
        allowed = globs.matcher(tuple(spec["allow"]))
        message = f"is outside what is allowed ({', '.join(spec['allow'])})"
        yield from (Finding(path, None, None, message) for path in paths if not allowed(path))


def _matching(written: str, paths: Sequence[str]) -> list[str]:
    return [path for glob in globs.parse(written) for path in globs.select(glob, paths)]


def _forbidden_in_ledger(spec: Spec, context: Context) -> Iterator[Finding]:
    """As an include does, a glob reaches into the ledger's own folders by naming them."""
    for glob in (glob for written in spec["forbid"] for glob in globs.parse(written)):
        if any(globs.is_under(glob.names, folder) for folder in context.own_folders):
            for path in globs.select(glob, context.tree.paths):
                yield Finding(path, None, None, f"matches `{glob.text}`")


def _out_of_reach(job: Job) -> str | None:
    if not job.constraint.scope or job.is_measure:
        return None
    included = [glob.names for text in job.constraint.scope.include for glob in globs.parse(text)]
    for written in job.spec["forbid"]:
        starts = [glob.names for glob in globs.parse(written)]
        if not any(globs.is_under(a, b) or globs.is_under(b, a) for a in starts for b in included):
            return f"`{written}` starts at the root, outside the scope; `**/{written}` matches at any depth"
    return None


def _with_companions(job: Job, context: Context) -> Outcome:
    existing = {globs.nfc(path): path for path in context.tree.paths}
    under = job.spec["under"] or ""
    owners = [path for path in job.paths if globs.is_under(globs.nfc(path), under)]
    findings, names, could_fail = [], set[str](), False
    for path in owners:
        for template in job.spec["companion"]:
            wanted = _companions(template, globs.nfc(path).removeprefix(under + "/"))
            could_fail |= globs.nfc(path) not in wanted
            names.update(present := [existing[name] for name in wanted if name in existing])
            if not present:
                findings.append(
                    Finding(path, None, None, f"has no companion {' or '.join(wanted)}", template)
                )
    why_vacuous = "each file is its own companion" if owners and not could_fail else None
    missing = (under,) if job.paths and not owners else ()
    return Outcome(findings=findings, names=tuple(names), missing=missing, why_vacuous=why_vacuous)


def _companions(template: str, path: str) -> list[str]:
    """The names that would do. Braces choose, but what a placeholder stands for is never a pattern."""
    folder, name = posixpath.split(path)
    values = {"dir": folder, "stem": posixpath.splitext(name)[0], "name": name, "path": path}
    filled = (_PLACEHOLDER.sub(lambda found: values[found[1]], glob.text) for glob in globs.parse(template))
    return [posixpath.normpath(name).lstrip("/") for name in filled]


def vet_forbidden(spec: Spec) -> Iterator[SpecProblem]:
    """These are meant to match nothing, so no run would show that several were written as one."""
    for index, written in enumerate(spec["forbid"]):
        if any(re.search(_SEVERAL_GLOBS, glob.text) for glob in globs.parse(written)):
            hint = "a choice is written `*.{a,b}`, and `?` matches any sign that a name really has"
            yield ("forbid", index), f"`{written}`: several globs go in a list; {hint}"


def _vet(spec: Spec) -> Iterator[SpecProblem]:
    yield from vet_forbidden(spec)
    known = ", ".join(f"{{{name}}}" for name in _PLACEHOLDERS)
    for index, template in enumerate(spec["companion"]):
        place = ("companion", index)
        for name in set(_PLACEHOLDER.findall(template)).difference(_PLACEHOLDERS):
            yield place, f"`{{{name}}}` is not one of {known}{did_you_mean(name, _PLACEHOLDERS)}"
        if "*" in template:
            yield place, "a companion is one file's name, with placeholders and no wildcard"


def _consults(spec: Spec, path: str) -> bool:
    templates = (_PLACEHOLDER.split(template)[0].rpartition("/")[0] for template in spec["companion"])
    might_be_companion = any("{" in folder or globs.is_under(globs.nfc(path), folder) for folder in templates)
    return might_be_companion or globs.matcher((*spec["require"], *spec["forbid"]))(path)


CHECK = CheckType(
    _run, vet=_vet, consults=_consults, per_file=lambda spec: not (spec["require"] or spec["companion"])
)
