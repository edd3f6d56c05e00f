"""The files that the checks of version 0.1.0 did not read, which its witnesses therefore say nothing about.

The types of check are named here because this describes stored claims, and must not follow later changes.
"""

import re

from adr_ledger.checks.code.grammars import GRAMMARS, dialects_of
from adr_ledger.model.results import Result
from adr_ledger.model.witness import Claim
from adr_ledger.source.families import extension_of

# The `semantics` of each type that reads more kinds of file now.
_SEMANTICS = {"code": 1, "dependencies": 1, "imports": 2, "layers": 2, "cycles": 2}
_READ_FOR_IMPORTS = re.compile(
    r"\.(?:py[iw]?|[cm]?[jt]s|[jt]sx|vue|svelte|astro|cs|java|go|rs|json|csproj)\Z"
    r"|(?:pyproject\.toml|setup\.cfg|pnpm-workspace\.yaml|Directory\.Build\.props|go\.mod|Cargo\.toml)\Z"
)
_READ_FOR_DEPENDENCIES = re.compile(
    r"(?i)(?:pyproject\.toml|package\.json|cargo\.toml|go\.mod|pom\.xml|directory\.\w+\.(?:props|targets))\Z"
    r"|\.(?:[cf]sproj|vbproj|txt|in|pip|lock)\Z|req[^/]*\Z"
)


def read_only_since(claim: Claim, result: Result) -> set[str]:
    """Return the files in today's result that the check did not yet read when the claim was made."""
    constraint, outcome = result.constraint, result.outcome
    specs = [spec for spec, _ in constraint.gates]
    conditions = [each for _, scope in constraint.gates for each in (*scope.where, *scope.unless)]
    types = {spec["type"] for spec in (*specs, *conditions)}
    if claim["semantics"] != 1 + sum(_SEMANTICS.get(name, 1) - 1 for name in types):
        return set()
    unread = (entry.path for entry in outcome.evidence.unread)
    paths = {*outcome.evidence.digests, *outcome.consulted, *unread}
    return {path for path in paths if not any(_was_read(dict(spec), path) for spec in specs)}


def _was_read(spec: dict[str, object], path: str) -> bool:
    if spec["type"] == "code":
        grammars = (GRAMMARS[dialect] for dialect in dialects_of(str(spec["language"])))
        extensions = {f".{end}" for grammar in grammars for end in grammar.extensions.split()}
        return extension_of(path) in extensions - {".mdx"}
    if spec["type"] == "dependencies":
        return bool(_READ_FOR_DEPENDENCIES.search(path))
    return spec["type"] not in _SEMANTICS or bool(_READ_FOR_IMPORTS.search(path))
