"""The base classes of check types, what a check is given when it runs, and the verbs on patterns."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, Protocol, TypeVar, cast

from adr_ledger.model.errors import PastLimit
from adr_ledger.model.ledger import UNIT, Baselinable, Constraint, LooksAt, Spec, SpecProblem
from adr_ledger.model.outcome import WHOLE_SCOPE, Evidence, Finding, Outcome, Unread
from adr_ledger.model.verdict import Basis
from adr_ledger.repo.tree import Tree
from adr_ledger.source.probes import MAX_HITS_IN_A_FILE, Hit

if TYPE_CHECKING:
    from adr_ledger.checks.tightening import Direction, Loss
    from adr_ledger.model.renames import Moves
    from adr_ledger.model.results import LooseningKind
    from adr_ledger.model.trust import Reviews
    from adr_ledger.source.languages.shared import SharedModules
    from adr_ledger.source.scanner import Request, Scanner


SpecT = TypeVar("SpecT", bound=Spec)
PatternT = TypeVar("PatternT")
PatternSpecT = TypeVar("PatternSpecT", bound="PatternSpec[Any]")

# What a check must be run over to judge an edit to one file.
EditReach = Literal["nothing", "file", "tree"]
ScopeDirection = Literal["wider", "narrower", "neither"]
Verb = Literal["forbid", "require", "count"]
_VERBS: tuple[Verb, ...] = ("forbid", "require", "count")


class Job(NamedTuple, Generic[SpecT]):
    """One check or measure of a constraint, with the files in its scope."""

    constraint: Constraint
    spec: SpecT
    paths: tuple[str, ...]  # sorted, and possibly empty
    unit: str = ""  # the folder or file that they are, if the scope has `per`

    @property
    def is_measure(self) -> bool:
        return self.constraint.kind == "tension"


class Services(Protocol):
    """The work that a run does on behalf of checks, because it needs the layers above them."""

    def reviews(self, context: "Context", constraint: Constraint, role: str) -> "Reviews":
        """Return a constraint's reviews, verified against the keys that the tree trusts in this role."""

    def compare_guides(self, tree: Tree) -> Outcome:
        """Compare the agent guides in a tree with those that the ledger generates."""


class Context:
    """One tree, and what all the checks that run over it share."""

    def __init__(
        self,
        scanner: "Scanner",
        own_folders: tuple[str, ...],
        services: Services,
        *,
        changed: tuple[str, ...] | None = None,
    ) -> None:
        self.scanner = scanner
        self.tree: Tree = scanner.tree
        self.own_folders = own_folders
        self.services = services
        self.changed = changed  # paths that differ from the base, deleted ones too; None with no base
        self.memo: dict[Any, Any] = {}  # what several constraints can share, such as a scope's files
        self.modules: SharedModules | None = None  # made by the first check on imports

    def over(self, tree: Tree) -> "Context":
        """Return the context of another tree, which shares what is known about equal bytes."""
        return Context(self.scanner.over(tree), self.own_folders, self.services, changed=self.changed)

    def take_over(self, earlier: "Context", edited: Collection[str]) -> None:
        """Take the imports that were resolved in another tree, if this one has the same paths.

        `edited` are the paths whose bytes differ. None of them may be a link or a submodule in either tree.
        """
        if earlier.modules and list(earlier.tree.paths) == list(self.tree.paths):
            self.modules, earlier.modules = earlier.modules, None
            self.modules.move_to(self.scanner, edited)

    def give_up(self, job: Job[Any], error: PastLimit) -> Outcome:
        """Return the outcome of a check that met a limit, and forget the names that it left half resolved."""
        self.modules = None
        return Outcome(self.scanner.text_evidence(job.paths), failure=str(error))


