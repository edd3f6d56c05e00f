"""Signing a run and storing its witness."""

import os
from typing import Any, NamedTuple

from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.run import Run, WitnessFile
from adr_ledger.system.files import inside
from adr_ledger.system.folders import in_ci
from adr_ledger.witness import keys, store
from adr_ledger.witness.sealing import Claimed, claims_of, observed_of, record_of, seal


class Signing(NamedTuple):
    explicit: keys.Signer | None
    required: bool  # a run that cannot be signed and stored is an error


def signing_for(key_file: str | None = None, *, required: bool = False) -> Signing:
    """Settled before any check runs, so that a wrong key costs no time."""
    explicit = keys.explicit_signer(key_file)
    if required and not explicit and in_ci():
        raise AdrError(
            f"a signature is required, and in CI no key is made: pass --key or set {keys.KEY_VARIABLE}"
        )
    return Signing(explicit, required or explicit is not None)


def witness(
    run: Run, root: str, signing: Signing, folder: str | None = None, claims: list[Claimed] | None = None
) -> Run:
    """The run with its claim ids and its witness. A local run equal to the last one shares its file."""
    claims = claims or claims_of(run)
    run = run._replace(results=[r._replace(claim=c.id) for r, c in zip(run.results, claims, strict=True)])
    if not (run.ledger.decisions or run.ledger.constraints or run.comparison):
        return run  # leave nothing behind in a folder that has no ledger
    try:
        signer = signing.explicit or (None if in_ci() else keys.local_signer_or_new())
    except OSError as error:
        signer, run = None, _without(run, signing, f"no local key could be made or read ({error.strerror})")
    target = folder or inside(root, WITNESSES_FOLDER)
    record, observed = record_of(run, claims), observed_of(run, signer, os.urandom(16).hex())
    run_id = None if run.fresh else _equal_to_last(target, claims, record, observed, signer)
    reused = run_id is not None
    if run_id is None:
        run_id, content = seal(claims, record, observed, signer)
        try:
            store.save(target, run_id, content, ignored_by_git=folder is None)
        except OSError as error:
            return _without(
                run, signing, f"no witness could be written ({error.strerror}); see --witness-dir"
            )
    path = f"{(folder or WITNESSES_FOLDER).rstrip('/')}/{store.file_name(run_id)}"
    return run._replace(witness=WitnessFile(run_id, path, signer.keyid if signer else None, reused))


def _without(run: Run, signing: Signing, trouble: str) -> Run:
    """The verdicts stand on a read-only disk, unless a signed witness is what was asked for."""
    if signing.required:
        raise AdrError(trouble)
    return run._replace(notices=(*run.notices, trouble))


def _equal_to_last(
    folder: str,
    claims: list[Claimed],
    record: dict[str, Any],
    observed: dict[str, Any],
    signer: keys.Signer | None,
) -> str | None:
    content, last = store.last_written(folder) or (b"", {})
    before = last.pop("observed", None)
    if last != record or not isinstance(before, dict):
        return None
    # Ed25519 is deterministic, so sealing as of that run gives its very bytes, unless they were damaged.
    run_id, again = seal(
        claims, record, observed | {key: before.get(key) for key in ("time", "run", "mode")}, signer
    )
    return (
        run_id if again == content and os.path.exists(os.path.join(folder, store.file_name(run_id))) else None
    )
