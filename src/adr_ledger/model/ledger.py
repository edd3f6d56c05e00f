"""A validated ledger. Nothing in it depends on the day. Dates are ISO 8601 text, which sorts correctly."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, Protocol, TypedDict, get_args

from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.policy import Pin, PolicyOrigin, policy_of
from adr_ledger.model.verdict import Kind

# The types of check. Each has a module of its name in `checks`, and a schema in `ledger.schema`.
CHECK_TYPES = (
    "text",
    "code",
    "files",
    "size",
    "data",
    "symbols",
    "values",
    "dependencies",
    "imports",
    "layers",
    "cycles",
    "command",
    "changes",
    "review",
    "guides",
)

# A mistake in a check that its keys' types cannot show: where it is (keys and indexes) and what to say.
SpecProblem = tuple[tuple[str | int, ...], str]

# Which of a check's findings a baseline may cover. An entry for "the command failed" or "nobody
# reviewed this" would cover every later failure too.
Baselinable = Literal["all", "in files", "none"]

# What a check understands of a file: the imports or symbols in it, its syntax, or neither.
LooksAt = Literal["names", "syntax", "text"]

Status = Literal["proposed", "accepted", "rejected", "deprecated", "superseded"]
Stage = Literal["pre-commit", "pre-push", "ci"]

STATE_FOLDER = ".adr"
CONFIG_PATHS = (".adr/config.yaml", ".adr/config.yml")
TRUST_PATH = ".adr/trust.yaml"
BASELINES_FOLDER = ".adr/baselines"
WITNESSES_FOLDER = ".adr/witnesses"
STAGES: tuple[Stage, ...] = get_args(Stage)
# The statuses of a decision that is in force or may yet be, and of one that supersedes what it names.
CURRENT_STATUSES: frozenset[Status] = frozenset({"proposed", "accepted"})
ADOPTED_STATUSES: frozenset[Status] = frozenset({"accepted", "superseded"})
YAML_ENDINGS = (".yaml", ".yml")

# Where `adr guide` writes the guides for coding agents.
AGENTS = "AGENTS.md"
RULES_FOLDER = ".claude/rules/adr-ledger"
SKILL_PATH = ".claude/skills/adr-ledger/SKILL.md"


class Spec(TypedDict):
    """A check or a measure as plain data. Each type of check extends this with its own keys.

    Defaults are filled in, so every key is present. Read one as `spec["key"]`, which mypy checks.
    """

    type: str


class CheckTraits(Protocol):
    """What loading a ledger asks of a type of check. See `checks.base.CheckType`."""

    runs_commands: bool
    baselinable: Baselinable
    looks_at: LooksAt

    def problems(self, spec: Spec) -> Iterable[SpecProblem]: ...


CheckTypeLookup = Callable[[Spec], CheckTraits]


class Scope(NamedTuple):
    """The files that a constraint applies to: globs, and conditions on the files' content."""

    include: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    where: tuple[Spec, ...] = ()  # measures; a file stays if each of them counts something in it
    unless: tuple[Spec, ...] = ()  # and none of these does
    # Globs of the folders that are checked one at a time, and kept or dropped whole.
    per: tuple[str, ...] = ()


EVERYTHING = Scope(("**",))
PER_FILE = "file"  # as the value of `per`, it makes each file a unit
UNIT = "{unit}"  # in a check, it stands for the name of each unit


class Decision(NamedTuple):
    """An architecture decision record."""

    id: str
    title: str
    status: Status  # in effect: `superseded` once an accepted decision supersedes it
    stated_status: Status  # as its file has it
    superseded_by: tuple[str, ...]
    date: str | None
    context: str | None
    decision: str | None
    consequences: str | None
    alternatives: tuple[str, ...]
    deciders: tuple[str, ...]
    tags: tuple[str, ...]
    supersedes: tuple[str, ...]
    amends: tuple[str, ...]
    review_by: str | None
    document: str | None
    digest: str  # of what it says, whatever the YAML's layout
    path: str
    line: int
    scope: Scope | None = None  # the paths that it governs, beside those of its constraints

    @property
    def reason(self) -> str | None:
        """Why it was decided or, failing that, what was."""
        return self.context or self.decision

    @property
    def is_starter(self) -> bool:
        """Whether it came with `adr init`, and so says nothing particular to this project."""
        return self.id.startswith("starter-")

    def as_data(self) -> dict[str, Any]:
        """Return the fields as JSON shows them, with the scope as `include` and `exclude`."""
        scope = self.scope and {"include": self.scope.include, "exclude": self.scope.exclude}
        return self._asdict() | {"scope": scope}


def starters_last(decisions: Iterable[Decision]) -> list[Decision]:
    """Return the project's own decisions and then the starter ones, each in the order given."""
    return sorted(decisions, key=lambda decision: decision.is_starter)


class Gate(NamedTuple):
    """A check or a measure, with the scope that it runs over."""

    spec: Spec
    scope: Scope


class Waiver(NamedTuple):
    """Permission to break a constraint in some files, up to and including the day it expires."""

    paths: tuple[str, ...]
    reason: str
    owner: str
    expires: str


class Example(NamedTuple):
    """A file that the check must find fault with, if it is bad, or must accept."""

    bad: bool
    path: str
    text: str


class Revision(NamedTuple):
    """The reason on record for an edit to a constraint."""

    date: str
    reason: str
    owner: str