class CheckType(ABC, Generic[SpecT]):
    """Everything that the tool knows about one type of check. `SpecT` is the TypedDict of its keys.

    A type must implement `run`, and its module must hold an instance named CHECK. The defaults assume
    that any file can affect a finding in any other. That is correct for every check that only reads
    files, so such a type overrides the rest to be quicker or more helpful.
    """

    # Raise this when the same declaration and bytes can give other findings.
    semantics = 1
    # Whether anyone can repeat the check from the files, or it rests on a program's or a reviewer's word.
    basis: Basis = "recomputable"
    # Which of its findings a baseline may cover.
    baselinable: Baselinable = "all"
    # It starts a program. Such checks run last and side by side, and never for a hook, a base or an audit.
    runs_commands = False
    # False if it looks only at the names of files.
    reads_content = True
    # A check of names counts as targeted whatever its scope. What a check of text finds may be a secret,
    # so the pull request comment quotes little of it.
    looks_at: LooksAt = "text"
    # It judges the paths that differ from a base (`Context.changed`), and is skipped without one.
    needs_base = False
    # It judges the ledger as a whole, so its own declaration is not enough to repeat it.
    needs_ledger = False
    # The `match` of its findings is an import, `a -> b`, which changes when a module is renamed.
    finds_imports = False
    # Its outcome over a scope is the sum of its outcomes over the parts, whenever `per_file` holds.
    # `--base` then runs it over the changed files only.
    is_additive = False
    # Which way each key tightens, in the words of `checks.tightening`. A key that is not here must stay
    # equal, or the edit is a loosening.
    tightens: "Mapping[str, Direction]" = {}
    # What such a loosening is called.
    loosening_kind: "LooseningKind" = "check-weakened"

    # The keys, at any depth, that hold regular expressions, in which a unit's name must be escaped.
    regex_keys: tuple[str, ...] = ("regex",)

    # Running

    @abstractmethod
    def run(self, job: Job[SpecT], context: Context) -> Outcome:
        """Return the findings in a scope, and every file that was looked at to find them."""

    def plan(self, job: Job[SpecT]) -> Iterable["Request"]:
        """Return what `run` will ask of the scanner, so that one pass over the files serves all checks."""
        return ()

    def problems(self, spec: SpecT) -> Iterable[SpecProblem]:
        """Return the reasons why the check could never fire. They are reported as mistakes in the ledger."""
        return ()

    def forbidden_parts(self, spec: SpecT) -> dict[str, SpecT]:
        """Return each forbidden pattern or name, with the check cut down to it. Each needs a bad example."""
        keys: Mapping[str, object] = spec  # not every type has `forbid`
        forbidden = keys.get("forbid")
        if not isinstance(forbidden, list):
            return {}
        other_verbs: dict[str, object] = {
            verb: [] for verb in ("require", "allow", "companion") if verb in spec
        }
        return named_apart(
            (self.pattern_name(pattern), cast(SpecT, {**spec, **other_verbs, "forbid": [pattern]}))
            for pattern in forbidden
        )

    def pattern_name(self, pattern: Any) -> str:
        """Return what a report calls one item of `forbid`."""
        return str(pattern)

    def in_unit(self, spec: SpecT, name: str, folder: str) -> SpecT:
        """Return the keys as they read in one unit, with its name in the place of `{unit}`."""

        def filled(value: Any, key: str) -> Any:
            if isinstance(value, str):
                return value.replace(UNIT, re.escape(name) if key in self.regex_keys else name)
            if isinstance(value, dict):
                return {inner: filled(item, inner) for inner, item in value.items()}
            return [filled(item, key) for item in value] if isinstance(value, list) else value

        return cast(SpecT, filled(spec, ""))

    # Which files matter

    def families(self, job: Job[SpecT]) -> Collection[str]:
        """Return the families of languages (see `source.families`) that the check is about, if any.

        A file of such a family that is in the scope and is not examined stops the verdict.
        """
        return ()

    def reads(self, spec: SpecT, path: str) -> bool:
        """Return whether the check picks a file by this name, so that a link in its place hides something."""
        return False

    def per_file(self, spec: SpecT) -> bool:
        """Return whether the findings in a file depend on that file alone."""
        return False

    def consults(self, spec: SpecT, path: str) -> bool:
        """Return whether adding, editing or removing a file outside the scope could change the outcome."""
        return not self.per_file(spec)

    def concerns(self, spec: SpecT, path: str) -> bool:
        """Return whether `adr for` lists the check for a path, when its constraint has no scope."""
        return True

    # The edit hook

    def for_one_edit(self, spec: SpecT) -> SpecT | None:
        """Return the part of the check that a single edit must meet, or None if there is none.

        Leave out what a later edit to another file can still satisfy, such as a required companion.
        """
        return spec if self.basis == "recomputable" else None

    def reach_of_edit(self, spec: SpecT, path: str, *, in_scope: bool) -> EditReach:
        """Return what to run the check over when a file is edited. `spec` comes from `for_one_edit`."""
        if not self.per_file(spec) and (in_scope or self.consults(spec, path)):
            return "tree"
        return "file" if in_scope else "nothing"

    def share_of_file(self, job: Job[SpecT], context: Context, path: str) -> Outcome | None:
        """Return what one file adds to a run over the tree, as findings, or None if that cannot be told.

        An edit that adds nothing to its file's share is let through without such a run.
        """
        return None

    # Comparing with a base

    def normal_form(self, spec: SpecT) -> SpecT:
        """Return the keys in one spelling, so that writing the same rule in another way is no edit."""
        return spec

    def scope_tightens(self, spec: SpecT) -> ScopeDirection:
        """Return which way the scope may move. Where one match is enough, more files make it easier."""
        return "wider"

    def rule_files(self, spec: SpecT) -> Sequence[str]:
        """Return the files that the keys name as part of the rule, so that editing one can loosen it."""
        return ()

    def rule_files_at_base(self, job: Job[SpecT], base: Context, today: Context) -> Sequence[str]:
        """Return all the files that were part of the rule at the base, also those that no key names."""
        return self.rule_files(job.spec)

    def rule_file_losses(self, old: SpecT, base: Context, new: SpecT, today: Context) -> Iterable["Loss"]:
        """Return what the edits to the rule's own files may lose, in any project."""
        return ()

    def renamed_value(self, spec: SpecT, keys: Sequence[str], text: str, moves: "Moves") -> str:
        """Return a text of the check, found under these nested keys, as it reads after files are renamed."""
        return text

    # What it needs from the project, which `adr doctor` looks for

    def command_line(self, spec: SpecT) -> str | list[str] | None:
        """Return the command that the check runs, as a line for the shell or a list of words."""
        return None

    def reviewer_role(self, spec: SpecT) -> str | None:
        """Return the role of the reviewers whose signed judgement the check needs."""
        return None


