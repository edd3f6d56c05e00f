"""The edit hook on a whole ledger, in bare starts of Python.

Django's edits are the hunks of its next release. In each other project an edit puts back a line or a
paragraph that was cut from a file, or adds a copy of a file.
"""

import difflib
import json
import random
import re
import statistics

import targets
from fetching import ADR_BIN, BENCH, unpack_wheel
from projects import Project
from setups import NEXT_DJANGO
from timing import Case, interleaved, output_of, table

SEED = 1
_CONTEXT = 3
_IMPORT = re.compile(r"""(?m)^(?:(?:import|using|use|from) .*[^({,\s]|\t"[\w./]+")\n""")
_INDENTED_PARAGRAPH = re.compile(r"(?<=\n\n)(?:[ \t]+\S.*\n)+(?=\n)")


def hook(project, event, **fields):
    payload = {"hook_event_name": event, "session_id": project.name, "cwd": str(project.root), **fields}
    return project.step(ADR_BIN / "adr-ledger", "hook", "claude", stdin=json.dumps(payload))


def _write_hook(project, path, content):
    edit = {"file_path": str(project.root / path), "content": content}
    return hook(project, "PreToolUse", tool_name="Write", tool_input=edit)


def _answer(step):
    return json.loads(output_of(step) or "{}").get("hookSpecificOutput", {}).get("permissionDecision")


def _contents_after_each_hunk(old, new):
    old, new = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = group[0], group[-1]
        yield "".join(old[:start] + new[new_start:new_end] + old[end:])


def _next_release(project, count):
    """Return the path and the content of some edits that Django's next release made."""
    unpack_wheel(NEXT_DJANGO, later := BENCH / "projects/django-next")
    edits = []
    for file in sorted(later.rglob("*.py")):
        path, new = file.relative_to(later).as_posix(), file.read_text()
        if (project.root / path).exists():
            old = (project.root / path).read_text()
            edits += [(path, content) for content in _contents_after_each_hunk(old, new)]
        else:
            edits.append((path, new))
    return random.Random(SEED).sample(edits, min(count, len(edits)))


def _put_back(project, count):
    """Cut something from some files, and return the path and the content of each edit that restores it.

    One edit in ten is a new file, and about one in four is an import.
    """
    chance, edits = random.Random(SEED), []
    for file in chance.sample(sources := project.sources(), len(sources)):
        path, text = file.relative_to(project.root), file.read_text(errors="replace")
        if len(edits) == count:
            break
        if len(edits) % 10 == 9:
            edits.append((path.with_stem(path.stem + "Copy"), text.replace(path.stem, path.stem + "Copy")))
        elif cuts := list((_INDENTED_PARAGRAPH if len(edits) % 4 else _IMPORT).finditer(text)):
            cut = chance.choice(cuts)
            file.write_text(text[: cut.start()] + text[cut.end() :])
            edits.append((path, text))
    if len(edits) < count:
        raise SystemExit(f"{project.name} is too small for {count} edits")
    return edits


def _bare_starts(project, constraints, count):
    edits = _next_release(project, count) if project.name == "django" else _put_back(project, count)
    project.write_ledger(constraints)
    output_of(project.adr("validate"))
    # The hook always exits 0, and is quickest when it gives up, so its answers are checked.
    breaking = f"{(project.root / project.edited).read_text()}\n{project.rules['forbidden']}\n"
    if _answer(_write_hook(project, project.edited, breaking)) != "deny":
        raise SystemExit(f"{project.name}: the hook lets a forbidden edit through")
    ratios = []
    for path, content in edits:
        step = _write_hook(project, path, content)
        # Only once, since a second run might find the proposed content in the cache.
        took = interleaved({"bare": Case([project.bare_start()] * 3), "hook": Case([step])}, 1)
        ratios.append(3 * took["hook"] / took["bare"])
    return ratios


def real_edits(names, count):
    rows = []
    cases = [(name, Project.whole_ledger, "") for name in names]
    if "django" in names:
        cases.insert(0, ("django", Project.native_ledger, ", text, code and layers"))
    for name, ledger_of, detail in cases:
        project = Project(name)
        ratios = sorted(_bare_starts(project, ledger_of(project), count))
        high = statistics.quantiles(ratios, n=20, method="inclusive")[-1]
        figures = (f"{each:.1f}" for each in (statistics.median(ratios), high, ratios[-1]))
        rows.append([f"{name} ({project.language}){detail}", len(ratios), *figures])
        targets.at_most(
            f"the edit hook on {name}{detail}, 95% of edits", high, targets.BARE_STARTS, " starts"
        )
    table("The edit hook, in bare starts", ["", "edits", "median", "95th percentile", "slowest"], rows)
