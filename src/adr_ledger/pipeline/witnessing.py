"""Signing a run and storing its witness."""

import os
from typing import NamedTuple

from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.run import Run, WitnessFile
from adr_ledger.model.witnessed import Observed, RunRecord
from adr_ledger.system.files import inside
from adr_ledger.system.folders import in_ci
from adr_ledger.witness import keys, store
from adr_ledger.witness.sealing import AddressedClaim, claims_of, observed_of, record_of, seal


class Signing(NamedTuple):
    """How a run is to be signed."""

    explicit: keys.Signer | None  # from `--key` or the environment
    required: bool  # a run that cannot be signed and stored is an error


def signing_for(key_file: str | None = None, *, required: bool = False) -> Signing:
    """Load the signing key. Call it before any check runs, so that a wrong key costs no time."""
    explicit = keys.explicit_signer(key_file)
    if required and not explicit and in_ci():
        raise AdrError(
            f"a signature is required, and in CI no key is made: pass --key or set {keys.KEY_VARIABLE}"
        )
    return Signing(explicit, required or explicit is not None)


def witness(
    run: Run,
    root: str,
    signing: Signing,
    folder: str | None = None,
    claims: list[AddressedClaim] | None = None,
) -> Run:
    """Sign and store a run, and return it with its claim ids and its witness.

    A cached run that is equal to the last one shares that one's file.
    """
    claims = claims or claims_of(run)
    results = [result._replace(claim=claim.id) for result, claim in zip(run.results, claims, strict=True)]
    run = run._replace(results=results)
    if not (run.ledger.decisions or run.ledger.constraints or run.comparison):
        return run  # leave nothing behind in a folder that has no ledger
    signer = signing.explicit
    if signer is None and not in_ci():
        try:
            signer = keys.local_signer_or_new()
        except OSError as error:
            run = _fail_or_notify(run, signing, f"no local key could be made or read ({error.strerror})")
    target = folder or inside(root, WITNESSES_FOLDER)
    record, observed = record_of(run, claims), observed_of(run, signer, os.urandom(16).hex())
    run_id = None if run.fresh else _id_of_equal_run(target, claims, record, observed, signer)
    reused = run_id is not None
    if run_id is None:
        run_id, content = seal(claims, record, observed, signer)
        try:
            store.save(target, run_id, content, ignored_by_git=folder is None)
        except OSError as error:
            problem = f"no witness could be written ({error.strerror}); see --witness-dir"
            return _fail_or_notify(run, signing, problem)
    path = f"{(folder or WITNESSES_FOLDER).rstrip('/')}/{store.file_name(run_id)}"
    return run._replace(witness=WitnessFile(run_id, path, observed["signer"], reused))


def _fail_or_notify(run: Run, signing: Signing, problem: str) -> Run:
    """Raise if a signed witness is required. Otherwise add a notice, since the verdicts still stand."""
    if signing.required:
        raise AdrError(problem)
    return run._replace(notices=(*run.notices, problem))


def _id_of_equal_run(
    folder: str,
    claims: list[AddressedClaim],
    record: RunRecord,
    observed: Observed,
    signer: keys.Signer | None,
) -> str | None:
    """Return the id of the folder's newest run if it differs only in its time, nonce and mode."""
    try:
        content = store.read(store.stored(folder)[0])
        last = store.unverified_record(content)
        then = last.pop("observed")
        observed = {**observed, "time": then["time"], "run": then["run"], "mode": then["mode"]}
    except (OSError, LookupError, TypeError):
        return None
    if last != record:
        return None
    # Ed25519 is deterministic, so sealing as of that run gives the same bytes, unless they were damaged.
    run_id, sealed = seal(claims, record, observed, signer)
    if sealed == content and os.path.exists(os.path.join(folder, store.file_name(run_id))):
        return run_id
    return None
