"""`files`: which names exist."""

import posixpath
import re
from collections.abc import Iterator

from adr_ledger.checks.base import CheckType, Context, Flaw, Job
from adr_ledger.checks.occurrences import place_of
from adr_ledger.model import globs
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import Spec
from adr_ledger.model.outcome import Evidence, Finding, Outcome

_PLACEHOLDER = re.compile(r"\{([^{},]*)\}")
_PLACEHOLDERS = ("dir", "stem", "name", "path")


def _run(job: Job, context: Context) -> Outcome:
    spec, findings, names = job.spec, list(named_findings(job.spec, job.paths)), set(job.paths)
    # With no scope, a required file may be anywhere, also in the ledger's own folders.
    searched = job.paths if job.constraint.scope else context.tree.paths
    for required in spec["require"]:
        found = [path for glob in globs.parse(required) for path in globs.select(glob, searched)]
        names.update(found[:1])
        if not found:
            findings.append(
                Finding(
                    required,
                    None,
                    None,
                    f"is required, and is not {'in the scope' if job.constraint.scope else 'there'}",
                    required,
                )
            )
    missing: tuple[str, ...] = ()
    if spec["companion"]:
        existing = {globs.nfc(path): path for path in context.tree.paths}
        under = spec["under"] or ""
        owners = [path for path in job.paths if globs.is_under(globs.nfc(path), under)]
        missing = (under,) if job.paths and not owners else ()
        for path in job.paths if owners else ():
            for template in spec["companion"]:
                wanted = _companions(template, globs.nfc(path).removeprefix(under + "/"))
                present = [existing[name] for name in wanted if name in existing]
                names.update(present)
                if not present:
                    message = f"has no companion {' or '.join(wanted)}"
                    findings.append(Finding(path, None, None, message, template))
    findings.sort(key=place_of)
    return Outcome(
        Evidence(files=len(names if not job.constraint.scope else job.paths)),
        findings,
        names=tuple(sorted(names)),
        missing=missing,
    )


def named_findings(spec: Spec, paths: tuple[str, ...]) -> Iterator[Finding]:
    """What `forbid`, `count` and `allow` make of these sorted paths."""
    for verb in ("forbid", "count"):
        culprits = {
            path: written
            for written in reversed(spec.get(verb) or ())
            for glob in globs.parse(written)
            for path in globs.select(glob, paths)
        }
        yield from (Finding(path, None, None, f"matches `{culprits[path]}`") for path in sorted(culprits))
    if spec["allow"]:
        allowed = globs.matcher(tuple(spec["allow"]))
        message = f"is outside what is allowed ({', '.join(spec['allow'])})"
        yield from (Finding(path, None, None, message) for path in paths if not allowed(path))


def _companions(template: str, path: str) -> list[str]:
    """The names that would do. Braces choose, but what a placeholder stands for is never a pattern."""
    folder, name = posixpath.split(path)
    values = {"dir": folder, "stem": posixpath.splitext(name)[0], "name": name, "path": path}
    filled = (_PLACEHOLDER.sub(lambda found: values[found[1]], glob.text) for glob in globs.parse(template))
    return [posixpath.normpath(name).lstrip("/") for name in filled]


def _vet(spec: Spec) -> Iterator[Flaw]:
    for index, template in enumerate(spec["companion"]):
        for name in _PLACEHOLDER.findall(template):
            if name not in _PLACEHOLDERS:
                known = ", ".join(f"{{{known}}}" for known in _PLACEHOLDERS)
                yield (
                    ("companion", index),
                    f"`{{{name}}}` is not one of {known}{did_you_mean(name, _PLACEHOLDERS)}",
                )
        if "*" in template:
            yield ("companion", index), "a companion is one file's name, with placeholders and no wildcard"
        if template == "{path}" and not spec["under"]:
            yield ("companion", index), "each file would be its own companion, so this could never fail"


def _consults(spec: Spec, path: str) -> bool:
    templates = (_PLACEHOLDER.split(template)[0].rpartition("/")[0] for template in spec["companion"])
    might_be_companion = any("{" in folder or globs.is_under(globs.nfc(path), folder) for folder in templates)
    return might_be_companion or globs.matcher(tuple(spec["require"]))(path)


CHECK = CheckType(
    _run, vet=_vet, consults=_consults, per_file=lambda spec: not (spec["require"] or spec["companion"])
)
