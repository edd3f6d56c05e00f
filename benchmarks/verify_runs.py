"""Times `adr verify` and `adr audit` over a history of 240 constraints, with a signed run for each commit."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from adr_ledger.audit.stored_runs import archive
from adr_ledger.pipeline import validate
from adr_ledger.run.project import open_project
from adr_ledger.witness import keys, store
from adr_ledger.witness.seal import claims_of, observed_of, record_of, seal

CONSTRAINTS = 240
SCOPES = 24  # each commit edits a file in one of them, and so has ten new claims


def git(root, *arguments):
    identity = "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True)


def make_history(top, count):
    """Make the commits and archive their runs. Return the runs' files, oldest first."""
    root = top / "project"
    rules = [
        {"id": f"rule-{n}", "decision": "1", "kind": "hard", "rule": f"Nothing calls forbidden_{n}."}
        | {"scope": f"src/{n % SCOPES}", "check": {"type": "text", "forbid": rf"\bforbidden_{n}\("}}
        for n in range(CONSTRAINTS)
    ]
    files = {
        "decisions/1.yaml": "{id: 1, title: T, status: accepted}",
        "constraints/c.yaml": json.dumps(rules),
    }
    for name, text in (files | {f"src/{n}/a.py": "" for n in range(SCOPES)}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git(root, "init", "--quiet")
    git(root, "add", ".")
    signer, ledger = keys.generate_pair(str(top / "key")), open_project(str(root), fresh=True).ledger
    paths = []
    for number in range(count):
        (root / f"src/{number % SCOPES}/a.py").write_text(f"run = {number}\n")
        git(root, "commit", "--quiet", "-am", f"Change {number}")
        project = open_project(str(root), fresh=True)
        project.ledger = ledger
        claims = claims_of(run := validate(project))
        observed = observed_of(run, signer, f"{number:032x}")
        run_id, content = seal(claims, record_of(run, claims), observed, signer)
        store.save(str(top / "runs"), run_id, content)
        paths.append(str(top / "runs" / store.file_name(run_id)))
    archive(str(root), store.ARCHIVE_BRANCH, paths)
    return paths


def timed(label, command, folder):
    started, before = time.monotonic(), sum(os.times()[2:4])
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    print(f"{label:<40} {time.monotonic() - started:5.1f} s, {sum(os.times()[2:4]) - before:5.1f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1000], help="numbers of commits")
    parser.add_argument("--beside", metavar="ADR", help="also time this other version's `verify`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths, public = make_history(Path(folder), max(options.counts)), f"{folder}/key.pub"
        ours, root = [sys.executable, "-m", "adr_ledger"], f"{folder}/project"
        for count in options.counts:
            chosen = ["--key", public, "--commits", f"HEAD~{len(paths) - count}"]
            if options.beside:
                timed(f"{count} commits, the other verify", [options.beside, "verify", *chosen], root)
            timed(f"{count} commits, verify", [*ours, "verify", *chosen], root)
            timed(f"{count} commits, audit", [*ours, "audit", *chosen], root)


if __name__ == "__main__":
    main()
