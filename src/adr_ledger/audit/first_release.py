"""What it takes to recheck a witness of version 0.1.0: which files it read, and which guides it wrote.

The types of check are named here because this describes stored claims, and must not follow later changes.
"""

import re

from adr_ledger.checks.code.grammars import GRAMMARS, dialects_of
from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import decode
from adr_ledger.model.ledger import Ledger
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.results import Result
from adr_ledger.model.witness import Claim
from adr_ledger.repo.tree import Tree
from adr_ledger.reports.guides import SKILL
from adr_ledger.run.guides import Guide, guides_in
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
_SKILL_DIGEST = "38049707b93cf61fdec8d96b58e1bceca512ac417932b31656ad35f49368d2ed"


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


def with_guides_as_then(claim: Claim, outcome: Outcome, tree: Tree, ledger: Ledger) -> Outcome | None:
    """Return the outcome that 0.1.0 gave a `guides` check whose guides agree, or None for any other claim."""
    if claim["semantics"] != 1 or "guides" not in claim["inputs"] or "guides" not in outcome.inputs:
        return None
    agreeing = {guide.path for guide in guides_in(tree, ledger, {}) if _agreed_then(guide, tree)}
    if any(finding.path not in agreeing for finding in outcome.findings):
        return None
    return outcome._replace(findings=[], inputs={"guides": claim["inputs"]["guides"]})


def _agreed_then(guide: Guide, tree: Tree) -> bool:
    """Return whether a guide is the skill of 0.1.0, or has today's lines in any order."""
    if guide.current is None or guide.wanted is None or guide.path not in tree:
        return False
    current, wanted = decode(guide.current).rstrip(), decode(guide.wanted).rstrip()
    if wanted == SKILL.rstrip():
        return hex_digest(current.encode()) == _SKILL_DIGEST
    return sorted(current.splitlines()) == sorted(wanted.splitlines())
