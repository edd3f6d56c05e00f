"""The edit hook on edits that nobody made up: what Django's next release changed, a hunk at a time."""

import difflib
import statistics

from commands import edit_hook
from fetching import ADR_BIN, BENCH, NEXT_DJANGO, unpack_wheel
from projects import Project
from timing import Case, interleaved, output_of, table

LIMIT = 15  # bare starts of Python, within which 95% of the edits should be judged
_CONTEXT = 3


def contents_after_each_hunk(old, new):
    old, new = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for group in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = group[0], group[-1]
        yield "".join(old[:start] + new[new_start:new_end] + old[end:])


def edits_to(project):
    """Each one's kind, path and content."""
    unpack_wheel("django", later := BENCH / "projects/django-next", NEXT_DJANGO)
    for file in sorted(later.rglob("*.py")):
        path, new = file.relative_to(later).as_posix(), file.read_text()
        if not (project.root / path).exists():
            yield "a new file", path, new
            continue
        old = (project.root / path).read_text()
        for content in contents_after_each_hunk(old, new):
            written = set(content.split("\n")).difference(old.split("\n"))
            is_import = any(line.lstrip().startswith(("import ", "from ")) for line in written)
            yield "a hunk with an import" if is_import else "any other hunk", path, content


def next_release(rounds):
    project = Project("django")
    project.write_ledger(project.constraints())
    output_of(project.adr("validate"))
    bare = Case([project.step(ADR_BIN / "python", "-c", "pass")])
    starts = {"all": []}
    for kind, path, content in edits_to(project):
        hook = Case([edit_hook(project, path, content, [None, "deny"])])
        took = interleaved({"bare": bare, "hook": hook}, min(rounds, 3))
        for label in (kind, "all"):
            starts.setdefault(label, []).append(took["hook"] / took["bare"])
    rows = [
        [
            label,
            f"{len(each):,}",
            f"{statistics.median(each):.1f}",
            f"{statistics.quantiles(each, n=20)[-1]:.1f}",
            f"{max(each):.1f}",
            f"{sum(ratio <= LIMIT for ratio in each) / len(each):.0%}",
        ]
        for label, each in sorted(starts.items(), key=lambda item: len(item[1]))
    ]
    header = ["", "edits", "median", "95th percentile", "slowest", f"within {LIMIT}"]
    table(f"The edit hook on the changes of Django {NEXT_DJANGO}, in bare starts", header, rows)
