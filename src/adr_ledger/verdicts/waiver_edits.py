"""Which of today's waivers let through more than the base's did."""

from collections.abc import Sequence

from adr_ledger.model import globs
from adr_ledger.model.globs import Glob
from adr_ledger.model.ledger import Constraint, Waiver
from adr_ledger.model.moves import Moves, is_one_name
from adr_ledger.verdicts.cover import live_waivers


def widened(old: Constraint, carried: Constraint, new: Constraint, moves: Moves, today: str) -> list[Waiver]:
    """Shortening, narrowing, splitting or rewording a waiver, or following a rename, widens nothing."""

    def was_waived(glob: Glob, until: str) -> bool:
        before, renamed = (
            tuple(text for waiver in each.waivers if waiver.expires >= until for text in waiver.paths)
            for each in (old, carried)
        )
        if _is_within(glob, before):
            return True
        # A folder's new name may also have become the home of files that were never waived.
        arrived = globs.select(glob, sorted(moves.inverse.files))
        return _is_within(glob, renamed) and all(
            globs.matcher(before)(moves.inverse.files[p]) for p in arrived
        )

    return [
        waiver
        for waiver in live_waivers(new, today)
        if waiver not in old.waivers
        and not all(was_waived(glob, waiver.expires) for text in waiver.paths for glob in globs.parse(text))
    ]


def _is_within(inner: Glob, texts: Sequence[str]) -> bool:
    """Whether these globs match all that `inner` does, now and in files yet to come."""
    for outer in (glob for text in texts for glob in globs.parse(text)):
        if outer.regex == inner.regex or (is_one_name(outer) and globs.is_under(inner.names, outer.names)):
            return True
    is_one_file = inner.text.removeprefix("./") == inner.names and "." in inner.names.rpartition("/")[2]
    return is_one_file and globs.matcher(tuple(texts))(inner.names)


def covers_all(constraint: Constraint, files: Sequence[str], today: str) -> bool:
    """Whether its waivers, taken together, cover every one of these files."""
    waived = globs.matcher(tuple(text for waiver in live_waivers(constraint, today) for text in waiver.paths))
    return bool(files) and all(map(waived, files))


def covers_any(waivers: Sequence[Waiver], files: Sequence[str]) -> bool:
    return any(any(map(globs.matcher(waiver.paths), files)) for waiver in waivers)
