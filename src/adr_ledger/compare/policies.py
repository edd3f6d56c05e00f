"""What a change does to the policies that a project extends. Their constraints are compared as any other."""

from collections.abc import Iterator

from adr_ledger.compare.loosening import Records, digest_of
from adr_ledger.model.ledger import Ledger
from adr_ledger.model.policy import LOCK_NAME, folder_of
from adr_ledger.model.results import Change


def policy_edits(records: Records) -> Iterator[Change]:
    """Yield a change for each policy that came, went or moved, and a stop for a copy that is not genuine."""
    old, new = records.old, records.new
    before, after = ({pin.name: pin for pin in ledger.policies} for ledger in (old, new))
    for name in before | after:
        was, now, path = before.get(name), after.get(name), f"{folder_of(name)}/{LOCK_NAME}"
        is_same_commit = was and now and was.commit and was.commit == now.commit
        is_same_folder = _folder_in_source(old, name) == _folder_in_source(new, name)
        if was and now and is_same_commit and is_same_folder and was.digest != now.digest:
            # A record inside such a copy proves nothing, since whoever edited the copy may have written it.
            recorded = _is_amended(name, records)
            remedy = "run `adr update`, or accept a new decision that amends one of the policy's"
            yield Change(
                None,
                "policy-rewritten",
                f"the copy of `{name}` has another digest, though it is of the same commit",
                loosens=True,
                recorded=recorded,
                remedy="" if recorded else remedy,
                digest=digest_of(was, now),
                path=path,
            )
        elif was and now and was != now:
            detail = f"the policy `{name}` went from {was.version} to {now.version}"
            yield Change(None, "policy-updated", detail, path=path)
        elif now and not was:
            yield Change(
                None, "policy-added", f"the policy `{name}` was adopted, at {now.version}", path=path
            )
        elif not now:
            yield Change(None, "policy-dropped", f"the policy `{name}` was dropped", path=path)


def _folder_in_source(ledger: Ledger, name: str) -> str | None:
    return next((source.path for source in ledger.config.extends if source.name == name), None)


def _is_amended(policy: str, records: Records) -> bool:
    """Return whether a newly accepted decision of the project's own amends one of the policy's."""
    own = [decision for decision in records.newly_accepted if "/" not in decision.id]
    return any(name.startswith(policy + "/") for decision in own for name in decision.amends)
