"""Which of today's waivers let through more than the base's did."""

from collections.abc import Sequence

from adr_ledger.model import globs
from adr_ledger.model.globs import Glob
from adr_ledger.model.ledger import Constraint, Waiver
from adr_ledger.model.moves import Moves, is_one_name
from adr_ledger.verdicts.cover import live_waivers


def widened_waivers(
    old: Constraint, carried: Constraint, new: Constraint, moves: Moves, today: str
) -> list[Waiver]:
    """Return today's waivers that let through more than the base's did.

    Shortening, narrowing, splitting or rewording a waiver, or following a rename, widens nothing.
    """

    def was_waived(glob: Glob, until: str) -> bool:
        before = _waived_globs(old, until)
        if _is_within(glob, before):
            return True
        if not _is_within(glob, _waived_globs(carried, until)):
            return False
        # A folder's new name may also have become the home of files that were never waived.
        origins = moves.inverse.files
        return all(globs.matcher(before)(origins[path]) for path in globs.select(glob, sorted(origins)))

    return [
        waiver
        for waiver in live_waivers(new, today)
        if waiver not in old.waivers
        and not all(was_waived(glob, waiver.expires) for glob in globs.parse_all(waiver.paths))
    ]


def _waived_globs(constraint: Constraint, day: str) -> tuple[str, ...]:
    return tuple(text for waiver in live_waivers(constraint, day) for text in waiver.paths)


def _is_within(inner: Glob, texts: tuple[str, ...]) -> bool:
    """Return whether these globs match all that `inner` does, now and in files yet to come."""
    for outer in globs.parse_all(texts):
        if outer.regex == inner.regex or (is_one_name(outer) and globs.is_under(inner.names, outer.names)):
            return True
    is_one_file = inner.text.removeprefix("./") == inner.names and "." in inner.names.rpartition("/")[2]
    return is_one_file and globs.matcher(texts)(inner.names)


def covers_all(constraint: Constraint, files: Sequence[str], today: str) -> bool:
    """Return whether there are files, and the constraint's waivers together cover every one."""
    return bool(files) and all(map(globs.matcher(_waived_globs(constraint, today)), files))


def covers_any(waivers: Sequence[Waiver], files: Sequence[str]) -> bool:
    """Return whether one of the waivers covers one of the files."""
    return any(any(map(globs.matcher(waiver.paths), files)) for waiver in waivers)