class PatternSpec(Spec, Generic[PatternT]):
    forbid: list[PatternT]
    require: list[PatternT]
    count: list[PatternT]
    anywhere: bool


class PatternCheckType(CheckType[PatternSpecT]):
    """A type of check that searches each file in its scope, and reads no other."""

    is_additive = True

    def per_file(self, spec: PatternSpecT) -> bool:
        return not spec["anywhere"]

    def consults(self, spec: PatternSpecT, path: str) -> bool:
        return False

    def for_one_edit(self, spec: PatternSpecT) -> PatternSpecT:
        part = spec.copy()
        if spec["anywhere"]:
            part["require"] = []
            part["anywhere"] = False
        return part

    def scope_tightens(self, spec: PatternSpecT) -> ScopeDirection:
        if not spec["anywhere"]:
            return "wider"
        return "neither" if spec["forbid"] else "narrower"


def patterns_of(spec: PatternSpec[PatternT]) -> list[tuple[Verb, int, PatternT]]:
    """Return each pattern, after its verb and its index in that verb's list."""
    return [(verb, index, pattern) for verb in _VERBS for index, pattern in enumerate(spec[verb])]


def apply_verbs(
    spec: PatternSpec[PatternT],
    evidence: Evidence,
    search: Callable[[PatternT], Mapping[str, Sequence[Hit]]],
    name: Callable[[PatternT], str] = str,
    in_words: Callable[[PatternT], str] = "`{}`".format,
) -> Outcome:
    """Turn each pattern's hits into findings, as its verb says.

    `search` returns a pattern's hits by path, in order. `name` returns what a baseline knows a required
    pattern by, and `in_words` what a message calls a pattern.
    """
    findings: list[Finding] = []
    flooded: set[str] = set()
    patterns = patterns_of(spec)
    for verb, _, pattern in patterns:
        hits = search(pattern)
        if verb == "require":
            findings += _missing_matches(
                name(pattern), in_words(pattern), hits, evidence, anywhere=spec["anywhere"]
            )
            continue
        message = f"matches {in_words(pattern)}"
        flooded.update(path for path, in_file in hits.items() if len(in_file) > MAX_HITS_IN_A_FILE)
        findings += [
            Finding(path, line, column, message, match, width)
            for path, in_file in hits.items()
            for line, column, width, match in in_file
        ]
    if len(patterns) > 1:
        findings.sort(key=place_of)
    if flooded:
        unread = [*evidence.unread, *(Unread(path, "too many matches") for path in flooded)]
        evidence = evidence._replace(unread=tuple(sorted(unread, key=lambda entry: entry.path)))
    return Outcome(evidence, findings)


def place_of(finding: Finding) -> tuple[str, int, int]:
    """Return the key that sorts findings by file, line and column."""
    return finding.path, finding.line or 0, finding.column or 0


def named_apart(parts: Iterable[tuple[str, SpecT]]) -> dict[str, SpecT]:
    """Return the parts of a check by name. Different parts that read alike are numbered."""
    named: dict[str, SpecT] = {}
    for words, part in parts:
        name, number = words, 1
        while named.setdefault(name, part) != part:
            number += 1
            name = f"{words} ({number})"
    return named


def _missing_matches(
    name: str, words: str, hits: Mapping[str, Sequence[Hit]], evidence: Evidence, *, anywhere: bool
) -> list[Finding]:
    """Return a finding for each file that lacks a required pattern, or one for the scope if `anywhere`."""
    if not anywhere:
        message = f"has nothing that matches {words}"
        return [Finding(path, None, None, message, name) for path in evidence.digests if path not in hits]
    # With no file to look in, or one that could not be read, its absence is not established.
    if hits or not evidence.files or evidence.unreadable:
        return []
    return [Finding(WHOLE_SCOPE, None, None, f"no file in the scope matches {words}", name)]