class Pole(NamedTuple):
    """One of the two sides of a tension."""

    name: str
    means: str
    measure: Spec | None
    scope: Scope | None


class Constraint(NamedTuple):
    """A hard constraint, which has no poles, or a tension, which has no check."""

    id: str
    decision: str
    kind: Kind
    rule: str
    fix: str | None
    active: bool  # its decision is in force
    scope: Scope | None
    allow_empty: bool
    tags: tuple[str, ...]
    stages: tuple[Stage, ...]
    controls: tuple[str, ...]
    revisions: tuple[Revision, ...]
    declaration: dict[str, Any]  # what a witness says of it, less the waivers; defaults left out
    inputs: dict[str, str]  # digests of the decision, the examples and the policy
    path: str
    line: int
    check: Spec | None = None
    examples: tuple[Example, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    poles: tuple[Pole, ...] = ()
    reference: dict[str, int] | None = None  # the counts that drift is measured from, by pole
    tolerance: float = 0
    min_change: int = 0
    # These are copied from the types of its gates, for the layers that cannot import the checks.
    runs_commands: bool = False
    baselinable: Baselinable = "all"
    looks_at: LooksAt = "text"
    applies_if: tuple[str, ...] = ()  # globs; if there are any, the rule applies only while a file matches
    adjusted_in: tuple[str, ...] = ()  # the files that add waivers or revisions to a policy's constraint
    uncopied: tuple[str, ...] = ()  # files that its commands name, and that its policy's copy lacks
    named_scopes: tuple[str, ...] = ()  # the keys by which the project can set the scope of a policy's rule

    @property
    def policy(self) -> str | None:
        """The name of the policy that it comes from, or None if it is the project's own."""
        return policy_of(self.path)

    @property
    def stated_scopes(self) -> list[Scope]:
        """Its scope, or those of its poles. A rule about the whole project has none."""
        stated = [pole.scope or self.scope for pole in self.poles] or [self.scope]
        return list(filter(None, stated))

    @property
    def gates(self) -> list[Gate]:
        """The check of a hard constraint, or the measures of a tension. There may be none."""
        scope = self.scope or EVERYTHING
        if self.check:
            return [Gate(self.check, scope)]
        return [Gate(pole.measure, pole.scope or scope) for pole in self.poles if pole.measure]

    @property
    def gate(self) -> Gate:
        """The one gate of a hard constraint that has a check."""
        return self.gates[0]

    @property
    def gate_types(self) -> list[str]:
        """The type of its check, or of each of its measures."""
        return [spec["type"] for spec, _ in self.gates]

    @property
    def measured_poles(self) -> list[str]:
        """The names of the poles that have a measure, in the order of `gates`."""
        return [pole.name for pole in self.poles if pole.measure]


class Grant(NamedTuple):
    """The paths on which one coding agent's edits are allowed, put to a person, or refused."""

    edit: tuple[str, ...]
    ask: tuple[str, ...]
    deny: tuple[str, ...]


class Config(NamedTuple):
    """The project's settings."""

    project: str | None
    decisions: tuple[str, ...]  # the folders that hold them
    constraints: tuple[str, ...]  # the folders that hold them
    max_waiver_days: int
    agents: dict[str, Grant] | None
    keep_witnesses: int | None = None
    scopes: dict[str, dict[str, list[str]]] = {}  # the `include` and `exclude` that each name stands for
    other_ledgers: tuple[str, ...] = ()  # globs for the folders whose ledgers are known to be run apart
    extends: tuple[PolicyOrigin, ...] = ()

    @property
    def own_folders(self) -> tuple[str, ...]:
        """The ledger's folders, which are in a scope only when an include names them."""
        return (*self.decisions, *self.constraints, STATE_FOLDER)


class Ledger(NamedTuple):
    """A project's decisions and constraints, each by its id."""

    config: Config
    decisions: dict[str, Decision]
    constraints: dict[str, Constraint]
    notices: tuple[str, ...]  # files in the ledger's folders that hold nothing or were not read
    digest: str
    policies: tuple[Pin, ...] = ()  # those that it extends, also through one another

    @property
    def tags(self) -> set[str]:
        of_decisions = {tag for decision in self.decisions.values() for tag in decision.tags}
        return of_decisions.union(*(constraint.tags for constraint in self.constraints.values()))

    @property
    def accepted(self) -> list[Decision]:
        """The decisions that are in force."""
        return [decision for decision in self.decisions.values() if decision.status == "accepted"]

    @property
    def has_active_commands(self) -> bool:
        return any(constraint.active and constraint.runs_commands for constraint in self.constraints.values())

    def overruling(self, constraint: Constraint) -> list[str]:
        """Return the decisions from outside its policy that have switched off this constraint."""
        successors = self.decisions[constraint.decision].superseded_by if constraint.policy else ()
        return [name for name in successors if policy_of(self.decisions[name].path) != constraint.policy]

    def constraints_of(self, decision: str) -> list[Constraint]:
        """Return the constraints that come from the decision with this id."""
        return [constraint for constraint in self.constraints.values() if constraint.decision == decision]

    def constraint_named(self, name: str) -> Constraint:
        """Return the constraint with this id, or raise AdrError with a hint."""
        if name not in self.constraints:
            raise AdrError(f"no constraint is called `{name}`{did_you_mean(name, self.constraints)}")
        return self.constraints[name]
