"""`changes`: the paths that differ from the base."""

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.files import named_findings, vet_forbidden
from adr_ledger.checks.occurrences import place_of
from adr_ledger.formats.digests import address
from adr_ledger.formats.text import path_bytes, well_formed
from adr_ledger.model import globs
from adr_ledger.model.change import APPROVALS_FOLDER
from adr_ledger.model.ledger import WITNESSES_FOLDER, Scope
from adr_ledger.model.outcome import Evidence, Finding, Outcome
from adr_ledger.tree.scopes import expand

# These record a change and are no part of it.
_RECORDS = (APPROVALS_FOLDER + "/", WITNESSES_FOLDER + "/")


def _run(job: Job, context: Context) -> Outcome:
    if context.changed is None:
        return Outcome(skipped="it compares with a base, and there is no --base")
    changed = tuple(path for path in context.changed if not path.startswith(_RECORDS))
    # With no scope, `forbid` may name the ledger's own folders, as an include would.
    scope = job.constraint.scope or Scope(("**", *job.spec["forbid"]))
    by_globs, watched = expand(scope, changed, context.own_folders).paths, set(job.paths)
    has_conditions = scope.where or scope.unless  # which cannot be put to a file that is gone
    in_scope = tuple(p for p in by_globs if not has_conditions or p in watched or p not in context.tree)
    findings = [
        finding._replace(
            message=f"was {'changed' if finding.path in context.tree else 'deleted'}, and {finding.message}"
        )
        for finding in named_findings(job.spec, in_scope)
    ]
    for companion in job.spec["companion"] if in_scope else ():
        # Deleting the changelog is no way to keep it up to date.
        if not any(path in context.tree for path in filter(globs.matcher((companion,)), changed)):
            message = f"must change, since {well_formed(in_scope[0])} did"
            findings.append(Finding(companion, None, None, message, companion))
    return Outcome(
        Evidence(files=len(watched.union(in_scope))),
        sorted(findings, key=place_of),
        inputs={"changes": address(b"".join(path_bytes(path) + b"\0" for path in changed))},
        notes=tuple(
            f"`{glob.names}`, which it forbids changes to, does not exist"
            for written in job.spec["forbid"]
            for glob in globs.parse(written)
            if glob.names and not any(globs.exists(glob.names, p) for p in (context.tree.paths, changed))
        ),
    )


CHECK = CheckType(_run, vet=vet_forbidden, consults=lambda spec, path: True)
