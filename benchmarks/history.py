"""`adr history` against a loop of checkouts and cold runs."""

import json
import shutil

import targets
from fetching import BENCH, git, unpack_wheel
from projects import Project
from setups import NEXT_DJANGO
from timing import Case, interleaved, ms, output_of, table

COMMITS = 50


def _commit_next_release(project):
    """Commit the files that Django's next release changed, a share at a time."""
    unpack_wheel(NEXT_DJANGO, later := BENCH / "projects/django-next")
    paths = [file.relative_to(later) for file in sorted(later.rglob("*.py"))]
    changed = [
        path
        for path in paths
        if not (project.root / path).exists()
        or (project.root / path).read_bytes() != (later / path).read_bytes()
    ]
    for number in range(COMMITS):
        for path in changed[number::COMMITS]:
            (project.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(later / path, project.root / path)
        git(project.root, "add", "django")
        git(project.root, "commit", "-qm", f"Change {number}")


def against_a_loop(rounds):
    project = Project("django")
    project.write_ledger(project.native_ledger())
    _commit_next_release(project)
    history = project.adr("history", "--since", f"main~{COMMITS - 1}", "--format", "json")
    (ours,) = interleaved({"history": Case([history], project.forget)}, rounds).values()
    points = json.loads(output_of(history))["points"]
    loop = 0
    for point in points:
        project.forget()
        checkout = project.step("git", "checkout", "-q", point["commit"])
        report = BENCH / "report.json"
        validate = project.adr("validate", "--output", f"json={report}")
        loop += interleaved({"one": Case([checkout, validate])}, 1)["one"]
        counts = {r["constraint"]: len(r["findings"]) for r in json.loads(report.read_text())["results"]}
        if counts != {r["constraint"]: r["findings"] for r in point["results"]}:
            raise SystemExit(f"history and validate differ at {point['commit']}")
    git(project.root, "checkout", "-q", "main")
    header = ["commits", "checkouts and cold runs", "adr history, cold"]
    table("Django's history, in milliseconds", header, [[len(points), ms(loop), ms(ours)]])
    targets.at_least(f"history over {len(points)} commits", loop / ours, targets.HISTORY, "x")
