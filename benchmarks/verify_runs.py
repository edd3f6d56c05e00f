"""Times `adr verify` over many runs of 240 constraints. The arguments are numbers of runs."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from adr_ledger.pipeline import validate
from adr_ledger.run.project import open_project
from adr_ledger.witness import keys, store
from adr_ledger.witness.seal import claims_of, observed_of, record_of, seal

CONSTRAINTS = 240
SCOPES = 24  # each run edits a file in one of them, and so has ten new claims


def make_runs(top, count):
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
    signer, ledger, paths = (
        keys.generate_pair(str(top / "key")),
        open_project(str(root), fresh=True).ledger,
        [],
    )
    for number in range(count):
        (root / f"src/{number % SCOPES}/a.py").write_text(f"run = {number}\n")
        project = open_project(str(root), fresh=True)
        project.ledger = ledger
        claims = claims_of(run := validate(project))
        run_id, content = seal(
            claims, record_of(run, claims), observed_of(run, signer, f"{number:032x}"), signer
        )
        store.save(str(top / "runs"), run_id, content)
        paths.append(top / "runs" / store.file_name(run_id))
    return paths


def main(counts):
    with tempfile.TemporaryDirectory() as folder:
        paths = make_runs(Path(folder), max(counts))
        for count in counts:
            started, before = time.monotonic(), sum(os.times()[2:4])
            command = [
                sys.executable,
                "-m",
                "adr_ledger",
                "verify",
                "--key",
                f"{folder}/key.pub",
                *paths[:count],
            ]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            cpu, peak = sum(os.times()[2:4]) - before, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
            print(f"{count} runs: {time.monotonic() - started:.1f} s, {cpu:.1f} s of CPU, {peak // 1024} MiB")


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [250, 500, 1000])
