"""The speed targets. Each part notes what it measured, and the run ends with one table of them."""

from timing import table

COLD, EDITED = 2, 10  # times the native stack, from 2,000 files
COLD_ON = {"django": 3, "homeassistant": 5}
EDITED_ON = {"homeassistant": 20}
PARSES, PARSES_IN = 3, ("java", "kotlin", "csharp", "typescript")
BARE_STARTS = 15  # for a cold run on ten files, and for 95% of the edits that the hook judges
HISTORY = 10  # times a loop of checkouts
AUDIT_SECONDS = 11  # for 1,000 commits
GROWTH = 12  # times the time, for ten times the input
MEGABYTES = 1024  # at 200,000 files

_rows = []


def at_least(case, measured, target, unit):
    _note(case, f"{measured:,.1f}{unit}", f"at least {target:,}{unit}", measured >= target)


def at_most(case, measured, target, unit):
    _note(case, f"{measured:,.1f}{unit}", f"at most {target:,}{unit}", measured <= target)


def _note(case, measured, target, is_met):
    _rows.append([case, measured, target, "met" if is_met else "missed"])


def show():
    if _rows:
        table("Targets", ["", "measured", "target", ""], _rows)
