"""The verifier, a pure function of a witness's bytes, the trusted keys and the time; and its results."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from adr_ledger.formats.digests import address
from adr_ledger.model.errors import EXIT_OK, EXIT_UNRELIABLE, EXIT_VIOLATED, did_you_mean
from adr_ledger.model.policy import Pin
from adr_ledger.model.trust import WITNESS_ROLE, TrustedKey, deciding_entry
from adr_ledger.model.verdict import NOT_RUN
from adr_ledger.model.witness import Claim, Observed, RecordedChange, StoredRun
from adr_ledger.witness.envelope import Refusal, Untrusted, parse_envelopes, stamped_time
from adr_ledger.witness.reader import has_gate, read_signed, unrecorded_loosenings
from adr_ledger.witness.statements import Statement, read_statement
from adr_ledger.witness.timestamps import MAX_CLOCK_SKEW_SECONDS, disagreement


class Difference(NamedTuple):
    """One way in which the files differ from those that were witnessed."""

    constraint: str | None  # None for the ledger as a whole
    detail: str
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    # With `false-claim`, the same check gives another result on the same files.
    cause: Literal["files", "changed-check", "false-claim"] = "files"


class FileComparison(NamedTuple):
    """The result of comparing a run with some files."""

    against: str
    compared: int  # constraints
    rechecked: int | None  # of those, the ones whose checks were run again; None if that was not asked
    ledger_compared: bool
    differences: tuple[Difference, ...]
    not_compared: Mapping[str, str]  # why, by constraint
    changed_checks: int = 0  # of those compared, the built-in ones that another version of the check judged

    @property
    def holds(self) -> bool:
        return self.compared > 0 and not self.differences and not self.not_compared


class RecordedFacts(NamedTuple):
    """What an audit of several commits needs of a run's record."""

    ledger: str | None = None
    constraints: int = 0
    root: str | None = None
    base: str | None = None
    loosenings: Sequence[RecordedChange] = ()
    policies: Sequence[Pin] = ()
    overruled: Sequence[str] = ()


class Verification(NamedTuple):
    """The result of verifying one witness."""

    path: str
    damage: str | None = None  # why it is not intact
    distrust: str | None = None  # why its signature does not count
    # The rest is set only if a listed key's signature is valid.
    key: TrustedKey | None = None
    run: str | None = None
    observed: Observed | None = None
    complete: bool = False
    unmet: tuple[str, ...] = ()  # why it is not the witness that was asked for
    claims: Sequence[tuple[str, Claim]] = ()  # the id and the claim of each constraint asked about
    stops: tuple[str, ...] = ()  # what says stop, other than a verdict
    comparison: FileComparison | None = None
    record: RecordedFacts = RecordedFacts()
    statement: Statement | None = None  # what the file holds instead of a run
    timestamp: str | None = None  # when a trusted authority saw it, if timestamps were required

    @property
    def is_trusted(self) -> bool:
        return self.key is not None and not self.distrust

    @property
    def problems(self) -> list[str]:
        """Why it is not to be relied on, apart from any difference from the files."""
        return [problem for problem in (self.damage, self.distrust, *self.unmet) if problem]

    @property
    def reliable(self) -> bool:
        is_current = self.comparison is None or self.comparison.holds
        return self.key is not None and is_current and not self.problems

    @property
    def says_stop(self) -> bool:
        return bool(self.stops) or any(claim["directive"] == "stop" for _, claim in self.claims)


class Audit(NamedTuple):
    """The result of verifying several witnesses."""

    trusted: str  # where the keys came from, in words
    verifications: Sequence[Verification]
    gaps: Sequence[str] = ()  # what should be there and is not
    commits: int | None = None  # how many needed a run
    set_aside: Sequence[Verification] = ()  # unreliable runs of a commit that also has a reliable one
    is_first_compared: bool = True  # with an earlier run or its parent, so that its edits were seen

    @property
    def exit_status(self) -> int:
        if self.gaps or not self.verifications or not all(each.reliable for each in self.verifications):
            return EXIT_UNRELIABLE
        if any(each.says_stop for each in self.verifications):
            return EXIT_VIOLATED
        return EXIT_OK


class Requirements(NamedTuple):
    """Whom an auditor trusts, and which run they ask for."""

    keys: Sequence[TrustedKey]
    now: str
    only: tuple[str, ...] = ()
    commit: str | None = None  # in hex; it may be the start of one
    max_age: int | None = None  # seconds
    project: str | None = None
    any_selection: bool = False  # a run may have skipped constraints, since the caller reports those
    authorities: Sequence[bytes] = ()  # certificates in DER; with any, a timestamp by one is required


def verify(data: bytes, path: str, required: Requirements) -> tuple[Verification, StoredRun | None]:
    """Return what a witness shows, and its run if it is intact. `path` is only a name, and is not opened."""
    # 1. Check the signatures over the bytes received, then each statement, then that they belong together.
    try:
        run = read_signed(data, path, required.keys)
    except Untrusted as refusal:
        return Verification(path, distrust=str(refusal)), None
    except Refusal as refusal:
        return _verify_statement(data, path, required) or Verification(path, damage=str(refusal)), None

    # 2. Check that the key was trusted for the project at the run's time: the authority's, or else its own.
    timestamp, date_problems = _check_timestamp(data, run, required)
    time, project = timestamp or run.time, run.observed["project"]
    key = deciding_entry(required.keys, str(run.signer), WITNESS_ROLE, time, project)
    distrust = None
    if objection := key.objection(WITNESS_ROLE, time, project):
        distrust = f"the key of {key.name} {objection}"

    # 3. Check that it is the run that was asked for.
    names = [name for name in run.claims if not required.only or name in required.only]
    verification = Verification(
        path,
        distrust=distrust,
        key=key,
        run=run.id,
        observed=run.observed,
        complete=run.complete,
        unmet=(
            *date_problems,
            *_missing_claims(run, required, names),
            *_unmet_requirements(run, required, time),
        ),
        claims=[(run.claim_ids[name], run.claims[name]) for name in names],
        stops=tuple(_reasons_to_stop(run, required.only)),
        record=_recorded_facts(run),
        timestamp=timestamp,
    )
    return verification, run


def _check_timestamp(data: bytes, run: StoredRun, required: Requirements) -> tuple[str | None, list[str]]:
    """Return the time that the run record's token proves, and what is wrong with the run's date."""
    if not required.authorities:
        return None, []
    record = next((each for each in parse_envelopes(data) if address(each.payload) == run.id), None)
    if record is None:
        return None, ["it has no run record, which is what carries a timestamp"]
    key = next(key for key in required.keys if key.keyid == run.signer)
    try:
        time = stamped_time(record, key, required.authorities)
    except Untrusted as refusal:
        return None, [str(refusal)]
    conflict = disagreement(run.time, time)
    return time, [conflict] if conflict else []


def _verify_statement(data: bytes, path: str, required: Requirements) -> Verification | None:
    """Return what an approval or a review shows, or None if the file is not an intact one."""
    try:
        statement = read_statement(data, required.keys, required.project, required.authorities)
    except Untrusted as refusal:
        return Verification(path, distrust=str(refusal))
    except Refusal:
        return None
    if statement is None:
        return None
    wants_a_run = required.only or required.commit or required.max_age is not None
    return Verification(
        path,
        key=statement.key,
        unmet=(f"it is a signed {statement.kind}, not a run",) if wants_a_run else (),
        stops=("The review rejects its files.",) if statement.rejects else (),
        statement=statement,
        timestamp=statement.time if required.authorities else None,
    )


def _recorded_facts(run: StoredRun) -> RecordedFacts:
    if run.record is None:
        return RecordedFacts()
    loosenings = [change for change in run.record.get("changes", ()) if change["loosens"]]
    pins = [
        Pin(each["name"], each["digest"], each["rev"], each["commit"], each["date"])
        for each in run.record.get("policies", ())
    ]
    root, overruled = run.record.get("root"), run.record.get("overruled", ())
    return RecordedFacts(run.record["ledger"], len(run.claims), root, run.base, loosenings, pins, overruled)


def _missing_claims(run: StoredRun, required: Requirements, names: list[str]) -> Iterator[str]:
    """Yield why the run is no evidence for the constraints asked about. `names` are those that it has."""
    only = required.only
    if required.any_selection and run.record is not None:
        return
    if only and not names:
        yield f"it holds no claim for `{'`, `'.join(only)}`{did_you_mean(only[0], run.claims)}"
    elif only and all(run.claims[name]["verdict"] == "skipped" for name in names):
        yield f"this run skipped `{'`, `'.join(names)}`, so it is no evidence of that"
    elif only and all(run.claims[name]["verdict"] in NOT_RUN for name in names):
        yield f"`{'`, `'.join(names)}` was inactive or skipped in this run, so nothing checked it"
    elif not only and not run.complete:
        cause = "it has no run record" if run.record is None else "the run was made with a selection"
        yield f"{cause}, so it cannot speak for every constraint; name those that you want with --only"


def _unmet_requirements(run: StoredRun, required: Requirements, time: str) -> Iterator[str]:
    """Yield how the run's project, commit or age differs from what was asked for."""
    if required.project is not None and run.observed["project"] != required.project:
        yield f"it is about the project `{run.observed['project']}`, not `{required.project}`"
    if required.commit is not None:
        if not run.commit:
            yield f"it is about no commit, not {required.commit}"
        elif not run.commit.startswith(required.commit):
            yield f"it is about commit {run.commit}, not {required.commit}"
        elif run.observed["dirty"]:
            yield f"it is about files that differed from commit {run.commit[:12]}, not about that commit"
    if required.max_age is not None:
        age = (datetime.fromisoformat(required.now) - datetime.fromisoformat(time)).total_seconds()
        if age > required.max_age:
            yield f"it was made at {time}, which is longer ago than --max-age allows"
        elif age < -MAX_CLOCK_SKEW_SECONDS:
            yield f"it says that it was made at {time}, which is in the future, so its age is not known"


def unrecorded(constraint: str | None, detail: str) -> str:
    """Return the sentence on a loosening that has no record."""
    return f"{constraint or 'The ledger'} was loosened with no record: {detail}"


def _reasons_to_stop(run: StoredRun, only: tuple[str, ...]) -> Iterator[str]:
    """Yield what says stop in the run, other than a verdict."""
    if run.record is None:
        return
    for change in unrecorded_loosenings(run.record):
        if not only or change["constraint"] in only:
            yield unrecorded(change["constraint"], change["detail"])
    if not only and run.complete and not has_gate(run.claims.values()):
        yield "No constraint in force had a check or a measure, so nothing was checked."
